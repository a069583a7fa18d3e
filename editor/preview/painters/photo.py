"""Drawing a photo with its boxes or overlay, and the list of classes beside it."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from compute.preview.photo_cards import ClassList, ClassRow, Fractions, MarkedBox, Photo
from editor.font import CENTRE, RIGHT
from editor.preview.card_painter import CardPainter, ChooseLabels, Hotspot, PlacedCard, ViewState, paints
from editor.preview.colours import map_image
from editor.preview.pen import Fonts, Pen

_FIRST_COLOURS = (
    *("#5b9bff", "#33e666", "#ff5252", "#ffe030", "#d070ff", "#ff9420", "#30e8f0"),
    *("#ff70c0", "#b08050", "#ffffff", "#a0a020", "#20a090", "#c8c0ff", "#ffd0a8"),
)
_GOLDEN_TURN = 0.381966  # keeps the hues of any run of classes far apart
_OVERLAY_OPACITY = 0.55
_UNSEEN = QColor(0, 0, 0, 140)
_MOST_CAPTIONS = 30
_LEAST_CAPTIONED_WIDTH = 10  # in lines of text


def class_colour(label: int) -> QColor:
    """A light colour, on which black text can be read."""
    label %= 256
    if label < len(_FIRST_COLOURS):
        return QColor(_FIRST_COLOURS[label])
    return QColor.fromHsvF((label * _GOLDEN_TURN) % 1, (0.75, 0.8, 0.55)[label % 3], 1)


@cache
def _class_colours(clear_class: int | None) -> list[int]:
    return [0 if label == clear_class else class_colour(label).rgba() for label in range(256)]


@paints(Photo)
class PhotoPainter(CardPainter[Photo]):
    is_zoomable = True

    def widths(self, card: Photo, height: float, line: float) -> tuple[float, float, float]:
        full = height * card.rgb.width / card.rgb.height
        return min(full, 16 * line), full, full

    def height(self, card: Photo, width: float, available: float) -> float:
        return min(available, round(width * card.rgb.height / card.rgb.width))

    def draw(self, pen: Pen, placed: PlacedCard, card: Photo, view: ViewState) -> None:
        painter, rgb = pen.painter, card.rgb
        size = QSizeF(rgb.width, rgb.height).scaled(placed.body.size(), Qt.AspectRatioMode.KeepAspectRatio)
        body = QRectF(placed.body.topLeft(), size)
        whole = view.zoom.whole(body)
        seen = _within(whole, card.seen)
        painter.save()
        painter.setClipRect(body)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        image = QImage(rgb.data, rgb.width, rgb.height, 3 * rgb.width, QImage.Format.Format_RGB888)
        painter.drawImage(whole, image)
        _dim_around(painter, whole, seen)
        painter.setOpacity(_OVERLAY_OPACITY)
        if card.heat:
            painter.drawImage(seen, map_image(card.heat, pen.colours.base))
        if classes := card.classes:
            image = QImage(
                classes.data, classes.width, classes.height, classes.width, QImage.Format.Format_Indexed8
            )
            image.setColorTable(_class_colours(card.clear_class))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            painter.drawImage(seen, image)
        painter.setOpacity(1)
        _draw_boxes(pen, card.boxes, whole, body)
        painter.restore()


def _within(whole: QRectF, part: Fractions) -> QRectF:
    left, right = (whole.left() + x * whole.width() for x in part[::2])
    top, bottom = (whole.top() + y * whole.height() for y in part[1::2])
    return QRectF(QPointF(left, top), QPointF(right, bottom)).normalized()


def _dim_around(painter: QPainter, whole: QRectF, seen: QRectF) -> None:
    for first, last in (
        (whole.topLeft(), QPointF(whole.right(), seen.top())),
        (QPointF(whole.left(), seen.bottom()), whole.bottomRight()),
        (QPointF(whole.left(), seen.top()), seen.bottomLeft()),
        (seen.topRight(), QPointF(whole.right(), seen.bottom())),
    ):
        if not (margin := QRectF(first, last)).isEmpty():
            painter.fillRect(margin, _UNSEEN)


def _draw_boxes(pen: Pen, boxes: tuple[MarkedBox, ...], whole: QRectF, body: QRectF) -> None:
    """The best box is drawn last, and captions over all outlines."""
    inside = whole.marginsRemoved(QMarginsF(1, 1, 1, 1))
    outlines = [(box, _within(whole, box.corners).intersected(inside)) for box in boxes]
    outlines = [(box, outline) for box, outline in outlines if outline.intersects(body)]
    pen.painter.setBrush(Qt.BrushStyle.NoBrush)
    for box, outline in reversed(outlines):
        style = Qt.PenStyle.DashLine if box.is_weak else Qt.PenStyle.SolidLine
        for stroke in (QPen(_UNSEEN, 4), QPen(class_colour(box.label), 2, style)):
            stroke.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            pen.painter.setPen(stroke)
            pen.painter.drawRect(outline.toRect())
    font = pen.fonts.bold
    if body.width() < _LEAST_CAPTIONED_WIDTH * font.line:
        return
    for box, outline in reversed(outlines[:_MOST_CAPTIONS]):
        tag = QRectF(0, 0, min(font.width(box.caption) + 10, body.width()), font.line)
        tag.moveLeft(max(min(round(outline.left()) - 1, body.right() - tag.width()), body.left()))
        tag.moveTop(max(round(outline.top()) - tag.height(), body.top()))
        pen.painter.fillRect(tag, class_colour(box.label))
        pen.write(tag, box.caption, font, "black", CENTRE)


@paints(ClassList)
class ClassListPainter(CardPainter[ClassList]):
    def widths(self, card: ClassList, height: float, line: float) -> tuple[float, float, float]:
        return (9 * line, 9 * line, 16 * line) if card.is_legend else (11 * line, 14 * line, 26 * line)

    def hotspots(self, placed: PlacedCard, card: ClassList, fonts: Fonts) -> Sequence[Hotspot]:
        if not card.lacks_names:
            return ()
        return [Hotspot(placed.frame, ChooseLabels(), "Click to load class names, or drop their file here")]

    def draw(self, pen: Pen, placed: PlacedCard, card: ClassList, view: ViewState) -> None:
        body, line = placed.body, pen.fonts.normal.line
        if card.is_legend:
            step = line + 6.0
            rows = card.rows[: max(int(body.height() / step) - 1, 0)]
            more = f"and {len(card.rows) - len(rows):,} more" if len(card.rows) > len(rows) else card.remark
            under = QRectF(body.left(), body.top() + len(rows) * step, body.width(), line)
            pen.write(under, more, pen.fonts.small, pen.colours.muted)
        else:
            step = max(min(body.height() / len(card.rows), 2.6 * line), line)
            rows = card.rows[: round(body.height() / step)]
        for place, row in enumerate(rows):
            box = QRectF(body.left(), round(body.top() + place * step), body.width(), int(step * 0.85))
            if card.is_legend:
                swatch = QRectF(box.left(), box.top(), line * 0.7, box.height())
                if row.label != card.clear_class:
                    pen.painter.fillRect(swatch, class_colour(row.label))
                box.setLeft(swatch.right())
            _draw_row(pen, box, row, is_winner=place == 0 and not card.is_legend)


def _draw_row(pen: Pen, box: QRectF, row: ClassRow, *, is_winner: bool) -> None:
    colours, font = pen.colours, pen.fonts.bold if is_winner else pen.fonts.normal
    share = min(row.share, 1) if row.share > 0 else 0  # NaN has no bar
    bar = QColor(colours.accent)
    bar.setAlpha(110 if is_winner else 60)
    pen.painter.fillRect(box, QColor(colours.window))
    pen.painter.fillRect(QRectF(box.left(), box.top(), box.width() * share, box.height()), bar)
    text = box.adjusted(8, 0, -8, 0)
    taken = pen.write(text, row.value, font, colours.text, RIGHT)
    pen.write(text.adjusted(0, 0, -taken - 6, 0), row.name, font, colours.text)
