"""Expressions as plain text, LaTeX, Typst and Unicode."""
