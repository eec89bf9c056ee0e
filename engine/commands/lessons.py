"""`nablab lessons`: the built-in course."""

from dataclasses import dataclass

from ..analysis.prose import parse_prose
from ..document.lessons import count_exercises, get_lesson_paths, load_lesson
from ..messages import Language, Message, translate
from .result import Result


@dataclass(frozen=True, kw_only=True)
class LessonSummary(Result):
    id: str
    title: str
    scenes: int
    exercises: int


def list_lessons(*, language: Language = "en") -> list[LessonSummary]:
    """Return the built-in lessons in the order of the course."""
    id_width = max(map(len, get_lesson_paths()))
    summaries = []
    for number, lesson_id in enumerate(get_lesson_paths(), 1):
        lecture = load_lesson(lesson_id)
        title = translate(parse_prose(lecture.title.get_text(language)), language)
        scenes, exercises = len(lecture.scenes), count_exercises(lecture)
        description = translate(Message("lessons.listed", title=title, scenes=scenes, exercises=exercises), language)
        text = f"{number:>2}  {lesson_id:<{id_width}}  {description}"
        summaries.append(
            LessonSummary(id=lesson_id, title=title, scenes=scenes, exercises=exercises, display_text=text)
        )
    return summaries
