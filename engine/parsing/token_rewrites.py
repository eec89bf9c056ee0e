"""Rewrites of a token list that bring equivalent spellings to the one form that the parser reads."""

from collections.abc import Sequence

from .span_errors import create_syntax_error
from .tokens import Token

CLOSING_KINDS = {"(": ")", "{": "}", "[": "]"}
OPERAND_START_KINDS = {"number", "name", "function", "(", "{", "[", "begin", "frac", "|(", "‖(", *"∇∂∑√<"}
_OPERATOR_KINDS = {"=", "+", "-", "*", "·", "@", "/", ".*", "./", "∈"}


def rewrite_tokens(tokens: list[Token]) -> list[Token]:
    kinds = {token.kind for token in tokens}
    if kinds & {"newline", "&", "\\\\"}:
        tokens = _remove_layout(tokens)
    if "{" in kinds:
        tokens = _merge_superscript_labels(_replace_over(_remove_redundant_braces(tokens)))
    return _replace_leibniz_d(tokens) if kinds & {"/", "frac", "over"} else tokens


def matches_kinds(tokens: Sequence[Token], index: int, *kinds: str) -> bool:
    return tuple(token.kind for token in tokens[index : index + len(kinds)]) == kinds


def match_brackets(tokens: Sequence[Token]) -> dict[int, int]:
    """Map the index of each opening bracket to that of its closing bracket."""
    closing_indices: dict[int, int] = {}
    open_indices: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind in CLOSING_KINDS:
            open_indices.append(index)
        elif open_indices and token.kind == CLOSING_KINDS[tokens[open_indices[-1]].kind]:
            closing_indices[open_indices.pop()] = index
    return closing_indices


def _remove_layout(tokens: list[Token]) -> list[Token]:
    """A newline ends a row of a pasted matrix. Outside a matrix, `&` and `\\\\` are layout only beside an operator."""
    result: list[Token] = []
    bracket_depth = environment_depth = next_index = 0
    for index, token in enumerate(tokens):
        bracket_depth += (token.kind == "[") - (token.kind == "]")
        environment_depth += (token.kind == "begin") - (token.kind == "end-matrix")
        if token.kind not in ("newline", "&", "\\\\") or (environment_depth and token.kind != "newline"):
            result.append(token)
            continue
        while next_index <= index or tokens[next_index].kind in ("newline", "&", "\\\\"):
            next_index += 1
        next_kind = tokens[next_index].kind
        previous_kind = result[-1].kind if result else "="
        if token.kind == "newline":
            ends_row = previous_kind not in ("[", "]", ";", ",", *_OPERATOR_KINDS) and next_kind != "]"
            if bracket_depth > 0 and ends_row and not environment_depth:
                result.append(token._replace(kind=";"))
        elif bracket_depth > 0 or not (previous_kind in _OPERATOR_KINDS or next_kind in ("end", *_OPERATOR_KINDS)):
            result.append(token)
    return result


def _remove_redundant_braces(tokens: list[Token]) -> list[Token]:
    """Remove the braces of `{}`, `{tr}`, `{A = B}`, and the outer pair of `{{…}}`."""
    closing_indices = match_brackets(tokens)
    removed: set[int] = set()
    for start in sorted(closing_indices, key=closing_indices.__getitem__):  # Inner groups come first.
        end = closing_indices[start]
        if tokens[start].kind != "{":
            continue
        outer_kinds, index = [], start + 1
        while index < end:
            if index not in removed:
                outer_kinds.append(tokens[index].kind)
                index = closing_indices.get(index, index)
            index += 1
        is_script = start > 0 and tokens[start - 1].kind in ("_", "^")
        is_argument = is_script or (start > 0 and tokens[start - 1].kind in ("frac", "}"))
        is_redundant = outer_kinds in (["{"], ["function"]) or (not outer_kinds and not is_argument)
        if is_redundant or ("=" in outer_kinds and not is_script):
            removed |= {start, end}
    result, has_space_before = [], False
    for index, token in enumerate(tokens):
        has_space_before |= token.has_space_before
        if index not in removed:
            result.append(token._replace(has_space_before=has_space_before))
            has_space_before = False
    return result


def _replace_over(tokens: list[Token]) -> list[Token]:
    """Rewrite `{a \\over b}` as `{\\frac{a}{b}}`."""
    result: list[Token] = []
    group_starts: list[int | None] = []  # None for a group whose \over has been replaced.
    for token in tokens:
        if token.kind == "{":
            group_starts.append(len(result))
        elif token.kind == "}" and group_starts and group_starts.pop() is None:
            result.append(token)
        elif token.kind == "over" and group_starts and (start := group_starts[-1]) is not None:
            result[start:start], group_starts[-1] = [result[start], result[start]._replace(kind="frac")], None
            result += [token._replace(kind="}"), token._replace(kind="{")]
            continue
        result.append(token)
    return result


def _merge_superscript_labels(tokens: list[Token]) -> list[Token]:
    """Make `W^{(2)}` and `W^{[l]}` one name each. A following T, as in `W^{(2)T}`, becomes a transpose."""
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        label_end = _find_label_end(tokens, index) if token.kind == "^" else None
        name_index = _find_labelled_name(result) if label_end else None
        if label_end and name_index is None and result and result[-1].kind in (")", "]"):
            raise create_syntax_error("ambiguous-superscript", token.start, tokens[label_end].end)
        if not label_end or name_index is None:
            result.append(token)
            index += 1
            continue
        label_tokens = tokens[index + 2 : label_end + 1]
        label = "".join(str(each.number) if each.kind == "number" else each.text or each.kind for each in label_tokens)
        is_transposed = tokens[label_end + 1].kind == "T"
        index = label_end + 2 + is_transposed
        name = result[name_index]
        end = tokens[index - 1].end if name_index == len(result) - 1 else name.end
        result[name_index] = name._replace(text=f"{name.text}^{{{label}}}", end=end)
        if is_transposed:
            result.append(tokens[label_end + 1])
    return result


def _find_label_end(tokens: list[Token], caret_index: int) -> int | None:
    """Return the index of the bracket that closes the label in `^{(…)}` or `^{[…]}`, if there is one."""
    if not (matches_kinds(tokens, caret_index + 1, "{", "(") or matches_kinds(tokens, caret_index + 1, "{", "[")):
        return None
    end = caret_index + 3
    while tokens[end].kind in ("name", "number") or (tokens[end].kind in ("+", "-") and end > caret_index + 3):
        end += 1
    closing_kind = CLOSING_KINDS[tokens[caret_index + 2].kind]
    is_closed = matches_kinds(tokens, end, closing_kind, "}") or matches_kinds(tokens, end, closing_kind, "T", "}")
    return end if is_closed and end > caret_index + 3 else None


def _find_labelled_name(tokens: list[Token]) -> int | None:
    """Return the index of the name that ends `tokens`, before its subscript if it has one. Euler's e has no label."""
    index = len(tokens) - 1
    if index > 2 and tokens[index].kind == "}":
        while index > 0 and tokens[index - 1].kind in ("name", "number", "label", ",", "{"):
            index -= 1
            if tokens[index].kind == "{":
                break
    if index > 1 and tokens[index - 1].kind == "_":
        index -= 2
    elif index != len(tokens) - 1:
        return None
    is_name = (
        index >= 0 and tokens[index].kind == "name" and tokens[index].text != "e" and "^" not in tokens[index].text
    )
    return index if is_name else None


def _replace_leibniz_d(tokens: list[Token]) -> list[Token]:
    """Rewrite the d of `df/dx` and `\\frac{df}{dx}` as ∂."""
    result = list(tokens)
    closing_indices = match_brackets(tokens)
    numerator_indices: list[int | None] = [None]  # For each open bracket, the last d of the current term.

    def is_d(index: int) -> bool:
        return tokens[index].kind == "name" and tokens[index].text == "d"

    def replace_pair(numerator_index: int, denominator_index: int) -> None:
        if tokens[denominator_index + 1].kind in ("name", "{"):
            for index in (numerator_index, denominator_index):
                result[index] = tokens[index]._replace(kind="∂", text="")

    for index, token in enumerate(tokens):
        if token.kind in CLOSING_KINDS:
            numerator_indices.append(None)
        elif token.kind in CLOSING_KINDS.values() and len(numerator_indices) > 1:
            numerator_indices.pop()
        elif token.kind in ("+", "-", "=", ","):
            numerator_indices[-1] = None
        elif token.kind == "frac" and index + 1 in closing_indices and is_d(index + 2):
            denominator_start = closing_indices[index + 1] + 1
            if tokens[denominator_start].kind == "{" and is_d(denominator_start + 1):
                replace_pair(index + 2, denominator_start + 1)
        elif token.kind == "frac" and is_d(index + 1) and tokens[index + 2].kind == "{" and is_d(index + 3):
            replace_pair(index + 1, index + 3)
        elif is_d(index):
            numerator_index, numerator_indices[-1] = numerator_indices[-1], index
            if numerator_index is not None and tokens[index - 1].kind == "/" and not tokens[index + 1].has_space_before:
                replace_pair(numerator_index, index)
                numerator_indices[-1] = None
    return result
