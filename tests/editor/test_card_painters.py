from PySide6.QtGui import QColor, QImage

from compute.preview.cards import Card, Preview
from editor.preview.card_painter import CardPainter, paints
from editor.preview.drawing import png_bytes


class Swatch(Card, frozen=True, kw_only=True):
    colour: str


@paints(Swatch)
class SwatchPainter(CardPainter):
    def draw(self, pen, placed, card, view):
        pen.painter.fillRect(placed.body, QColor(card.colour))


def test_a_new_kind_of_card_needs_only_its_painter(qapp):
    image = QImage.fromData(png_bytes(Preview(cards=(Swatch(title="Swatch", colour="#123456"),))))
    assert image.pixelColor(100, image.height() // 2).name() == "#123456"
