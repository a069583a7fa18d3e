"""Drawing heat maps, with their colour bars and outlined windows."""

from abc import abstractmethod

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPen

from compute.preview.cards import ColourPicture, HeatMap, Scale, format_value
from editor.preview.card_painter import COLOUR_BAR_ROOM, CardPainter, CardT, PlacedCard, ViewState, paints
from editor.preview.colours import MARKS, colour_table, stops
from editor.preview.pen import CENTRE, RIGHT, Pen
from editor.preview.zoom import Zoom

_SMALLEST_OUTLINE = 5
_OUTLINE_SLACK = 9  # how far a window is drawn into the padding
_WIDEST, _NARROWEST = 1.6, 0.75  # width divided by height


def _clamped_aspect(height: int, width: int) -> float:
    return min(max(width / height, _NARROWEST), _WIDEST)


class _PicturePainter(CardPainter[CardT]):
    """For cards that keep their proportions and follow the zoom."""

    is_zoomable = True

    @abstractmethod
    def aspect(self, card: CardT) -> float: ...

    def widths(self, card: CardT, height: float, line: float) -> tuple[float, float, float]:
        full = height * self.aspect(card)
        return min(full, 10 * line), full, full

    def height(self, card: CardT, width: float, available: float) -> float:
        return min(available, round(width / self.aspect(card)))


@paints(HeatMap)
class HeatMapPainter(_PicturePainter[HeatMap]):
    def aspect(self, card: HeatMap) -> float:
        return _WIDEST if card.axes else _clamped_aspect(*card.cells)

    def widths(self, card: HeatMap, height: float, line: float) -> tuple[float, float, float]:
        minimum, preferred, maximum = super().widths(card, height, line)
        return min(minimum, 7 * line) if card.axes else minimum, preferred, maximum

    def height(self, card: HeatMap, width: float, available: float) -> float:
        """A map with named axes is a chart, so it need not keep its proportions."""
        return available if card.axes else super().height(card, width, available)

    def colour_scale(self, card: HeatMap) -> Scale:
        return card.scale

    def draw(self, pen: Pen, placed: PlacedCard, card: HeatMap, view: ViewState) -> None:
        zoom, channel = view.zoom, view.options.channel
        image = map_image(card, pen.colours.base)
        body, whole = placed.body, zoom.whole(placed.body)
        _draw_image(pen.painter, body, image, zoom)
        window = card.window
        if card.tiles and card.is_selectable and channel < card.tiles.count:
            row, column = divmod(channel, card.tiles.across)
            top, left = row * card.tiles.height, column * card.tiles.width
            window = top, left, top + card.tiles.height - 1, left + card.tiles.width - 1
        if window:
            down, across = whole.height() / card.cells[0], whole.width() / card.cells[1]
            top, left, bottom, right = window
            box = QRectF(
                whole.left() + left * across,
                whole.top() + top * down,
                (right - left) * across,
                (bottom - top) * down,
            )
            _outline(pen, box, whole, body)
        labels = [MARKS[mark] for mark in card.marks]
        if card.axes:
            labels.append(("", f"{card.axes[0]} ↓  {card.axes[1]} →"))
        line = pen.fonts.small.line + 2
        for place, (colour, text) in enumerate(labels):
            _label(pen, body, body.top() + 3 + place * line, text, colour)
        if card.reading:
            # The outline shows the place, so where room is short the values come first.
            fits = pen.fonts.small.width(card.reading) + 14 <= body.width()
            _label(
                pen, body, body.bottom() - line - 1, card.reading if fits else card.reading.partition(": ")[2]
            )
        if placed.has_colour_bar:
            _colour_bar(pen, placed, card)


@paints(ColourPicture)
class ColourPicturePainter(_PicturePainter[ColourPicture]):
    def aspect(self, card: ColourPicture) -> float:
        return _clamped_aspect(card.height, card.width)

    def draw(self, pen: Pen, placed: PlacedCard, card: ColourPicture, view: ViewState) -> None:
        image = QImage(card.pixels, card.width, card.height, 3 * card.width, QImage.Format.Format_RGB888)
        _draw_image(pen.painter, placed.body, image, view.zoom)


def map_image(card: HeatMap, background: str) -> QImage:
    """The card's pixels. The image shares their memory, so copy it to keep it longer than the card."""
    if card.rgb:
        return QImage(card.rgb, card.width, card.height, 3 * card.width, QImage.Format.Format_RGB888)
    image = QImage(card.pixels, card.width, card.height, card.width, QImage.Format.Format_Indexed8)
    image.setColorTable(colour_table(card.scale.diverging, background, card.scale.grey))
    return image


def _draw_image(painter: QPainter, body: QRectF, image: QImage, zoom: Zoom) -> None:
    whole = zoom.whole(body)
    painter.save()
    painter.setClipRect(body)
    ratio = painter.device().devicePixelRatioF()
    # Cells stay sharp when enlarged, and none drops out when reduced.
    if image.width() > whole.width() * ratio and image.height() > whole.height() * ratio:
        size = (whole.size() * ratio).toSize()
        image = image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
    painter.drawImage(whole, image)
    painter.restore()


def _outline(pen: Pen, box: QRectF, whole: QRectF, body: QRectF) -> None:
    """Solid on the input; dashed through padding and overhang."""
    painter = pen.painter
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if not whole.adjusted(-0.5, -0.5, 0.5, 0.5).contains(box):
        painter.setClipRect(body.adjusted(-_OUTLINE_SLACK, -_OUTLINE_SLACK, _OUTLINE_SLACK, _OUTLINE_SLACK))
        painter.setPen(QPen(QColor(pen.colours.error), 1.5, Qt.PenStyle.DotLine))
        slack = _OUTLINE_SLACK - 2
        painter.drawRect(box.intersected(whole.adjusted(-slack, -slack, slack, slack)))
    if not (inside := box.intersected(whole)).isEmpty():
        across, down = (max(_SMALLEST_OUTLINE - side, 0) / 2 for side in (inside.width(), inside.height()))
        painter.setClipRect(body.adjusted(-2, -2, 2, 2))
        for colour, width in ((QColor(0, 0, 0, 150), 3), (QColor("white"), 1)):
            painter.setPen(QPen(colour, width, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(inside.adjusted(-across - 1, -down - 1, across, down).toRect())
    painter.restore()


def _label(pen: Pen, body: QRectF, top: float, text: str, colour: str = "") -> None:
    font = pen.fonts.small
    swatch = font.line if colour else 0
    box = QRectF(body.left() + 3, top, min(font.width(text) + 8 + swatch, body.width() - 6), font.line)
    backing = QColor(pen.colours.base)
    backing.setAlpha(215)
    pen.painter.fillRect(box, backing)
    if colour:
        pen.painter.fillRect(QRectF(box.left() + 3, top + 3, swatch - 6, swatch - 6), QColor(colour))
    pen.write(box.adjusted(swatch, 0, 0, 0), text, font, pen.colours.text, CENTRE)


def _colour_bar(pen: Pen, placed: PlacedCard, card: HeatMap) -> None:
    body, font, scale = placed.body, pen.fonts.small, card.scale
    bar = QRectF(body.left(), body.bottom() + 4, body.width(), COLOUR_BAR_ROOM - 4)
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    colours = stops(scale.diverging, scale.grey)
    gradient.setStops([(index / (len(colours) - 1), QColor(colour)) for index, colour in enumerate(colours)])
    pen.painter.fillRect(bar, gradient)
    labels = QRectF(bar.left(), bar.bottom() + 1, bar.width(), font.line)
    taken = pen.write(labels, format_value(scale.low, 3), font, pen.colours.muted)
    taken = max(taken, pen.write(labels, format_value(scale.high, 3), font, pen.colours.muted, RIGHT))
    fitting = (text for text in card.footers if font.width(text) <= labels.width() - 2 * taken - 24)
    pen.write(labels, next(fitting, ""), font, pen.colours.muted, CENTRE)
