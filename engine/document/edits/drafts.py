"""Drafts: changes to the stage that no scene stores yet. Only the `discard_*` functions remove one.

The current scene's draft is `Lecture.stage`, and any other scene's is its `Scene.draft`. A draft that has no scene, or
whose scene already has a draft, is in `Lecture.detached_drafts`. A presentation shows scenes as stored, so the current
scene's draft is in `Scene.draft` too while one runs. A draft without edits only holds view state, such as a camera.
It is restored like any other, but has no badge, is never detached, and is overwritten by a newer one.
"""

from dataclasses import replace
from typing import Literal

from ...errors import NablabError
from ..catalog.derivations import load_derivations
from ..catalog.identities import load_identities
from ..lecture import Lecture, Scene, SceneState
from ..questions import explore_exercise
from .reveals import reveal_everything

type DraftStatus = Literal["draft", "answered"]

# An unedited table above the first size gets a draft only while the tables of all detached drafts fit in the second.
MAX_SMALL_TABLE_BYTES = 4 << 20
MAX_DRAFT_TABLE_BYTES = 128 << 20


def get_draft_status(stage: SceneState | None, scene: Scene) -> DraftStatus | None:
    """Classify how `stage` differs from `scene.stage`, ignoring reveals, the workspace tab and an enlarged panel."""
    stored = scene.stage
    if stage is None or stage is stored:
        return None
    comparable = replace(stage, workspace=stored.workspace, enlarged_panel=stored.enlarged_panel, exercise=None)
    hides_more = (
        stage.claim.is_hidden > stored.claim.is_hidden or stage.worksheet.is_hidden > stored.worksheet.is_hidden
    )
    if hides_more or reveal_everything(comparable, scene) != reveal_everything(replace(stored, exercise=None), scene):
        return "draft"
    return "answered" if stage.exercise and stage.exercise != stored.exercise else None


def get_stage_status(lecture: Lecture) -> DraftStatus | None:
    """Return the status of `lecture.stage` against the current scene, or None if there is no current scene."""
    return get_draft_status(lecture.stage, lecture.scene) if lecture.scene else None


def get_edit_status(stage: SceneState | None, scene: Scene) -> DraftStatus | None:
    """Like `get_draft_status`, but view state, such as a camera or the selected line, does not count either."""
    if stage is None:
        return None
    stored = scene.stage
    panels = (stage.worksheet.shown - {"editor"}) | (stored.worksheet.shown & {"editor"})
    with_stored_view_state = replace(
        stage,
        claim=replace(stage.claim, entry=stored.claim.entry, gradient_view=stored.claim.gradient_view),
        worksheet=replace(stage.worksheet, current=stored.worksheet.current, shown=panels),
        regression=replace(stage.regression, cameras=stored.regression.cameras, ranges=stored.regression.ranges),
    )
    return get_draft_status(with_stored_view_state, scene)


def has_edits(stage: SceneState | None, scene: Scene) -> bool:
    return get_edit_status(stage, scene) is not None


def get_scene_status(lecture: Lecture, index: int) -> DraftStatus | None:
    """Return the edit status of the scene at `index`, whether its draft is on the stage or in `Scene.draft`."""
    scene = lecture.scenes[index]
    stage_status = get_edit_status(lecture.stage, scene) if index == lecture.current else None
    return stage_status or get_edit_status(scene.draft, scene)


def count_scene_drafts(lecture: Lecture) -> int:
    """Count the scenes that have edits. An answer to an exercise does not count."""
    return sum(get_scene_status(lecture, index) == "draft" for index in range(len(lecture.scenes)))


def has_same_content(first: Lecture, second: Lecture) -> bool:
    """Return whether two lectures differ at most in the current scene, its reveals, and drafts without edits."""

    def normalize_lecture(lecture: Lecture) -> Lecture:
        stashed = stash_stage(lecture)
        scenes = tuple(
            replace(scene, draft=None) if scene.draft and not has_edits(scene.draft, scene) else scene
            for scene in stashed.scenes
        )
        return replace(stashed, scenes=scenes, stage=first.stage, current=None)

    return normalize_lecture(first) == normalize_lecture(second)


def stash_stage(lecture: Lecture, *, presenting: bool = False) -> Lecture:
    """Copy the changes in `lecture.stage` to a draft. The caller then replaces the stage.

    If `presenting`, a change of view state alone makes no draft.
    """
    stage, scene = lecture.stage, lecture.scene
    if lecture.current is None or scene is None:
        return lecture if _is_reproducible(lecture) else add_detached_draft(lecture, stage)
    if not (has_edits(stage, scene) if presenting else get_draft_status(stage, scene)):
        return lecture
    draft = _leave_exploration(stage, scene)
    if draft.workspace == "lessons":
        draft = replace(draft, workspace=scene.stage.workspace, enlarged_panel=scene.stage.enlarged_panel)
    if scene.draft == draft or not has_edits(scene.draft, scene):
        return set_scene_draft(lecture, lecture.current, draft)
    return add_detached_draft(lecture, draft) if has_edits(draft, scene) else lecture


def restore_draft(lecture: Lecture) -> Lecture:
    """Move the current scene's `Scene.draft`, if any, to the stage, which is stashed first."""
    if lecture.current is None or lecture.scenes[lecture.current].draft is None:
        return lecture
    stashed = stash_stage(lecture, presenting=True)
    draft = stashed.scenes[lecture.current].draft or stashed.stage
    return replace(set_scene_draft(stashed, lecture.current, None), stage=draft)


def hide_draft(lecture: Lecture) -> Lecture:
    """Stash the current scene's draft, if it has one, and show the scene as stored."""
    if lecture.scene is None or get_stage_status(lecture) is None:
        return lecture
    return replace(stash_stage(lecture), stage=lecture.scene.stage)


def set_scene_draft(lecture: Lecture, index: int, draft: SceneState | None) -> Lecture:
    scenes = lecture.scenes
    return replace(lecture, scenes=(*scenes[:index], replace(scenes[index], draft=draft), *scenes[index + 1 :]))


def add_detached_draft(lecture: Lecture, draft: SceneState) -> Lecture:
    if draft.workspace == "lessons":
        draft = replace(draft, workspace="identities", enlarged_panel="")
    if draft in lecture.detached_drafts:
        return lecture
    return replace(lecture, detached_drafts=(*lecture.detached_drafts, draft))


def open_detached_draft(lecture: Lecture, index: int) -> Lecture:
    """Stash the stage, and move `lecture.detached_drafts[index]` to the stage, with no current scene."""
    drafts = lecture.detached_drafts
    stashed = stash_stage(replace(lecture, detached_drafts=drafts[:index] + drafts[index + 1 :]))
    return replace(stashed, stage=drafts[index], current=None)


def replace_stage(lecture: Lecture, stage: SceneState) -> Lecture:
    """Set the stage. If that replaces the user's own claim, worksheet or table, detach the old stage first.

    Content is the user's own unless it is a built-in preset or the current scene stores it.
    """
    old, stored = lecture.stage, lecture.scene.stage if lecture.scene else stage
    claim_text, worksheet_text, table = old.claim.text, old.worksheet.text, old.regression.table
    replaces_claim = claim_text not in ("", stage.claim.text, stored.claim.text) and claim_text not in load_identities()
    replaces_worksheet = worksheet_text not in ("", stage.worksheet.text, stored.worksheet.text) and all(
        worksheet_text != preset.text for preset in load_derivations().values()
    )
    replaces_table = table.source is not stage.regression.table.source and (
        table != stored.regression.table if table.patches else _needs_table_draft(lecture)
    )
    if replaces_claim or replaces_worksheet or replaces_table:
        lecture = add_detached_draft(lecture, old)
    return replace(lecture, stage=stage)


def discard_draft(lecture: Lecture, index: int) -> Lecture:
    """Reset the scene at `index` to what is stored. For the current scene, only the stage is reset."""
    if index == lecture.current:
        return replace(lecture, stage=lecture.scenes[index].stage)
    return set_scene_draft(lecture, index, None)


def discard_scene_drafts(lecture: Lecture) -> Lecture:
    """Reset every scene, including the current one."""
    scenes = tuple(replace(scene, draft=None) if scene.draft else scene for scene in lecture.scenes)
    return replace(lecture, scenes=scenes, stage=lecture.scene.stage if lecture.scene else lecture.stage)


def _needs_table_draft(lecture: Lecture) -> bool:
    """Return whether the stage holds the only copy of a pasted or imported table, and a draft of it is within limits.

    No draft is evicted to make space, since it may hold other edits. A table beyond the limits is left to undo.
    """
    regression = lecture.stage.regression
    source = regression.table.source
    if regression.dataset or any(other.regression.table == regression.table for other in lecture.list_stages()[1:]):
        return False
    draft_sources = {source, *(draft.regression.table.source for draft in lecture.detached_drafts)}
    return source.nbytes <= MAX_SMALL_TABLE_BYTES or sum(item.nbytes for item in draft_sources) <= MAX_DRAFT_TABLE_BYTES


def _is_reproducible(lecture: Lecture) -> bool:
    """Return whether the stage equals that of a new lecture or of a scene, apart from view state."""
    stage = lecture.stage
    if any(not has_edits(stage, scene) for scene in lecture.scenes):
        return True
    # Sources compare by identity, and a loaded file has its own copy of the default data set.
    default, table = SceneState(), stage.regression.table
    if table.names == default.regression.table.names and not table.patches:
        default = replace(default, regression=replace(default.regression, table=table))
    return not has_edits(stage, Scene(default))


def _leave_exploration(stage: SceneState, scene: Scene) -> SceneState:
    """Return the answered exercise if `stage` explores it without further edits, else `stage`."""
    if not (stage.exercise and stage.exercise.is_exploring):
        return stage
    answered = replace(scene.stage, exercise=replace(stage.exercise, is_exploring=False))
    try:
        return stage if has_edits(stage, replace(scene, stage=explore_exercise(answered))) else answered
    except NablabError:  # `scene.stage` holds no question of this kind
        return stage
