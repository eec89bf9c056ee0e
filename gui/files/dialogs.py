"""Prompts and file dialogs. None runs a nested event loop; each reports its result through a callback."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QDir, QLibraryInfo, Qt, QTranslator
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

from engine.messages import Message
from gui.core import theme
from gui.core.theme import px, tr
from gui.files.recent_files import load_recent_files
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

# Callbacks by the name of the button's translation key. The last button is the primary one.
type ButtonCallbacks = Mapping[str, Callable[[], object] | None]

_TABLE_PATTERNS = "*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods"
_PATTERNS_BY_KIND = {
    "anything": f"*.nablab {_TABLE_PATTERNS}",
    "lectures": "*.nablab",
    "tables": _TABLE_PATTERNS,
    "csv": "*.csv",
    "all": "*",
}


class PromptDialog(QDialog):
    """A modal prompt. Escape closes it without calling any callback."""

    def __init__(self, parent: QWidget, heading: Message, message: Message, answers: ButtonCallbacks) -> None:
        super().__init__(parent)
        self.message = message
        self.setWindowTitle("Nablab")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        buttons = QHBoxLayout()
        buttons.addStretch()
        for number, (name, callback) in enumerate(answers.items(), 1):
            button = create_button(
                tr(f"files.{name}"), partial(self._accept_and_call, callback), role="primary" * (number == len(answers))
            )
            buttons.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(24), px(20), px(24), px(18))
        layout.setSpacing(px(10))
        layout.addWidget(Label(Paragraph(heading), size=18))
        layout.addWidget(Label(Paragraph(message, "quiet")))
        layout.addSpacing(px(8))
        layout.addLayout(buttons)
        self.setFixedSize(px(500), layout.heightForWidth(px(500)))
        button.setFocus()
        self.open()

    def _accept_and_call(self, callback: Callable[[], object] | None) -> None:
        self.accept()
        if callback:
            callback()


def choose_file(
    parent: QWidget, title: str, kinds: Sequence[str], on_accept: Callable[[Path], object], save_as: Path | None = None
) -> None:
    """Ask for a file to open or, if `save_as` gives a default name, for a file to write."""
    install_qt_translator()
    directory = next((path.parent for path in load_recent_files()), Path(QDir.homePath()))
    filters = [f"{tr(f'files.kind-{kind}')} ({_PATTERNS_BY_KIND[kind]})" for kind in (*kinds, *["all"] * (not save_as))]
    dialog = QFileDialog(parent, tr(f"files.{title}").rstrip("…"), str(directory), ";;".join(filters))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    # Qt's Chinese translation lacks these two labels.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("files.look-in"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("files.file-type"))
    dialog.resize(px(760), px(460))
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(save_as.suffix)
        dialog.selectFile(str(directory / save_as))
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.accepted.connect(lambda: on_accept(Path(dialog.selectedFiles()[0])))
    dialog.open()


def install_qt_translator() -> None:
    """Install Qt's translation for the current language. Qt's file dialog uses it where there is no native one."""
    QApplication.removeTranslator(_load_chinese_translator())
    if theme.current.language == "zh":
        QApplication.installTranslator(_load_chinese_translator())


@cache
def _load_chinese_translator() -> QTranslator:
    translator = QTranslator()
    translator.load("qtbase_zh_CN", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
    return translator
