"""Symbol names. In a tree, a Greek letter is a word (theta), a subscript a suffix (W1) and a hat `_hat`."""

import re

_LOWERCASE = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
)
_UPPERCASE = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK_LETTERS = dict(zip(f"{_LOWERCASE} omega {_UPPERCASE}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
GREEK_WORDS = {letter: word for word, letter in GREEK_LETTERS.items()}
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_NAME_PATTERN = re.compile(
    rf"(.+?)(?:_?([0-9]+)|_(?!(?:{'|'.join(ACCENTS)})$)([^_]+))?(?:_({'|'.join(ACCENTS)}))?", re.S
)
_LABELLED_NAME = re.compile(r"(.+)\^\{([(\[][-+\w]+[)\]])\}")


def split_name(name: str) -> tuple[str, str, str]:
    """Split `name` into its stem, subscript and accent."""
    name = split_label(name)[0]
    match = _NAME_PATTERN.fullmatch(name)
    return (match[1], match[2] or match[3] or "", match[4] or "") if match else (name, "", "")


def split_label(name: str) -> tuple[str, str]:
    """Split `W^{(2)}` into `W` and `(2)`. The label is empty for a name without one."""
    match = _LABELLED_NAME.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def join_subscript(name: str, subscript: str) -> str:
    """Return the name with `subscript` as a part of it, such as `W1`, `x_new` or `theta1_hat`."""
    base, label = split_label(name)
    accent = split_name(base)[2]
    stem = base.removesuffix(f"_{accent}") + (subscript if subscript.isdigit() else f"_{subscript}")
    return stem + (f"_{accent}" if accent else "") + (f"^{{{label}}}" if label else "")


def normalize_name(text: str) -> str:
    """Return the canonical spelling of `text`, which is the same for θ₁, \\theta_1 and theta1."""
    for accent, mark in ACCENTS.items():
        text = text.replace(mark, "") + f"_{accent}" if mark in text else text
    letters = (GREEK_WORDS.get(letter, letter) for letter in text.translate(_NORMALIZATION_TABLE))
    return re.sub(r"_(?=[0-9]+(?:_|$))", "", "".join(letters))


def get_default_kind(name: str) -> str:
    """Return the kind of an undeclared `name`: matrix, column or scalar."""
    stem = split_name(name)[0]
    if stem[0].isupper():
        return "matrix"
    return "scalar" if stem in GREEK_LETTERS and stem not in ("theta", "mu", "beta") else "column"


_NORMALIZATION_TABLE = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789", "\\{}")
