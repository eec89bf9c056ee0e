from dataclasses import replace

import pytest

from engine.document.claim import Claim
from engine.document.edits import scenes
from engine.document.edits.drafts import get_stage_status
from engine.document.edits.regression import set_shown
from engine.document.lecture import MAX_SCENES, Exercise, Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import get_default_regression
from engine.document.worksheet import Worksheet
from engine.errors import NablabError

HIDDEN_CLAIM = SceneState(claim=Claim("tr(A B) = tr(B A)", is_hidden=True))
HIDDEN_DERIVATION = SceneState(
    "derivation", worksheet=Worksheet("tr(A B C)\n= tr(C A B)\n= tr(B C A)", revealed_count=1, is_hidden=True)
)
HIDDEN_FIT = SceneState("least-squares", regression=set_shown(get_default_regression(), "fit", False))


def create_lecture(titles, current=0):
    titled_scenes = tuple(Scene(SceneState(claim=Claim(f"tr({title})")), LocalizedText(title)) for title in titles)
    return scenes.reset_to_scene(Lecture(scenes=titled_scenes), current)


def get_scene_order(lecture):
    return "".join(scene.title.en for scene in lecture.scenes), lecture.scene and lecture.scene.title.en


def collect_steps(lecture, step):
    visited = [lecture]
    while (successor := step(visited[-1])) != visited[-1]:
        visited.append(successor)
    return visited


def test_stepping_visits_every_reveal_in_both_directions():
    start = scenes.reset_to_scene(
        Lecture(scenes=(Scene(HIDDEN_CLAIM), Scene(HIDDEN_DERIVATION), Scene(HIDDEN_FIT, reveals_fit=True))), 0
    )
    forward = collect_steps(start, scenes.step_forward)
    assert [lecture.current for lecture in forward] == [0, 0, 1, 1, 1, 1, 2, 2]
    assert [lecture.stage.claim.is_hidden for lecture in forward[:2]] == [True, False]
    assert [lecture.stage.worksheet.revealed_count for lecture in forward[2:6]] == [1, 2, 3, 3]
    assert [lecture.stage.worksheet.is_hidden for lecture in forward[2:6]] == [True, True, True, False]
    assert ["fit" in lecture.stage.regression.shown for lecture in forward[6:]] == [False, True]
    assert collect_steps(forward[-1], scenes.step_back) == forward[::-1]
    assert not any(map(get_stage_status, forward))


@pytest.mark.parametrize("stage", [HIDDEN_FIT, replace(HIDDEN_CLAIM, exercise=Exercise("true-or-false"))])
def test_stepping_skips_exercise_and_fit_without_reveal(stage):
    lecture = scenes.reset_to_scene(Lecture(scenes=(Scene(stage), Scene(SceneState()))), 0)
    assert scenes.step_forward(lecture).current == 1
    assert scenes.step_back(scenes.step_forward(lecture)) == lecture


def test_rearranging_preserves_current_scene():
    lecture = create_lecture("ABCD", 2)
    assert get_scene_order(scenes.move_scene(lecture, 0, 3)) == ("BCDA", "C")
    assert get_scene_order(scenes.move_scene(lecture, 2, 0)) == ("CABD", "C")
    assert scenes.move_scene(lecture, 0, -1) == scenes.move_scene(lecture, 3, 4) == lecture
    assert get_scene_order(scenes.duplicate_scene(lecture, 0)) == ("AABCD", "C")
    assert get_scene_order(scenes.delete_scene(lecture, 0)) == ("BCD", "C")
    assert get_scene_order(scenes.delete_scene(lecture, 3)) == ("ABC", "C")
    assert get_scene_order(scenes.add_scene(lecture, Scene(SceneState(), LocalizedText("E")))) == ("ABCED", "E")


def test_deleting_current_scene_keeps_edited_stage():
    lecture = create_lecture("ABC", 1)
    assert get_scene_order(scenes.delete_scene(lecture, 1)) == ("AC", "C")
    remaining = scenes.delete_scene(replace(lecture, stage=HIDDEN_CLAIM), 1)
    assert (get_scene_order(remaining), remaining.stage) == (("AC", None), HIDDEN_CLAIM)


def test_update_keeps_texts_and_exercise_but_drops_answer():
    exercise_scene = Scene(replace(HIDDEN_CLAIM, exercise=Exercise("true-or-false")), LocalizedText("Title"))
    answered = SceneState(claim=Claim("A = A'"), exercise=Exercise("true-or-false", "true", is_submitted=True))
    scene = scenes.update_scene(Lecture(stage=answered, scenes=(exercise_scene,), current=0), 0).scene
    assert scene == Scene(replace(answered, exercise=Exercise("true-or-false")), LocalizedText("Title"))
    assert scenes.update_scene(Lecture(stage=HIDDEN_FIT, scenes=(exercise_scene,)), 0).stage.exercise is None


def test_scenes_share_table():
    lecture = scenes.duplicate_scene(scenes.add_scene(Lecture(), Scene(HIDDEN_FIT)), 0)
    assert all(scene.stage.regression.table is HIDDEN_FIT.regression.table for scene in lecture.scenes)


def test_scene_limit_is_enforced():
    full_lecture = Lecture(scenes=(Scene(HIDDEN_CLAIM),) * MAX_SCENES)
    with pytest.raises(NablabError, match="at most 1000"):
        scenes.duplicate_scene(full_lecture, 0)
    with pytest.raises(ValueError, match="out of range"):
        replace(full_lecture, current=MAX_SCENES)
