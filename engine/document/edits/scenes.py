"""Adding, arranging and navigating scenes. Every edit is a pure function, and scenes share unchanged state."""

from dataclasses import replace

from ...errors import LimitExceededError
from ...messages import Message
from ..lecture import MAX_SCENES, Exercise, Lecture, Scene, SceneState
from .drafts import add_detached_draft, get_edit_status, has_edits, restore_draft, stash_stage
from .reveals import hide_last_reveal, reveal_everything, reveal_next


def reset_to_scene(lecture: Lecture, index: int) -> Lecture:
    """Overwrite the stage with the stored scene at `index`. For navigation, use `open_scene`."""
    return replace(lecture, stage=lecture.scenes[index].stage, current=index)


def open_scene(lecture: Lecture, index: int, *, presenting: bool = False, reveal_all: bool = False) -> Lecture:
    """Stash the stage and show the scene at `index`: its draft, or the stored stage if `presenting` or it has none."""
    stashed = stash_stage(lecture, presenting=presenting)
    scene = stashed.scenes[index]
    opened = replace(stashed, stage=reveal_everything(scene.stage, scene) if reveal_all else scene.stage, current=index)
    return opened if presenting else restore_draft(opened)


def step_forward(lecture: Lecture, *, presenting: bool = False) -> Lecture:
    """Reveal the next item, or else open the next scene."""
    if stage := reveal_next(lecture.stage, lecture.scene):
        return replace(lecture, stage=stage)
    successor_index = get_next_scene_index(lecture)
    return lecture if successor_index is None else open_scene(lecture, successor_index, presenting=presenting)


def step_back(lecture: Lecture, *, presenting: bool = False) -> Lecture:
    """Undo the last reveal, or else open the previous scene fully revealed."""
    if stage := hide_last_reveal(lecture.stage, lecture.scene):
        return replace(lecture, stage=stage)
    if not lecture.current:
        return lecture
    return open_scene(lecture, lecture.current - 1, presenting=presenting, reveal_all=True)


def get_next_scene_index(lecture: Lecture) -> int | None:
    successor_index = 0 if lecture.current is None else lecture.current + 1
    return successor_index if successor_index < len(lecture.scenes) else None


def add_scene(lecture: Lecture, scene: Scene) -> Lecture:
    """Insert `scene`, which stores the stage, after the current scene and go to it. An answer stays in a draft."""
    index = len(lecture.scenes) if lecture.current is None else lecture.current + 1
    return reset_to_scene(_insert_scene(_stash_answer(lecture), index, scene), index)


def replace_scene(lecture: Lecture, index: int, scene: Scene) -> Lecture:
    """Replace the scene at `index`. A change to its exercise also applies to its draft."""
    stage, exercise = lecture.stage, scene.stage.exercise
    if exercise != lecture.scenes[index].stage.exercise:
        if index == lecture.current:
            stage = replace(stage, exercise=exercise)
        if scene.draft:
            scene = replace(scene, draft=replace(scene.draft, exercise=exercise))
    return replace(lecture, stage=stage, scenes=(*lecture.scenes[:index], scene, *lecture.scenes[index + 1 :]))


def update_scene(lecture: Lecture, index: int) -> Lecture:
    """Store the scene's draft in it; if it is current or has no draft, store the stage and go to the scene.

    The scene keeps its texts, and its exercise where that still applies.
    """
    scene = lecture.scenes[index]
    draft = scene.draft if index != lecture.current and has_edits(scene.draft, scene) else None
    stage = to_stored_state(replace(draft or lecture.stage, exercise=scene.stage.exercise))
    if draft:
        return replace_scene(lecture, index, replace(scene, stage=stage, draft=None))
    if index != lecture.current:
        lecture, scene = _stash_answer(lecture), replace(scene, draft=None)
    return reset_to_scene(replace_scene(lecture, index, replace(scene, stage=stage)), index)


def to_stored_state(stage: SceneState) -> SceneState:
    """Return `stage` without an answer, and without its exercise unless that is displayed."""
    return replace(
        stage, exercise=Exercise(stage.exercise.kind) if stage.exercise and stage.is_exercise_shown else None
    )


def duplicate_scene(lecture: Lecture, index: int) -> Lecture:
    return _insert_scene(lecture, index + 1, replace(lecture.scenes[index], draft=None))


def move_scene(lecture: Lecture, index: int, target: int) -> Lecture:
    order = list(range(len(lecture.scenes)))
    order.insert(max(target, 0), order.pop(index))
    current = None if lecture.current is None else order.index(lecture.current)
    return replace(lecture, scenes=tuple(lecture.scenes[old_index] for old_index in order), current=current)


def delete_scene(lecture: Lecture, index: int) -> Lecture:
    """Delete the scene at `index`. If it is current, open its neighbour, unless the stage has edits.

    Edits in its `Scene.draft` become a detached draft.
    """
    if (draft := lecture.scenes[index].draft) and has_edits(draft, lecture.scenes[index]):
        lecture = add_detached_draft(lecture, draft)
    scenes, current = (*lecture.scenes[:index], *lecture.scenes[index + 1 :]), lecture.current
    if current != index:
        return replace(lecture, scenes=scenes, current=current - 1 if current and current > index else current)
    remaining = replace(lecture, scenes=scenes, current=None)
    if not scenes or get_edit_status(lecture.stage, lecture.scenes[index]) == "draft":
        return remaining
    return reset_to_scene(remaining, min(index, len(scenes) - 1))


def check_scene_capacity(lecture: Lecture) -> None:
    if len(lecture.scenes) >= MAX_SCENES:
        raise LimitExceededError(Message("scenes.too-many", limit=MAX_SCENES))


def _stash_answer(lecture: Lecture) -> Lecture:
    """Stash the stage if it holds an answer, which no scene stores."""
    return stash_stage(lecture) if lecture.stage.exercise and lecture.stage.exercise.answer else lecture


def _insert_scene(lecture: Lecture, index: int, scene: Scene) -> Lecture:
    check_scene_capacity(lecture)
    current = lecture.current + 1 if lecture.current is not None and lecture.current >= index else lecture.current
    return replace(lecture, scenes=(*lecture.scenes[:index], scene, *lecture.scenes[index:]), current=current)
