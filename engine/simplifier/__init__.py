"""Algebraic simplification: `simplify` converts an expression to `terms`, and `factoring` shortens their sum."""
