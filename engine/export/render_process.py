"""Runs `nablab export` in a subprocess, which has its own theme and can be killed at any time."""

import atexit
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..data.file_io import ProgressCallback
from ..document.lecture import Lecture
from ..document.storage import save_lecture
from ..errors import (
    ERROR_TYPES,
    FileError,
)
from ..messages import Message
from ..paths import RESOURCE_DIRECTORY

_POLL_SECONDS = 0.03
_PERCENTAGE = re.compile(rb"^(\d+)%\s*$", re.MULTILINE)


def export_in_subprocess(lecture: Lecture, suffix: str, options: Sequence[str], progress: ProgressCallback) -> bytes:
    """Return the content of the exported file. This blocks, so call it from a background job."""
    try:
        with TemporaryDirectory(prefix="nablab-", ignore_cleanup_errors=True) as directory:
            source, output = Path(directory, "lecture.nablab"), Path(directory, f"export{suffix}")
            save_lecture(_strip_drafts(lecture), source, lambda _: progress(0))
            _run_command(
                ["export", str(source), "-o", str(output), "--json", "--progress", *options], Path(directory), progress
            )
            return output.read_bytes()
    except OSError as error:
        raise FileError(Message("export.stopped", cause=error.strerror)) from error


def _strip_drafts(lecture: Lecture) -> Lecture:
    """The command draws stored scenes only, so the tables of drafts need not be written."""
    return replace(lecture, scenes=tuple(replace(scene, draft=None) for scene in lecture.scenes), detached_drafts=())


def _run_command(arguments: list[str], directory: Path, progress: ProgressCallback) -> None:
    """Output is redirected to files, since non-blocking pipe reads are not portable."""
    program = (
        [sys.executable]
        if getattr(sys, "frozen", False)
        else [sys.executable, str(RESOURCE_DIRECTORY.parent / "main.py")]
    )
    stdout_path, stderr_path = directory / "answer", directory / "log"
    with stdout_path.open("wb") as stdout, stderr_path.open("wb") as stderr:
        child = subprocess.Popen(
            [*program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    atexit.register(child.kill)
    try:
        while not _wait_for_exit(child):
            progress(int([b"0", *_PERCENTAGE.findall(stderr_path.read_bytes())][-1]) / 100)
    finally:
        atexit.unregister(child.kill)
        child.kill()
        child.wait()
    if child.returncode and stdout_path.stat().st_size:
        error = json.loads(stdout_path.read_bytes())["error"]
        raise ERROR_TYPES.get(error["kind"], FileError)(Message("export.cause", cause=error["message"]))
    if child.returncode:
        last_line = stderr_path.read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
        raise FileError(Message("export.stopped", cause=f"{last_line[:300]} ({child.returncode})"))


def _wait_for_exit(child: subprocess.Popen[bytes]) -> bool:
    try:
        child.wait(_POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True
