"""Small buttons in a centred row that wraps."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from gui.core.theme import px
from gui.widgets.controls import create_button


class ButtonRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._buttons: list[QPushButton] = []
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        radius, padding = px(9), f"{px(1)}px {px(5)}px"
        self.setStyleSheet(f"QPushButton {{ font-size: {px(13)}px; padding: {padding}; border-radius: {radius}px; }}")

    def add_button(
        self, text: str, on_click: Callable[[], object] | None, tooltip: str, *, checkable: bool = False
    ) -> QPushButton:
        button = create_button(text, on_click, tooltip=tooltip)
        button.setCheckable(checkable)
        button.setParent(self)
        button.installEventFilter(self)
        self._buttons.append(button)
        return button

    def sizeHint(self) -> QSize:
        return QSize(px(100), self.heightForWidth(100_000))

    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for _, rect in self._compute_button_rects(width)), default=0)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
            self._update_button_geometry()
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # Qt posts no LayoutRequest when a button is shown or hidden before the row is visible.
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self.updateGeometry()
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self._update_button_geometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_button_geometry()

    def _update_button_geometry(self) -> None:
        for button, rect in self._compute_button_rects(self.width()):
            button.setGeometry(rect)

    def _compute_button_rects(self, width: int) -> list[tuple[QPushButton, QRect]]:
        lines: list[list[tuple[QPushButton, QRect]]] = [[]]
        gap, x, y = px(3), 0, 0
        for button in self._buttons:
            if button.isHidden() and button.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide):
                continue
            size = button.sizeHint().expandedTo(button.minimumSize())
            if x and x + size.width() > width:
                lines.append([])
                x, y = 0, y + size.height() + gap
            lines[-1].append((button, QRect(x, y, size.width(), size.height())))
            x += size.width() + gap
        return [
            (button, rect.translated((width - line[-1][1].right()) // 2, 0)) for line in lines for button, rect in line
        ]
