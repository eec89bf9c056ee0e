"""Lectures as documents for others: handouts, LaTeX and the students' copy."""
