"""Everything that Nablab computes, without Qt. These names are the public API; `docs/python-api.md` describes it."""

lazy from .commands.check import CheckResult, check_claim, check_file, check_worksheet
lazy from .commands.evaluate import EvaluationResult, evaluate_formula
lazy from .commands.export import ExportResult, export_lecture
lazy from .commands.fit import FitResult, fit_file
lazy from .commands.grad import GradientResult, compute_gradient
lazy from .commands.lessons import LessonSummary, list_lessons
lazy from .errors import FileError, LimitExceededError, NablabError, ParseError, ShapeError, UndefinedValueError

__all__ = [
    "CheckResult",
    "EvaluationResult",
    "ExportResult",
    "FileError",
    "FitResult",
    "GradientResult",
    "LessonSummary",
    "LimitExceededError",
    "NablabError",
    "ParseError",
    "ShapeError",
    "UndefinedValueError",
    "check_claim",
    "check_file",
    "check_worksheet",
    "compute_gradient",
    "evaluate_formula",
    "export_lecture",
    "fit_file",
    "list_lessons",
]
