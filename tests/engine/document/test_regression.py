from dataclasses import replace
from fractions import Fraction

import pytest

from engine.analysis.regression_results import get_current_theta, get_descent_row, get_fit
from engine.document.catalog.datasets import get_dataset_credit, get_dataset_title, list_dataset_ids, load_dataset
from engine.document.edits import regression as edits
from engine.document.regression import get_default_regression
from engine.errors import NablabError
from engine.messages import LANGUAGES, translate


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"y": 2},
        {"features": (-1,)},
        {"features": (0, 0)},
        {"weights": 5},
        {"degree": 31},
        {"theta": ("1",)},
        {"theta": ("1", "nan")},
        {"parameter_pair": (0, 2)},
        {"slice_column": 2},
        {"ranges": (("data", ((0, float("inf")), (0, 1))),)},
    ],
)
def test_invalid_state_is_rejected(invalid_fields):
    with pytest.raises(ValueError, match=r"invalid|degree"):
        replace(get_default_regression(), **invalid_fields)


def test_cells_keep_typed_text():
    edited = edits.delete_rows(edits.set_cells(get_default_regression(), {1: {1: "1/3"}, 3: {0: "oops"}}), [0])
    assert [edited.table.get_cells(row) for row in range(4)] == [None, ("1", "1/3"), ("2", "2"), ("oops", "")]
    assert get_fit(edited).theta == (Fraction(-4, 3), Fraction(5, 3))


def test_model_change_keeps_theta_of_remaining_terms():
    regression = edits.set_theta(get_default_regression(), ["1/2", 2.5])
    assert edits.update_model(regression, degree=2, intercept=False).theta == ("2.5", "0")
    with pytest.raises(NablabError):
        edits.update_model(regression, degree=31)


def test_current_theta_follows_descent():
    assert get_current_theta(get_default_regression()) is None
    descending = edits.update_descent(
        edits.set_shown(get_default_regression(), "descent", True), learning_rate="0.1", steps=1
    )
    assert get_current_theta(descending) == pytest.approx((0.6, 0.7))
    assert get_descent_row(edits.update_descent(descending, method="stochastic", steps=2)) == 1
    assert get_current_theta(edits.set_theta(descending, [0, 1])) == (0, 1)


@pytest.mark.parametrize("dataset", list_dataset_ids())
def test_dataset_has_full_rank_fit_and_credit(dataset):
    fit = get_fit(load_dataset(dataset))
    assert (fit.is_exact, fit.rank) == (True, fit.spec.parameter_count)
    assert all(
        translate(get_message(dataset), language)
        for get_message in (get_dataset_title, get_dataset_credit)
        for language in LANGUAGES
    )
