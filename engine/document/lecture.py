"""The document: the current scene state and the stored scenes. It holds user input only, never results."""

from dataclasses import dataclass, field
from typing import Literal

from ..messages import Language
from .claim import Claim
from .matrices import DEFAULT_MATRICES, InputMatrix
from .regression import MAX_DESCENT_STEPS, Regression, get_default_regression
from .worksheet import Worksheet

Workspace = Literal["identities", "derivation", "least-squares", "lessons"]
type ExerciseKind = Literal["gradient", "true-or-false", "slip"]
MAX_SCENES = 1000
LECTURE_SUFFIX = ".nablab"
EXERCISE_WORKSPACES: dict[ExerciseKind, Workspace] = {
    "gradient": "identities",
    "true-or-false": "identities",
    "slip": "derivation",
}


@dataclass(frozen=True)
class Exercise:
    """A question about the claim (or the worksheet, for kind "slip"), displayed instead of that workspace.

    `answer` is a formula, "true" or "false", or a line number. It is graded once `is_submitted`. While `is_exploring`,
    the workspace is displayed instead of the question.
    """

    kind: ExerciseKind
    answer: str = ""
    is_submitted: bool = False
    is_exploring: bool = False


@dataclass(frozen=True)
class SceneState:
    """Everything that the audience sees. `enlarged_panel` is the id of the panel that fills the window, or ""."""

    workspace: Workspace = "identities"
    enlarged_panel: str = ""
    matrices: tuple[InputMatrix, ...] = DEFAULT_MATRICES
    claim: Claim = field(default_factory=Claim)
    worksheet: Worksheet = field(default_factory=Worksheet)
    regression: Regression = field(default_factory=get_default_regression)
    exercise: Exercise | None = None

    @property
    def is_exercise_shown(self) -> bool:
        """Whether the exercise is displayed instead of the workspace."""
        exercise = self.exercise
        return (
            exercise is not None and not exercise.is_exploring and EXERCISE_WORKSPACES[exercise.kind] == self.workspace
        )


@dataclass(frozen=True)
class LocalizedText:
    """An author's text in either or both languages. It may hold formulas in the notation, between dollar signs."""

    en: str = ""
    zh: str = ""

    def get_text(self, language: Language) -> str:
        return getattr(self, language) or self.en or self.zh


@dataclass(frozen=True)
class Scene:
    """A stored `SceneState` with its texts.

    Before advancing to the next scene, stepping forward shows the hidden fit if `reveals_fit`, and runs gradient
    descent to each step count in `descent_stops`. `notes` are for the speaker only. `explanation` is shown to students
    on request, or after they solve the exercise. `draft` holds changes that `stage` does not store yet: see
    `edits/drafts.py`.
    """

    stage: SceneState
    title: LocalizedText = LocalizedText()
    caption: LocalizedText = LocalizedText()
    notes: LocalizedText = LocalizedText()
    reveals_fit: bool = False
    descent_stops: tuple[int, ...] = ()
    explanation: LocalizedText = LocalizedText()
    draft: SceneState | None = None

    def __post_init__(self) -> None:
        if not all(0 < stop <= MAX_DESCENT_STEPS for stop in self.descent_stops):
            raise ValueError("invalid descent stops")


@dataclass(frozen=True)
class Lecture:
    """`current` is the index of the scene that `stage` came from. `summary` and `cover_formula` introduce a lesson.

    `detached_drafts` are edited stages that belong to no scene, oldest first.
    """

    title: LocalizedText = LocalizedText()
    stage: SceneState = field(default_factory=SceneState)
    scenes: tuple[Scene, ...] = ()
    current: int | None = None
    summary: LocalizedText = LocalizedText()
    cover_formula: str = ""
    detached_drafts: tuple[SceneState, ...] = ()

    def __post_init__(self) -> None:
        if self.current is not None and not 0 <= self.current < len(self.scenes):
            raise ValueError(f"current={self.current} is out of range for {len(self.scenes)} scenes")

    @property
    def scene(self) -> Scene | None:
        return None if self.current is None else self.scenes[self.current]

    def list_stages(self) -> tuple[SceneState, ...]:
        """Return every stage in the document, drafts included."""
        scene_stages = (stage for scene in self.scenes for stage in (scene.stage, scene.draft) if stage)
        return (self.stage, *scene_stages, *self.detached_drafts)
