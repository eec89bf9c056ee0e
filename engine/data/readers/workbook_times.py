"""Times outside 0 to 24 hours in xlsx workbooks.

Under the format h:mm:ss, calamine reads -1:30 as 22:30 and 30:00 as a date, and does not expose the stored number.
"""

import io
import re
import shutil
import zipfile
from typing import BinaryIO
from xml.etree import ElementTree

_STYLES_NAME = "xl/styles.xml"
_TIME_FORMAT_IDS = {"18", "19", "20", "21", "32", "33", "45", "47"}  # built into Excel
_DURATION_FORMAT_ID = "46"  # [h]:mm:ss
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_CHUNK_SIZE = 1 << 22


def convert_times_to_durations(file: BinaryIO) -> BinaryIO:
    """Return a copy of `file` with duration formats wherever a time is out of range, or `file` itself if none is."""
    if not zipfile.is_zipfile(file):
        return file
    with zipfile.ZipFile(file) as archive:
        if _STYLES_NAME not in archive.namelist():
            return file
        root = ElementTree.fromstring(archive.read(_STYLES_NAME))
        codes = {each.get("numFmtId"): each.get("formatCode", "") for each in root.iterfind("{*}numFmts/{*}numFmt")}
        format_ids = _TIME_FORMAT_IDS - codes.keys() | {key for key, code in codes.items() if _is_time_format(code)}
        styles = root.findall("{*}cellXfs/{*}xf")
        time_indices = [index for index, style in enumerate(styles) if style.get("numFmtId") in format_ids]
        if not time_indices or not _has_time_out_of_range(archive, time_indices):
            return file
        for index in time_indices:
            styles[index].set("numFmtId", _DURATION_FORMAT_ID)
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            copy.writestr(_STYLES_NAME, ElementTree.tostring(root))
            for name in set(archive.namelist()) - {_STYLES_NAME}:
                with archive.open(name) as source, copy.open(name, "w") as target:
                    shutil.copyfileobj(source, target)
    return buffer


def _is_time_format(code: str) -> bool:
    letters = set(_FORMAT_LITERAL.sub("", code).lower())
    return not letters.isdisjoint("hs") and letters.isdisjoint("dy")


def _has_time_out_of_range(archive: zipfile.ZipFile, style_indices: list[int]) -> bool:
    """Whether a cell in one of these styles is negative, or 1 to 9999 days. A larger value is a date with its time."""
    styles = "|".join(map(str, style_indices))
    pattern = re.compile(rf' s="(?:{styles})"[^>/]*>(?:<f[^<]*(?:</f>)?)?<v>(?:-|[1-9]\d{{0,3}}(?:\.\d*)?<)'.encode())
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as member:
                overlap = b""
                while chunk := member.read(_CHUNK_SIZE):
                    if pattern.search(overlap + chunk):
                        return True
                    overlap = chunk[-10_000:]
    return False
