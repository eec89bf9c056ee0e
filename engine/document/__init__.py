"""The immutable lecture: its state, edits, history, storage and built-in catalog."""
