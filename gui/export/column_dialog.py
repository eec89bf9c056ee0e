"""Asks which of the columns that no scene shows a students' copy should keep."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from engine.data.file_io import ProgressCallback
from engine.document.lecture import Lecture
from engine.document.storage import save_lecture
from engine.export.student_copy import build_student_copy, list_optional_columns
from engine.messages import Message
from gui.core.theme import get_hex_colour, px, tr
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_MAX_VISIBLE_ROW_COUNT = 8


class ColumnDialog(QDialog):
    """Lists `names`, all unchecked, and passes the checked ones to `on_accept`."""

    def __init__(self, parent: QWidget, names: Sequence[str], on_accept: Callable[[Sequence[str]], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("export.for-students").rstrip("…"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.columns = QListWidget()
        self.columns.setAccessibleName(tr("export.columns-heading"))
        self.columns.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.columns.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        # Qt's own outline of an unchecked box is invisible in the dark theme.
        self.columns.setStyleSheet(
            f"QListWidget::indicator:unchecked {{ border: 1px solid {get_hex_colour('quiet')}; }}"
        )
        items = {name: QListWidgetItem(name, self.columns) for name in names}
        for item in items.values():
            item.setCheckState(Qt.CheckState.Unchecked)
        self.columns.setCurrentRow(0)
        row_count = min(len(names), _MAX_VISIBLE_ROW_COUNT)
        self.columns.setFixedHeight(row_count * self.columns.sizeHintForRow(0) + px(12))

        confirm_button = create_button(tr("export.continue"), self.accept, role="primary")
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(create_button(tr("files.cancel"), self.reject))
        buttons.addWidget(confirm_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(24), px(20), px(24), px(18))
        layout.setSpacing(px(10))
        layout.addWidget(Label(Paragraph(Message("export.columns-heading")), size=18))
        layout.addWidget(Label(Paragraph(Message("export.columns-explanation"), "quiet")))
        layout.addWidget(self.columns)
        layout.addLayout(buttons)
        confirm_button.setDefault(True)
        self.setFixedSize(px(500), layout.heightForWidth(px(500)))
        self.accepted.connect(
            lambda: on_accept([name for name, item in items.items() if item.checkState() == Qt.CheckState.Checked])
        )
        self.columns.setFocus()
        self.open()


def configure_student_copy(
    parent: QWidget, lecture: Lecture, on_ready: Callable[[Callable[[Path, ProgressCallback], None]], None]
) -> None:
    """Pass `on_ready` a function that builds and saves the copy. The dialog opens only if a column is optional."""

    def accept_columns(extra_columns: Sequence[str]) -> None:
        on_ready(lambda path, progress: save_lecture(build_student_copy(lecture, extra_columns), path, progress))

    if names := list_optional_columns(lecture):
        ColumnDialog(parent, names, accept_columns)
    else:
        accept_columns(())
