"""Pure functions from one state of the document to the next."""
