"""Encoding detection and decoding for tables and worksheets."""

import codecs
import io
import re
from collections.abc import Sequence
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from ...errors import FileError
from ...messages import Message
from .options import Ambiguity, OptionValue

# The encodings that the preview offers, with their common names. `--encoding` takes any text codec.
ENCODING_NAMES = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "gb18030": "GBK",
    "cp950": "Big5",
    "cp932": "Shift-JIS",
    "cp949": "EUC-KR",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "mac-roman": "Mac Roman",
}
_CHUNK_SIZE = 1 << 20
_MAX_SAMPLED_CHUNK_COUNT = 4
_MAX_CHAOS = 0.2  # charset-normalizer's default threshold for implausible text
_MAX_SHORT_CHARACTER_COUNT = 4
_MIN_SAMPLE_SIZE = 512  # charset-normalizer skips several of its checks on short input
_DEFAULT_ENCODINGS = ("gb18030", "cp1252")  # those of the application's two languages
_CANDIDATE_ENCODINGS = tuple(name for name in ENCODING_NAMES if name not in ("utf-16", "mac-roman"))
_UNIT_SIGNS_ONLY = re.compile(r"[\0-\x7f€£°µ²]*")  # charset-normalizer scores these as noise
_WORD = re.compile(rb"[^\0-/:-?]+")  # No supported encoding uses these ASCII bytes inside a character.


def open_text(file: BinaryIO, encoding: str | None = None) -> TextIO:
    """Open `file` as text. If `encoding` is given, reading raises `UnicodeError` at bytes that are invalid in it."""
    errors = "strict" if encoding else "replace"
    encoding = encoding or detect_encoding(file, ("utf-8", *_DEFAULT_ENCODINGS))[0]
    try:
        is_utf_8 = codecs.lookup(encoding).name == "utf-8"
        return io.TextIOWrapper(file, "utf-8-sig" if is_utf_8 else encoding, errors)
    except LookupError, ValueError:
        message = Message("tables.unknown-encoding", encoding=encoding, encodings=tuple(ENCODING_NAMES))
        raise FileError(message) from None


def detect_encoding(file: BinaryIO, candidates: Sequence[str] = _CANDIDATE_ENCODINGS) -> tuple[str, Ambiguity | None]:
    """Return the likeliest of `candidates`, and an ambiguity unless the file is Unicode.

    The ambiguity is resolved if charset-normalizer scores a default encoding best, with no tie. GBK also wins a tie
    with a non-default encoding, since most short Chinese headers are equally valid as Korean.
    """
    file.seek(0)
    head = file.read(_CHUNK_SIZE)
    file.seek(0)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16", None
    sample = _sample_non_ascii_words(file) + b"\n"
    sample *= 1 + _MIN_SAMPLE_SIZE // len(sample)
    # The threshold is above any chaos, so that every valid decoding is returned.
    results = from_bytes(
        sample, steps=1, chunk_size=4096, cp_isolation=list(candidates), threshold=100.0, preemptive_behaviour=False
    )
    matches = {codecs.lookup(name).name: match for match in results for name in match.could_be_from_charset}
    if "utf-8" in matches:
        return "utf-8", None
    if not matches or b"\0" in head:
        raise FileError(Message("tables.not-a-table"))
    texts = {name: str(matches[name]) for name in candidates if name in matches}
    scores = {name: matches[name].chaos for name in texts}
    if "cp1252" in texts and _UNIT_SIGNS_ONLY.fullmatch(texts["cp1252"]):
        scores["cp1252"] = -1
    ranked = sorted(texts, key=lambda name: (scores[name], name != "gb18030"))
    best = ranked[0]
    tied = {name for name in ranked if scores[name] == scores[best] and texts[name] != texts[best]}
    is_unique = (best == "gb18030" and "cp1252" not in tied) or (best == "cp1252" and not tied)
    # In longer text, chaos mostly measures brackets and unit signs.
    is_resolved = is_unique and (scores[best] < _MAX_CHAOS or len(set(texts[best])) > _MAX_SHORT_CHARACTER_COUNT)
    ranked[1:] = sorted(ranked[1:], key=lambda name: name not in _DEFAULT_ENCODINGS)  # The preview shows the first two.
    choices: dict[OptionValue, Message | str] = {
        name: Message("tables.as-encoding", text=texts[name].split("\n")[0][:12], name=ENCODING_NAMES[name])
        for name in ranked
    }
    return best, Ambiguity("encoding", "", None, choices, best if is_resolved else None)


def _sample_non_ascii_words(file: BinaryIO) -> bytes:
    """Collect the distinct words that depend on the encoding, wherever they are in `file`, and rewind it."""
    words: dict[bytes, None] = {}
    sampled_count = 0
    while sampled_count < _MAX_SAMPLED_CHUNK_COUNT and (chunk := file.read(_CHUNK_SIZE) + file.readline()):
        if not chunk.isascii():
            lines = b"\n".join(line for line in chunk.splitlines() if not line.isascii())
            words |= dict.fromkeys(word for word in dict.fromkeys(_WORD.findall(lines)) if not word.isascii())
            sampled_count += 1
    file.seek(0)
    return b"\n".join(words)
