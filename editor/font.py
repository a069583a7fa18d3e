"""A font for painting many short texts, again and again."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QStaticText

from editor.markup import plain

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignCenter, Qt.AlignmentFlag.AlignRight
WRAPPED = int(Qt.TextFlag.TextWordWrap)
_KEPT_TEXTS = 2048


class Font:
    """A font that keeps the texts it has measured and laid out, since that costs more than drawing them."""

    def __init__(self, font: QFont, scale: float = 1, *, bold: bool = False, italic: bool = False) -> None:
        self.font = QFont(font)
        if font.pointSizeF() > 0:
            self.font.setPointSizeF(font.pointSizeF() * scale)
        else:
            self.font.setPixelSize(round(font.pixelSize() * scale))
        self.font.setBold(bold)
        self.font.setItalic(italic)
        self.metrics = metrics = QFontMetricsF(self.font)
        self._height = metrics.height()
        self.line = round(self._height) + 2
        self.width = lru_cache(_KEPT_TEXTS)(lambda text: metrics.horizontalAdvance(plain(text)))
        self._elided = lru_cache(_KEPT_TEXTS)(
            lambda text, width: metrics.elidedText(plain(text), Qt.TextElideMode.ElideRight, width)
        )
        self._laid_out = lru_cache(_KEPT_TEXTS)(_static_text)

    def write(self, painter: QPainter, box: QRectF, text: str, align: Qt.AlignmentFlag = LEFT) -> float:
        """Draw a line of plain text in the middle of the box's height, elided to fit. Returns its width."""
        room, width, left = box.width(), self.width(text), box.left()
        if width > room + 1:
            text = self._elided(text, room)
            width = self.width(text)
        if align is RIGHT:
            left += room - width
        elif align is CENTRE:
            left += (room - width) / 2
        top = box.top() + (box.height() - self._height) / 2
        painter.setFont(self.font)
        painter.drawStaticText(QPointF(left, top), self._laid_out(text))
        return width

    def wrapped_height(self, text: str, width: float) -> float:
        if self.width(text) <= width:
            return self.line
        return self.metrics.boundingRect(QRectF(0, 0, width, 0), WRAPPED, plain(text)).height() + 2


def _static_text(text: str) -> QStaticText:
    static = QStaticText(plain(text))
    static.setTextFormat(Qt.TextFormat.PlainText)
    return static
