"""Drawing the channels at one cell, before and after the layer, with the summed ones marked."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from compute.preview.cards import HUGE, format_value
from compute.preview.chart_cards import ChannelBars
from editor.font import CENTRE
from editor.preview.card_painter import CardPainter, ChooseChannel, Hotspot, PlacedCard, ViewState, paints
from editor.preview.colours import blend
from editor.preview.pen import MARKER, Fonts, Pen

_WIDEST_COLUMN = 4  # in lines of text


@paints(ChannelBars)
class ChannelBarsPainter(CardPainter[ChannelBars]):
    widths_in_lines = 12, 21, 120
    has_footer = False

    def hotspots(self, placed: PlacedCard, card: ChannelBars, fonts: Fonts) -> Sequence[Hotspot]:
        return [
            Hotspot(
                _column(placed.body, card, channel, fonts),
                ChooseChannel(channel),
                f"Channel {channel}: {format_value(before)} → {format_value(after)}",
            )
            for channel, before, after in zip(card.channels, card.inputs, card.outputs, strict=True)
        ]

    def draw(self, pen: Pen, placed: PlacedCard, card: ChannelBars, view: ViewState) -> None:
        body, font, colours = placed.body, pen.fonts.small, pen.colours
        base, scale = QColor(colours.base), card.scale
        input_colour, output_colour = blend(QColor(colours.edge), base, 0.35), QColor(colours.accent)
        _draw_key(pen, placed, {"output": output_colour, "input": input_colour})
        top, bottom = body.top() + font.line + 3, body.bottom() - font.line - 2

        def level(value: float) -> float:
            return bottom - (value - scale.low) / (scale.high - scale.low or 1) * (bottom - top)

        first, last = (_column(body, card, card.summed[end], pen.fonts) for end in (0, -1))
        band = first.united(last).adjusted(0, 0, -1, -font.line - 2)
        pen.painter.fillRect(band, blend(QColor(MARKER), base, 0.86))
        pen.painter.setPen(QColor(MARKER))
        pen.painter.drawRect(band)
        caption = QRectF(band.center().x() - 50, band.top() + 1, 100, font.line)
        pen.write(caption, "summed", font, colours.warning, CENTRE)
        label_every = ceil((font.width(str(card.channels[-1])) + 4) / first.width())
        for channel, before, after in zip(card.channels, card.inputs, card.outputs, strict=True):
            column = _column(body, card, channel, pen.fonts)
            gap = 1.5 if column.width() > 8 else 0.5
            bars = [(before, input_colour), (after, output_colour)]
            for value, colour in sorted(bars, key=lambda bar: -abs(bar[0])):  # the shorter in front
                if abs(value) < HUGE:
                    bar = QRectF(
                        column.left() + gap, level(value), column.width() - 2 * gap, level(0) - level(value)
                    )
                    pen.painter.fillRect(bar.normalized(), colour)
            if (channel - card.selected) % label_every == 0:
                box = QRectF(column.center().x() - 30, bottom + 2, 60, font.line)
                if channel == card.selected:
                    pen.write(box, str(channel), pen.fonts.bold, colours.text, CENTRE)
                else:
                    pen.write(box, str(channel), font, colours.muted, CENTRE)


def _column(body: QRectF, card: ChannelBars, channel: int, fonts: Fonts) -> QRectF:
    width = min(body.width() / len(card.channels), _WIDEST_COLUMN * fonts.normal.line)
    return QRectF(body.left() + (channel - card.channels.start) * width, body.top(), width, body.height())


def _draw_key(pen: Pen, placed: PlacedCard, colours: dict[str, QColor]) -> None:
    """Name the colours in the title's line, from the right, as far as there is room."""
    font, frame = pen.fonts.small, placed.frame
    right, side = frame.right(), font.line - 6
    for text, colour in colours.items():
        box = QRectF(right - font.width(text), frame.top(), font.width(text), pen.fonts.normal.line)
        swatch = QRectF(box.left() - side - 4, box.center().y() - side / 2, side, side)
        if swatch.left() > frame.left() + pen.fonts.bold.width(placed.card.title) + 6:
            pen.painter.fillRect(swatch, colour)
            pen.write(box, text, font, pen.colours.muted)
        right = swatch.left() - 10
