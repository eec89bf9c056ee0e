"""Automatic differentiation, which is independent of the closed-form rules in `calculus`."""
