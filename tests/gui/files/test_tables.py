import threading
from fractions import Fraction
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit, QWidget

from engine.analysis.regression_results import get_fit
from engine.export.fit_csv import export_fit
from gui.files import table_io
from gui.files.import_dialog import ImportDialog
from gui.panels.data_plots import DataPanel

CASES = Path(__file__).parents[2] / "cases" / "tables"


def paste_table(app, text):
    QApplication.clipboard().setText(text)
    app.press("Ctrl+Shift+V")
    return app.find_widget(ImportDialog)


def drop_file(app, path):
    data, button, modifiers = QMimeData(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    data.setUrls([QUrl.fromLocalFile(str(path))])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    QApplication.sendEvent(
        app.window.windowHandle(), QDragEnterEvent(QPointF(400, 30), actions, data, button, modifiers)
    )
    QApplication.sendEvent(app.window.windowHandle(), QDropEvent(QPointF(400, 30), actions, data, button, modifiers))
    app.wait_until_idle()


@pytest.mark.parametrize("source", ["menu", "drop", "command line"])
def test_import_takes_one_click_and_one_undo_step(app, dialogs, source):
    before, path = app.stage.regression, CASES / "chinese-gbk.csv"
    if source == "menu":
        app.press("Ctrl+Shift+O")
        dialogs.choose_file(path)
    elif source == "drop":
        drop_file(app, path)
    else:
        app.window.files.start(path)
        app.wait_until_idle()
    dialogs.click("Use this table")
    regression = app.stage.regression
    assert (app.stage.workspace, regression.table.names, regression.label) == (
        "least-squares",
        ("面积", "租金"),
        path.name,
    )
    assert float(get_fit(regression).theta[1]) == pytest.approx(22.0012156)
    app.press("Ctrl+Z")
    assert app.stage.regression == before


def test_selects_response_and_features_with_keyboard(app, dialogs):
    dialog = paste_table(app, "town\ta\tb\tc\nA\t1\t2\t3\nB\t4\t\t6\nC\t7\t8\t10\n")
    assert "Row 3" in dialog.notes.box.get_accessible_text()
    dialog.features.setCurrentRow(1)
    QTest.keyClick(dialog.features, Qt.Key.Key_Space)
    assert "Row 3" not in dialog.notes.box.get_accessible_text()
    QTest.keyClick(dialog.y_column, Qt.Key.Key_Home)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    app.wait_until_idle()
    assert (app.stage.regression.y, app.stage.regression.features) == (0, (2,))


def test_ambiguous_cells_must_be_resolved(app, dialogs):
    dialog = paste_table(app, "day\ty\n03/04/2025\t1,234\n04/04/2025\t2,345\n")
    dialogs.click("Read as 1.234")
    assert not dialog.import_button.isEnabled()
    dialogs.click("Read as 2025-03-04 (month first)")
    dialogs.click("Use this table")
    assert [column.tolist() for column in app.stage.regression.table.source.columns] == [[0, 31], [1.234, 2.345]]


def test_resolves_ambiguous_encoding_with_button(app, dialogs, tmp_path):
    (path := tmp_path / "big5.csv").write_bytes("面積,租金\n1,2\n2,5\n".encode("big5"))
    drop_file(app, path)
    assert not app.find_widget(ImportDialog).import_button.isEnabled()
    dialogs.click("Read as “面積” (Big5)")
    dialogs.click("Use this table")
    assert app.stage.regression.table.names == ("面積", "租金")


def test_states_default_encoding(app):
    drop_file(app, CASES / "chinese-gbk.csv")
    assert "does not state its encoding" in app.find_widget(ImportDialog).notes.box.get_accessible_text()


def test_selects_encoding_and_header_row_with_keyboard(app, dialogs, tmp_path):
    (path := tmp_path / "polish.csv").write_bytes("długość,y\nmetres,grams\n1,2\n2,5\n".encode("cp1250"))
    drop_file(app, path)
    dialog = app.find_widget(ImportDialog)
    assert dialog.header.value() == 2
    assert not dialog.import_button.isEnabled()
    QTest.keyClick(dialog.header, Qt.Key.Key_Down)
    app.wait_until_idle()
    while dialog.encoding.currentData() != "cp1250":
        QTest.keyClick(dialog.encoding, Qt.Key.Key_Down)
        app.wait_until_idle()
    dialogs.click("Use this table")
    assert app.stage.regression.table.names == ("długość", "y")


def test_resolves_ambiguous_summary_row_and_month(app, dialogs):
    dialog = paste_table(app, "date\tname\ty\nMar-30\ta\t1\nMar-31\tb\t2\nApr-01\tc\t4\nApr-02\tTotal\t5\n")
    dialogs.click("Read as data")
    assert not dialog.import_button.isEnabled()
    dialogs.click("Read as 03-30 (month and day)")
    dialogs.click("Use this table")
    assert app.stage.regression.table.source.columns.tolist() == [[0, 1, 2, 3], [1, 2, 4, 5]]


def test_long_integers_reach_the_fit_exactly(app, dialogs):
    drop_file(app, CASES.parent / "faults" / "long-integers.csv")
    dialogs.click("Use this table")
    assert get_fit(app.stage.regression).theta[1] == Fraction(1, 100)


def test_column_names_are_never_rich_text(app, dialogs):
    dialog = paste_table(app, "<b>x&y</b>\ty\n1\t2\n2\t5\n\nu\tv\n1\t3\n")
    assert dialog.y_column.itemText(0) == "<b>x&y</b>"
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in dialog.findChildren(QLabel))
    assert not any("<b>" in widget.toolTip() for widget in dialog.findChildren(QWidget))
    dialogs.click("Read as the header in row 1 (<b>x&&y</b>, y)")
    assert dialog.import_button.isEnabled()


def test_date_axis_shows_unit(app, dialogs):
    paste_table(app, "day\ty\n2025-03-04\t1\n2025-03-09\t2\n")
    dialogs.click("Use this table")
    labels = [box.get_accessible_text() for box in app.find_widget(DataPanel).plot.axis_names]
    assert any("days since 2025-03-04" in label for label in labels)


def test_unresolved_column_is_not_imported(app, dialogs):
    paste_table(app, "day\tx\ty\n03/04/2025\t1\t2\n04/04/2025\t2\t5\n")
    dialogs.click("Use this table")
    regression = app.stage.regression
    assert (regression.table.names, regression.features, regression.y) == (("x", "y"), (0,), 1)


def test_selects_another_sheet(app, dialogs, workbook):
    drop_file(app, workbook(One={"A1": 1, "B1": 2}, Notes={"A1": "Read me"}, Two={"A1": 3, "B1": 4}))
    dialog = app.find_widget(ImportDialog)
    for expected_enabled in (False, True):
        QTest.keyClick(dialog.sheet, Qt.Key.Key_Down)
        app.wait_until_idle()
        assert dialog.import_button.isEnabled() == expected_enabled
    dialogs.click("Use this table")
    assert app.stage.regression.table.get_cells(0) == ("3", "4")


def test_directory_is_rejected(app, dialogs):
    before = app.store.lecture
    drop_file(app, Path(__file__).parents[3] / "resources" / "icons")
    assert "folder" in dialogs.message_text
    assert app.store.lecture is before


def test_slow_read_shows_progress_and_is_cancellable(app, dialogs, qtbot, monkeypatch):
    finished = threading.Event()

    def read_until_finished(path, options, progress):
        while not finished.wait(0.005):
            progress(0.5)

    monkeypatch.setattr(table_io, "read_table", read_until_finished)
    app.window.files.open_path(Path("huge.csv"))
    qtbot.waitUntil(lambda: "Reading “huge.csv”" in dialogs.message_text)
    try:
        dialogs.click("Cancel")
    finally:
        finished.set()
    assert not dialogs.message_text
    assert not app.find_widgets(ImportDialog)


def test_exports_fit_as_csv(app, dialogs, tmp_path):
    app.window.findChild(QAction, "export-data").trigger()
    dialogs.choose_file(tmp_path / "fit")
    assert (tmp_path / "fit.csv").read_text("utf-8-sig").splitlines()[1:] == ["0,1,1.5,-0.5", "1,3,2,1", "2,2,2.5,-0.5"]


def test_close_waits_for_export(app, dialogs, qtbot, tmp_path, monkeypatch):
    may_export = threading.Event()
    monkeypatch.setattr(
        table_io, "export_fit", lambda *args, **kwargs: may_export.wait(10) and export_fit(*args, **kwargs)
    )
    app.window.files.tables.export_table()
    file_dialog = app.find_widget(QFileDialog)
    file_dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "fit.csv"))
    file_dialog.accept()
    was_closed_immediately = app.window.close()
    may_export.set()
    assert not was_closed_immediately
    qtbot.waitUntil(lambda: not app.window.isVisible())
    assert (tmp_path / "fit.csv").read_text("utf-8-sig").count("\n") == 4


def test_toggles_all_features(app, dialogs):
    dialog = paste_table(app, "a\tb\tc\td\n1\t2\t3\t4\n2\t1\t5\t3\n3\t7\t1\t9\n")
    dialogs.click("None")
    assert not dialog.import_button.isEnabled()
    dialogs.click("All")
    dialogs.click("Use this table")
    assert app.stage.regression.features == (0, 1, 2)
