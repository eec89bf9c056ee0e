import re

import pytest
from PySide6.QtWidgets import QWidget

from engine.messages import LANGUAGES, load_catalog
from engine.paths import RESOURCE_DIRECTORY
from gui.core import theme
from gui.core.preferences import load_preferences
from gui.widgets.typesetting.boxes import Paragraph
from gui.widgets.typesetting.layout import WidthCache
from gui.widgets.typesetting.typst_renderer import typeset_formula
from gui.workspaces.identities.identity_list import IdentityList
from tests.support.identities import get_cell_texts, get_status_text, locate_cell


def compute_luminance(colour):
    """Return the relative luminance of `colour`, as defined by WCAG 2."""
    channels = [int(colour[k : k + 2], 16) / 255 for k in (1, 3, 5)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme_name", theme.THEMES)
def test_text_contrast_meets_wcag_aa(theme_name):
    colours = theme.THEMES[theme_name]
    for text in ("ink", "fit", "residual", "design", "mine", "quiet", "fault"):
        for background in ("card", "page"):
            darker, lighter = sorted(compute_luminance(colours[name]) for name in (text, background))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (text, background)


def test_language_switch_preserves_edits_and_history(app):
    app.click(*locate_cell(app, "A", 0, 0))
    app.type("9")
    app.press("Return", "Ctrl+L")
    assert "当前取值下两边相等" in get_status_text(app)
    assert get_cell_texts(app, "A")[0] == ["9", "2"]
    assert load_preferences().language == "zh"
    app.press("Ctrl+Z")
    assert get_cell_texts(app, "A")[0] == ["1", "2"]
    assert "Nablab" in app.window.windowTitle()


def test_zoom_resizes_views(app):
    width = app.find_widget(IdentityList).width()
    app.press("Ctrl+=", "Ctrl+=")
    assert app.find_widget(IdentityList).width() == round(width * 1.25)
    app.press("Ctrl+0")
    assert app.find_widget(IdentityList).width() == width


def test_all_translation_formulas_typeset():
    entries = [
        entry
        for path in (RESOURCE_DIRECTORY / "translations").glob("*.toml")
        for entry in load_catalog(path.stem).values()
    ]
    formulas = {formula for entry in entries for language in LANGUAGES for formula in entry[language].split("$")[1::2]}
    assert formulas
    assert all(typeset_formula(markup).width > 0 for markup in formulas)


def test_paragraph_wraps_in_english_and_chinese(app):
    for text in ("one two three four five six", "残差与设计矩阵的每一列都正交。"):
        unwrapped, wrapped = (Paragraph(text).compute_layout(16, max_width, WidthCache()) for max_width in (1000, 130))
        assert wrapped.width <= 130 < unwrapped.width
        assert wrapped.height > 1.9 * unwrapped.height


def test_accessible_text_contains_no_markup(app):
    for workspace in ("Ctrl+1", "Ctrl+2", "Ctrl+3"):
        app.press(workspace)
        accessible_text = " ".join(
            widget.accessibleName() + widget.accessibleDescription() for widget in app.find_widgets(QWidget)
        )
        assert not re.search(r"#text|\^top|hat\(|nabla|\$", accessible_text)
    assert "Xᵀ X: [3 3; 3 5] θ̂" in accessible_text
