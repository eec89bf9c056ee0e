"""The space with one axis for each sample, in which least squares is a projection onto col(X)."""

from gui.workspaces.regression.projection.panel import ProjectionPanel

__all__ = ["ProjectionPanel"]
