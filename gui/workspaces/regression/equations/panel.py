"""The panel that shows the normal equations, or only the cost."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.analysis.regression_results import get_current_theta, get_fit, get_fit_error
from engine.document.catalog.datasets import get_column_names
from engine.document.edits.regression import set_shown
from engine.document.regression import MAIN_PANEL_IDS, OVERLAY_IDS
from engine.fitting.diagnostics import describe_degeneracy, describe_skipped_rows
from engine.fitting.fit import Fit, Vector
from engine.messages import Message
from engine.numerals import Number
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import colourize_markup, tr
from gui.panels.base import Panel
from gui.panels.samples import get_highlighted_rows
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button
from gui.widgets.formula_view import FormulaView
from gui.widgets.numbers import can_use_fractions, format_compact
from gui.widgets.typesetting.boxes import CENTRE, ClampedScaled, Flow, MathBox, Padded, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import MatrixBox, Underbrace, VisibleIndices, get_ellipsis, get_visible_indices
from gui.workspaces.regression.equations.fit_summary import (
    build_conditioning_summary,
    build_extended_summary,
    build_main_summary,
    is_nearly_collinear,
)

_EQUALS = Padded(MathBox("="), None, padding=(0.1, 0))


class EquationsPanel(Panel):
    name = "equations"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.equations-title"))
        self._is_enlarged = store.stage.enlarged_panel == self.name
        self.formula_view = FormulaView(max_font_size=34 if self._is_enlarged else 23, min_font_size=11)
        self.formula_view.setAccessibleName(tr("regression.show-equations"))
        self.formula_view.viewport().setAutoFillBackground(True)  # Avoids repainting the parent during a drag.
        self.body.addWidget(self.formula_view, 1)
        self.mode_button = mark_as_chrome(create_button("", self._toggle_cost_only, role="quiet"))
        self.toolbar.addWidget(self.mode_button)
        self._is_cost_only: bool | None = None
        self._table_rows: dict[int, int] = {}  # Maps each visible row of X to its table row.
        self._visible_indices: VisibleIndices = ()
        self._sample_count = 0
        self.formula_view.hovered.connect(lambda tag: store.set_hover(self._get_sample_tag(tag)))
        self.formula_view.activated.connect(lambda tag: store.set_selection(self._get_sample_tag(tag)))

    def get_inputs(self) -> object:
        regression = self.store.stage.regression
        return get_fit(regression), get_current_theta(regression), regression.shown, get_highlighted_rows(self.store)

    def draw(self) -> None:
        regression = self.store.stage.regression
        fit, theta, is_revealed = get_fit(regression), get_current_theta(regression), "fit" in regression.shown
        self._update_heading("cost-only" in regression.shown)
        if error := get_fit_error(regression):
            self.formula_view.show_box(Scaled(Paragraph(error.message, "fault", CENTRE), 0.7))
            return
        highlighted = [
            index for index in map(fit.samples.get_sample_index, get_highlighted_rows(self.store)) if index is not None
        ]
        self._update_visible_rows(fit, highlighted)
        is_narrow = not self._is_enlarged and bool(regression.shown - {*OVERLAY_IDS, *MAIN_PANEL_IDS})
        omits_matrices = self._is_cost_only and not self._is_enlarged and len(self._table_rows) < fit.samples.count
        parts: list[Box] = []
        if fit.spec.parameter_count and self._table_rows and not omits_matrices:
            parts.append(Flow(list(self._build_matrices(fit, theta, is_revealed, is_narrow)), gap=1.3))
        summary = Flow(self._build_summary(fit, theta, is_revealed and fit.samples.count > 0), gap=1.1, leading=0.2)
        parts.append(
            ClampedScaled(summary, 0.8 if parts or is_narrow else 1.1, 13 if fit.spec.parameter_count > 4 else 16)
        )
        # The degeneracy notes disclose θ̂, so they are hidden with the fit.
        if notes := [
            *(describe_degeneracy(fit) if is_revealed or not fit.rank else ()),
            *describe_skipped_rows(fit.samples),
        ]:
            note_boxes = Stack([Paragraph(note, "residual", CENTRE) for note in notes], gap=0.1)
            parts.append(ClampedScaled(note_boxes, 0.7, 12 if is_narrow else 14))
        self.formula_view.show_box(Stack(parts, gap=0.4))
        columns = get_visible_indices(fit.spec.parameter_count, self._max_column_count)
        self.formula_view.set_highlights(
            {(name, index, j) for index in highlighted for name in ("X", "y", "miss") for j in (0, *columns)}
        )

    def _update_visible_rows(self, fit: Fit, highlighted: list[int]) -> None:
        """Show the rows around the highlighted sample, but keep a hovered row in position."""
        is_pinned = (
            self.formula_view.underMouse()
            and highlighted
            and highlighted[0] in self._table_rows
            and self._sample_count == fit.samples.count
        )
        if not is_pinned:
            # In presentation mode, a truncated matrix shows one row fewer, for a larger font.
            max_count = 7 if self._is_enlarged else 5 if self.store.is_chrome_visible or fit.samples.count <= 5 else 4
            self._visible_indices = get_visible_indices(
                fit.samples.count, max_count, highlighted[0] if highlighted else 0
            )
            self._sample_count = fit.samples.count
        indices = [index for index in self._visible_indices if index is not None]
        self._table_rows = dict(
            zip(indices, fit.samples.get_table_rows(np.array(indices, dtype=np.int64)).tolist(), strict=True)
        )

    def _build_summary(self, fit: Fit, theta: Vector | None, is_solved: bool) -> list[Box]:
        summary = list(
            build_main_summary(fit, get_column_names(self.regression, theme.current.language), theta, is_solved)
        )
        if is_solved and self._is_enlarged:
            summary += build_extended_summary(fit)
        if self._is_enlarged or "solvers" in self.regression.shown or is_nearly_collinear(fit):
            summary.append(build_conditioning_summary(fit))
        return summary

    def _update_heading(self, is_cost_only: bool) -> None:
        if is_cost_only != self._is_cost_only:
            self._is_cost_only = is_cost_only
            self.set_title(Message("regression.cost-title" if is_cost_only else "regression.equations-title"))
            self.mode_button.setText(tr("regression.to-equations" if is_cost_only else "regression.to-cost"))

    def _toggle_cost_only(self) -> None:
        self.store.edit(regression=set_shown(self.regression, "cost-only", not self._is_cost_only))

    @property
    def _max_column_count(self) -> int:
        return 7 if self._is_enlarged else 4

    def _get_sample_tag(self, tag: tuple[str, int, int] | None) -> object:
        return ("sample", self._table_rows[tag[1]]) if tag and tag[1] in self._table_rows else None

    def _build_matrices(self, fit: Fit, theta: Vector | None, is_revealed: bool, is_narrow: bool) -> Iterator[Box]:
        max_count, is_weighted = self._max_column_count, fit.spec.weights is not None
        samples = {index: sample for index, row in self._table_rows.items() if (sample := fit.samples.get_sample(row))}
        design, transposed = MathBox("X", "design"), colourize_markup("X^top", "design") + " W" * is_weighted
        columns = get_visible_indices(fit.spec.parameter_count, max_count)
        if not is_narrow:
            entries = {index: fit.spec.build_design_row(sample.features) for index, sample in samples.items()}
            yield Row([design, _EQUALS, _build_matrix(entries, self._visible_indices, columns, "design", "X")])
            yield Row(
                [
                    MathBox("y"),
                    _EQUALS,
                    _build_matrix(
                        {i: [sample.y] for i, sample in samples.items()}, self._visible_indices, [0], "ink", "y"
                    ),
                ]
            )
        if (not is_narrow or theta is None) and not self._is_cost_only:
            gram = _build_matrix(fit.gram, columns, columns, "design")
            left = Underbrace(gram, MathBox(f"{transposed} {colourize_markup('X', 'design')}"))
            right = Underbrace(_build_column(fit.moments, "ink", max_count), MathBox(f"{transposed} y"))
            yield Row([left, MathBox("hat(theta)", "fit"), _EQUALS, right], gap=0.3)
        if is_revealed:
            yield Row([MathBox("hat(theta)", "fit"), _EQUALS, _build_column(fit.theta, "fit", max_count)])
        if theta is not None:
            if is_narrow or self._is_cost_only:
                yield Row([MathBox("theta", "mine"), _EQUALS, _build_column(theta, "mine", max_count)])
            if not is_narrow:
                errors = {index: [-(fit.compute_residual(row, theta) or 0)] for index, row in self._table_rows.items()}
                yield Row(
                    [
                        MathBox("X theta - y", "mine"),
                        _EQUALS,
                        _build_matrix(errors, self._visible_indices, [0], "mine", "miss"),
                    ]
                )
            if not self._is_cost_only:
                yield Row(
                    [
                        MathBox("nabla J", "mine"),
                        _EQUALS,
                        _build_column(fit.compute_cost(theta).gradient, "mine", max_count),
                    ]
                )
        elif is_revealed and not is_narrow and fit.is_exact and not self._is_cost_only:
            products = [-value for value in fit.compute_cost(fit.theta).gradient]
            yield Row(
                [
                    MathBox(f"{transposed} {colourize_markup('r', 'residual')}"),
                    _EQUALS,
                    _build_column(products, "ink", max_count),
                ]
            )


def _build_matrix(
    entries: Sequence[Sequence[Number]] | Mapping[int, Sequence[Number]],
    rows: VisibleIndices,
    columns: VisibleIndices,
    colour: str,
    tag: object = None,
) -> MatrixBox:
    """`entries` needs to contain only the given `rows` and `columns`."""
    use_fractions = can_use_fractions(entries[i][j] for i in rows for j in columns if i is not None and j is not None)
    cells = [
        [
            get_ellipsis(i, j) if i is None or j is None else format_compact(entries[i][j], fractions=use_fractions)
            for j in columns
        ]
        for i in rows
    ]
    return MatrixBox(cells, rows, columns, colour, tag)


def _build_column(values: Sequence[Number], colour: str, max_count: int) -> MatrixBox:
    return _build_matrix([[value] for value in values], get_visible_indices(len(values), max_count), [0], colour)
