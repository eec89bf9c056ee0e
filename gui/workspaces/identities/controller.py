"""State and queries shared by the panels of the Identities workspace."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from threading import Lock

from engine.algebra.expression import Expr
from engine.analysis.claim_evaluation import (
    ClaimEvaluation,
    evaluate_claim,
    find_highlights,
    get_claim_operands,
    get_parsed_claim,
    is_cheap_to_evaluate,
)
from engine.document.catalog.identities import load_identities
from engine.document.edits.operands import Matrices, conform_matrices
from engine.errors import NablabError
from engine.printing.typeset import to_math
from gui.core.async_query import AsyncQuery
from gui.core.jobs import Progress
from gui.core.store import Store
from gui.panels.base import View
from gui.widgets.typesetting.boxes import MathBox, create_math_box

TERM_COLOURS = ("fit", "residual", "design", "mine")
_EVALUATION_LOCK = Lock()


def get_operands(store: Store) -> Matrices:
    return get_claim_operands(store.stage.claim.text, store.stage.matrices)


def get_highlighted_tags(store: Store) -> Collection[object]:
    claim = store.stage.claim
    return () if claim.is_hidden else find_highlights(claim.text, get_operands(store), store.hover)


class ClaimQuery[Result](AsyncQuery):
    """Evaluates the claim for `view`: inline for small matrices, so that all panels update in the same frame.

    `on_overdue` is called immediately if the view still shows a result of another lecture or scene.
    """

    def __init__(
        self,
        view: View,
        on_result: Callable[[Result], object],
        on_error: Callable[[NablabError], object],
        on_overdue: Callable[[], object],
    ) -> None:
        super().__init__(view, view.store.jobs, on_overdue)
        self._view, self._on_result, self._on_error, self._on_overdue = view, on_result, on_error, on_overdue

    def evaluate(self, work: Callable[[ClaimEvaluation, Progress], Result]) -> None:
        text, matrices = self._view.store.stage.claim.text, get_operands(self._view.store)

        def run(report: Progress) -> Result:
            return work(evaluate_claim(text, matrices), report)

        def run_exclusively(report: Progress) -> Result:
            """The panels share memoised values, which concurrent threads would each compute."""
            with _EVALUATION_LOCK:
                report(0)
                return run(report)

        if not (is_cheap_to_evaluate(text, matrices) and self.try_inline(run, self._on_result, self._on_error)):
            if self._view.has_stale_content:
                self._on_overdue()
            self.submit(run_exclusively, self._on_result, self._on_error)


def select_identity(store: Store, text: str) -> None:
    """Set the claim to `text` and resize the matrices to fit it. A claim in the "vote" group starts hidden."""
    state = store.stage
    claim = replace(state.claim, text=text, is_hidden=load_identities()[text].group == "vote", gradient_view="sides")
    store.edit(claim=claim, matrices=conform_matrices(get_parsed_claim(text).sheet.symbols, state.matrices))


@lru_cache(maxsize=512)
def build_formula_label(*sides: Expr, colour: str = "ink") -> MathBox:
    """Typeset `sides` as a label, truncated if too long."""
    return create_math_box(to_math(*sides), colour)


def get_term_colour(index: int) -> str:
    return TERM_COLOURS[index % len(TERM_COLOURS)]
