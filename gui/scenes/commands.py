"""Scene commands for the menu bar and the scene strip. Each is one undo step."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.document.edits import scenes
from engine.document.lecture import Scene
from engine.document.regression import MAX_DESCENT_STEPS
from engine.errors import NablabError
from engine.messages import Message
from gui.core.store import Store
lazy from gui.scenes.dialogs import LectureDialog, LocalizedTextDialog, SceneDialog

_DEFAULT_STOP_COUNT = 3


def add_scene(store: Store, parent: QWidget) -> None:
    try:
        scenes.check_scene_capacity(store.lecture)
    except NablabError as error:
        store.notify(error.message)
        return
    store.commit_input()
    stage = scenes.to_stored_state(store.stage)
    hides_fit = stage.workspace == "least-squares" and "fit" not in stage.regression.shown
    step_count = stage.regression.descent.steps
    stops = tuple(range(step_count + 1, min(step_count + _DEFAULT_STOP_COUNT, MAX_DESCENT_STEPS) + 1))
    dialog = SceneDialog(Scene(stage, reveals_fit=hides_fit, descent_stops=stops), "keep", parent)
    _open_dialog(dialog, lambda: store.edit_lecture(scenes.add_scene(store.lecture, dialog.build_scene())))


def edit_scene(store: Store, parent: QWidget, index: int) -> None:
    dialog = SceneDialog(store.lecture.scenes[index], "change", parent)
    _open_dialog(dialog, lambda: store.edit_lecture(scenes.replace_scene(store.lecture, index, dialog.build_scene())))


def edit_lecture_title(store: Store, parent: QWidget) -> None:
    dialog = LectureDialog(store.lecture, parent)
    _open_dialog(dialog, lambda: store.edit_lecture(replace(store.lecture, **dialog.get_texts())))


def create_scene_commands(store: Store, parent: QWidget) -> dict[str, Callable[[int], None]]:
    """Return the commands that take a scene index, by action name."""

    def update_scene(index: int) -> None:
        store.commit_input()
        if store.stage.workspace != "lessons":
            store.edit_lecture(scenes.update_scene(store.lecture, index))
            store.notify(Message("scenes.updated", number=index + 1))

    def duplicate_scene(index: int) -> None:
        try:
            store.edit_lecture(scenes.duplicate_scene(store.lecture, index))
        except NablabError as error:
            store.notify(error.message)

    def delete_scene(index: int) -> None:
        store.commit_input()
        store.edit_lecture(scenes.delete_scene(store.lecture, index))

    return {
        "edit-scene": lambda index: edit_scene(store, parent, index),
        "update-scene": update_scene,
        "duplicate-scene": duplicate_scene,
        "move-earlier": lambda index: store.edit_lecture(scenes.move_scene(store.lecture, index, index - 1)),
        "move-later": lambda index: store.edit_lecture(scenes.move_scene(store.lecture, index, index + 1)),
        "delete-scene": delete_scene,
    }


def _open_dialog(dialog: LocalizedTextDialog, on_accept: Callable[[], None]) -> None:
    dialog.accepted.connect(on_accept)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
