"""The projection panel: its buttons and its drawing order."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu

from engine.analysis.regression_results import get_current_theta, get_initial_theta
from engine.document.catalog.datasets import get_column_names
from engine.fitting.fit import Vector
from engine.fitting.float_conversion import FloatArray
from engine.geometry.projection import measure_residual
from engine.messages import Message
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import tr
from gui.panels.plot_panel import PlotPanel, create_note
from gui.panels.samples import get_highlighted_samples
from gui.plotting.camera import Orbit, fit_projection
from gui.plotting.context import RenderContext
from gui.widgets.button_row import ButtonRow
from gui.widgets.escaping import escape_label
from gui.widgets.typesetting.boxes import LEFT, NumberBox, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box
from gui.workspaces.regression.projection import captions
from gui.workspaces.regression.projection.figure import HIGHLIGHT_STROKE, ORIGIN, ProjectionFigure
from gui.workspaces.regression.projection.geometry import MIRROR, SAMPLE_AXES_ORBIT, FigureGeometry, build_geometry
from gui.workspaces.regression.projection.handles import add_prediction_handle, add_sliders, add_y_handle, clamp_to_view

# While a camera is saved under this key, the panel shows the sample axes and uses that camera.
_SAMPLE_AXES_CAMERA_KEY = "projection-axes"


class ProjectionPanel(PlotPanel):
    name = "projection"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("projection.title"))
        self._orbit = SAMPLE_AXES_ORBIT
        buttons = ButtonRow()
        for preset in ("oblique", "edge-on", "above"):
            buttons.add_button(
                tr(f"projection.{preset}"), partial(self._apply_view_preset, preset), tr(f"projection.{preset}-tip")
            )
        self._axes_button = buttons.add_button(
            tr("projection.axes"), self._toggle_axes, tr("projection.axes-tip"), checkable=True
        )
        self._slice_button = buttons.add_button(tr("projection.slice-button"), None, tr("projection.slice-tip"))
        self._slice_button.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(self._populate_slice_menu)
        self._centred_button = buttons.add_button(
            tr("projection.centred"), self._toggle_centred, tr("projection.centred-tip"), checkable=True
        )
        self.body.addWidget(buttons)

    @property
    def projection_geometry(self) -> FigureGeometry:
        return build_geometry(self.fit, self.regression.centred, self.regression.slice_column)

    @property
    def shows_sample_axes(self) -> bool:
        return (
            self.fit.is_drawable
            and self.projection_geometry.projection.has_axes
            and bool(self.regression.get_camera(_SAMPLE_AXES_CAMERA_KEY))
        )

    @property
    def _column_names(self) -> tuple[str, ...]:
        return get_column_names(self.regression, theme.current.language)

    def draw(self) -> None:
        super().draw()
        projection = self.projection_geometry.projection if self.fit.is_drawable else None
        self._axes_button.setVisible(projection is not None and projection.has_axes)
        self._axes_button.setChecked(self.shows_sample_axes)
        self._slice_button.setVisible(projection is not None and projection.is_slice)
        self._centred_button.setVisible(self.regression.intercept)
        self._centred_button.setChecked(self.regression.centred)

    def compose(self, context: RenderContext) -> None:
        if not self.fit.samples.count:
            context.show_message(create_note("projection.no-samples"))
            return
        geometry, theta, highlighted = (
            self.projection_geometry,
            get_current_theta(self.regression) or None,
            get_highlighted_samples(self.store),
        )
        projection = geometry.projection
        rows = self.fit.samples.subsample_rows(3).tolist() if projection.has_axes else []
        notes = (
            captions.get_caveat(geometry, self._column_names, self.is_fit_visible),
            captions.get_centring_hint(geometry),
        )
        for caption in [create_note("projection.axes-note")] if self.shows_sample_axes else filter(None, notes):
            context.add_caption(caption, 13, above=True)
        with context.use_side_panel(320, 170):
            self._add_captions(context, theta, rows)

        oblique_orbit = Orbit(*self.get_animated_bounds("oblique", lambda: np.array(geometry.oblique_orbit)).tolist())
        # Frame the initial θ, not the current iterate, so that an oscillating descent does not shake the view.
        initial_theta = get_initial_theta(self.regression)
        plane_corners = geometry.get_plane_corners(
            oblique_orbit.azimuth, clamp_to_view(geometry, projection.project_theta(initial_theta)) if theta else []
        )
        figure = self._create_figure(context, oblique_orbit, plane_corners)
        shows_residual = self.is_fit_visible and "residuals" in self.regression.shown
        if self.shows_sample_axes and shows_residual:
            figure.add_component_path(projection.fitted, rows, highlighted, "residual", "r")
        elif self.shows_sample_axes and theta:
            figure.add_component_path(projection.project_theta(theta), rows, highlighted, "mine", "")
        elif highlighted and shows_residual:
            # A sample's axis is outside the drawn subspace, so highlight its fraction of r.
            fraction = captions.get_residual_fraction(self.fit, highlighted[0])
            figure.add_line(projection.fitted, projection.fitted + fraction * projection.residual, HIGHLIGHT_STROKE)
        figure.add_vectors(
            shows_fitted=self.is_fit_visible, shows_residual=shows_residual, is_minimal=self.shows_sample_axes
        )
        if theta:
            add_prediction_handle(self, figure, theta)
        if self.shows_sample_axes:
            figure.add_sample_axes()
        else:
            self._mark_angles(figure, theta)
        if rows:
            add_y_handle(self, figure, rows)
        figure.paint(plane_corners)
        corner_boxes: list[Box] = [captions.build_distance_box(self.fit, theta)] if theta else []
        if highlighted and not self.shows_sample_axes:
            corner_boxes.append(Scaled(captions.build_sample_note(self.fit, highlighted[0], self.is_fit_visible), 0.85))
        if corner_boxes:
            # The default view leaves the top left empty.
            context.described_boxes += corner_boxes
            position = complex(context.available_rect.left(), context.available_rect.top() + 2 * context.unit)
            context.draw_text(
                context.layout_text(Stack(tuple(corner_boxes), 0.2, LEFT), 16, context.available_rect.width()),
                position,
                0,
            )
        context.handles.sort(key=lambda handle: handle.name.startswith("theta"))

    def _add_captions(self, context: RenderContext, theta: Vector | None, rows: list[int]) -> None:
        geometry, fit = self.projection_geometry, self.fit
        if theta and not self.shows_sample_axes:
            add_sliders(self, context, geometry, theta)
        if self.is_fit_visible and not self.shows_sample_axes:
            if (geometry.projection.is_centred or not fit.spec.intercept) and (
                r_squared_box := captions.build_r_squared_box(fit)
            ):
                context.add_caption(r_squared_box)
            context.add_caption(
                captions.build_pythagoras_box(geometry, is_narrow=context.available_rect.width() < 290 * context.unit)
            )
        if rows and self.is_fit_visible:
            residual = captions.build_residual_vector(fit, rows, None)
            # If θ̂ is not unique, also show ŷ, which is.
            context.add_caption(
                residual
                if fit.rank == fit.spec.parameter_count
                else Row((captions.build_fitted_vector(fit, rows), residual), 1)
            )
        elif rows and theta:
            context.add_caption(captions.build_residual_vector(fit, rows, theta))

    def _create_figure(
        self, context: RenderContext, oblique_orbit: Orbit, plane_corners: FloatArray
    ) -> ProjectionFigure:
        geometry, projection = self.projection_geometry, self.projection_geometry.projection
        points = [*plane_corners, projection.y]
        if self.shows_sample_axes:
            self._orbit = self.attach_orbit(context, _SAMPLE_AXES_CAMERA_KEY, SAMPLE_AXES_ORBIT)
            context.navigation = self._orbit.create_navigation(
                lambda orbit: self.save_camera(_SAMPLE_AXES_CAMERA_KEY, orbit or SAMPLE_AXES_ORBIT)
            )
            world, margins = projection.axes, (18, 20, 20, 14)
            points = [projection.y, projection.fitted, *geometry.sample_axes.reshape(-1, 3)]
        else:
            self._orbit = self.attach_orbit(context, self.name, oblique_orbit)
            world, margins = MIRROR, (1, 26, 1, 7) if projection.dimension == 2 else (8, 30, 20, 30)
        camera_projection = fit_projection(
            context, self._orbit.get_axes() @ world, np.array(points), self._orbit.zoom, margins
        )
        active_projection = self.get_frozen_value(
            "lens", lambda: camera_projection, self.canvas.dragged_handle is not None
        )
        return ProjectionFigure(context, active_projection, geometry)

    def _mark_angles(self, figure: ProjectionFigure, theta: Vector | None) -> None:
        projection = figure.projection
        if self.is_fit_visible and (projection.is_centred or not self.regression.intercept):
            if angle := captions.format_fit_angle(self.fit):
                figure.add_angle_mark(ORIGIN, projection.fitted, projection.y, NumberBox(angle), "ink")
        elif (
            theta
            and not projection.is_slice
            and not projection.is_centred
            and (error_angle := measure_residual(self.fit, theta)[1])
        ):
            figure.add_angle_mark(
                projection.project_theta(theta),
                projection.fitted,
                projection.y,
                NumberBox(captions.format_degrees(error_angle), "mine"),
                "mine",
            )

    def _apply_view_preset(self, preset: str) -> None:
        if not self.fit.is_drawable:
            return
        geometry = self.projection_geometry
        orbits = {
            "oblique": geometry.oblique_orbit,
            "edge-on": Orbit(geometry.fitted_azimuth, 0),
            "above": Orbit(geometry.oblique_orbit.azimuth, 90),
        }
        saved_orbit = None if preset == "oblique" else orbits[preset]
        if self.shows_sample_axes:
            self.save_camera(_SAMPLE_AXES_CAMERA_KEY, None)
            self.save_camera(self.name, saved_orbit)
        else:
            self.animate_camera(self.name, self._orbit, orbits[preset], saved_orbit)

    def _toggle_axes(self) -> None:
        self.save_camera(_SAMPLE_AXES_CAMERA_KEY, None if self.shows_sample_axes else SAMPLE_AXES_ORBIT)

    def _toggle_centred(self) -> None:
        self.edit_regression(replace(self.regression, centred=not self.regression.centred))
        self.save_camera(self.name, None)

    def _populate_slice_menu(self) -> None:
        menu, projection = self._slice_button.menu(), self.projection_geometry.projection
        menu.clear()
        for index, name in list(enumerate(self.fit.spec.format_term_names(self._column_names)))[
            projection.is_centred :
        ]:
            action = menu.addAction(escape_label(name), partial(self._set_slice_column, index))
            action.setCheckable(True)
            action.setChecked(index in projection.in_plane_columns)

    def _set_slice_column(self, index: int) -> None:
        self.edit_regression(replace(self.regression, slice_column=index))
