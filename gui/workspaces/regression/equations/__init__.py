"""The normal equations with the current values, and a summary of the fit."""

from gui.workspaces.regression.equations.panel import EquationsPanel

__all__ = ["EquationsPanel"]
