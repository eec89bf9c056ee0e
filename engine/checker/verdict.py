"""The result types of the checker."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..evaluation.adaptive import MatrixValue
from ..evaluation.arithmetic import Array
from ..messages import Message

type Outcome = Literal["proved", "holds", "fails", "undecided"]
type HintKind = Literal[
    "transposed", "sign", "factor", "missing-term", "order", "symmetric-only", "size-only", "convention"
]
OUTCOMES_BY_SEVERITY: tuple[Outcome, ...] = ("fails", "undecided", "holds", "proved")


class Hint(NamedTuple):
    kind: HintKind
    message: Message


@dataclass(frozen=True, eq=False)
class Counterexample:
    """`values` holds an array of Fractions for each free symbol, and is empty if there is none.

    `indices` are the 1-based values of the free indices at which the sides differ. `left` and `right` are the values of
    the sides there, or None for one that is too large to display.
    """

    values: dict[str, Array]
    sizes: dict[str, int]
    indices: dict[str, int]
    left: MatrixValue | None
    right: MatrixValue | None


@dataclass(frozen=True)
class Verdict:
    """`grounds` is a sentence that states the sizes of a proof or the number of trials.

    `assumptions` are properties, square shapes and conventions; the `grounds` of a true claim repeat them.
    `conditions` state where both sides are defined. In a chain, sides `pair_index` and `pair_index + 1` are the pair
    with the worst outcome.
    """

    outcome: Outcome
    grounds: Message
    conditions: tuple[Message, ...] = ()
    counterexample: Counterexample | None = None
    hints: tuple[Hint, ...] = ()
    pair_index: int = 0
    assumptions: tuple[Message, ...] = ()
    work: float = 0  # What the verdict spent of `work_limit`.
    work_limit: float = 0

    def is_reproduced_at(self, work_limit: float) -> bool:
        """Whether a check with a budget of `work_limit` would give this same verdict."""
        return work_limit == self.work_limit or self.work < min(work_limit, self.work_limit)

    @property
    def headline(self) -> Message:
        """The short label of `outcome`."""
        return Message(f"verdict.{self.outcome}")

    @property
    def conditions_message(self) -> Message | None:
        """The conditions as one sentence."""
        return Message("verdict.where", conditions=self.conditions) if self.conditions else None
