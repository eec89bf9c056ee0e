"""Checks a claim: searches for a counterexample, attempts a proof, and otherwise runs additional random trials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, pairwise

from ..algebra.expression import Expr
from ..algebra.recursion import allow_deep_recursion
from ..errors import ParseError, UndefinedValueError
from ..messages import Math, Message
from ..printing.typeset import name_to_math, shape_to_math, to_math
from .assumptions import describe_properties, describe_square_matrices
from .budget import BudgetExhaustedError, ProgressCallback, WorkBudget
from .conditions import describe_domain_conditions
from .conventions import describe_conventions
from .counterexample import minimize_counterexample
from .provers.fixed_size import prove_at_sizes
from .sign_search import search_signs
from .size_coverage import find_forced_equality, format_sizes, plan_sizes
from .sizes import Sizes, get_size_assignments, get_size_one_assignments
from .trials import Trials
from .verdict import OUTCOMES_BY_SEVERITY, Hint, Verdict
lazy from .hints import find_hints  # A true claim needs no closed forms.

VERDICT_WORK = 900_000
_DIAGNOSIS_WORK_FRACTION = 0.2  # Of VERDICT_WORK, separately for the counterexample and for the hints.
_BUDGET_EXHAUSTED = Message("verdict.past-budget")
# Keyed by whether the claim has switches, and so may fail only in a narrow region.
_TARGET_TRIAL_COUNTS = {False: 60, True: 120}
# Keyed by whether the claim is rational, which makes each trial stronger evidence.
_MIN_TRIAL_COUNTS = {True: 3, False: 8}


def check_equation(sides: Sequence[Expr], report_progress: ProgressCallback | None = None) -> Verdict:
    """Check the chain a = b = c of `sides` for all values of its free symbols, indices and size variables.

    `report_progress` receives a fraction in [0, 1) at short intervals, and may raise to cancel. Raises `NablabError` if
    there are fewer than two sides, if the sides have no common domain, or if a limit is exceeded.
    """
    return check_within_budget(sides, WorkBudget(VERDICT_WORK, report_progress))


@allow_deep_recursion
def check_within_budget(sides: Sequence[Expr], work_budget: WorkBudget) -> Verdict:
    """Like `check_equation`, but charges `work_budget`. The diagnosis of a false claim has separate budgets."""
    if len(sides) < 2:
        raise ParseError(Message("verdict.no-equals"))
    verdicts = []
    for pair_index, pair in enumerate(pairwise(sides)):
        verdicts.append(replace(_check_pair(Trials(*pair, work_budget)), pair_index=pair_index))
        if verdicts[-1].outcome == "fails":
            break
        if work_budget.spent >= work_budget.limit and pair_index < len(sides) - 2:
            verdicts.append(Verdict("undecided", _BUDGET_EXHAUSTED, pair_index=pair_index + 1))
            break
    weakest = min(verdicts, key=lambda verdict: OUTCOMES_BY_SEVERITY.index(verdict.outcome))
    weakest = replace(
        weakest, conditions=describe_domain_conditions(sides), work=work_budget.spent, work_limit=work_budget.limit
    )
    return _add_assumptions(weakest, sides, work_budget.report_progress)


def _add_assumptions(verdict: Verdict, sides: Sequence[Expr], report_progress: ProgressCallback | None) -> Verdict:
    properties, squares = describe_properties(sides), describe_square_matrices(sides)
    if verdict.outcome == "undecided":
        return replace(verdict, assumptions=properties + squares)
    is_true, work_budget = (
        verdict.outcome != "fails",
        WorkBudget(_DIAGNOSIS_WORK_FRACTION * VERDICT_WORK, report_progress),
    )
    pairs = pairwise(sides if is_true else sides[verdict.pair_index : verdict.pair_index + 2])
    notes = tuple(dict.fromkeys(note for pair in pairs for note in describe_conventions(*pair, is_true, work_budget)))
    verdict = replace(verdict, assumptions=properties + squares + notes)
    if not is_true:
        return replace(verdict, hints=(*(Hint("convention", note) for note in notes), *verdict.hints))
    grounds = verdict.grounds
    # The grounds of a proof list the shapes of its own two sides.
    if assumed := properties + (() if verdict.outcome == "proved" and len(sides) == 2 else squares):
        grounds = Message("verdict.assuming", grounds=grounds, assumptions=assumed)
    for note in notes:
        grounds = Message("verdict.with-note", grounds=grounds, note=note)
    return replace(verdict, grounds=grounds)


def _check_pair(trials: Trials) -> Verdict:
    candidate_sizes, coverage = get_size_assignments((trials.left, trials.right)), _EquationCoverage(trials)
    with suppress(BudgetExhaustedError):
        coverage.run_checks(candidate_sizes)
    proved_sizes, defined_sizes, gap = (
        coverage.proved_sizes,
        coverage.defined_sizes,
        coverage.size_gap or coverage.sign_gap,
    )
    is_finished = trials.work_budget.spent < trials.work_budget.limit

    is_constant = not trials.symbols and candidate_sizes == [{}]
    if trials.failing_point:
        return _build_refutation(trials)
    if gap and not is_constant and (trials.agreement_count or trials.undecided_count or not is_finished):
        return Verdict("undecided", gap)
    if is_constant and trials.agreement_count:
        is_exact = trials.is_exact or proved_sizes
        return Verdict(
            "proved" if is_exact else "holds", Message(f"verdict.fixed-{'exact' if is_exact else 'interval'}")
        )
    if proved_sizes:
        return Verdict(
            "proved", _add_size_one_exception(trials, _describe_proof(trials, proved_sizes), proved_sizes[0])
        )
    # If most trials exceed the budget, the others have values such as 0 and 1, which are weak evidence.
    if (
        trials.agreement_count >= (_MIN_TRIAL_COUNTS[trials.is_rational] if trials.symbols else 3)
        and trials.agreement_count > trials.undecided_count
    ):
        return Verdict(
            "holds", _add_size_one_exception(trials, _describe_trials(trials), (defined_sizes or candidate_sizes)[0])
        )
    if trials.last_error and not trials.agreement_count:
        if trials.last_error.kind != "undefined":
            raise trials.last_error
        if is_finished and not trials.undecided_count:
            key = "verdict.undefined" if is_constant else "verdict.never-defined"
            raise UndefinedValueError(Message(key, cause=trials.last_error.message))
    return Verdict("undecided", _BUDGET_EXHAUSTED)


class _EquationCoverage:
    """The coverage of the trials and proofs of one equation. It stays valid if the budget interrupts `run_checks`.

    `size_gap` and `sign_gap` describe a required trial that is still missing.
    """

    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.plan = plan_sizes((trials.left, trials.right))
        self.defined_sizes: list[Sizes] = []  # The sizes at which the sides agreed.
        self.proved_sizes: list[Sizes] = []
        self.size_gap: Message | None = (
            _describe_untried(self.plan.required[0]) if self.plan.required else _BUDGET_EXHAUSTED
        )
        self.sign_gap: Message | None = _BUDGET_EXHAUSTED if trials.switches else None

    def run_checks(self, default_sizes: list[Sizes]) -> None:
        trials = self.trials
        self._cover_sizes(default_sizes)
        if trials.failing_point or self.size_gap:
            return
        for sizes in prove_at_sizes(trials, self.defined_sizes):
            self.proved_sizes.append(sizes)
        # A proof covers both signs of a switch, but only at its own sizes.
        switches = [switch for switch in trials.switches if not (self.proved_sizes and switch.expr.free_symbols)]
        candidates = self.defined_sizes or default_sizes
        self.sign_gap = search_signs(trials, switches, candidates + self.plan.optional)
        if not trials.failing_point and not self.proved_sizes and trials.symbols:
            _run_additional_trials(trials, candidates)
        self._probe_optional_sizes()

    def _cover_sizes(self, default_sizes: list[Sizes]) -> None:
        """The required sizes follow two default ones, so that a large fixed size leaves enough budget for those."""
        trials, trial_count = self.trials, 2 if self.trials.is_rational else 1
        self.defined_sizes = trials.sweep_sizes(default_sizes[:2], trial_count)
        large_sizes = []
        for sizes in () if trials.failing_point else self.plan.required:
            self.size_gap = _describe_untried(sizes)
            agreement = trials.probe_sizes(sizes)
            if agreement == "unequal":
                return
            if agreement == "unknown":
                trials.sweep_sizes(default_sizes[2:], trial_count)  # A counterexample would still decide.
                return
            if agreement == "equal":
                large_sizes.append(sizes)
        self.size_gap = _BUDGET_EXHAUSTED
        self.defined_sizes += trials.sweep_sizes(default_sizes[2:], trial_count)
        self.defined_sizes += [sizes for sizes in large_sizes if sizes not in self.defined_sizes]
        self.defined_sizes.sort(key=lambda sizes: sizes not in default_sizes and max(sizes.values()))
        if not self.defined_sizes:
            self._probe_optional_sizes()
        self.size_gap = None if trials.failing_point else find_forced_equality(trials, self.defined_sizes)

    def _probe_optional_sizes(self) -> None:
        for sizes in self.plan.optional:
            if (
                not self.trials.failing_point
                and sizes not in self.defined_sizes
                and self.trials.probe_sizes(sizes) == "equal"
            ):
                self.defined_sizes.append(sizes)


def _describe_untried(sizes: Sizes) -> Message:
    return Message("verdict.untried-size", sizes=format_sizes(sizes))


def _run_additional_trials(trials: Trials, candidate_sizes: list[Sizes]) -> None:
    """Alternate one distribution for all symbols with a random one per symbol. Stops earlier if trials are costly."""
    styles = cycle([each for style in trials.distributions for each in (style, None)])
    target_count = _TARGET_TRIAL_COUNTS[bool(trials.switches)]
    for attempt, style in zip(range(2 * target_count), styles, strict=False):
        trials.run_trial(trials.rng.choice(candidate_sizes), style)
        has_enough = (
            attempt >= 2 * len(trials.distributions) and trials.agreement_count >= _MIN_TRIAL_COUNTS[trials.is_rational]
        )
        if trials.failing_point or (
            has_enough and (trials.agreement_count >= target_count or trials.work_budget.spent > VERDICT_WORK / 3)
        ):
            return


def _build_refutation(trials: Trials) -> Verdict:
    work_limit, report_progress = _DIAGNOSIS_WORK_FRACTION * VERDICT_WORK, trials.work_budget.report_progress
    hints = find_hints(trials, WorkBudget(work_limit, report_progress))
    counterexample = minimize_counterexample(trials, WorkBudget(work_limit, report_progress))
    grounds = Message("verdict.refuted" if counterexample.values else "verdict.differ")
    return Verdict("fails", grounds, counterexample=counterexample, hints=hints)


def _add_size_one_exception(trials: Trials, grounds: Message, base_sizes: Sizes) -> Message:
    """Size variables are at least 2, so a claim that fails only at size 1 is true. Add that failure to `grounds`."""
    with suppress(BudgetExhaustedError):
        for sizes in get_size_one_assignments((trials.left, trials.right), base_sizes):
            size_one_trials = Trials(trials.left, trials.right, trials.work_budget)
            size_one_trials.sweep_sizes([sizes], 1)
            if size_one_trials.failing_point:
                variables = [name_to_math(variable) for variable, size in sizes.items() if size == 1]
                equality = Math(*(" = ".join([*form, "1"]) for form in zip(*variables, strict=True)))
                return Message("verdict.but-not-at-one", grounds=grounds, sizes=equality)
    return grounds


def _describe_trials(trials: Trials) -> Message:
    agreed_sizes = trials.agreed_sizes
    sizes = Message("verdict.at-sizes", least=min(agreed_sizes), most=max(agreed_sizes)) if agreed_sizes else ""
    return Message(
        f"verdict.{'exact' if trials.is_exact else 'interval'}-trials", n=trials.agreement_count, sizes=sizes
    )


def _describe_proof(trials: Trials, proved_sizes: list[Sizes]) -> Message:
    matrices = sorted((symbol for symbol in trials.symbols if not symbol.is_scalar), key=repr)
    shapes = tuple(
        Message("verdict.shaped", name=to_math(symbol), shape=shape_to_math(symbol.shape)) for symbol in matrices
    )
    if proved_sizes == [{}]:
        return Message("verdict.proved-shapes", shapes=shapes) if shapes else Message("verdict.proved-scalars")
    order = sorted(proved_sizes[0])
    variables = _format_tuple([name_to_math(variable) for variable in order])
    values = tuple(
        _format_tuple([Math(str(sizes[variable]), str(sizes[variable])) for variable in order])
        for sizes in proved_sizes
    )
    key = "verdict.proved-shapes-at" if shapes else "verdict.proved-at"
    return Message(key, shapes=shapes, letters=variables, values=values)


def _format_tuple(items: Sequence[Math]) -> Math:
    return items[0] if len(items) == 1 else Math(*(f"({', '.join(form)})" for form in zip(*items, strict=True)))
