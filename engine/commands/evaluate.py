"""`nablab eval`: the value of a formula."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import UndefinedValueError
from ..evaluation.adaptive import AdaptiveEvaluator
from ..messages import Language, Message, translate
from ..parsing import parse
from ..printing.plain import to_plain_text
from ..printing.typeset import to_latex, to_unicode
from .result import Result, list_strings
from .values import JsonMatrix, format_latex_value, format_value, to_json_matrix


@dataclass(frozen=True, kw_only=True)
class EvaluationResult(Result):
    text: str
    latex: str
    value: JsonMatrix
    exact: list[list[str]] | None


def evaluate_formula(formula: str, let: str | Sequence[str] = (), *, language: Language = "en") -> EvaluationResult:
    """Evaluate `formula`, exactly where possible. `let` gives its names their values."""
    expr = parse.parse_expression(formula, list_strings(let))
    if expr.indices:
        raise UndefinedValueError(Message("algebra.free-index", index=expr.indices[0].name))
    value = AdaptiveEvaluator({}).evaluate(expr)
    note = "" if value.is_exact else "\n" + translate(Message("algebra.floating"), language)
    return EvaluationResult(
        text=to_plain_text(expr),
        latex=to_latex(expr),
        value=to_json_matrix(value),
        exact=[[str(entry) for entry in row] for row in value.raw] if value.is_exact else None,
        display_text=format_value(to_unicode(expr), value) + note,
        display_latex=to_latex(expr) + format_latex_value(value),
    )
