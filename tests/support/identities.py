"""Test helpers that operate and read the Identities workspace."""

from gui.panels.matrices import MatricesPanel
from gui.workspaces.identities.calculation.panel import CalculationPanel
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.identity_list import IdentityList


def enter_claim(app, text):
    app.click(app.find_widget(ClaimPanel).input)
    app.press("Ctrl+A")
    app.paste(text)
    app.press("Return")


def select_listed_identity(app, text):
    view = app.find_widget(IdentityList).choice_list
    view.scroll_to_tag(text)
    app.click(*locate_tag(view, text))


def locate_tag(view, tag):
    return view, dict(view.get_tagged_rects())[tag].center()


def get_cell_editor(app, name):
    return app.find_widget(MatricesPanel).editors[name].cells


def locate_cell(app, name, row, column):
    return get_cell_editor(app, name), get_cell_editor(app, name).get_cell_rect((row, column)).center()


def get_cell_texts(app, name):
    return [list(row) for row in get_cell_editor(app, name).grid]


def get_highlighted_cells(app, name):
    editor = get_cell_editor(app, name)
    return {
        (i, j) for i in range(editor.shape[0]) for j in range(editor.shape[1]) if (i, j) in editor.highlighted_cells
    }


def get_calculation_text(app):
    return app.find_widget(CalculationPanel).formula_view.box.get_accessible_text()


def get_status_text(app):
    return app.find_widget(ClaimPanel).status.box.get_accessible_text()
