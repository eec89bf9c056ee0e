import subprocess
import sys
from dataclasses import replace
from typing import get_args, get_type_hints

import pytest

from engine.document.lecture import SceneState, Workspace
from engine.paths import RESOURCE_DIRECTORY
from gui.core.store import StageChanges
from gui.panels.base import Panel
from gui.workspaces.registry import WORKSPACES, load_workspace

# Lecture files and `--panel` use these ids.
PUBLIC_PANEL_IDS = {
    "identities": "claim matrices working nudge trace-terms",
    "derivation": "worksheet matrices data parameters linked-values",
    "least-squares": "table data data-space fitted parameters projection equations "
    "descent coefficients residual-plot hat solvers",
    "lessons": "",
}


def test_all_stored_workspaces_are_registered():
    assert set(WORKSPACES) == set(get_args(Workspace))


@pytest.mark.parametrize("workspace", PUBLIC_PANEL_IDS)
def test_public_panel_ids_load_matching_panels(workspace):
    panels = load_workspace(workspace).panels
    assert set(PUBLIC_PANEL_IDS[workspace].split()) <= set(panels)
    assert [load_panel().name for load_panel in panels.values()] == list(panels)


def test_unknown_ids_in_shown_are_ignored(app):
    shown = frozenset({"equations", "unknown", "data-space"})
    app.store.edit(workspace="least-squares", regression=replace(app.stage.regression, shown=shown))
    app.wait_until_idle()
    assert {panel.name for panel in app.window.findChildren(Panel) if panel.isVisible()} == {"table", "equations"}


def test_window_import_loads_no_page_or_panel():
    script = """
from gui.app.main_window import MainWindow
from gui.panels.base import Panel, WorkspacePage
print(Panel.__subclasses__() + WorkspacePage.__subclasses__())
"""
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=RESOURCE_DIRECTORY.parent, text=True).strip() == "[]"


def test_state_changes_mirror_state_fields():
    assert get_type_hints(StageChanges) == get_type_hints(SceneState)
