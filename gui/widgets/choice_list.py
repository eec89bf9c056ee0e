"""A list of typeset choices, grouped under headings."""

from collections.abc import Mapping

from gui.widgets.formula_view import FormulaView
from gui.widgets.typesetting.boxes import LEFT, FitToWidth, Padded, Paragraph, Scaled, Stack
from gui.widgets.typesetting.layout import Box

_HEADING_FONT_SIZE = 11.4
_PADDING = 6.6  # pixels above and below a choice


class ChoiceList(FormulaView):
    """Emits `activated` with the tag of a choice."""

    def __init__(self, font_size: float) -> None:
        super().__init__(max_font_size=font_size, min_font_size=font_size, align=(LEFT, 0))
        self._font_size = font_size
        self._groups: Mapping[str, Mapping[str, Box]] = {}
        self._current_tag: object = None
        self.hovered.connect(self._rebuild_rows)

    def show_choices(self, groups: Mapping[str, Mapping[str, Box]], current: object) -> None:
        """`groups` maps each heading to its choices by tag. `current` is the selected tag."""
        self._groups, self._current_tag = groups, current
        self._rebuild_rows(self._hovered_tag)
        self.scroll_to_tag(current)

    def _rebuild_rows(self, hovered_tag: object) -> None:
        tints, padding = {hovered_tag: "quiet", self._current_tag: "fit"}, (0.6, _PADDING / self._font_size)
        rows: list[Box] = []
        for heading, choices in self._groups.items():
            label = Scaled(Paragraph(heading.upper(), "quiet"), _HEADING_FONT_SIZE / self._font_size)
            rows.append(Padded(label, padding=(0.6, 1.25 * padding[1])))
            rows += [Padded(FitToWidth(box), tag, tints.get(tag, ""), padding) for tag, box in choices.items()]
        self.show_box(Stack(rows, gap=0.05, align=LEFT))
