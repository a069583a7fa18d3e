"""Drawing heat maps and colour pictures, with their numbers, colour bars and outlined windows."""

from abc import abstractmethod
from math import ceil, floor

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen

from compute.preview.cards import GAP, Box, ColourPicture, HeatMap, Scale, Tiles, format_value
from editor.font import CENTRE, RIGHT
from editor.preview.card_painter import (
    COLOUR_BAR_ROOM,
    CardPainter,
    CardT,
    PlacedCard,
    ViewState,
    paints,
)
from editor.preview.colours import MARKS, ink_on, map_image, scale_image
from editor.preview.pen import MARKER, Pen
from editor.preview.zoom import Zoom

_SMALLEST_OUTLINE = 7
_WIDEST, _NARROWEST = 2.0, 0.5  # width divided by height
_CHART_ASPECT = 1.6
_NUMBER_SAMPLE = "−0.00"  # a cell must be this wide to show its number


def _clamped_aspect(height: int, width: int) -> float:
    return min(max(width / height, _NARROWEST), _WIDEST)


class _PicturePainter(CardPainter[CardT]):
    """For cards that keep their proportions and follow the zoom."""

    is_zoomable = True

    @abstractmethod
    def aspect(self, card: CardT) -> float: ...

    def widths(self, card: CardT, height: float, line: float) -> tuple[float, float, float]:
        full = height * self.aspect(card)
        return min(full, 8 * line), full, full

    def height(self, card: CardT, width: float, available: float) -> float:
        return min(available, int(width / self.aspect(card)))


@paints(HeatMap)
class HeatMapPainter(_PicturePainter[HeatMap]):
    def aspect(self, card: HeatMap) -> float:
        return _CHART_ASPECT if card.axes else _clamped_aspect(*card.cells)

    def height(self, card: HeatMap, width: float, available: float) -> float:
        """A map with named axes is a chart, so it need not keep its proportions."""
        return min(available, width) if card.axes else super().height(card, width, available)

    def colour_scale(self, card: HeatMap) -> Scale | None:
        return None if card.rgb or (card.tiles and card.tiles.own_scales) else card.scale

    def draw(self, pen: Pen, placed: PlacedCard, card: HeatMap, view: ViewState) -> None:
        body, whole = placed.body, view.zoom.whole(placed.body)
        image = map_image(card, pen.colours.base)
        draw_image(pen.painter, body, image, view.zoom)
        pen.painter.save()
        pen.painter.setClipRect(body)
        has_numbers = _draw_numbers(pen, card, image, whole, body)
        if card.covered:
            _shade_outside(pen, _box_on(whole, card, card.covered), whole)
        if card.region:
            pen.painter.setPen(QPen(QColor(255, 255, 255, 200), 1))
            pen.painter.drawRect(
                _box_on(whole, card, card.region).intersected(whole).toRect().adjusted(0, 0, -1, -1)
            )
        if card.tiles:
            _mark_tiles(pen, card, card.tiles, whole, body, view.options.channel)
        elif card.window:
            _outline(pen, _box_on(whole, card, card.window), whole)
        pen.painter.restore()
        _draw_labels(pen, body, card, has_numbers)
        if placed.has_colour_bar:
            _colour_bar(pen, placed, card)


@paints(ColourPicture)
class ColourPicturePainter(_PicturePainter[ColourPicture]):
    def aspect(self, card: ColourPicture) -> float:
        return _clamped_aspect(card.height, card.width)

    def draw(self, pen: Pen, placed: PlacedCard, card: ColourPicture, view: ViewState) -> None:
        image = QImage(card.pixels, card.width, card.height, 3 * card.width, QImage.Format.Format_RGB888)
        draw_image(pen.painter, placed.body, image, view.zoom)


def draw_image(painter: QPainter, body: QRectF, image: QImage, zoom: Zoom) -> None:
    whole = zoom.whole(body)
    painter.save()
    painter.setClipRect(body)
    ratio = painter.device().devicePixelRatioF()
    # Cells stay sharp when enlarged, and none drops out when reduced.
    if image.width() > whole.width() * ratio and image.height() > whole.height() * ratio:
        size = (whole.size() * ratio).toSize()
        image = image.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
    # Qt enlarges this format several times as fast as the others.
    painter.drawImage(whole, image.convertToFormat(QImage.Format.Format_RGB32))
    painter.restore()


def _box_on(whole: QRectF, card: HeatMap, box: Box) -> QRectF:
    down, across = whole.height() / card.cells[0], whole.width() / card.cells[1]
    top, left, bottom, right = box
    return QRectF(
        whole.left() + left * across, whole.top() + top * down, (right - left) * across, (bottom - top) * down
    )


def _draw_numbers(pen: Pen, card: HeatMap, image: QImage, whole: QRectF, body: QRectF) -> bool:
    """Write each value in its cell, if there is room. In colour they are red, green and blue."""
    font, depth = pen.fonts.small, 3 if card.rgb else 1
    height, width = whole.height() / card.height, whole.width() / card.width
    if not card.values or width < font.width(_NUMBER_SAMPLE) + 4 or height < depth * font.line:
        return False
    values = memoryview(card.values).cast("f")
    top, left = body.top() - whole.top(), body.left() - whole.left()
    rows = range(max(floor(top / height), 0), min(ceil((top + body.height()) / height), card.height))
    columns = range(max(floor(left / width), 0), min(ceil((left + body.width()) / width), card.width))
    pen.painter.setFont(font.font)
    for row in rows:
        for column in columns:
            place = row * card.width + column
            if card.pixels[place] == GAP:
                continue
            numbers = values[place * depth : (place + 1) * depth]
            pen.painter.setPen(ink_on(image.pixelColor(column, row)))
            text = "\n".join(_fitting(pen, number, width - 2) for number in numbers)
            pen.painter.drawText(_box_on(whole, card, (row, column, row + 1, column + 1)), CENTRE, text)
    return True


def _fitting(pen: Pen, number: float, width: float) -> str:
    texts = (format_value(number, digits) for digits in (3, 2, 1))
    return next((text for text in texts if pen.fonts.small.width(text) <= width), f"{number:.0e}")


def _shade_outside(pen: Pen, covered: QRectF, whole: QRectF) -> None:
    outside = QPainterPath()
    outside.addRect(whole)
    outside.addRect(covered.intersected(whole))
    pen.painter.fillPath(outside, QColor(0, 0, 0, 150))
    pen.painter.fillPath(outside, QBrush(QColor(255, 255, 255, 170), Qt.BrushStyle.BDiagPattern))


def _mark_tiles(pen: Pen, card: HeatMap, tiles: Tiles, whole: QRectF, body: QRectF, chosen: int) -> None:
    """Number the tiles, cross out the dead ones, and outline the chosen one."""
    font, painter = pen.fonts.tiny, pen.painter
    first = _box_on(whole, card, (0, 0, tiles.height - 1, tiles.width - 1))
    pitch = _box_on(whole, card, (0, 0, tiles.height, tiles.width))
    # Where a number would hide its tile, only the first of each row has one.
    has_room = first.width() >= font.width(str(tiles.count - 1)) + 5 and first.height() >= 1.5 * font.line - 4
    for index, channel in enumerate(tiles.channels):
        row, column = divmod(index, tiles.across)
        box = first.translated(column * pitch.width(), row * pitch.height())
        if not box.intersects(body):
            continue
        if channel in tiles.dead:
            painter.fillRect(box, QColor(pen.colours.band))
            painter.setPen(QColor(pen.colours.error))
            painter.drawLine(box.topRight(), box.bottomLeft())
            painter.drawLine(box.topLeft(), box.bottomRight())
        if has_room or (column == 0 and pitch.height() >= font.line - 3):
            label = QRectF(box.left(), box.top(), font.width(str(channel)) + 2, font.line - 3)
            painter.fillRect(label, QColor(0, 0, 0, 210))
            painter.setPen(Qt.GlobalColor.white)
            font.write(painter, label, str(channel), CENTRE)
    if card.is_selectable and chosen in tiles.channels:
        row, column = divmod(tiles.channels.index(chosen), tiles.across)
        _outline(pen, first.translated(column * pitch.width(), row * pitch.height()), whole)


def _outline(pen: Pen, box: QRectF, whole: QRectF) -> None:
    """The part of a window that lies on the map. It is dashed on a side where it goes on into the padding."""
    across, down = (max(_SMALLEST_OUTLINE - side, 0) / 2 for side in (box.width(), box.height()))
    inner = whole.adjusted(1, 1, -1, -1)
    grown = box.adjusted(-across, -down, across, down)
    # A window wholly in the padding is marked at the nearest edge.
    left, right = (
        min(max(grown.left(), inner.left()), inner.right() - 4),
        max(min(grown.right(), inner.right()), inner.left() + 4),
    )
    top, bottom = (
        min(max(grown.top(), inner.top()), inner.bottom() - 4),
        max(min(grown.bottom(), inner.bottom()), inner.top() + 4),
    )
    shown = QRectF(round(left), round(top), round(right - left), round(bottom - top))
    pen.painter.setPen(QPen(QColor(0, 0, 0, 190), 4, j=Qt.PenJoinStyle.MiterJoin))
    pen.painter.drawRect(shown)
    for start, end, is_open in (
        (shown.topLeft(), shown.topRight(), box.top() < whole.top() - 0.5),
        (shown.bottomLeft(), shown.bottomRight(), box.bottom() > whole.bottom() + 0.5),
        (shown.topLeft(), shown.bottomLeft(), box.left() < whole.left() - 0.5),
        (shown.topRight(), shown.bottomRight(), box.right() > whole.right() + 0.5),
    ):
        pen.painter.setPen(QPen(QColor(MARKER), 2, Qt.PenStyle.DotLine if is_open else Qt.PenStyle.SolidLine))
        pen.painter.drawLine(start, end)


def _draw_labels(pen: Pen, body: QRectF, card: HeatMap, has_numbers: bool) -> None:
    labels = [MARKS[mark] for mark in card.marks]
    if card.axes:
        labels.append(("", f"{card.axes[0]} ↓  {card.axes[1]} →"))
    if card.remark:
        labels.append(("", card.remark))
    line = pen.fonts.small.line + 2
    for place, (colour, text) in enumerate(labels):
        draw_label(pen, body, body.top() + 3 + place * line, text, colour)
    if card.reading and not has_numbers:
        # The outline shows the place, so where room is short the value comes first.
        fits = pen.fonts.small.width(card.reading) + 14 <= body.width()
        draw_label(
            pen, body, body.bottom() - line - 1, card.reading if fits else card.reading.partition(": ")[2]
        )


def draw_label(pen: Pen, body: QRectF, top: float, text: str, colour: str = "") -> None:
    font = pen.fonts.small
    swatch = font.line if colour else 0
    box = QRectF(body.left() + 3, top, min(font.width(text) + 8 + swatch, body.width() - 6), font.line)
    pen.veil(box)
    if colour:
        pen.painter.fillRect(QRectF(box.left() + 3, top + 3, swatch - 6, swatch - 6), QColor(colour))
    pen.write(box.adjusted(swatch, 0, 0, 0), text, font, pen.colours.text, CENTRE)


def _colour_bar(pen: Pen, placed: PlacedCard, card: HeatMap) -> None:
    body, font, scale = placed.body, pen.fonts.small, card.scale
    bar = QRectF(body.left(), body.bottom() + 4, body.width(), COLOUR_BAR_ROOM - 4)
    pen.painter.drawImage(bar, scale_image(scale.diverging, scale.grey))
    labels = QRectF(bar.left(), bar.bottom() + 1, bar.width(), font.line)
    taken = pen.write(labels, format_value(scale.low, 3), font, pen.colours.muted)
    taken = max(taken, pen.write(labels, format_value(scale.high, 3), font, pen.colours.muted, RIGHT))
    wordings = (f"all: {text}" for text in card.footers)  # they are of the whole tensor, and the ends are not
    fitting = (text for text in wordings if font.width(text) <= labels.width() - 2 * taken - 24)
    pen.write(labels, next(fitting, ""), font, pen.colours.muted, CENTRE)
