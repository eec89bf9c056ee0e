import random
import statistics

import pytest

from engine.data.readers.column_selection import select_columns
from engine.errors import NablabError
from tests.engine.data.results import get_notes


@pytest.mark.parametrize(
    ("rows", "skipped_rows"),
    [
        ("a,1,3 b,2,5 Subtotal,3,8 c,5,11 d,7,15 Subtotal,12,26 Total,15,34", "4, 7, 8"),
        ("N,1,3 N,2,5 N_Total,3,8 S,5,11 S,7,15 S_Total,12,26", "4, 7"),
        ("北,1,3 北,2,5 北汇总,3,8 南,5,11 南,7,15 总计,15,34", "4, 7"),
        ("Total,15,34 a,1,3 b,2,5 c,5,11 d,7,15", "2"),
        ("Total_N,3,8 a,1,3 b,2,5 Total_S,12,26 c,5,11 d,7,15", "2, 5"),
        ("1,1,3 2,2,5 Average,1.5,4 3,5,11 4,7,15", "4"),
    ],
)
def test_skips_and_lists_totals_between_data_rows(read_content, rows, skipped_rows):
    result = read_content("id,x,y\n" + rows.replace(" ", "\n").replace("_", " "))
    assert [column.tolist() for column in result.table.source.columns[-2:]] == [[1, 2, 5, 7], [3, 5, 11, 15]]
    assert [row[1] for row in result.first_rows] == ["1", "2", "5", "7"]
    assert f"Rows of totals or other statistics: {skipped_rows}. Read as rows to skip" in get_notes(result)


def test_skips_subtotals_throughout_large_file(read_content):
    result = read_content("who,x,y\n" + ("a,1.5,2\n" * 999 + "a Total,1498.5,1998\n") * 100 + "a,1.5,2\n")
    assert len(result.table.source) == 99_901
    assert set(result.table.source.columns[0]) == {1.5}


def test_keeps_mismatching_total_row_with_note(read_content):
    result = read_content("firm,x,y\nShell,1,3\nTotal,2,5\nBP,5,11\nSummit,8,19\nEni,7,15\n")
    assert len(result.table.source) == 5
    assert "statistics: 3. Read as data; otherwise use --summary-rows skip" in get_notes(result)


DATA_ROWS = "name,x,y\na,1,2\nb,2,4\nc,3,7\nd,6,8\n"
DATA_COLUMNS = [[1, 2, 3, 6], [2, 4, 7, 8]]


@pytest.mark.parametrize(
    ("labels", "statistic"),
    [
        ("Total|TOTAL:|Grand total|All|Σ|Итого|Totaal|合计|合 计|總計|共计", sum),
        ("Mean|Avg.|Class average|Promedio|Durchschnitt|平均值|平均分", statistics.mean),
        ("Median|median (all)|50%|中位数", statistics.median),
        ("SD|Std. Dev.|Standard deviation|stdev|标准差", statistics.stdev),
        ("Variance|方差", statistics.pvariance),
        ("Count|n|N|样本量", len),
        ("Range|极差", lambda values: max(values) - min(values)),
    ],
)
def test_skips_summary_row_that_matches_its_label(read_content, labels, statistic):
    x, y = (f"{statistic(column):.2f}" for column in DATA_COLUMNS)
    for label in labels.split("|"):
        result = read_content(f"{DATA_ROWS}{label},{x},{y}\n")
        assert result.table.source.columns.tolist() == DATA_COLUMNS, label
        assert "statistics: 6." in get_notes(result)


@pytest.mark.parametrize(
    "footer",
    [
        "Min,1,2\nMax,6,8",
        "最大值,6,8\n最小值,1,2",
        "\nMean,3,5.25\nMode,9,9\nSkewness,1.2,-0.3\n\nSource: a",
        "Total,,21",
    ],
)
def test_skips_footer_of_several_statistics(read_content, footer):
    result = read_content(DATA_ROWS + footer)
    assert result.table.source.columns.tolist() == DATA_COLUMNS
    assert "statistics" in get_notes(result)


def test_skips_group_medians_between_data_rows(read_content):
    result = read_content("g,x,y\nA,1,2\nA,2,4\nA,9,9\nA median,2,4\nB,3,7\nB,6,8\nB median,4.5,7.5\n")
    assert result.table.source.columns.tolist() == [[1, 2, 9, 3, 6], [2, 4, 9, 7, 8]]


def test_summary_row_does_not_hide_row_number_column(read_content):
    result = read_content("name,No.,x,y\na,1,1,2\nb,2,2,4\nc,3,3,7\nd,4,6,8\nMean,2.5,3,5.25\n")
    assert select_columns(result).x_indices == (1,)


@pytest.mark.parametrize(
    "last_row", ["Total,9,9", "Max,6,8", "Median,9,9", ",12,21", "Razem,12,21", "Keskiarvo,3,5.25"]
)
def test_requires_option_for_ambiguous_last_row(read_content, last_row):
    with pytest.raises(NablabError, match=r"ambiguous.*: 6\..*--summary-rows skip.*--summary-rows keep"):
        select_columns(read_content(DATA_ROWS + last_row))
    for action, expected_count in (("skip", 4), ("keep", 5)):
        result = read_content(DATA_ROWS + last_row, summary_rows=action)
        select_columns(result)
        assert len(result.table.source) == expected_count


@pytest.mark.parametrize("last_row", ["Max,4,5", "n,5,6", "SD,5,6", "Summit,12,20"])
def test_keeps_last_row_whose_label_is_a_name(read_content, last_row):
    result = read_content(DATA_ROWS + last_row)
    select_columns(result)
    assert len(result.table.source) == 5


@pytest.mark.parametrize("footer", ["Summa,12,21\nMedel,3,5.25", "Mediaan,2.5,5.5", "Mean,3,5.25\nSpread,5,6"])
def test_requires_option_for_statistics_with_unknown_labels(read_content, footer):
    with pytest.raises(NablabError, match="--summary-rows skip"):
        select_columns(read_content(DATA_ROWS + footer))
    assert read_content(DATA_ROWS + footer, summary_rows="skip").table.source.columns.tolist() == DATA_COLUMNS


def test_sum_of_two_rows_is_not_a_summary(read_content):
    assert not get_notes(read_content("x,y\n1,2\n2,4\n3,6\n"))


def test_keeps_recurring_average_label_despite_coincidental_match(read_content):
    rng = random.Random(0)
    rows = (f"{rng.choice(['Poor', 'Average', 'Good'])},{rng.randint(1, 3)},{rng.randint(1, 3)}\n" for _ in range(200))
    assert len(read_content("grade,x,y\n" + "".join(rows) + "Good,1,2\n").table.source) == 201
