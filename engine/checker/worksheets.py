"""Checks each line of a worksheet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..algebra.expression import Expr
from ..errors import NablabError
from ..messages import Message
from ..parsing.parse import ParsedLine, ParsedWorksheet
from .budget import ProgressCallback, WorkBudget
from .claims import VERDICT_WORK, check_within_budget
from .verdict import Verdict

type ClaimKey = tuple[tuple[Expr, ...], Message | None]
type Finding = Verdict | NablabError
_WORK_PER_LINE = 50_000  # Each line adds this to the worksheet's budget, and has at least this much.


def get_claim_key(line: ParsedLine) -> ClaimKey:
    """Return all that the finding on `line` depends on."""
    return line.claim, line.shape_requirement


def check_lines(
    worksheet: ParsedWorksheet, report: ProgressCallback | None = None, known: Mapping[ClaimKey, Finding] | None = None
) -> Iterator[tuple[ParsedLine, Finding]]:
    """Yield the finding for each line with an error or a claim, in order. The cache `known` changes no finding."""
    remaining_work: float = VERDICT_WORK
    for line in worksheet.lines:
        claim = line.claim
        if line.error:
            yield line, line.error
        elif claim:
            remaining_work += _WORK_PER_LINE
            work_budget = WorkBudget(min(remaining_work, VERDICT_WORK), report)
            finding = (known or {}).get(get_claim_key(line))
            if isinstance(finding, Verdict) and finding.is_reproduced_at(work_budget.limit):
                work_budget.spent = finding.work
            else:
                try:
                    finding = check_within_budget(claim, work_budget)
                except NablabError as error:
                    finding = error.with_position(line.number)
            remaining_work -= work_budget.spent
            if line.shape_requirement and isinstance(finding, Verdict) and finding.outcome != "fails":
                finding = replace(finding, outcome="undecided", grounds=line.shape_requirement, assumptions=())
            yield line, finding


def is_failure(finding: Finding | None) -> bool:
    return isinstance(finding, NablabError) or (finding is not None and finding.outcome == "fails")
