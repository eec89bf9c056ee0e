"""The options of the table reader, and the ambiguities that they resolve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...messages import Message

type OptionValue = str | int


@dataclass(frozen=True)
class ReadOptions:
    """Settings that a file may not determine. Each field is also an option of `nablab fit`."""

    sheet: str | None = None
    encoding: str | None = None
    header: int | None = None  # the row number of the column names; 0 for none
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    century: int | None = None  # the first of the 100 years that two-digit years denote
    after_month: Literal["year", "day"] | None = None  # the meaning of 29 in Mar-29
    summary_rows: Literal["skip", "keep"] | None = None
    comment_rows: Literal["skip", "keep"] | None = None


@dataclass(frozen=True, eq=False)
class Ambiguity:
    """Input with several interpretations. `option` names the field of `ReadOptions` that selects one of `choices`."""

    option: str
    subject: object  # the cell, or the row numbers
    row: int | None
    choices: Mapping[OptionValue, Message | str]  # each value of the option, with its interpretation
    selected: OptionValue | None  # None while unresolved
    question_key: str = ""  # defaults to `option`

    def format_question(self, column_name: str = "") -> Message:
        key = self.question_key or self.option.replace("_", "-")
        return Message(f"tables.ambiguous-{key}", name=column_name, subject=self.subject)

    def format_flag(self, value: OptionValue) -> str:
        return f"--{self.option.replace('_', '-')} {value}"


def describe_row_choices() -> dict[OptionValue, Message | str]:
    return {"skip": Message("tables.as-no-data"), "keep": Message("tables.as-data")}


def abbreviate_row_numbers(row_numbers: list[int], max_count: int = 10) -> tuple[int | str, ...]:
    return (*row_numbers[:max_count], *["…"] * (len(row_numbers) > max_count))
