"""The graph's fonts, and the width that a node needs for its words."""

from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QGuiApplication, QPainter

from editor.font import LEFT, Font
from editor.markup import plain

PADDING = 8
TYPE_GAP = 6  # between a name and its type
_TEXT_CACHE_SIZE = 2048
_MAX_TYPE_WIDTH = 44  # a node widens for this much of a type


class GraphFont(Font):
    """A font that can shorten a name in the middle. Its size is in pixels, to scale with the picture."""

    def __init__(self, pixels: int, bold: bool = False) -> None:
        font = QFont(QGuiApplication.font())
        font.setPixelSize(pixels)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        super().__init__(font, bold=bold)
        metrics = self.metrics
        self.elided = lru_cache(_TEXT_CACHE_SIZE)(
            lambda text, elide, width: metrics.elidedText(plain(text), elide, width + 0.5)
        )

    def draw(
        self,
        painter: QPainter,
        place: QRectF,
        text: str,
        align: Qt.AlignmentFlag = LEFT,
        elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
    ) -> None:
        self.write(painter, place, self.elided(text, elide, place.width()), align)


class Fonts:
    def __init__(self) -> None:
        self.bold, self.regular, self.small = GraphFont(12, bold=True), GraphFont(11), GraphFont(10)

    def node_width(self, titles: Iterable[tuple[str, str]]) -> float:
        """The width at which each name is whole, with the start of its type beside it."""
        widths = (
            self.bold.width(name) + min(self.regular.width(kind), _MAX_TYPE_WIDTH) for name, kind in titles
        )
        return float(max(widths, default=0)) + 2 * PADDING + TYPE_GAP
