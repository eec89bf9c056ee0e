"""The claim evaluated step by step on the user's matrices."""
