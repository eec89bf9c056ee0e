"""The state of the Least squares workspace."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Literal

from ..data.table import Table, build_table_from_rows
from ..errors import NablabError
from ..fitting.design import DesignSpec, check_limits
from ..geometry.axis_ranges import Interval
from ..numerals import parse_number, try_parse_number

type AxisRanges = tuple[Interval, Interval]

# `Regression.shown` holds these overlay and panel ids, and the ids of extra panels. The window ignores unknown ids.
OVERLAY_IDS = ("fit", "residuals", "mine", "bowl", "cost-only")
MAIN_PANEL_IDS = ("data", "parameters", "projection", "equations")
MAX_DESCENT_STEPS = 10_000


def _require(condition: bool, field_name: str) -> None:
    if not condition:
        raise ValueError(f"invalid {field_name}")


@dataclass(frozen=True)
class Camera:
    """A 3-D view's direction, in degrees."""

    azimuth: float
    elevation: float
    zoom: float = 1.0

    def __post_init__(self) -> None:
        _require(all(map(math.isfinite, (self.azimuth, self.elevation, self.zoom))) and self.zoom > 0, "camera")


@dataclass(frozen=True)
class DescentSettings:
    """Gradient descent starts from the user's θ, or from 0. `learning_rate` is α as typed, or None for automatic."""

    learning_rate: str | None = None
    method: Literal["batch", "stochastic"] = "batch"
    standardised: bool = False
    steps: int = 0

    def __post_init__(self) -> None:
        _require(0 <= self.steps <= MAX_DESCENT_STEPS, "descent steps")
        _require(
            self.learning_rate is None or (is_number(self.learning_rate) and parse_number(self.learning_rate) > 0),
            "learning rate",
        )


@dataclass(frozen=True)
class Regression:
    """`y`, `features` and `weights` index the table's columns; `parameter_pair` and `slice_column` those of X.

    `dataset` is the id of a built-in data set, or else "" and `label` is the file name. `theta` is the user's θ as
    typed. A view without an entry in `cameras` or `ranges` is auto-ranged.
    """

    table: Table
    y: int = 1
    features: tuple[int, ...] = (0,)
    weights: int | None = None
    degree: int = 1
    intercept: bool = True
    dataset: str = ""
    label: str = ""
    theta: tuple[str, ...] | None = None
    shown: frozenset[str] = frozenset({"fit", "residuals", "data", "parameters", "projection", "equations"})
    descent: DescentSettings = DescentSettings()
    parameter_pair: tuple[int, int] = (0, 1)
    slice_column: int = 0
    centred: bool = False
    cameras: tuple[tuple[str, Camera], ...] = ()
    ranges: tuple[tuple[str, AxisRanges], ...] = ()

    def __post_init__(self) -> None:
        parameter_count = self.model.parameter_count
        _require(all(0 <= column < len(self.table.names) for column in self.model.columns), "columns")
        _require(len(set(self.features)) == len(self.features), "features")
        try:
            check_limits(self.model, len(self.table.source))
        except NablabError as error:
            raise ValueError(str(error)) from error
        _require(
            self.theta is None or (len(self.theta) == parameter_count and all(map(is_number, self.theta))), "theta"
        )
        _require(
            self.parameter_pair[0] != self.parameter_pair[1]
            and all(0 <= index < max(parameter_count, 2) for index in self.parameter_pair),
            "pair",
        )
        _require(0 <= self.slice_column < max(parameter_count, 1), "slice column")
        _require(all(0 < high - low < math.inf for _, intervals in self.ranges for low, high in intervals), "ranges")

    @cached_property
    def model(self) -> DesignSpec:
        return DesignSpec(self.y, self.features, self.weights, self.degree, self.intercept)

    def get_camera(self, view: str) -> Camera | None:
        return dict(self.cameras).get(view)

    def get_ranges(self, view: str) -> AxisRanges | None:
        return dict(self.ranges).get(view)


def is_number(text: str) -> bool:
    return isinstance(number := try_parse_number(text), Fraction) and abs(number) < 1e300


@cache
def get_default_regression() -> Regression:
    table = build_table_from_rows(("x", "y"), [("0", "1"), ("1", "3"), ("2", "2")])
    return Regression(table, dataset="three-points")
