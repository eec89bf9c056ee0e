"""The shortcut reference and the notation guide."""
