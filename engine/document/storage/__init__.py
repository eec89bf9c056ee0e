"""Lectures as `.nablab` files. `docs/file-format.md` describes the format, and `schema` declares its keys."""

from .lecture_file import load_lecture, save_lecture
from .migrations import FORMAT_VERSION

__all__ = ["FORMAT_VERSION", "load_lecture", "save_lecture"]
