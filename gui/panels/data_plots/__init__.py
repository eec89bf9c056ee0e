"""Data space: one point for each sample."""

from gui.panels.data_plots.fitted_values import FittedValuesPanel, ResidualsPanel
from gui.panels.data_plots.single_feature import DataPanel

__all__ = ["DataPanel", "FittedValuesPanel", "ResidualsPanel"]
