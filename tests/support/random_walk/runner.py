"""A seeded random walk through the real window: `python -m tests.support.random_walk.runner --actions 50000 --seed 1`.

An action is one click, drag, wheel event, key, paste or typed value. The walk consists of sessions, each with its own
seed, so that `--seed S --actions 1` replays a failed session, as closely as background jobs allow. A session
ends by undoing and redoing everything, saving, and reopening the file in a new window.
A hang or a crash prints every thread's stack and ends the process.
"""

import argparse
import faulthandler
import os
import random
import sys
import time
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QStandardPaths, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)
from shiboken6 import isValid

from engine.analysis.claim_evaluation import evaluate_claim
from engine.document.lecture import Lecture
from engine.errors import NablabError
from engine.messages import LANGUAGES
from gui.app.launch import start_qt, tune_interpreter
from gui.app.main_window import MainWindow
from gui.core.preferences import Preferences
from gui.core.theme import THEMES
from gui.panels.base import Panel
from gui.plotting.canvas import Canvas
from gui.scenes.dialogs import LocalizedTextDialog
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.workspaces.identities.controller import get_operands
from gui.workspaces.registry import WORKSPACES
from tests.support.random_walk.actions import RandomUser
from tests.support.random_walk.inputs import generate_lecture
from tests.support.random_walk.invariants import NON_FINITE_PATTERN, FailureRecorder

ACTIONS_PER_SESSION = 400
HANG_TIMEOUT_SECONDS = 90
_ACTION_TIMEOUT_SECONDS = 0.03  # Maximum wait for background jobs between actions.
_POLL_INTERVAL_SECONDS = 0.13


class RandomSession:
    def __init__(self, seed, failures, directory):
        self.rng, self.failures, self.directory = random.Random(seed), failures, directory
        self.actions, self.slowest_action = 0, (0, "")
        failures.seed = seed
        failures.recent_actions.clear()
        self._open_window(Preferences(self.rng.choice(list(THEMES)), 1.0, self.rng.choice(LANGUAGES)), (1024, 600))
        self.window.files.open_copy(generate_lecture(self.rng))
        self.wait_until_idle()

    def run_actions(self):
        while self.actions < ACTIONS_PER_SESSION:
            input_window, start_time = self.user.get_input_window(), time.thread_time()
            try:
                for action in self.user.choose_action():
                    self.actions += 1
                    self.failures.recent_actions.append(f"  {self.actions}. {action[:400]}")
                    self.wait_until_idle(_ACTION_TIMEOUT_SECONDS)
                    self.slowest_action = max(self.slowest_action, (time.thread_time() - start_time, action))
                    start_time = time.thread_time()
                    if self.user.get_input_window() is not input_window:
                        break
            except RuntimeError as error:  # The action's target widget was deleted.
                if "already deleted" not in str(error):
                    raise
            # A non-numeric cell is copied for numpy as np.nan. Respell it, since pasted it is user input.
            if NON_FINITE_PATTERN.search(copied := QApplication.clipboard().text()):
                QApplication.clipboard().setText(NON_FINITE_PATTERN.sub("nAn", copied))
            for field in self.window.findChildren(QLineEdit):
                self.failures.check_text(field.text())

    def check_invariants(self):
        self._reset_to_idle()
        self._check_undo()
        self._check_reopening()

    def close(self):
        self.window.files.lecture.set_lecture(Lecture())
        self.window.files.tables.close_after_export = False
        self.window.presenter.stop()
        self.wait_until_idle()
        if not self.window.close():
            self.failures.record_failure("the window refuses to close")
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def wait_until_idle(self, timeout=float("inf")):
        faulthandler.dump_traceback_later(HANG_TIMEOUT_SECONDS, exit=True)
        deadline, idle_count = time.monotonic() + timeout, 0
        while idle_count < 2 and (idle_count == 0 or time.monotonic() < deadline or not self.window.store.jobs.is_busy):
            QApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self.window.store.jobs.is_busy and time.monotonic() < deadline:
                idle_count = 0
                time.sleep(0.001)
            else:
                idle_count += 1

    def _open_window(self, preferences, size):
        self.window = MainWindow(preferences)
        self.user = RandomUser(self.window, self.rng, self.directory)
        self.start, load_lecture = self.window.store.lecture, self.window.store.load_lecture
        self.window.store.load_lecture = lambda lecture: (setattr(self, "start", lecture), load_lecture(lecture))
        self.window.resize(*size)
        self.window.show()
        self.window.files.recovery.start()

    def _reset_to_idle(self):
        self.wait_until_idle()
        while (input_window := self.user.get_input_window()) is not self.window:
            if isinstance(input_window, LocalizedTextDialog):  # `close` would ask about its unsaved text
                input_window.done(QDialog.DialogCode.Rejected)
            else:
                input_window.close()
            self.wait_until_idle()
        self.window.presenter.stop()
        self.window.activateWindow()
        self.wait_until_idle()  # An editor receives FocusOut only in an active window.
        self.window.setFocus()
        before = None
        while before is not self.window.store.lecture:  # A camera animation or a descent may be running.
            before = self.window.store.lecture
            time.sleep(_POLL_INTERVAL_SECONDS)
            self.wait_until_idle()

    def _check_undo(self):
        """Navigation is not an edit, so an initial state may have moved between the lecture and its drafts."""
        store, step_count = self.window.store, len(self.window.store.history.past)
        final_lecture = store.lecture
        self._trigger_action("undo", step_count)
        if _strip_unstored_state(store.lecture) != _strip_unstored_state(self.start):
            self.failures.record_failure("undo does not restore the scenes")
        initial_contents = list(map(_get_edited_content, self.start.list_stages()))
        for stage in store.lecture.list_stages():
            if _get_edited_content(stage) not in initial_contents:
                self.failures.record_failure(
                    "undo leaves an edit", _format_difference(*map(_get_edited_content, (self.start.stage, stage)))
                )
        self._trigger_action("redo", step_count)
        if store.lecture != final_lecture:
            self.failures.record_failure(
                "redo does not return to the end",
                _format_difference(_get_stored_fields(final_lecture), _get_stored_fields(store.lecture)),
            )
        self._trigger_action("undo", self.rng.choice((0, self.rng.randint(0, step_count))))

    def _trigger_action(self, name, count):
        for _ in range(count):
            self.window.findChild(QAction, name).trigger()
        self.wait_until_idle()

    def _check_reopening(self):
        path = self.directory / "reopened.nablab"
        path.unlink(missing_ok=True)
        self.window.findChild(QAction, "save-as").trigger()
        self.wait_until_idle()
        assert isinstance(self.user.get_input_window(), QFileDialog)
        next(self.user.choose_file(self.user.get_input_window(), path))
        before, lecture = self._capture_texts(), self.window.store.lecture
        preferences, size = self.window.preferences, self.window.size().toTuple()
        self.close()
        self._open_window(preferences, size)
        self.window.files.open_path(path)
        after, reopened = self._capture_texts(), self.window.store.lecture
        if _get_stored_fields(reopened) != _get_stored_fields(lecture):
            self.failures.record_failure(
                "the reopened lecture differs",
                _format_difference(_get_stored_fields(lecture), _get_stored_fields(reopened)),
            )
        for name in before.keys() | after.keys():
            if before.get(name, []) not in (None, after.get(name, [])):
                self.failures.record_failure(
                    f"reopened, {name} differs", _format_difference(before.get(name, []), after.get(name, []))
                )

    def _capture_texts(self):
        """Return the texts of each panel of each workspace, or None for a panel with invalid input."""
        self._reset_to_idle()
        store, texts_by_panel = self.window.store, {}
        store.is_strip_collapsed = False  # Not saved, and the panel height decides whether the credit is visible.
        initial_workspace, enlarged = store.stage.workspace, store.stage.enlarged_panel
        for workspace in sorted(WORKSPACES, key=lambda candidate: candidate == initial_workspace):
            store.set_selection(None)
            store.set_hover(None)
            store.update_view_state(workspace=workspace, enlarged_panel=enlarged * (workspace == initial_workspace))
            for _ in range(5):  # A resize propagates one layout level per event loop iteration.
                self.wait_until_idle()
            if workspace == "identities" and _has_invalid_claim(store):
                continue
            for panel in self.window.findChildren(Panel):
                if panel.isVisible():
                    panel.grab()  # Forces painting of a panel that is scrolled out of view.
                    has_invalid_input = any(
                        field.isModified() for field in panel.findChildren(QLineEdit) if field.isVisible()
                    )
                    widgets = panel.findChildren(QWidget)
                    texts = sorted(
                        (type(widget).__name__, text) for widget in widgets if (text := _get_widget_text(widget))
                    )
                    texts_by_panel[f"{workspace} {panel.name}"] = None if has_invalid_input else texts
        return texts_by_panel


def _has_invalid_claim(store):
    """With an invalid formula or cell, the panels show their last valid content, which is not saved."""
    try:
        evaluate_claim(store.stage.claim.text, get_operands(store))
    except NablabError:
        return True
    return False


def _get_widget_text(widget):
    if not widget.isVisible() or (isinstance(widget, FormulaView) and widget.is_dimmed):
        return ""
    if isinstance(widget, FormulaView | Label):
        return widget.box.get_accessible_text()
    if isinstance(widget, QAbstractButton):
        return f"{widget.text()} {widget.isChecked()} {widget.isEnabled()}"
    if isinstance(widget, Canvas):  # Excludes labels, whose visibility depends on the free space.
        return " ".join(box.get_accessible_text() for box in widget.context.described_boxes) if widget.context else ""
    readers = {QLineEdit: QLineEdit.text, QPlainTextEdit: QPlainTextEdit.toPlainText}
    return next((read(widget) for kind, read in readers.items() if isinstance(widget, kind)), "")


def _get_edited_content(stage):
    """Return the fields that only an edit may change: not the workspace, cameras or reveal state."""
    regression = stage.regression
    descent = replace(regression.descent, steps=0)
    normalised = replace(regression, cameras=(), ranges=(), shown=regression.shown - {"fit"}, descent=descent)
    return [stage.matrices, stage.claim.text, stage.worksheet.text, stage.worksheet.is_linked, normalised]


def _strip_unstored_state(lecture):
    scenes = tuple(replace(scene, draft=None) for scene in lecture.scenes)
    return replace(lecture, stage=None, current=None, scenes=scenes, detached_drafts=())


def _get_stored_fields(lecture):
    """A table is compared by its cells, since a reopened one has a new source."""
    parts = [lecture.title, lecture.summary, lecture.current]
    parts += [replace(scene, stage=None, draft=bool(scene.draft)) for scene in lecture.scenes]
    for stage in lecture.list_stages():
        table = stage.regression.table
        parts += [getattr(stage, field.name) for field in fields(stage) if field.name != "regression"]
        parts += [getattr(stage.regression, field.name) for field in fields(stage.regression) if field.name != "table"]
        parts += [table.names, list(filter(None, map(table.get_cells, range(table.end_index))))]
    return list(enumerate(parts))


def _format_difference(before, after):
    sides = (("was", before, after), ("now", after, before))
    unique_parts = ((side, [part for part in own if part not in other]) for side, own, other in sides)
    return "\n".join(f"{side}: {part!r:.700}" for side, parts in unique_parts for part in parts[:4])


def _close_message_box():
    """A message box runs a nested event loop, which would block the walk."""
    if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
        box.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=50_000, help=f"minimum count; {ACTIONS_PER_SESSION} per session")
    parser.add_argument("--seed", type=int, default=1, help="seed of the first session; incremented per session")
    options = parser.parse_args()
    faulthandler.enable()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as home:
        os.environ["HOME"] = home
        QStandardPaths.setTestModeEnabled(True)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        application, failures, actions, seed = start_qt("en"), FailureRecorder(), 0, options.seed
        QTimer(application, interval=200, timeout=_close_message_box).start()
        tune_interpreter()
        while actions < options.actions:
            (directory := Path(home, str(seed))).mkdir()
            session = RandomSession(seed, failures, directory)
            try:
                session.run_actions()
                session.check_invariants()
            except Exception as error:
                failures.record_exception(error)
            if isValid(session.window):
                session.close()
            actions, seed = actions + session.actions, seed + 1
            slowest = "the slowest took {:.1f} s: {:.80}".format(*session.slowest_action)
            print(f"seed {seed - 1}: {actions} actions, {failures.counts.total()} faults; {slowest}", flush=True)
    return bool(failures.counts)


if __name__ == "__main__":
    sys.exit(main())
