"""Errors that refer to a span of a statement."""

from ..algebra.limits import create_limit_exceeded_error
from ..errors import NablabError, ParseError
from ..messages import Message


class SpanError(Exception):
    """An error at offsets `start:end` of a statement's text."""

    def __init__(self, error: NablabError, start: int, end: int) -> None:
        self.error, self.start, self.end = error, start, end


def create_syntax_error(key: str, start: int, end: int, **values: object) -> SpanError:
    """`key` names a message in `notation.toml`."""
    return SpanError(ParseError(Message(f"notation.{key}", **values)), start, end)


def create_unsupported_error(feature: str, start: int, end: int, **values: object) -> SpanError:
    """Report valid mathematics that is outside the notation. `feature` names a `no-…` message in `notation.toml`."""
    return create_syntax_error(f"no-{feature}", start, end, **values)


def create_limit_error(quantity: str, limit: int, start: int, end: int) -> SpanError:
    return SpanError(create_limit_exceeded_error(quantity, limit), start, end)
