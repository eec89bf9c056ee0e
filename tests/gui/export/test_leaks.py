"""Exports contain only what their scenes display."""

from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from engine.data.table import Table, create_table_source
from engine.document.claim import Claim
from engine.document.lecture import Exercise, Lecture, LocalizedText, Scene, SceneState
from engine.document.matrices import InputMatrix
from engine.document.regression import DescentSettings, Regression
from engine.document.storage import load_lecture
from engine.document.worksheet import Worksheet
from engine.export.render_process import export_in_subprocess
from engine.export.student_copy import build_student_copy
from gui.core import theme
from gui.export.column_dialog import ColumnDialog
from gui.plotting import sprites
from gui.rendering.offscreen import OffscreenRenderer
from gui.workspaces.identities.calculation.panel import CalculationPanel
from tests.gui.export.test_menu import choose_destination, trigger_action
from tests.support.export_samples import extract_pdf_text, save_sample_lecture

GRADES = Path(__file__).parents[2] / "cases" / "faults" / "grades.nablab"
SOURCE = create_table_source(
    ["id", "hours", "grade"],
    [range(900, 909), [1, 2, 3, 4, 5, 6, float("nan"), 8, 9], [50, 60, 65, 61, 72, 70, 66, 85, 90]],
    range(3, 12),
    ["", "h", ""],
)
REGRESSION = Regression(Table(SOURCE, ((3, None), (4, ("904", "5", "214/3")))), y=2, features=(1,), theta=("40", "5"))
STOCHASTIC = replace(
    REGRESSION,
    shown=frozenset({"data", "descent", "parameters"}),
    descent=DescentSettings(method="stochastic", steps=4),
)
CROPPED_MATRIX = InputMatrix("A", (("1", "2", "9"), ("3", "7", "9")), (2, 2))


def render_scene(scene):
    renderer = OffscreenRenderer()
    try:
        renderer.load_scene(scene, QSize(1280, 720))
        renderer.wait_until_idle()
        renderer.wait_until_idle()
        # Only a table with more than two columns offers a choice of features.
        return renderer.render_image().copy(0, 0, 1280, 660)
    finally:
        renderer.dispose()


@pytest.mark.parametrize(
    "stage",
    [
        SceneState(matrices=(CROPPED_MATRIX,)),
        SceneState("least-squares", regression=REGRESSION),
        SceneState("least-squares", "table", regression=REGRESSION),
        SceneState("least-squares", regression=STOCHASTIC),
        SceneState(
            "derivation", worksheet=Worksheet("X: m x n\nX'(X theta - y)", is_linked=True), regression=REGRESSION
        ),
        SceneState(claim=Claim("grad(tr(A B), A) = B'"), exercise=Exercise("gradient")),
    ],
)
def test_copy_renders_the_same_pixels(qtbot, monkeypatch, stage):
    # Cached text is antialiased differently from text drawn directly, so cache it from the first draw.
    monkeypatch.setattr(sprites, "_MIN_DRAW_COUNT", 1)
    theme.apply_appearance(theme.Appearance())
    (copy,) = build_student_copy(Lecture(scenes=(Scene(stage),))).scenes
    assert copy.stage != stage
    assert render_scene(copy) == render_scene(Scene(stage))


@pytest.mark.parametrize(("enlarged", "expects_ids"), [("", False), ("table", True)])
def test_table_panel_has_only_columns_that_scene_shows(tmp_path, enlarged, expects_ids):
    lecture = Lecture(stage=SceneState("least-squares", enlarged, regression=REGRESSION))
    picture_path = tmp_path / "table.pdf"
    picture_path.write_bytes(export_in_subprocess(lecture, ".pdf", ["--panel", "table"], lambda _: None))
    text = extract_pdf_text(picture_path)
    assert ("grade" in text, "902" in text) == (True, expects_ids)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [([], ("hours", "grade")), ([Qt.Key.Key_Down, Qt.Key.Key_Space], ("hours", "grade", "locker"))],
)
def test_dialog_keeps_only_the_checked_columns(app, tmp_path, keys, expected):
    app.store.load_lecture(load_lecture(GRADES))
    trigger_action(app, "for-students")
    dialog = app.find_widget(ColumnDialog)
    for key in (*keys, Qt.Key.Key_Return):
        QTest.keyClick(dialog.focusWidget(), key)
    app.wait_until_idle()
    choose_destination(app, tmp_path / "copy.nablab")
    app.wait_until_idle()
    assert load_lecture(tmp_path / "copy.nablab").stage.regression.table.names == expected


def test_escape_cancels_the_export(app):
    app.store.load_lecture(load_lecture(GRADES))
    trigger_action(app, "for-students")
    QTest.keyClick(app.find_widget(ColumnDialog), Qt.Key.Key_Escape)
    app.wait_until_idle()
    assert not app.find_widgets(ColumnDialog) and not app.find_widgets(QFileDialog)


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png"])
def test_panel_metadata_has_no_scene_title_or_file_name(nablab, tmp_path, suffix):
    source = save_sample_lecture(
        tmp_path, Lecture(scenes=(Scene(SceneState(), LocalizedText("Solution"), notes=LocalizedText("Secret")),))
    )
    output = tmp_path / f"out.{suffix}"
    assert nablab("export", source, "-o", output, "--panel", "matrices")[0] == 0
    assert not [text for text in ("Solution", "Secret", source.name) if text.encode() in output.read_bytes()]


@pytest.mark.parametrize(
    ("stage", "hidden_text"),
    [
        (SceneState(claim=Claim("A B = B A", is_hidden=True)), "does not hold"),
        (SceneState(claim=Claim("grad(tr(A B), A)", is_hidden=True)), r"B^{\top}"),
        (SceneState("derivation", worksheet=Worksheet("A B\n= B A", is_hidden=True)), "does not hold"),
        (SceneState("derivation", worksheet=Worksheet("tr(A B)\n= tr(B A) # Cycle", revealed_count=1)), "Cycle"),
    ],
)
def test_latex_as_kept_omits_unrevealed_content(nablab, tmp_path, stage, hidden_text):
    source, output = save_sample_lecture(tmp_path, Lecture(scenes=(Scene(stage),))), tmp_path / "out.tex"
    nablab("export", source, "-o", output)
    assert hidden_text in output.read_text(encoding="utf-8")
    nablab("export", source, "-o", output, "--as-kept")
    assert hidden_text not in output.read_text(encoding="utf-8")


def test_exception_in_a_view_fails_the_export(nablab, tmp_path, monkeypatch):
    monkeypatch.setattr(CalculationPanel, CalculationPanel.draw.__name__, lambda self: 1 / 0)
    exit_code, result = nablab("export", save_sample_lecture(tmp_path), "-o", tmp_path / "out.svg")
    assert (exit_code, result["error"]["kind"]) == (4, "internal")
    assert not (tmp_path / "out.svg").exists()
