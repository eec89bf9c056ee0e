import random
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import datetime, timedelta
from math import nan
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from engine.data import table
from engine.data.readers import decoding, delimited
from engine.data.readers.column_selection import select_columns
from engine.data.readers.table_reader import ReadOptions, read_pasted_table, read_table
from engine.errors import NablabError
from engine.messages import LANGUAGES, translate
from tests.engine.data.results import get_notes, get_used_columns

ROOT = Path(__file__).parents[3]
CASES = ROOT / "tests" / "cases" / "tables"
AREA, RENT = [52.5, 61, 74.25], [1210.5, 1398.25, 1702]


@pytest.mark.parametrize("path", sorted(CASES.glob("[a-z]*")), ids=lambda path: path.name)
def test_sample_file_equals_reference_table(path):
    assert_array_equal(get_used_columns(read_table(path)), np.loadtxt(CASES / "clean.csv", delimiter=",", skiprows=1).T)


WITH_HEADER = {
    "CR line endings": "area,rent\r52.5,1210.5\r61,1398.25\r74.25,1702",
    "padded": " area , rent \n 52.5 , 1210.5 \n 61 , 1398.25\n  \n74.25 ,1702",
    "trailing separators": "area;rent;\n52,5;1.210,5;\n61;1.398,25;\n74,25;1.702;\n;;\n",
    "trailing separators below the header only": "area,rent\n52.5,1210.5,\n61,1398.25,\n74.25,1702,\n",
    "spaces between thousands": "area\trent\n52,5\t1\u00a0210,5\n61\t1 398,25\n74,25\t1\u202f702\n",
    "tabs before commas": "area,rent\n52.5\t,1210.5\n61\t,1398.25\n74.25\t,1702\n",
    "Swiss": "area;rent\n52.5;1'210.50\n61;1’398.25\n74.25;1'702\n",
    "whitespace and decimal commas": "area rent\n52,5 1210,5\n61 1398,25\n74,25 1702\n",
    "quoted decimal commas": 'area,rent\n"52,5","1210,5"\n61,"1398,25"\n"74,25",1702\n',
    "Chinese keyboard": "area，rent\n５２.５，1210.5\n61，1398.25元\n74.25，1702\n",
    "currency": 'area,rent\n52.5,"$1,210.50"\n61,$1398.25\n74.25,"$1,702"\n',
    "Excel's separator line": "sep=;\narea;rent\n52.5;1210.5\n61;1398.25\n74.25;1702\n",
    "export details": "Rows,3\nDate,2025-01-01\n\narea,rent\n52.5,1210.5\n61,1398.25\n74.25,1702\n",
    "details that look like data": "Range,1,99\nwho,area,rent\nA,52.5,1210.5\nB,61,1398.25\nC,74.25,1702\n",
    "units": "area,rent\nm²,EUR\n52.5,1210.5\n61,1398.25\n74.25,1702\n",
    "groups": "Flats,\narea,rent\n52.5,1210.5\n61,1398.25\n74.25,1702\n",
    "comments": "# a, b\narea,rent\n52.5,1210.5\n# 9,9\n61,1398.25\n74.25,1702\n",
    "totals": "who,area,rent\nA,52.5,1210.5\nB,61,1398.25\nC,74.25,1702\nSum,187,4310\nMax,74,1\n\nSource: a",
    "numpy": "# area rent\n5.25e+01 1.2105e+03\n6.1e+01 1.39825e+03\n7.425e+01 1.702e+03\n",
    "numpy with commas": "# area rent\n52.5,1210.5\n61,1398.25\n74.25,1702\n",
    "pandas": ",area,rent\n0,52.5,1210.5\n4,61.0,1398.25\n2,74.25,1702.0\n",
    "pandas twice": ",Unnamed: 0,area,rent\n0,0,52.5,1210.5\n1,1,61.0,1398.25\n2,2,74.25,1702.0\n",
    "R write.csv": '"","area","rent"\n"1",52.5,1210.5\n"2",61,1398.25\n"3",74.25,1702\n',
    "R write.table": '"area" "rent"\n"1" 52.5 1210.5\n"2" 61 1398.25\n"3" 74.25 1702\n',
    "R with commas": '"area","rent"\n"1",52.5,1210.5\n"2",61,1398.25\n"3",74.25,1702\n',
    "Markdown": "```\n| area | rent |\n|---|--:|\n| 52.5 | 1210.5 |\n| 61 | 1398.25 |\n| 74.25 | 1702 |\n```",
    "text over two lines": 'area,note,rent\n52.5,"a,\nb",1210.5\n61,5" pipe,1398.25\n74.25,,1702\n',
    "results beside the header": "area,rent,,slope,2\n52.5,1210.5,,r,0\n61,1398.25,,,\n74.25,1702,,,\n",
    "R twice": '"","X","area","rent"\n"1",1,52.5,1210.5\n"2",2,61,1398.25\n"3",3,74.25,1702\n',
    "ids": "学号,area,rent,Flat ID\n2023007,52.5,1210.5,17\n2023001,61,1398.25,4\n2023004,74.25,1702,9\n",
    "currency suffix": "area;rent\n52,5;1 210,50 kr\n61;1 398,25 kr\n74,25;1 702 kr\n",
    "a sum beside the table": "area,rent,,\n52.5,1210.5,,9\n61,1398.25,,\n74.25,1702,,\n",
}
WITHOUT_HEADER = {
    "MATLAB": "% rents\n   5.2500000e+01   1.2105000e+03\n   6.1000000e+01   1.3982500e+03\n   7.425e+01   1.702e+03\n",
    "numpy's display": "[[  52.5  1210.5 ]\n [  61.   1398.25]\n [  74.25 1702.  ]]\n",
    "Python's tuples": "[(52.5, 1210.5),\n (61, 1398.25),\n (74.25, 1702)]\n",
    "a title": "Rents\n52.5,1210.5\n61,1398.25\n74.25,1702\n",
    "pandas without names": "0,1\n52.5,1210.5\n61.0,1398.25\n74.25,1702.0\n",
    "years as names": "town,2020,2021\nA,52.5,1210.5\nB,61,1398.25\nC,74.25,1702\n",
    "R's display": "      [,1]    [,2]\n[1,] 52.50 1210.50\n[2,] 61.00 1398.25\n[3,] 74.25 1702.00\n",
}


@pytest.mark.parametrize("name", WITH_HEADER | WITHOUT_HEADER)
def test_reads_common_table_formats(read_content, name):
    text = (WITH_HEADER | WITHOUT_HEADER)[name]
    for result in (read_content(text), read_pasted_table(text)):
        assert_array_equal(get_used_columns(result), [AREA, RENT])
        if name in WITH_HEADER:
            assert_array_equal(get_used_columns(result, y="AREA", x=["Rent"]), [RENT, AREA])


@pytest.mark.parametrize(
    ("names", "encoding"),
    [("面积,租金", encoding) for encoding in ("gbk", "utf-8", "utf-8-sig", "utf-16")]
    + [("Fläche,Größe", "cp1252"), ("superficie m²,loyer €", "utf-8"), ("x,θ", "utf-8")],
)
@pytest.mark.parametrize("row_count", [1, 9000])
def test_detects_encoding(read_content, names, encoding, row_count):
    assert read_content(names + "\n" + "1.5,2\n" * row_count, encoding).table.names == tuple(names.split(","))


@pytest.mark.parametrize("row_count", [9000, 90_000])
def test_decodes_non_ascii_text_in_last_row(read_content, row_count):
    source = read_content("x,y,town\n" + "1.5,2,Bern\n" * row_count + "2.5,3,Zürich\n", "cp1252").table.source
    assert source.text_columns[0].decode_cells()[-1] == "Zürich"


def test_reads_utf_16_longer_than_sample(read_content, monkeypatch):
    monkeypatch.setattr(decoding, "_CHUNK_SIZE", 1 << 10)
    assert read_content("面积,租金\n" + "1.5,2\n" * 900, "utf-16").table.names == ("面积", "租金")


@pytest.mark.parametrize(
    ("cell", "value"),
    [("−5", -5), ("(5)", -5), ("5-", -5), ("-$5", -5), ("$(5.5)", -5.5), ("760.", 760), (".5", 0.5), ("1D3", 1000)]
    + [(" $-   ", 0), ("-   €", 0), ("2021年", 2021), ('="07"', 7)]
    + [("12,34,567.5", 1234567.5), ("0.1234567890123456789", 0.1234567890123456789)]
    + [
        (cell, nan)
        for cell in ("", "NA", "inf", "1e999", "#DIV/0!", "ca. 5", "2²", "1_0", "1,23.4", "--5", "5%", "3/4")
    ],
)
def test_parses_cell_value(read_content, cell, value):
    assert_array_equal(get_used_columns(read_content(f"x\ty\n1\t1.5\n2\t{cell}\n3\t2.5\n"))[1], [1.5, value, 2.5])


def test_parses_percentages_without_rounding_error(read_content):
    result = read_content("x,y\n1,7%\n2,12.3 %\n")
    assert get_used_columns(result)[1] == [0.07, 0.123]
    assert "25% is read as 0.25" in get_notes(result)


def test_row_numbers_match_input_file(read_content):
    source = read_content("Title\n\nx,y\nNA,NA\n1,2\n\n3,\n4,1,234\n5,6\n").table.source
    assert source.row_numbers.tolist() == [4, 5, 7, 8, 9]
    assert_array_equal(source.columns, [[nan, 1, 3, nan, 5], [nan, 2, nan, nan, 6]])


def test_short_whitespace_separated_row_is_missing(read_content):
    assert_array_equal(
        get_used_columns(read_content("a b c\n1 2 3\n5 6\n7 8 9\n"), y="b", x=["a"]), [[1, nan, 7], [2, nan, 8]]
    )


def test_integer_first_row_is_not_header(read_content):
    assert_array_equal(get_used_columns(read_content("0,1\n1,3\n2,2\n")), [[0, 1, 2], [1, 3, 2]])


@pytest.mark.parametrize(
    ("text", "option", "expected_by_choice"),
    [
        ('x,y\n1,"1,234"\n2,"2,345"\n', "decimal", {"point": [1234, 2345], "comma": [1.234, 2.345]}),
        ("x;y\n1;1.234\n2;2.345\n", "decimal", {"point": [1.234, 2.345], "comma": [1234, 2345]}),
        ("x,y\n03/04/2025,1\n04/04/2025,2\n", "dates", {"dmy": [0, 1], "mdy": [0, 31]}),
        ("x,y\n25/01/13,1\n25/01/14,2\n", "dates", {"dmy": [0, 365], "ymd": [0, 1]}),
        ("x,y\n03-04-05,1\n04-04-05,2\n", "dates", {"dmy": [0, 1], "mdy": [0, 31], "ymd": [0, 366]}),
    ],
)
def test_ambiguous_column_requires_option(read_content, text, option, expected_by_choice):
    with pytest.raises(NablabError, match=f"ambiguous.*--{option}") as error_info:
        select_columns(read_content(text))
    assert error_info.value.line == 2
    for choice, values in expected_by_choice.items():
        assert get_used_columns(read_content(text, **{option: choice}))[option == "decimal"] == values


@pytest.mark.parametrize(
    ("days", "first_day", "expected_note"),
    [
        (("25/1/13", "25/2/3"), "2025-01-13", "(year first)"),
        (("99/12/31", "00/01/02"), "1999-12-31", ""),
        (("13/01/25", "14/01/99"), "1999-01-14", "(day first)"),
        (("13.01.25", "14.01.25"), "2025-01-13", "(day first)"),
    ],
)
def test_reports_inferred_date_order(read_content, days, first_day, expected_note):
    notes_text = get_notes(read_content("day,y\n{},1\n{},2\n".format(*days)))
    assert f"days since {first_day}" in notes_text
    assert expected_note in notes_text


@pytest.mark.parametrize(("style", "expected_note"), [("%d/%m/%y", "day first"), ("%y/%m/%d", "year first")])
def test_only_sorted_rows_resolve_date_order(read_content, style, expected_note):
    rows = [f"{datetime(2024, 1, 20) + timedelta(weeks=week):{style}},1\n" for week in range(8)]
    result = read_content("day,y\n" + "".join(rows))
    assert get_used_columns(result)[0] == list(range(0, 56, 7))
    assert expected_note in get_notes(result)
    with pytest.raises(NablabError, match="ambiguous"):
        select_columns(read_content("day,y\n" + "".join(rows[1::2] + rows[::2])))


def test_inapplicable_date_option_leaves_ambiguity(read_content):
    with pytest.raises(NablabError, match=r"dmy for 2025-04-03.*mdy for 2025-03-04"):
        select_columns(read_content("x,y\n03/04/2025,1\n04/04/2025,2\n", dates="ymd"))


def test_ignores_ambiguity_in_unused_column(read_content):
    assert_array_equal(get_used_columns(read_content("day,x,y\n03/04/2025,1,2\n04/04/2025,3,4\n")), [[1, 3], [2, 4]])


def test_reports_inferred_thousands_separator(read_content):
    result = read_content('x,y\n852,"179,900"\n"2,104","399,900"\n')
    assert_array_equal(get_used_columns(result), [[852, 2104], [179900, 399900]])
    assert "“2,104” in column “x” was read as 2104" in get_notes(result)


@pytest.mark.parametrize(
    "days",
    [
        ("2024-02-28", "2024-03-01 12:00"),
        ("28/02/2024", "01/03/2024 12:00"),
        ("2/28/24", "3/1/24 12:00 PM"),
        ("28.02.2024", "2024-03-01T14:00:00+02:00"),
        ("28-Feb-24", "March 1, 2024 12:00"),
        ("2024年2月28日", "2024/3/1 12:00:00"),
    ],
)
def test_converts_dates_to_days_since_earliest(read_content, days):
    result = read_content("day\ty\n{}\t1\n{}\t2\n".format(*days))
    assert get_used_columns(result)[0] == [0, 2.5]
    assert "days since 2024-02-28" in get_notes(result)


@pytest.mark.parametrize("days", [("20240201", "20240301"), ("45323", "45352"), ("Feb-24", "Mar-24")])
def test_parses_compact_dates_and_months(read_content, days):
    result = read_content("Date,y\n{},1\n{},2\n".format(*days))
    assert get_used_columns(result)[0] == [0, 29]
    assert "days since 2024-02-01" in get_notes(result)


@pytest.mark.parametrize(
    "style",
    [
        "{0:%d/%m/%Y}",
        "{0:%Y-%m-%d %X.%f}",
        "{0.month}/{0.day}/{0.year} {0.hour}:{0:%M}",
        "{0:%d.%m.%Y %X}",
        "{0.year}/{0.month}/{0.day}",
    ],
)
def test_parses_long_date_column(read_content, style):
    days = [datetime(1999, 1, 1, 6, 30) + timedelta(days=step // 2) for step in range(45_000)]
    result = read_content("day,y\n" + "".join(f"{style.format(day)},1\n" for day in days))
    assert_allclose(get_used_columns(result)[0], np.arange(45_000) // 2 + 6.5 / 24 * (" " in style), rtol=1e-15)


@pytest.mark.parametrize(("sign", "encoding"), [("€", "cp1252"), ("£", "utf-8"), ("¥", "utf-8")])
def test_parses_currency_in_short_table(read_content, sign, encoding):
    assert_array_equal(
        get_used_columns(read_content(f"x;y\n1;2{sign}\n2;4{sign}\n3;6{sign}\n", encoding)), [[1, 2, 3], [2, 4, 6]]
    )


def test_invalid_compact_dates_remain_numbers(read_content):
    assert get_used_columns(read_content("date,y\n20240201,1\n20240230,2\n"))[0] == [20240201, 20240230]


def test_reports_unused_columns(read_content):
    notes_text = get_notes(read_content(",town,x,y\n0,A,1,2\n1,B,3,5\n"))
    assert "Text, not used: town." in notes_text
    assert "Row numbers or ids, not used: #1." in notes_text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "No rows of numbers"),
        ("x,y\n1,a\n2,b\n", "text or nothing: y"),
        ("x,y\n52.5,1,210.5\n61,1,398.25\n", "2 names.*3 cells"),
        ("x,y\n1,1,210\n2,1,398\n", "2 names.*3 cells"),
        ('n,x,y\na,1,2\n"b,3,4\nc,5,6\n', "quotation mark before “b,3,4”"),
        ("1.0e+03 *\n0.0525 1.2105\n0.0610 1.3983\n", "common factor"),
        (random.Random(1).randbytes(50_000), "not a table"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("1" * 2_000_000, "not a table"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_error_names_cause(read_content, text, cause):
    with pytest.raises(NablabError, match=cause):
        select_columns(read_content(text))


def test_rejects_missing_file_and_directory(tmp_path):
    for path, cause in ((tmp_path / "absent.csv", "no file"), (tmp_path, "folder")):
        with pytest.raises(NablabError, match=cause):
            read_table(path)


def test_checks_row_limit_before_parsing(tmp_path):
    path, progress_values = tmp_path / "long.csv", []
    path.write_bytes(b"1,2\n" * (table.MAX_ROW_COUNT + 1000))
    with pytest.raises(NablabError, match="10,000,000 rows"):
        read_table(path, progress=progress_values.append)
    assert not progress_values


def test_selects_sheet_by_content_or_name(workbook):
    data = {"B2": "x", "C2": "y", "B3": 1.234, "C3": "5,5", "B4": 2.345, "C4": "6,5"}
    path = workbook(Notes={"A1": "Read me"}, Data=data, More={"A1": 1, "B1": 2})
    result = read_table(path)
    assert (result.sheet_name, result.table.source.row_numbers.tolist()) == ("Data", [3, 4])
    assert_array_equal(get_used_columns(result), [[1.234, 2.345], [5.5, 6.5]])
    assert_array_equal(get_used_columns(read_table(path, ReadOptions(sheet="more"))), [[1], [2]])
    with pytest.raises(NablabError, match="Notes, Data, More"):
        read_table(path, ReadOptions(sheet="Other"))


def test_reports_ambiguous_text_among_stored_numbers(workbook):
    assert "“2,468” in column “y” was read as 2468" in get_notes(
        read_table(workbook(Data={"A1": 1, "B1": 1.5, "A2": 2, "B2": "2,468"}))
    )


def test_rejects_sheet_range_above_cell_limit(workbook):
    with pytest.raises(NablabError, match="100,000,000 cells"):
        read_table(workbook(Data={"A1": 1, "B1": 2, "XFD1048576": 3}))


def test_reads_ods_sheet_with_dates(tmp_path):
    format_cell = '<table:table-cell office:value-type="{}" office:{}value="{}"/>'.format
    rows = "".join(
        f"<table:table-row>{format_cell('date', 'date-', day)}{format_cell('float', '', y)}</table:table-row>"
        for day, y in (("2025-03-04", 1.5), ("2025-04-03", 2))
    )
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>')
    assert_array_equal(get_used_columns(read_table(path)), [[0, 30], [1.5, 2]])


def test_small_file_does_not_import_pandas():
    script = "import sys; from engine.data.readers.table_reader import read_table; "
    script += "read_table(sys.argv[1]); exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, CASES / "thousands.csv"], cwd=ROOT).returncode == 0


@pytest.mark.parametrize("irregular_row", ["# a,b,c", "a,2025-02-30,9", "a,2025-01-02x,9", 'a,2025-01-02,"1,5"'])
def test_excludes_irregular_row_in_large_file(read_content, irregular_row):
    rows = 'a,2025-01-01,"1,200.5"\n' * 15_000
    days, values = np.array(get_used_columns(read_content(f"who,day,y\n{rows}{irregular_row}\n{rows}")))
    assert values[~np.isnan(days + values)].tolist() == [1200.5] * 30_000


def test_large_file_values_are_correctly_rounded(read_content):
    numbers = np.random.default_rng(0).normal(size=(20_000, 2)) * [1e-30, 1e5]
    result = read_content("x,y\n" + "".join(f"{x!r},{y!r}\n" for x, y in numbers.tolist()))
    assert_array_equal(result.table.source.columns, numbers.T)
    assert_array_equal(result.table.source.row_numbers, np.arange(2, 20_002))


IRREGULAR_CELLS = [
    "",
    "NA",
    "?",
    "oops",
    "inf",
    "True",
    "1e999",
    "1,5",
    "1.5",
    "12,34.5",
    "5%",
    "9" * 25,
    "0x10",
    "1 2",
    "#N/A",
]
IRREGULAR_LINES = [
    "",
    " ",
    "# note",
    "---",
    "1",
    "{0}{0}",
    "NA{0}NA{0}NA",
    "1{0}2{0}3{0}4",
    '"a\nb"{0}1{0}2',
    "Total{0}1{0}2",
]


@pytest.mark.parametrize("seed", range(60))
def test_bulk_reader_matches_python_reader(read_content, monkeypatch, seed):
    rng = random.Random(seed)
    separator, has_decimal_comma = rng.choice(",;\t "), rng.random() < 0.4
    styles = [*rng.choices(["{:.2f}", "{:.2f}", "{:,.1f}", "{:.0f}", "{:.3e}", "name{:.0f}", "date"], k=2), "{:.1f}"]
    corruption_rate = rng.choice([0, 0.002, 0.02])

    def generate_cell(style, row):
        text = f"2025-01-{row % 28 + 1:02}" if style == "date" else style.format(rng.uniform(-5000, 5000))
        text = text.translate(str.maketrans(",.", ".,")) if has_decimal_comma else text
        text = rng.choice(IRREGULAR_CELLS) if row > 300 and rng.random() < corruption_rate else text
        return f'"{text}"' if separator in text else text

    lines = [separator.join("abc")] + [
        rng.choice(IRREGULAR_LINES).format(separator)
        if row > 300 and rng.random() < corruption_rate
        else separator.join(generate_cell(style, row) for style in styles)
        for row in range(2000)
    ]
    text = rng.choice(["\n", "\r\n"]).join(lines + rng.choice([[], [""], ["", "Source: none"]]))
    monkeypatch.setattr("engine.data.readers.blocks._MIN_VECTORIZED_ROW_COUNT", 10**9)
    expected = read_content(text).table.source
    monkeypatch.setattr("engine.data.readers.blocks._MIN_VECTORIZED_ROW_COUNT", 20)
    monkeypatch.setattr(delimited, "_MIN_BULK_LENGTH", 2000)
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 4000)
    actual = read_content(text).table.source
    assert (actual.names, actual.units) == (expected.names, expected.units)
    assert_array_equal(actual.row_numbers, expected.row_numbers)
    assert_array_equal(actual.columns, expected.columns)


def assert_valid_result_or_error(read_input):
    try:
        result = read_input()
        messages = select_columns(result).notes
        assert all(len(column) == len(result.table.source) for column in result.table.source.columns)
        assert not np.isinf(result.table.source.columns).any()
        assert len(set(result.table.names)) == len(result.table.names)
    except NablabError as error:
        messages = [error.message]
    assert all(translate(message, language) for message in messages for language in LANGUAGES)


TEXT_FRAGMENTS = [
    *',,;\t  \n\n\n\r"#%.-0112|x',
    "1,234",
    "2.5",
    "03/04/25",
    "25/01/13",
    "0001-01-01",
    "12:30",
    "Total",
    "NA",
    "e9",
    "\0",
    "米",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=40).map("".join) | st.text())
def test_arbitrary_text_gives_result_or_error(text):
    assert_valid_result_or_error(lambda: read_pasted_table(text))


@pytest.mark.parametrize("path", sorted(CASES.glob("[a-z]*")), ids=lambda path: path.name)
def test_mutated_file_gives_result_or_error(read_content, path):
    rng, original = random.Random(path.name), path.read_bytes()
    for _ in range(40):
        data = bytearray(original[: rng.choice([None, rng.randrange(len(original))])])
        with suppress(ValueError):
            for _ in range(rng.randrange(4)):
                data[rng.randrange(len(data))] = rng.randrange(256)
        assert_valid_result_or_error(lambda data=data: read_content(bytes(data)))
