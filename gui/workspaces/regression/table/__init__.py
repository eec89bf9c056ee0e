"""The samples as an editable table, with the choice of data set."""

from gui.workspaces.regression.table.panel import TablePanel

__all__ = ["TablePanel"]
