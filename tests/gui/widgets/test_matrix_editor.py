import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.document.claim import Claim
from engine.document.edits.matrix_clipboard import parse_grid
from engine.numerals import try_parse_number
from gui.panels.matrices import MatricesPanel
from gui.widgets.matrix_editor.editable_grid import EditableMatrixGrid
from gui.widgets.notification import Notification
from gui.workspaces.identities.claim import ClaimPanel
from tests.support.identities import (
    enter_claim,
    get_calculation_text,
    get_cell_editor,
    get_cell_texts,
    get_highlighted_cells,
    get_status_text,
    locate_cell,
    select_listed_identity,
)


def click_menu_action(app, text):
    menu = QApplication.activePopupWidget()
    action = next(action for action in menu.actions() if action.text() == text)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    app.window.activateWindow()
    app.wait_until_idle()


def test_tab_advances_through_cells_into_next_matrix(app):
    enter_claim(app, "tr(A B) = tr(B A)")
    app.click(*locate_cell(app, "A", 0, 0))
    for text in ("1/2", "-3", "0.25", "7", "9"):
        app.type(text)
        app.press("Tab")
    assert get_cell_texts(app, "A") == [["1/2", "-3"], ["0.25", "7"]]
    assert get_cell_texts(app, "B") == [["9", "6"], ["7", "8"]]
    assert "= 41" in get_calculation_text(app)  # 9/2 − 21 + 3/2 + 56


def test_enter_and_arrow_keys_move_current_cell(app):
    app.click(*locate_cell(app, "B", 0, 0))
    for text, key in (("10", "Return"), ("20", "Right"), ("30", "Up"), ("40", "Left")):
        app.type(text)
        app.press(key)
    assert get_cell_texts(app, "B") == [["10", "40"], ["20", "30"]]


def test_typing_updates_result_and_escape_reverts_it(app):
    app.click(*locate_cell(app, "A", 0, 0))
    before = get_calculation_text(app)
    app.type("12")
    assert get_calculation_text(app) != before
    app.press("Esc")
    assert get_calculation_text(app) == before


def test_typed_number_is_one_undo_step(app):
    app.click(*locate_cell(app, "A", 0, 0))
    app.type("123")
    app.press("Ctrl+Z")
    assert get_cell_texts(app, "A")[0] == ["1", "2"]
    app.press("Ctrl+Shift+Z")
    assert get_cell_texts(app, "A")[0] == ["123", "2"]


def test_drag_scrubs_value_in_one_undo_step(app):
    widget, start = locate_cell(app, "A", 1, 0)
    app.drag(widget, start, *(start + QPointF(x, 0) for x in (13, 25, 37)))
    assert get_cell_texts(app, "A")[1] == ["6", "4"]
    app.press("Ctrl+Z")
    assert get_cell_texts(app, "A")[1] == ["3", "4"]


def test_wheel_and_keyboard_scrub_value(app):
    app.wheel(*locate_cell(app, "C", 1, 1), notch_count=-3)
    assert get_cell_texts(app, "C")[1] == ["0", "-2"]
    app.click(*locate_cell(app, "A", 0, 1))
    app.press("Alt+Shift+Up")
    assert get_cell_texts(app, "A")[0] == ["1", "2.1"]


def test_linked_shapes_resize_together_and_preserve_values(app):
    enter_claim(app, "tr(A B) = tr(B A)")
    editor = get_cell_editor(app, "A")
    handle = editor.get_handle_rect().center()
    app.drag(editor, handle, handle + QPointF(editor.cell_size[0], 0))
    assert (np.shape(get_cell_texts(app, "A")), np.shape(get_cell_texts(app, "B"))) == ((2, 3), (3, 2))
    assert "Equal for your matrices" in get_status_text(app)
    expected_grids = get_cell_texts(app, "A"), get_cell_texts(app, "B")
    app.click(*locate_cell(app, "A", 0, 0))
    app.press("Ctrl+Left", "Ctrl+Left", "Ctrl+Up")
    assert (get_cell_texts(app, "A"), get_cell_texts(app, "B")) == ([["1"]], [["5"]])
    app.press("Ctrl+Right", "Ctrl+Down", "Ctrl+Right")
    assert (get_cell_texts(app, "A"), get_cell_texts(app, "B")) == expected_grids


def test_invalid_cell_is_reported_and_preserves_values(app):
    app.click(*locate_cell(app, "B", 1, 0))
    app.type("7x")
    app.press("Return")
    assert get_cell_texts(app, "B") == [["5", "6"], ["7x", "8"]]
    assert [cell for cell in np.ndindex(2, 2) if get_cell_editor(app, "B").is_cell_invalid(cell)] == [(1, 0)]
    assert "B, row 2, column 1: “7x” is not a number" in get_status_text(app)
    assert "145" in get_calculation_text(app)


def test_mismatched_paste_reports_shape_and_can_be_resized(app):
    enter_claim(app, "tr(A) = tr(A')")
    app.click(*locate_cell(app, "A", 0, 0))
    app.paste("[1 2 3; 4 5 6]")
    assert "A is 2×3" in get_status_text(app)
    app.click(app.find_widget(ClaimPanel).buttons["conform"])
    assert get_cell_texts(app, "A") == [["1", "2"], ["4", "5"]]


def test_matrix_paste_into_vector_is_rejected(app):
    enter_claim(app, "x' A x")
    before = get_cell_texts(app, "x")
    app.click(*locate_cell(app, "x", 0, 0))
    app.paste("[1 2; 3 4]")
    assert app.find_widget(Notification).message.key == "matrix.fixed-shape"
    assert get_cell_texts(app, "x") == before
    app.paste("array([7, 8, 9])")
    assert get_cell_texts(app, "x") == [["7"], ["8"], ["9"]]


def test_large_paste_is_evaluated_and_stays_editable(app):
    enter_claim(app, "tr(A A') = norm(A)^2")
    values = np.random.default_rng(0).integers(-9, 10, (100, 100))
    app.click(*locate_cell(app, "A", 0, 0))
    app.paste("\n".join("\t".join(map(str, row)) for row in values))
    app.press("End")
    app.type("50")
    app.press("Return")
    values[-1, -1] = 50
    assert f"{(values**2).sum():,}" in get_calculation_text(app)


@pytest.mark.parametrize(
    ("action_text", "expected"), [("Transpose", [["1", "3"], ["2", "4"]]), ("Identity", [["1", "0"], ["0", "1"]])]
)
def test_fill_menu_opens_from_keyboard(app, action_text, expected):
    app.click(*locate_cell(app, "A", 0, 0))
    app.press("Shift+F10")
    click_menu_action(app, action_text)
    assert get_cell_texts(app, "A") == expected


def test_copy_as_tsv_and_matlab(app):
    app.click(*locate_cell(app, "A", 0, 0))
    app.press("Ctrl+C")
    assert QApplication.clipboard().text() == "1\t2\n3\t4"
    app.click(get_cell_editor(app, "A").parent().menu_button)
    click_menu_action(app, "Copy as MATLAB")
    assert QApplication.clipboard().text() == "[1 2; 3 4]"


def test_edits_preserve_symmetry(app):
    enter_claim(app, "S: n x n symmetric\nS = S'")
    app.click(*locate_cell(app, "S", 0, 1))
    app.type("17")
    app.press("Return", "Ctrl+Down")
    values = np.array(get_cell_texts(app, "S"))
    assert values.shape == (3, 3)
    assert values[1, 0] == "17"
    assert (values == values.T).all()


def test_external_change_cancels_cell_edit(app):
    app.click(*locate_cell(app, "A", 0, 0))
    app.type("7")
    app.store.undo()  # an external change, like a scene change, while the cell has the focus
    app.wait_until_idle()
    app.press("Tab")
    assert get_cell_texts(app, "A")[0] == ["1", "2"]


def test_claim_change_during_cell_edit_keeps_last_valid_value(app):
    app.click(*locate_cell(app, "A", 0, 0))
    app.type("3/")
    select_listed_identity(app, "tr(A) = tr(A')")
    assert len(app.find_widgets(EditableMatrixGrid)) == 1
    assert get_cell_texts(app, "A")[0] == ["3", "2"]


def test_highlight_clears_on_focus_loss(app):
    select_listed_identity(app, "grad(tr(A B), A) = B'")
    get_cell_editor(app, "A").setFocus()
    app.press("Right")
    assert get_highlighted_cells(app, "B") == {(1, 0)}
    app.press("Shift+Tab", "Shift+Tab")
    assert not get_highlighted_cells(app, "B")


def test_large_paste_is_parsed_off_gui_thread(app, monkeypatch):
    threads = set()

    def record_thread(function):
        return lambda *arguments: threads.add(threading.current_thread()) or function(*arguments)

    enter_claim(app, "tr(A) = tr(A')")
    app.click(*locate_cell(app, "A", 0, 0))
    monkeypatch.setattr(f"gui.panels.matrices.{parse_grid.__name__}", record_thread(parse_grid))
    monkeypatch.setattr(f"engine.document.matrices.{try_parse_number.__name__}", record_thread(try_parse_number))
    app.paste("\n".join("\t".join(str(row * 80 + column) for column in range(80)) for row in range(80)))
    assert f"{81 * sum(range(80)):,}" in get_calculation_text(app)
    assert threads
    assert threading.main_thread() not in threads
    app.press("Ctrl+Z")
    assert get_cell_texts(app, "A") == [["1", "2"], ["3", "4"]]


def test_editor_position_is_stable_when_adjacent_value_widens(app):
    select_listed_identity(app, "grad(det(A), A) = det(A) inv(A)'")
    app.click(*locate_cell(app, "A", 0, 0))
    app.paste("[1 0; 0 1]")
    before = app.map_to_window(get_cell_editor(app, "A"))
    app.paste("[99 0; 0 99]")
    assert app.map_to_window(get_cell_editor(app, "A")) == before


def test_resize_during_workspace_switch_leaves_no_stale_editors(app):
    enter_claim(app, "tr(A B)")
    panel, before = app.find_widget(MatricesPanel), app.stage.claim
    app.store.edit(workspace="derivation", claim=Claim("tr(A B C)"))
    panel.resize(panel.width() - 20, panel.height())
    app.wait_until_idle()
    app.press("Ctrl+Z")
    assert (app.stage.claim, list(panel.editors)) == (before, ["A", "B"])
