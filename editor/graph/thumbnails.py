"""The small pictures beside the graph's nodes. What computes them is `editor.window.live_thumbnails`."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from editor.font import CENTRE, Font
from editor.theme import theme

# A map, the heights of bars from -1 to 1, or a number as text. None for a layer that cannot be computed.
Picture = QImage | Sequence[float] | str | None
_OUTDATED_OPACITY = 0.4


class Thumbnails:
    """A picture for each layer that has been in view, by index. An outdated one stays, faded, for a while."""

    def __init__(self) -> None:
        self._pictures: dict[int, Picture] = {}
        self._outdated: set[int] = set()

    def __getitem__(self, layer: int) -> Picture:
        return self._pictures.get(layer)

    def put(self, layer: int, picture: Picture) -> None:
        self._pictures[layer] = picture
        self._outdated.discard(layer)

    def fade_from(self, first_layer: int) -> None:
        self._outdated.update(layer for layer in self._pictures if layer >= first_layer)

    def clear(self) -> None:
        self._pictures.clear()
        self._outdated.clear()

    def paint(self, painter: QPainter, box: QRectF, layer: int, font: Font) -> None:
        painter.save()
        if layer in self._outdated:
            painter.setOpacity(_OUTDATED_OPACITY)
        picture = self[layer]
        if layer not in self._pictures:
            painter.fillRect(box, QColor(theme().window))
        elif isinstance(picture, QImage):
            _paint_map(painter, box, picture)
        elif isinstance(picture, str):
            painter.fillRect(box, QColor(theme().window))
            painter.setPen(QColor(theme().text))
            font.write(painter, box, picture, CENTRE)
        elif picture:
            _paint_bars(painter, box, picture)
        painter.restore()


def _paint_map(painter: QPainter, box: QRectF, image: QImage) -> None:
    size = image.size().toSizeF().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
    size = size.expandedTo(box.size() / 4)  # a long thin map would otherwise vanish
    pixels = size.width() * painter.deviceTransform().m11()
    # Cells stay sharp when enlarged.
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, image.width() > pixels / 2)
    painter.drawImage(QRectF(box.topLeft(), size), image)


def _paint_bars(painter: QPainter, box: QRectF, heights: Sequence[float]) -> None:
    painter.fillRect(box, QColor(theme().window))
    inner = box.adjusted(3, 4, -3, -4)
    high, low = max(*heights, 0), min(*heights, 0)
    unit = inner.height() / (high - low or 1)
    zero = inner.top() + high * unit if high > low else inner.bottom()
    pitch = inner.width() / len(heights)
    painter.fillRect(QRectF(inner.left(), zero, inner.width(), 0.6), QColor(theme().edge))
    for place, height in enumerate(heights):
        bar = QRectF(inner.left() + (place + 0.1) * pitch, zero, 0.8 * pitch, -height * unit)
        painter.fillRect(bar.normalized(), QColor(theme().accent))
