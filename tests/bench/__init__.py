"""Benchmarks against peer libraries: `python -m tests.bench [GROUP] [--json] [--large]`."""
