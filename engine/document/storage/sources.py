"""Serializes a table's source: as JSON rows if it is small, and as compressed columns if it is large."""

import base64
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import msgspec
import numpy as np
from msgspec import field

from ...data.file_io import ignore_progress
from ...data.table import TableSource, TextColumn, check_table_size, create_table_source
from ...messages import Message

_MAX_UNPACKED_CELL_COUNT = 10_000
_CHUNK_LENGTH = 1 << 18  # Values per chunk. Small enough for the GUI thread to repaint between chunks.

type CellCountCallback = Callable[[int], None]
_Count = Annotated[int, msgspec.Meta(ge=0)]
_RowNumber = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class CorruptFileError(Exception):
    """Not a `ValueError`, whose message the decoder would replace with its own."""

    def __init__(self, cause: str, **values: object) -> None:
        self.message = Message(f"storage.{cause}", **values)


# Each `name=` below is a file key, which stays the same when its field is renamed.
class _PackedColumns(msgspec.Struct):
    length: _Count = field(name="length")
    row_steps: list[msgspec.Raw] = field(name="row_steps")
    columns: list[list[msgspec.Raw]] = field(name="columns")


class _StoredText(msgspec.Struct):
    name: str = field(name="name")
    column_index: _Count = field(name="place")
    cells: tuple[str, ...] = field(name="cells", default=())
    length: _Count = field(name="length", default=0)
    chunks: tuple[msgspec.Raw, ...] = field(name="chunks", default=())


class StoredSource(msgspec.Struct):
    names: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = field(name="names")
    units: tuple[str, ...] = field(name="units", default=())
    rows: tuple[tuple[float | None, ...], ...] = field(name="rows", default=())
    row_numbers: tuple[_RowNumber, ...] | None = field(name="row_numbers", default=None)
    packed: _PackedColumns | None = field(name="packed", default=None)
    texts: tuple[_StoredText, ...] = field(name="texts", default=())
    rounded_columns: tuple[_Count, ...] = field(name="rounded_columns", default=())

    @property
    def length(self) -> int:
        return self.packed.length if self.packed else len(self.rows)

    @property
    def cell_count(self) -> int:
        """Eight bytes of text count as a cell."""
        return self.length * len(self.names) + sum(text.length for text in self.texts) // 8


def pack_source(source: TableSource, advance: CellCountCallback) -> dict[str, object]:
    """Return the JSON object of a `StoredSource`. Columns are compressed lazily, as they are written."""
    stored: dict[str, object] = {"names": source.names}
    if any(source.units):
        stored["units"] = source.units
    if source.rounded_columns:
        stored["rounded_columns"] = sorted(source.rounded_columns)
    is_large = len(source) * len(source.names) > _MAX_UNPACKED_CELL_COUNT
    if source.text_columns:
        stored["texts"] = [_pack_text(column, is_large) for column in source.text_columns]
    if is_large:
        row_steps = np.diff(source.row_numbers, prepend=np.int32(0)).astype("<i4")
        columns = [_compress_array(column.astype("<f8", copy=False), advance) for column in source.columns]
        packed = {"length": len(source), "row_steps": _compress_array(row_steps), "columns": columns}
        return stored | {"packed": packed}
    stored["rows"] = [list(map(_to_json_number, row)) for row in source.columns.T.tolist()]
    if not np.array_equal(source.row_numbers, np.arange(1, len(source) + 1)):
        stored["row_numbers"] = source.row_numbers.tolist()
    return stored


def unpack_source(stored: StoredSource, advance: CellCountCallback) -> TableSource:
    """Raises `CorruptFileError` if the fields of `stored` are inconsistent."""
    column_count = len(stored.names)
    check_table_size(stored.length, column_count)
    if len(stored.units) not in (0, column_count) or max(stored.rounded_columns, default=0) >= column_count:
        raise CorruptFileError("uneven-table")
    texts = [_unpack_text(text, stored) for text in stored.texts]
    if packed := stored.packed:
        if len(packed.columns) != column_count:
            raise CorruptFileError("uneven-table")
        columns, row_steps = np.empty((column_count, packed.length), "<f8"), np.empty(packed.length, "<i4")
        for chunks, column in zip(packed.columns, columns, strict=True):
            _decompress_array(chunks, column, advance)
            if np.isinf(column).any():
                raise CorruptFileError("bad-column")
        _decompress_array(packed.row_steps, row_steps)
        return create_table_source(
            stored.names, columns, np.cumsum(row_steps, dtype=np.int32), stored.units, texts, stored.rounded_columns
        )
    if any(len(row) != column_count for row in stored.rows):
        raise CorruptFileError("uneven-table")
    if stored.row_numbers is not None and len(stored.row_numbers) != len(stored.rows):
        raise CorruptFileError("uneven-table")
    numbers = np.array(stored.rows, dtype=np.float64).reshape(-1, column_count)
    return create_table_source(stored.names, numbers.T, stored.row_numbers, stored.units, texts, stored.rounded_columns)


def _pack_text(column: TextColumn, is_large: bool) -> dict[str, object]:
    stored: dict[str, object] = {"name": column.name, "place": column.insert_index}
    if is_large:
        return stored | {
            "length": len(column.encoded_cells),
            "chunks": _compress_array(np.frombuffer(column.encoded_cells, np.uint8)),
        }
    return stored | {"cells": column.decode_cells()}


def _unpack_text(text: _StoredText, source: StoredSource) -> TextColumn:
    joined = np.empty(text.length, np.uint8)
    _decompress_array(text.chunks, joined)
    column = TextColumn.from_cells(text.name, text.column_index, text.cells)
    column = column if text.cells else column._replace(encoded_cells=joined.tobytes())
    if column.encoded_cells.count(0) + 1 != source.length or text.column_index > len(source.names):
        raise CorruptFileError("uneven-table")
    return column


def _to_json_number(number: float) -> float | None:
    if math.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _compress_array(values: np.ndarray, advance: CellCountCallback = ignore_progress) -> Iterator[bytes]:
    for start in range(0, len(values), _CHUNK_LENGTH):
        chunk = values[start : start + _CHUNK_LENGTH]
        yield base64.b64encode(zlib.compress(chunk.data, level=1))
        advance(len(chunk))


def _decompress_array(
    chunks: Sequence[msgspec.Raw], output: np.ndarray, advance: CellCountCallback = ignore_progress
) -> None:
    output_slices = [output[start : start + _CHUNK_LENGTH] for start in range(0, len(output), _CHUNK_LENGTH)]
    if len(chunks) != len(output_slices):
        raise CorruptFileError("wrong-length")
    pool = ThreadPoolExecutor(2)
    try:
        for value_count in pool.map(_decompress_chunk, chunks, output_slices):
            advance(value_count)
    finally:
        pool.shutdown(cancel_futures=True)


def _decompress_chunk(chunk: msgspec.Raw, output_slice: np.ndarray) -> int:
    decompressor = zlib.decompressobj()
    try:
        data = decompressor.decompress(msgspec.json.decode(chunk, type=bytes), output_slice.nbytes + 1)
    except (zlib.error, msgspec.ValidationError) as error:
        raise CorruptFileError("bad-column") from error
    if len(data) != output_slice.nbytes or not decompressor.eof:
        raise CorruptFileError("wrong-length")
    output_slice[:] = np.frombuffer(data, dtype=output_slice.dtype)
    return len(output_slice)
