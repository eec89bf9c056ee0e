"""Imports a table through the import dialog, and exports the fit as CSV."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QMainWindow

from engine.document.edits.regression import replace_data
from engine.document.regression import Regression
from engine.errors import NablabError
from engine.messages import Message
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import tr
from gui.files.banner import BackgroundTask
from gui.files.dialogs import PromptDialog, choose_file
from gui.files.recent_files import add_recent_file
lazy from engine.analysis.regression_results import ensure_initial_theta, get_fit
lazy from engine.data.readers.table_reader import ReadOptions, TableReadResult, read_pasted_table, read_table
lazy from engine.export.fit_csv import export_fit
lazy from gui.files.import_dialog import ImportDialog, TableReader


class TableController:
    def __init__(self, window: QMainWindow, store: Store) -> None:
        self._window, self._store = window, store
        self._import_task, self._export_task = BackgroundTask(window, store), BackgroundTask(window, store)
        self.close_after_export = False

    @property
    def is_exporting(self) -> bool:
        return self._export_task.is_running

    def open_table(self, path: Path) -> None:
        self._import_table(partial(read_table, path), path.name, path)

    def paste_table(self, text: str) -> None:
        self._import_table(partial(read_pasted_table, text), tr("files.pasted"), None)

    def export_table(self) -> None:
        regression = self._store.stage.regression
        name = re.sub(r"\W+", "-", regression.dataset or Path(regression.label).stem or "data")
        choose_file(
            self._window, "export-data", ["csv"], partial(self._export_csv, regression), Path(f"{name}-fit.csv")
        )

    def _import_table(self, read: TableReader, label: str, path: Path | None) -> None:
        def show_dialog(result: TableReadResult) -> None:
            ImportDialog(self._window, self._store, label, result, read, partial(self._fit_and_open, label, path))

        message = Message("files.reading", name=label)
        self._import_task.run(
            message, partial(read, ReadOptions()), show_dialog, partial(self._show_error, "cannot-read")
        )

    def _fit_and_open(self, label: str, path: Path | None, regression: Regression) -> None:
        """Fit `regression` in the background, then open it. The first fit of a large table is slow."""

        def open_regression(_: object) -> None:
            new_regression = ensure_initial_theta(
                replace_data(self._store.stage.regression, replace(regression, label=label))
            )
            self._store.set_selection(None)
            self._store.set_hover(None)
            self._store.edit(workspace="least-squares", enlarged_panel="", regression=new_regression, exercise=None)
            if path:
                add_recent_file(path)

        message = Message("files.fitting", name=label)
        self._import_task.run(
            message, lambda _: get_fit(regression), open_regression, partial(self._show_error, "cannot-read")
        )

    def _export_csv(self, regression: Regression, path: Path) -> None:
        def on_result(_: object) -> None:
            self._store.notify(Message("files.exported", name=path.name))
            if self.close_after_export:
                self._window.close()

        self.close_after_export = False
        decimal = "," if QLocale.system().decimalPoint() == "," else "."
        self._export_task.run(
            Message("files.saving", name=path.name),
            partial(export_fit, regression, path, language=theme.current.language, decimal=decimal),
            on_result,
            partial(self._show_error, "cannot-export"),
        )

    def _show_error(self, heading: str, error: NablabError) -> None:
        PromptDialog(self._window, Message(f"files.{heading}"), error.message, {"close": None})
