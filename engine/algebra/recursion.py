"""Raises the interpreter's recursion limit while a recursive tree algorithm runs.

The parser, printers, evaluator, simplifier and checker take several frames for each level of a tree. The limit is one
setting for the whole process, so it is raised for the first call on any thread and restored after the last one.
"""

import sys
from collections.abc import Callable
from functools import wraps
from threading import RLock

from .limits import MAX_TREE_DEPTH

_RECURSION_LIMIT = 8 * MAX_TREE_DEPTH
_lock = RLock()
_active_call_count = 0
_outer_limit = 0


def allow_deep_recursion[**Parameters, Result](function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate the entry point of a recursive algorithm. A generator's body would run after the limit is restored."""

    @wraps(function)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        global _active_call_count, _outer_limit
        with _lock:
            if not _active_call_count:
                _outer_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(_outer_limit, _RECURSION_LIMIT))
            _active_call_count += 1
        try:
            return function(*args, **kwargs)
        finally:
            with _lock:
                _active_call_count -= 1
                if not _active_call_count:
                    sys.setrecursionlimit(_outer_limit)

    return wrapper
