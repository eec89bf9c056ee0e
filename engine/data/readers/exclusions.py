"""Rows below the header that are not data: footnotes, comments and summary rows."""

from collections.abc import Sequence
from itertools import accumulate, takewhile

import numpy as np

from ...messages import Message
from .blocks import RowBlock
from .cells import TEXT, parse_cell
from .column_types import ParsedColumn, infer_columns
from .layout import TAIL_ROW_COUNT, TableLayout, TextRow, get_nonempty_cells, is_ignorable_row
from .options import Ambiguity, ReadOptions, abbreviate_row_numbers, describe_row_choices
from .summary_rows import find_summary_rows


class DataRows:
    """The columns of `blocks` without the rows that are not data, with the notes and ambiguities that this raises."""

    def __init__(self, blocks: Sequence[RowBlock], layout: TableLayout, options: ReadOptions) -> None:
        self._blocks, self._layout, self._options = blocks, layout, options
        self._starts = list(accumulate((block.input_row_count for block in blocks[:-1]), initial=layout.start + 1))
        self.notes: list[Message] = []
        self.ambiguities: list[Ambiguity] = []
        self._drop_footnotes()
        self._infer_columns()
        self._drop_comments()
        self._drop_summaries()

    def get_rounded_cells(self, column_index: int) -> dict[int, str]:
        """Return the column's cells that a float rounds, by row index."""
        cells = {
            start + row: cell
            for block, start in zip(self._blocks, self._starts, strict=True)
            for row, cell in (block.rounded_cells or {}).get(column_index, {}).items()
        }
        return self._key_by_index(cells)

    def _key_by_index(self, by_row_number: dict[int, str]) -> dict[int, str]:
        indices = np.flatnonzero(np.isin(self.row_numbers, list(by_row_number))).tolist() if by_row_number else []
        return {index: by_row_number[int(self.row_numbers[index])] for index in indices}

    def _infer_columns(self) -> None:
        parts = [block.row_indices + np.int32(start) for block, start in zip(self._blocks, self._starts, strict=True)]
        self.row_numbers: np.ndarray = np.concatenate(parts)
        names, separator = self._layout.names, self._layout.separator
        self.columns: list[ParsedColumn] = infer_columns(
            self._blocks, names, self.row_numbers, separator, self._options
        )

    def _drop_rows(self, row_numbers: list[int]) -> None:
        for block, start in zip(self._blocks, self._starts, strict=True):
            block.drop_rows(np.array(row_numbers) - start)

    def _drop_footnotes(self) -> None:
        tail = [row for block in self._blocks for row in block.tail][-TAIL_ROW_COUNT:]
        footer = list(takewhile(lambda row: is_ignorable_row(row) or _is_footnote(row), reversed(tail)))
        last_row_number = self._starts[-1] + self._blocks[-1].input_row_count - 1
        if row_numbers := [last_row_number - offset for offset, row in enumerate(footer) if not is_ignorable_row(row)]:
            for block, start in zip(self._blocks, self._starts, strict=True):
                block.text_rows.setdefault(0, set()).update(number - start for number in row_numbers)
            self._drop_rows(row_numbers)
            self.notes.append(Message("tables.footer", row=row_numbers[-1]))

    def _drop_comments(self) -> None:
        """A comment mark before values starts a label if the first column holds labels, as in "% fat,5,11"."""
        blocks = zip(self._blocks, self._starts, strict=True)
        marked = self._key_by_index({start + row: "" for block, start in blocks for row in block.comment_marked_rows})
        if not (row_numbers := self.row_numbers[list(marked)].tolist()):
            return
        action = self._options.comment_rows or ("keep" if self.columns[0].kind == "text" else "skip")
        abbreviated = abbreviate_row_numbers(row_numbers)
        self.ambiguities.append(Ambiguity("comment_rows", abbreviated, row_numbers[0], describe_row_choices(), action))
        if action == "skip":
            self._drop_rows(row_numbers)
            self._infer_columns()

    def _drop_summaries(self) -> None:
        blocks = zip(self._blocks, self._starts, strict=True)
        labels = {start + row: statistic for block, start in blocks for row, statistic in block.summary_labels.items()}
        numbers = [column.values for column in self.columns if column.kind == "number" and column.values is not None]
        has_text = any(column.kind == "text" for column in self.columns)
        summary_rows = find_summary_rows(self._key_by_index(labels), numbers, has_text=has_text)
        confirmed, unresolved, contradicted = (self.row_numbers[indices].tolist() for indices in summary_rows)
        action = self._options.summary_rows
        # The option applies to the uncertain rows. It overrides the confirmed rows only if none is uncertain.
        if uncertain := sorted(unresolved + contradicted):
            selected, key = action or (None if unresolved else "keep"), "summary-rows"
            if confirmed:
                self.notes.append(Message("tables.subtotals", rows=abbreviate_row_numbers(confirmed)))
        elif confirmed:
            uncertain, confirmed, selected, key = confirmed, [], action or "skip", "confirmed-summary-rows"
        else:
            return
        abbreviated = abbreviate_row_numbers(uncertain)
        self.ambiguities.append(
            Ambiguity("summary_rows", abbreviated, uncertain[0], describe_row_choices(), selected, key)
        )
        if dropped := confirmed + uncertain * (selected == "skip"):
            self._drop_rows(dropped)
            self._infer_columns()


def _is_footnote(row: TextRow) -> bool:
    return len(get_nonempty_cells(row)) == 1 and parse_cell(row[0]).form == TEXT
