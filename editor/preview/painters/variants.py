"""Drawing the small pictures of a comparison."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPen

from compute.preview.cards import Bars, HeatMap, Number, Tokens, Variant, format_value
from compute.preview.photo_cards import Photo
from editor.font import CENTRE
from editor.preview.card_painter import (
    CardPainter,
    Hotspot,
    PlacedCard,
    TakeVariant,
    ViewState,
    painter_for,
    paints,
)
from editor.preview.colours import map_image
from editor.preview.painters.charts import draw_bars
from editor.preview.painters.maps import draw_image, draw_label
from editor.preview.pen import Fonts, Pen


@paints(Variant)
class VariantPainter(CardPainter[Variant]):
    def hotspots(self, placed: PlacedCard, card: Variant, fonts: Fonts) -> Sequence[Hotspot]:
        tip = f"{card.path[-1][0]}: {card.title} · {card.remark}"
        return [Hotspot(placed.frame, TakeVariant(card.path, card.title), tip)]

    def draw(self, pen: Pen, placed: PlacedCard, card: Variant, view: ViewState) -> None:
        body, picture = placed.body, card.picture
        pen.painter.fillRect(body, QColor(pen.colours.window))
        if isinstance(picture, HeatMap):
            draw_image(pen.painter, body, map_image(picture, pen.colours.base), view.zoom)
            if not (picture.rgb or view.options.linked):  # its own scale would hide a change of strength
                top = body.bottom() - pen.fonts.small.line - 3
                draw_label(pen, body, top, f"≤ {format_value(picture.scale.high, 3)}")
        elif isinstance(picture, Photo):
            painter_for(picture).draw(pen, placed, picture, view)
        elif isinstance(picture, Bars):
            draw_bars(pen, body.adjusted(3, 3, -3, -3), picture)
        elif isinstance(picture, Number):
            pen.write(body, format_value(picture.value), pen.fonts.bold, pen.colours.text, CENTRE)
        elif card.remark:  # without one it is still being computed
            text = " ".join(map(str, picture.values[:12])) if isinstance(picture, Tokens) else "cannot run"
            pen.paragraph(body, text, pen.colours.muted, int(CENTRE), pen.fonts.small)
        if card.is_current:
            pen.painter.setPen(QPen(QColor(pen.colours.accent), 3, j=Qt.PenJoinStyle.MiterJoin))
            pen.painter.drawRect(QRectF(body))
