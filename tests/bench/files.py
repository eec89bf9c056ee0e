import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.readers.table_reader import read_table
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression
from engine.document.storage import load_lecture, save_lecture
from tests.bench.measure import report_ratio, time_interleaved


def run_benchmarks(large):
    directory = Path(tempfile.gettempdir())
    for row_count in (10**6, *[10**7] * large):
        values = np.random.default_rng(1).normal(size=(row_count, 5)) * [1, 10, 100, 1000, 1e5]
        pd.DataFrame(values.round(4), columns=list("abcde")).to_csv(directory / "table.csv", index=False)
        yield from _benchmark_table(directory, f"{row_count:.0e} × 5")


def _benchmark_table(directory, size):
    table, lecture_file, arrays_file = (
        read_table(directory / "table.csv").table,
        directory / "a.nablab",
        directory / "a.npz",
    )
    columns = np.array(table.source.columns)
    np.testing.assert_allclose(columns.T, pd.read_csv(directory / "table.csv"), rtol=1e-15)
    times = time_interleaved(
        lambda: read_table(directory / "table.csv"), lambda: pd.read_csv(directory / "table.csv"), rounds=9
    )
    yield report_ratio(f"read a {size} CSV file / pandas.read_csv", *times, 1.5)

    lecture = replace(Lecture(), stage=SceneState(regression=Regression(table)))

    def save_lecture_file():
        lecture_file.unlink(missing_ok=True)
        save_lecture(lecture, lecture_file)

    def load_arrays():
        with np.load(arrays_file) as arrays:
            return [arrays[name] for name in arrays]

    times = time_interleaved(save_lecture_file, lambda: np.savez_compressed(arrays_file, *columns), rounds=3)
    yield report_ratio(f"save a lecture with {size} / numpy.savez_compressed", *times, 2)
    np.testing.assert_array_equal(load_lecture(lecture_file).stage.regression.table.source.columns, load_arrays())
    yield report_ratio(
        "reopen it / numpy.load", *time_interleaved(lambda: load_lecture(lecture_file), load_arrays, rounds=3), 2
    )
