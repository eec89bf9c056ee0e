from PySide6.QtCore import QCoreApplication, QEvent

from gui.widgets.formula_input import FormulaInput


def test_scroll_bars_do_not_oscillate_when_text_just_fits(app):
    """Two scroll bars that toggle each other's visibility would block the event loop."""
    editor, range_changes = FormulaInput(), []
    editor.setParent(app.window)
    editor.show_text("grad(x' A x, x) = 2 A x")
    editor.show()
    editor.verticalScrollBar().rangeChanged.connect(lambda *_: range_changes.append(editor.width()))
    for width in range(170, 230):
        editor.resize(width, editor.height())
        for _ in range(30):
            QCoreApplication.sendPostedEvents(editor, QEvent.Type.MetaCall)
        assert range_changes.count(width) < 5
