"""A sample lecture with every workspace and exercise kind, and helpers that read exports with external tools."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from engine.document.claim import Claim
from engine.document.edits.regression import set_shown
from engine.document.lecture import Exercise, Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import get_default_regression
from engine.document.storage import save_lecture
from engine.document.worksheet import Worksheet

TITLE = "#x $5 \\ <b>bold</b> \"q\" 's' -- 100% & _^~{} 迹"
FAULTY_WORKSHEET = "X: m x n\ngrad(tr(X' X), X)\n= X + X\n= 3 X  # Add up || 相加"
LECTURE = Lecture(
    LocalizedText(TITLE),
    scenes=(
        Scene(
            SceneState(),
            LocalizedText(TITLE),
            LocalizedText("See $A'$, θ ≠ ŷ", "请看转置"),
            LocalizedText("Secret note"),
        ),
        Scene(
            SceneState(claim=Claim("tr(A B C) = tr(A C B)", is_hidden=True)),
            LocalizedText("Vote"),
            explanation=LocalizedText("Rings"),
        ),
        Scene(SceneState("derivation", worksheet=Worksheet("tr(A B)\n= tr(B A)  # Cycle them", revealed_count=1))),
        Scene(
            SceneState("least-squares", regression=set_shown(get_default_regression(), "fit", False)), reveals_fit=True
        ),
        Scene(SceneState("derivation", worksheet=Worksheet(FAULTY_WORKSHEET), exercise=Exercise("slip"))),
        Scene(SceneState(claim=Claim("grad(tr(A B), A)"), exercise=Exercise("gradient", "B", is_submitted=True))),
        Scene(
            SceneState(claim=Claim("(A B)' = A' B'"), exercise=Exercise("true-or-false")),
            explanation=LocalizedText("Socks and shoes"),
        ),
    ),
)


def save_sample_lecture(output_directory, lecture=LECTURE, **changes):
    save_lecture(replace(lecture, **changes), path := output_directory / "talk.nablab")
    return path


def run_tool(name, *arguments, working_directory=None, optional=False):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    result = subprocess.run(
        [name, *map(str, arguments)], cwd=working_directory, capture_output=True, text=True, errors="replace"
    )
    if optional and result.returncode:
        pytest.skip(f"{name} does not find {arguments}")
    assert result.returncode == 0, result.stdout[-1500:] + result.stderr[-1500:]
    return result.stdout


def extract_pdf_text(pdf_path):
    """Return the text of `pdf_path` without whitespace, which a PDF does not store."""
    return strip_whitespace(run_tool("pdftotext", "-raw", pdf_path, "-"))


def strip_whitespace(text):
    return "".join(text.split())
