import sys
import time
from itertools import count, pairwise

import pytest

from engine.checker.worksheets import check_lines, get_claim_key
from engine.messages import translate
from engine.parsing.parse import parse_worksheet

# Lines that exhaust the budget of a verdict or of a diagnosis, and lines that follow them.
WORKSHEET = """A, B: 80 x 80
C, D: 50 x 50
exp(A) .* exp(B) = exp(A + B)
C D = D C
exp(A) .* exp(A) = exp(2 A)
exp(x + y) = exp(x) .* exp(y)
grad(u' M u, u) = 2 M u
"""
CLOCK_NAMES = ("time", "monotonic", "perf_counter", "process_time", "thread_time")


def describe_findings(**options):
    return [
        (
            verdict.outcome,
            translate(verdict.grounds),
            verdict.work,
            [translate(hint.message) for hint in verdict.hints],
            verdict.counterexample and {name: value.tolist() for name, value in verdict.counterexample.values.items()},
        )
        for _, verdict in check_lines(parse_worksheet(WORKSHEET), **options)
    ]


@pytest.fixture(scope="module")
def expected_findings():
    return describe_findings()


def test_findings_are_independent_of_clock(expected_findings):
    """The profiler slows the check, and sees each call of a clock however the clock was imported."""
    clocks = {getattr(time, name + suffix) for name in CLOCK_NAMES for suffix in ("", "_ns")}
    clock_calls, call_counter = [], count()

    def record_call(frame, event, function):
        if event == "c_call":
            next(call_counter)
            if function in clocks:
                clock_calls.append(frame.f_code.co_filename)

    sys.setprofile(record_call)
    try:
        findings = describe_findings()
    finally:
        sys.setprofile(None)
    assert next(call_counter) > 0
    assert clock_calls == []
    assert findings == expected_findings
    assert {"undecided", "fails"} <= {finding[0] for finding in findings}


def test_cached_verdicts_change_no_finding(expected_findings):
    """Alone, a line has a larger budget than after costly lines."""
    declarations, last_lines = WORKSHEET.splitlines()[:2], WORKSHEET.splitlines()[4:]
    worksheet = parse_worksheet("\n".join(declarations + last_lines))
    known = {get_claim_key(line): finding for line, finding in check_lines(worksheet)}
    assert describe_findings(known=known) == expected_findings


def test_progress_is_reported_at_short_intervals_of_work():
    fractions = []
    list(check_lines(parse_worksheet("A, B: 14 x 14\ndet(A B) = det(A) det(B)"), fractions.append))
    assert len(fractions) > 50
    assert all(0 < later - earlier < 0.01 for earlier, later in pairwise(fractions))
