"""Input limits. Exceeding one raises `LimitExceededError`."""

from ..errors import LimitExceededError, NablabError
from ..messages import Message

MAX_FORMULA_LENGTH = 10_000
MAX_TABLE_LENGTH = 200_000  # For a definition that contains only numbers.
MAX_LINE_COUNT = 5_000
MAX_NESTING_DEPTH = 100
MAX_POWER = 1_000
MAX_DERIVATIVE_ORDER = 6
MAX_SIZE = 1_000
MAX_TREE_DEPTH = 2_500  # Each bracket adds a few levels, and a gradient is a few times deeper than its formula.
MAX_NODE_COUNT = 20_000  # In one function to differentiate.
MAX_INTERMEDIATE_ENTRY_COUNT = 20_000_000  # In one value, including its index axes.


def create_limit_exceeded_error(limit_name: str, limit: int) -> NablabError:
    return LimitExceededError(Message(f"algebra.limit-{limit_name}", limit=f"{limit:,}"))
