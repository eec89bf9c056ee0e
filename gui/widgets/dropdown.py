"""A button that shows the current choice and opens a menu of choices."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

from gui.core import theme
from gui.core.theme import TEXT_SIZE, px
from gui.widgets.escaping import escape_label
from gui.widgets.typesetting.layout import elide_text


class Dropdown(QPushButton):
    """`populate_menu` adds the actions each time the menu opens. Long text is elided and never widens the button."""

    def __init__(self, accessible_name: str, populate_menu: Callable[[QMenu], None]) -> None:
        super().__init__()
        self.current_text, self._populate_menu = "", populate_menu
        self.setAccessibleName(accessible_name)
        self.setToolTip(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.choice_menu = QMenu(self)
        self.choice_menu.setStyleSheet("QMenu { menu-scrollable: 1; }")
        self.clicked.connect(self._open_menu)

    @staticmethod
    def add_choice(menu: QMenu, text: str, on_trigger: Callable[[], object], checked: bool) -> None:
        action = menu.addAction(escape_label(elide_text(text, px(TEXT_SIZE), "text", px(400))))
        action.setCheckable(True)
        action.setChecked(checked)
        action.triggered.connect(lambda: on_trigger())

    def show_text(self, text: str) -> None:
        if text != self.current_text:
            self.current_text = text
            self.setAccessibleDescription(text)
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(px(44), self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        text_rect = self.rect().adjusted(px(10), 0, -px(19), 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.get_colour("ink"))
            painter.drawText(
                text_rect,
                Qt.AlignmentFlag.AlignVCenter,
                elide_text(self.current_text, px(TEXT_SIZE), "text", text_rect.width()),
            )
            painter.setPen(theme.create_pen("quiet", 1.3))
            arrow_tip = QPointF(self.width() - px(13), self.height() / 2 + px(2))
            painter.drawPolyline([arrow_tip + QPointF(-px(4), -px(4)), arrow_tip, arrow_tip + QPointF(px(4), -px(4))])

    def _open_menu(self) -> None:
        self.choice_menu.clear()
        self._populate_menu(self.choice_menu)
        self.choice_menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
