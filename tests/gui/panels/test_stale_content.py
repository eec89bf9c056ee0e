"""A view keeps its last valid content during an edit, but not after another lecture, scene or draft opens."""

from dataclasses import replace

import pytest

from engine.document.claim import Claim
from engine.document.lecture import Lecture, Scene, SceneState
from engine.document.matrices import InputMatrix
from engine.document.worksheet import Worksheet
from gui.panels.matrices import MatricesPanel
from gui.widgets.formula_view import FormulaView
from gui.workspaces.derivation.controller import get_controller
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel
from gui.workspaces.identities.trace_terms import TraceTermsPanel

SECRET_MATRIX = InputMatrix("Q", (("731", "0"), ("0", "0")))
SECRET_TEXTS = ["grad(tr(Q B), B) = Q'", "tr(Q Q) = tr(Q Q)", "grad(tr(Q), Q)"]


def shows_secret_values(app):
    return any(
        "731" in view.box.get_accessible_text() or "534" in view.box.get_accessible_text()
        for view in app.find_widgets(FormulaView)
    )


def load_lecture(app, first_stage, second_stage):
    app.store.load_lecture(Lecture(stage=first_stage))
    app.wait_until_idle()
    assert shows_secret_values(app)
    app.store.load_lecture(Lecture(stage=second_stage))


def switch_scene(app, first_stage, second_stage):
    app.store.load_lecture(Lecture(stage=first_stage, scenes=(Scene(first_stage), Scene(second_stage)), current=0))
    app.wait_until_idle()
    assert shows_secret_values(app)
    app.store.go_to_scene(1)


def switch_detached_draft(app, first_stage, second_stage):
    app.store.load_lecture(Lecture(stage=first_stage, detached_drafts=(second_stage,)))
    app.wait_until_idle()
    assert shows_secret_values(app)
    app.store.go_to_detached_draft(0)


def load_while_hidden(app, first_stage, second_stage):
    load_lecture(app, first_stage, replace(second_stage, workspace="derivation"))
    app.wait_until_idle()
    app.store.edit(workspace="identities")


@pytest.mark.parametrize("replace_stage", [load_lecture, switch_scene, switch_detached_draft, load_while_hidden])
@pytest.mark.parametrize("text", SECRET_TEXTS)
def test_invalid_claim_clears_previous_stage_content(app, replace_stage, text):
    replace_stage(app, SceneState(claim=Claim(text), matrices=(SECRET_MATRIX,)), SceneState(claim=Claim("tr(A +")))
    app.wait_until_idle()
    assert not shows_secret_values(app)
    assert not [view for view in app.find_widgets(FormulaView) if "Q" in view.box.get_accessible_text()]
    assert "Q" not in app.find_widget(MatricesPanel).editors
    assert not app.find_widgets(FiniteDifferencePanel) + app.find_widgets(TraceTermsPanel)


@pytest.mark.parametrize("text", SECRET_TEXTS)
def test_invalid_cell_clears_previous_lecture_values(app, text):
    stage = SceneState(claim=Claim(text), matrices=(SECRET_MATRIX,))
    load_lecture(app, stage, replace(stage, matrices=(InputMatrix("Q", (("?", "0"), ("0", "0"))),)))
    app.wait_until_idle()
    assert not shows_secret_values(app)


def test_pending_result_clears_previous_lecture_values(app):
    stage = SceneState(claim=Claim(SECRET_TEXTS[0]), matrices=(SECRET_MATRIX,))
    load_lecture(app, stage, replace(stage, matrices=tuple(InputMatrix(name, (("1",) * 30,) * 30) for name in "QB")))
    app.store.changed.emit()
    assert app.store.jobs.is_busy and not shows_secret_values(app)


def test_pending_worksheet_clears_previous_lecture_content(app):
    app.store.load_lecture(
        Lecture(stage=SceneState("derivation", worksheet=Worksheet("tr(Q)"), matrices=(SECRET_MATRIX,)))
    )
    app.wait_until_idle()
    long_text = f"# {'comment ' * 10}\n" * 80 + "tr(A)"
    app.store.load_lecture(Lecture(stage=SceneState("derivation", worksheet=Worksheet(long_text))))
    app.store.changed.emit()
    assert not get_controller(app.store).outline.text and not get_controller(app.store).values.values
    app.wait_until_idle()
    assert get_controller(app.store).outline.text == long_text and list(
        get_controller(app.store).current_values.values
    ) == ["A"]


def test_last_valid_content_persists_while_typing_after_load(app):
    app.store.load_lecture(Lecture(stage=SceneState(claim=Claim(SECRET_TEXTS[0]), matrices=(SECRET_MATRIX,))))
    app.wait_until_idle()
    app.click(app.find_widget(ClaimPanel).input)
    app.press("End")
    app.type("+")
    assert shows_secret_values(app) and any(view.is_dimmed for view in app.find_widgets(FormulaView))
