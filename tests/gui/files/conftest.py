from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QDialog, QFileDialog, QLineEdit, QListView

from engine.messages import translate
from gui.files.banner import Banner
from gui.files.dialogs import PromptDialog
from tests.engine.data.conftest import workbook  # noqa: F401


class DialogDriver:
    """Operates the window's prompts, banners and file dialogs."""

    def __init__(self, app):
        self.app = app

    def edit_claim(self, text="tr(A)"):
        self.app.store.edit(claim=replace(self.app.stage.claim, text=text))
        self.app.wait_until_idle()

    def click(self, text):
        """Click the button labelled `text` in the open dialog, or else in a banner."""
        containers = self.app.find_widgets(QDialog) or self.app.find_widgets(Banner)
        (button,) = (
            child
            for container in containers
            for child in container.findChildren(QAbstractButton)
            if child.text() == text
        )
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self._reactivate_window()

    def choose_file(self, path):
        field = self.app.find_widget(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        self.app.find_widget(QFileDialog).findChild(QListView, "listView").clearSelection()
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self._reactivate_window()

    @property
    def message_text(self):
        return " ".join(
            translate(widget.message)
            for widget in (*self.app.find_widgets(PromptDialog), *self.app.find_widgets(Banner))
        )

    def _reactivate_window(self):
        self.app.wait_until_idle()
        if not self.app.find_widgets(QDialog) and self.app.window.isVisible():
            self.app.window.activateWindow()
            self.app.wait_until_idle()


@pytest.fixture
def dialogs(app):
    yield DialogDriver(app)
    app.window.files.recovery.stop()
    app.window.files.exception_handler.uninstall_hook()
