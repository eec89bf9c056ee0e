"""A non-modal message that is shown temporarily at the bottom of the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.messages import Message
from gui.core.theme import localize, px
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_BASE_DURATION_MS, _MS_PER_CHARACTER = 4000, 80
_BOTTOM_MARGIN = 48  # clears the controls at the bottom of a presented scene


class Notification(QWidget):
    def __init__(self, message: Message, parent: QWidget) -> None:
        super().__init__(parent)
        self.message = message
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(16), px(10), px(16), px(10))
        layout.addWidget(Label(Paragraph(message), size=15))
        width = min(layout.sizeHint().width(), round(parent.width() * 0.7))
        height = layout.heightForWidth(width)
        self.setGeometry((parent.width() - width) // 2, parent.height() - height - px(_BOTTOM_MARGIN), width, height)
        QTimer.singleShot(_BASE_DURATION_MS + _MS_PER_CHARACTER * len(localize(message)), self, self.close)
        self.show()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.close()
