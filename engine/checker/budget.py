"""The work limit and cancellation of a check.

Work is counted, never timed, so that results are machine-independent. One unit is roughly a microsecond.
"""

from collections.abc import Callable

from ..evaluation.arithmetic import ArithmeticBudgetError
from ..evaluation.exact import BudgetedArithmetic

type ProgressCallback = Callable[[float], None]
_MAX_CALL_WORK = 100_000  # flint and numpy hold the GIL until a call returns.
_CALL_OVERHEAD = 5  # The interpreter's work around one operation.
_REPORT_INTERVAL = 500


class BudgetExhaustedError(Exception):
    pass


class WorkBudget:
    """`report_progress` receives the spent fraction of `limit` at short intervals. It may raise to cancel."""

    def __init__(self, limit: float, report_progress: ProgressCallback | None = None) -> None:
        self.limit, self.report_progress = limit, report_progress
        self.spent = self._next_report = 0.0

    def charge(self, work: float) -> None:
        """Call before doing `work`. Raises `BudgetExhaustedError` if it does not fit in `limit`."""
        self.spent = min(self.spent + work, self.limit)
        if self.spent >= self.limit:
            raise BudgetExhaustedError
        if self.report_progress and self.spent >= self._next_report:
            self._next_report = self.spent + _REPORT_INTERVAL
            self.report_progress(self.spent / self.limit)


class InterruptibleArithmetic(BudgetedArithmetic):
    """An arithmetic that charges its work to `work_budget` and makes no single long call."""

    work_budget: WorkBudget | None = None

    def charge_cost(self, cost: float) -> None:
        if cost > _MAX_CALL_WORK:
            raise ArithmeticBudgetError
        super().charge_cost(cost)
        if self.work_budget:
            self.work_budget.charge(cost + _CALL_OVERHEAD)
