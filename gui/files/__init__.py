"""Opening, saving, importing and recovering lectures and tables."""
