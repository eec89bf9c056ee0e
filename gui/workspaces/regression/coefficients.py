"""Each coefficient with its standard error."""

from engine.analysis.regression_results import get_fit
from engine.document.catalog.datasets import get_column_names
from engine.messages import Message
from engine.numerals import format_number
from gui.core import theme
from gui.core.store import Store
from gui.panels.base import Panel
from gui.panels.samples import create_column_label
from gui.widgets.formula_view import FormulaView
from gui.widgets.typesetting.boxes import LEFT, RIGHT, GridBox, NumberBox, Paragraph, Scaled, Stack
from gui.widgets.typesetting.layout import Box


class CoefficientsPanel(Panel):
    name = "coefficients"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.show-coefficients"))
        self.formula_view = FormulaView(max_font_size=26 if store.stage.enlarged_panel == self.name else 18)
        self.body.addWidget(self.formula_view, 1)

    def get_inputs(self) -> object:
        return get_fit(self.store.stage.regression), "fit" in self.store.stage.regression.shown

    def draw(self) -> None:
        regression = self.store.stage.regression
        if "fit" not in regression.shown:
            self.formula_view.show_box(_build_note("regression.fit-hidden"))
            return
        fit, design, names = get_fit(regression), regression.model, get_column_names(regression, theme.current.language)
        rows = [[_build_note(f"fitting.{heading}") for heading in ("term", "coefficient", "std-error")]]
        std_errors = fit.std_errors or (None,) * design.parameter_count
        for (feature, power), value, error in zip(design.terms, fit.theta, std_errors, strict=True):
            name = (
                create_column_label(names[design.features[feature]], power)
                if power
                else _build_note("fitting.intercept", "ink")
            )
            rows.append([name, NumberBox(format_number(value, 7), "fit"), NumberBox(format_number(error, 4))])
        grid = GridBox(rows, (LEFT, RIGHT, RIGHT), gap=1.6, leading=0.3, ruled=True)
        residual_note = _build_note("regression.residual-sd", value=format_number(fit.residual_sd, 4))
        self.formula_view.show_box(Stack([grid, residual_note], gap=0.5))


def _build_note(key: str, colour: str = "quiet", **values: object) -> Box:
    return Scaled(Paragraph(Message(key, **values), colour), 0.88)
