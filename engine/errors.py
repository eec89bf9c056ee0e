"""User-facing errors."""

from typing import ClassVar, Literal, Self

from .messages import Message, translate

type ErrorKind = Literal["syntax", "shape", "undefined", "limit", "file"]


class NablabError(Exception):
    """Invalid input. `line` and `column` count from 1, and `length` is the number of invalid characters."""

    kind: ClassVar[ErrorKind]  # Printed by the command line.

    def __init__(self, message: Message, line: int | None = None, column: int | None = None, length: int = 1) -> None:
        super().__init__(message)
        self.message, self.line, self.column, self.length = message, line, column, length

    def __str__(self) -> str:
        return translate(self.message)

    def with_position(self, line: int | None, column: int | None = None, length: int = 1) -> Self:
        return type(self)(self.message, line, column, length)


class ParseError(NablabError):
    """A formula or an argument is malformed, ambiguous or unsupported."""

    kind = "syntax"


class ShapeError(NablabError):
    """The shapes of operands are incompatible."""

    kind = "shape"


class UndefinedValueError(NablabError):
    """A value is undefined, such as the inverse of a singular matrix."""

    kind = "undefined"


class LimitExceededError(NablabError):
    """The input exceeds a documented limit."""

    kind = "limit"


class FileError(NablabError):
    """A file cannot be read, parsed or written."""

    kind = "file"


ERROR_TYPES = {
    error_type.kind: error_type
    for error_type in (ParseError, ShapeError, UndefinedValueError, LimitExceededError, FileError)
}
