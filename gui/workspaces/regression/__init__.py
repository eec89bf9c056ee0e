"""The Least squares workspace."""
