"""The immutable expression tree, its sizes and its operations."""
