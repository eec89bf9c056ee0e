import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from engine.algebra import operations
from engine.messages import LANGUAGES
from engine.parsing.parse import parse_claim
from gui.help.dialog import HelpWindow
from gui.help.notation import load_notation_sections
from gui.workspaces.identities.claim import ClaimPanel
from tests.support.lectures import load_scenes

EXAMPLES = [row for section in load_notation_sections().values() for row in section["rows"]]


def test_reference_lists_all_shortcuts_and_none_is_duplicated(app):
    app.press("F1")
    label_texts = {label.text() for label in app.find_widget(HelpWindow).findChildren(QLabel)}
    actions = [action for action in app.window.menuBar().findChildren(QAction) if action.shortcuts()]
    assert {action.shortcut().toString() for action in actions} | {"B", "Alt+↑"} <= label_texts
    keys = [keys.toString() for action in actions for keys in action.shortcuts()]
    assert len(keys) == len(set(keys))


def test_open_help_follows_language_change(app):
    app.press("Shift+F1")
    assert app.find_widget(HelpWindow).windowTitle() == "How to write formulas"
    app.window.update_preferences(language="zh")
    app.wait_until_idle()
    assert "转置" in {widget.accessibleName() for widget in app.find_widget(HelpWindow).findChildren(QWidget)}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["type"])
def test_alternative_spellings_parse_identically(example):
    line = parse_claim(example["type"]).lines[0]
    assert line.error is None
    for spelling in example.get("also", ()):
        assert parse_claim(spelling).lines[0].sides == line.sides, spelling


@pytest.mark.parametrize("language", LANGUAGES)
def test_guide_lists_every_function(language):
    notes = [note[language] for section in load_notation_sections().values() for note in section["notes"]]
    text = " ".join([*notes, *(example["type"] + example[language] for example in EXAMPLES)])
    assert [row.spellings[0] for row in operations.FUNCTIONS if row.spellings[0] not in text] == []


@pytest.mark.parametrize("keys", ["Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+K"])
def test_focusable_widgets_have_accessible_names(app, keys):
    load_scenes(app).press(keys)
    focusable = [
        widget
        for widget in app.find_widgets(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
    ]
    assert focusable
    names = [
        widget.accessibleName()
        or widget.accessibleDescription()
        or (isinstance(widget, QAbstractButton) and widget.text())
        for widget in focusable
    ]
    assert [(widget, widget.parent()) for widget, name in zip(focusable, names, strict=True) if not name] == []


def test_parse_error_offers_notation_guide(app):
    assert not app.find_widget(ClaimPanel).buttons["notation"].isVisible()
    app.click(app.find_widget(ClaimPanel).input)
    app.type(" + rank(A)")
    app.click(app.find_button("How to write formulas"))
    assert app.find_widget(HelpWindow).windowTitle() == "How to write formulas"
