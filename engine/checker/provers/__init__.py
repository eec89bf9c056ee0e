"""Proofs of claims by exact algebra."""
