"""Computes a result within the frame if that is quick, and in the background otherwise."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, QTimer

from engine.errors import NablabError
from gui.core.jobs import JobRunner, Progress, Work

_OVERDUE_TIMEOUT_MS = 200
_MAX_INLINE_CPU_SECONDS = 0.05


class _InlineTimeoutError(BaseException):
    """Not an `Exception`, so that the work cannot catch it."""


class AsyncQuery(QObject):
    """A series of requests, each of which supersedes the previous one. Callbacks run on the GUI thread.

    `on_overdue` is called when no result has arrived for `_OVERDUE_TIMEOUT_MS`, to mark the previous one as stale.
    """

    def __init__(self, parent: QObject, jobs: JobRunner, on_overdue: Callable[[], object] | None = None) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._overdue_timer = QTimer(self, singleShot=True, interval=_OVERDUE_TIMEOUT_MS)
        if on_overdue:
            self._overdue_timer.timeout.connect(on_overdue)

    def submit[Result](
        self,
        work: Work[Result],
        on_result: Callable[[Result], object],
        on_error: Callable[[NablabError], object] | None = None,
    ) -> None:
        """Run `work` in the background. It must not refer to a view or the store."""

        def deliver[Outcome](callback: Callable[[Outcome], object], outcome: Outcome) -> None:
            self._overdue_timer.stop()
            callback(outcome)

        if not self._overdue_timer.isActive():
            self._overdue_timer.start()
        deliver_error = (lambda error: deliver(on_error, error)) if on_error else None
        self._jobs.submit(self, work, lambda result: deliver(on_result, result), deliver_error)

    def try_inline[Result](
        self,
        work: Work[Result],
        on_result: Callable[[Result], object],
        on_error: Callable[[NablabError], object] | None = None,
    ) -> bool:
        """Run `work` now. Return False if it was stopped for reporting progress after `_MAX_INLINE_CPU_SECONDS`."""
        self.cancel()
        report: Progress = partial(_check_deadline, time.thread_time() + _MAX_INLINE_CPU_SECONDS)
        with suppress(_InlineTimeoutError):
            try:
                on_result(work(report))
            except NablabError as error:
                if not on_error:
                    raise
                on_error(error)
            return True
        return False

    def cancel(self) -> None:
        self._overdue_timer.stop()
        self._jobs.cancel(self)


def _check_deadline(deadline: float, fraction: float) -> None:
    if time.thread_time() > deadline:
        raise _InlineTimeoutError
