"""Runs garbage collection between events on the GUI thread, in place of Python's automatic collection.

Automatic collection can start at any allocation, and garbage may own a Qt object. Freeing one on a worker thread, or
while Qt iterates over widgets to restyle them, crashes or deadlocks.
"""

import gc
from functools import cache
from threading import Thread

from PySide6.QtCore import QCoreApplication, QObject, QTimer

_POLL_INTERVAL_MS = 100
_MAX_THRESHOLD_RATIO = 5  # A full collection waits for idle time until this multiple of Python's threshold.


class GarbageCollector(QObject):
    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self._retained: dict[Thread, object] = {}
        timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        timer.timeout.connect(self._collect_if_due)
        timer.start()
        gc.disable()

    def retain_until_finished(self, value: object, thread: Thread) -> None:
        """Reference `value` until `thread` ends, so that the thread never drops the last reference."""
        self._retained[thread] = value

    def _collect_if_due(self) -> None:
        gc.disable()  # Other code may have enabled it.
        self._retained = {thread: value for thread, value in self._retained.items() if thread.is_alive()}
        young, middle, old = (
            count / threshold for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)
        )
        if old > _MAX_THRESHOLD_RATIO or (old > 1 > young and not self._retained):
            gc.collect()
        elif young > 1:
            gc.collect(int(middle > 1))


get_garbage_collector = cache(GarbageCollector)
