"""Drawing bars, histograms, curves and rankings."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from compute.preview.cards import (
    HUGE,
    NOT_A_NUMBER,
    Bars,
    Curve,
    Histogram,
    Number,
    Ranking,
    Role,
    Scale,
    Tokens,
    format_value,
)
from editor.font import CENTRE, RIGHT
from editor.preview.card_painter import CardPainter, ChooseChannel, Hotspot, PlacedCard, ViewState, paints
from editor.preview.colours import MARKS, blend
from editor.preview.pen import MARKER, Fonts, Pen

_WIDEST_BAR = 56
_TOKEN_HEIGHT = 24


def _label_x_axis(pen: Pen, body: QRectF, first: str, last: str) -> QRectF:
    """Label the ends of the x axis, and return the room above it."""
    font = pen.fonts.small
    strip = QRectF(body.left(), body.bottom() - font.line, body.width(), font.line)
    pen.write(strip, first, font, pen.colours.muted)
    pen.write(strip, last, font, pen.colours.muted, RIGHT)
    return body.adjusted(0, 0, 0, -font.line - 1)


def _y_axis_width(fonts: Fonts, scale: Scale) -> float:
    return max(fonts.small.width(format_value(end, 3)) for end in (scale.high, scale.low)) + 5


def _label_y_axis(pen: Pen, plot: QRectF, scale: Scale) -> QRectF:
    """Label the ends of the y axis, and return the room beside it."""
    font, labels = pen.fonts.small, [format_value(end, 3) for end in (scale.high, scale.low)]
    width = _y_axis_width(pen.fonts, scale) - 5
    for label, top in zip(labels, (plot.top(), plot.bottom() - 2 * font.line), strict=True):
        pen.write(QRectF(plot.left(), top, width, font.line), label, font, pen.colours.muted, RIGHT)
    return plot.adjusted(width + 5, 0, 0, 0)


def _bar_step(plot: QRectF, card: Bars) -> float:
    return min(plot.width() / max(len(card.spans), 1), _WIDEST_BAR)


def _level(plot: QRectF, card: Bars, value: float) -> float:
    return plot.bottom() - card.scale.fraction(value) * plot.height()


def draw_bars(pen: Pen, plot: QRectF, card: Bars) -> None:
    accent = QColor(pen.colours.accent)
    pale = blend(accent, QColor(pen.colours.base), 0.45) if card.highlighted else accent
    if card.role in (Role.INPUT, Role.OTHER_INPUT):  # grey, as in the histogram
        pale = blend(QColor(pen.colours.edge), QColor(pen.colours.base), 0.3)
    strong = QColor(MARKER) if card.picks_channel else accent
    step = _bar_step(plot, card)
    width = 0.8 * step if step > 3 else max(step, 1)
    for index in (*range(len(card.spans)), *card.highlighted):
        left = plot.left() + (index + 0.5) * step - width / 2
        if (span := card.spans[index]) is None:
            pen.painter.fillRect(
                QRectF(left, plot.top(), width, plot.height()), QColor(MARKS[NOT_A_NUMBER][0])
            )
        else:
            top, bottom = _level(plot, card, max(span[1], 0)), _level(plot, card, min(span[0], 0))
            pen.painter.fillRect(
                QRectF(left, top, width, bottom - top), strong if index in card.highlighted else pale
            )
    zero = _level(plot, card, 0)
    pen.rule(
        QPointF(plot.left(), zero), QPointF(plot.left() + step * len(card.spans), zero), pen.colours.edge
    )


@paints(Bars)
class BarsPainter(CardPainter[Bars]):
    widths_in_lines = 9, 18, 40

    def height(self, card: Bars, width: float, available: float) -> float:
        return min(available, max(int(0.85 * width), 1))

    def hotspots(self, placed: PlacedCard, card: Bars, fonts: Fonts) -> Sequence[Hotspot]:
        if not card.picks_channel:
            return ()
        plot = self._plot(placed.body, card, fonts)
        step = _bar_step(plot, card)
        return [
            Hotspot(
                QRectF(plot.left() + index * step, plot.top(), step, plot.height()),
                ChooseChannel(card.first + index),
            )
            for index in range(len(card.spans))
        ]

    def draw(self, pen: Pen, placed: PlacedCard, card: Bars, view: ViewState) -> None:
        body, font, muted = placed.body, pen.fonts.small, pen.colours.muted
        plot = self._plot(body, card, pen.fonts)
        draw_bars(pen, plot, card)
        if not self._labels_each(body, card, pen.fonts):
            axis = _label_y_axis(pen, body, card.scale)
            _label_x_axis(
                pen, axis, f"{card.axis} {card.first}".strip(), str(card.first + max(card.length - 1, 0))
            )
            return
        step = _bar_step(plot, card)
        for index, span in enumerate(card.spans):
            box = QRectF(plot.left() + index * step, body.bottom() - font.line, step, font.line)
            pen.write(box, str(card.first + index), font, muted, CENTRE)
            if span:
                box.moveBottom(_level(plot, card, max(span[1], 0)))
                pen.write(
                    box, format_value(span[1], 2 if abs(span[1]) < 1 else 3), font, pen.colours.text, CENTRE
                )

    def _labels_each(self, body: QRectF, card: Bars, fonts: Fonts) -> bool:
        """Whether the bars are few enough for each to bear its index and value."""
        return card.length * fonts.small.width("−0.000") <= body.width()

    def _plot(self, body: QRectF, card: Bars, fonts: Fonts) -> QRectF:
        line = fonts.small.line
        if self._labels_each(body, card, fonts):
            return body.adjusted(0, line, 0, -line - 1)
        return body.adjusted(_y_axis_width(fonts, card.scale), 0, 0, -line - 1)


@paints(Tokens)
class TokensPainter(CardPainter[Tokens]):
    widths_in_lines = 7, 12, 30

    def height(self, card: Tokens, width: float, available: float) -> float:
        return min(available, max(ceil(len(card.values) / self._across(card, width)), 1) * _TOKEN_HEIGHT)

    def draw(self, pen: Pen, placed: PlacedCard, card: Tokens, view: ViewState) -> None:
        body, across = placed.body, self._across(card, placed.body.width())
        room, width = across * max(int(body.height() // _TOKEN_HEIGHT), 1), int(body.width() / across)
        texts = [str(value) for value in card.values[:room]]
        if len(texts) < card.length:
            texts[-1] = "…"
        for index, text in enumerate(texts):
            row, column = divmod(index, across)
            box = QRectF(
                body.left() + column * width, body.top() + row * _TOKEN_HEIGHT, width - 2, _TOKEN_HEIGHT - 2
            )
            pen.painter.fillRect(
                box, QColor(pen.colours.band if text in ("0", "…") else pen.colours.selection)
            )
            pen.write(box, text, pen.fonts.small, pen.colours.text, CENTRE)

    def _across(self, card: Tokens, width: float) -> int:
        digits = max(len(str(value)) for value in card.values)
        return max(int(width // (8 * digits + 16)), 1)


@paints(Histogram)
class HistogramPainter(CardPainter[Histogram]):
    widths_in_lines = 7, 12, 36

    def draw(self, pen: Pen, placed: PlacedCard, card: Histogram, view: ViewState) -> None:
        body = placed.body
        plot = _label_x_axis(pen, body, format_value(card.scale.low, 3), format_value(card.scale.high, 3))
        tallest = max(map(max, card.series)) or 1
        front, behind = QColor(pen.colours.accent), QColor(pen.colours.edge)
        front.setAlpha(165)
        behind.setAlpha(150)
        for shares in card.series:
            step = plot.width() / len(shares)
            gap = 1 if step > 4 else 0
            for index, share in enumerate(shares):
                if share:
                    height, left = max(share / tallest * plot.height(), 1), round(plot.left() + index * step)
                    width = round(plot.left() + (index + 1) * step) - left - gap
                    bar = QRectF(left, plot.bottom() - height, width, height)
                    pen.painter.fillRect(bar, front if shares is card.series[-1] else behind)
        pen.rule(plot.bottomLeft(), plot.bottomRight(), pen.colours.border)


@paints(Curve)
class CurvePainter(CardPainter[Curve]):
    def draw(self, pen: Pen, placed: PlacedCard, card: Curve, view: ViewState) -> None:
        body = placed.body
        plot = _label_x_axis(
            pen,
            _label_y_axis(pen, body, card.up),
            format_value(card.across.low, 3),
            format_value(card.across.high, 3),
        )

        def place(x: float, y: float) -> QPointF:
            return QPointF(
                plot.left() + card.across.fraction(x) * plot.width(),
                plot.bottom() - card.up.fraction(y) * plot.height(),
            )

        zero = place(min(max(0, card.across.low), card.across.high), min(max(0, card.up.low), card.up.high))
        pen.rule(QPointF(plot.left(), zero.y()), QPointF(plot.right(), zero.y()), pen.colours.border)
        pen.rule(QPointF(zero.x(), plot.top()), QPointF(zero.x(), plot.bottom()), pen.colours.border)
        pen.painter.save()
        pen.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        pen.painter.setPen(QPen(QColor(pen.colours.accent), 2.5, c=Qt.PenCapStyle.RoundCap))
        # Dots, since a line would make up values where the input has none.
        pen.painter.drawPoints(QPolygonF([place(*point) for point in card.points]))
        pen.painter.restore()


@paints(Ranking)
class RankingPainter(CardPainter[Ranking]):
    widths_in_lines = 10, 12, 14
    has_footer = False

    def draw(self, pen: Pen, placed: PlacedCard, card: Ranking, view: ViewState) -> None:
        body = placed.body
        font = pen.fonts.normal
        step = min(font.line + 8, body.height() / 5)
        indent = max(font.width(str(index)) for index, _ in card.entries) + 10
        finite = [value for _, value in card.entries if abs(value) < HUGE] or [0]
        # Bars start at zero or, among negative scores, a little below the lowest.
        start = min(finite) - 0.1 * (max(finite) - min(finite)) if min(finite) < 0 else 0
        span = max(finite) - start or 1
        for place, (index, value) in enumerate(card.entries):
            row = QRectF(body.left() + indent, body.top() + place * step, body.width() - indent, step - 3)
            share = (value - start) / span if abs(value) < HUGE else 0
            pen.painter.fillRect(
                row.adjusted(0, 0, row.width() * (share - 1), 0), QColor(pen.colours.selection)
            )
            text = f"{card.names[place]}  {format_value(value)}" if card.names else format_value(value)
            pen.write(row.adjusted(5, 0, 0, 0), text, font, pen.colours.text)
            pen.write(
                QRectF(body.left(), row.top(), indent - 8, row.height()),
                str(index),
                font,
                pen.colours.muted,
                RIGHT,
            )


@paints(Number)
class NumberPainter(CardPainter[Number]):
    widths_in_lines = 10, 12, 14

    def height(self, card: Number, width: float, available: float) -> float:
        return min(available, max(width // 2, 1))

    def draw(self, pen: Pen, placed: PlacedCard, card: Number, view: ViewState) -> None:
        body = placed.body
        pen.painter.fillRect(body, QColor(pen.colours.window))
        text = format_value(card.value, 6)
        font = pen.fonts.large if pen.fonts.large.width(text) <= body.width() else pen.fonts.bold
        pen.write(body, text, font, pen.colours.text, CENTRE)
