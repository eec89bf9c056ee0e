"""Numeric tables, their file readers and CSV writer, and atomic file output."""
