"""Drawing bars, histograms, curves and rankings."""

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
    Scale,
    format_value,
)
from editor.preview.card_painter import CardPainter, PlacedCard, ViewState, paints
from editor.preview.colours import MARKS, blend
from editor.preview.pen import CENTRE, RIGHT, Pen


def _fraction_of(scale: Scale, value: float) -> float:
    return (value - scale.low) / (scale.high - scale.low) if scale.high > scale.low else 0


def _label_x_axis(pen: Pen, body: QRectF, first: str, last: str) -> QRectF:
    """Label the ends of the x axis, and return the room above it."""
    font = pen.fonts.small
    strip = QRectF(body.left(), body.bottom() - font.line, body.width(), font.line)
    pen.write(strip, first, font, pen.colours.muted)
    pen.write(strip, last, font, pen.colours.muted, RIGHT)
    return body.adjusted(0, 0, 0, -font.line - 1)


def _label_y_axis(pen: Pen, plot: QRectF, scale: Scale) -> QRectF:
    """Label the ends of the y axis, and return the room beside it."""
    font, labels = pen.fonts.small, [format_value(end, 3) for end in (scale.high, scale.low)]
    width = max(map(font.width, labels))
    for label, top in zip(labels, (plot.top(), plot.bottom() - 2 * font.line), strict=True):
        pen.write(QRectF(plot.left(), top, width, font.line), label, font, pen.colours.muted, RIGHT)
    return plot.adjusted(width + 5, 0, 0, 0)


@paints(Bars)
class BarsPainter(CardPainter[Bars]):
    widths_in_lines = 11, 15, 30

    def draw(self, pen: Pen, placed: PlacedCard, card: Bars, view: ViewState) -> None:
        body = placed.body
        plot = _label_x_axis(pen, _label_y_axis(pen, body, card.scale), "0", str(max(card.length - 1, 0)))
        accent = QColor(pen.colours.accent)
        pale = blend(accent, QColor(pen.colours.base), 0.55) if card.highlighted else accent
        step = plot.width() / max(len(card.spans), 1)
        width = step - 1 if step > 3 else max(step, 1)

        def level(value: float) -> float:
            return plot.bottom() - _fraction_of(card.scale, value) * plot.height()

        for index in (*range(len(card.spans)), *card.highlighted):
            left = plot.left() + index * step
            if (span := card.spans[index]) is None:
                pen.painter.fillRect(
                    QRectF(left, plot.top(), width, plot.height()), QColor(MARKS[NOT_A_NUMBER][0])
                )
            else:
                top, bottom = level(max(span[1], 0)), level(min(span[0], 0))
                pen.painter.fillRect(
                    QRectF(left, top, width, bottom - top), accent if index in card.highlighted else pale
                )
        pen.rule(QPointF(plot.left(), level(0)), QPointF(plot.right(), level(0)), pen.colours.edge)


@paints(Histogram)
class HistogramPainter(CardPainter[Histogram]):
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
                plot.left() + _fraction_of(card.across, x) * plot.width(),
                plot.bottom() - _fraction_of(card.up, y) * plot.height(),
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

    def draw(self, pen: Pen, placed: PlacedCard, card: Number, view: ViewState) -> None:
        body = placed.body
        pen.painter.fillRect(body, QColor(pen.colours.window))
        text = format_value(card.value, 6)
        font = pen.fonts.large if pen.fonts.large.width(text) <= body.width() else pen.fonts.bold
        pen.write(body, text, font, pen.colours.text, CENTRE)
