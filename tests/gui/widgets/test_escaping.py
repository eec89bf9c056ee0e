"""Users' text is displayed literally in tooltips, labels and menus."""

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QKeySequence, QTextDocument
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QTableView, QToolTip

from engine.data.table import build_table_from_rows
from engine.document.lecture import Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import Regression
from gui.widgets.dropdown import Dropdown


def get_displayed_text(text):
    if not GuiQt.mightBeRichText(text):
        return text
    document = QTextDocument()
    document.setHtml(text)
    return document.toPlainText()


def load_table(app, name):
    table = build_table_from_rows((name, "y", "w"), [("0", "1", "1"), ("1", "3", "1"), ("2", "2", "1")])
    stage = SceneState("least-squares", regression=Regression(table, label=name))
    app.store.load_lecture(
        Lecture(LocalizedText(name), stage, (Scene(stage, LocalizedText(name), LocalizedText(name)),), 0)
    )
    app.wait_until_idle()


@pytest.mark.parametrize("name", ["<b>x</b>", "<img src=x.png>", "a &lt; b", "a < b & c"])
def test_header_tooltip_is_literal(app, name):
    load_table(app, name)
    header = app.find_widget(QTableView).horizontalHeader().viewport()
    position = QPoint(5, 5)
    QApplication.sendEvent(header, QHelpEvent(QEvent.Type.ToolTip, position, header.mapToGlobal(position)))
    assert get_displayed_text(QToolTip.text()) == name
    QToolTip.hideText()


def test_no_label_detects_markup(app):
    load_table(app, "<b>x</b>")
    labels = app.window.centralWidget().findChildren(QLabel)
    assert {label.textFormat() for label in labels if not label.isWindow()} == {Qt.TextFormat.PlainText}


def test_column_name_creates_no_menu_mnemonic_or_shortcut(app):
    load_table(app, "R&D\tcost")
    for dropdown in app.find_widgets(Dropdown):
        app.click(dropdown)
        dropdown.choice_menu.close()
    labels = [action.text() for menu in app.window.findChildren(QMenu) for action in menu.actions()]
    labels = [label for label in labels if label.startswith("R&")]
    assert labels and all(QKeySequence.mnemonic(label).isEmpty() and "\t" not in label for label in labels)
