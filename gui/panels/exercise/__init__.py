"""The exercise view, which replaces the workspace."""

from gui.panels.exercise.view import ExerciseView

__all__ = ["ExerciseView"]
