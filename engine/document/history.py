"""Undo and redo, as snapshots of the immutable lecture."""

import sys
from dataclasses import dataclass, field, is_dataclass, replace

import numpy as np

from ..data.table import TableSource
from .lecture import Lecture

MAX_UNDO_STEPS = 1000
MAX_BYTES = 256 << 20
MIN_UNDO_STEPS = 3  # Kept regardless of MAX_BYTES, so that opening a table can always be undone.
_SAMPLE_SIZE = 8


@dataclass(frozen=True)
class Snapshot:
    """`revision` is the same object until the next undoable edit, which detects unsaved changes.

    In a past snapshot, `unshared_bytes` estimates the memory that the next snapshot does not share, excluding
    `sources`.
    """

    lecture: Lecture
    revision: object = field(default_factory=object)
    unshared_bytes: int = 0
    sources: frozenset[TableSource] = frozenset()


@dataclass(frozen=True)
class History:
    present: Snapshot
    past: tuple[Snapshot, ...] = ()
    future: tuple[Snapshot, ...] = ()
    gesture: object = None


def record_edit(history: History, lecture: Lecture, gesture: object = None) -> History:
    """Make `lecture` the present. Successive edits with the same `gesture`, such as a drag, are one undo step."""
    if lecture == history.present.lecture:
        return history
    continues_gesture = gesture is not None and gesture == history.gesture
    past = history.past if continues_gesture else push_undo_snapshot(history, lecture).past
    return History(Snapshot(lecture), past, gesture=gesture)


def push_undo_snapshot(history: History, successor: Lecture) -> History:
    """Push the present onto the undo stack, within the memory limit, before `successor` replaces it."""
    return replace(history, past=_trim_past((*history.past, _measure_snapshot(history.present, successor)), successor))


def amend_present(history: History, lecture: Lecture) -> History:
    """Replace the present without an undo step, for view state such as a camera or a tab."""
    return replace(history, present=replace(history.present, lecture=lecture))


def end_gesture(history: History) -> History:
    return replace(history, gesture=None)


def undo(history: History) -> History:
    if not history.past:
        return history
    return History(history.past[-1], history.past[:-1], (history.present, *history.future))


def redo(history: History) -> History:
    if not history.future:
        return history
    return History(history.future[0], (*history.past, history.present), history.future[1:])


def _measure_snapshot(snapshot: Snapshot, successor: Lecture) -> Snapshot:
    sources: set[TableSource] = set()
    size = _estimate_unshared_bytes(snapshot.lecture, successor, sources)
    return replace(snapshot, unshared_bytes=size, sources=frozenset(sources))


def _trim_past(past: tuple[Snapshot, ...], present: Lecture) -> tuple[Snapshot, ...]:
    """Return the latest snapshots within the limits. A source counts once, and not at all if `present` uses it."""
    counted_sources = {stage.regression.table.source for stage in present.list_stages()}
    total_bytes = 0
    for step_count, snapshot in enumerate(reversed(past)):
        total_bytes += snapshot.unshared_bytes + sum(source.nbytes for source in snapshot.sources - counted_sources)
        counted_sources |= snapshot.sources
        if step_count == MAX_UNDO_STEPS or (total_bytes > MAX_BYTES and step_count >= MIN_UNDO_STEPS):
            return past[-step_count:]
    return past


def _estimate_unshared_bytes(old: object, new: object, sources: set[TableSource]) -> int:
    """Estimate the bytes of `old` that `new` does not share, and add the sources of `old` to `sources`.

    Long tuples are sampled. Values cached on a dataclass are included.
    """
    if old is new:
        return 0
    if isinstance(old, TableSource):
        sources.add(old)
        return 0
    if isinstance(old, np.ndarray):
        return old.nbytes
    if is_dataclass(old) and hasattr(old, "__dict__"):
        new_attributes = getattr(new, "__dict__", {})
        return sum(
            _estimate_unshared_bytes(value, new_attributes.get(name), sources)
            for name, value in list(vars(old).items())
        )
    if not isinstance(old, tuple):
        return sys.getsizeof(old)
    new_items = new if isinstance(new, tuple) else ()
    shared_ids = set(map(id, new_items))
    unshared_indices = [index for index, item in enumerate(old) if id(item) not in shared_ids]
    # Any scene may hold a source, so dataclass items are never sampled.
    sample = (
        unshared_indices
        if unshared_indices and is_dataclass(old[0])
        else unshared_indices[:: len(unshared_indices) // _SAMPLE_SIZE + 1]
    )
    sample_bytes = sum(
        _estimate_unshared_bytes(old[index], new_items[index] if index < len(new_items) else None, sources)
        for index in sample
    )
    return sys.getsizeof(old) + sample_bytes * len(unshared_indices) // max(1, len(sample))
