"""Escapes text for the Qt properties that would otherwise interpret it as markup."""

from PySide6.QtGui import Qt


def escape_tooltip(text: str) -> str:
    """Return a tooltip that displays `text` literally. Qt renders a tooltip as HTML if it looks like HTML."""
    return Qt.convertFromPlainText(text, Qt.WhiteSpaceMode.WhiteSpaceNormal) if Qt.mightBeRichText(text) else text


def escape_label(text: str) -> str:
    """Return a button or menu label that displays `text` literally. `&` marks a mnemonic, and a tab a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")
