"""Layout of one worksheet step: status icon, formula, reason, and the value at the right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from gui.core import theme
from gui.widgets.typesetting.boxes import LEFT, Flow, Row
from gui.widgets.typesetting.layout import MATH_AXIS_HEIGHT, Box, LayoutNode, WidthCache, fill_rounded_rect
from gui.widgets.typesetting.verdict_boxes import get_status_colour

type StepStatus = Literal["", "waiting", "veiled", "proved", "holds", "fails", "undecided"]
FORMULA_MARGIN = 1.55  # The x offset of the formulas, in ems.
_INDENT, _PADDING, _SHAPE_COLUMN_WIDTH, _GAP = 0.8, 0.25, 1.9, 0.28
_MAX_LEFT_SIDE_FRACTION = 0.4  # Of the row width.
_MIN_INLINE_ROW_WIDTH, _MIN_INLINE_REASON_WIDTH = 30, 10  # In ems.
_REASON_COLUMN_FRACTION = 0.47  # The x offset of an inline reason, as a fraction of the row width.
_FONT_SCALES = (1, 0.9, 0.8, 0.7, 0.6)
_CHECK_STROKES = (((-0.45, 0.02), (-0.13, 0.36), (0.47, -0.34)),)
_CROSS_STROKES = (((-0.35, -0.35), (0.35, 0.35)), ((-0.35, 0.35), (0.35, -0.35)))


@dataclass(frozen=True)
class WorksheetStepBox:
    """`left` is right-aligned with `aligned_left_sides`. If `is_indented`, the wrappable `segments` start there.

    `reason` is inline if it fits, otherwise below the formula. `detail` is below the whole row.
    """

    mark: StepStatus
    status_text: str
    left: Box | None
    segments: Sequence[Box]
    aligned_left_sides: Sequence[Box]
    is_indented: bool
    reason: Box | None
    value: Box | None
    shape: Box | None
    detail: Box | None
    is_current: bool

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        value, shape = ((box or Row(())).compute_layout(em, max_width, width_cache) for box in (self.value, self.shape))
        value_end = max_width - max(_SHAPE_COLUMN_WIDTH * em, shape.width + 0.7 * em)
        start, end = FORMULA_MARGIN * em, value_end - value.width - 0.7 * em
        formula, indent = self._layout_formula(em, end - start, max_width, width_cache)
        inline_reason_x = max(_REASON_COLUMN_FRACTION * max_width, start + formula.width + 1.2 * em)
        is_inline, reason_box = (
            max_width >= _MIN_INLINE_ROW_WIDTH * em and end - inline_reason_x > _MIN_INLINE_REASON_WIDTH * em,
            self.reason or Row(()),
        )
        if not (
            is_inline := is_inline
            and (reason := reason_box.compute_layout(em, end - inline_reason_x, width_cache)).width
            <= end - inline_reason_x
        ):
            reason = reason_box.compute_layout(em, max(end - start - indent, 6 * em), width_cache)
        reason_x = inline_reason_x if is_inline else start + indent
        reason_y = formula.descent + 0.1 * em + reason.ascent
        if is_inline or not self.reason:
            reason_y = (reason.ascent - reason.descent) / 2 - MATH_AXIS_HEIGHT * em
        text_descent = max(formula.descent, reason_y + reason.descent)
        # Shift a tall value down beside a reason below the formula, to limit the row height.
        value_y = 0 if is_inline else max(0, min(value.ascent - formula.ascent, (text_descent - formula.descent) / 2))
        overflow = max(0, start + formula.width - end)
        children = [
            (start, 0.0, formula),
            (reason_x, reason_y, reason),
            (value_end - value.width + overflow, value_y, value),
            (max_width - shape.width - 0.35 * em + overflow, value_y - 0.08 * em, shape),
        ]
        ascent = max(formula.ascent, value.ascent - value_y, reason.ascent - reason_y)
        descent = max(text_descent, value.descent + value_y)
        if self.detail:
            detail = self.detail.compute_layout(em, max_width - start - 0.35 * em, width_cache)
            children.append((start, descent + 0.2 * em + detail.ascent, detail))
            descent += 0.3 * em + detail.height
        bounds = LayoutNode(max_width + overflow, ascent + _PADDING * em, descent + _PADDING * em)

        def paint(painter: QPainter, x: float, y: float) -> None:
            if self.is_current:
                fill_rounded_rect(painter, bounds.get_rect(x, y), "fit", 0.07)
            _draw_status_icon(painter, self.mark, QPointF(x + 0.72 * em, y - MATH_AXIS_HEIGHT * em), 0.38 * em)

        return LayoutNode(bounds.width, bounds.ascent, bounds.descent, paint, children)

    def get_accessible_text(self) -> str:
        parts = (self.left, *self.segments, self.reason, self.value, self.shape, self.detail)
        return " ".join([self.status_text, *(part.get_accessible_text() for part in parts if part)]).strip()

    def _layout_formula(
        self, em: float, available_width: float, row_width: float, columns: WidthCache
    ) -> tuple[LayoutNode, float]:
        """Reduce the font by one step before wrapping, and further if wrapping is not enough."""
        widths = (box.compute_layout(em, available_width, WidthCache()).width for box in self.aligned_left_sides)
        aligned_widths = [width + _GAP * em for width in widths if width <= _MAX_LEFT_SIDE_FRACTION * row_width]
        gutter = max(aligned_widths, default=_INDENT * em) if self.is_indented else 0
        column_index = columns.count
        for font_scale in _FONT_SCALES:
            columns.count, font_size = column_index, round(em * font_scale)
            left = (self.left or Row(())).compute_layout(font_size, available_width, columns)
            indent = max(gutter, left.width + _GAP * font_size if self.left else 0)
            wraps = font_scale < _FONT_SCALES[1]
            pieces = Flow(self.segments, _GAP, 0.25, LEFT) if wraps else Row(self.segments, _GAP)
            body = pieces.compute_layout(font_size, available_width - indent, columns)
            if indent + body.width <= available_width:
                break
        children = [(indent - _GAP * font_size - left.width, 0.0, left), (indent, 0.0, body)]
        ascent, descent = max(left.ascent, body.ascent), max(left.descent, body.descent)
        return LayoutNode(indent + body.width, ascent, descent, children=children), gutter and gutter + 1.05 * em


def _draw_status_icon(painter: QPainter, status: StepStatus, centre: QPointF, radius: float) -> None:
    """Draw a filled circle for "proved" and "fails", and an outline for any other `status`."""
    if not status:
        return
    role, is_filled = get_status_colour(status), status in ("proved", "fails")
    painter.setPen(
        Qt.PenStyle.NoPen if is_filled else theme.create_pen(role, 1.2, alpha=0.3 if status == "waiting" else 0.9)
    )
    painter.setBrush(theme.get_colour(role) if is_filled else Qt.BrushStyle.NoBrush)
    painter.drawEllipse(centre, radius, radius)
    painter.setPen(theme.create_pen("card" if is_filled else role, radius / 5 / theme.current.scale))
    if status in ("veiled", "undecided"):
        painter.setFont(theme.get_font(round(1.4 * radius)))
        square = QRectF(centre - QPointF(radius, radius), centre + QPointF(radius, radius))
        painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "?")
    for stroke in {"proved": _CHECK_STROKES, "holds": _CHECK_STROKES, "fails": _CROSS_STROKES}.get(status, ()):
        painter.drawPolyline([centre + QPointF(x, y) * radius for x, y in stroke])
