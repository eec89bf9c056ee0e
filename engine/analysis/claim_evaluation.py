"""A claim, parsed and evaluated on the user's matrices."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..algebra import operations as op
from ..algebra.expression import Expr, walk
from ..autodiff.reverse_mode import get_entry_symbols
from ..document.edits.operands import Matrices, get_operand_values, get_operands
from ..errors import NablabError, ParseError, ShapeError
from ..evaluation.adaptive import AdaptiveEvaluator, list_intermediates
from ..evaluation.exact import DEFAULT_BUDGET
from ..evaluation.provenance import compute_provenance
from ..messages import Message
from ..parsing.parse import ParsedWorksheet, parse_worksheet

_MAX_INLINE_ENTRY_COUNT, _MAX_INLINE_NODE_COUNT = 200, 80
_INLINE_BUDGET = 20_000  # Microseconds of exact arithmetic on the GUI thread.


@dataclass(frozen=True, eq=False)
class ParsedClaim:
    """A claim parsed without values, so that its sizes are size variables."""

    text: str
    sheet: ParsedWorksheet

    @cached_property
    def sides(self) -> tuple[Expr, ...]:
        return _get_last_equation_chain(self.sheet)

    @cached_property
    def error(self) -> NablabError | None:
        """The first error. Several formulas are an error, since the single verdict must cover the whole text."""
        if self.sheet.error or not self.sides:
            return self.sheet.error or ParseError(Message("notation.empty"))
        steps = [line for line in self.sheet.lines if line.kind in ("formula", "definition")]
        last_start = max(index for index, line in enumerate(steps) if not line.is_continuation)
        if any(line.claim or (line.kind == "formula" and len(self.sides) > 1) for line in steps[:last_start]):
            return ParseError(Message("notation.several-formulas"), steps[last_start].number, 1)
        return next(
            (ShapeError(line.shape_requirement, line.number, 1) for line in steps if line.shape_requirement), None
        )

    @cached_property
    def node_count(self) -> int:
        return sum(len(walk(side)) for side in self.sides)


@dataclass(frozen=True, eq=False)
class ClaimEvaluation:
    """`sides` have the shapes of the user's matrices. `gradient` is the first side that is a gradient, if any."""

    sides: tuple[Expr, ...]
    values: Mapping[str, np.ndarray]
    sizes: Mapping[str, int]
    budget: float

    @cached_property
    def evaluator(self) -> AdaptiveEvaluator:
        return AdaptiveEvaluator(self.values, self.sizes, self.budget)

    @cached_property
    def gradient(self) -> Expr | None:
        return find_gradient(self.sides)

    def evaluate_as_matrix(self, node: Expr) -> np.ndarray | NablabError:
        """Evaluate `node`. For a scalar with free indices, the first two indices become the rows and columns."""
        value = self.evaluator.try_evaluate(node)
        if isinstance(value, NablabError):
            return value
        if not (node.indices and node.is_scalar):
            return value.select_indices({}).entries if node.indices else value.entries
        entries: np.ndarray = value.entries[..., 0, 0]
        return entries[:, None] if entries.ndim == 1 else entries.reshape(*entries.shape[:2], -1)[:, :, 0]


class HighlightSet(Collection[object]):
    """The tags (node, row, column) of all entries that one entry depends on. A symbol's key may be its name."""

    def __init__(self, masks: Mapping[object, np.ndarray]) -> None:
        self.masks = masks

    def __contains__(self, tag: object) -> bool:
        match tag:
            case (node, int(row), int(column)) if node in self.masks:
                mask = self.masks[node]
                return row < mask.shape[0] and column < mask.shape[1] and bool(mask[row, column])
        return False

    def __iter__(self) -> Iterator[object]:
        return ((node, int(i), int(j)) for node, mask in self.masks.items() for i, j in np.argwhere(mask))

    def __len__(self) -> int:
        return sum(int(mask.sum()) for mask in self.masks.values())


@lru_cache(maxsize=128)
def get_parsed_claim(text: str) -> ParsedClaim:
    return ParsedClaim(text, parse_worksheet(text))


def get_claim_operands(text: str, matrices: Matrices) -> Matrices:
    return get_operands(get_parsed_claim(text).sheet.symbols, matrices)


def is_cheap_to_evaluate(text: str, matrices: Matrices) -> bool:
    """Return whether `evaluate_claim` is fast enough to run within a frame."""
    parsed_claim = get_parsed_claim(text)
    entry_count = sum(matrix.shape[0] * matrix.shape[1] for matrix in matrices)
    return (
        entry_count <= _MAX_INLINE_ENTRY_COUNT
        and parsed_claim.node_count <= _MAX_INLINE_NODE_COUNT
        and _has_small_nodes(parsed_claim.sides)
    )


@lru_cache(maxsize=4)
def evaluate_claim(text: str, matrices: Matrices) -> ClaimEvaluation:
    """Evaluate `text` on its operands `matrices`. Raises `NablabError` if either is invalid."""
    parsed_claim = get_parsed_claim(text)
    if parsed_claim.error:
        raise parsed_claim.error
    parsed = _parse_with_operands(text, matrices)
    if parsed.error:
        raise parsed.error
    values = get_operand_values(parsed_claim.sheet.symbols, matrices)
    return ClaimEvaluation(
        _get_last_equation_chain(parsed),
        values,
        parsed.resolve_sizes(values),
        _INLINE_BUDGET if is_cheap_to_evaluate(text, matrices) else DEFAULT_BUDGET,
    )


def get_concrete_sides(text: str, matrices: Matrices) -> tuple[Expr, ...]:
    """Return the sides at the shapes of `matrices`, or () if those shapes conflict."""
    parsed = _parse_with_operands(text, matrices)
    return () if parsed.error else _get_last_equation_chain(parsed)


def find_gradient(sides: tuple[Expr, ...]) -> Expr | None:
    for side in sides:
        if side.op is op.grad and not side.indices and not get_entry_symbols(get_gradient_variable(side)):
            return side
    return None


def get_gradient_variable(gradient: Expr) -> Expr:
    """Return the variable of differentiation, without its transpose."""
    variable = gradient.args[1]
    return variable.args[0] if variable.op is op.transpose else variable


def orient_entry(gradient: Expr, entry: tuple[int, int]) -> tuple[int, int]:
    """Convert an `entry` of the variable to the entry of `gradient`, or vice versa."""
    return (entry[1], entry[0]) if gradient.args[1].op is op.transpose else entry


def clamp_entry(gradient: Expr, entry: tuple[int, int]) -> tuple[int, int]:
    """Clamp `entry` to the shape of the variable."""
    rows, columns = get_gradient_variable(gradient).shape
    return min(entry[0], int(rows) - 1), min(entry[1], int(columns) - 1)


@lru_cache(maxsize=256)
def list_displayed_nodes(side: Expr) -> tuple[Expr, ...]:
    """Return the intermediate results of `side`, ending with `side`. A gradient follows its function."""
    nodes = list_intermediates(side)
    variables = {node.args[1] for node in nodes if node.op is op.grad}
    displayed = [node for node in nodes if node.free_symbols or not node.is_scalar]
    displayed = [node for node in displayed if not node.indices and node.op is not op.neg and node not in variables]
    return tuple(dict.fromkeys([*(node for node in displayed if node is not side), side]))


def find_highlights(text: str, matrices: Matrices, tag: object) -> Collection[object]:
    """Return the tags to highlight while `tag` is hovered. An entry of the variable selects that of the gradient."""
    return _compute_highlights(get_concrete_sides(text, matrices), tag) if tag else ()


@lru_cache(maxsize=8)
def _compute_highlights(sides: tuple[Expr, ...], tag: object) -> Collection[object]:
    gradient = find_gradient(sides)
    match tag:
        case (str(name), int(row), int(column)) if gradient and name == get_gradient_variable(gradient).name:
            entries = [(side, *orient_entry(gradient, (row, column))) for side in sides]
        case (Expr() as node, int(row), int(column)):
            entries = [(node, row, column)]
        case _:
            return ()
    masks: dict[object, np.ndarray] = {}
    for node, row, column in entries:
        if all(isinstance(size, int) and index < size for size, index in zip(node.shape, (row, column), strict=True)):
            for source, mask in _get_provenance(node, row, column).items():
                for key in (source, source.name) if source.op is op.symbol else (source,):
                    masks[key] = masks[key] | mask if key in masks and masks[key].shape == mask.shape else mask
    return HighlightSet(masks)


def _get_provenance(node: Expr, row: int, column: int) -> Mapping[Expr, np.ndarray]:
    try:
        return compute_provenance(node, row, column)
    except NablabError, KeyError:  # A limit is exceeded, or a size variable is unbound.
        return {}


def _parse_with_operands(text: str, matrices: Matrices) -> ParsedWorksheet:
    return _parse_with_shapes(text, tuple((matrix.name, matrix.shape) for matrix in matrices))


@lru_cache(maxsize=32)
def _parse_with_shapes(text: str, shapes: tuple[tuple[str, tuple[int, int]], ...]) -> ParsedWorksheet:
    return parse_worksheet(text, shapes=dict(shapes))


@lru_cache(maxsize=128)
def _has_small_nodes(sides: tuple[Expr, ...]) -> bool:
    nodes = [node for side in sides for node in walk(side)]
    is_large = any(isinstance(size, int) and size > 20 for node in nodes for size in node.shape)
    has_many_derivatives = sum(node.op in (op.grad, op.diff) for node in nodes) > 3
    return not (is_large or has_many_derivatives or any(len(node.indices) > 4 for node in nodes))


def _get_last_equation_chain(parsed: ParsedWorksheet) -> tuple[Expr, ...]:
    sides: tuple[Expr, ...] = ()
    for line in parsed.lines:
        if line.kind in ("formula", "definition"):
            sides = (*sides, *line.sides) if line.is_continuation else line.sides
    return sides
