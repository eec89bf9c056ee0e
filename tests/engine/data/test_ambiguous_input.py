"""Ambiguous tables are parsed correctly, or rejected with the option that resolves them."""

import csv
import io
import random
import zipfile
from datetime import date, timedelta
from fractions import Fraction

import pytest

from engine.data.csv_writer import export_csv
from engine.data.readers import decoding, delimited, precision
from engine.data.readers.column_selection import select_columns
from engine.data.readers.table_reader import read_table
from engine.data.readers.workbook import _format_cell
from engine.errors import NablabError
from engine.fitting.design import DesignSpec
from engine.fitting.solve import fit_table
from tests.engine.data.results import get_notes, get_used_columns

X, Y = [3, 1, 4, 9], [2, 7, 8, 5]
ROWS = "3,2\n1,7\n4,8\n9,5\n"


def format_table(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize("label", ["% fat", "%fat", "# of rooms", "#red", "// path", "## x", "# 3", "%"])
@pytest.mark.parametrize("index", [0, 2, 3])
def test_label_that_starts_like_comment_is_data(read_content, label, index):
    text = format_table("item,x,y", [label if row == index else "pin" for row in range(4)], X, Y)
    assert get_used_columns(read_content(text)) == [X, Y]
    assert "--comment-rows skip" in get_notes(read_content(text))
    assert get_used_columns(read_content(text, comment_rows="skip"))[0] == X[:index] + X[index + 1 :]


@pytest.mark.parametrize("comment", ["# checked", "% 5,6", "// old, 6", "#5.5,6", "# see a, b"])
def test_comment_among_numbers_is_skipped(read_content, comment):
    assert get_used_columns(read_content(f"x,y\n3,2\n{comment}\n1,7\n4,8\n9,5\n")) == [X, Y]


def test_label_that_starts_like_comment_in_large_file(read_content):
    rows = "pin,1.5,2\n" * 40_000
    assert len(read_content(f"item,x,y\n{rows}% fat,5,11\n{rows}").table.source) == 80_001


@pytest.mark.parametrize(
    "rows",
    [
        '",2,4\n",3,7',
        '",2,4\nb,5,5\n",3,7',
        '",2,4',
        'b,",4\nc,",7',
        'b,2,"\nc,3,"',
        '",2,4\n"c",3,7',
        '"b,2,4\nc",3,7',
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_rejects_stray_quotation_mark(read_content, rows, separator):
    with pytest.raises(NablabError, match="quotation mark"):
        read_content(f"name,x,y\na,1,2\nz,8,9\n{rows}\n".replace(",", separator))


@pytest.mark.parametrize("cell", ["a,b\nc,d", "sizes:\n1,2,3", "Main St 5\nBern, 3000, 12", "\nnote\n", 'a "b",\n4,5'])
@pytest.mark.parametrize("index", [0, 1, 2])
def test_reads_quoted_cell_with_line_break_and_comma(read_content, cell, index):
    rows = [["x", "y"], *map(list, zip(X, Y, strict=True))]
    for row, text in zip(rows, ["note", "a", cell, "b", cell], strict=True):
        row.insert(index, text)
    csv.writer(stream := io.StringIO()).writerows(rows)
    result = read_content(stream.getvalue())
    assert get_used_columns(result) == [X, Y]
    assert result.table.source.text_columns[0].decode_cells()[1] == cell


@pytest.mark.parametrize(
    "name",
    ["sales per day", "visits_per_day", "steps a day", "sales to date", "peak day", "height above datum", "update"],
)
def test_quantity_with_date_word_in_name_is_number(read_content, name):
    values = [41000, 42000, 43000, 45000]
    assert get_used_columns(read_content(format_table(f"x,{name}", X, values))) == [X, values]


@pytest.mark.parametrize("name", ["day", "order date", "OrderDate", "交易日期"])
def test_serial_day_under_date_name_is_date(read_content, name):
    assert "days since 2024-02-01" in get_notes(read_content(f"{name},y\n45323,1\n45352,2\n"))


@pytest.mark.parametrize(
    "name",
    [
        *("№", "No", "Nº", "N°", "Nr.", "S.No", "Sr. No.", "S/N", "lfd. Nr.", "№ п/п", "idx", "i"),
        *("Number", "Row number", "Case", "#", "序號", "编号", "學號", "studentid"),
        *("Patient No.", "Subject", "ID_code", "学生ID", "身份证号"),
    ],
)
def test_row_number_column_is_not_feature(read_content, name):
    assert get_used_columns(read_content(format_table(f"{name},x,y", range(1, 5), X, Y))) == [X, Y]


@pytest.mark.parametrize("numbers", [[1, 2, 7, 30], [3, 1, 4, 2], [101, 102, 103, 104]])
def test_row_numbers_of_filtered_or_sorted_table_are_not_feature(read_content, numbers):
    assert get_used_columns(read_content(format_table("No.,x,y", numbers, X, Y))) == [X, Y]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("index", [100, 112, 130, 171]),
        ("number", [5, 2, 8, 3]),
        ("atomic number", [1, 2, 3, 4]),
        ("acid", [1, 2, 3, 4]),
    ],
)
def test_quantity_named_like_row_number_is_feature(read_content, name, values):
    assert get_used_columns(read_content(format_table(f"{name},x,y", values, X, Y))) == [values, X, Y]


@pytest.mark.parametrize("row_names", ["1 2 3 4", "7 2 19 4", "a b c d", '"Mazda_RX4" "Fiat_128" "Volvo" "Lotus"'])
@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_reads_output_of_r_write_table(read_content, row_names, separator):
    text = format_table("x,y", row_names.split(), X, Y).replace(",", separator).replace("_", " ")
    assert get_used_columns(read_content(text)) == [X, Y]
    assert read_content(text).table.names[-2:] == ("x", "y")


@pytest.mark.parametrize("cells", [["Mar-30", "Mar-31", "Apr-02"], ["June-1", "June-2", "June-4"]])
def test_month_and_number_requires_option(read_content, cells):
    text = format_table("date,y", cells, Y[:3])
    with pytest.raises(NablabError, match=r"year or a day.*--after-month year.*--after-month day"):
        select_columns(read_content(text))
    assert get_used_columns(read_content(text, after_month="day"))[0] == [0, 1, 3]


@pytest.mark.parametrize(
    "cells", [["Feb-27", "Feb-28", "Mar-01"], ["Dec-30", "Dec-31", "Jan-01"], ["Mar-29", "Mar-30", "2024-04-01"]]
)
def test_rejects_days_whose_distance_depends_on_year(read_content, cells):
    with pytest.raises(NablabError, match="add the year"):
        select_columns(read_content(format_table("date,y", cells, Y[:3]), after_month="day"))


@pytest.mark.parametrize("style", ["%b-%y", "%d-%b-%y", "%m/%d/%y", "%d.%m.%y"])
@pytest.mark.parametrize("years", [range(1966, 1972), range(1960, 1966), range(1997, 2003), range(1950, 2020, 10)])
def test_two_digit_years_are_past_years(read_content, style, years):
    days = [date(year, 3, 1 if style == "%b-%y" else 25) for year in years]
    text = format_table("day,y", [f"{day:{style}}" for day in days], range(len(days)))
    result = read_content(text, after_month="year", dates="mdy" if "/" in style else "dmy")
    assert get_used_columns(result)[0] == [(day - days[0]).days for day in days]
    assert f"days since {days[0]}" in get_notes(result)


def test_widely_spread_two_digit_years_require_century(read_content):
    text = "day,y\n1-Jan-20,1\n1-Jan-60,2\n1-Jan-45,2\n"
    with pytest.raises(NablabError, match=r"century.*--century 1900 for 1920–1960"):
        select_columns(read_content(text))
    assert "days since 2020-01-01" in get_notes(read_content(text, century=2000))
    with pytest.raises(NablabError, match="--century must be a year"):
        read_content(text, century=19)


@pytest.mark.parametrize("hours", [-1.5, -0.25, 130.5, 0])
def test_reads_negative_and_long_durations(read_content, hours):
    assert get_used_columns(read_content(f"t,y\n{_format_cell(timedelta(hours=hours))},1\n2:00,2\n"))[0] == [hours, 2]


@pytest.mark.parametrize(
    ("header", "encoding"),
    [(header, "cp1252") for header in ("x,Höhe", "x,°C", "Größe,y", "année,température", "x,€", "µg,Maß")]
    + [(header, "gbk") for header in ("身高,体重", "x,高", "面积(m2),租金(元)", "面积（平方米）,价格（万元）")]
    + [("Fläche(m²),Miete(€)", "cp1252")],
)
def test_reads_and_states_default_legacy_encoding(read_content, header, encoding):
    result = read_content(f"{header}\n{ROWS}", encoding)
    assert result.table.names == tuple(header.split(","))
    assert "The encoding is ambiguous" in get_notes(result)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("面積,租金", "cp950"),
        ("身長,体重", "cp932"),
        ("рост,вес", "cp1251"),
        ("ação,y", "cp1252"),
        ("면적,가격", "cp949"),
        ("długość,masa", "cp1250"),
        ("čas,y", "cp1250"),
        ("身高,y", "cp950"),
        ("вес,y", "cp1251"),
        ("面積,y", "gb18030"),
        ("él,y", "cp1252"),
    ],
)
def test_other_encodings_require_option(read_content, header, encoding):
    data = f"{header}\n{ROWS}".encode(encoding)
    with pytest.raises(NablabError, match=f"--encoding {encoding} for “{header.split(',')[0]}”"):
        select_columns(read_content(data))
    assert read_content(data, encoding=encoding).table.names == tuple(header.split(","))


def test_detects_encoding_from_end_of_file(read_content, monkeypatch):
    monkeypatch.setattr(decoding, "_CHUNK_SIZE", 64)
    source = read_content("x,y,town\n" + "1.5,2,Bern\n" * 900 + "2.5,3,北京\n", "gbk").table.source
    assert source.text_columns[0].decode_cells()[-1] == "北京"


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-8", "not valid utf-8"), ("hex", "not a text"), ("?", "not a text")]
)
def test_rejects_unusable_encoding(read_content, encoding, cause):
    with pytest.raises(NablabError, match=cause):
        read_content(f"x,Höhe\n{ROWS}".encode("cp1252"), encoding=encoding)


NIST_PREAMBLE = """Dataset Name:  Sample (Sample.dat)

File Format:   ASCII
               Certified Values  (lines 31 to 46)
Data:          1 Response Variable (y)
               4 Observations
Model:         2 Parameters (B0,B1)
               y = B0 + B1*x + e

     Parameter          Estimate             of Estimate
        B0        -0.26     0.23
        B1         1.02     0.42E-03
     Residual
     Standard Deviation   0.88
     R-Squared            0.99

Source of Degrees of    Sums of             Mean
Variation  Freedom      Squares            Squares          F Statistic
Regression    1     4255954.13   4255954.13   5436385.54
Residual     34     26.61   0.78

"""


@pytest.mark.parametrize("header", ["Data:   u   v", "u v", "# u v"])
def test_reads_header_below_long_preamble(read_content, header):
    result = read_content(f"{NIST_PREAMBLE}{header}\n{ROWS.replace(',', '   ')}")
    assert (result.table.names, get_used_columns(result)) == (("u", "v"), [X, Y])


@pytest.mark.parametrize(
    "text",
    ["Calibration run\nmade on the bench\n" + ROWS.replace(",", " "), "Operator,Smith\nRuns,4\n\n" + ROWS],
)
def test_preamble_that_resembles_header_requires_option(read_content, text):
    with pytest.raises(NablabError, match=r"header is ambiguous.*--header 0"):
        select_columns(read_content(text))
    result = read_content(text, header=0)
    assert (result.table.names, get_used_columns(result)) == (("x", "y"), [X, Y])


def test_states_header_that_may_be_title(read_content):
    assert "--header 0" in get_notes(read_content("Spring test\n\n" + ROWS.replace(",", " ")))


def test_key_and_value_are_not_names(read_content):
    assert read_content("Operator:,Smith\n" + ROWS).table.names == ("x", "y")


def test_second_table_requires_option(read_content):
    text = f"x,y\n{ROWS}\nu,v\n10,1\n20,3\n"
    with pytest.raises(NablabError, match=r"row 7 starts another table.*--header 1.*--header 7"):
        select_columns(read_content(text))
    assert get_used_columns(read_content(text, header=1)) == [X, Y]
    assert get_used_columns(read_content(text, header=7)) == [[10, 20], [1, 3]]
    assert "header" not in get_notes(read_content(f"x,y\n{ROWS}\nx,y\n10,1\n"))


def test_header_option_overrides_inference(read_content):
    assert read_content("1,2\n" + ROWS, header=1).table.names == ("1", "2")
    assert len(read_content("0,1\n1.5,2.5\n", header=0).table.source) == 2
    assert read_content("note\n" * 400 + "u,v\n" + ROWS, header=401).table.names == ("u", "v")
    for row in (-1, 99):
        with pytest.raises(NablabError, match="cannot be the header"):
            read_content(ROWS, header=row)


@pytest.mark.parametrize(
    ("template", "step"),
    [
        ("170000000000000000{}", 1),
        ("-9007199254740993{}", -1),
        ("1.0000000000000000000{}", Fraction(1, 10**20)),
        ("1,0000000000000000000{}", Fraction(1, 10**20)),
        ("9.999999999999999999{}e-5", Fraction(1, 10**24)),
        ("$1,700,000,000,000,000,00{}", 1),
    ],
)
def test_fits_long_numbers_exactly(read_content, template, step):
    table = read_content("x;y\n" + "".join(f"{template.format(digit)};{digit}\n" for digit in (0, 1, 2, 7))).table
    fit = fit_table(table, DesignSpec(1, (0,)))
    assert (fit.is_exact, fit.theta[1]) == (True, 1 / Fraction(step))


def test_fits_many_nanosecond_timestamps_exactly(read_content):
    table = read_content("t,y\n" + "".join(f"{17 * 10**17 + 100 * index + 1},{index}\n" for index in range(1000))).table
    assert fit_table(table, DesignSpec(1, (0,))).theta[1] == Fraction(1, 100)


def test_exports_long_numbers_with_all_digits(read_content, tmp_path):
    export_csv(read_content("x,y\n1700000000000000001,1\n5,2\n").table, {}, path := tmp_path / "out.csv")
    assert path.read_text("utf-8-sig").splitlines()[1] == "1700000000000000001,1"


@pytest.mark.parametrize("row_count", [precision.MAX_EXACT_ROW_COUNT + 500, 28_000])
def test_large_table_of_long_numbers_is_not_called_exact(read_content, row_count):
    rng = random.Random(0)
    result = read_content("x,y\n" + "".join(f"{rng.random():.25f},{index}\n" for index in range(row_count)))
    assert not fit_table(result.table, DesignSpec(1, (0,), intercept=False)).is_exact
    assert "is rounded" in get_notes(result)
    with pytest.raises(NablabError, match="Subtract a constant"):
        select_columns(
            read_content("t,y\n" + "".join(f"{17 * 10**17 + 100 * index + 1},1\n" for index in range(row_count)))
        )


@pytest.mark.parametrize("mark", "-/")
@pytest.mark.parametrize("years", [range(2001, 2012), range(2009, 2016), range(1997, 2003), range(2015, 2020)])
def test_reads_seasons_as_start_years(read_content, years, mark):
    seasons = [f"{year}{mark}{(year + 1) % 100:02}" for year in years]
    result = read_content(format_table("season,y", seasons, range(len(years))))
    assert get_used_columns(result)[0] == list(years)
    assert "start of each season" in get_notes(result)


@pytest.mark.parametrize("month_indices", [range(8, 11), range(1500), [9, 9, 9, 10]])
def test_reads_season_among_months_as_month(read_content, month_indices):
    months = [date(2009 + index // 12, index % 12 + 1, 1) for index in month_indices]
    result = read_content(format_table("month,y", [f"{month:%Y-%m}" for month in months], [1] * len(months)))
    assert get_used_columns(result)[0] == [(month - months[0]).days for month in months]


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["19:30", "58:00", "1:02:30"], [19.5, 58, 62.5]),
        (["8:00:30", "9:00", "23:30"], [480.5, 540, 1410]),
        (["30:00", "45:10:30", "2:00"], [1800, 2710.5, 120]),
    ],
)
def test_reads_times_with_two_and_three_fields(read_content, cells, minutes):
    hours = get_used_columns(read_content(format_table("time,y", cells, [2, 7, 8])))[0]
    assert [60 * value for value in hours] == pytest.approx(minutes)


def test_measurement_named_like_counter_is_feature(read_content):
    assert get_used_columns(read_content(format_table("x,NO,y", X, [13, 12, 15, 14], Y))) == [X, [13, 12, 15, 14], Y]


@pytest.mark.parametrize(
    ("cell", "is_rounded"),
    [
        ("1.00000000000000000001", True),
        ("9007199254740993", True),
        ('"1,000.00000000000000001"', True),
        ("0.30000000000000004", False),
        ("1e20", False),
    ],
)
def test_flags_long_number_after_first_rows_of_large_file(read_content, monkeypatch, cell, is_rounded):
    monkeypatch.setattr(delimited, "_MIN_BULK_LENGTH", 1000)
    table = read_content("x,y\n" + "1.5,2\n2.5,7\n" * 500 + f"{cell},3\n" + "3.5,4\n" * 20).table
    assert table.source.rounded_columns == ({0} if is_rounded else set())
    assert fit_table(table, DesignSpec(1, (0,))).is_exact != is_rounded


@pytest.mark.parametrize("format_id", [21, 164])
@pytest.mark.parametrize("hours", [[-1.5, 1.5, -30], [6, 30, 24], [0, 1.5, 18]])
def test_reads_any_time_under_clock_format(workbook, format_id, hours):
    cells = {"A1": "t", "B1": "y"}
    for row, value in enumerate(hours, 2):
        cells |= {f"A{row}": value / 24, f"B{row}": row * row}
    with zipfile.ZipFile(path := workbook(times=cells)) as archive:
        members = {name: archive.read(name).replace(b'<c r="A', b'<c s="1" r="A') for name in archive.namelist()}
    members["xl/styles.xml"] = (
        '<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        '<numFmts><numFmt numFmtId="164" formatCode="hh:mm:ss;@"/></numFmts>'
        f'<cellXfs><xf numFmtId="0"/><xf numFmtId="{format_id}"/></cellXfs></styleSheet>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    assert get_used_columns(read_table(path))[0] == hours
