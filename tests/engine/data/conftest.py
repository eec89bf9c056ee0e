import zipfile
from xml.sax.saxutils import escape

import pytest

from engine.data.readers.table_reader import ReadOptions, read_table

SHEET_XMLNS = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATION_XMLNS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE_XMLNS = "http://schemas.openxmlformats.org/package/2006/relationships"


@pytest.fixture
def read_content(tmp_path):
    """A function that writes `content` to a file and reads it with `read_table`."""

    def write_and_read(content, file_encoding="utf-8", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(file_encoding))
        return read_table(path, ReadOptions(**options))

    return write_and_read


@pytest.fixture
def workbook(tmp_path):
    """A function that writes an xlsx file from sheets given as {address: value}."""

    def format_cell(address, value):
        body = f"<is><t>{escape(value)}</t></is>" if isinstance(value, str) else f"<v>{value!r}</v>"
        type_attribute = ' t="inlineStr"' * isinstance(value, str)
        return f'<row r="{address.lstrip("ABCDFX")}"><c r="{address}"{type_attribute}>{body}</c></row>'

    def write_workbook(**sheets):
        path = tmp_path / "book.xlsx"
        sheet_xml = "".join(
            f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>' for number, name in enumerate(sheets, 1)
        )
        sheet_links = "".join(
            f'<Relationship Id="r{number}" Type="{RELATION_XMLNS}/worksheet" Target="worksheets/sheet{number}.xml"/>'
            for number in range(1, len(sheets) + 1)
        )
        workbook_link = f'<Relationship Id="r" Type="{RELATION_XMLNS}/officeDocument" Target="xl/workbook.xml"/>'
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("_rels/.rels", f'<Relationships xmlns="{PACKAGE_XMLNS}">{workbook_link}</Relationships>')
            archive.writestr(
                "xl/_rels/workbook.xml.rels",
                f'<Relationships xmlns="{PACKAGE_XMLNS}">{sheet_links}</Relationships>',
            )
            archive.writestr(
                "xl/workbook.xml",
                f'<workbook xmlns="{SHEET_XMLNS}" xmlns:r="{RELATION_XMLNS}"><sheets>{sheet_xml}</sheets></workbook>',
            )
            for number, cells in enumerate(sheets.values(), 1):
                data = "".join(format_cell(*item) for item in cells.items())
                archive.writestr(
                    f"xl/worksheets/sheet{number}.xml",
                    f'<worksheet xmlns="{SHEET_XMLNS}"><sheetData>{data}</sheetData></worksheet>',
                )
        return path

    return write_workbook
