"""The actions of the Export menu. Each export is a cancellable job with a progress banner."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from engine.commands.export import check_not_original
from engine.data.file_io import write_atomically
from engine.document.edits.drafts import count_scene_drafts
from engine.document.lecture import LECTURE_SUFFIX, Lecture
from engine.errors import NablabError
from engine.export.latex import build_latex_document, build_latex_fragment
from engine.export.render_process import export_in_subprocess
from engine.export.scene_selection import prepare_for_print, select_live_state, with_default_title
from engine.messages import Language, Message
from gui.core import theme
from gui.core.app_context import AppContext
from gui.core.jobs import Progress
from gui.core.theme import tr
from gui.export.column_dialog import configure_student_copy
from gui.export.destination import choose_destination
from gui.files.controller import FileController
from gui.files.dialogs import PromptDialog

type Writer = Callable[[Path, Progress], None]
_STORED_SCENE_ACTIONS = ("handout", "latex", "for-students")


class ExportActions(QObject):
    """Each export uses the lecture as it is when the action is triggered."""

    def __init__(self, context: AppContext, files: FileController) -> None:
        super().__init__(context.main_window)
        self._files = files
        self._window, self._store, self._task = context.main_window, context.store, files.export_task

    def export_handout(self) -> None:
        self._export_to_file(
            "handout",
            self._get_file_stem(),
            [".pdf"],
            partial(_write_rendered, self._get_titled_lecture(), _build_options()),
        )

    def export_latex(self) -> None:
        self._export_to_file(
            "latex",
            self._get_file_stem(),
            [".tex"],
            partial(_write_latex, self._get_titled_lecture(), theme.current.language),
        )

    def export_student_copy(self) -> None:
        name = tr("export.students-name", name=self._get_file_stem())
        configure_student_copy(
            self._window, self._store.lecture, partial(self._export_to_file, "for-students", name, [LECTURE_SUFFIX])
        )

    def export_image(self, panel: str | None = None) -> None:
        self._store.commit_input()
        lecture = self._store.lecture
        number = "" if lecture.current is None else str(lecture.current + 1)
        name = "-".join(filter(None, (self._get_file_stem(), number, panel)))
        write = partial(_write_rendered, select_live_state(lecture), _build_image_options(panel))
        self._export_to_file("export-panel" if panel else "export-scene", name, [".png", ".svg", ".pdf"], write)

    def copy_image(self, panel: str | None = None) -> None:
        self._store.commit_input()
        work = partial(
            export_in_subprocess, select_live_state(self._store.lecture), ".png", _build_image_options(panel)
        )
        self._copy_to_clipboard(work, lambda png: QApplication.clipboard().setImage(QImage.fromData(png)))

    def copy_latex(self) -> None:
        self._store.commit_input()
        stage, language = self._store.stage, theme.current.language
        self._copy_to_clipboard(lambda _: build_latex_fragment(stage, language), QApplication.clipboard().setText)

    def _get_file_stem(self) -> str:
        return " ".join(re.sub(r'[\\/:*?"<>|$]', "", self._files.lecture.name).split()) or tr("files.untitled")

    def _get_titled_lecture(self) -> Lecture:
        return with_default_title(self._store.lecture, self._get_file_stem())

    def _export_to_file(self, action: str, name: str, suffixes: Sequence[str], write: Writer) -> None:
        origin = self._files.lecture.origin
        source_path = Path(origin.path) if origin else None

        def start_export(path: Path) -> None:
            def work(progress: Progress) -> None:
                if source_path:
                    check_not_original(path, source_path)
                write(path, progress)

            success_message = Message("export.written", name=path.name)
            if action in _STORED_SCENE_ACTIONS and (draft_count := count_scene_drafts(self._store.lecture)):
                success_message = Message("scenes.drafts-not-exported", name=path.name, count=draft_count)
            self._run_task(
                Message("export.working", name=path.name), work, lambda _: self._store.notify(success_message)
            )

        if self._check_idle():
            default_path = (source_path.parent if source_path else Path.home()) / name
            choose_destination(self._window, tr(f"export.{action}").rstrip("…"), default_path, suffixes, start_export)

    def _copy_to_clipboard[Content](
        self, work: Callable[[Progress], Content], set_clipboard: Callable[[Content], None]
    ) -> None:
        def on_result(content: Content) -> None:
            set_clipboard(content)
            self._store.notify(Message("export.copied"))

        if self._check_idle():
            self._run_task(Message("export.copying"), work, on_result)

    def _check_idle(self) -> bool:
        if self._task.is_running:
            self._store.notify(Message("export.busy"))
        return not self._task.is_running

    def _run_task[Result](
        self, message: Message, work: Callable[[Progress], Result], on_result: Callable[[Result], object]
    ) -> None:
        self._task.run(message, work, on_result, self._show_error)

    def _show_error(self, error: NablabError) -> None:
        PromptDialog(self._window, Message("export.refused"), error.message, {"close": None})


def _build_options() -> list[str]:
    return ["--lang", theme.current.language]


def _build_image_options(panel: str | None) -> list[str]:
    return [*_build_options(), "--scene", "1", "--as-kept", *(["--panel", panel] if panel else [])]


def _write_rendered(lecture: Lecture, options: list[str], path: Path, progress: Progress) -> None:
    content = export_in_subprocess(lecture, path.suffix.lower(), options, progress)
    progress(1)
    write_atomically(path, [content])


def _write_latex(lecture: Lecture, language: Language, path: Path, progress: Progress) -> None:
    source = build_latex_document(prepare_for_print(lecture), language, progress)
    progress(1)
    write_atomically(path, [source.encode(errors="replace")])
