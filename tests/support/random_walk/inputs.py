"""Random lectures and input text. "nAn" and "iNf" are spelled so to distinguish them from program output."""

from dataclasses import replace

from engine.data.table import build_table_from_rows
from engine.document.catalog.datasets import list_dataset_ids, load_dataset
from engine.document.catalog.derivations import load_derivations
from engine.document.catalog.identities import load_identities
from engine.document.claim import Claim
from engine.document.edits.scenes import reset_to_scene
from engine.document.lecture import Lecture, SceneState
from engine.document.lessons import get_lesson_paths, load_lesson
from engine.document.regression import Regression
from gui.workspaces.regression.page import EXTRA_PANELS

EXTREME_NUMBERS = (
    *("0", "-0", "1e300", "-1e300", "1e308", "1e-300", "5e-324", "1e150", "1e-160", "1e999", "-1e-999", "1e1001"),
    *("1e16", "99999999999999999999", "0.1234567890123456789", "1/0", "1/3", "-22/7", "nAn", "iNf", "-iNf", " "),
    *("abc", "1,234", "1,5", "50%", "１２。５", "½", "2²", "--1", "1e", ".", "=1+1", "<b>1", "2025-01-31", "三"),
)
TEXT_SAMPLES = (
    *("Week 3", "第三周", "$tr(A B)$ and $x' A x$", "$tr($", "$$", "<b>bold</b> & #set", '"\\', "😀 ŷ", "{name}"),
    *("$grad(det(A), A)$", "long " * 80, "w" * 300, "[*]", "one\ntwo"),
)
DECLARATIONS = (
    *("A: 3 x 3", "A: n x n symmetric", "B: 1 x 1", "x: n x 1", "C: 2 x 5", "A: 0 x 2", "A: 12 x 12", "X: m x n"),
    *("A = [1 2; 2 4]", "B = [0 0; 0 0]", "f = tr(A B)", "# a remark", "J = 1/2 norm(X theta - y)^2", "A: n x n"),
)
KEYS = (
    *("Left", "Right", "Up", "Down") * 4,
    *("Tab", "Return") * 3,
    *("Shift+Tab", "Esc", "Del", "Backspace", "Home", "End", "Space", "F2", "+", "-", "0", "7", "N", "P", "Ctrl+A"),
    *("Alt+Up", "Alt+Down", "Alt+Left", "Alt+Shift+Up", "Shift+Up", "Shift+Right", "Shift+Down", "Shift+Return"),
    *("Ctrl+Left", "Ctrl+Right", "Ctrl+Up", "Ctrl+Down", "Ctrl+C", "Ctrl+X", "Shift+F10", "PgDown", "PgUp"),
)
PRESENTER_KEYS = (*("PgDown", "Right", "Space") * 4, "PgUp", "Left", "Home", "End", "2", "Return", *"BBPRGN", "Esc")
_OPERANDS = (*"AAAABBBCCxy", "X", "theta", "I", "2", "0", "1/2", "1e300", "1e-300", "A[1,2]", "A[i,j]", "[1 2; 3 4]")
_TEMPLATES = (
    *("{} {}", "{} {}", "{} + {}", "{} - {}", "({})'", "({})'", "tr({})", "tr({})", "det({})", "inv({})", "-{}"),
    *("({})^2", "({})^-1", "({})^40", "norm({})", "log({})", "exp({})", "sqrt({})", "({}) / ({})", "sum({}, i)"),
    *("({}) .* ({})", "diag({})", "grad(tr({}), A)", "diff(tr({}), A[1,1])"),
)


def generate_lecture(rng):
    if rng.random() < 0.25:
        lesson = load_lesson(rng.choice(list(get_lesson_paths())))
        return reset_to_scene(lesson, rng.randrange(len(lesson.scenes)))
    regression = load_dataset(rng.choice(list(list_dataset_ids())))
    if rng.random() < 0.6:
        rows = _generate_rows(rng, rng.choice((1, 2, 3, 3, 3, 4, 9, 3000)), column_count := rng.choice((2, 2, 3, 3, 4)))
        regression = Regression(
            build_table_from_rows(tuple("yabc"[:column_count]), rows), 0, tuple(range(1, column_count))
        )
    shown = regression.shown | {rng.choice(list(EXTRA_PANELS)), *rng.sample(("mine", "bowl", "fit"), 2)}
    workspace = rng.choice(("identities", "derivation", "least-squares", "least-squares"))
    claim = Claim(rng.choice(list(load_identities())))
    return Lecture(stage=SceneState(workspace, claim=claim, regression=replace(regression, shown=shown)))


def generate_number(rng):
    if rng.random() < 0.35:
        return rng.choice(EXTREME_NUMBERS)
    return rng.choice((str(rng.randint(-9, 9)), f"{rng.gauss(0, 5):.2f}"))


def generate_expression(rng, depth=2):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(_OPERANDS)
    return rng.choice(_TEMPLATES).format(generate_expression(rng, depth - 1), generate_expression(rng, depth - 1))


def generate_formula(rng):
    identity = rng.choice(list(load_identities()))
    left, right = generate_expression(rng), generate_expression(rng)
    gradient = f"grad({rng.choice(('tr', 'tr', 'det', 'norm'))}({left}), {rng.choice('AAABx')})"
    text = rng.choice(
        (identity, _insert_typo(rng, identity), left, f"{left} = {right}", gradient, f"{gradient} = {right}")
    )
    return f"{rng.choice(DECLARATIONS)}\n{text}" if rng.random() < 0.15 else text


def generate_worksheet(rng):
    lines = rng.choice(list(load_derivations().values())).text.splitlines()[: rng.randint(0, 12)]
    for _ in range(rng.randint(1, 3)):
        line = rng.choice(
            (
                generate_formula(rng),
                f"= {generate_expression(rng)}  # {rng.choice(TEXT_SAMPLES)}",
                rng.choice(DECLARATIONS),
                "",
            )
        )
        lines.insert(rng.randint(0, len(lines)), line)
    return "\n".join(lines)


def generate_table_text(rng):
    """Return numbers in the clipboard format of a spreadsheet, MATLAB or numpy, with or without a header."""
    rows = _generate_rows(
        rng, rng.choice((1, 2, 2, 3, 3, 4, 9, 30)), column_count := rng.choice((1, 2, 2, 2, 3, 3, 4, 6))
    )
    header = [rng.choice(("x", "y", "面积", "a $b$", "", "<i>", "price " * 9)) for _ in range(column_count)]
    return rng.choice(
        (
            "\n".join(map("\t".join, rows)),
            "\n".join(map("\t".join, [header, *rows])),
            "\n".join(map(",".join, [header, *rows])),
            f"[{'; '.join(map(' '.join, rows))}]",
            f"[[{'], ['.join(map(', '.join, rows))}]]",
        )
    )


def _generate_rows(rng, row_count, column_count):
    """Each column has its own magnitude, and some cells are extreme or not numeric."""
    extreme_probability, max_magnitude = rng.choice((0, 0, 0.2, 1)), rng.choice((0, 1, 9, 9, 9))
    scales = rng.choices(("", "e150", "e-170", "e300", "e-310", "e9", "e75"), (12, 1, 1, 1, 1, 1, 1), k=column_count)
    return [
        tuple(
            generate_number(rng)
            if rng.random() < extreme_probability
            else f"{rng.randint(-max_magnitude, max_magnitude)}{scale}"
            for scale in scales
        )
        for _ in range(row_count)
    ]


def _insert_typo(rng, text):
    index = rng.randrange(len(text))
    return text[:index] + rng.choice(("", "'", " B ", "(", "=", "-", "^", "θ", "2")) + text[index + 1 :]
