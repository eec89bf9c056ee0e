"""`nablab check`: the verdict on a claim, or on each line of a worksheet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from os import PathLike
from pathlib import Path

from ..algebra import operations as op
from ..algebra.expression import Expr, walk_all
from ..checker.claims import check_equation
from ..checker.verdict import OUTCOMES_BY_SEVERITY, Counterexample, Outcome, Verdict
from ..checker.worksheets import check_lines, is_failure
from ..errors import FileError, LimitExceededError, NablabError, ParseError
from ..evaluation.adaptive import AdaptiveEvaluator, MatrixValue
from ..evaluation.exact import ExactArithmetic
from ..messages import Language, Message, translate
from ..parsing.parse import ParsedLine, ParsedWorksheet, parse_claims, parse_worksheet
from ..printing.typeset import name_to_math, to_latex, to_unicode
from .result import Result, list_strings
from .values import format_value
lazy from ..data.file_io import open_for_reading
lazy from ..data.readers.decoding import open_text

_EXIT_CODES = {"proved": 0, "holds": 0, "fails": 1, "undecided": 3}
_MARKS = {"proved": "✓", "holds": "✓", "fails": "✗", "undecided": "?"}
_MAX_FILE_BYTES = 4_000_000


@dataclass(frozen=True, kw_only=True)
class CheckResult(Result):
    OPTIONAL_KEYS = ("lines",)

    verdict: Outcome
    grounds: str
    conditions: list[str]
    assumptions: list[str]
    counterexample: dict[str, list[list[str]]] | None
    sizes: dict[str, int] | None
    indices: dict[str, int] | None
    hints: list[str]
    explanations: list[str]
    line: int | None = None
    lines: list[dict[str, int | str]] | None = None


def check_claim(claim: str, let: str | Sequence[str] = (), *, language: Language = "en") -> CheckResult:
    """Check an equation or a chain of them for all values. Several separate equations are checked as a worksheet."""
    worksheet = parse_claims(claim, list_strings(let))
    if len(worksheet.lines) > 1:
        return _check_parsed_worksheet(worksheet, language)
    if worksheet.error:
        raise worksheet.error
    line = worksheet.lines[0]
    if line.kind == "definition" and not line.claim:
        raise ParseError(Message("notation.only-definition", name=name_to_math(line.sides[0].name)))
    return _create_result(check_equation(line.sides), line.sides, language)


def check_worksheet(text: str, let: str | Sequence[str] = (), *, language: Language = "en") -> CheckResult:
    """Check a worksheet line by line, up to its first faulty line."""
    return _check_parsed_worksheet(parse_worksheet(text, list_strings(let)), language)


def check_file(path: str | PathLike[str], let: str | Sequence[str] = (), *, language: Language = "en") -> CheckResult:
    """Check the worksheet in a text file."""
    with open_for_reading(Path(path)) as stream:
        content = stream.read(_MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise LimitExceededError(Message("verdict.file-too-large", path=path, limit=_MAX_FILE_BYTES // 10**6))
    text = "\0"
    with suppress(NablabError):
        text = open_text(BytesIO(content)).read()
    if "\0" in text:
        raise FileError(Message("verdict.not-text", path=path))
    return check_worksheet(text, let, language=language)


def _check_parsed_worksheet(worksheet: ParsedWorksheet, language: Language) -> CheckResult:
    if error := next((line.error for line in worksheet.declarations if line.error), None):
        raise error
    checked: list[tuple[ParsedLine, Verdict]] = []
    for line, outcome in check_lines(worksheet):
        if isinstance(outcome, NablabError):
            raise outcome
        checked.append((line, outcome))
        if is_failure(outcome):
            break
    if not checked:
        raise ParseError(Message("verdict.nothing-claimed"))

    worst_line, worst_verdict = min(checked, key=lambda item: OUTCOMES_BY_SEVERITY.index(item[1].outcome))
    rows = [row for line, verdict in checked for row in _format_line(line, verdict, language)]
    if worst_verdict.outcome == "fails":
        rows += ["", translate(Message("verdict.line-faulty", line=worst_line.number), language)]
        rows += _explain_verdict(worst_verdict, worst_line.claim, language)
    else:  # The verdict on the whole worksheet depends on every line.
        assumptions = dict.fromkeys(message for _, verdict in checked for message in verdict.assumptions)
        conditions = dict.fromkeys(message for _, verdict in checked for message in verdict.conditions)
        worst_verdict = replace(worst_verdict, assumptions=tuple(assumptions), conditions=tuple(conditions))
    latex_rows = (_format_latex_row(line.claim, verdict, language) for line, verdict in checked)
    return replace(
        _create_result(worst_verdict, worst_line.claim, language),
        line=worst_line.number if worst_verdict.outcome == "fails" else None,
        lines=[{"line": line.number, "verdict": verdict.outcome} for line, verdict in checked],
        display_text="\n".join(rows),
        display_latex=r"\begin{gathered}" + r" \\ ".join(latex_rows) + r"\end{gathered}",
    )


def _create_result(verdict: Verdict, sides: Sequence[Expr], language: Language) -> CheckResult:
    counterexample = verdict.counterexample
    return CheckResult(
        verdict=verdict.outcome,
        grounds=translate(verdict.grounds, language),
        conditions=[translate(condition, language) for condition in verdict.conditions],
        assumptions=[translate(assumption, language) for assumption in verdict.assumptions],
        counterexample=_list_exact_values(counterexample, sides) if counterexample else None,
        sizes=counterexample.sizes if counterexample else None,
        indices=counterexample.indices if counterexample else None,
        hints=[hint.kind for hint in verdict.hints],
        explanations=[translate(hint.message, language) for hint in verdict.hints],
        display_text="\n".join([to_unicode(*sides), *_explain_verdict(verdict, sides, language)]),
        display_latex=_format_latex_row(sides, verdict, language),
        exit_code=_EXIT_CODES[verdict.outcome],
    )


def _list_exact_values(counterexample: Counterexample, sides: Sequence[Expr]) -> dict[str, list[list[str]]]:
    """Includes the symbols defined as constants, so that the counterexample is self-contained."""
    constants = [
        node for node in walk_all(sides) if node.op is op.defined and not node.free_symbols and not node.indices
    ]
    evaluation = AdaptiveEvaluator({}, counterexample.sizes, budget=100_000)
    values = {node.name: evaluation.try_evaluate(node) for node in constants}
    exact = {name: value.raw for name, value in values.items() if isinstance(value, MatrixValue) and value.is_exact}
    return {name: [list(map(str, row)) for row in rows] for name, rows in (exact | counterexample.values).items()}


def _format_line(line: ParsedLine, verdict: Verdict, language: Language) -> Iterator[str]:
    prefix = "  = " if line.is_continuation else ""
    yield f"{line.number:>4} {_MARKS[verdict.outcome]} {prefix}{to_unicode(*line.sides)}"
    if verdict.outcome != "fails":
        yield f"           {_summarize_verdict(verdict, language)}"


def _format_latex_row(sides: Sequence[Expr], verdict: Verdict, language: Language) -> str:
    return rf"{to_latex(*sides)} \qquad \text{{{_MARKS[verdict.outcome]} {translate(verdict.headline, language)}}}"


def _summarize_verdict(verdict: Verdict, language: Language) -> str:
    summary = Message("verdict.summary", headline=verdict.headline, grounds=verdict.grounds)
    return " ".join(translate(message, language) for message in (summary, verdict.conditions_message) if message)


def _explain_verdict(verdict: Verdict, sides: Sequence[Expr], language: Language) -> Iterator[str]:
    yield _summarize_verdict(verdict, language)
    if counterexample := verdict.counterexample:
        for name, entries in counterexample.values.items():
            yield format_value(name_to_math(name).text, MatrixValue(ExactArithmetic().convert_array(entries), ()))
        sizes = {} if counterexample.values else counterexample.sizes
        yield from (
            f"{name_to_math(size_variable).text} = {value}"
            for size_variable, value in (sizes | counterexample.indices).items()
        )
        for side, value in zip(sides[verdict.pair_index :], (counterexample.left, counterexample.right), strict=False):
            if value and side.op is not op.number and side.op is not op.symbol:
                yield format_value(to_unicode(side), value)
    yield from (translate(hint.message, language) for hint in verdict.hints)
