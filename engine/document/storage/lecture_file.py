"""Saves and loads a lecture file, and enforces its limits."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...data.file_io import ProgressCallback, ignore_progress, open_for_reading, write_atomically
from ...data.table import MAX_CELL_COUNT, Table, TableSource
from ...errors import FileError, LimitExceededError, NablabError
from ...messages import Message
from ..lecture import MAX_SCENES, Lecture
from .migrations import FORMAT_VERSION, migrate_lecture
from .schema import LECTURE_SCHEMA
from .sources import CorruptFileError, StoredSource, pack_source, unpack_source

_MAX_TOTAL_CELL_COUNT = 3 * MAX_CELL_COUNT  # in all the tables of a lecture
_MAX_FILE_BYTES = 4 << 30
_MAX_FORMULA_LENGTH = 30_000  # Characters. Laying out a much longer line would block the GUI thread.
_MAX_INLINE_OBJECT_LENGTH = 100


class _FileHeader(msgspec.Struct):
    """The keys that every format version has."""

    format: object = None
    version: object = None


class _Envelope(_FileHeader, kw_only=True):
    """`lecture` is decoded later, after the sources that it refers to."""

    lecture: msgspec.Raw
    sources: dict[str, StoredSource] = msgspec.field(default_factory=dict)


class _RawSceneList(msgspec.Struct):
    scenes: tuple[msgspec.Raw, ...] = ()


def save_lecture(
    lecture: Lecture, path: Path, progress: ProgressCallback = ignore_progress, *, is_trusted: bool = False
) -> None:
    """Write atomically. An existing file that fails to load is never replaced; `is_trusted` skips that check."""
    keys: dict[TableSource, str] = {}
    content = msgspec.to_builtins(
        lecture, order="deterministic", enc_hook=lambda source: keys.setdefault(source, f"data-{len(keys) + 1}")
    )
    cell_count = sum(source.nbytes // 8 for source in keys)
    _check_limits(len(lecture.scenes), cell_count)
    _check_formulas(lecture)
    if not is_trusted and path.is_file() and path.stat().st_size:
        try:
            load_lecture(path)
        except NablabError as error:
            raise FileError(Message("storage.not-replaced", cause=error.message)) from error
    advance = _ProgressCounter(cell_count, progress)
    sources = {key: pack_source(source, advance) for source, key in keys.items()}
    document = {
        "format": "nablab",
        "version": FORMAT_VERSION,
        "lecture": LECTURE_SCHEMA.to_file_keys(content),
        "sources": sources,
    }
    write_atomically(path, (text.encode(errors="replace") for text in _format_json(document, "\n", end="\n")))


def load_lecture(path: Path, progress: ProgressCallback = ignore_progress) -> Lecture:
    """Raises only `NablabError`, for any file that is not a complete lecture of a known version."""
    with open_for_reading(path) as file:
        prefix = file.peek(1)
        if not prefix.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            raise FileError(Message("storage.not-a-lecture" if prefix else "storage.empty", name=path.name))
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise LimitExceededError(Message("storage.too-much-data", limit=f"{_MAX_TOTAL_CELL_COUNT:,}"))
        file.seek(len(codecs.BOM_UTF8) * prefix.startswith(codecs.BOM_UTF8))
        data = file.read()
    try:
        return _decode_lecture(data, path.name, progress)
    except (CorruptFileError, msgspec.DecodeError, ValueError, RecursionError, ArithmeticError, LookupError) as error:
        raise FileError(
            Message("storage.damaged", name=path.name, cause=_describe_decode_error(error, data))
        ) from error


def _describe_decode_error(error: Exception, data: bytes) -> Message:
    """Extract only the location from `error`, since the decoder's messages are not translated."""
    if isinstance(error, CorruptFileError):
        return error.message
    error_text = str(error)
    if isinstance(error, msgspec.ValidationError):
        path_match = re.search(r"at `\$\.?([^`]*)`$", error_text)
        field_match = re.match(r"Object missing required field `(\w+)`|invalid ([a-z ]+) -", error_text)
        if segments := [
            segment
            for segment in (path_match and path_match[1], field_match and (field_match[1] or field_match[2]))
            if segment
        ]:
            return Message("storage.bad-value", place=LECTURE_SCHEMA.to_file_path(".".join(segments))[:200])
    elif "truncated" in error_text:
        return Message("storage.cut-short")
    elif offset_match := re.search(r"\(byte (\d+)\)$", error_text):
        return Message("storage.bad-line", line=data.count(b"\n", 0, int(offset_match[1])) + 1)
    return Message("storage.invalid")


def _decode_lecture(data: bytes, file_name: str, progress: ProgressCallback) -> Lecture:
    try:
        envelope = msgspec.json.decode(data, type=_Envelope)
    except msgspec.ValidationError:
        _check_header(msgspec.json.decode(data, type=_FileHeader), file_name)
        raise
    version = _check_header(envelope, file_name)
    stored_sources = envelope.sources
    cell_count = sum(source.cell_count for source in stored_sources.values())
    _check_limits(len(msgspec.json.decode(envelope.lecture, type=_RawSceneList).scenes), cell_count)
    advance = _ProgressCounter(cell_count, progress)
    sources = {key: unpack_source(source, advance) for key, source in stored_sources.items()}

    def find_source(_expected_type: type, key: object) -> TableSource:
        if not isinstance(key, str) or key not in sources:
            raise CorruptFileError("no-source")
        return sources[key]

    content = migrate_lecture(msgspec.json.decode(envelope.lecture, type=dict[str, object]), version)
    lecture = msgspec.convert(LECTURE_SCHEMA.to_field_names(content), Lecture, dec_hook=find_source)
    for stage in lecture.list_stages():
        _check_patches(stage.regression.table)
    _check_formulas(lecture)
    return lecture


def _check_header(header: _FileHeader, file_name: str) -> int:
    """Return the format version."""
    if header.format != "nablab":
        raise FileError(Message("storage.not-a-lecture", name=file_name))
    if type(header.version) is not int or header.version < 1:
        raise CorruptFileError("no-version")
    if header.version > FORMAT_VERSION:
        raise FileError(Message("storage.newer", name=file_name, version=header.version, known=FORMAT_VERSION))
    return header.version


def _check_limits(scene_count: int, cell_count: int) -> None:
    if scene_count > MAX_SCENES:
        raise LimitExceededError(Message("storage.too-many-scenes", count=f"{scene_count:,}", limit=f"{MAX_SCENES:,}"))
    if cell_count > _MAX_TOTAL_CELL_COUNT:
        raise LimitExceededError(Message("storage.too-much-data", limit=f"{_MAX_TOTAL_CELL_COUNT:,}"))


def _check_formulas(lecture: Lecture) -> None:
    """Also called on saving, so that every saved file can be loaded."""
    for stage in lecture.list_stages():
        answer = stage.exercise.answer if stage.exercise else ""
        if max(map(len, (stage.claim.text, answer, *stage.worksheet.text.split("\n")))) > _MAX_FORMULA_LENGTH:
            raise LimitExceededError(Message("storage.too-long", limit=f"{_MAX_FORMULA_LENGTH:,}"))


def _check_patches(table: Table) -> None:
    """Validated here, since validation in `Table` would run on every frame of a drag."""
    previous_row = -1
    for row, cells in table.patches:
        if not previous_row < row <= max(previous_row + 1, len(table.source)) or (
            cells is not None and len(cells) != len(table.names)
        ):
            raise CorruptFileError("bad-patch", row=row)
        previous_row = row


@dataclass
class _ProgressCounter:
    """Converts counts of processed cells to `Progress` fractions."""

    total: int
    progress: ProgressCallback
    completed: int = 0

    def __call__(self, cell_count: int) -> None:
        self.completed += cell_count
        self.progress(min(1, self.completed / max(1, self.total)))


def _format_json(value: object, newline: str, end: str = "") -> Iterator[str]:
    """Yield indented JSON with each matrix or table row on one line. Iterators are streamed."""
    if isinstance(value, dict):
        items = [(f'"{key}": ', item) for key, item in value.items()]
        is_flat = not any(isinstance(item, dict | list | tuple | Iterator) for item in value.values())
        brackets, entries = "{}", iter(items)
    elif isinstance(value, list | tuple | Iterator):
        is_flat = not isinstance(value, Iterator) and (
            not value or not isinstance(value[0], dict | list | tuple | Iterator)
        )
        brackets, entries = "[]", (("", item) for item in value)
    else:
        yield (f'"{value.decode()}"' if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False)) + end
        return
    if is_flat and (
        len(line := json.dumps(value, ensure_ascii=False, allow_nan=False)) < _MAX_INLINE_OBJECT_LENGTH
        or brackets == "[]"
    ):
        yield line + end
        return
    yield brackets[0]
    for index, (key_prefix, item) in enumerate(entries):
        yield f"{',' if index else ''}{newline}  {key_prefix}"
        yield from _format_json(item, newline + "  ")
    yield newline + brackets[1] + end
