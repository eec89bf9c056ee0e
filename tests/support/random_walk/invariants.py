"""The invariants that are checked throughout the random walk."""

import re
import sys
import threading
import traceback
import warnings
from collections import Counter, deque
from pathlib import Path

from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QPainter

from gui.widgets.typesetting.boxes import MathBox

_IGNORED_QT_MESSAGES = re.compile(
    "This plugin does not support|occurs outside target window"
)  # From the offscreen platform and QTest.
NON_FINITE_PATTERN = re.compile(r"(?<![A-Za-z])(nan|NaN|inf|Inf|Infinity)(?![A-Za-z])")


class FailureRecorder:
    """Records exceptions, warnings and drawn NaN or infinity. Each kind of failure is printed once."""

    def __init__(self):
        self.counts, self.recent_actions, self.seed = Counter(), deque(maxlen=12), None
        sys.excepthook = lambda _, error, __: self.record_exception(error)
        sys.unraisablehook = threading.excepthook = lambda hook_args: self.record_exception(hook_args.exc_value)
        warnings.showwarning = lambda warning, _, file, line, *__: self.record_failure(
            f"{warning} at {file}:{line}", _format_stack()
        )
        qInstallMessageHandler(self._on_qt_message)
        draw_text, compute_layout = QPainter.drawText, MathBox.compute_layout
        QPainter.drawText = lambda painter, *args: (self.check_text(args[-1]), draw_text(painter, *args))[1]
        MathBox.compute_layout = lambda tex, *args: (self.check_text(tex.markup), compute_layout(tex, *args))[1]

    def record_failure(self, kind, details=""):
        self.counts[kind] += 1
        if self.counts[kind] == 1:
            print(
                f"FAULT with --seed {self.seed}: {kind}",
                details,
                "after:",
                *self.recent_actions,
                "",
                sep="\n",
                flush=True,
            )

    def record_exception(self, error):
        frames = [f"{Path(frame.filename).name}:{frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
        self.record_failure(f"{type(error).__name__} in {frames[-2:]}", "".join(traceback.format_exception(error)))

    def check_text(self, text):
        if isinstance(text, str) and (match := NON_FINITE_PATTERN.search(text)):
            self.record_failure(f"{match[0]} on screen", text[:300])

    def _on_qt_message(self, message_type, _, text):
        if message_type != QtMsgType.QtDebugMsg and not _IGNORED_QT_MESSAGES.search(text):
            self.record_failure(f"Qt: {re.sub(r'[0-9]+', '', text)[:60]}", f"{text}\n{_format_stack()}")


def _format_stack():
    return "".join(traceback.format_stack(limit=9)[:-2])
