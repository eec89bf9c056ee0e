"""Background jobs. On each channel, a new request supersedes the previous one.

Jobs are threads that yield to the GUI thread. A worker process would isolate the checker, but fits and table loads
share large arrays with the window and would still need the yielding and the short switch interval of `launch`.
"""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from engine.errors import NablabError
from gui.core.garbage_collector import get_garbage_collector

type Progress = Callable[[float], None]
type Work[Result] = Callable[[Progress], Result]
type _Outcome = tuple[object, Callable[[], object] | None]  # The channel, and the callback unless superseded.
_POLL_INTERVAL_MS = 4
_LATE_POLL_SECONDS = 0.007
_MAX_YIELD_SECONDS = 0.2
_MIN_TIME_SLICE_SECONDS = 0.003


class _JobCancelled(BaseException):
    """Unwinds a cancelled job. Not an `Exception`, so that the work cannot catch it."""


@dataclass
class _Job:
    run: Callable[[Progress], Callable[[], object]]  # Does the work and returns its callback, bound to the result.
    on_error: Callable[[NablabError], object] | None
    on_progress: Progress | None
    is_cancelled: bool = False
    fraction: float | None = None
    last_poll_time: float = 0.0
    last_yield_cpu_time: float = 0.0  # The thread's CPU time when it last yielded.

    def report_progress(self, fraction: float) -> None:
        self._yield_to_gui_thread()
        if self.is_cancelled:
            raise _JobCancelled
        self.fraction = fraction

    def _yield_to_gui_thread(self) -> None:
        """Sleep until the next poll if the last one is late: the GUI thread is then busy and competes for the GIL.

        The job runs for at least `_MIN_TIME_SLICE_SECONDS` between two sleeps, however late the polls are.
        """
        poll_time = self.last_poll_time
        is_poll_late = time.monotonic() - poll_time > _LATE_POLL_SECONDS
        if is_poll_late and time.thread_time() - self.last_yield_cpu_time > _MIN_TIME_SLICE_SECONDS:
            deadline = poll_time + _MAX_YIELD_SECONDS
            while not self.is_cancelled and self.last_poll_time == poll_time and time.monotonic() < deadline:
                time.sleep(_POLL_INTERVAL_MS / 1000)
            self.last_yield_cpu_time = time.thread_time()


class JobRunner(QObject):
    """Worker threads access no Qt object. They put their outcome in a queue that the GUI thread polls."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_paused = False  # While set, no job starts and no callback runs.
        self._collector = get_garbage_collector()
        self._running: dict[object, _Job] = {}
        self._pending: dict[object, _Job] = {}
        self._outcomes: SimpleQueue[_Outcome] = SimpleQueue()
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._poll_jobs)

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._pending)

    def submit[Result](
        self,
        channel: object,
        work: Work[Result],
        on_result: Callable[[Result], object],
        on_error: Callable[[NablabError], object] | None = None,
        on_progress: Progress | None = None,
    ) -> None:
        """Run `work` in a thread, then a callback on the GUI thread. Reporting progress raises once cancelled."""
        self.cancel(channel)
        self._pending[channel] = _Job(
            lambda report_progress: partial(on_result, work(report_progress)), on_error, on_progress
        )
        # The job starts at the next poll, so that it does not compete with the current frame for the GIL.
        if not self._poll_timer.isActive():
            self._poll_timer.start()

    def cancel(self, channel: object) -> None:
        self._pending.pop(channel, None)
        if channel in self._running:
            self._running[channel].is_cancelled = True

    def cancel_all(self) -> None:
        for channel in [*self._running, *self._pending]:
            self.cancel(channel)

    def _start_pending_job(self, channel: object) -> None:
        if channel not in self._running:
            job = self._running[channel] = self._pending.pop(channel)
            run = partial(_run_job, channel, job, self._outcomes)
            thread = threading.Thread(target=run, daemon=True)
            thread.start()
            self._collector.retain_until_finished(run, thread)

    def _poll_jobs(self) -> None:
        if self.is_paused:
            return
        for channel in list(self._pending):
            self._start_pending_job(channel)
        if not self._running:
            self._poll_timer.stop()
        for job in list(self._running.values()):
            job.last_poll_time = time.monotonic()
            if not job.is_cancelled and job.on_progress and job.fraction is not None:
                fraction, job.fraction = job.fraction, None
                job.on_progress(fraction)
        try:
            channel, callback = self._outcomes.get_nowait()
        except Empty:
            return
        job = self._running.pop(channel)
        if not job.is_cancelled and callback:
            callback()


def show_busy_cursor() -> AbstractContextManager[object]:
    """Show the wait cursor during slow work that must run on the GUI thread."""
    return QGuiApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)  # type: ignore[return-value]


def _run_job(channel: object, job: _Job, outcomes: SimpleQueue[_Outcome]) -> None:
    callback: Callable[[], object] | None = None
    try:
        callback = job.run(job.report_progress)
    except _JobCancelled:
        pass
    except Exception as error:
        callback = (
            partial(job.on_error, error)
            if job.on_error and isinstance(error, NablabError)
            else partial(_raise_error, error)
        )
    outcomes.put((channel, callback))


def _raise_error(error: Exception) -> None:
    raise error
