"""The graph's fonts, and the width that a node needs for its words."""

from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QGuiApplication, QPainter

from editor.markup import plain

LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
PADDING = 8
TYPE_GAP = 6  # between a name and its type
_TEXT_CACHE_SIZE = 2048
_MAX_TYPE_WIDTH = 44  # a node widens for this much of a type


class Font:
    """One of the graph's fonts. Its size is in pixels, so that it scales with the picture."""

    def __init__(self, pixels: int, bold: bool = False) -> None:
        self.font = QFont(QGuiApplication.font())
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        metrics = QFontMetricsF(self.font)
        # Measuring costs more than drawing, and each repaint shows mostly the same words.
        self.width = lru_cache(_TEXT_CACHE_SIZE)(lambda text: metrics.horizontalAdvance(plain(text)))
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
        painter.setFont(self.font)
        painter.drawText(place, align, self.elided(text, elide, place.width()))


class Fonts:
    def __init__(self) -> None:
        self.bold, self.regular, self.small = Font(12, bold=True), Font(11), Font(10)

    def node_width(self, titles: Iterable[tuple[str, str]]) -> float:
        """The width at which each name is whole, with the start of its type beside it."""
        widths = (
            self.bold.width(name) + min(self.regular.width(kind), _MAX_TYPE_WIDTH) for name, kind in titles
        )
        return float(max(widths, default=0)) + 2 * PADDING + TYPE_GAP
