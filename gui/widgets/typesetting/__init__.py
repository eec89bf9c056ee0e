"""Layout and painting of formulas, text and numbers."""
