import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton

import main
from engine.document.claim import Claim
from engine.document.lecture import Lecture, LocalizedText, Scene, SceneState
from engine.document.lessons import get_lesson_paths
from engine.document.storage import load_lecture, save_lecture
from engine.document.worksheet import Worksheet
from gui.core import theme
from gui.rendering.print_layout import PrintLayout
from tests.support.export_samples import (
    LECTURE,
    TITLE,
    extract_pdf_text,
    run_tool,
    save_sample_lecture,
    strip_whitespace,
)


def to_greyscale_array(image, size):
    scaled = image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
    scaled = scaled.convertToFormat(QImage.Format.Format_Grayscale8)
    return np.array(scaled.constBits(), float).reshape(size.height(), -1)[:, : size.width()]


@pytest.fixture
def print_layout(qtbot):
    theme.apply_appearance(theme.Appearance())
    yield (layout := PrintLayout())
    layout.dispose()


def test_handout_has_text_and_answers_but_no_notes_or_raster_images(nablab, tmp_path):
    nablab("export", save_sample_lecture(tmp_path), "-o", pdf := tmp_path / "out.pdf")
    body, _, answers = extract_pdf_text(pdf).partition("Answers")
    assert body.startswith(strip_whitespace(TITLE) + "1" + strip_whitespace(TITLE))
    for expected_text in ("155", "131", "Cyclethem", "Best"):
        assert expected_text in body
    assert "Whichlinegoeswrong" in body and "Theerrorisinline3" in answers and "False." in answers
    assert "Secret" not in body + answers and "Theerroris" not in body
    assert all(text in answers and text not in body for text in ("Socksandshoes", "Rings"))
    assert len(run_tool("pdfimages", "-list", pdf).splitlines()) == 2  # Only the table header.


def test_chinese_handout_has_searchable_captions_and_figures(nablab, tmp_path):
    nablab(
        "export",
        save_sample_lecture(tmp_path, scenes=LECTURE.scenes[:1]),
        "-o",
        pdf := tmp_path / "out.pdf",
        "--lang",
        "zh",
    )
    assert "请看转置" in extract_pdf_text(pdf) and "矩阵" in extract_pdf_text(pdf)


def test_image_background_is_white(nablab, tmp_path):
    nablab("export", save_sample_lecture(tmp_path), "-o", png := tmp_path / "out.png", "--scene", 1)
    image = QImage(str(png))
    assert image.pixelColor(1, image.height() - 2).name() == "#ffffff"


def test_as_kept_option_omits_reveals(nablab, tmp_path):
    nablab("export", save_sample_lecture(tmp_path), "-o", pdf := tmp_path / "out.pdf", "--scene", 2, "--as-kept")
    assert extract_pdf_text(pdf).startswith("Vote") and "155" not in extract_pdf_text(pdf)


def test_invalid_claim_does_not_show_previous_scene(nablab, tmp_path):
    scenes = (LECTURE.scenes[1], Scene(SceneState(claim=Claim("tr(A %")), LocalizedText("Broken")))
    nablab("export", save_sample_lecture(tmp_path, scenes=scenes), "-o", pdf := tmp_path / "out.pdf")
    before, after = extract_pdf_text(pdf).split("Broken")
    assert "155" in before and "155" not in after


def test_long_worksheet_spans_pages_with_all_lines(nablab, tmp_path):
    text = "tr(A B)\n" + "".join(f"= tr(B A)  # Reason{number}.\n" for number in range(70))
    source = save_sample_lecture(tmp_path, Lecture(stage=SceneState("derivation", worksheet=Worksheet(text))))
    nablab("export", source, "-o", pdf := tmp_path / "out.pdf")
    assert all(f"Reason{number}." in extract_pdf_text(pdf) for number in range(70))
    assert "Reason69." not in run_tool("pdftotext", "-l", 1, pdf, "-")


@pytest.mark.parametrize("scene_index", [0, 2, 3])
def test_resvg_rendering_matches_qt(print_layout, tmp_path, scene_index):
    print_layout.show_scene(LECTURE.scenes[scene_index])
    assert not [button for button in print_layout.findChildren(QAbstractButton) if button.isVisible()]
    (tmp_path / "out.svg").write_text(
        print_layout.record_svg(selectable_text=False).to_svg(print_layout.content_rect), encoding="utf-8"
    )
    run_tool("resvg", "--skip-system-fonts", "out.svg", "out.png", working_directory=tmp_path)
    print_layout.setUpdatesEnabled(True)
    size = print_layout.size() / 8
    resvg_pixels, qt_pixels = (
        to_greyscale_array(QImage(tmp_path / "out.png"), size),
        to_greyscale_array(print_layout.grab().toImage(), size),
    )
    assert np.abs(resvg_pixels - qt_pixels).max() < 40 < np.ptp(qt_pixels)


def test_png_and_svg_need_no_display(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | {
        "QT_QPA_PLATFORM": "xcb"
    }
    environment["QT_SCALE_FACTOR"] = "2"
    for name in ("out.png", "out.svg"):
        arguments = [sys.executable, main.__file__, "export", save_sample_lecture(tmp_path), "-o", tmp_path / name]
        assert subprocess.run(arguments, env=environment, capture_output=True, check=True).stderr == b""
    assert ElementTree.parse(tmp_path / "out.svg").findtext("{*}title") == TITLE
    shapes = ElementTree.parse(tmp_path / "out.svg").iterfind(".//{*}use")
    assert max(float(shape.get("x")) for shape in shapes) < QImage(tmp_path / "out.png").width() / 2.5
    assert to_greyscale_array(QImage(tmp_path / "out.png"), QSize(100, 60)).min() < 200


def test_panel_option_exports_only_that_panel(nablab, tmp_path):
    nablab(
        "export",
        save_sample_lecture(tmp_path),
        "-o",
        pdf := tmp_path / "out.pdf",
        "--scene",
        4,
        "--panel",
        "projection",
    )
    assert "Projection" in extract_pdf_text(pdf) and "Parameters" not in extract_pdf_text(pdf)


@pytest.mark.parametrize(("engine", "language"), [("pdflatex", "en"), ("xelatex", "zh")])
def test_latex_compiles_and_preserves_text(nablab, tmp_path, engine, language):
    run_tool("kpsewhich", "CJKutf8.sty" if engine == "pdflatex" else "ctex.sty", optional=True)
    nablab("export", save_sample_lecture(tmp_path), "-o", tmp_path / "out.tex", "--lang", language)
    assert "Missing character" not in run_tool(
        engine, "-interaction=nonstopmode", "out.tex", working_directory=tmp_path
    )
    text = extract_pdf_text(tmp_path / "out.pdf")
    assert text.startswith(strip_whitespace(TITLE)) and "Secret" not in text
    assert {"en": "doesnothold", "zh": "请看转置"}[language] in text


def test_latex_contains_fit_and_answers(nablab, tmp_path):
    nablab("export", save_sample_lecture(tmp_path), "-o", tex := tmp_path / "out.tex")
    body, _, answers = tex.read_text(encoding="utf-8").partition("Answers")
    assert r"\hat\theta = \begin{bmatrix}3/2 \\ 1/2\end{bmatrix}" in body
    assert r"A = \begin{bmatrix}1 & 2 \\ 3 & 4\end{bmatrix}" in body
    assert r"A B = B^{\top}" in answers and r"A B = B^{\top}" not in body
    assert "Socks and shoes" in answers and "Rings" in answers


def test_student_copy_has_no_notes_or_answers(nablab, tmp_path):
    nablab("export", save_sample_lecture(tmp_path, current=3), "-o", path := tmp_path / "students.nablab")
    copy = load_lecture(path)
    assert (copy.current, copy.title.en, len(copy.scenes)) == (0, TITLE, 7)
    assert {scene.notes for scene in copy.scenes} == {LocalizedText()}
    assert copy.scenes[1].stage.claim.is_hidden and not copy.scenes[5].stage.exercise.answer


def test_lesson_is_found_by_id(nablab, tmp_path):
    lesson, path = next(iter(get_lesson_paths().items()))
    _, result = nablab("export", lesson, "-o", tmp_path / "out.nablab")
    assert result["scenes"] == len(load_lecture(path).scenes)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["talk.nablab", "-o", "out.docx"], ".pdf, .png"),
        (["talk.nablab", "-o", "old.pdf", "--scene", 0], "from 1 to 7"),
        (["talk.nablab", "-o", "old.pdf", "--scene", 8], "from 1 to 7"),
        (["talk.nablab", "-o", "old.pdf", "--panel", "hat"], "matrices"),
        (["talk.nablab", "-o", "out.tex", "--panel", "claim"], ".svg"),
        (["talk.nablab", "-o", "talk.nablab"], "speaker notes"),
        (["talk.nablab", "-o", "nowhere/out.pdf"], "nowhere"),
        (["old.pdf", "-o", "out.pdf"], "old.pdf"),
        (["no-such-lesson", "-o", "old.pdf"], "trace"),
    ],
)
def test_error_names_cause_and_modifies_no_file(nablab, tmp_path, monkeypatch, arguments, cause):
    (directory := tmp_path / "work").mkdir()
    monkeypatch.chdir(save_sample_lecture(directory).parent)
    (directory / "old.pdf").write_text("kept")
    before = {path: path.read_bytes() for path in directory.iterdir()}
    exit_code, result = nablab("export", *arguments)
    assert exit_code == 2 and cause in result["error"]["message"]
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


def test_axis_labels_are_complete_after_scene_with_shorter_labels(nablab, tmp_path):
    claims = ("grad(tr(A B), A) = B'", "grad(tr(A B A' C), A) = C' A B'")
    save_lecture(
        Lecture(scenes=tuple(Scene(SceneState(claim=Claim(text))) for text in claims)), tmp_path / "two.nablab"
    )
    nablab("export", tmp_path / "two.nablab", "-o", tmp_path / "two.pdf")
    assert "1500" in extract_pdf_text(tmp_path / "two.pdf")


@pytest.mark.parametrize("output_name", ["week2.nablab", "WEEK2.NABLAB", "week2.tex"])
def test_replacing_a_lecture_requires_force(nablab, tmp_path, output_name):
    save_lecture(LECTURE, output := tmp_path / output_name)
    original = output.read_bytes()
    exit_code, result = nablab("export", "trace", "--scene", 1, "-o", output)
    assert exit_code == 2 and "--force" in result["error"]["message"]
    assert output.read_bytes() == original
    assert nablab("export", "trace", "--scene", 1, "-o", output, "--force")[0] == 0
    assert b"Secret note" in original and b"Secret note" not in output.read_bytes()


def test_replacing_an_unreadable_lecture_requires_force(nablab, tmp_path):
    (output := tmp_path / "newer.nablab").write_text('{"format": "nablab", "version": 99}')
    assert nablab("export", "trace", "-o", output)[0] == 2
    assert nablab("export", "trace", "-o", output, "--force")[0] == 0
    assert load_lecture(output).scenes


def test_force_never_replaces_the_source(nablab, tmp_path):
    original = (source := save_sample_lecture(tmp_path)).read_bytes()
    (link := tmp_path / "link.nablab").hardlink_to(source)
    assert [nablab("export", source, "-o", output, "--force")[0] for output in (source, link)] == [2, 2]
    assert source.read_bytes() == original


def test_other_formats_are_replaced_without_force(nablab, tmp_path):
    (output := tmp_path / "out.tex").write_text("old")
    assert nablab("export", "trace", "--scene", 1, "-o", output)[0] == 0
    assert "documentclass" in output.read_text(encoding="utf-8")


@pytest.mark.parametrize(("column_count", "expected"), [(10, []), (14, ["14"])])
def test_max_matrix_columns_fits_the_widest_matrix(nablab, tmp_path, column_count, expected):
    row = " ".join(["1"] * column_count)
    stage = SceneState("derivation", worksheet=Worksheet(f"A := [{row}; {row}] # R & D &&\nB := [1 2; 3 4]"))
    nablab("export", save_sample_lecture(tmp_path, Lecture(stage=stage)), "-o", output := tmp_path / "out.tex")
    assert re.findall(r"MaxMatrixCols}{(\d+)", output.read_text(encoding="utf-8")) == expected


def test_wide_matrix_compiles(nablab, tmp_path):
    stage = SceneState(claim=Claim(f"[{'1 ' * 14}]"))
    nablab("export", save_sample_lecture(tmp_path, Lecture(stage=stage)), "-o", tmp_path / "out.tex")
    assert "Extra alignment tab" not in run_tool(
        "pdflatex", "-interaction=nonstopmode", "out.tex", working_directory=tmp_path
    )
