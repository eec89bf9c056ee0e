import subprocess
from dataclasses import replace

import pytest
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from engine.document.edits.scenes import reset_to_scene
from engine.document.storage import load_lecture
from gui.core import theme
from gui.files.banner import Banner
from gui.files.dialogs import PromptDialog
from tests.support.export_samples import LECTURE, extract_pdf_text, save_sample_lecture


@pytest.fixture
def lecture_app(app):
    app.store.load_lecture(reset_to_scene(LECTURE, 1))
    app.wait_until_idle()
    return app


def choose_destination(app, path, pattern=None):
    dialog = app.find_widget(QFileDialog)
    if pattern:
        dialog.selectNameFilter(
            name := next(name_filter for name_filter in dialog.nameFilters() if pattern in name_filter)
        )
        dialog.filterSelected.emit(name)
    dialog.setFocus()
    dialog.selectFile(str(path))
    dialog.accept()


def trigger_action(app, name):
    app.window.findChild(QAction, name).trigger()
    app.wait_until_idle()


def test_image_export_uses_current_stage_and_selected_format(lecture_app, tmp_path):
    lecture_app.press("Ctrl+Shift+E")
    choose_destination(lecture_app, tmp_path / "week 2.1", "*.pdf")
    lecture_app.wait_until_idle()
    text = extract_pdf_text(tmp_path / "week 2.1.pdf")
    assert text.startswith("Vote") and "155" not in text


def test_copied_panel_uses_light_theme_in_dark_window(lecture_app):
    lecture_app.window.update_preferences(theme="dark")
    lecture_app.qtbot.waitUntil(lambda: theme.current.theme == "dark")
    lecture_app.wait_until_idle()
    QApplication.clipboard().clear()
    menu = lecture_app.window.findChild(QMenu, "copy-panel")
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    lecture_app.wait_until_idle()
    image = QApplication.clipboard().image()
    assert image.pixelColor(image.width() // 2, 20).name() == "#ffffff"
    assert image.width() > 2 * image.height() and theme.current.theme == "dark"
    QApplication.clipboard().setImage(QImage())


def test_latex_is_copied_to_clipboard(lecture_app):
    trigger_action(lecture_app, "copy-latex")
    assert r"\operatorname{tr} A B C &= \operatorname{tr} A C B" in QApplication.clipboard().text()


def test_cancel_stops_process_and_preserves_existing_file(lecture_app, tmp_path, monkeypatch):
    processes, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *args, **kwargs: processes.append(popen(*args, **kwargs)) or processes[-1]
    )
    lecture_app.store.load_lecture(replace(LECTURE, scenes=LECTURE.scenes * 100))
    lecture_app.press("Ctrl+P")
    choose_destination(lecture_app, tmp_path / "out.pdf")
    (tmp_path / "out.pdf").write_text("kept")
    lecture_app.qtbot.waitUntil(lambda: bool(processes and lecture_app.find_widgets(Banner)))
    lecture_app.find_button("Cancel").click()
    lecture_app.wait_until_idle()
    assert processes[0].returncode not in (None, 0)
    assert (tmp_path / "out.pdf").read_text() == "kept" and not lecture_app.find_widgets(Banner)


def test_student_copy_never_replaces_source(app, tmp_path):
    app.window.files.open_path(original := save_sample_lecture(tmp_path))
    app.wait_until_idle()
    (link := tmp_path / "link.nablab").hardlink_to(original)
    for path in (tmp_path / "students.nablab", link):
        trigger_action(app, "for-students")
        app.find_widget(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
        choose_destination(app, path)
        app.wait_until_idle()
    assert app.find_widget(PromptDialog).message.key == "export.over-original"
    assert (
        load_lecture(original).scenes[0].notes.en and not load_lecture(tmp_path / "students.nablab").scenes[0].notes.en
    )
