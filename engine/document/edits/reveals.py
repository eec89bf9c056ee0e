"""Stepwise reveals within a scene: a verdict, the next line of a derivation, the fit, or gradient descent steps."""

from dataclasses import replace

from ..lecture import Scene, SceneState
from ..regression import Regression
from ..worksheet import Worksheet, find_step_line_numbers
from .regression import set_shown, update_descent
from .worksheet import reveal_next_step


def reveal_next(stage: SceneState, scene: Scene | None) -> SceneState | None:
    """Return `stage` with the next item revealed, or None if nothing is hidden or an exercise is displayed."""
    match None if stage.is_exercise_shown else stage.workspace:
        case "identities" if stage.claim.is_hidden:
            return replace(stage, claim=replace(stage.claim, is_hidden=False))
        case "derivation" if worksheet := reveal_next_step(stage.worksheet):
            return replace(stage, worksheet=worksheet)
        case "least-squares" if scene and scene.reveals_fit and "fit" not in stage.regression.shown:
            return replace(stage, regression=set_shown(stage.regression, "fit", True))
        case "least-squares" if later_stops := _get_later_stops(stage.regression, scene):
            return _set_descent_steps(stage, min(later_stops))
    return None


def reveal_everything(stage: SceneState, scene: Scene) -> SceneState:
    worksheet = stage.worksheet
    if stage.workspace == "derivation" and not stage.is_exercise_shown and worksheet.revealed_count is not None:
        stage = replace(stage, worksheet=replace(worksheet, revealed_count=len(find_step_line_numbers(worksheet.text))))
    if stage.workspace == "least-squares" and (later_stops := _get_later_stops(stage.regression, scene)):
        stage = _set_descent_steps(stage, max(later_stops))
    return reveal_next(stage, scene) or stage


def hide_last_reveal(stage: SceneState, scene: Scene | None) -> SceneState | None:
    """Return `stage` with its last reveal undone, or None if it shows no more than `scene.stage`."""
    stored = scene.stage if scene else replace(stage, worksheet=Worksheet(""))
    match stage.workspace if stage.workspace == stored.workspace and not stage.is_exercise_shown else None:
        case "identities" if stored.claim.is_hidden and not stage.claim.is_hidden:
            return replace(stage, claim=replace(stage.claim, is_hidden=True))
        case "derivation" if worksheet := _hide_last_step(stage.worksheet, stored.worksheet):
            return replace(stage, worksheet=worksheet)
        case "least-squares" if scene and (earlier_stops := _get_earlier_stops(stage.regression, scene)):
            return _set_descent_steps(stage, max(earlier_stops))
        case "least-squares" if (
            scene and scene.reveals_fit and "fit" in stage.regression.shown - stored.regression.shown
        ):
            return replace(stage, regression=set_shown(stage.regression, "fit", False))
    return None


def _hide_last_step(worksheet: Worksheet, stored: Worksheet) -> Worksheet | None:
    if stored.is_hidden and not worksheet.is_hidden and not reveal_next_step(worksheet):
        return replace(worksheet, is_hidden=True)
    if worksheet.revealed_count is not None and worksheet.revealed_count > (
        1 if stored.revealed_count is None else stored.revealed_count
    ):
        return replace(worksheet, revealed_count=worksheet.revealed_count - 1)
    return None


def _get_later_stops(regression: Regression, scene: Scene | None) -> list[int]:
    stops = scene.descent_stops if scene and "descent" in regression.shown else ()
    return [stop for stop in stops if stop > regression.descent.steps]


def _get_earlier_stops(regression: Regression, scene: Scene) -> list[int]:
    stored_steps = scene.stage.regression.descent.steps
    stops = (stored_steps, *scene.descent_stops) if scene.descent_stops and "descent" in regression.shown else ()
    return [stop for stop in stops if stored_steps <= stop < regression.descent.steps]


def _set_descent_steps(stage: SceneState, steps: int) -> SceneState:
    return replace(stage, regression=update_descent(stage.regression, steps=steps))
