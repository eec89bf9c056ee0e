"""`nablab grad`: a gradient in closed form, with its steps and its value."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..algebra import operations as op
from ..algebra.expression import Expr
from ..calculus.closed_form import derive_gradient
from ..calculus.steps import Step
from ..errors import NablabError
from ..evaluation.adaptive import AdaptiveEvaluator, MatrixValue
from ..messages import Language, Message, translate
from ..parsing.parse import parse_gradient
from ..printing.plain import to_plain_text
from ..printing.typeset import to_latex, to_unicode
from .result import Result, list_strings
from .values import JsonMatrix, format_latex_value, format_value, to_json_matrix


@dataclass(frozen=True, kw_only=True)
class GradientResult(Result):
    OPTIONAL_KEYS = ("undefined",)

    gradient: str
    latex: str
    steps: list[dict[str, str]]
    value: JsonMatrix | None
    undefined: str | None


def compute_gradient(
    formula: str, wrt: str, let: str | Sequence[str] = (), *, language: Language = "en"
) -> GradientResult:
    """Derive the gradient of `formula` with respect to `wrt`, and evaluate it if `let` gives every name a value."""
    gradient = parse_gradient(formula, wrt, list_strings(let))
    derivation = derive_gradient(*gradient.args)
    value = None if gradient.free_symbols or gradient.indices else AdaptiveEvaluator({}).try_evaluate(gradient)
    if isinstance(value, NablabError) and value.kind != "undefined":
        raise value
    undefined = translate(value.message, language) if isinstance(value, NablabError) else None
    lines = [to_unicode(gradient, derivation.expr), "", f"  {to_unicode(gradient)}"]
    lines += [f"= {to_unicode(step.expr)}\n      {_describe_rule(step, language)}" for step in derivation.steps[1:]]
    if last_line := format_value(to_unicode(gradient), value) if isinstance(value, MatrixValue) else undefined:
        lines += ["", last_line]
    return GradientResult(
        gradient=_to_text(derivation.expr),
        latex=to_latex(derivation.expr),
        steps=[{"text": _to_text(step.expr), "rule": translate(step.rule, language)} for step in derivation.steps],
        value=to_json_matrix(value) if isinstance(value, MatrixValue) else None,
        undefined=undefined,
        display_text="\n".join(lines),
        display_latex=to_latex(gradient, derivation.expr)
        + (format_latex_value(value) if isinstance(value, MatrixValue) else ""),
    )


def _to_text(expr: Expr) -> str:
    return "0" if expr.op is op.zeros else to_plain_text(expr)


def _describe_rule(step: Step, language: Language) -> str:
    if not step.law:
        return translate(step.rule, language)
    bindings = tuple(f"{variable.text} = {to_unicode(expr)}" for variable, expr in step.bindings)
    key = "gradient.rule-with-letters" if bindings else "gradient.rule-with-law"
    return translate(Message(key, rule=step.rule, law=step.law, letters=bindings), language)
