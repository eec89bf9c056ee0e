"""A short check of a claim that the checker proposes itself: enough for a hint or a note, not for a verdict."""

from collections.abc import Collection

from ..algebra.expression import Expr, walk_all
from .budget import WorkBudget
from .sign_search import search_signs
from .sizes import get_large_assignments, get_size_assignments, is_cheap
from .trials import Trials


def passes_random_trials(
    left: Expr, right: Expr, work_budget: WorkBudget, assumed_symmetric: Collection[Expr] = ()
) -> bool:
    """The symbols in `assumed_symmetric` are sampled as symmetric matrices."""
    nodes = walk_all((left, right))
    work_budget.charge(100 + 10 * len(nodes))
    trials = Trials(left, right, work_budget, assumed_symmetric)
    default_sizes, large_sizes = get_size_assignments((left, right)), get_large_assignments((left, right))
    trial_count = 2 if trials.is_rational else 8
    if defined_sizes := trials.sweep_sizes(default_sizes[:4] + default_sizes[4:][-1:], trial_count):
        trials.sweep_sizes([sizes for sizes in large_sizes if is_cheap(nodes, sizes)], 1)
    else:
        defined_sizes = trials.sweep_sizes(large_sizes, trial_count)
    if not defined_sizes or trials.failing_point:
        return False
    return search_signs(trials, trials.switches, defined_sizes) is None and not trials.failing_point
