"""The registry of workspaces. Each page is imported when it is first needed."""

from collections.abc import Callable

from engine.document.lecture import Workspace
from gui.panels.base import WorkspacePage
lazy from gui.workspaces.derivation.page import DerivationWorkspace
lazy from gui.workspaces.identities.page import IdentitiesWorkspace
lazy from gui.workspaces.lessons.page import LessonsWorkspace
lazy from gui.workspaces.regression.page import LeastSquaresWorkspace

# In tab order. Calling a loader resolves its lazy import.
WORKSPACES: dict[Workspace, Callable[[], type[WorkspacePage]]] = {
    "identities": lambda: IdentitiesWorkspace,
    "derivation": lambda: DerivationWorkspace,
    "least-squares": lambda: LeastSquaresWorkspace,
    "lessons": lambda: LessonsWorkspace,
}


def load_workspace(workspace: Workspace) -> type[WorkspacePage]:
    return WORKSPACES[workspace]()
