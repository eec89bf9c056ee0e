import gc
import threading
import time
import weakref

from PySide6.QtCore import QObject
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from engine.errors import ParseError
from engine.messages import Message
from gui.core.jobs import JobRunner


def test_newest_request_cancels_previous_job(qtbot):
    owner, results, started = QObject(), [], threading.Event()
    jobs = JobRunner(owner)

    def run_forever(report):
        started.set()
        while True:
            report(0.5)

    jobs.submit("channel", run_forever, results.append)
    qtbot.waitUntil(started.is_set)
    jobs.submit("channel", lambda _: "skipped", results.append)
    jobs.submit("channel", lambda _: "newest", results.append)
    qtbot.waitUntil(lambda: not jobs.is_busy)
    assert results == ["newest"]


def test_nablab_error_reaches_callback_and_other_exception_is_raised(qtbot):
    owner, errors = QObject(), []
    jobs = JobRunner(owner)

    def raise_parse_error(_):
        raise ParseError(Message("numerals.empty"))

    with qtbot.captureExceptions() as exceptions:
        jobs.submit("one", raise_parse_error, print, errors.append)
        jobs.submit("two", lambda _: 1 / 0, print, errors.append)
        qtbot.waitUntil(lambda: not jobs.is_busy)
    assert [error.kind for error in errors] == ["syntax"]
    assert [kind for kind, _, _ in exceptions] == [ZeroDivisionError]


def test_garbage_is_collected_on_gui_thread_during_job(qtbot):
    owner, freeing_threads, allocated = QObject(), [], threading.Event()
    jobs = JobRunner(owner)

    def allocate(_):
        def cycle():
            """Substitutes for a Qt object in a reference cycle."""

        weakref.finalize(cycle, lambda: freeing_threads.append(threading.current_thread()))
        cycle.itself, cycle = cycle, None
        allocations = [[] for _ in range(50_000)]
        allocated.set()
        while not freeing_threads:
            time.sleep(0.01)
        return len(allocations)

    jobs.submit("channel", allocate, lambda _: None)
    qtbot.waitUntil(allocated.is_set)
    qtbot.waitUntil(lambda: not jobs.is_busy)
    assert freeing_threads == [threading.main_thread()]


def test_worker_outliving_owner_does_not_free_receiver(qtbot):
    owner, receiver, freeing_threads, owner_deleted = QObject(), QObject(), [], threading.Event()
    weakref.finalize(receiver, lambda: freeing_threads.append(threading.current_thread()))
    started = threading.Event()
    JobRunner(owner).submit(
        "channel", lambda _: started.set() or (owner_deleted.wait() and "name"), receiver.setObjectName
    )
    qtbot.waitUntil(started.is_set)
    del owner, receiver
    gc.collect()
    owner_deleted.set()
    qtbot.waitUntil(lambda: bool(freeing_threads))
    assert freeing_threads == [threading.main_thread()]


def test_garbage_is_not_collected_during_event(app):
    """A removed plot leaves its menus as garbage, and Qt crashes if they are freed while it restyles them."""
    menu, freed = QMenu(), []
    menu.itself = menu
    menu.destroyed.connect(lambda: freed.append(True))
    del menu
    allocated = [[] for _ in range(50_000)]
    assert not freed
    app.qtbot.waitUntil(lambda: bool(allocated and freed))


def test_worker_yields_to_busy_gui_thread_for_bounded_time(app):
    report_times, stop = [], threading.Event()

    def work(report):
        while not stop.is_set():
            report(0)
            report_times.append(time.monotonic())
            sum(range(200_000))

    app.store.jobs.submit("test", work, lambda _: None)
    app.qtbot.waitUntil(lambda: len(report_times) > 5)
    block_time, deadline = time.monotonic(), time.monotonic() + 20
    while report_times[-1] < block_time + 0.25 and time.monotonic() < deadline:
        time.sleep(0.01)  # Blocks the event loop.
    stop.set()
    assert report_times[-1] >= block_time + 0.25
    assert sum(block_time + 0.02 < report_time < block_time + 0.15 for report_time in report_times) <= 4


def test_job_finishes_when_every_poll_is_late(app):
    outcomes = []
    app.store.jobs.submit("test", lambda report: [report(0) for _ in range(20_000)], outcomes.append)
    for _ in range(1000):
        QTest.qWait(12)  # Holds the GIL while it sleeps.
        if outcomes:
            break
    assert outcomes
