"""Renders scenes and panels as PNG, SVG and PDF, and a lecture as a handout. Requires Qt, but no display."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Literal

import typst
from PySide6.QtCore import QCoreApplication, QEvent, QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from engine.analysis.claim_evaluation import get_parsed_claim
from engine.analysis.prose import parse_prose
from engine.data.file_io import ProgressCallback
from engine.document.lecture import Lecture, Scene
from engine.errors import LimitExceededError
from engine.export.handout import PIXELS_PER_INCH, build_figure_source, build_handout_source
from engine.messages import Language, Message, translate
from engine.paths import RESOURCE_DIRECTORY
from gui.core import theme
from gui.rendering.print_layout import PrintLayout

_PNG_SCALE = 2.5
_MAX_PNG_PIXEL_COUNT = 40_000_000
_MAX_PNG_HEIGHT = 32_000
_RENDER_PROGRESS_FRACTION = 0.9  # The part of a handout's progress range that rendering the scenes covers.


def render_image(scene: Scene, panel: str | None, suffix: str, language: Language) -> bytes:
    # A panel does not show the scene's title, so its metadata must not hold it.
    title = "" if panel else translate(parse_prose(scene.title.get_text(language)), language)
    with _open_print_layout(language) as layout:
        if panel:
            layout.show_panel(scene, panel)
        else:
            layout.show_scene(scene)
        area = layout.content_rect
        scale = min(
            _PNG_SCALE, math.sqrt(_MAX_PNG_PIXEL_COUNT / area.width() / area.height()), _MAX_PNG_HEIGHT / area.height()
        )
        if suffix == ".png" and scale < 1:
            raise LimitExceededError(Message("export.too-tall"))
        svg = layout.record_svg(selectable_text=suffix == ".pdf").to_svg(area, title)
    if suffix == ".svg":
        return svg.encode()
    source = build_figure_source(svg, area.width(), title)
    return _compile_typst(source, "png", scale) if suffix == ".png" else _compile_typst(source, "pdf")


def render_handout(lecture: Lecture, language: Language, progress: ProgressCallback) -> bytes:
    with _open_print_layout(language) as shared_layout:

        def render_figure(scene: Scene) -> list[str]:
            # A claim with a parse error would keep the layout of the previous scene, so it gets a new one.
            has_parse_error = scene.stage.workspace == "identities" and get_parsed_claim(scene.stage.claim.text).error
            with _open_print_layout(language) if has_parse_error else nullcontext(shared_layout) as layout:
                layout.show_stage(scene)
                recording = layout.record_svg(selectable_text=True)
                return [recording.to_svg(strip) for strip in layout.split_at_page_breaks()]

        source = build_handout_source(
            lecture, language, render_figure, lambda fraction: progress(fraction * _RENDER_PROGRESS_FRACTION)
        )
    return _compile_typst(source, "pdf")


def _compile_typst(source: str, kind: Literal["pdf", "png"], scale: float = 1) -> bytes:
    """Compile the Typst `source`. System fonts are the fallback for scripts that the bundled fonts lack."""
    compiler = typst.Compiler(font_paths=typst.Fonts(font_paths=[RESOURCE_DIRECTORY / "fonts"]))
    content = compiler.compile(source.encode(errors="replace"), format=kind, ppi=PIXELS_PER_INCH * scale)
    assert isinstance(content, bytes)
    return content


@contextmanager
def _open_print_layout(language: Language) -> Iterator[PrintLayout]:
    """Yield a `PrintLayout`. This changes the process-wide appearance, so the window exports in a subprocess."""
    if not QApplication.instance():
        _start_offscreen()
    previous_appearance = theme.current
    theme.apply_appearance(theme.Appearance(language=language))
    layout = PrintLayout()
    # Qt passes an exception in a slot to `sys.excepthook` and continues, which would export an incomplete picture.
    errors: list[BaseException] = []
    previous_hook, sys.excepthook = sys.excepthook, lambda _, error, __: errors.append(error)
    try:
        yield layout
        if errors:
            raise errors[0]
    finally:
        sys.excepthook = previous_hook
        layout.dispose()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        theme.apply_appearance(previous_appearance)


@cache
def _start_offscreen() -> QApplication:
    """Start Qt offscreen, ignoring the scaling variables so that output is independent of the user's screen."""
    for name in [name for name in os.environ if re.match("QT_.*(SCALE|DPI)", name)]:
        del os.environ[name]
    qInstallMessageHandler(_print_qt_error)
    application = QApplication(["nablab", "-platform", "offscreen"])
    application.setStyle("Fusion")
    return application


def _print_qt_error(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
    """Print only errors: the offscreen platform warns about every window feature that it lacks."""
    if kind in (QtMsgType.QtCriticalMsg, QtMsgType.QtFatalMsg):
        print(text, file=sys.stderr, flush=True)
