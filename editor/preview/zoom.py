"""The part of every heat map that is on show. It is in fractions of a map, so that maps of any size agree."""

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF

_NARROWEST = 1 / 256


class Zoom(Struct, frozen=True):
    left: float = 0
    top: float = 0
    span: float = 1

    def whole(self, box: QRectF) -> QRectF:
        """Where the whole map lies when this part of it fills `box`."""
        width, height = box.width() / self.span, box.height() / self.span
        return QRectF(box.left() - self.left * width, box.top() - self.top * height, width, height)

    def fraction_at(self, box: QRectF, point: QPointF) -> tuple[float, float]:
        """Where a point of `box` lies on the whole map, as fractions down and across."""
        whole = self.whole(box)
        return (point.y() - whole.top()) / whole.height(), (point.x() - whole.left()) / whole.width()

    def scaled(self, factor: float, down: float, across: float) -> "Zoom":
        """Zoom by a factor about a point, which stays where it is on screen."""
        span = min(max(self.span / factor, _NARROWEST), 1)
        ratio = span / self.span
        return Zoom(across - (across - self.left) * ratio, down - (down - self.top) * ratio, span).moved(0, 0)

    def moved(self, down: float, across: float) -> "Zoom":
        left, top = (min(max(edge, 0), 1 - self.span) for edge in (self.left + across, self.top + down))
        return Zoom(left, top, self.span)

    def showing(self, down: float, across: float) -> "Zoom":
        """This zoom, centred on a place of the map if that is out of view."""
        if self.top < down < self.top + self.span and self.left < across < self.left + self.span:
            return self
        return Zoom(across - self.span / 2, down - self.span / 2, self.span).moved(0, 0)
