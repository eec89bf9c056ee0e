"""Iterative minimization of the cost."""
