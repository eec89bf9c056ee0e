"""The list of recently opened or saved files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from gui.core.preferences import open_settings
from gui.core.theme import tr
from gui.widgets.escaping import escape_label

_MAX_FILE_COUNT = 9


def load_recent_files() -> list[Path]:
    stored = open_settings().value("recent")
    return [Path(line) for line in stored.split("\n") if line] if isinstance(stored, str) else []


def add_recent_file(path: Path) -> None:
    _save_recent_files(list(dict.fromkeys([path, *load_recent_files()]))[:_MAX_FILE_COUNT])


def fill_recent_menu(menu: QMenu, open_file: Callable[[Path], None]) -> None:
    """Missing files stay listed, since they may be on a disconnected drive."""
    menu.clear()
    paths = load_recent_files()
    for number, path in enumerate(paths, 1):
        text = escape_label(f"{path.name}  ·  {path.parent.name}")
        menu.addAction(f"&{number}  {text}", partial(open_file, path))
    menu.addSeparator()
    menu.addAction(
        tr("files.clear-recent" if paths else "files.no-recent"), partial(_save_recent_files, [])
    ).setEnabled(bool(paths))


def _save_recent_files(paths: list[Path]) -> None:
    open_settings().setValue("recent", "\n".join(map(str, paths)))
