"""`nablab export`: a handout, a picture, LaTeX or a copy for students."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

from ..data.file_io import ProgressCallback, ignore_progress, write_atomically
from ..document.lecture import LECTURE_SUFFIX, Lecture
from ..document.lessons import get_lesson_paths
from ..document.storage import load_lecture, save_lecture
from ..errors import FileError, NablabError
from ..export.latex import build_latex_document
from ..export.render_process import export_in_subprocess
from ..export.scene_selection import prepare_for_print, select_scene, with_default_title
from ..export.student_copy import build_student_copy, list_optional_columns
from ..messages import Language, Message, translate
from .result import Result, list_strings

FORMATS = (".pdf", ".png", ".svg", ".tex", LECTURE_SUFFIX)


# Draws a lecture: (lecture, picture suffix or None for the handout, panel, language, progress) -> file content.
type Renderer = Callable[[Lecture, str | None, str | None, Language, ProgressCallback], bytes]


@dataclass(frozen=True, kw_only=True)
class ExportResult(Result):
    path: str
    format: str
    scenes: int


def export_lecture(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    scene: int | None = None,
    panel: str | None = None,
    as_kept: bool = False,
    keep_columns: str | Sequence[str] = (),
    force: bool = False,
    language: Language = "en",
    progress: ProgressCallback = ignore_progress,
    render: Renderer | None = None,
) -> ExportResult:
    """Export a lesson, given by its id, or a lecture file. The suffix of `output` selects the format.

    Pictures need Qt, so by default a child process draws them.
    """
    output, extra_columns = Path(output), list_strings(keep_columns)
    suffix, path = output.suffix.lower(), _resolve_source(fspath(source))
    if suffix not in FORMATS:
        raise FileError(Message("export.no-format", name=output.name, known=FORMATS))
    if panel and suffix in (".tex", LECTURE_SUFFIX):
        raise FileError(Message("export.panel-format"))
    if extra_columns and suffix != LECTURE_SUFFIX:
        raise FileError(Message("export.column-format"))
    if not output.parent.is_dir():
        raise FileError(Message("disk.no-folder", path=output))
    check_not_original(output, path)
    if not force and _contains_lecture(output):
        raise FileError(Message("export.lecture-exists", name=output.name))
    lecture = load_lecture(path)
    is_picture = suffix in (".png", ".svg") or (suffix == ".pdf" and (scene is not None or panel is not None))
    if scene is not None or is_picture:
        lecture = select_scene(lecture, 1 if scene is None else scene)
    messages = [Message("export.written", name=output)]

    if suffix == LECTURE_SUFFIX:
        save_lecture(build_student_copy(lecture, extra_columns), output, progress, is_trusted=force)
        if omitted := tuple(name for name in list_optional_columns(lecture) if name not in extra_columns):
            messages.append(Message("export.omitted-columns", names=omitted))
    else:
        lecture = prepare_for_print(with_default_title(lecture, path.stem), reveal_all=not as_kept)
        if suffix == ".tex":
            content = build_latex_document(lecture, language, progress).encode(errors="replace")
        else:
            content = (render or _render_in_child)(lecture, suffix if is_picture else None, panel, language, progress)
        write_atomically(output, [content])
    text = "\n".join(translate(message, language) for message in messages)
    return ExportResult(path=str(output), format=suffix[1:], scenes=len(lecture.scenes), display_text=text)


def check_not_original(output: Path, original: Path) -> None:
    if output.exists() and original.exists() and output.samefile(original):
        raise FileError(Message("export.over-original", name=output.name))


def _contains_lecture(path: Path) -> bool:
    """A non-empty `.nablab` file counts even if it cannot be opened, and a lecture counts under any suffix."""
    if not path.is_file() or not path.stat().st_size:
        return False
    if LECTURE_SUFFIX in (path.suffix.lower(), path.resolve().suffix.lower()):
        return True
    try:
        load_lecture(path)
    except NablabError:
        return False
    return True


def _resolve_source(source: str) -> Path:
    """A file takes precedence over a lesson of the same name."""
    path, lessons = Path(source), get_lesson_paths()
    if source in lessons and not path.is_file():
        return lessons[source]
    if not path.suffix and not path.exists():
        raise FileError(Message("export.no-lesson", name=source, known=tuple(lessons)))
    return path


def _render_in_child(
    lecture: Lecture, suffix: str | None, panel: str | None, language: Language, progress: ProgressCallback
) -> bytes:
    options = [
        "--as-kept",
        "--lang",
        language,
        *(["--scene", "1"] if suffix else []),
        *([f"--panel={panel}"] if panel else []),
    ]
    return export_in_subprocess(lecture, suffix or ".pdf", options, progress)
