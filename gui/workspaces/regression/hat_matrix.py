"""The hat matrix H, for which ŷ = Hy, as a heat map beside the leverages on its diagonal."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from engine.analysis.regression_results import get_fit
from engine.fitting.fit import Fit, Matrix
from engine.fitting.float_conversion import FloatArray, to_floats
from engine.messages import Message
from engine.numerals import format_number
from gui.core import theme
from gui.core.store import Store
from gui.panels.base import Panel
from gui.panels.samples import get_highlighted_samples
from gui.widgets.formula_view import FormulaView
from gui.widgets.typesetting.boxes import LEFT, MathBox, NumberBox, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache
from gui.widgets.typesetting.matrix_box import create_matrix_box

_MAX_ROW_COUNT = 50
_MAX_NUMERIC_ROW_COUNT = 5
_MAP_SIZE, _GAP, _BAR_WIDTH = 10.0, 0.5, 3.0  # ems


class HatMatrixPanel(Panel):
    name = "hat"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.hat-title"))
        self.formula_view = FormulaView(
            max_font_size=44 if store.stage.enlarged_panel == self.name else 20, min_font_size=11
        )
        self.body.addWidget(self.formula_view, 1)
        self._rows: list[int] = []
        self._cache: tuple[Fit, Matrix, FloatArray] | None = None
        self.formula_view.hovered.connect(lambda tag: store.set_hover(tag and ("sample", self._rows[tag[1]])))
        self.formula_view.activated.connect(lambda tag: store.set_selection(tag and ("sample", self._rows[tag[1]])))

    def get_inputs(self) -> object:
        return get_fit(self.store.stage.regression), get_highlighted_samples(self.store)

    def draw(self) -> None:
        fit = get_fit(self.store.stage.regression)
        rows = fit.samples.subsample_rows(_MAX_ROW_COUNT)
        self._rows = rows.tolist()
        if not self._rows:
            self.formula_view.show_box(_build_note("solvers-nothing"))
            return
        if not self._cache or self._cache[0] is not fit:
            hat = fit.compute_hat_matrix(rows, rounded=len(rows) > _MAX_NUMERIC_ROW_COUNT)
            self._cache = fit, hat, np.nan_to_num(np.array(list(map(to_floats, hat))))
        _, hat, floats = self._cache
        highlighted_rows = get_highlighted_samples(self.store)
        highlighted_indices = [self._rows.index(row) for row in highlighted_rows if row in self._rows]
        matrix_box: Box = _HeatMap(floats, highlighted_indices)
        if len(rows) <= _MAX_NUMERIC_ROW_COUNT:
            matrix_box = create_matrix_box(
                np.array(hat, dtype=object), "fit", "H", heat=True, show=lambda entry: format_number(entry, 2)
            )

        row = highlighted_rows[0] if highlighted_rows else self._rows[floats.diagonal().argmax()]
        leverage = format_number(fit.compute_hat_matrix(np.array([row]))[0][0], 3)
        weight_markup = " W" * (fit.spec.weights is not None)
        exponent = "(-1)" if fit.rank == fit.spec.parameter_count else "+"
        notes: list[Box] = [
            MathBox(f"H = X (X^top{weight_markup} X)^{exponent} X^top{weight_markup}"),
            Row([MathBox('"tr" H = "rank" X ='), NumberBox(str(fit.rank))]),
            Row([_build_note("leverage" if highlighted_rows else "largest-leverage"), NumberBox(leverage, "fit")]),
        ]
        if len(rows) < fit.samples.count:
            notes.append(_build_note("some-points", shown=len(rows), count=f"{fit.samples.count:,}"))
        self.formula_view.show_box(Row([matrix_box, Scaled(Stack(notes, 0.5, LEFT, anchor=1), 0.9)], gap=1))
        self.formula_view.set_highlights({("H", i, j) for i in highlighted_indices for j in range(len(rows))})


@dataclass(frozen=True, eq=False)
class _HeatMap:
    """Draws positive entries in the "fit" colour, negative ones in "residual", and a bar for each leverage."""

    hat: FloatArray
    highlighted_indices: Collection[int]

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        side, count = _MAP_SIZE * em, len(self.hat)
        cell_size, top, width = side / count, -side / 2 - 0.25 * em, (_MAP_SIZE + _GAP + _BAR_WIDTH) * em
        intensities = self.hat / (np.abs(self.hat).max() or 1)
        leverages = self.hat.diagonal() / (self.hat.diagonal().max() or 1)

        def paint(painter: QPainter, x: float, y: float) -> None:
            painter.drawImage(QRectF(x, y + top, side, side), _create_image(intensities))
            for index, leverage in enumerate(leverages.tolist()):
                bar = QRectF(
                    x + side + _GAP * em,
                    y + top + (index + 0.1) * cell_size,
                    leverage * _BAR_WIDTH * em,
                    0.8 * cell_size,
                )
                painter.fillRect(bar, theme.get_colour("fit"))
            for index in self.highlighted_indices:
                painter.fillRect(
                    QRectF(x, y + top + index * cell_size, width, cell_size), theme.get_colour("selection", 0.6)
                )

        rows = [
            (0.0, top + index * cell_size, LayoutNode(width, 0, cell_size, tag=("H", index, None)))
            for index in range(count)
        ]
        return LayoutNode(width, -top, side + top, paint, rows)

    def get_accessible_text(self) -> str:
        return "H"


def _create_image(intensities: FloatArray) -> QImage:
    levels = np.rint(127 + 127 * intensities).astype(np.uint8)
    image = QImage(levels.data, len(levels), len(levels), len(levels), QImage.Format.Format_Indexed8)
    positive, negative = (theme.get_colour(role).rgb() & 0xFFFFFF for role in ("fit", "residual"))
    image.setColorTable([abs(level - 127) * 2 << 24 | (positive if level > 127 else negative) for level in range(255)])
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _build_note(key: str, **values: object) -> Box:
    return Scaled(Paragraph(Message(f"regression.{key}", **values), "quiet"), 0.88)
