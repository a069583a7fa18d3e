"""Drawing a whole preview, on the screen or into a PNG file."""

from collections.abc import Sequence

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter

from compute.preview.cards import Preview, Variant
from editor.font import CENTRE, RIGHT
from editor.offscreen import ensure_application
from editor.preview.card_painter import PlacedCard, ViewState, painter_for
from editor.preview.pen import Fonts, Pen
from editor.preview.zoom import Zoom
from editor.theme import theme

_MARGIN = 12
_CAPTION_LINES = 2
_MORE = "… more"
_PICTURE_SIZE = QSize(800, 660)
_PICTURE_DENSITY = 2


def caption_of(preview: Preview) -> str:
    return " · ".join(preview.notes)


def caption_box(preview: Preview, area: QRectF, fonts: Fonts, *, whole: bool = False) -> QRectF:
    """The caption's place at the foot. Unless it is to be `whole`, it gets a few lines at most."""
    font, width = fonts.small, area.width() - 2 * _MARGIN
    height = font.wrapped_height(caption_of(preview), width)
    if not whole:
        lines = _CAPTION_LINES if area.height() > 20 * font.line else 1
        height = min(height, lines * font.metrics.lineSpacing() + 2)
    return QRectF(area.left() + _MARGIN, area.bottom() - height - 3, width, height)


def is_caption_cut(preview: Preview, box: QRectF, fonts: Fonts) -> bool:
    return fonts.small.wrapped_height(caption_of(preview), box.width()) > box.height() + 3


def lay_out(preview: Preview, area: QRectF, fonts: Fonts, caption: QRectF) -> list[PlacedCard]:
    if not preview.cards:
        return []
    from editor.preview.card_layout import arrange  # it loads the painters, which the start can do without

    room = area.adjusted(_MARGIN, 3, -_MARGIN, 0)
    room.setBottom(caption.top() - 3)
    return arrange(preview.cards, room, fonts)


def draw_preview(
    pen: Pen, area: QRectF, preview: Preview, cards: Sequence[PlacedCard], view: ViewState
) -> None:
    if preview.fault:
        draw_message(pen, area, preview.fault, pen.colours.muted if preview.is_limit else pen.colours.error)
    for placed in cards:
        _draw_title_and_footer(pen, placed)
        painter_for(placed.card).draw(pen, placed, placed.card, view)


def draw_caption(pen: Pen, box: QRectF, preview: Preview) -> None:
    """Draw the caption. If it is cut short, it ends in a link to the rest."""
    font = pen.fonts.small
    pen.paragraph(box, caption_of(preview), pen.colours.muted, font=font)
    if is_caption_cut(preview, box, pen.fonts):
        link = QRectF(box)
        link.setLeft(box.right() - font.width(_MORE) - 4)
        link.setTop(box.bottom() - font.line)
        pen.painter.fillRect(link, QColor(pen.colours.base))
        pen.write(link, _MORE, font, pen.colours.accent, RIGHT)


def draw_message(pen: Pen, area: QRectF, text: str, colour: str) -> None:
    side = max((area.width() - 40 * pen.fonts.normal.line) / 2, _MARGIN)
    box, paragraphs = area.adjusted(side, 0, -side, 0), text.split("\n\n")
    heights = [pen.paragraph_height(paragraph, box.width()) + 10 for paragraph in paragraphs]
    top = box.center().y() - sum(heights) / 2
    for paragraph, height in zip(paragraphs, heights, strict=True):
        pen.paragraph(QRectF(box.left(), top, box.width(), height), paragraph, colour, int(CENTRE))
        top += height


def _draw_title_and_footer(pen: Pen, placed: PlacedCard) -> None:
    card, frame, fonts = placed.card, placed.frame, pen.fonts
    line = QRectF(frame.left(), frame.top(), frame.width() + fonts.normal.line / 2, fonts.normal.line)
    if isinstance(card, Variant) and not card.is_current:
        pen.write(line, card.title, fonts.small, pen.colours.muted)
        return
    taken = pen.write(line, card.title, fonts.bold, pen.colours.text) + 5
    if card.detail and taken < line.width():
        detail = card.detail
        while " · " in detail and fonts.normal.width(detail) > line.width() - taken:
            detail = detail.rpartition(" · ")[0]
        pen.write(line.adjusted(taken, 0, 0, 0), detail, fonts.normal, pen.colours.muted)
    if card.footers and not placed.has_colour_bar:
        line.moveTop(placed.body.bottom() + 2)
        fitting = (text for text in card.footers if fonts.small.width(text) <= line.width())
        pen.write(line, next(fitting, card.footers[-1]), fonts.small, pen.colours.muted)


def render_image(preview: Preview, zoom: Zoom | None = None, density: int = _PICTURE_DENSITY) -> QImage:
    """The preview with its caption, to show to others. It needs no display."""
    ensure_application()
    fonts, colours = Fonts(QGuiApplication.font()), theme()
    heading = QRectF(
        _MARGIN, 6, _PICTURE_SIZE.width() - 2 * _MARGIN, fonts.bold.line if preview.heading else 0
    )
    area = QRectF(0, heading.bottom() + 2, _PICTURE_SIZE.width(), _PICTURE_SIZE.height())
    caption = caption_box(preview, area, fonts, whole=True)
    cards = lay_out(preview, area, fonts, caption)
    image = QImage(QSize(_PICTURE_SIZE.width(), round(area.bottom())) * density, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(density)
    image.fill(QColor(colours.base))
    with QPainter(image) as painter:
        pen = Pen(painter, fonts, colours)
        pen.write(heading, preview.heading, fonts.bold, colours.text)
        draw_preview(pen, area, preview, cards, ViewState(zoom or Zoom(), preview.view_options))
        draw_caption(pen, caption, preview)
    return image


def png_bytes(preview: Preview, zoom: Zoom | None = None) -> bytes:
    image = render_image(preview, zoom)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # the stubs ask for bytes, which Qt refuses
    return bytes(buffer.data().data())
