from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import NablabError
from engine.numerals import format_number, increment_number_text, parse_number, serialize_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        (" −1.50 ", Fraction(-3, 2)),
        ("3/2", Fraction(3, 2)),
        ("½", Fraction(1, 2)),
        ("－１。５", Fraction(-3, 2)),
    ],
)
def test_parse_accepts_common_notations(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "x", "1/0", "1,5", "1½", "2²", "nan", "inf", "1e1001", "1 2", "1_0", "9" * 5000])
def test_parse_rejects_invalid_text(text):
    with pytest.raises(NablabError):
        parse_number(text)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(-1, 2), "−1/2"),
        (Fraction(7, 10), "0.7"),
        (Fraction(729, 5), "145.8"),
        (Fraction(1234, 4321), "0.28558"),
        (71270.49, "71,270"),
        (1234567.8, "1,234,568"),
        (-0.0, "0"),
        (1.5e-9, "1.5×10⁻⁹"),
        (Fraction(10**400), "1×10⁴⁰⁰"),
        (float("nan"), "—"),
    ],
)
def test_display_format(value, text):
    assert format_number(value) == text


@given(st.fractions())
def test_serialized_fraction_round_trips(value):
    assert parse_number(serialize_number(value)) == value


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_serialized_float_round_trips(value):
    assert float(parse_number(serialize_number(value))) == value


@pytest.mark.parametrize(
    ("text", "step_count", "is_fine", "expected"),
    [
        ("2", 1, False, "3"),
        ("2", 1, True, "2.1"),
        ("1.9", 1, False, "2.0"),
        ("0.05", -6, True, "-0.01"),
        ("1/3", 1, False, "4/3"),
    ],
)
def test_increment_preserves_decimal_count(text, step_count, is_fine, expected):
    assert increment_number_text(text, step_count, is_fine=is_fine) == expected
