"""The state of the Identities workspace."""

from dataclasses import dataclass
from typing import Literal

type GradientView = Literal["sides", "products", "places", "ways", "steps"]
MIN_STEP_EXPONENT = -16


@dataclass(frozen=True)
class Claim:
    """The claim's source text and how it is displayed.

    `entry` is the 0-based (row, column) of the perturbed entry of the variable. Finite differences use the step h = 10
    ** `step_exponent`. `is_hidden` hides the verdict and the values until they are revealed.
    """

    text: str = "grad(tr(A B A' C), A) = C A B + C' A B'"
    entry: tuple[int, int] = (0, 1)
    step_exponent: int = -1
    is_hidden: bool = False
    gradient_view: GradientView = "sides"

    def __post_init__(self) -> None:
        if min(self.entry) < 0:
            raise ValueError(f"entry must be non-negative, got {self.entry}")
        if not MIN_STEP_EXPONENT <= self.step_exponent <= 0:
            raise ValueError(f"step_exponent must be in [{MIN_STEP_EXPONENT}, 0], got {self.step_exponent}")
