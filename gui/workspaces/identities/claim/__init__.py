"""The claim panel: input, typeset formula and verdict."""

from gui.workspaces.identities.claim.panel import ClaimPanel

__all__ = ["ClaimPanel"]
