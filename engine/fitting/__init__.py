"""Least squares: the design matrix, direct solvers and gradient descent."""
