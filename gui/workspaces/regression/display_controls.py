"""The visibility toggles of the Least squares workspace, and the input for the user's θ."""

import re
from functools import partial

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLineEdit, QMenu

from engine.analysis.regression_dragging import set_theta_to_fit
from engine.analysis.regression_results import ensure_initial_theta, get_current_theta
from engine.document.edits.regression import set_shown, set_theta
from engine.document.regression import MAIN_PANEL_IDS, is_number
from engine.messages import Message
from engine.numerals import Number, format_number, parse_number
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.controls import ColourCheckBox, create_button, create_plain_label
from gui.widgets.dropdown import Dropdown
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import MathBox, Paragraph

_TOGGLE_COLOURS = {"fit": "fit", "residuals": "residual", "mine": "mine", "descent": "mine"}
_MAX_DIGIT_COUNT = 9


class DisplayControls(View):
    """A column while editing. In presentation mode it is one row, without the panel menu."""

    def __init__(self, store: Store, extra_panel_ids: tuple[str, ...]) -> None:
        super().__init__(store)
        self._extra_panel_ids = extra_panel_ids
        self.toggles = {
            name: ColourCheckBox(tr(f"regression.show-{name}"), colour) for name, colour in _TOGGLE_COLOURS.items()
        }
        self.theta = QLineEdit()
        self.theta.setAccessibleName(tr("regression.theta-field"))
        self.theta.setToolTip(tr("regression.theta-field"))
        self.theta.setPlaceholderText(tr("regression.theta-hint"))
        self.theta.setFont(theme.get_font(px(15), "number"))
        self.theta.setStyleSheet(f"padding: {px(1)}px {px(3)}px;")
        self.theta.textEdited.connect(self._on_theta_edited)
        self.theta.editingFinished.connect(self._finish_typing)
        self.error_label = Label(size=11.5)
        self.error_label.hide()
        self._theta_texts: tuple[str, ...] | None = None

        self.snap_button = create_button(
            tr("regression.snap"), self._snap_to_fit, role="quiet", tooltip=tr("regression.snap-tip")
        )
        # This row is always visible, so that toggling does not move the control under the pointer.
        theta_layout = QHBoxLayout()
        theta_layout.setContentsMargins(px(4), 0, 0, px(2))
        theta_layout.setSpacing(px(4))
        theta_layout.addWidget(Label(MathBox("theta", "mine"), size=16, wraps=False))
        theta_layout.addWidget(self.theta, 1)
        theta_layout.addWidget(self.snap_button)
        root_layout = QBoxLayout(
            QBoxLayout.Direction.TopToBottom if store.is_chrome_visible else QBoxLayout.Direction.LeftToRight, self
        )
        root_layout.setContentsMargins(0, 0, 0, 0)
        root_layout.setSpacing(0 if store.is_chrome_visible else px(10))
        if store.is_chrome_visible:
            self.panels = Dropdown(tr("regression.panels"), self._populate_panel_menu)
            self.panels.show_text(tr("regression.panels"))
            header_layout = QHBoxLayout()
            header_layout.addWidget(create_plain_label(tr("regression.show"), "heading"), 1)
            header_layout.addWidget(self.panels, 1)
            root_layout.addLayout(header_layout)
        else:
            self.theta.setMaximumWidth(px(140))
        for name, toggle in self.toggles.items():
            toggle.clicked.connect(partial(self._toggle_item, name))
            root_layout.addWidget(toggle)
            if name == "mine":
                root_layout.addLayout(theta_layout)
                root_layout.addWidget(self.error_label)

    def get_inputs(self) -> object:
        return self.regression.shown, get_current_theta(self.regression)

    def draw(self) -> None:
        for name, toggle in self.toggles.items():
            toggle.setChecked(name in self.regression.shown)
        self.snap_button.setEnabled("fit" in self.regression.shown)
        if self._theta_texts is None or tuple(map(parse_number, self._theta_texts)) != get_current_theta(
            self.regression
        ):
            self._show_theta()

    def _show_theta(self) -> None:
        self._theta_texts = None
        self.error_label.hide()
        self.theta.setText(", ".join(map(_format_editable, get_current_theta(self.regression) or ())))
        self.theta.setCursorPosition(0)

    def _populate_panel_menu(self, menu: QMenu) -> None:
        for name in (*MAIN_PANEL_IDS, *self._extra_panel_ids):
            Dropdown.add_choice(
                menu, tr(f"regression.show-{name}"), partial(self._toggle_item, name), name in self.regression.shown
            )

    def _toggle_item(self, name: str, *_: object) -> None:
        regression, is_shown = self.regression, name not in self.regression.shown
        if is_shown and name in self._extra_panel_ids:
            # Only one extra panel fits beside the equations.
            for panel_id in self._extra_panel_ids:
                regression = set_shown(regression, panel_id, False)
        regression = set_shown(regression, name, is_shown)
        self.store.edit(regression=ensure_initial_theta(regression) if name == "mine" else regression)

    def _on_theta_edited(self, text: str) -> None:
        parameter_count = self.regression.model.parameter_count
        texts = tuple(re.findall(r"[^\s,;()\[\]，；（）、]+", text))
        is_valid = len(texts) == parameter_count and all(map(is_number, texts))
        self.error_label.show_box(Paragraph(Message("regression.theta-fault", size=parameter_count), "fault"))
        self.error_label.setVisible(not is_valid)
        if is_valid:
            self._theta_texts = texts
            self.store.edit("theta", regression=set_theta(self.regression, texts))

    def _finish_typing(self) -> None:
        self.store.end_gesture()
        if not self.theta.hasFocus():
            self._show_theta()

    def _snap_to_fit(self) -> None:
        self.store.edit(regression=set_theta_to_fit(self.regression))


def _format_editable(value: Number) -> str:
    """Format `value` as parsable text: exact if it is short, otherwise rounded."""
    text = format_number(value)
    if "/" in text:
        return text
    return f"{float(value):.{max(6, min(len(str(abs(int(value)))), _MAX_DIGIT_COUNT))}g}".replace("-", "−")
