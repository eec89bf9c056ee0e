"""Autosaves unsaved changes, and offers to recover them after an abnormal exit.

Each window has its own slot and holds its lock until it closes. A slot whose lock can be acquired is an orphan.
"""

import json
import os
import threading
import time
from contextlib import suppress
from dataclasses import astuple
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer
from PySide6.QtWidgets import QMainWindow

from engine.data.file_io import write_atomically
from engine.document.lecture import LECTURE_SUFFIX, Lecture
from engine.errors import NablabError
from engine.messages import Message
from gui.core.jobs import Progress
from gui.core.mouse import is_dragging
from gui.core.store import Store
from gui.files.banner import Banner, capture_outcome
from gui.files.dialogs import ButtonCallbacks, PromptDialog
from gui.files.lecture_file import FileOrigin, LectureFile
lazy from engine.document.storage import save_lecture

_MIN_INTERVAL_MS = 2000
_MAX_RETRY_INTERVAL_MS = 16_000
_INTERVAL_FACTOR = 10  # The interval is at least this multiple of the last autosave's duration, to limit CPU use.


def get_data_directory() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))


class _AutosaveSlot:
    def __init__(self, path: Path) -> None:
        self.path, self._origin_path = path, path.with_suffix(".origin")
        self._write_lock = threading.Lock()
        self.lock = QLockFile(str(path.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)  # The lock is stale only when its process has exited, never by age.

    def read_origin(self) -> FileOrigin | None:
        with suppress(OSError, ValueError, TypeError):
            path, signature = json.loads(self._origin_path.read_bytes())
            return FileOrigin(str(path), signature and tuple(signature))
        return None

    def write(self, lecture: Lecture, origin: FileOrigin | None, progress: Progress) -> float:
        """Save `lecture` on a worker thread, and return the duration in seconds."""
        start_time = time.monotonic()
        with self._write_lock:
            progress(0)
            write_atomically(self._origin_path, [json.dumps(origin and astuple(origin)).encode()])
            save_lecture(lecture, self.path, progress, is_trusted=True)
        return time.monotonic() - start_time

    def delete_files(self) -> None:
        with self._write_lock, suppress(OSError):
            for path in (self.path, self._origin_path, *self.path.parent.glob(f".{self.path.stem}.*.tmp")):
                path.unlink(missing_ok=True)


class AutosaveManager(QObject):
    def __init__(self, window: QMainWindow, store: Store, file: LectureFile) -> None:
        super().__init__(window)
        self._window, self._store, self._file = window, store, file
        self._directory = get_data_directory() / "recovery"
        self._slot = _AutosaveSlot(self._directory / f"{os.urandom(8).hex()}{LECTURE_SUFFIX}")
        self._autosaved_lecture: Lecture | None = None
        self._is_started = self._is_writing = self._is_failing = self._is_slot_used = False
        self._timer = QTimer(self, singleShot=True, interval=_MIN_INTERVAL_MS)
        self._timer.timeout.connect(self._save_unless_dragging)
        store.changed.connect(self._schedule_autosave)
        file.changes_resolved.connect(self._clear_autosave)

    def start(self) -> None:
        self._is_started = True
        self._offer_orphan()

    def stop(self) -> None:
        self._is_started = False
        self._clear_autosave()

    def save_now(self) -> None:
        if (
            not self._is_started
            or not self._file.is_modified
            or self._is_writing
            or self._autosaved_lecture is self._store.lecture
        ):
            return
        self._lock_slot()
        self._autosaved_lecture, self._is_writing, self._is_slot_used = self._store.lecture, True, True
        work = partial(self._slot.write, self._autosaved_lecture, self._file.origin)
        self._store.jobs.submit(id(self), lambda report: capture_outcome(work, report), self._finish_autosave)

    def offer_recovery(self) -> None:
        if not self._offer_orphan():
            self._store.notify(Message("files.nothing-to-recover"))

    def _lock_slot(self) -> None:
        with suppress(OSError):
            self._directory.mkdir(parents=True, exist_ok=True)
        if not self._slot.lock.isLocked():
            self._slot.lock.tryLock(0)

    def _schedule_autosave(self) -> None:
        if not self._is_started or self._timer.isActive():
            return
        if self._file.is_modified and self._autosaved_lecture is not self._store.lecture:
            self._timer.start()
        elif not self._file.is_modified and self._is_slot_used:  # Undo has restored the saved state.
            self._clear_autosave()

    def _save_unless_dragging(self) -> None:
        if is_dragging():
            self._timer.start()
        else:
            self.save_now()

    def _finish_autosave(self, outcome: float | Exception) -> None:
        """`outcome` is the duration in seconds, or the error. A failure is reported once, and retried with backoff."""
        was_failing, self._is_failing, self._is_writing = self._is_failing, isinstance(outcome, Exception), False
        if isinstance(outcome, Exception):
            self._autosaved_lecture = None
            self._timer.setInterval(min(2 * self._timer.interval(), _MAX_RETRY_INTERVAL_MS))
        else:
            self._timer.setInterval(max(_MIN_INTERVAL_MS, round(1000 * _INTERVAL_FACTOR * outcome)))
        self._schedule_autosave()
        if isinstance(outcome, NablabError) and not was_failing:
            self._store.notify(Message("files.no-autosave", cause=outcome.message))
        elif isinstance(outcome, Exception) and not was_failing:
            raise outcome

    def _clear_autosave(self) -> None:
        self._timer.stop()
        self._timer.setInterval(_MIN_INTERVAL_MS)
        self._store.jobs.cancel(id(self))
        if self._is_slot_used:
            self._slot.delete_files()
        self._slot.lock.unlock()
        self._autosaved_lecture, self._is_writing, self._is_slot_used = None, False, False

    def _offer_orphan(self) -> bool:
        """Offer the newest orphan, holding its lock so that no other window offers it. Return False if none."""
        candidates = []
        for path in self._directory.glob(f"*{LECTURE_SUFFIX}"):
            with suppress(OSError):
                candidates.append((path.stat().st_mtime, path))
        for modified_time, path in sorted(candidates, reverse=True):
            slot = _AutosaveSlot(path)
            if path != self._slot.path and slot.lock.tryLock(0):
                name = Path(origin.path).stem if (origin := slot.read_origin()) else Message("files.untitled")
                message = Message(
                    "files.orphan", name=name, time=f"{datetime.fromtimestamp(modified_time):%Y-%m-%d %H:%M}"
                )
                answers: ButtonCallbacks = {
                    "discard": partial(self._discard_orphan, slot),
                    "later": slot.lock.unlock,
                    "recover-it": partial(self._recover_orphan, slot),
                }
                Banner(self._window, self._store, message, answers)
                return True
        return False

    def _discard_orphan(self, slot: _AutosaveSlot) -> None:
        def delete_orphan() -> None:
            if slot.lock.tryLock(0):
                slot.delete_files()
                slot.lock.unlock()
            self._offer_orphan()

        slot.lock.unlock()
        answers = {"discard": delete_orphan, "cancel": None}
        PromptDialog(self._window, Message("files.ask-discard"), Message("files.discard-why"), answers)

    def _recover_orphan(self, slot: _AutosaveSlot) -> None:
        def on_loaded(lecture: Lecture, _: FileOrigin) -> None:
            self._clear_autosave()
            self._file.set_lecture(lecture, slot.read_origin(), saved=False)
            # The orphan becomes this window's slot, so that a copy is on disk at all times.
            if slot.lock.tryLock(0):
                self._slot, self._autosaved_lecture, self._is_slot_used = slot, lecture, True
            self._offer_orphan()

        slot.lock.unlock()
        self._file.load(slot.path, on_loaded, self._file.create_error_handler("cannot-recover"))
