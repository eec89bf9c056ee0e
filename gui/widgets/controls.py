"""Styled buttons, check boxes and labels. Callers pass translated text."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QPushButton, QScrollArea, QWidget

from gui.core import theme
from gui.core.theme import px, tr
from gui.widgets.escaping import escape_label, escape_tooltip
from gui.widgets.typesetting.layout import draw_outline, fill_rounded_rect


def create_button(
    text: str, on_click: Callable[[], object] | None = None, *, role: str = "", tooltip: str = ""
) -> QPushButton:
    """`role` is a style sheet selector, such as "primary", "quiet" or "tab". A click does not take the focus."""
    button = QPushButton(escape_label(text))
    button.setProperty("role", role)
    button.setToolTip(escape_tooltip(tooltip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def create_plain_label(text: str = "", role: str = "") -> QLabel:
    """`role` is "heading" or "quiet". `text` is never interpreted as markup."""
    label = QLabel(text.upper() if role == "heading" else text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("role", role)
    return label


def create_scroll_area(content: QWidget) -> QScrollArea:
    """Wrap `content` in a transparent, frameless scroll area."""
    area = QScrollArea()
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidgetResizable(True)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


class ColourCheckBox(QAbstractButton):
    """A check box in the colour of the item that it toggles. Connect to `clicked`; `setChecked` does not emit it."""

    def __init__(self, text: str, colour: str) -> None:
        super().__init__()
        self._colour = colour
        self.setText(text)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(px(28) + self.fontMetrics().horizontalAdvance(self.text()), px(24))

    def paintEvent(self, event: QPaintEvent) -> None:
        side_length = px(15)
        indicator_rect = QRectF(px(2), (self.height() - side_length) / 2, side_length, side_length)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            draw_outline(painter, indicator_rect, self._colour if self.isChecked() else "quiet")
            if self.isChecked():
                fill_rounded_rect(painter, indicator_rect, self._colour, 1)
                painter.setPen(theme.create_pen("card", 1.8))
                check_mark = ((0.25, 0.53), (0.43, 0.71), (0.76, 0.32))
                painter.drawPolyline([indicator_rect.topLeft() + QPointF(x, y) * side_length for x, y in check_mark])
            if self.hasFocus():
                draw_outline(painter, QRectF(self.rect()).adjusted(1, 1, -1, -1), "fit")
            painter.setPen(theme.get_colour("ink"))
            painter.drawText(self.rect().adjusted(px(25), 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.text())


class EnlargeButton(QAbstractButton):
    """Two corner marks that point outward, or inward if the panel is `enlarged`."""

    def __init__(self, enlarged: bool) -> None:
        super().__init__()
        self._is_enlarged = enlarged
        self.setText(tr("window.restore" if enlarged else "window.enlarge"))
        self.setToolTip(self.text())
        self.setFixedSize(px(20), px(20))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paintEvent(self, event: QPaintEvent) -> None:
        centre, unit = QRectF(self.rect()).center(), theme.current.scale
        corner = ((1.5, -6), (1.5, -1.5), (6, -1.5)) if self._is_enlarged else ((1, -5), (5, -5), (5, -1))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            is_active = self.hasFocus() or self.underMouse()
            if is_active:
                fill_rounded_rect(painter, QRectF(self.rect()), "fit", 0.15)
            painter.setPen(
                theme.create_pen(
                    "fit" if is_active else "quiet", 1.3, alpha=1 if is_active or self._is_enlarged else 0.6
                )
            )
            for signed_unit in (unit, -unit):
                painter.drawPolyline([centre + QPointF(x, y) * signed_unit for x, y in corner])
