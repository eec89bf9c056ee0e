from PySide6.QtWidgets import QDialog

from engine.document.claim import Claim
from engine.document.lessons import get_lesson_paths, load_lesson
from gui.app.header_bar import HeaderBar
from gui.panels.caption import SceneCaption
from gui.workspaces.lessons.page import LessonTile


def test_lessons_prompt_hides_after_first_visit(app):
    app.click(app.find_widget(HeaderBar).lessons_button)
    assert len(app.find_widgets(LessonTile)) == len(get_lesson_paths())
    app.press("Ctrl+1", "Ctrl+L")
    assert not app.find_widget(HeaderBar).lessons_button.isVisible()


def test_lesson_opens_as_copy_at_first_scene_and_resumes(app):
    lesson = load_lesson(next(iter(get_lesson_paths())))
    app.press("Ctrl+4")
    app.click(app.find_widgets(LessonTile)[0])
    assert app.stage == lesson.scenes[0].stage
    assert app.find_widget(SceneCaption).scene_number_label.text() == f"1 / {len(lesson.scenes)}"
    assert app.window.files.lecture.origin is None
    app.press("PgDown", "PgDown")
    assert not app.window.isWindowModified()
    expected_lecture = app.store.lecture
    app.press("Ctrl+4")
    assert not app.find_widgets(SceneCaption)
    app.click(app.find_button("Back to your scene"))
    assert app.store.lecture == expected_lecture


def test_opening_lesson_prompts_for_unsaved_changes(app):
    app.store.edit(claim=Claim("A = A"))
    app.press("Ctrl+4")
    app.click(app.find_button("Start the first lesson"))
    assert app.find_widget(QDialog)
    assert (app.stage.claim.text, app.store.lecture.scenes) == ("A = A", ())


def test_window_title_omits_math_delimiters(app):
    app.window.files.open_copy(load_lesson("cost"))
    app.wait_until_idle()
    assert app.window.windowTitle().startswith("The cost J")
