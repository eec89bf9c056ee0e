"""The editable matrix widget."""
