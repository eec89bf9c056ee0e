"""The specification of the design matrix X: the fitted columns of a table and their terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from ..errors import LimitExceededError
from ..messages import Message

MAX_DEGREE = 30
MAX_DESIGN_CELL_COUNT = 100_000_000
MAX_LIVE_PARAMETER_COUNT = 200  # The cost of a frame is cubic in the parameter count.


class DesignTerm(NamedTuple):
    """One column of X: a power of `DesignSpec.features[feature]`. Power 0 is the intercept."""

    feature: int
    power: int


@dataclass(frozen=True)
class DesignSpec:
    """`y`, `features` and `weights` are indices of the table's columns."""

    y: int
    features: tuple[int, ...]
    weights: int | None = None
    degree: int = 1
    intercept: bool = True

    @cached_property
    def terms(self) -> tuple[DesignTerm, ...]:
        """The intercept, then the powers of each feature in ascending order."""
        powers = (
            DesignTerm(feature, power + 1) for feature in range(len(self.features)) for power in range(self.degree)
        )
        return (DesignTerm(0, 0),) * self.intercept + tuple(powers)

    @property
    def parameter_count(self) -> int:

        return self.intercept + len(self.features) * self.degree

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """The table's columns in use: the features, y, and the weights if there are any."""
        return (*self.features, self.y) + (() if self.weights is None else (self.weights,))

    def get_subscript(self, column: int) -> int:
        """Return the parameter subscript of `column`. θ₀ is reserved for the intercept, even if there is none."""
        return column + (not self.intercept)

    def build_design_row(self, features: Sequence[Fraction]) -> tuple[Fraction, ...]:
        return tuple(features[feature] ** power if power else Fraction(1) for feature, power in self.terms)

    def format_term_names(self, names: Sequence[str]) -> tuple[str, ...]:
        """Return the terms in plain notation, like "1", "area" and "area^2". `names` are the table's column names."""
        return tuple(
            names[self.features[feature]] + (f"^{power}" if power > 1 else "") if power else "1"
            for feature, power in self.terms
        )


def check_limits(spec: DesignSpec, row_count: int, *, live: bool = True) -> None:
    """Raise `LimitExceededError` if `spec` is too large. A `live` model is refitted after every edit."""
    if not 0 <= spec.degree <= MAX_DEGREE:
        raise LimitExceededError(Message("fitting.degree-limit", limit=MAX_DEGREE, degree=spec.degree))
    if row_count * spec.parameter_count > MAX_DESIGN_CELL_COUNT:
        raise LimitExceededError(
            Message(
                "fitting.cell-limit", rows=row_count, columns=spec.parameter_count, limit=f"{MAX_DESIGN_CELL_COUNT:,}"
            )
        )
    if live and spec.parameter_count > MAX_LIVE_PARAMETER_COUNT:
        raise LimitExceededError(
            Message("fitting.parameter-limit", size=spec.parameter_count, limit=MAX_LIVE_PARAMETER_COUNT)
        )
