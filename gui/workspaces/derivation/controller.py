"""The parsed, evaluated and checked worksheet, shared by the panels of the Derivation workspace."""

from collections.abc import Callable
from functools import partial
from time import sleep

from PySide6.QtCore import QObject, Qt

from engine.analysis.worksheet_outline import WorksheetOutline, build_outline, find_line_errors
from engine.analysis.worksheet_values import WorksheetInputs, WorksheetValues, get_worksheet_inputs, precompute_values
from engine.checker.worksheets import ClaimKey, Finding, check_lines, get_claim_key
from engine.document.lecture import SceneState
from engine.errors import NablabError
from engine.parsing.parse import ParsedLine, ParsedWorksheet
from gui.core.async_query import AsyncQuery
from gui.core.jobs import Progress, Work
from gui.core.store import Store

_MAX_INLINE_TEXT_LENGTH = 5_000  # Parsing this many characters takes one or two frames.
_DEBOUNCE_TICK_COUNT = 20  # Each tick is 10 ms.
_MAX_CACHED_FINDING_COUNT = 20_000


class WorksheetController(QObject):
    """Holds the latest results. Slow ones are computed in the background and request a frame on completion."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._store = store
        self._state: SceneState | None = None
        self._state_origin = store.stage_origin
        self._submitted_keys: dict[AsyncQuery, object] = {}
        self._findings: dict[ClaimKey, Finding] = {}  # The checking thread inserts one entry per line.
        self._shape_errors: dict[int, NablabError] = {}
        self.outline = build_outline("")
        self.values = WorksheetValues(WorksheetInputs(self.outline, ()))
        self.revision = 0  # Incremented whenever a result changes.
        self._is_overdue = False
        self._outline_query = AsyncQuery(self, store.jobs)
        self._values_query = AsyncQuery(self, store.jobs, self._mark_overdue)
        self._shapes_query = AsyncQuery(self, store.jobs)

    @property
    def current_values(self) -> WorksheetValues | None:
        """`values`, or None if they belong to another text or their update is overdue."""
        return None if self._is_overdue or self.values.inputs.outline is not self.outline else self.values

    def get_finding(self, line: ParsedLine) -> Finding | None:
        """Return None if `line` contains no claim or has not been checked yet."""
        if line.error:
            return self._shape_errors.get(line.number, line.error)
        return self._findings.get(get_claim_key(line))

    def get_shape_error(self, line: ParsedLine) -> NablabError | None:
        """Return the error that prevents evaluating the valid `line` at the current matrix shapes."""
        return self._shape_errors.get(line.number)

    def update(self) -> None:
        if (origin := self._store.stage_origin) != self._state_origin:
            self._state_origin = origin
            self._discard_results()
        if (state := self._store.stage) is self._state:
            return
        self._state, text = state, state.worksheet.text
        self._update_query(
            self._outline_query,
            text,
            partial(_parse_debounced, text),
            self._set_outline,
            inline=self._can_parse_inline(text),
        )
        current_outline = self.outline
        setting = get_worksheet_inputs(state, current_outline)
        evaluate = (lambda _: WorksheetValues(setting)) if setting.is_cheap else partial(precompute_values, setting)
        self._update_query(self._values_query, setting, evaluate, self._set_values, inline=setting.is_cheap)
        shapes = tuple(setting.shapes.items()) if current_outline.sheet.error or not setting.has_matching_shapes else ()
        self._update_query(
            self._shapes_query,
            (current_outline, shapes),
            lambda _: find_line_errors(current_outline.text, shapes) if shapes else {},
            partial(setattr, self, "_shape_errors"),
            inline=not shapes or self._can_parse_inline(current_outline.text),
        )

    def _discard_results(self) -> None:
        """Discard the results of the previous lecture or scene, so that they are not shown as placeholders."""
        if self.outline.text != self._store.stage.worksheet.text:
            self.outline, self._shape_errors = build_outline(""), {}
            self._submitted_keys.clear()
        if self.values.inputs != get_worksheet_inputs(self._store.stage, self.outline):
            self.values = WorksheetValues(WorksheetInputs(build_outline(""), ()))
            self._submitted_keys.pop(self._values_query, None)
        self._state = None
        self.revision += 1

    def _set_values(self, values: WorksheetValues) -> None:
        self.values, self._is_overdue = values, False

    def _mark_overdue(self) -> None:
        self._is_overdue = True
        self._notify_changed()

    def _can_parse_inline(self, text: str) -> bool:
        """Return False for a long `text` and during typing, so that parsing never delays a keystroke."""
        return len(text) <= _MAX_INLINE_TEXT_LENGTH and self._store.history.gesture != "worksheet"

    def _set_outline(self, current_outline: WorksheetOutline) -> None:
        self.outline, self._shape_errors, self._state = current_outline, {}, None
        if len(self._findings) > _MAX_CACHED_FINDING_COUNT:
            self._findings = {}
        findings, reported_count = self._findings, len(self._findings)

        def on_progress(_: object) -> None:
            nonlocal reported_count
            if reported_count != len(findings):
                reported_count = len(findings)
                self._notify_changed()

        self._store.jobs.submit(
            (id(self), "check"),
            partial(_check_worksheet, current_outline.sheet, findings),
            on_progress,
            on_progress=on_progress,
        )

    def _update_query[Result](
        self, query: AsyncQuery, key: object, work: Work[Result], on_result: Callable[[Result], None], *, inline: bool
    ) -> None:
        """Run `work` unless `key` equals that of the previous request to `query`."""
        if self._submitted_keys.get(query) == key:
            return
        self._submitted_keys[query] = key

        def deliver_result(result: Result) -> None:
            on_result(result)
            self._notify_changed()

        if inline and query.try_inline(work, on_result):
            self.revision += 1
        else:
            query.submit(work, deliver_result)

    def _notify_changed(self) -> None:
        self.revision += 1
        self._store.request_frame()


def get_controller(store: Store) -> WorksheetController:
    controller = store.findChild(
        WorksheetController, options=Qt.FindChildOption.FindDirectChildrenOnly
    ) or WorksheetController(store)
    controller.update()
    return controller


def apply_state_edit(store: Store, state: SceneState, gesture: object = None) -> None:
    store.edit(gesture, worksheet=state.worksheet, matrices=state.matrices, regression=state.regression)


def _parse_debounced(text: str, report: Progress) -> WorksheetOutline:
    """Parse `text`. A long `text` is debounced first, because parsing cannot be cancelled."""
    for _ in range(_DEBOUNCE_TICK_COUNT if len(text) > _MAX_INLINE_TEXT_LENGTH else 0):
        sleep(0.01)
        report(0)
    return build_outline(text)


def _check_worksheet(worksheet: ParsedWorksheet, findings: dict[ClaimKey, Finding], report: Progress) -> None:
    for line, finding in check_lines(worksheet, report, findings):
        if not line.error:
            findings[get_claim_key(line)] = finding
