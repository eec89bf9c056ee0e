"""The tokenizer. Plain, Unicode, numpy and LaTeX spellings of one thing give the same token."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ..algebra.names import ACCENTS, GREEK_LETTERS, GREEK_WORDS, normalize_name
from ..errors import LimitExceededError, NablabError
from ..messages import Message
from ..numerals import MAX_EXPONENT, parse_number
from .annotations import GAP
from .lexicon import (
    COMMAND_KINDS,
    FUNCTION_WORDS,
    MATRIX_DELIMITERS,
    PROSE_WORDS,
    SIGN_KINDS,
    UNSUPPORTED_FEATURES,
)
from .normalization import BLANK, SUBSCRIPTS, SUPERSCRIPTS, Font, is_latex
from .segmentation import Segment
from .span_errors import SpanError, create_syntax_error, create_unsupported_error

_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_NON_LETTERS = "".join([*SUPERSCRIPTS, *SUBSCRIPTS, _FRACTIONS])
_TOKEN = re.compile(
    rf"""(?P<unsupported>~=(?!~)|(?<=\s)~(?=\s)|!=|<=>|=>|<=|>=|\.\.\.)
    |(?P<space>(?:\s|~(?!=(?!~))|\\[,;:\ ]|\\(?:thin|en)?space(?![A-Za-z])|(?!&){GAP})+?)
    |(?P<blank>{BLANK}+)
    |(?P<number>(?:[0-9]+(?:\.(?![*/^'A-Za-z.])[0-9]*|\.(?=[eE][-+]?[0-9]))?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[{_FRACTIONS}])
    |(?P<superscript>[{"".join(SUPERSCRIPTS)}]+)
    |(?P<subscript>[{"".join(SUBSCRIPTS)}]+)
    |(?P<environment>\\(?:begin|end)\s*\{{(?:{"|".join(MATRIX_DELIMITERS)})\}}(?:(?<=array\}})\s*\{{[lcr|\ ]+\}})?)
    |(?P<sized>\\(?:left|right)\s*(?:[][()|]|\\[|{{}}]|\\[lr]?[vV]ert(?![A-Za-z]))?(?<![fh]t)|\\(?:left|right)(?![a-z]))
    |(?P<accent>\\(?:wide)?(?:hat|bar|tilde|overline)[\s{BLANK}]*
        (?:\{{[\s{BLANK}]*\\?\w+[\s{BLANK}]*\}}|\\[A-Za-z]+|\w))
    |(?P<command>\\[A-Za-z]+)
    |(?P<letters>[^\W\d_{_NON_LETTERS}](?:[^\W{_NON_LETTERS}]|[\u0302-\u0304]){{0,63}})
    |(?P<sign>\.T(?![A-Za-z])|\.[*/^']|\*\*|==|:=|\\[\\|{{}}]|[-+*/^'@=,;.:&_|()\[\]{{}}·⊙⊘‖∇∂∑√⊤⟨⟩∈])""",
    re.VERBOSE,
)
_SIGMA_AS_SUM = re.compile(r"Σ(?:[ᵢⱼₖₗₘₙ](?![ᵢⱼₖₗₘₙ])|_[i-n](?![i-n])|_\{\s*[i-n]\s*[=}])")
_SIGMA_AS_NAME = re.compile(rf"(?:σ|sigma)(?!{BLANK}*(?:'|\^\{{?\\prime\}}?)?(?:\\left)?\()")
_NAME_SUFFIX = re.compile(rf"[0-9]*(?:[\u0302-\u0304][0-9]*|_(?:{'|'.join(ACCENTS)}))?")
_FLATTENED_INVERSE = re.compile(r"(?:(?<=[A-Z])|(?<=[A-Z]\)))(?:−1(?![0-9./])|-1(?=[A-Z]))")
_CALL_WITH_DIGITS = re.compile(r"[0-9]+p?(?:\\left)?\(")
_WORD = re.compile(r"[A-Za-z]+")
_UNBRACED_LABEL = re.compile(r"[a-z]{3,}|[A-Z]{2,}")
_GREEK_IN_SUBSCRIPTS = GREEK_LETTERS.keys() - {"pi", "mu", "nu", "xi"}  # Each of those four is a pair of indices.
_MAX_FUNCTION_WORD_LENGTH = max(map(len, FUNCTION_WORDS))


class Token(NamedTuple):
    """`kind` is number, name, function, label, end, or the sign itself. `text` is a name, operation or label."""

    kind: str
    start: int
    end: int
    has_space_before: bool = False
    text: str = ""
    number: Fraction = Fraction(0)
    font: Font = ""


class Vocabulary:
    """The names that a text declares. A run of letters splits into these first."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = frozenset(names)
        self.stems = frozenset(name.partition("^")[0] for name in self.names)
        self.max_word_length = max([_MAX_FUNCTION_WORD_LENGTH, *map(len, self.stems)])
        self.has_capital_sigma = any(name.startswith("Sigma") for name in self.names)


def uses_sigma_as_name(text: str) -> bool:
    """Whether σ occurs without a following bracket. Otherwise it is the sigmoid."""
    return bool(_SIGMA_AS_NAME.search(text))


def tokenize(segment: Segment, start: int, vocabulary: Vocabulary) -> list[Token]:
    return _Tokenizer(segment, vocabulary).tokenize(start)


class _Tokenizer:
    def __init__(self, segment: Segment, vocabulary: Vocabulary) -> None:
        self._segment, self._text, self._vocabulary = segment, segment.text, vocabulary
        self._tokens: list[Token] = []
        self._offset, self._has_space_before = 0, False
        self._index_list_end = 0  # The end of a subscript such as _{pi}, in which each letter is one index.

    def tokenize(self, start: int) -> list[Token]:
        self._offset = start
        while self._offset < len(self._text):
            match = _TOKEN.match(self._text, self._offset)
            if not match or (match.lastgroup == "unsupported" and not self._is_latex_space(match[0])):
                raise self._create_unknown_error(match[0] if match else self._text[self._offset])
            if match.lastgroup in ("space", "blank", "unsupported"):
                if match[0] == "\n" and self._tokens:
                    self._emit("newline", match.end())
                self._offset, self._has_space_before = match.end(), self._has_space_before or match.lastgroup != "blank"
            else:
                self._offset, self._has_space_before = self._read_token(match), False
        self._emit("end", self._offset + 1)
        return self._tokens

    def _is_latex_space(self, spelling: str) -> bool:
        return spelling == "~" and is_latex(self._segment.source)

    def _emit(self, kind: str, end: int, text: str = "", number: Fraction = Fraction(0)) -> None:
        fonts = self._segment.fonts
        font: Font = (
            next((fonts[offset] for offset in range(self._offset, end) if offset in fonts), "") if fonts else ""
        )
        if kind == "name" and text == "sigma" and text not in self._vocabulary.names:
            kind, text = "function", "sigmoid"
        self._tokens.append(Token(kind, self._offset, end, self._has_space_before, text, number, font))

    def _create_unknown_error(self, spelling: str) -> SpanError:
        start, end = self._offset, self._offset + len(spelling)
        if spelling in UNSUPPORTED_FEATURES:
            return create_unsupported_error(UNSUPPORTED_FEATURES[spelling], start, end, text=spelling)
        if len(spelling) > 1 and spelling[0] == "\\":
            return create_syntax_error("unknown-command", start, end, text=spelling)
        return create_syntax_error(
            "strange-character", start, end, text=spelling if spelling.isprintable() else ascii(spelling)
        )

    def _read_token(self, match: re.Match[str]) -> int:
        """Emit the tokens that start at `match`, and return the offset after them."""
        spelling, end = match[0], match.end()
        match match.lastgroup:
            case "letters":
                return self._read_letters(end)
            case "number":
                try:
                    self._emit("number", end, number=Fraction(parse_number(spelling)))
                except NablabError:  # The spelling is valid, so only the magnitude can be at fault.
                    error = LimitExceededError(Message("numerals.too-large", limit=MAX_EXPONENT))
                    raise SpanError(error, self._offset, end) from None
            case "superscript":
                for script in re.findall("-?T|[^T]+", spelling.translate(str.maketrans(SUPERSCRIPTS))):
                    self._emit_script("^", script, end)
            case "subscript":
                self._emit_script("_", spelling.translate(str.maketrans(SUBSCRIPTS)), end)
            case "environment":
                kind = "begin" if spelling.startswith("\\begin") else "end-matrix"
                self._emit(kind, end, MATRIX_DELIMITERS[re.findall(r"\{(\w+)", spelling)[0]])
            case "sized":
                self._emit_sized_delimiter(spelling, end)
            case "accent":
                accent, stem = re.findall(rf"(hat|bar|tilde|overline)[\W{BLANK}]*(\w+)", spelling)[0]
                if (
                    len(stem.rstrip("0123456789_")) > 1
                    and stem not in GREEK_LETTERS
                    and not self._is_accented_name(stem)
                ):
                    raise create_syntax_error("bad-name", self._offset, end, text=spelling.replace(BLANK, ""))
                self._emit("name", end, f"{normalize_name(stem)}_{'bar' if accent == 'overline' else accent}")
            case "command":
                self._emit_command(spelling, end)
            case _:
                if spelling == "-" and (inverse := _FLATTENED_INVERSE.match(self._segment.source, self._offset)):
                    raise create_syntax_error("ambiguous-script", *inverse.span(), text=inverse[0])
                self._emit(SIGN_KINDS.get(spelling, spelling), end)
                if spelling == "{" and len(self._tokens) > 1 and self._tokens[-2].kind == "_":
                    index_list = re.compile(r"[a-z0-9, ]*\}").match(self._text, end)
                    self._index_list_end = index_list.end() if index_list else 0
        return end

    def _is_accented_name(self, stem: str) -> bool:
        return any(f"{stem}_{accent}" in self._vocabulary.stems for accent in ACCENTS)

    def _emit_script(self, kind: str, script: str, end: int) -> None:
        self._emit(kind, end)
        self._emit("{", end)
        for part in re.findall("[0-9]+|.", script):
            if part.isdigit():
                self._emit("number", end, number=Fraction(part[:MAX_EXPONENT]))
            elif part.isalpha() and part != "T":
                self._emit("name", end, normalize_name(part))
            else:
                self._emit(part, end)
        self._emit("}", end)

    def _emit_sized_delimiter(self, spelling: str, end: int) -> None:
        """\\left and \\right tell an opening bar from a closing one, and make square brackets plain brackets."""
        side = "(" if spelling.startswith("\\left") else ")"
        if spelling.endswith(("\\|", "Vert")):
            self._emit("‖" + side, end)
        elif spelling.endswith(("|", "vert")):
            self._emit("|" + side, end)
        elif spelling[-1] in "()[]{}":
            self._emit(side, end)

    def _emit_command(self, spelling: str, end: int) -> None:
        word = spelling[1:]
        if word in COMMAND_KINDS:
            self._emit(COMMAND_KINDS[word], end)
        elif word in FUNCTION_WORDS and word != "dot":  # \dot is an accent.
            self._emit("function", end, FUNCTION_WORDS[word])
        elif word.removeprefix("var") in GREEK_LETTERS or word == "ell":
            self._emit("name", end, "l" if word == "ell" else word.removeprefix("var"))
            if word.startswith("var"):
                self._tokens[-1] = self._tokens[-1]._replace(font=self._tokens[-1].font or "script")
        else:
            raise self._create_unknown_error(spelling)

    def _read_letters(self, run_end: int) -> int:
        """Emit the first name or function of a run of letters, and return the offset after it."""
        start, tokens = self._offset, self._tokens
        run = self._text[start:run_end]
        if len(run) == 1 and run.isascii() and run != "T":  # The most frequent case needs no lookup.
            self._emit("name", run_end, run)
            return run_end
        recent_kinds = [token.kind for token in tokens[-3:]]
        if run[0] == "T" and self._is_in_superscript(recent_kinds) and not run.startswith("Theta"):
            self._emit("T", start + 1)
            return start + 1
        if _SIGMA_AS_SUM.match(self._text, start) and not self._vocabulary.has_capital_sigma:
            self._emit("∑", start + 1)
            return start + 1
        is_subscript = recent_kinds[-1:] == ["_"] or recent_kinds[-2:] == ["_", "{"]
        is_run_start = not (tokens and tokens[-1].end == start and tokens[-1].kind in ("name", "function", "T"))
        word = match[0] if is_run_start and (match := _WORD.match(run)) else ""
        is_text = self._segment.fonts.get(start) in ("upright", "italic") and len(word) > 1
        is_label = is_text or (recent_kinds[-2:] == ["name", "_"] and self._is_unbraced_label(run))
        if is_subscript and is_label and run not in self._vocabulary.stems:
            self._emit("label", run_end, run)
            return run_end
        if start < self._index_list_end and run not in self._vocabulary.stems and run not in _GREEK_IN_SUBSCRIPTS:
            self._emit("name", start + 1, run[0])
            return start + 1
        kind, text, length = self._find_longest_word(run)
        if not run[0].isascii() and text not in self._vocabulary.stems and not _is_mathematical_letter(run[0]):
            raise create_syntax_error("prose", start, run_end, text=run[:20])
        if kind == "function" and run[length : length + 1] and _CALL_WITH_DIGITS.match(self._text, start + length):
            raise create_syntax_error("unknown-function", start, run_end, text=run)  # log2(x) is not log(2x).
        if length < len(word):
            self._validate_word(word, run, is_text)
        self._emit(kind, start + length, text)
        return start + length

    def _is_unbraced_label(self, run: str) -> bool:
        """Whether `run` is a word, as in `x_new` or `A_LS`. In LaTeX, a subscript without braces is one letter."""
        is_word = _UNBRACED_LABEL.fullmatch(run) and run not in GREEK_LETTERS and run not in FUNCTION_WORDS
        return bool(is_word) and not is_latex(self._segment.source)

    @staticmethod
    def _is_in_superscript(recent_kinds: list[str]) -> bool:
        if "^" not in recent_kinds or recent_kinds[-2:] == ["(", "("]:
            return False
        return next(kind for kind in reversed(recent_kinds) if kind not in ("{", "(", "-")) == "^"

    def _find_longest_word(self, run: str) -> tuple[str, str, int]:
        """Return the kind, text and length of the longest function, declared name or letter that starts `run`."""
        stems = self._vocabulary.stems
        for length in range(min(len(run), self._vocabulary.max_word_length), 1, -1):
            word = run[:length]
            if word in FUNCTION_WORDS and word not in stems:
                return "function", FUNCTION_WORDS[word], length
            if word in GREEK_LETTERS or (word if word.isascii() and "_" not in word else _to_name(word)) in stems:
                break
        else:
            length = 1
        suffix = _NAME_SUFFIX.match(run, length)
        assert suffix
        return "name", _to_name(run[: suffix.end()]), suffix.end()

    def _validate_word(self, word: str, run: str, is_text: bool) -> None:
        """Reject a word that is not a product of letters: `mean(x)` is not m·e·a·n·x."""
        start, end = self._offset, self._offset + len(word)
        if word in UNSUPPORTED_FEATURES or run in UNSUPPORTED_FEATURES:
            raise self._create_unknown_error(run if run in UNSUPPORTED_FEATURES else word)
        is_called = "_" not in run and self._text[start + len(run) :][:40].lstrip(BLANK).startswith(("(", "\\left("))
        is_denominator = word[0] == "d" and [token.text or token.kind for token in self._tokens[-2:]] == ["d", "/"]
        if is_called and not is_denominator and not self._is_product(run):
            raise create_syntax_error("unknown-function", start, start + len(run), text=run)
        is_upright_word = is_text and not word.isupper() and word[0] != "d" and not word.lower().startswith("tr")
        if word in PROSE_WORDS or is_upright_word or self._is_long_word(word):
            raise create_syntax_error("prose", start, end, text=word)

    def _is_long_word(self, word: str) -> bool:
        """Whether `word` is five or more small letters that contain no function, Greek word or declared name."""
        if len(word) < 5 or not word[1:].islower():
            return False
        pieces = [self._find_longest_word(word[offset:]) for offset in range(len(word))]
        is_declared = all(text in self._vocabulary.stems for _, text, _ in pieces)
        return not is_declared and all(length == 1 for _, _, length in pieces)

    def _is_product(self, run: str) -> bool:
        """Whether a run before a bracket splits plausibly into functions, capitals and declared names."""
        offset, undeclared_count, kinds = 0, 0, []
        while offset < len(run):
            kind, text, length = self._find_longest_word(run[offset : offset + 64])
            is_small_letter = kind == "name" and len(text) == 1 and text.islower()
            undeclared_count += is_small_letter and text not in self._vocabulary.names
            kinds.append(kind)
            offset += length
        has_embedded_function = "function" in kinds and run.islower() and kinds[-1] != "function"
        return not run.isascii() or not (
            has_embedded_function or (undeclared_count and (len(run) > 2 or run.islower()))
        )


def _is_mathematical_letter(character: str) -> bool:
    return unicodedata.name(character, "").startswith(("LATIN", "GREEK"))


@lru_cache(maxsize=1024)
def _to_name(spelling: str) -> str:
    return GREEK_WORDS.get(spelling) or normalize_name(unicodedata.normalize("NFD", spelling))
