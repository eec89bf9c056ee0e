"""The help window, with the shortcut reference and the notation guide."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from gui.core.app_context import AppContext
from gui.core.theme import px, tr
from gui.help.notation import build_notation_guide
from gui.help.shortcuts import build_shortcut_reference
from gui.widgets.controls import create_button, create_scroll_area


def show_help(topic: str, context: AppContext) -> None:
    """`topic` is "shortcuts" or "notation"."""
    help_window = context.main_window.findChild(HelpWindow) or HelpWindow(context)
    help_window.show_topic(topic)
    help_window.show()
    help_window.raise_()
    help_window.activateWindow()


class HelpWindow(QDialog):
    def __init__(self, context: AppContext) -> None:
        super().__init__(window := context.main_window)
        self._window, self.topic = window, "shortcuts"
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.tabs = {
            topic: create_button("", partial(self.show_topic, topic), role="tab") for topic in ("shortcuts", "notation")
        }
        self._close_button = create_button("", self.close)
        self.scroll_area = create_scroll_area(QWidget())
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        tab_row, layout = QHBoxLayout(), QVBoxLayout(self)
        for tab in self.tabs.values():
            tab.setCheckable(True)
            tab.setAutoDefault(False)
            tab_row.addWidget(tab)
        tab_row.addStretch()
        tab_row.addWidget(self._close_button)
        layout.setContentsMargins(px(12), px(2), px(12), px(12))
        layout.addLayout(tab_row)
        layout.addWidget(self.scroll_area)
        self.resize(QSize(px(1160), px(650)).boundedTo(window.screen().availableSize() * 0.94))
        context.views_rebuilt.connect(self._rebuild_page)

    def show_topic(self, topic: str) -> None:
        self.topic = topic
        for name, tab in self.tabs.items():
            tab.setText(tr(f"help.{name}"))
            tab.setChecked(name == topic)
        self._close_button.setText(tr("help.close"))
        self.setWindowTitle(tr(f"help.{topic}"))
        page = build_shortcut_reference(self._window.menuBar()) if topic == "shortcuts" else build_notation_guide()
        page.setObjectName("card")
        self.scroll_area.setWidget(page)
        self.scroll_area.setAccessibleName(self.windowTitle())
        self.scroll_area.setFocus()

    def _rebuild_page(self) -> None:
        self.show_topic(self.topic)
