"""Reads tables from text and workbooks, and infers layouts and column types. `table_reader` is the entry point."""
