"""The location of the bundled resource files."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).resolve().parent.parent / "resources"
