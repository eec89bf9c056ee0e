"""The worksheet panel: each line with its status icon, justification and value."""
