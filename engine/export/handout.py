"""A lecture as Typst source. `resources/handout.typ` is the template; user text enters only as string literals."""

import re
from collections.abc import Callable, Iterable

from ..analysis.prose import parse_prose
from ..data.file_io import ProgressCallback
from ..document.lecture import Lecture, LocalizedText, Scene
from ..document.worksheet import localize_comment
from ..messages import Language, Math, Message, Prose, iter_segments, translate
from ..paths import RESOURCE_DIRECTORY
from .printed_exercises import PrintedExercise, PrintedFormula, format_exercise

PIXELS_PER_INCH = 96
_ESCAPED_CHARACTER = re.compile(r'["\\\x00-\x1f]')


def build_handout_source(
    lecture: Lecture, language: Language, render_scene: Callable[[Scene], list[str]], progress: ProgressCallback
) -> str:
    """`render_scene` returns a scene as SVG strips, between which a page may break."""

    def format_text(text: LocalizedText) -> str:
        return _format_content(parse_prose(text.get_text(language)), language) if text.get_text(language) else "none"

    title = translate(parse_prose(lecture.title.get_text(language)), language)
    summary = format_text(lecture.summary)
    calls = [f'show: handout.with({format_text(lecture.title)}, {_format_string(title)}, {summary}, "{language}")']
    answers = []
    for number, scene in enumerate(lecture.scenes, 1):
        progress((number - 1) / len(lecture.scenes))
        heading = f"{number}, {format_text(scene.title)}"
        parts = [format_text(scene.explanation)] * (scene.explanation != LocalizedText())
        if scene.stage.is_exercise_shown:
            exercise = format_exercise(scene.stage)
            body = _format_exercise(exercise, language)
            parts = [*(_format_content(part, language) for part in exercise.answer), *parts]
        else:
            body = f"picture({_format_array(map(_format_string, render_scene(scene)))})"
        if parts:
            answers.append(f"answer({heading}, {_format_array(parts)})")
        calls.append(f"scene({heading}, {format_text(scene.caption)}, {body})")
    if answers:
        calls += [f"answers({_format_content(Message('export.answers'), language)})", *answers]
    return (RESOURCE_DIRECTORY / "handout.typ").read_text(encoding="utf-8") + "".join(f"\n#{call}" for call in calls)


def build_figure_source(svg: str, width: int, title: str) -> str:
    """Return the source of one page with the size of `svg`."""
    return (
        f"#set document(title: {_format_string(title)})\n#set page(width: auto, height: auto, margin: 0pt)\n"
        f'#image(bytes({_format_string(svg)}), format: "svg", width: {width / PIXELS_PER_INCH}in)'
    )


def _format_exercise(exercise: PrintedExercise, language: Language) -> str:
    lines = (
        _format_array(
            [
                _format_content(formula, language),
                _format_content(parse_prose(localize_comment(formula.reason, language)), language),
            ]
        )
        for formula in exercise.formulas
    )
    shapes = _format_array(_format_content(shape, language) for shape in exercise.shapes)
    task, is_numbered = _format_content(exercise.task, language), str(exercise.is_numbered).lower()
    return f"problem({task}, {shapes}, {_format_array(lines)}, {is_numbered})"


def _format_content(value: Message | Prose | PrintedFormula, language: Language) -> str:
    if isinstance(value, PrintedFormula):
        return f"math.equation(math.display(${value.typst.strip()}$))"
    parts = (
        f"${part.typst.strip()}$" if isinstance(part, Math) else _format_string(part)
        for part in iter_segments(value, language)
    )
    return f"({' + '.join(['[]', *parts])})"


def _format_array(items: Iterable[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _format_string(text: str) -> str:
    return '"' + _ESCAPED_CHARACTER.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", text) + '"'
