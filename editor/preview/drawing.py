"""Drawing a whole preview, on the screen or into a PNG file."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter

from compute.preview.cards import (
    Preview,
)
from editor.offscreen import ensure_application
from editor.preview.card_layout import arrange
from editor.preview.card_painter import PlacedCard, ViewState, painter_for
from editor.preview.pen import CENTRE, Fonts, Pen
from editor.preview.zoom import Zoom
from editor.theme import theme

_MARGIN = 12
_PICTURE_SIZE = QSize(800, 660)
_PICTURE_DENSITY = 2


def lay_out(preview: Preview, area: QRectF, fonts: Fonts) -> list[PlacedCard]:
    room = area.adjusted(_MARGIN, 5, -_MARGIN, -fonts.small.line - 4)
    return arrange(preview.cards, room, fonts) if preview.cards else []


def notes_box(area: QRectF, fonts: Fonts) -> QRectF:
    height = fonts.small.line
    return QRectF(area.left() + _MARGIN, area.bottom() - height - 3, area.width() - 2 * _MARGIN, height)


def draw_preview(
    pen: Pen, area: QRectF, preview: Preview, cards: Sequence[PlacedCard], view: ViewState
) -> None:
    if preview.fault:
        draw_message(pen, area, preview.fault, pen.colours.error)
    for placed in cards:
        _draw_captions(pen, placed)
        painter_for(placed.card).draw(pen, placed, placed.card, view)
    pen.write(notes_box(area, pen.fonts), " · ".join(preview.notes), pen.fonts.small, pen.colours.muted)


def draw_message(pen: Pen, area: QRectF, text: str, colour: str) -> None:
    side = max((area.width() - 40 * pen.fonts.normal.line) / 2, _MARGIN)
    pen.paragraph(area.adjusted(side, 0, -side, 0), text, colour, int(CENTRE))


def _draw_captions(pen: Pen, placed: PlacedCard) -> None:
    card, frame, fonts = placed.card, placed.frame, pen.fonts
    line = QRectF(frame.left(), frame.top(), frame.width() + fonts.normal.line / 2, fonts.normal.line)
    taken = pen.write(line, card.title, fonts.bold, pen.colours.text) + 5
    if card.detail and taken < line.width():
        pen.write(line.adjusted(taken, 0, 0, 0), card.detail, fonts.normal, pen.colours.muted)
    if card.footers and not placed.has_colour_bar:
        line.moveTop(placed.body.bottom() + 2)
        fitting = (text for text in card.footers if fonts.small.width(text) <= line.width())
        pen.write(line, next(fitting, card.footers[-1]), fonts.small, pen.colours.muted)


def render_image(preview: Preview, zoom: Zoom | None = None, density: int = _PICTURE_DENSITY) -> QImage:
    """The preview with its caption, to show to others. It needs no display."""
    ensure_application()
    image = QImage(_PICTURE_SIZE * density, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(density)
    image.fill(QColor(theme().base))
    area, fonts = QRectF(0, 0, _PICTURE_SIZE.width(), _PICTURE_SIZE.height()), Fonts(QGuiApplication.font())
    view = ViewState(zoom or Zoom(), preview.view_options)
    with QPainter(image) as painter:
        draw_preview(Pen(painter, fonts, theme()), area, preview, lay_out(preview, area, fonts), view)
    return image


def png_bytes(preview: Preview, zoom: Zoom | None = None) -> bytes:
    image = render_image(preview, zoom)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # the stubs ask for bytes, which Qt refuses
    return bytes(buffer.data().data())
