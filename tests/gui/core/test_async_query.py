import threading

import pytest
from PySide6.QtCore import QObject

from engine.errors import ParseError
from engine.messages import Message
from gui.core.async_query import AsyncQuery
from gui.core.jobs import JobRunner


@pytest.fixture
def jobs(qapp):
    owner = QObject()
    yield JobRunner(owner)


def test_inline_result_supersedes_running_request(jobs, qtbot):
    query, results, started, release = AsyncQuery(jobs, jobs), [], threading.Event(), threading.Event()
    query.submit(lambda _: started.set() or release.wait(10), results.append)
    qtbot.waitUntil(started.is_set)
    assert query.try_inline(lambda _: "inline", results.append)
    release.set()
    qtbot.waitUntil(lambda: not jobs.is_busy)
    assert results == ["inline"]


def test_slow_inline_work_is_stopped(jobs):
    def run_forever(report):
        while True:
            report(0)

    assert not AsyncQuery(jobs, jobs).try_inline(run_forever, pytest.fail)


def test_overdue_callback_precedes_slow_result(jobs, qtbot):
    overdue, results = threading.Event(), []
    AsyncQuery(jobs, jobs, overdue.set).submit(lambda _: overdue.wait(10), results.append)
    qtbot.waitUntil(lambda: not jobs.is_busy, timeout=20_000)
    assert results == [True]


@pytest.mark.parametrize("method", [AsyncQuery.submit, AsyncQuery.try_inline])
def test_error_reaches_error_callback(jobs, qtbot, method):
    error, errors = ParseError(Message("numerals.empty")), []

    def raise_error(_):
        raise error

    method(AsyncQuery(jobs, jobs), raise_error, pytest.fail, errors.append)
    qtbot.waitUntil(lambda: not jobs.is_busy)
    assert errors == [error]
