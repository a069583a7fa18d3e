"""The colours of heat maps."""

from functools import cache

from PySide6.QtGui import QColor, QImage

from compute.preview.cards import LEVELS, NOT_A_NUMBER, TOO_HIGH, TOO_LOW, HeatMap

_VIRIDIS = ("#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
_BLUE_TO_RED = (
    "#053061",
    "#2166ac",
    "#4393c3",
    "#a7d0e4",
    "#f7f7f7",
    "#f7b799",
    "#d6604d",
    "#b2182b",
    "#67001f",
)
# None of them occurs in either scale.
MARKS = {
    NOT_A_NUMBER: ("#ff2bd6", "NaN"),
    TOO_HIGH: ("#ff7a00", "+inf"),
    TOO_LOW: ("#8c8c8c", "−FLT_MAX, −inf"),
}


def _stops(diverging: bool, grey: bool = False) -> tuple[str, ...]:
    if grey:
        return "#000000", "#ffffff"
    return _BLUE_TO_RED if diverging else _VIRIDIS


@cache
def colour_table(diverging: bool, background: str, grey: bool = False) -> list[int]:
    """By pixel value: the levels, the gap between tiles, then the marks."""
    colours = [QColor(stop) for stop in _stops(diverging, grey)]
    table = []
    for level in range(LEVELS):
        step, part = divmod(level * (len(colours) - 1) / LEVELS, 1)
        table.append(blend(colours[int(step)], colours[int(step) + 1], part).rgb())
    return [*table, QColor(background).rgb(), *(QColor(colour).rgb() for colour, _ in MARKS.values())]


@cache
def scale_image(diverging: bool, grey: bool) -> QImage:
    """A scale's levels in one row, from the lowest."""
    levels = bytes(range(LEVELS))
    image = QImage(levels, LEVELS, 1, LEVELS, QImage.Format.Format_Indexed8)
    image.setColorTable(colour_table(diverging, "white", grey))
    return image.convertToFormat(QImage.Format.Format_RGB32)


def ink_on(background: QColor) -> QColor:
    """Black or white, whichever is easier to read on a colour."""
    is_light = 0.3 * background.red() + 0.59 * background.green() + 0.11 * background.blue() > 135
    return QColor("black" if is_light else "white")


@cache
def cell_colours(level: int, background: str) -> tuple[QColor, QColor]:
    """The colour of a cell at a level of the usual scale, and that of its number."""
    shade = QColor(colour_table(False, background)[level])
    return shade, ink_on(shade)


def map_image(card: HeatMap, background: str) -> QImage:
    """The card's pixels. The image shares their memory, so copy it to keep it longer than the card."""
    if card.rgb:
        return QImage(card.rgb, card.width, card.height, 3 * card.width, QImage.Format.Format_RGB888)
    image = QImage(card.pixels, card.width, card.height, card.width, QImage.Format.Format_Indexed8)
    image.setColorTable(colour_table(card.scale.diverging, background, card.scale.grey))
    return image


def blend(first: QColor, second: QColor, part: float) -> QColor:
    return QColor.fromRgbF(
        first.redF() + (second.redF() - first.redF()) * part,
        first.greenF() + (second.greenF() - first.greenF()) * part,
        first.blueF() + (second.blueF() - first.blueF()) * part,
    )
