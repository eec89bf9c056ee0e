"""The controls of the model: its columns, degree and intercept."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QMenu, QVBoxLayout, QWidget

from engine.analysis.regression_results import get_fit
from engine.document.catalog.datasets import get_column_names
from engine.document.edits.regression import update_model
from engine.errors import NablabError
from engine.fitting.design import MAX_DEGREE, DesignSpec
from engine.messages import Message
from gui.core import theme
from gui.core.async_query import AsyncQuery
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.controls import create_button, create_plain_label
from gui.widgets.dropdown import Dropdown
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import MathBox

_MAX_INLINE_CELL_COUNT = 500_000  # A design matrix with more cells is fitted in the background first.


class ModelControls(View):
    """In presentation mode it is one row, with only the features and the degree."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._query = AsyncQuery(self, store.jobs)
        self.formula = Label(size=16)
        self.target = Dropdown(tr("regression.choose-y"), self._populate_target_menu)
        self.features = Dropdown(tr("regression.choose-x"), self._populate_feature_menu)
        self.weights = Dropdown(tr("regression.choose-weights"), self._populate_weight_menu)
        self.degree = create_plain_label()
        self.decrease_button = create_button(
            "−", lambda: self._change_degree(-1), role="quiet", tooltip=tr("regression.lower-degree")
        )
        self.increase_button = create_button(
            "+", lambda: self._change_degree(1), role="quiet", tooltip=tr("regression.raise-degree")
        )
        self.intercept = create_button(
            tr("regression.intercept"), lambda: self._edit_design(intercept=not self.regression.intercept)
        )
        self.intercept.setCheckable(True)
        for button in (self.decrease_button, self.increase_button):
            button.setAccessibleName(button.toolTip())

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(px(4))
        degree_widgets = (self.degree, 0), (self.decrease_button, 0), (self.increase_button, 0)
        if not store.is_chrome_visible:
            self.features.setFixedWidth(px(160))
            self.degree.setIndent(px(10))
            layout.addLayout(_create_row((self.features, 0), *degree_widgets))
            return
        layout.addWidget(create_plain_label(tr("regression.model"), "heading"))
        layout.addWidget(self.formula)
        layout.addLayout(_create_row((self.target, 1), (create_plain_label("~", "quiet"), 0), (self.features, 1)))
        layout.addLayout(_create_row(*degree_widgets, (QWidget(), 1), (self.intercept, 0)))
        layout.addWidget(self.weights)

    @property
    def column_names(self) -> tuple[str, ...]:
        return get_column_names(self.regression, theme.current.language)

    def get_inputs(self) -> object:
        return self.regression.model, self.column_names

    def draw(self) -> None:
        design, names = self.regression.model, self.column_names
        self.formula.show_box(MathBox(_format_hypothesis(design)))
        self.target.show_text(names[design.y])
        features = ", ".join(names[column] for column in design.features[:9])
        self.features.show_text(features if self.store.is_chrome_visible else f"x: {features}")
        (self.weights if self.store.is_chrome_visible else self.features).setVisible(len(names) > 2)
        weights = tr("regression.no-weights") if design.weights is None else names[design.weights]
        self.weights.show_text(tr("regression.weights", name=weights))
        self.degree.setText(tr("regression.degree", degree=design.degree))
        self.decrease_button.setEnabled(design.degree > 0)
        self.increase_button.setEnabled(design.degree < MAX_DEGREE)
        self.intercept.setChecked(design.intercept)

    def _populate_target_menu(self, menu: QMenu) -> None:
        design = self.regression.model
        for column, name in enumerate(self.column_names):
            # Choosing the only feature as the target swaps it with y.
            features = tuple(feature for feature in design.features if feature != column) or (design.y,)
            weights = None if column == design.weights else design.weights
            Dropdown.add_choice(
                menu, name, partial(self._edit_design, y=column, features=features, weights=weights), column == design.y
            )

    def _populate_feature_menu(self, menu: QMenu) -> None:
        design, names = self.regression.model, self.column_names
        candidates = [column for column in range(len(names)) if column != design.y]
        for column in candidates:
            Dropdown.add_choice(menu, names[column], partial(self._toggle_feature, column), column in design.features)
        if len(candidates) > 1:
            single_feature_menu = menu.addMenu(tr("regression.only-feature"))
            for column in candidates:
                Dropdown.add_choice(
                    single_feature_menu,
                    names[column],
                    partial(self._edit_design, features=(column,)),
                    (column,) == design.features,
                )

    def _populate_weight_menu(self, menu: QMenu) -> None:
        design = self.regression.model
        Dropdown.add_choice(
            menu, tr("regression.no-weights"), partial(self._edit_design, weights=None), design.weights is None
        )
        for column, name in enumerate(self.column_names):
            if column != design.y and (column,) != design.features:
                features = tuple(feature for feature in design.features if feature != column)
                Dropdown.add_choice(
                    menu, name, partial(self._edit_design, weights=column, features=features), column == design.weights
                )

    def _toggle_feature(self, column: int) -> None:
        if features := tuple(sorted(set(self.regression.features) ^ {column})):
            self._edit_design(features=features)
        else:
            self.store.notify(Message("regression.last-feature"))

    def _change_degree(self, delta: int) -> None:
        self._edit_design(degree=self.regression.degree + delta)

    def _edit_design(self, **changes: Any) -> None:
        previous = self.regression
        self.intercept.setChecked(previous.intercept)
        try:
            changed = update_model(previous, **changes)
        except NablabError as error:
            self.store.notify(error.message)
            return

        def apply_changes(_: object = None) -> None:
            if self.regression.table.source is previous.table.source:
                self.store.edit(regression=update_model(self.regression, **changes))

        if previous.table.end_index * changed.model.parameter_count <= _MAX_INLINE_CELL_COUNT:
            apply_changes()
        else:
            self.store.notify(Message("regression.fitting", rows=f"{previous.table.end_index:,}"))
            self._query.submit(lambda _: get_fit(changed), apply_changes)


def _create_row(*widgets: tuple[QWidget, int]) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setSpacing(px(2))
    for widget, stretch in widgets:
        row.addWidget(widget, stretch)
    return row


def _format_hypothesis(design: DesignSpec) -> str:
    def format_term(index: int) -> str:
        feature, power = design.terms[index]
        x = "x" + (f"_{feature + 1}" if len(design.features) > 1 else "") + (f"^{power}" if power > 1 else "")
        return f"theta_{design.get_subscript(index)} {x if power else ''}"

    terms = (
        [format_term(0), "dots.c", format_term(design.parameter_count - 1)]
        if design.parameter_count > 3
        else list(map(format_term, range(design.parameter_count)))
    )
    return f"h(x) = {' + '.join(terms) or 0}"
