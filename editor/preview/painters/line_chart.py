"""Drawing lines against labelled axes, and reading off a learning rate under the pointer."""

from collections.abc import Sequence
from math import ceil, floor, isfinite, log10
from typing import TypeVar

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from compute.preview.cards import Scale, format_value
from compute.preview.chart_cards import LineChart, RateChart, Stroke
from editor.font import CENTRE, RIGHT
from editor.preview.card_painter import CardPainter, PlacedCard, ViewState, paints
from editor.preview.pen import MARKER, Pen

ChartT = TypeVar("ChartT", bound=LineChart)


class _Plot(Struct, frozen=True):
    """Where a chart's values lie on the screen."""

    area: QRectF
    across: Scale
    up: Scale  # in powers of ten, if logarithmic
    logarithmic: bool

    def x(self, value: float) -> float:
        return self.area.left() + self.across.fraction(value) * self.area.width()

    def y(self, value: float) -> float:
        height = log10(value) if self.logarithmic else value
        return self.area.bottom() - self.up.fraction(height) * self.area.height()

    def trace(self, points: Sequence[tuple[float, float]]) -> list[QPointF]:
        """The place of each point."""
        left, bottom, width, height = (
            self.area.left(),
            self.area.bottom(),
            self.area.width(),
            self.area.height(),
        )
        if self.logarithmic:
            points = [(x, log10(y)) for x, y in points]
        across, up = self.across.fraction, self.up.fraction
        return [QPointF(left + across(x) * width, bottom - up(y) * height) for x, y in points]


@paints(LineChart)
class LineChartPainter(CardPainter[ChartT]):
    widths_in_lines = 11, 19, 120
    has_footer = False

    def draw(self, pen: Pen, placed: PlacedCard, card: ChartT, view: ViewState) -> None:
        plot = self._draw_axes(pen, placed.body, card)
        pen.painter.save()
        pen.painter.setClipRect(plot.area.adjusted(-5, -5, 5, 5))
        pen.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        traces = [plot.trace(line.points) for line in card.lines]
        for line, points in zip(card.lines, traces, strict=True):
            _draw_line(pen, QPolygonF(points), line.stroke)
        if card.marker:
            _draw_dot(pen, plot.trace([card.marker])[0])
        pen.painter.restore()
        self._draw_legend(pen, plot, card, traces)
        if view.pointer is not None and placed.body.contains(view.pointer):
            self._draw_reading(pen, plot, card, view.pointer)

    def _across_label(self, value: float) -> str:
        return format_value(value)

    def _draw_reading(self, pen: Pen, plot: _Plot, card: ChartT, pointer: QPointF) -> None:
        """Show the value under the pointer, in a chart that knows its values between the points."""

    def _draw_axes(self, pen: Pen, body: QRectF, card: ChartT) -> _Plot:
        font, colours = pen.fonts.small, pen.colours
        area = body.adjusted(0, font.line / 2, -4, -font.line - 2)
        up, most = card.up, max(int(area.height() / (2.2 * font.line)), 2)
        if card.logarithmic:
            up = Scale(floor(log10(up.low) + 1e-6), ceil(log10(up.high) - 1e-6))
            powers = range(int(up.high), int(up.low) - 1, -max(ceil((up.high - up.low) / most), 1))
            heights = [10.0**power for power in powers]
        else:
            heights = _ticks(up, min(most, 6))
        labels = [format_value(height) for height in heights]
        area.setLeft(round(area.left() + max(map(font.width, ("0.00", *labels))) + 6))
        plot = _Plot(area, card.across, up, card.logarithmic)
        for height, label in zip(heights, labels, strict=True):
            y = round(plot.y(height))
            pen.rule(
                QPointF(area.left(), y), QPointF(area.right(), y), colours.band if height else colours.edge
            )
            box = QRectF(body.left(), y - font.line / 2, area.left() - body.left() - 5, font.line)
            pen.write(box, label, font, colours.muted, RIGHT)
        pen.rule(area.topLeft(), area.bottomLeft(), colours.edge)
        widest = font.width(self._across_label(card.across.high)) + 2 * font.line
        for value in _ticks(card.across, min(max(int(area.width() / widest), 2), 10)):
            if label := self._across_label(value):
                box = QRectF(0, area.bottom() + 3, font.width(label), font.line)
                box.moveLeft(min(plot.x(value) - box.width() / 2, body.right() - box.width()))
                pen.write(box, label, font, colours.muted, CENTRE)
        return plot

    def _draw_legend(self, pen: Pen, plot: _Plot, card: ChartT, traces: list[list[QPointF]]) -> None:
        """Name the lines, in the corner that they cross least."""
        font, lines = pen.fonts.small, [line for line in reversed(card.lines) if line.label]
        if not lines:
            return
        sample, area = 1.6 * font.line, plot.area.adjusted(6, 0, 0, -4)
        width = min(max(font.width(line.label) for line in lines) + sample + 6, area.width())
        height = len(lines) * font.line
        corners = [
            QRectF(left, top, width, height)
            for top in (area.top(), area.bottom() - height)
            for left in (area.left(), area.right() - width)
        ]
        points = [point for trace in traces for point in trace[:: len(trace) // 40 + 1]]
        legend = min(corners, key=lambda corner: sum(map(corner.contains, points)))
        pen.veil(legend)
        for place, line in enumerate(lines):
            row = QRectF(legend.left(), legend.top() + place * font.line, width, font.line)
            start = QPointF(row.left() + 1, round(row.center().y()))
            _draw_line(pen, QPolygonF([start, start + QPointF(sample - 2, 0)]), line.stroke)
            colour = pen.colours.accent if line.stroke is Stroke.CURRENT else pen.colours.muted
            pen.write(row.adjusted(sample + 5, 0, 0, 0), line.label, font, colour)


@paints(RateChart)
class RateChartPainter(LineChartPainter[RateChart]):
    follows_pointer = True

    def height(self, card: RateChart, width: float, available: float) -> float:
        """It stays wider than it is high, so that the layout gives it a row of its own."""
        return min(available, round(0.6 * width))

    def _across_label(self, value: float) -> str:
        return f"{value:,.0f}" if value == int(value) else ""

    def _draw_reading(self, pen: Pen, plot: _Plot, card: RateChart, pointer: QPointF) -> None:
        area, font = plot.area, pen.fonts.normal
        per_pixel = card.across.high / area.width()
        # A round number lies within any pixel.
        digits = -floor(log10(max(per_pixel, 1)))
        iteration = int(round((pointer.x() - area.left()) * per_pixel, digits))
        iteration = min(max(iteration, 0), card.schedule.max_iter - 1)
        x, rate = plot.x(iteration), card.schedule.rate(iteration)
        pen.rule(QPointF(x, area.top()), QPointF(x, area.bottom()), MARKER)
        if isfinite(rate) and card.up.low <= rate <= card.up.high:
            _draw_dot(pen, QPointF(x, plot.y(rate)))
        text = card.reading(iteration)
        box = QRectF(0, 0, min(font.width(text) + 12, area.width()), font.line + 4)
        box.moveLeft(max(min(x + 8, area.right() - box.width()), area.left()))
        box.moveTop(max(min(pointer.y(), area.bottom()) - box.height() - 8, area.top()))
        pen.button(box, text)


def _ticks(scale: Scale, most: int) -> list[float]:
    """Round values within the scale, which divide it into no more than `most` parts."""
    least_step = (scale.high - scale.low) / most
    if not 1e-300 < least_step < 1e300:
        return [scale.low]
    power = 10.0 ** floor(log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least_step)
    first, last = ceil(scale.low / step - 1e-6), floor(scale.high / step + 1e-6)
    return [index * step for index in range(first, last + 1)]


def _draw_line(pen: Pen, points: QPolygonF, stroke: Stroke) -> None:
    colour, width, style = {
        Stroke.GUIDE: (pen.colours.edge, 1.0, Qt.PenStyle.DotLine),
        Stroke.SAVED: (pen.colours.muted, 1.6, Qt.PenStyle.DashLine),
        Stroke.CURRENT: (pen.colours.accent, 2.4, Qt.PenStyle.SolidLine),
    }[stroke]
    pen.painter.setPen(QPen(QColor(colour), width, style))
    pen.painter.drawPolyline(points)


def _draw_dot(pen: Pen, centre: QPointF) -> None:
    pen.painter.save()
    pen.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    pen.painter.setPen(Qt.PenStyle.NoPen)
    pen.painter.setBrush(QColor(MARKER))
    pen.painter.drawEllipse(centre, 4.5, 4.5)
    pen.painter.restore()
