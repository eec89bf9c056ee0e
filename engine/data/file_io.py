"""File input and atomic file output that raise `FileError` with the cause of a failure."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from ..errors import FileError
from ..messages import Message

type ProgressCallback = Callable[[float], object]  # Receives the completed fraction, in [0, 1]. It may raise to cancel.

_READ_ERROR_KEYS = {errno.ENOENT: "not-found", errno.EACCES: "not-readable"}
_WRITE_ERROR_KEYS = {
    errno.ENOSPC: "full",
    errno.EDQUOT: "full",
    errno.EFBIG: "too-large",
    errno.EACCES: "read-only",
    errno.EPERM: "read-only",
    errno.EROFS: "read-only",
    errno.ENOENT: "no-folder",
    errno.EISDIR: "not-a-file",
}


def ignore_progress(fraction: float) -> None:
    """The default `ProgressCallback`."""


@contextmanager
def open_for_reading(path: Path) -> Iterator[BufferedReader]:
    try:
        # Opening a pipe or a device could block indefinitely.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise FileError(Message("disk.not-a-file", path=path))
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        message_key = _READ_ERROR_KEYS.get(error.errno or 0, "read-failed")
        raise FileError(Message(f"disk.{message_key}", path=path, cause=error.strerror)) from error


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Replace the content of `path` with `chunks`. After any failure, `path` has its old or its new content in full."""
    target_path = Path(os.path.realpath(path))
    temporary_path = target_path.parent / f".{target_path.name[:50]}.{os.urandom(4).hex()}.tmp"
    try:
        if target_path.exists() and not target_path.is_file():
            raise FileError(Message("disk.not-a-file", path=path))
        if target_path.exists() and not os.access(target_path, os.W_OK):
            raise FileError(Message("disk.read-only", path=path))
        with open(temporary_path, "xb") as file:
            with suppress(OSError):
                shutil.copymode(target_path, temporary_path)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary_path, target_path)
    except OSError as error:
        message_key = _WRITE_ERROR_KEYS.get(error.errno or 0, "write-failed")
        raise FileError(Message(f"disk.{message_key}", path=path, cause=error.strerror)) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()
