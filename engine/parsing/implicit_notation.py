"""Letters that readers take for operators or other symbols, judged by how the whole text uses them.

`f(x)`, `dX`, `Δx` and the `XTX` of a PDF are well-formed products of letters, but nobody means them so. They are errors
unless the letter is declared or also occurs as an ordinary operand.
"""

from collections.abc import Collection, Iterator, Sequence

from ..printing.typeset import name_to_math
from .span_errors import SpanError, create_syntax_error, create_unsupported_error
from .token_rewrites import OPERAND_START_KINDS, match_brackets, matches_kinds
from .tokens import Token

_FUNCTION_LETTERS = {"f", "g", "h", "l", "J", "phi", "psi", "Phi"}
_INCREMENT_LETTERS = {"Delta", "delta"}
_CONSTANT_MATRIX_SPELLINGS = {"E": "I", "O": "0"}  # Many textbooks write E for the identity and O for a zero matrix.
_TERM_END_KINDS = ("=", "+", "-", ")", "|", "|)", ".", ",", "end")


class ImplicitNotationChecker:
    def __init__(self, token_lists: Sequence[Sequence[Token]], declared_names: Collection[str]) -> None:
        self._declared_names = declared_names
        self._operand_names: set[str] = set(declared_names)  # Those with an occurrence that is no operator.
        self._fonts: dict[str, set[bool]] = {}  # Whether each name occurs in a variant font.
        self._indexed_names: set[str] = set()
        self._has_operator_uses = False
        for tokens in token_lists:
            operator_indices = {index for index, _ in self._find_operator_uses(tokens)}
            self._has_operator_uses |= bool(operator_indices)
            for index, token in enumerate(tokens):
                if token.kind == "name":
                    self._fonts.setdefault(token.text, set()).add(token.font == "script")
                    is_before_bracket = tokens[index + 1].kind == "(" and not _is_variable_of_derivative(tokens, index)
                    if index not in operator_indices and not is_before_bracket:
                        self._operand_names.add(token.text)
                    if tokens[index + 1].kind in ("_", "[") and tokens[index + 2].kind in ("name", "{"):
                        self._indexed_names.add(token.text)

    def validate(self, tokens: Sequence[Token]) -> None:
        """Raise `SpanError` for the first letter of `tokens` that is not an ordinary name."""
        for index, error in self._find_operator_uses(tokens) if self._has_operator_uses else ():
            is_upright_d = tokens[index].font == "upright" and tokens[index].text == "d"
            if is_upright_d or tokens[index].text not in self._operand_names:
                raise error
        for index, token in enumerate(tokens):
            if token.kind != "name":
                continue
            name, span = token.text, (token.start, token.end)
            if token.font == "blackboard" and name != "I" and not _follows_membership(tokens, index):
                raise create_unsupported_error("blackboard", *span, name=name_to_math(name))
            if len(self._fonts[name]) > 1:
                raise create_syntax_error("ambiguous-font", *span, name=name_to_math(name))
            is_mean = name.endswith("_bar") and name.removesuffix("_bar") in self._indexed_names
            if is_mean and name not in self._declared_names:
                raise create_unsupported_error("mean", *span, name=name_to_math(name))

    def _find_operator_uses(self, tokens: Sequence[Token]) -> Iterator[tuple[int, SpanError]]:
        closing_indices: dict[int, int] | None = None
        bracket_depth = 0
        for index, token in enumerate(tokens):
            bracket_depth += (token.kind == "[") - (token.kind == "]")
            is_upright_d = token.font == "upright" and token.text == "d"
            if token.kind != "name" or (token.text in self._declared_names and not is_upright_d):
                continue
            following = tokens[index + 1]
            is_adjacent = not (following.has_space_before and bracket_depth)
            is_script = index > 0 and tokens[index - 1].kind in ("_", "^")
            if is_script or _is_variable_of_derivative(tokens, index):
                continue
            if token.text == "d" and is_adjacent and following.kind in (*OPERAND_START_KINDS, "|", "‖"):
                yield index, create_unsupported_error("differential", token.start, following.end)
            elif token.text in _INCREMENT_LETTERS and following.kind == "name" and following.text != "I":
                yield (
                    index,
                    create_unsupported_error("increment", token.start, following.end, name=name_to_math(token.text)),
                )
            elif token.text == "T" and _is_flattened_transpose(tokens, index):
                yield index, create_syntax_error("ambiguous-transpose", token.start, token.end)
            elif token.text in _CONSTANT_MATRIX_SPELLINGS and _is_constant_matrix(tokens, index):
                values = {"text": token.text, "constant": _CONSTANT_MATRIX_SPELLINGS[token.text]}
                yield index, create_syntax_error("ambiguous-constant", token.start, token.end, **values)
            elif following.kind in ("(", "_", "'", "^"):
                closing_indices = match_brackets(tokens) if closing_indices is None else closing_indices
                if end := _find_call_end(tokens, index, closing_indices):
                    yield index, create_unsupported_error("call", token.start, end, name=name_to_math(token.text))


def _is_flattened_transpose(tokens: Sequence[Token], index: int) -> bool:
    """Whether the name is a T after an operand, as in `(AB)T` copied from a PDF."""
    if index == 0 or tokens[index].font == "bold":
        return False
    return tokens[index - 1].kind in ("name", ")", "]") and tokens[index + 1].kind not in ("'", "T", "^", "_", "[")


def _is_constant_matrix(tokens: Sequence[Token], index: int) -> bool:
    """Whether the name is E_n, or an E or O that ends a term. Beside a D, an E is the next letter of the alphabet."""
    if tokens[index].text == "E" and tokens[index + 1].kind == "_" and tokens[index + 2].text in ("m", "n"):
        return True
    if tokens[index + 1].kind not in _TERM_END_KINDS:
        return False
    is_argument = index > 0 and tokens[index - 1].kind in ("function", ",", "∂")
    is_argument |= index > 0 and tokens[index - 1].kind == "(" and tokens[index + 1].kind == ")"
    return len(tokens) > 2 and not is_argument and not any(token.text == "D" for token in tokens)


def _is_variable_of_derivative(tokens: Sequence[Token], index: int) -> bool:
    """Whether the name is the x of `∂/∂x (…)`, after which a bracket opens the function."""
    return index > 1 and tokens[index - 1].kind == "∂" and tokens[index - 2].kind == "/"


def _follows_membership(tokens: Sequence[Token], index: int) -> bool:
    return tokens[index].text == "R" and any(token.kind == "∈" for token in tokens[max(index - 2, 0) : index])


def _find_call_end(tokens: Sequence[Token], name_index: int, closing_indices: dict[int, int]) -> int | None:
    """Return the end offset of a call such as `f(x + y)`, `g'(z)`, `h_θ(x)` or `C(w)` at `name_index`."""
    name, index = tokens[name_index], name_index + 1
    is_function_letter = name.text.partition("^")[0].rstrip("0123456789") in _FUNCTION_LETTERS
    if tokens[index].kind == "_":
        index = closing_indices.get(index + 1, index + 1) + 1
    while index < len(tokens) and tokens[index].kind == "'":
        index += 1
    if matches_kinds(tokens, index, "^", "'") or matches_kinds(tokens, index, "^", "{", "'", "}"):
        index += 2 if tokens[index + 1].kind == "'" else 4
    if not matches_kinds(tokens, index, "(") or index not in closing_indices:
        return None
    argument_kinds = [token.kind for token in tokens[index + 1 : closing_indices[index]][:8]]
    has_bare_arguments = set(argument_kinds[::2]) == {"name"} and set(argument_kinds[1::2]) <= {",", ";", "|"}
    is_sample = "^" in tokens[index + 1].text and tokens[closing_indices[index] + 1].kind in ("^", "'")  # A(x⁽ⁱ⁾)ᵀ
    has_bare_arguments &= not is_sample and name.text != "I"
    is_call = has_bare_arguments or (is_function_letter and not tokens[index].has_space_before)
    return tokens[closing_indices[index]].end if is_call else None
