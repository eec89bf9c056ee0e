"""The file dialog for the path and format of an export."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.messages import Message
from gui.core.theme import px, tr
from gui.files.dialogs import PromptDialog, install_qt_translator


def choose_destination(
    window: QWidget, title: str, default_path: Path, suffixes: Sequence[str], on_accept: Callable[[Path], None]
) -> None:
    """Pass the path to `on_accept`. A typed suffix determines the format; otherwise the selected filter does."""
    suffix_by_filter = {f"{tr(f'export.kind-{suffix[1:]}')} (*{suffix})": suffix for suffix in suffixes}
    install_qt_translator()
    dialog = QFileDialog(window, title, str(default_path.parent), ";;".join(suffix_by_filter))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("files.look-in"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("files.file-type"))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])
    dialog.selectFile(default_path.name + suffixes[0])
    dialog.resize(px(760), px(460))

    def accept_path() -> None:
        path = Path(dialog.selectedFiles()[0])
        suffix = suffix_by_filter.get(dialog.selectedNameFilter(), suffixes[0])
        full_path = path if path.suffix.lower() in suffixes else path.with_name(path.name + suffix)
        if full_path != path and full_path.exists():
            answers = {"replace": partial(on_accept, full_path), "cancel": None}
            PromptDialog(window, Message("files.exists", name=full_path.name), Message("files.exists-why"), answers)
        else:
            on_accept(full_path)

    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(suffix_by_filter[name_filter]))
    dialog.accepted.connect(accept_path)
    dialog.open()
