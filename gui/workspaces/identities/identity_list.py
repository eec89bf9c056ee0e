"""The list of identities, from which a claim is chosen."""

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout

from engine.analysis.claim_evaluation import get_parsed_claim
from engine.document.catalog.identities import load_identities
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.choice_list import ChoiceList
from gui.widgets.typesetting.boxes import MathBox
from gui.widgets.typesetting.layout import Box
from gui.workspaces.identities.controller import build_formula_label, select_identity

_MAX_WIDTH, _MIN_WIDTH, _MIN_CONTENT_WIDTH = 262, 190, 660  # The last is the width that the other panels need.


def build_identity_labels() -> dict[str, MathBox]:
    """Return the label of each listed identity, keyed by its claim text."""
    return {
        text: build_formula_label(*get_parsed_claim(text).sides)
        for text, identity in load_identities().items()
        if identity.group != "example"
    }


class IdentityList(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.setObjectName("card")
        self.setProperty("chrome", True)
        self.setFixedWidth(px(_MAX_WIDTH))
        self.choice_list = ChoiceList(16)
        self.choice_list.setAccessibleName(tr("window.identities"))
        self.choice_list.activated.connect(lambda text: select_identity(self.store, text))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(8), px(6), px(2), px(6))
        layout.addWidget(self.choice_list)

    def get_inputs(self) -> object:
        text = self.store.stage.claim.text
        return text if text in load_identities() else None

    def draw(self) -> None:
        groups: dict[str, dict[str, Box]] = {}
        for text, formula in build_identity_labels().items():
            groups.setdefault(tr(f"claim.group-{load_identities()[text].group}"), {})[text] = formula
        self.choice_list.show_choices(groups, self.store.stage.claim.text)

    def showEvent(self, event: QShowEvent) -> None:
        """Shrink at a large zoom, to avoid horizontal scrolling of the page."""
        self.setFixedWidth(max(px(_MIN_WIDTH), min(px(_MAX_WIDTH), self.window().width() - px(_MIN_CONTENT_WIDTH))))
        super().showEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.choice_list.verticalScrollBar().setValue(0)
        self.choice_list.scroll_to_tag(self.store.stage.claim.text)
