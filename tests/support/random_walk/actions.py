"""The actions of the random walk. Each is a generator that yields a description after every input it sends."""

from collections import defaultdict

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QScrollBar,
)

from engine.document.lessons import get_lesson_paths
from gui.files.dialogs import PromptDialog
from gui.plotting.canvas import Canvas
from gui.widgets.formula_view import FormulaView
from gui.widgets.matrix_editor.grid import MatrixGrid
from tests.support.driver import LEFT_BUTTON, NO_MODIFIER
from tests.support.random_walk import inputs

RIGHT_BUTTON, SHIFT = Qt.MouseButton.RightButton, Qt.KeyboardModifier.ShiftModifier
WINDOW_SIZES = ((1280, 720), (1024, 600), (1024, 600), (900, 640), (640, 480), (320, 200), (1500, 860), (700, 900))
# These end the walk, start another process, or rebuild every view and so have a separate, rarer action.
_EXCLUDED_MENU_ACTIONS = ("quit", "copy-scene", "present", "zoom", "theme", "switch-language")
_POPUP_KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Return, Qt.Key.Key_Escape)
_POINTER_TARGET_TYPES = (QAbstractScrollArea, QAbstractSlider)


class RandomUser:
    def __init__(self, window, rng, directory):
        self.window, self.rng, self.directory = window, rng, directory
        # A random weight factor per action reaches states that a uniform mixture rarely would.
        self._weight_factors = defaultdict(lambda: rng.choice((0.1, 1, 1, 3)))

    def get_input_window(self):
        """Return the window that receives input."""
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window

    def choose_action(self):
        top_window = self.get_input_window()
        if isinstance(top_window, QFileDialog):
            return self.choose_file(top_window)
        if QApplication.activePopupWidget():
            return self.answer_popup(top_window)
        if top_window is not self.window:
            return self.answer_dialog(top_window)
        if dialogs := [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]:
            return self.answer_dialog(dialogs[0])
        if not self.window.isActiveWindow():  # The offscreen platform has no window manager to activate it.
            self.window.activateWindow()
            QApplication.processEvents()
        base_weights = {
            self.hover: 8,
            self.click: 14,
            self.click_button: 14,
            self.drag: 9,
            self.wheel: 4,
            self.press_random_keys: 12,
        }
        base_weights |= {
            self.fill_cell: 9,
            self.type_formula: 5,
            self.paste: 2.5,
            self.open_context_menu: 1.5,
            self.use_menu: 2.5,
        }
        base_weights |= {
            self.undo: 3,
            self.change_workspace: 2,
            self.use_scene_shortcut: 1.5,
            self.open_file: 0.25,
            self.change_appearance: 0.2,
        }
        base_weights |= {
            self.resize: 0.2,
            self.toggle_presentation: 0.15,
            self.use_presenter_keys: 8 * self.window.presenter.is_active,
        }
        weights = [weight * self._weight_factors[action.__name__] for action, weight in base_weights.items()]
        return self.rng.choices(list(base_weights), weights)[0]()

    def press(self, shortcut):
        keys = QKeySequence(shortcut)[0]
        QTest.keyClick(self._activate_top_window().windowHandle(), keys.key(), keys.keyboardModifiers())
        return f"press {shortcut} in {type(QApplication.focusWidget()).__name__}"

    def enter_text(self, text):
        """Type a short text, and paste a long one."""
        if len(text) > 24 or "\n" in text:
            QApplication.clipboard().setText(text)
            return f"{self.press('Ctrl+V')}: {text!r}"
        for character in text:
            if self.get_input_window() is not self.window and not QApplication.focusWidget():
                break
            key = ord(character.upper()) if character.isascii() else 0
            for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
                if not isinstance(self.get_input_window(), QFileDialog):
                    QApplication.sendEvent(
                        self._activate_top_window().windowHandle(), QKeyEvent(kind, key, NO_MODIFIER, character)
                    )
            if self.rng.random() < 0.15:
                QApplication.processEvents()
        return f"type {text!r} in {type(QApplication.focusWidget()).__name__}"

    def hover(self):
        widget = self._pick_widget(_POINTER_TARGET_TYPES)
        for _ in range(self.rng.randint(1, 3)):
            window_handle, point, name = self._pick_point(widget)
            QTest.mouseMove(window_handle, point)
            yield f"hover {name}"

    def click(self):
        yield self._click(self._pick_widget(_POINTER_TARGET_TYPES), is_double=self.rng.random() < 0.15)

    def click_button(self):
        """Mostly skip the header's buttons, which other actions cover."""
        yield self._click(self._pick_widget(QAbstractButton, self.window.pages if self.rng.random() < 0.9 else None))

    def drag(self):
        window_handle, point, name = self._pick_point(
            self._pick_widget(self.rng.choice((_POINTER_TARGET_TYPES, (Canvas, MatrixGrid))))
        )
        max_offset, modifier = (
            self.rng.choice((8, 40, 40, 150, 1500)),
            self.rng.choice((NO_MODIFIER, NO_MODIFIER, NO_MODIFIER, SHIFT)),
        )
        path = [
            point + QPoint(*(self.rng.randint(-max_offset, max_offset) for _ in "xy"))
            for _ in range(self.rng.randint(1, 2))
        ]
        interruption = self.rng.choice(("Ctrl+Z", "Esc", "PgDown", "Del", "Ctrl+E", "Ctrl+2", *[""] * 50))
        QTest.mouseMove(window_handle, point)
        QTest.mousePress(window_handle, LEFT_BUTTON, modifier, point)
        for waypoint in path:
            QTest.mouseMove(window_handle, waypoint)
            if interruption:
                self.press(interruption)
                QApplication.processEvents()
        QTest.mouseRelease(window_handle, LEFT_BUTTON, modifier, path[-1])
        yield f"drag {name} through {[waypoint.toTuple() for waypoint in path]} {interruption}"

    def wheel(self):
        window_handle, point, name = self._pick_point(self._pick_widget(_POINTER_TARGET_TYPES))
        notch_count = self.rng.choice((1, -1, 3, -3, 40, -40))
        for _ in range(self.rng.randint(1, 4)):
            QTest.wheelEvent(window_handle, QPointF(point), QPoint(0, 120 * notch_count))
            yield f"wheel {notch_count} on {name}"

    def press_random_keys(self):
        for _ in range(self.rng.randint(2, 7)):
            yield self.press(self.rng.choice(inputs.KEYS))

    def fill_cell(self):
        yield self._click(self._pick_widget((MatrixGrid, QAbstractItemView, QLineEdit)))
        for _ in range(self.rng.randint(1, 3)):
            if isinstance(QApplication.focusWidget(), QLineEdit):
                yield self.press("Ctrl+A")
            yield self.enter_text(
                ", ".join(inputs.generate_number(self.rng) for _ in range(self.rng.choice((1,) * 8 + (2, 3))))
            )
            yield self.press(self.rng.choice(("Return", "Return", "Tab", "Down", "Esc")))

    def type_formula(self):
        if not self._find_visible(QPlainTextEdit):
            yield self._click(self._pick_widget(_POINTER_TARGET_TYPES), is_double=True)
        else:
            yield self._click(self._pick_widget(QPlainTextEdit))
        if isinstance(QApplication.focusWidget(), QPlainTextEdit | QLineEdit):
            if self.rng.random() < 0.8:
                yield self.press("Ctrl+A")
            is_worksheet = self.window.store.stage.workspace == "derivation" and self.rng.random() < 0.5
            yield self.enter_text((inputs.generate_worksheet if is_worksheet else inputs.generate_formula)(self.rng))
            yield self.press(self.rng.choice(("Return", "Return", "Tab", "Backspace")))

    def paste(self):
        yield self._click(self._pick_widget((MatrixGrid, QAbstractItemView)))
        QApplication.clipboard().setText(text := inputs.generate_table_text(self.rng))
        yield f"{self.press(self.rng.choice(('Ctrl+V', 'Ctrl+V', 'Ctrl+Shift+V')))}: {text!r}"

    def open_context_menu(self):
        window_handle, point, name = self._pick_point(self._pick_widget(_POINTER_TARGET_TYPES))
        QTest.mouseClick(window_handle, RIGHT_BUTTON, NO_MODIFIER, point)
        if not QApplication.activePopupWidget():
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, window_handle.mapToGlobal(point))
            QApplication.sendEvent(window_handle, event)
        yield f"right-click {name}"

    def use_menu(self):
        bar = self.window.menuBar()
        if bar.isVisible() and self.rng.random() < 0.3:
            title = self.rng.choice(bar.actions())
            position = bar.mapTo(self.window, bar.actionGeometry(title).center())
            QTest.mouseClick(self.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, position)
            yield f"open the menu {title.text()}"
        else:
            shortcut_actions = [
                action
                for action in bar.findChildren(QAction)
                if _is_allowed(action) and not action.shortcut().isEmpty()
            ]
            yield self.press(self.rng.choice(shortcut_actions).shortcut().toString())

    def undo(self):
        for shortcut in ("Ctrl+Z", "Ctrl+Y"):
            for _ in range(self.rng.randint(shortcut == "Ctrl+Z", 3)):
                yield self.press(shortcut)

    def change_workspace(self):
        yield self.press(self.rng.choice(("Ctrl+1", "Ctrl+2", "Ctrl+3") * 3 + ("Ctrl+3", "Ctrl+4", "Ctrl+E")))

    def use_scene_shortcut(self):
        shortcuts = ("Ctrl+K", "PgDown", "PgDown", "PgUp", "Ctrl+R", "Ctrl+Shift+R", "Ctrl+Shift+D", "Ctrl+Shift+PgUp")
        yield self.press(self.rng.choice(shortcuts) if self.window.store.lecture.scenes else "Ctrl+K")

    def open_file(self):
        yield self.press(self.rng.choice(("Ctrl+O", "Ctrl+O", "Ctrl+S")))

    def change_appearance(self):
        name = self.rng.choice(("switch-language", "switch-language", "zoom-in", "zoom-out", "zoom-reset", "theme"))
        self.rng.choice(
            [action for action in self.window.findChildren(QAction) if action.objectName().startswith(name)]
        ).trigger()
        yield name

    def resize(self):
        self.window.resize(*(size := self.rng.choice(WINDOW_SIZES)))
        yield f"resize to {size}"

    def toggle_presentation(self):
        yield self.press(self.rng.choice(("F5", "F6", "F9") if self.window.presenter.is_active else ("F5", "Shift+F5")))

    def use_presenter_keys(self):
        for _ in range(self.rng.randint(1, 4)):
            yield self.press(self.rng.choice(inputs.PRESENTER_KEYS))

    def answer_popup(self, popup):
        actions = [action for action in popup.actions() if _is_allowed(action)] if isinstance(popup, QMenu) else []
        if actions and popup.objectName() != "copy-panel" and self.rng.random() < 0.9:
            action = self.rng.choice(actions)
            text = action.text()
            popup.setActiveAction(action)
            QTest.keyClick(popup, Qt.Key.Key_Return)
            yield f"choose {text!r}"
        else:
            key = Qt.Key.Key_Escape if isinstance(popup, QMenu) else self.rng.choice(_POPUP_KEYS)
            QTest.keyClick(popup, key)
            yield f"press {key.name} in {type(popup).__name__}"

    def answer_dialog(self, dialog):
        fields, roll = self._find_visible((QLineEdit, QPlainTextEdit), dialog), self.rng.random()
        if roll < 0.08 or not dialog.isModal():
            yield self._click(self._pick_widget(QAbstractButton, dialog)) if roll > 0.7 else self._close_dialog(dialog)
        elif roll < 0.3 and fields:
            yield self._click(self.rng.choice(fields))
            yield self.enter_text(self.rng.choice(inputs.TEXT_SAMPLES))
        elif roll < 0.7 or isinstance(dialog, PromptDialog):
            yield self._click(self._pick_widget((QAbstractButton, QAbstractItemView), dialog))
        else:
            primary_buttons = [
                button for button in self._find_visible(QAbstractButton, dialog) if button.property("role") == "primary"
            ]
            yield self._click(primary_buttons[0]) if primary_buttons else self._close_dialog(dialog)

    def choose_file(self, dialog, path=None):
        """No random input here: a file chooser can delete files."""
        suffix = dialog.defaultSuffix()
        if suffix in ("pdf", "png"):
            yield self._close_dialog(dialog)
            return
        if not path and suffix:
            path = self.directory / f"{self.rng.getrandbits(48):x}.{suffix}"
        elif not path:
            (table := self.directory / "table.csv").write_text(inputs.generate_table_text(self.rng), encoding="utf-8")
            path = self.rng.choice([table, table, *sorted(self.directory.glob("*.*"))[:4]])
            if self.rng.random() < 0.4:
                lesson = self.rng.choice(list(get_lesson_paths().values()))
                (path := self.directory / lesson.name).write_bytes(lesson.read_bytes())
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        dialog.findChild(QAbstractItemView, "listView").clearSelection()
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        yield f"choose the file {path.name}"

    def _activate_top_window(self):
        top_window = QApplication.activeModalWidget() or self.window
        if QApplication.activeWindow() is not top_window and not QApplication.activePopupWidget():
            top_window.activateWindow()
            QApplication.processEvents()
        return QApplication.activeModalWidget() or self.window

    def _close_dialog(self, dialog):
        name = type(dialog).__name__
        dialog.close()
        return f"close {name}"

    def _find_visible(self, widget_types, parent=None):
        parent = parent or self.window
        widgets = (
            widget
            for kind in (widget_types if isinstance(widget_types, tuple) else [widget_types])
            for widget in parent.findChildren(kind)
        )
        return [widget for widget in widgets if widget.isVisible() and not isinstance(widget, QScrollArea | QScrollBar)]

    def _pick_widget(self, widget_types, parent=None):
        return self.rng.choice(self._find_visible(widget_types, parent) or [parent or self.window])

    def _click(self, widget, is_double=False):
        window_handle, point, name = self._pick_point(widget)
        modifier = SHIFT if self.rng.random() < 0.04 else NO_MODIFIER
        QTest.mouseMove(window_handle, point)
        (QTest.mouseDClick if is_double else QTest.mouseClick)(window_handle, LEFT_BUTTON, modifier, point)
        return f"{'double-' * is_double}click {name}"

    def _pick_point(self, widget):
        """Pick a point on `widget`, preferably an interactive one, and scroll it into view."""
        surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        rect = surface.rect()
        points = [QPoint(self.rng.randint(0, max(0, rect.right())), self.rng.randint(0, max(0, rect.bottom())))]
        if isinstance(widget, FormulaView):
            points += [spot.center().toPoint() for _, spot in widget.get_tagged_rects()]
        elif isinstance(widget, Canvas):
            points += [
                QPointF(plot_handle.position.real, plot_handle.position.imag).toPoint()
                for plot_handle in widget.get_handles().values()
            ]
        elif isinstance(widget, MatrixGrid):
            points = [*points * 5, rect.bottomRight() - QPoint(5, 5)]
        elif isinstance(widget, QAbstractButton):
            points = [rect.center()]
        point, area = self.rng.choice([spot for spot in points if rect.contains(spot)] or [rect.center()]), widget
        while not area.isWindow() and (area := area.parentWidget()):
            if isinstance(area, QScrollArea) and area.widget().isAncestorOf(surface):
                area.ensureVisible(*surface.mapTo(area.widget(), point).toTuple(), 4, 4)
        window = widget.window()
        label = widget.text() if isinstance(widget, QAbstractButton) else widget.accessibleName()
        name = f"{type(widget).__name__} {label[:30]!r} at {point.toTuple()}"
        return window.windowHandle(), surface.mapTo(window, point), name


def _is_allowed(action):
    is_usable = action.isEnabled() and action.isVisible() and not action.isSeparator()
    return is_usable and not action.objectName().startswith(_EXCLUDED_MENU_ACTIONS)
