"""Results derived from the document. They are memoized and never stored."""
