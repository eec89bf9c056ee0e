"""The parameter space panel, with its buttons and captions."""

import math
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from engine.analysis.regression_results import get_current_theta
from engine.document.catalog.datasets import get_column_names
from engine.document.edits.regression import set_shown
from engine.fitting.fit import Fit, Vector
from engine.fitting.float_conversion import FloatArray
from engine.messages import Message
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import tr
from gui.panels.parameters.contour_plot import draw_contours, draw_parabola
from gui.panels.parameters.cost_surface import CostSurface
from gui.panels.parameters.surface_plot import SURFACE_CAMERA_KEY, draw_surface
from gui.panels.plot_panel import PlotPanel, create_note, create_value_equation, create_vector_box
from gui.plotting.context import RenderContext
from gui.widgets.button_row import ButtonRow
from gui.widgets.escaping import escape_label
from gui.widgets.typesetting.boxes import Paragraph, Row, Stack
from gui.widgets.typesetting.layout import Box

_RELATIVE_TOLERANCE = 1e-14
_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class ParametersPanel(PlotPanel):
    name = "parameters"
    extra_view_keys = (SURFACE_CAMERA_KEY,)

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("parameters.title"))
        buttons = ButtonRow()
        self._mode_buttons = [
            buttons.add_button(
                tr(f"parameters.{key}"),
                partial(self._set_surface_visible, key == "bowl"),
                tr(f"parameters.{key}-tip"),
                checkable=True,
            )
            for key in ("contours", "bowl")
        ]
        self._axis_buttons = [buttons.add_button("", None, tr(f"parameters.{axis}-tip")) for axis in ("across", "up")]
        for axis, axis_button in enumerate(self._axis_buttons):
            axis_button.setMenu(menu := QMenu(self))
            menu.aboutToShow.connect(partial(self._populate_axis_menu, axis))
        self._reset_button = buttons.add_button(tr("parameters.reset"), self._reset_view, tr("parameters.reset-tip"))
        self.body.addWidget(buttons)

    @property
    def is_3d(self) -> bool:
        return "bowl" in self.regression.shown and self.is_fit_visible and self.fit.spec.parameter_count > 1

    def draw(self) -> None:
        super().draw()
        regression, is_3d = self.regression, self.is_3d
        self._mode_buttons[0].setChecked(not is_3d)
        self._mode_buttons[1].setChecked(is_3d)
        self._mode_buttons[1].setEnabled(self.is_fit_visible and regression.model.parameter_count > 1)
        for axis_button, index, arrow in zip(self._axis_buttons, regression.parameter_pair, "↔↕", strict=True):
            axis_button.setVisible(regression.model.parameter_count > 2)
            axis_button.setText(f"{arrow} {_format_theta_symbol(regression.model.get_subscript(index))}")
        self._reset_button.setVisible(
            bool(
                regression.get_camera(SURFACE_CAMERA_KEY)
                if is_3d
                else regression.get_ranges(CostSurface(self.regression).range_key)
            )
        )

    def compose(self, context: RenderContext) -> None:
        surface, parameter_count = CostSurface(self.regression), self.fit.spec.parameter_count
        if not parameter_count:
            context.show_message(create_note("fitting.no-terms"))
            return
        for caption in self._create_captions(surface):
            context.add_caption(caption, 13, above=True)
        with context.use_side_panel(200, 60) if self.is_3d else nullcontext():
            context.add_caption(
                self._create_readout(surface), 16 if surface.user_theta is not None or self.is_fit_visible else 13
            )
        if parameter_count == 1:
            draw_parabola(self, context, surface)
        elif self.is_3d:
            draw_surface(self, context, surface)
        else:
            draw_contours(self, context, surface)

    def _create_captions(self, surface: CostSurface) -> list[Paragraph]:
        fit, captions = self.fit, []
        if surface.standardised_descent:
            captions.append(create_note("parameters.standardised"))
        if fit.spec.parameter_count > 2 and fit.rank and (self.is_fit_visible or surface.user_theta is not None):
            captions.append(
                create_note("parameters.slice-best" if surface.user_theta is None else "parameters.slice-mine")
            )
        if not self.is_fit_visible:
            captions.append(create_note("parameters.hidden"))
        elif not fit.rank:
            captions.append(create_note("parameters.plain"))
        elif fit.rank < fit.spec.parameter_count == 2:
            captions.append(create_note("parameters.trough"))
        return captions

    def _create_readout(self, surface: CostSurface) -> Box:
        theta, fit = get_current_theta(self.regression), self.fit
        if theta is None or surface.user_theta is None:
            if not self.is_fit_visible:
                return create_note("parameters.place")
            best = create_value_equation("hat(theta)", create_vector_box(fit.theta, "fit"), "fit")
            return (
                Row((best, create_value_equation("J", fit.residual_sum_of_squares / 2, "fit")), 1.1)
                if len(fit.theta) < 3
                else best
            )
        cost, gradient = fit.compute_cost(theta)
        if surface.standardised_descent:
            theta = tuple(surface.user_theta.tolist())
            r_factor = surface.standardised_descent.r_factor
            standardised_gradient = surface.reduced.compute_fitted_error(surface.user_theta) @ r_factor
            gradient = _zero_rounding_errors(tuple(standardised_gradient.tolist()), r_factor, fit)
        elif isinstance(cost, float):
            gradient = _zero_rounding_errors(gradient, fit.augmented_r_factor[:, :-1], fit)
        theta_box, cost_box = (
            create_value_equation(surface.get_symbol_markup(), create_vector_box(theta, "mine"), "mine"),
            create_value_equation("J", cost, "mine"),
        )
        gradient_box = create_value_equation(
            "nabla_(theta') J" if surface.standardised_descent else "nabla J",
            create_vector_box(gradient, "mine"),
            "mine",
        )
        return Stack(
            (Row((theta_box, cost_box), 1.1), gradient_box) if len(theta) < 3 else (theta_box, cost_box, gradient_box),
            0.15,
        )

    def _reset_view(self) -> None:
        if self.is_3d:
            self.save_camera(SURFACE_CAMERA_KEY, None)
        else:
            self.save_ranges(CostSurface(self.regression).range_key, None)

    def _set_surface_visible(self, is_visible: bool) -> None:
        self.edit_regression(set_shown(self.regression, "bowl", is_visible))
        self.draw()

    def _populate_axis_menu(self, axis: int) -> None:
        menu = self._axis_buttons[axis].menu()
        menu.clear()
        for index, name in enumerate(
            self.fit.spec.format_term_names(get_column_names(self.regression, theme.current.language))
        ):
            text = f"{_format_theta_symbol(self.fit.spec.get_subscript(index))}   {escape_label(name)}"
            action = menu.addAction(text, partial(self._set_axis_parameter, axis, index))
            action.setCheckable(True)
            action.setChecked(index == self.regression.parameter_pair[axis])

    def _set_axis_parameter(self, axis: int, index: int) -> None:
        pair = list(self.regression.parameter_pair)
        if index in pair:
            pair[pair.index(index)] = pair[axis]
        pair[axis] = index
        self.edit_regression(replace(self.regression, parameter_pair=(pair[0], pair[1])))


def _zero_rounding_errors(gradient: Vector, columns: FloatArray, fit: Fit) -> Vector:
    """Zero each entry of `gradient` that is within the rounding error of its column times y."""
    *column_norms, y_norm = (
        math.hypot(*column) for column in (*columns.T.tolist(), fit.augmented_r_factor[:, -1].tolist())
    )
    pairs = zip(gradient, column_norms, strict=True)
    return tuple(0.0 if max(entry, -entry) < _RELATIVE_TOLERANCE * norm * y_norm else entry for entry, norm in pairs)


def _format_theta_symbol(index: int) -> str:
    return f"θ{str(index).translate(_SUBSCRIPT_DIGITS)}"
