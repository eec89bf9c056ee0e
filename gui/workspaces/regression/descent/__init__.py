"""The gradient descent panel: its controls, the cost history and a convergence diagnosis."""

from gui.workspaces.regression.descent.panel import DescentPanel

__all__ = ["DescentPanel"]
