"""A worksheet's values, from the input matrices and, if it is linked, from the Least squares workspace."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from ..algebra import operations as op
from ..algebra.expression import Expr, Size, walk
from ..checker.sizes import replace_sizes
from ..checker.verdict import Counterexample
from ..document.catalog.derivations import DerivationPreset
from ..document.edits import matrices as matrix_edits
from ..document.edits.operands import (
    Matrices,
    SymbolTable,
    conform_matrices,
    get_operand_values,
    get_operands,
    set_matrix,
)
from ..document.edits.regression import set_theta
from ..document.edits.worksheet import set_index_value, set_panel_shown
from ..document.lecture import SceneState
from ..document.matrices import MAX_MATRIX_SIZE, InputMatrix, Shape
from ..document.worksheet import Worksheet
from ..errors import LimitExceededError, NablabError, UndefinedValueError
from ..evaluation.adaptive import AdaptiveEvaluator, MatrixValue
from ..evaluation.exact import DEFAULT_BUDGET
from ..evaluation.provenance import compute_provenance
from ..fitting.fit import Fit, Vector
from ..messages import Message
from ..numerals import Number, serialize_number
from ..parsing.parse import ParsedLine
from .claim_evaluation import HighlightSet
from .regression_results import get_current_theta, get_fit, get_initial_theta
from .worksheet_outline import LINKED_NAMES, WorksheetOutline, build_outline, get_right_sides

type _NamedIntegers = tuple[tuple[str, int], ...]
_MAX_EXACT_CELL_COUNT, _MAX_LINKED_CELL_COUNT = 200, 5_000_000
_MAX_INLINE_NODE_ENTRIES, _MAX_INLINE_INPUT_ENTRIES = 20_000, 1_000
_INLINE_BUDGET = 10_000  # Microseconds of exact arithmetic on the GUI thread.
_LINES_PER_BUDGET = 12
_MAX_TERM_COUNT, _MAX_EDITOR_COUNT = 12, 5
_MAX_EXAMPLE_ENTRIES = 10_000


@dataclass(frozen=True)
class WorksheetInputs:
    """Everything that the values depend on. `fit` is None unless the worksheet is linked."""

    outline: WorksheetOutline
    matrices: Matrices
    fit: Fit | None = None
    theta: Vector = ()

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return _get_linked_shapes(self.outline, self.fit) | {matrix.name: matrix.shape for matrix in self.matrices}

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Each size variable is bound by the first symbol that has it, and defaults to 2."""
        defaults = {size: 2 for extent in self.outline.extents for size in extent if isinstance(size, str)}
        return defaults | {size: length for size, length in reversed(self._size_bindings) if isinstance(size, str)}

    @cached_property
    def has_matching_shapes(self) -> bool:
        """Whether the values have the shapes that the text requires."""
        return all(self.resolve_size(size) == length for size, length in self._size_bindings)

    @cached_property
    def is_cheap(self) -> bool:
        """Whether the visible lines can be evaluated within a frame."""
        max_entry_count = max((prod(map(self.resolve_size, extent)) for extent in self.outline.extents), default=0)
        entry_count = sum(prod(matrix.shape) for matrix in self.matrices)
        return (
            max_entry_count <= _MAX_INLINE_NODE_ENTRIES
            and entry_count <= _MAX_INLINE_INPUT_ENTRIES
            and not self.outline.is_complex
        )

    def resolve_size(self, size: Size) -> int:
        return size if isinstance(size, int) else self.sizes[size]

    @cached_property
    def _size_bindings(self) -> list[tuple[Size, int]]:
        names = self.outline.sheet.symbols
        return [pair for name, shape in self.shapes.items() for pair in zip(names[name].shape, shape, strict=True)]


class WorksheetValues:
    """Evaluates nodes lazily. `error` is set if the inputs are invalid, as with a non-numeric cell."""

    def __init__(self, inputs: WorksheetInputs) -> None:
        self.inputs, self.error = inputs, None
        self._evaluators: dict[int, AdaptiveEvaluator] = {}
        self._cache: dict[Expr, MatrixValue | NablabError] = {}
        try:
            self.values = get_operand_values(inputs.outline.sheet.symbols, inputs.matrices) | _get_linked_values(inputs)
        except NablabError as error:
            self.values, self.error = {}, error

    def evaluate_node(self, node: Expr, line: ParsedLine) -> MatrixValue | NablabError:
        """Each group of `_LINES_PER_BUDGET` lines shares one evaluator, with its cache and its budget."""
        if node not in self._cache:
            group = line.number // _LINES_PER_BUDGET
            if group not in self._evaluators:
                has_floats = any(value.dtype != object for value in self.values.values())
                budget = 0 if has_floats else _INLINE_BUDGET if self.inputs.is_cheap else DEFAULT_BUDGET / 10
                self._evaluators[group] = AdaptiveEvaluator(self.values, self.inputs.sizes, budget)
            self._cache[node] = self.error or self._evaluators[group].try_evaluate(node)
        return self._cache[node]

    def list_summands(self, line: ParsedLine, index_values: Mapping[str, int]) -> list[Number]:
        """Return the terms if `line` is one sum over indices with at most `_MAX_TERM_COUNT` terms, else []."""
        sum_node = _find_index_sum(line)
        if (
            not sum_node
            or prod(self.inputs.resolve_size(index.extent) for index in sum_node.args[1:]) > _MAX_TERM_COUNT
        ):
            return []
        body, summed = self.evaluate_node(sum_node.args[0], line), [index.name for index in sum_node.args[1:]]
        if isinstance(body, NablabError):
            return []
        offset_tuples = np.ndindex(*(self.inputs.resolve_size(index.extent) for index in sum_node.args[1:]))
        assignments = (
            {**index_values, **{name: offset + 1 for name, offset in zip(summed, offsets, strict=True)}}
            for offsets in offset_tuples
        )
        return [body.select_indices(indices).entries.item() for indices in assignments]


def get_worksheet_inputs(stage: SceneState, worksheet_outline: WorksheetOutline) -> WorksheetInputs:
    fit = _get_linked_fit(stage, worksheet_outline)
    theta = (get_current_theta(stage.regression) or get_initial_theta(stage.regression)) if fit else ()
    return WorksheetInputs(
        worksheet_outline, get_operands(get_editable_symbols(stage, worksheet_outline), stage.matrices), fit, theta
    )


def precompute_values(inputs: WorksheetInputs, report_progress: Callable[[float], None]) -> WorksheetValues:
    """Evaluate every displayed node in advance."""
    values, steps = WorksheetValues(inputs), inputs.outline.steps
    for step_index, line in enumerate(steps):
        for node in () if line.error else _iter_displayed_nodes(line):
            report_progress(step_index / len(steps))
            values.evaluate_node(node, line)
    return values


def get_editable_symbols(stage: SceneState, worksheet_outline: WorksheetOutline) -> SymbolTable:
    """Return the symbols whose values come from editors, with the sizes that linked data binds substituted."""
    return _find_editable_symbols(
        worksheet_outline,
        tuple(_get_linked_shapes(worksheet_outline, _get_linked_fit(stage, worksheet_outline)).items()),
    )


def find_line_highlights(inputs: WorksheetInputs, worksheet: Worksheet) -> Collection[object]:
    """Return the tags (name, row, column) of the entries that the current line reads at the chosen indices."""
    line = inputs.outline.get_current_line(worksheet)
    if not line or line.error or worksheet.is_hidden or not (inputs.has_matching_shapes and inputs.is_cheap):
        return ()
    side, index_values = line.sides[-1], dict(worksheet.indices)
    clamped = {
        index.name: min(index_values.get(index.name, 1), inputs.resolve_size(index.extent)) for index in side.indices
    }
    return (
        _compute_highlights(side, tuple(inputs.sizes.items()), tuple(clamped.items()))
        if side.is_scalar and clamped
        else ()
    )


def split_terms(side: Expr) -> tuple[Expr | None, tuple[Expr, ...]]:
    """Split a sum, or a number times a sum, into that number and the terms. Anything else has no terms."""
    if side.op is op.mul and len(side.args) == 2 and side.args[0].op is op.number and side.args[1].op is op.add:
        return side.args[0], side.args[1].args
    return None, side.args if side.op is op.add else ()


def strip_negation(term: Expr) -> Expr:
    return term.args[0] if term.op is op.neg else term


def apply_derivation(stage: SceneState, derivation: DerivationPreset) -> SceneState:
    """Open `derivation`, hidden if it has an error. One about X is linked, with θ ≠ 0 so that no term vanishes."""
    worksheet_outline = build_outline(derivation.text)
    worksheet = Worksheet(derivation.text, is_hidden=derivation.has_error, is_linked=worksheet_outline.is_linkable)
    editors_fit = not worksheet_outline.is_linkable and len(worksheet_outline.sheet.symbols) <= _MAX_EDITOR_COUNT
    worksheet = set_panel_shown(replace(worksheet, shown=stage.worksheet.shown - {"editor"}), "matrices", editors_fit)
    regression = stage.regression
    if worksheet_outline.is_linkable and regression.theta is None:
        regression = set_theta(regression, [min(index, 1) for index in range(regression.model.parameter_count)])
    return conform_worksheet_matrices(replace(stage, worksheet=worksheet, regression=regression), worksheet_outline)


def conform_worksheet_matrices(stage: SceneState, worksheet_outline: WorksheetOutline) -> SceneState:
    return replace(stage, matrices=conform_matrices(get_editable_symbols(stage, worksheet_outline), stage.matrices))


def apply_counterexample(stage: SceneState, worksheet_outline: WorksheetOutline, example: Counterexample) -> SceneState:
    """Load `example`. If it sets X, y or θ, unlink the worksheet, since X need not be a design matrix."""
    matrices, worksheet = stage.matrices, stage.worksheet
    for name, values in example.values.items():
        grid = matrix_edits.to_grid([[serialize_number(entry) for entry in row] for row in values])
        matrices = set_matrix(worksheet_outline.sheet.symbols, matrices, InputMatrix(name, grid))
    for index, value in example.indices.items():
        worksheet = set_index_value(worksheet, index, value)
    linked = worksheet.is_linked and example.values.keys().isdisjoint(LINKED_NAMES)
    worksheet = replace(worksheet, is_linked=linked, shown=worksheet.shown | {"matrices"})
    return replace(stage, matrices=matrices, worksheet=worksheet)


@lru_cache(maxsize=2)
def get_linked_data(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Return X and y, each row scaled by the square root of its weight, so that ½‖Xθ − y‖² is the weighted cost."""
    samples, model = fit.samples, fit.spec
    cell_count = samples.count * model.parameter_count
    if not cell_count:
        raise UndefinedValueError(Message("derivation.no-data"))
    if cell_count > _MAX_LINKED_CELL_COUNT:
        raise LimitExceededError(Message("derivation.too-much-data", limit=f"{_MAX_LINKED_CELL_COUNT:,}"))
    rows = samples.subsample_rows(samples.count)
    if cell_count <= _MAX_EXACT_CELL_COUNT and model.weights is None:
        exact_samples = [sample for row in rows.tolist() if (sample := samples.get_sample(row))]
        table = np.array(
            [(*model.build_design_row(sample.features), sample.y) for sample in exact_samples], dtype=object
        )
        return table[:, :-1], table[:, -1:]
    points = samples.get_batch(rows)
    with np.errstate(all="ignore"):
        columns = [points.features[feature] ** power if power else np.ones(len(rows)) for feature, power in model.terms]
        table = np.array([*columns, points.y]).T * (1 if points.weights is None else np.sqrt(points.weights)[:, None])
    return table[:, :-1], table[:, -1:]


def _get_linked_fit(stage: SceneState, worksheet_outline: WorksheetOutline) -> Fit | None:
    return get_fit(stage.regression) if stage.worksheet.is_linked and worksheet_outline.is_linkable else None


def _get_linked_shapes(worksheet_outline: WorksheetOutline, fit: Fit | None) -> dict[str, Shape]:
    if not fit:
        return {}
    rows, columns = max(fit.samples.count, 1), max(fit.spec.parameter_count, 1)
    shapes = zip(LINKED_NAMES, ((rows, columns), (rows, 1), (columns, 1)), strict=True)
    return {name: shape for name, shape in shapes if name in worksheet_outline.sheet.symbols}


def _get_linked_values(inputs: WorksheetInputs) -> dict[str, np.ndarray]:
    if not inputs.fit:
        return {}
    return dict(
        zip(LINKED_NAMES, (*get_linked_data(inputs.fit), np.array(inputs.theta, dtype=object)[:, None]), strict=True)
    )


@lru_cache(maxsize=4)
def _find_editable_symbols(worksheet_outline: WorksheetOutline, linked: tuple[tuple[str, Shape], ...]) -> SymbolTable:
    names, shapes = worksheet_outline.sheet.symbols, dict(linked)
    pairs = (pair for name, shape in linked for pair in zip(names[name].shape, shape, strict=True))
    bound_sizes: dict[Size, Size] = {size: length for size, length in pairs if isinstance(size, str)}
    unlinked = {text: replace_sizes(name, bound_sizes) for text, name in names.items() if text not in shapes}
    return {text: name for text, name in unlinked.items() if _can_generate_example(name)}


def _can_generate_example(symbol: Expr) -> bool:
    """Generating the entries of a huge matrix would block the GUI thread."""
    fixed_sizes = [size for size in symbol.shape if isinstance(size, int)]
    return prod(fixed_sizes) <= _MAX_EXAMPLE_ENTRIES and max(fixed_sizes, default=0) <= MAX_MATRIX_SIZE


@lru_cache(maxsize=8)
def _compute_highlights(side: Expr, sizes: _NamedIntegers, index_values: _NamedIntegers) -> Collection[object]:
    """Highlight nothing under a derivative or a Kronecker delta, where most entries do not affect the result."""
    if any(node.op in (op.grad, op.diff, op.identity) for node in walk(side)):
        return ()
    masks = compute_provenance(side, 0, 0, dict(sizes), dict(index_values))
    return HighlightSet({name.name: masks[name] for name in side.free_symbols if name in masks})


def _find_index_sum(line: ParsedLine) -> Expr | None:
    last = get_right_sides(line)[-1]
    return last if last.op is op.index_sum and last.is_scalar else None


def _iter_displayed_nodes(line: ParsedLine) -> Iterator[Expr]:
    for side in (*line.sides, *get_right_sides(line)):
        yield side
        yield from map(strip_negation, split_terms(side)[1])
    if sum_node := _find_index_sum(line):
        yield sum_node.args[0]
