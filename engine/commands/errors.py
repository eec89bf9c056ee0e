"""Errors as the command line prints them."""

import textwrap
from dataclasses import dataclass

from ..errors import NablabError
from ..messages import Language, Message, translate
from .result import Result

INPUT_ERROR_EXIT_CODE = 2
INTERNAL_ERROR_EXIT_CODE = 4
_MAX_CAUSE_LENGTH = 300


@dataclass(frozen=True, kw_only=True)
class ErrorResult(Result):
    OPTIONAL_KEYS = ("line",)

    error: dict[str, str | int]
    line: int | None = None


def describe_input_error(error: NablabError, language: Language, *, is_worksheet: bool = False) -> ErrorResult:
    position = {key: value for key, value in (("line", error.line), ("column", error.column)) if value is not None}
    message = (
        Message(f"commands.at-{'-'.join(position)}", cause=error.message, **position) if position else error.message
    )
    return ErrorResult(
        error={"kind": error.kind, "message": translate(error.message, language), **position},
        line=error.line if is_worksheet else None,
        display_text=f"nablab: {translate(message, language)}",
        exit_code=INPUT_ERROR_EXIT_CODE,
    )


def describe_internal_error(error: BaseException, language: Language) -> ErrorResult:
    cause = textwrap.shorten(f"{type(error).__name__}: {error}", _MAX_CAUSE_LENGTH, placeholder="…").rstrip(":")
    key = "commands.out-of-memory" if isinstance(error, MemoryError) else "commands.internal-error"
    message = translate(Message(key, cause=cause), language)
    return ErrorResult(
        error={"kind": "internal", "message": message},
        display_text=f"nablab: {message}",
        exit_code=INTERNAL_ERROR_EXIT_CODE,
    )
