"""Checks a claim on the user's matrices and in general, and builds the boxes that report the results."""

from typing import NamedTuple

from engine.algebra.expression import Expr, Path
from engine.analysis.claim_evaluation import ClaimEvaluation
from engine.analysis.gradient_terms import analyze_gradient_claim
from engine.analysis.prose import parse_prose
from engine.checker.comparison import compare_sides
from engine.checker.verdict import Counterexample, Verdict
from engine.document.catalog.identities import load_identities
from engine.document.claim import Claim
from engine.errors import NablabError
from engine.messages import Message
from gui.core import theme
from gui.core.jobs import Progress
from gui.widgets.typesetting.boxes import CENTRE, Flow, Paragraph, Scaled, Stack
from gui.widgets.typesetting.equation_chain import create_chain_box
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.verdict_boxes import create_counterexample_box, create_status_badge
from gui.workspaces.identities.controller import get_term_colour
lazy from engine.checker.claims import check_equation  # Resolved in a background job, to shorten startup.


class NumericClaimResult(NamedTuple):
    """The result of evaluating the claim on the user's matrices."""

    heading: Box
    agreement: str
    undefined_message: Message | None
    is_gradient: bool


def build_status_box(
    claim: Claim,
    numeric_result: NumericClaimResult | NablabError | None,
    verdict: Verdict | NablabError | None,
    is_detailed: bool,
) -> Box:
    """If `is_detailed`, the verdict's justification is shown even for an identity that has a note."""
    is_revealed = not claim.is_hidden
    if not is_revealed and not isinstance(numeric_result, NablabError):
        return Scaled(Paragraph(Message("claim.guess"), "quiet", CENTRE), 1.2)
    badges: list[Box] = []
    if isinstance(numeric_result, NumericClaimResult) and numeric_result.agreement:
        badges.append(create_status_badge(numeric_result.agreement, Message(f"claim.{numeric_result.agreement}")))
    if is_revealed and isinstance(verdict, Verdict):
        badges.append(create_status_badge(verdict.outcome, Message(f"claim.{verdict.outcome}")))
    return Stack(
        [Flow(badges, gap=0.6, leading=0.2), *_build_explanations(claim.text, numeric_result, verdict, is_detailed)],
        gap=0.2,
    )


def _build_explanations(
    text: str,
    numeric_result: NumericClaimResult | NablabError | None,
    verdict: Verdict | NablabError | None,
    is_detailed: bool,
) -> list[Box]:
    if error := next((result for result in (numeric_result, verdict) if isinstance(result, NablabError)), None):
        return [Paragraph(error.message, "fault", CENTRE)]
    paragraphs: list[Box] = []
    if isinstance(numeric_result, NumericClaimResult) and numeric_result.undefined_message:
        paragraphs.append(Paragraph(numeric_result.undefined_message, "residual", CENTRE))
    if isinstance(verdict, Verdict) and verdict.outcome == "fails":
        return paragraphs + [Paragraph(hint.message, "ink", CENTRE) for hint in verdict.hints[:2]]
    identity = load_identities().get(text)
    has_note = identity and identity.note and identity.group != "example"
    if identity and has_note:
        paragraphs.append(Paragraph(parse_prose(identity.note[theme.current.language]), "quiet", CENTRE))
    if isinstance(verdict, Verdict) and (is_detailed or not has_note):
        paragraphs += [
            Paragraph(message, "quiet", CENTRE) for message in (verdict.grounds, verdict.conditions_message) if message
        ]
    return paragraphs


def build_counterexample_section(counterexample: Counterexample) -> Box:
    caption = Scaled(Paragraph(Message("claim.counterexample"), "quiet"), 0.85)
    return Stack([caption, create_counterexample_box(counterexample)], gap=0.2)


def check_general_claim(sides: tuple[Expr, ...], report: Progress) -> Verdict:
    return check_equation(sides, report)


def check_numeric_claim(is_hidden: bool, evaluation: ClaimEvaluation, report: Progress) -> NumericClaimResult:
    agreement = (
        compare_sides(evaluation.sides, evaluation.values, evaluation.sizes, evaluation.budget)
        if len(evaluation.sides) > 1
        else ""
    )
    values = [evaluation.evaluator.try_evaluate(side) for side in evaluation.sides]
    undefined_message = next((value.message for value in values if isinstance(value, NablabError)), None)
    claim = analyze_gradient_claim(evaluation.sides)
    if not claim or is_hidden:
        return NumericClaimResult(create_chain_box(evaluation.sides, {}), agreement, undefined_message, bool(claim))
    colours: dict[Path, str] = {}
    if claim.is_split_by_occurrence and claim.formula:
        gradient_index, formula_index = claim.sides.index(claim.gradient), claim.sides.index(claim.formula)
        for index, (path, _) in enumerate(claim.occurrence_terms):
            colours[(gradient_index, 0, *path)] = colours[(formula_index, index)] = theme.get_hex_colour(
                get_term_colour(index)
            )
    return NumericClaimResult(create_chain_box(claim.sides, colours), agreement, undefined_message, True)
