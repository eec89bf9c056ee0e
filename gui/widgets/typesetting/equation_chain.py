"""A chain of equal expressions, typeset so that it can wrap."""

from collections.abc import Iterator, Mapping

from engine.algebra import operations as op
from engine.algebra.expression import Expr, Path
from engine.printing.typeset import to_math, to_typst, to_unicode
from gui.widgets.typesetting.boxes import Flow, MathBox, Row, create_math_box
from gui.widgets.typesetting.layout import Box

_MAX_UNBROKEN_LENGTH, _MAX_FORMULA_LENGTH = 50, 600  # characters
_MAX_SIDE_COUNT = 12


def create_chain_box(sides: tuple[Expr, ...], colours: Mapping[Path, str]) -> Box:
    """Wrap between `sides`, and between the terms of a long sum. Very long formulas and chains are truncated."""

    def create_segment_box(segment: Expr, prefix: Path) -> Box:
        if len(text := to_unicode(segment)) > _MAX_FORMULA_LENGTH:
            return create_math_box(to_math(segment))
        relative_colours = {
            path[len(prefix) :]: colour for path, colour in colours.items() if path[: len(prefix)] == prefix
        }
        return MathBox(to_typst(segment, colors=relative_colours), accessible_text=text)

    boxes: list[Box] = []
    for index, side in enumerate(sides[:_MAX_SIDE_COUNT]):
        for sign, segment, prefix in _split_side(side, "=" if index else ""):
            box = create_segment_box(segment, (index, *prefix))
            boxes.append(Row((MathBox(sign), box)) if sign else box)
    return Flow([*boxes, MathBox("= dots.c")] if len(sides) > _MAX_SIDE_COUNT else boxes, 0.28, 0.2)


def _split_side(side: Expr, sign: str) -> Iterator[tuple[str, Expr, Path]]:
    """Yield (preceding sign, subexpression, path within `side`) for each unbreakable segment of `side`."""
    is_long_sum = side.op is op.add and _MAX_UNBROKEN_LENGTH < len(to_unicode(side)) <= _MAX_FORMULA_LENGTH
    unsigned_terms = (term.args[0] if term.op is op.neg else term for term in side.args)
    if not is_long_sum or any(
        term.op in (op.add, op.neg) for term in unsigned_terms
    ):  # These terms need their parentheses.
        yield sign, side, ()
        return
    yield sign, side.args[0], (0,)
    for index, term in enumerate(side.args[1:], 1):
        yield ("-", term.args[0], (index, 0)) if term.op is op.neg else ("+", term, (index,))
