"""What notes write around a formula: list markers, labels, equation numbers and remarks."""

import re

from .normalization import BLANK, blank_span, remove_blanks
from .span_errors import create_syntax_error, create_unsupported_error

SPACE = rf"(?:[\s{BLANK}~]|\\[,;: ])"
GAP = r"(?:&|\$|\\q?quad(?![A-Za-z])|\\hfill|\\eqno|\\hspace\*?\{[^{}]*\})"

_OPERAND_START = r"(?=[^\W\d]|[\\|‖∇∂∑√⟨(\[{$])"
_LIST_MARKER = re.compile(
    rf"{SPACE}*(?:>\s*)*(?:[0-9]{{1,3}}(?:\.\s|[),])|[a-z]\)|[①-⑳]|[-*+·]\s(?=\s*\$))\s*(?={BLANK}*{_OPERAND_START})"
)
_MARKDOWN_WRAPPER = re.compile(r"\s*+(?:[-*•]\s++)?(?P<mark>`|\*\*)(?P<content>[^`]+)(?P=mark)[\s.。]*+")
_BULLET = re.compile(r"\s*+(?:•|>>>)\s")
_CODE_PREAMBLE = re.compile(r"\s*+(?:```\w*|import (?:numpy(?: as np)?|jax\.numpy as jnp|torch))\s*+")
_REFERENCE_NUMBER = r"[0-9]{1,3}(?:[.-][0-9]{1,3})*"
_TRAILING_REFERENCE = re.compile(
    rf"(?:(?:[-—]{{3,80}}|[.·]{{3,80}}|…{{1,80}})\s?[(（]{_REFERENCE_NUMBER}[)）]"
    rf"|(?<=[\w)\]}}']\s\s)\s{{0,80}}\[{_REFERENCE_NUMBER}\]|(?P<full_width>（{_REFERENCE_NUMBER}）))\Z"
)
_HEADING = re.compile(r"\s*+(?:[A-Z][a-z]{3,20}|[\u4e00-\u9fff]{1,8})\s?[0-9.]{0,8}\s?:(?!\s*=)")
_COMMAND_OR_FUNCTION = re.compile(r"\\[A-Za-z]+|trace|det|inv|grad|diag|sin|cos")
_LABEL_TEXT = (
    r"[0-9]{1,3}(?:[.-][0-9]{1,3})*(?P<suffix>[a-f])?|(?:Eq\.?\s*|[A-Z]\.)[0-9.]{1,8}|\*+"
    r"|(?P<letter>[a-f]|[ivx]{2,4}|i)"
)
_LABEL = rf"(?P<label>\(\s*(?:{_LABEL_TEXT})\s*\)|[①-⑳])"
_LEADING_LABEL = re.compile(rf"(?:{SPACE}|{GAP})*+{_LABEL}(?P<separator>(?:{SPACE}|{GAP})++){_OPERAND_START}")
_TRAILING_LABEL = re.compile(rf"{_LABEL}(?:{SPACE}|{GAP}|[.,])*+\Z")
_SEPARATOR = re.compile(rf"(?:{SPACE}|{GAP}|[.,;](?![0-9]))++")
_WIDE_SPACE = re.compile(r"\t|\s\s")
_TEXT_COMMAND = r"\\(?:text(?:rm|bf|it)?|mbox)\s*\{(?P<content>[^{}]*)\}"
_LEADING_TEXT = re.compile(rf"(?:[\s${{&]|\\[\[(]|\\bf)*+(?P<text>{_TEXT_COMMAND})")
_TRAILING_TEXT = re.compile(
    rf"(?P<text>(?P<open>\(\s*)?{_TEXT_COMMAND}(?(open)\s*\)))(?=(?:[\s$.,]|\\[])])*+(?:\\\\|\\end|\Z))"
)
_ENDS_WITH_GAP = re.compile(r"(?:&|\\q?quad|\\[;,: ]|~|\s\s)\s*\Z")
_CONDITION = re.compile(
    r"\b(?:if+|when\w*|where|for|provided|given|only|unless|not|never|with|assum\w*|suppos\w*|let|set\w*"
    r"|symmetr\w*|\w*definite|ortho\w*|diagonal|square|idempotent|constant|unit|normali[sz]ed|scalar|commut\w*)\b"
    r"|[若当如设令且仅不]|其中|对称|正定|正交|对角|方阵|常数|单位|标量|交换",
    re.I,
)
_ENDS_WITH_OPERAND = re.compile(r"(?:[\w)\]}'|‖⟩⊤])\Z")
_ENDS_WITH_FUNCTION = re.compile(r"(?:tr|trace|det|inv|exp|log|ln|sqrt|abs|sin|cos|tanh|sigmoid|norm|eye|cdot|times)\Z")
_CONCLUSION = re.compile(rf"(?:{SPACE}|{GAP})*+(\\therefore|∴)")


def extract_remarks(source: str) -> tuple[str, str]:
    """Blank a leading `\\text{Label:}` and each `\\text{…}` that ends a row. Return the rest and the remarks.

    Raises `SpanError` for a remark that may restrict the claim, since the verdict would ignore the restriction.
    """
    if "\\text" not in source and "\\mbox" not in source:
        return source, ""
    matches = [
        match
        for match in _TRAILING_TEXT.finditer(source)
        if match["open"]
        or match["content"].strip().startswith(("(", "（"))
        or (_ENDS_WITH_GAP.search(source[: match.start()][-12:]) and len(match["content"].strip()) > 1)
    ]
    remarks = [match["content"].strip() for match in matches]
    if (label := _LEADING_TEXT.match(source)) and label["content"].rstrip().endswith((":", "：")):
        matches.append(label)
    for match in matches:
        if _CONDITION.search(match["content"]):
            raise create_unsupported_error("condition", *match.span("text"), text=match["content"].strip()[:60])
        source = blank_span(source, *match.span("text"))
    return source, " ".join(remarks)


def remove_list_marker(text: str) -> str:
    """Blank the `2.`, `a)` or bullet that starts a normalized line with an equation."""
    match = _LIST_MARKER.match(text) if "=" in text else None
    return blank_span(text, 0, match.end()) if match else text


def remove_markdown(source: str) -> str:
    """Blank a code fence, an import of numpy, the code or bold marks around a whole line, and a leading • or >>>."""
    if _CODE_PREAMBLE.fullmatch(source):
        return BLANK * len(source)
    if match := _MARKDOWN_WRAPPER.fullmatch(source):
        return blank_span(blank_span(source, 0, match.start("content")), match.end("content"), len(source))
    match = _BULLET.match(source) if "=" in source else None
    return blank_span(source, 0, match.end()) if match else source


def remove_reference(source: str) -> str:
    """Blank the `----(2)`, `  [2]` or `（2）` that ends an equation. Beside other `（…）`, the last is a factor."""
    end = len(source.rstrip())
    match = (
        _TRAILING_REFERENCE.search(source, max(end - 120, 0), end)
        if source.endswith((")", "）", "]"), 0, end)
        else None
    )
    if not match or "=" not in source.replace("＝", "="):
        return source
    preceding = source[: match.start()].rstrip()
    follows_operand = _ENDS_WITH_OPERAND.search(preceding[-1:].replace("）", ")")) and not _ENDS_WITH_FUNCTION.search(
        preceding[-8:]
    )
    if not follows_operand or (match["full_width"] and "（" in preceding):
        return source
    return blank_span(source, *match.span())


def remove_heading(text: str) -> str:
    """Blank the `Theorem 2:` or `证明：` before an equation, unless it may state a condition."""
    match = _HEADING.match(text) if "=" in text else None
    return blank_span(text, 0, match.end()) if match and not _CONDITION.search(match[0]) else text


def remove_labels(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrow the row `text[start:end]` to exclude its equation number and a leading ∴.

    Raises `SpanError` where a number in brackets is set off by too little to tell it from a factor.
    """
    if match := _CONCLUSION.match(text, start, end):
        start = match.end()
    if (match := _LEADING_LABEL.match(text, start, end)) and "=" in text[start:end]:
        letter = match["letter"]  # A letter that the equation does not use is no factor.
        is_unused = letter and letter[0] not in _COMMAND_OR_FUNCTION.sub("", text[match.end() : end])
        start = match.end("label") if is_unused or _is_label(match, match["separator"]) else start
    if match := _TRAILING_LABEL.search(text, max(start, end - 200), end):
        gaps = [gap for gap in _SEPARATOR.finditer(text, start, match.start()) if gap.end() == match.start()]
        separator = gaps[0][0] if gaps else ""
        preceding = remove_blanks(text[start : match.start() - len(separator)])
        follows_operand = _ENDS_WITH_OPERAND.search(preceding[-1:]) and not _ENDS_WITH_FUNCTION.search(preceding[-8:])
        is_in_equation = "=" in preceding or re.search(GAP, separator) or _WIDE_SPACE.search(separator)
        if follows_operand and is_in_equation and _is_label(match, separator):
            end = match.start()
    return start, end


def _is_label(match: re.Match[str], separator: str) -> bool:
    label, has_letter = match["label"], match["suffix"] or match["letter"]
    is_valid_factor = label[0] == "(" and not re.search(r"\*|[A-Z]|\..*\.", label)
    if re.search(GAP, separator) or not is_valid_factor or (_WIDE_SPACE.search(separator) and not has_letter):
        return True
    if not separator.replace(BLANK, "") or (has_letter and not _WIDE_SPACE.search(separator)):
        return False
    raise create_syntax_error("ambiguous-label", *match.span("label"), text=label)
