"""One cell and a column of cells give the same dates as `datetime`."""

import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from engine.data.readers.dates import EPOCH, parse_date, parse_date_column


@pytest.mark.parametrize(
    ("template", "order_index"),
    [
        ("{0:%Y-%m-%d %H:%M:%S}", 0),
        ("{0:%Y-%m-%dT%H:%M:%S}.000Z", 0),
        ("{1:%Y-%m-%dT%H:%M:%S}+05:30", 0),
        ("{0.day}.{0.month}.{0.year} {0.hour}:{0:%M:%S}", 0),
        ("{0.month}/{0.day}/{0.year} {0:%I:%M:%S %p}", 1),
        ("{0:%y/%m/%d %H:%M:%S}", 2),
        ("{0.day} {0:%b %Y %H:%M:%S}", 0),
    ],
)
def test_cell_and_column_match_datetime(template, order_index):
    rng = random.Random(0)
    dates = [datetime(2000, 1, 1) + timedelta(seconds=rng.randrange(10**9)) for _ in range(200)]
    cells = [template.format(date, date + timedelta(hours=5.5)) for date in dates]
    expected = [(date - EPOCH).total_seconds() for date in dates]
    assert [parse_date(cell).seconds[order_index] for cell in cells] == expected
    assert parse_date_column(np.array(cells, dtype=np.bytes_)).seconds[order_index].tolist() == expected


@pytest.mark.parametrize("cell", ["2025-02-29", "2025-13-01", "0000-01-01", "2025-03-04 10:60", "4 Foo 2025", "x", ""])
def test_rejects_invalid_date(cell):
    assert parse_date(cell) is None
    assert parse_date_column(np.array(["2025-03-04", cell], dtype=np.bytes_)) is None
