"""Summary rows: totals, means and other statistics of the data rows."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dates import FloatArray

# Words that denote a statistic anywhere in a label ("North total"), and then labels that do so only as a whole.
_LABELS = {
    "total": (
        "total totals subtotal subtotals sum summe zwischensumme somme suma soma somma totale totaal totalt gesamt "
        "insgesamt ergebnis gesamtergebnis result итого всего сумма 合计 总计 小计 汇总 总和 共计 求和 合計 總計 小計",
        "all|overall|σ|∑|累计|总数|总额|总分|全部|总体|计|計",
    ),
    "mean": (
        "mean means average averages avg mittelwert durchschnitt moyenne promedio gemiddelde среднее 平均 均值",
        "ave|av|media|média|mittel|ø|μ|均分",
    ),
    "median": ("median médiane mediana 中位数 中位數 中值", "med|50%|q2"),
    "minimum": ("minimum 最小 最低", "min|min value|lowest|smallest"),
    "maximum": ("maximum 最大 最高", "max|max value|highest|largest"),
    "count": ("count anzahl 计数 个数 样本量", "n|n obs|number|sample size|样本数|人数"),
    "deviation": ("std stdev stddev deviation standardabweichung 标准差 標準差 标准偏差", "sd|s d|st dev|écart type"),
    "variance": ("variance varianz 方差", "var"),
    "error": ("stderr 标准误", "se|s e|sem|std error|std err|standard error"),
    "range": ("极差", "range|iqr"),
    "quartile": ("quartile 四分位", "q1|q3|25%|75%|1st qu|3rd qu"),
    "other": ("skewness kurtosis 众数 偏度 峰度 变异系数", "mode|cv"),
}
_BY_WORD = {word: statistic for statistic, (words, _) in _LABELS.items() for word in words.split()}
_BY_LABEL = {label: statistic for statistic, (_, labels) in _LABELS.items() for label in labels.split("|")}
_CHINESE_WORDS = [word for word in _BY_WORD if word >= "\u4e00"]
_CHINESE_WORD = re.compile("|".join(map(" *".join, _CHINESE_WORDS)))
_FIRST_WORDS = frozenset(label.split()[0].encode() for label in (*_BY_WORD, *_BY_LABEL))
_PUNCTUATION = string.punctuation.replace("%", "").encode()
_PUNCTUATION_TO_SPACE = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))

_FORMULAS: dict[str, Callable[[FloatArray], Sequence[float]]] = {
    "total": lambda values: (values.sum(), values.mean()),  # One row often holds sums and means.
    "mean": lambda values: (values.sum(), values.mean()),
    "median": lambda values: (float(np.median(values)),),
    "minimum": lambda values: (values.min(),),
    "maximum": lambda values: (values.max(),),
    "count": lambda values: (len(values),),
    "deviation": lambda values: (values.std(), values.std(ddof=1)),
    "variance": lambda values: (values.var(), values.var(ddof=1)),
    "error": lambda values: (values.std(ddof=1) / len(values) ** 0.5,),
    "range": lambda values: (np.ptp(values), np.ptp(np.percentile(values, [25, 75]))),
    "quartile": lambda values: np.percentile(values, [25, 75]).tolist(),
    "other": lambda values: (),
}
_EXTREMES = ("minimum", "maximum")  # A data row, such as that of a student named Max, can equal these.
_COMMON_STATISTICS = ("total", "mean", "median")  # The others seldom appear without one of these.
_RELATIVE_TOLERANCE = 2e-3  # A statistic is often displayed with fewer digits than it has.
_MIN_SUMMARIZED_COUNT = 3  # 1 + 2 = 3 is no evidence of a total.
_MAX_SAMPLED_LABEL_COUNT = 200
_MAX_FOOTER_LENGTH = 8
_MAX_MEDIAN_ROW_COUNT = 10_000  # A median is too slow to try on every large table.


class SummaryRows(NamedTuple):
    """Row indices: `confirmed` by their values, `unresolved` by them, and `contradicted` by them."""

    confirmed: list[int]
    unresolved: list[int]
    contradicted: list[int]


def find_summary_labels(cells: Sequence[str]) -> dict[int, str]:
    """Map the index of each cell such as "Subtotal" or "North median" to its statistic."""
    # A column is searched as one text first, which is many times faster than classifying each cell.
    text = " ".join(cells)
    has_chinese_word = not text.isascii() and any(all(sign in text for sign in word) for word in _CHINESE_WORDS)
    if not has_chinese_word and _FIRST_WORDS.isdisjoint(_split_words(text)):
        return {}
    statistics = {cell: statistic for cell in set(cells) if (statistic := _classify_label(cell))}
    return {index: statistics[cell] for index, cell in enumerate(cells) if cell in statistics} if statistics else {}


def _split_words(text: str) -> list[bytes]:
    text = text.lower().replace("：", " ").replace("\u00a0", " ").replace("\u3000", " ")
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).split()


def _classify_label(cell: str) -> str | None:
    words = [word.decode() for word in _split_words(cell)]
    label = " ".join(words)
    if not label.isascii() and (match := _CHINESE_WORD.search(label)):
        return _BY_WORD[match[0].replace(" ", "")]
    return _BY_LABEL.get(label) or next(filter(None, map(_BY_WORD.get, words)), None)


@np.errstate(all="ignore")
def find_summary_rows(labels: Mapping[int, str], columns: Sequence[FloatArray], *, has_text: bool) -> SummaryRows:
    """Find summary rows by their labels, or else by their values. `has_text` says that rows may have other labels."""
    result = _check_labelled_rows(labels, columns) if labels and columns else SummaryRows([], [], [])
    if result.confirmed or result.unresolved or len(columns) < 2:
        return result
    row_count = len(columns[0])
    first_index = max(_MIN_SUMMARIZED_COUNT, row_count - (_MAX_FOOTER_LENGTH if has_text else 1))
    for index in range(first_index, row_count):
        if all(_is_summary_of_first_rows(row, index, columns, has_text) for row in sorted({index, row_count - 1})):
            unresolved = list(range(index, row_count))
            return SummaryRows([], unresolved, [row for row in result.contradicted if row < index])
    return result


def _check_labelled_rows(labels: Mapping[int, str], columns: Sequence[FloatArray]) -> SummaryRows:
    """Compare the rows in `labels` (row index → statistic) with that statistic of the other rows of `columns`.

    A label alone is not enough: Total is also a company, Average a grade and Max a name.
    """
    is_data = np.any([~np.isnan(column) for column in columns], axis=0)
    indices = sorted(index for index in labels if is_data[index])
    is_data[indices] = False
    data_indices = np.flatnonzero(is_data)
    if not indices or not data_indices.size:
        return SummaryRows([], [], [])
    get_agreement = cache(partial(_measure_agreement, labels, _GroupStatistics(columns, data_indices, indices)))

    confirmed: list[int] = []
    categories = set()
    for statistic in {labels[index] for index in indices}:
        rows = [index for index in indices if labels[index] == statistic]
        sample = rows[:_MAX_SAMPLED_LABEL_COUNT]
        if 2 * sum(get_agreement(index) > 0.5 for index in sample) > len(sample):
            confirmed += [index for index in rows if get_agreement(index) > 0.5]
        elif statistic != "total" and (len(rows) > 2 or (len(rows) == 2 and rows[0] < data_indices[-1])):
            categories.add(statistic)
    if categories:  # A label that recurs without agreeing, such as a grade, is data even where it agrees by chance.
        return _check_labelled_rows(
            {index: labels[index] for index in indices if labels[index] not in categories}, columns
        )
    unresolved = []
    if len(confirmed) == 1 and labels[confirmed[0]] in _EXTREMES:
        unresolved, confirmed = confirmed, []

    # Below the data, one row that agrees in any column confirms the labelled rows that follow it.
    footer = [index for index in indices if index > data_indices[-1]]
    for position, index in enumerate(footer):
        if index in confirmed or (labels[index] not in _EXTREMES and get_agreement(index) > 0):
            confirmed += footer[position:]
            break
    # A few rows that follow the only block of statistics may be further statistics, with unknown labels.
    if confirmed and len(positions := set(data_indices.searchsorted(confirmed).tolist())) == 1:
        above_count = positions.pop()
        below = data_indices[above_count:]
        if above_count >= _MIN_SUMMARIZED_COUNT and len(below) < min(above_count, _MAX_FOOTER_LENGTH):
            unresolved += below.tolist()
    remaining = sorted(set(indices) - set(confirmed))
    contradicted = []
    for index in remaining:
        is_common, is_outside = labels[index] in _COMMON_STATISTICS, not data_indices[0] < index < data_indices[-1]
        if (is_common and is_outside) or (index in footer and len(footer) > 1):
            unresolved.append(index)
        elif (is_common or index in footer) and index not in unresolved:
            contradicted.append(index)
    return SummaryRows(sorted(set(confirmed)), sorted(set(unresolved) - set(confirmed)), contradicted)


class _GroupStatistics:
    """The statistics of the groups of data rows, which the labelled rows separate."""

    def __init__(self, columns: Sequence[FloatArray], data_indices: NDArray[np.intp], label_indices: list[int]) -> None:
        self.columns, self._data_indices = columns, data_indices
        self._bounds = np.unique([0, *data_indices.searchsorted(label_indices), len(data_indices)])
        self._compute = cache(self._compute_statistic)

    def get_expected(self, statistic: str, column_index: int, row_index: int) -> list[float]:
        """Return the values of `statistic` for the group above `row_index`, the group below it, and all data."""
        position = int(self._bounds.searchsorted(self._data_indices.searchsorted(row_index)))
        bounds = self._bounds[max(position - 1, 0) : position + 2].tolist()
        spans = {*pairwise(bounds), (0, len(self._data_indices))}
        return [value for span in spans for value in self._compute(statistic, column_index, *span)]

    def _compute_statistic(self, statistic: str, column_index: int, start: int, stop: int) -> Sequence[float]:
        values = self.columns[column_index][self._data_indices[start:stop]]
        values = values[~np.isnan(values)]
        min_count = 1 if statistic == "total" else 2
        return _FORMULAS[statistic](values) if len(values) >= min_count else ()


def _measure_agreement(labels: Mapping[int, str], groups: _GroupStatistics, row_index: int) -> float:
    """Return the fraction of the row's nonzero values that equal the statistic of its label."""
    results = [
        any(
            abs(value - expected) <= max(_RELATIVE_TOLERANCE * abs(value), _get_rounding_error(value))
            for expected in groups.get_expected(labels[row_index], column_index, row_index)
        )
        for column_index, column in enumerate(groups.columns)
        if abs(value := float(column[row_index])) > 0
    ]
    return sum(results) / max(len(results), 1)


def _get_rounding_error(value: float) -> float:
    """Return half a unit in the last decimal of `value`, or 0 for an integer."""
    return 0.0 if value.is_integer() else 0.5001 * 10.0 ** int(Decimal(repr(value)).as_tuple().exponent)


def _is_summary_of_first_rows(
    row_index: int, row_count: int, columns: Sequence[FloatArray], may_be_median: bool
) -> bool:
    """Whether the row holds the sums, the means or the medians of the first `row_count` rows, in every column."""
    formulas: list[Callable[[FloatArray], float]] = [np.sum, np.mean]
    if may_be_median and _MIN_SUMMARIZED_COUNT < row_count < _MAX_MEDIAN_ROW_COUNT:
        formulas.append(np.median)
    is_new = False  # A repeated row can equal a mean or a median.
    for column in columns:
        value, values = float(column[row_index]), column[:row_count]
        if np.isnan(values.sum()):
            values = values[~np.isnan(values)]
        if not (abs(value) > 0 and values.size):
            return False
        tolerance = max(1e-12 * abs(value), min(_get_rounding_error(value), _RELATIVE_TOLERANCE * abs(value)))
        if not (formulas := [formula for formula in formulas if abs(value - formula(values)) <= tolerance]):
            return False
        is_new = is_new or value not in values
    return is_new
