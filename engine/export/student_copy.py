"""The students' copy of a lecture: what its scenes show, and nothing else.

Every record is constructed from an explicit list of fields, never with `dataclasses.replace`. A field that is added to
the document therefore has its default value in the copy until it is listed here.
"""

from collections.abc import Collection

from ..analysis.claim_evaluation import get_parsed_claim
from ..analysis.worksheet_outline import build_outline
from ..analysis.worksheet_values import get_editable_symbols
from ..data.table import Table
from ..document.catalog.datasets import list_dataset_ids
from ..document.claim import Claim
from ..document.edits.operands import Matrices, SymbolTable, get_operands
from ..document.lecture import Exercise, Lecture, Scene, SceneState
from ..document.matrices import InputMatrix
from ..document.questions import get_question
from ..document.regression import DescentSettings, Regression, get_default_regression
from ..document.worksheet import Worksheet, split_lines
from ..errors import FileError, NablabError
from ..messages import Message
from ..parsing.normalization import remove_blanks
from ..parsing.parse import ParsedLine
from ..parsing.segmentation import split_segments
from ..printing.plain import to_plain_text
from .student_tables import RedactedSource, group_by_source, list_hidden_columns, redact_source


def build_student_copy(lecture: Lecture, extra_columns: Collection[str] = ()) -> Lecture:
    """Build the copy, opened at its first scene. Tables also keep the columns named in `extra_columns`.

    Raises `NablabError` if a name in `extra_columns` is in no table that a scene shows.
    """
    states = _list_states(lecture)
    groups = group_by_source(filter(_shows_regression, states))
    known_names = dict.fromkeys(
        name for source in groups for name in (*source.names, *(column.name for column in source.text_columns))
    )
    for name in extra_columns:
        if name not in known_names:
            raise FileError(Message("export.no-column", name=name, known=tuple(known_names) or "—"))
    sources = {source: redact_source(group, extra_columns) for source, group in groups.items()}
    copies = [
        _copy_state(state, sources[state.regression.table.source] if _shows_regression(state) else None)
        for state in states
    ]
    scenes = tuple(
        Scene(
            stage=state,
            title=scene.title,
            caption=scene.caption,
            reveals_fit=scene.reveals_fit,
            descent_stops=scene.descent_stops,
            explanation=scene.explanation,
        )
        for scene, state in zip(lecture.scenes, copies, strict=False)
    )
    return Lecture(
        title=lecture.title,
        stage=copies[0],
        scenes=scenes,
        current=0 if scenes else None,
        summary=lecture.summary,
        cover_formula=lecture.cover_formula,
    )


def list_optional_columns(lecture: Lecture) -> tuple[str, ...]:
    """List the names of the columns that the copy omits unless they are in `extra_columns`."""
    groups = group_by_source(filter(_shows_regression, _list_states(lecture)))
    return tuple(dict.fromkeys(name for group in groups.values() for name in list_hidden_columns(group)))


def _list_states(lecture: Lecture) -> list[SceneState]:
    """The live state counts only in a lecture without scenes."""
    return [scene.stage for scene in lecture.scenes] or [lecture.stage]


def _shows_regression(state: SceneState) -> bool:
    if state.workspace == "derivation":
        return state.worksheet.is_linked and build_outline(state.worksheet.text).is_linkable
    return state.workspace == "least-squares"


def _copy_state(state: SceneState, source: RedactedSource | None) -> SceneState:
    """Every workspace but `state.workspace` gets its default state."""
    claim, worksheet = Claim(), Worksheet()
    names: SymbolTable = {}
    if state.workspace == "identities":
        claim = _copy_claim(state)
        parsed = get_parsed_claim(claim.text)
        if not parsed.error or (parsed.sides and parsed.error.kind == "shape"):  # Otherwise it has no editors.
            names = parsed.sheet.symbols
    elif state.workspace == "derivation":
        worksheet = _copy_worksheet(state.worksheet)
        names = get_editable_symbols(state, build_outline(worksheet.text))
    return SceneState(
        workspace=state.workspace,
        enlarged_panel=state.enlarged_panel,
        matrices=_copy_matrices(state.matrices, names),
        claim=claim,
        worksheet=worksheet,
        regression=_copy_regression(state, source) if source else get_default_regression(),
        exercise=Exercise(state.exercise.kind) if state.exercise and state.is_exercise_shown else None,
    )


def _copy_claim(state: SceneState) -> Claim:
    claim = state.claim
    return Claim(
        text=_redact_claim_text(state),
        entry=claim.entry,
        step_exponent=claim.step_exponent,
        is_hidden=claim.is_hidden,
        gradient_view=claim.gradient_view,
    )


def _redact_claim_text(state: SceneState) -> str:
    """Return the claim's text. An exercise shows only its question, without annotations or other formulas."""
    if not state.is_exercise_shown:
        return state.claim.text
    try:
        question = get_question(state)
    except NablabError:  # The exercise shows only an error, and its text may contain the answer.
        return ""
    text = "\n".join([*map(_format_without_annotations, question.lines), to_plain_text(*question.sides)])
    # A removed formula may have constrained the shapes, which the exercise displays.
    inferred = get_parsed_claim(text).sheet.symbols
    if any(inferred.get(name.name) != name for name in question.symbols):
        declarations = ("{}: {} x {}".format(name.name, *name.shape) for name in question.symbols)
        return "\n".join([*declarations, text])
    return text


def _format_without_annotations(line: ParsedLine) -> str:
    """Format a declaration or definition from its parsed form, which has no comments, remarks, labels or tags."""
    if line.kind == "definition":
        symbol, *other_sides = line.sides
        return f"{symbol.name} := {to_plain_text(*symbol.args, *other_sides)}"
    # The shapes in `line.sides` may be inferred, and declaring them would fix them, so the normalized text is used.
    return "\n".join(remove_blanks(segment.text) for segment in split_segments(split_lines(line.text)))


def _copy_worksheet(worksheet: Worksheet) -> Worksheet:
    return Worksheet(
        text=worksheet.text,
        revealed_count=worksheet.revealed_count,
        current=worksheet.current,
        indices=worksheet.indices,
        is_hidden=worksheet.is_hidden,
        is_linked=worksheet.is_linked,
        shown=worksheet.shown,
    )


def _copy_matrices(matrices: Matrices, names: SymbolTable) -> Matrices:
    """Copy the matrices in `names`, cropped to the shapes at which the formulas use them."""
    stored_names = {matrix.name for matrix in matrices}
    used = get_operands({text: name for text, name in names.items() if text in stored_names}, matrices)
    return tuple(InputMatrix(matrix.name, matrix.grid) for matrix in used)


def _copy_regression(state: SceneState, source: RedactedSource) -> Regression:
    """`label`, the name of the table's file, is omitted."""
    regression, descent = state.regression, state.regression.descent
    shows_theta = state.workspace == "derivation" or not regression.shown.isdisjoint({"mine", "descent"})
    return Regression(
        table=Table(source.source, source.build_patches(state)),
        y=source.columns.index(regression.y),
        features=tuple(map(source.columns.index, regression.features)),
        weights=None if regression.weights is None else source.columns.index(regression.weights),
        degree=regression.degree,
        intercept=regression.intercept,
        dataset=regression.dataset if regression.dataset in list_dataset_ids() else "",
        theta=regression.theta if shows_theta else None,
        shown=regression.shown,
        descent=DescentSettings(
            learning_rate=descent.learning_rate,
            method=descent.method,
            standardised=descent.standardised,
            steps=descent.steps,
        ),
        parameter_pair=regression.parameter_pair,
        slice_column=regression.slice_column,
        centred=regression.centred,
        cameras=regression.cameras,
        ranges=regression.ranges,
    )
