"""Parameter space, in which each fit is a point and the cost J is a quadratic surface."""

from gui.panels.parameters.panel import ParametersPanel

__all__ = ["ParametersPanel"]
