"""Selects and prepares the scenes of a lecture for export."""

from dataclasses import replace

from ..document.edits.reveals import reveal_everything
from ..document.edits.scenes import to_stored_state
from ..document.lecture import Lecture, LocalizedText, Scene, SceneState
from ..errors import LimitExceededError
from ..messages import Message


def select_scene(lecture: Lecture, number: int) -> Lecture:
    """`number` counts from 1. In a lecture without scenes, the live state is scene 1."""
    scene_count = max(len(lecture.scenes), 1)
    if not 1 <= number <= scene_count:
        raise LimitExceededError(Message("export.no-scene", number=number, count=scene_count))
    return replace(lecture, scenes=lecture.scenes[number - 1 : number], current=None)


def select_live_state(lecture: Lecture) -> Lecture:
    """Return a lecture with one scene: the live state, with the texts of the current scene."""
    scene = replace(lecture.scene, stage=lecture.stage) if lecture.scene else Scene(lecture.stage)
    return replace(lecture, scenes=(scene,), current=0)


def with_default_title(lecture: Lecture, name: str) -> Lecture:
    """Use `name` as the title if `lecture` has none."""
    return lecture if lecture.title != LocalizedText() else replace(lecture, title=LocalizedText(name))


def prepare_for_print(lecture: Lecture, *, reveal_all: bool = True) -> Lecture:
    """The result has at least one scene: a lecture without scenes prints its live state."""
    scenes = lecture.scenes or (Scene(lecture.stage),)
    states = (_reveal_scene(scene) if reveal_all else scene.stage for scene in scenes)
    printable_states = (
        replace(state, workspace="identities") if state.workspace == "lessons" else state for state in states
    )
    printable_scenes = (
        Scene(state, scene.title, scene.caption, explanation=scene.explanation)
        for scene, state in zip(scenes, printable_states, strict=True)
    )
    return replace(lecture, scenes=tuple(printable_scenes))


def _reveal_scene(scene: Scene) -> SceneState:
    """Reveal everything. A stepped worksheet also loses its current line."""
    state = reveal_everything(to_stored_state(scene.stage), scene)
    if state.worksheet.revealed_count is None:
        return state
    return replace(state, worksheet=replace(state.worksheet, revealed_count=None, current=None))
