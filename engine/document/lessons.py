"""The built-in course: the lectures in `resources/lessons/`, each named `NN-id.nablab` and taken in that order."""

from functools import cache
from itertools import pairwise
from pathlib import Path

from ..paths import RESOURCE_DIRECTORY
from .edits.scenes import reset_to_scene
from .lecture import LECTURE_SUFFIX, Lecture
from .storage import load_lecture


@cache
def get_lesson_paths() -> dict[str, Path]:
    """Map each lesson id to its file."""
    return {
        path.stem.partition("-")[2]: path
        for path in sorted((RESOURCE_DIRECTORY / "lessons").glob(f"*{LECTURE_SUFFIX}"))
    }


@cache
def load_lesson(lesson_id: str) -> Lecture:
    """Load a lesson, positioned at its first scene."""
    return reset_to_scene(load_lecture(get_lesson_paths()[lesson_id]), 0)


def count_exercises(lecture: Lecture) -> int:
    return sum(scene.stage.is_exercise_shown for scene in lecture.scenes)


def find_next_lesson(lecture: Lecture) -> Lecture | None:
    """Return the lesson after `lecture`, which is matched by title. Lectures without exercises are skipped."""
    course = (lesson for lesson in map(load_lesson, get_lesson_paths()) if count_exercises(lesson))
    return next((successor for lesson, successor in pairwise(course) if lesson.title == lecture.title), None)
