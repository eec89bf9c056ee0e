"""Accessors for the default column selection of a `TableReadResult`."""

from engine.data.readers.column_selection import select_columns
from engine.messages import translate


def get_used_columns(result, **names):
    selection = select_columns(result, **names)
    return [result.table.source.columns[index].tolist() for index in (*selection.x_indices, selection.y_index)]


def get_notes(result):
    return " ".join(map(translate, select_columns(result).notes))
