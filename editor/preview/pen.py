"""A QPainter with the theme's colours and the preview's fonts. All text is drawn as plain text."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from editor.markup import plain
from editor.theme import Theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
_WRAPPED = int(Qt.TextFlag.TextWordWrap)


class Font:
    def __init__(self, font: QFont, scale: float = 1, bold: bool = False) -> None:
        self.font = QFont(font)
        if font.pointSizeF() > 0:
            self.font.setPointSizeF(font.pointSizeF() * scale)
        else:
            self.font.setPixelSize(round(font.pixelSize() * scale))
        self.font.setBold(bold)
        self.metrics = QFontMetricsF(self.font)
        self.line = round(self.metrics.height()) + 2

    def width(self, text: str) -> float:
        return self.metrics.horizontalAdvance(text)


class Fonts:
    def __init__(self, font: QFont) -> None:
        self.normal = Font(font)
        self.bold = Font(font, bold=True)
        self.small = Font(font, 0.88)
        self.large = Font(font, 2.4)


class Pen:
    def __init__(self, painter: QPainter, fonts: Fonts, colours: Theme) -> None:
        self.painter = painter
        self.fonts = fonts
        self.colours = colours

    def write(self, box: QRectF, text: str, font: Font, colour: str, align: Qt.AlignmentFlag = LEFT) -> float:
        """Draw one line of text, elided to fit. Returns its width."""
        text = plain(text)
        if (width := font.width(text)) > box.width() + 1:
            text = font.metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            width = box.width()
        self.painter.setFont(font.font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, align | Qt.TextFlag.TextDontClip, text)
        return width

    def paragraph(self, box: QRectF, text: str, colour: str, flags: int = 0) -> None:
        self.painter.setFont(self.fonts.normal.font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _WRAPPED | flags, plain(text))

    def paragraph_height(self, text: str, width: float) -> float:
        font = self.fonts.normal
        if font.width(text) <= width:
            return font.line
        return font.metrics.boundingRect(QRectF(0, 0, width, 0), _WRAPPED, plain(text)).height() + 2

    def rule(self, start: QPointF, end: QPointF, colour: str) -> None:
        self.painter.setPen(QColor(colour))
        self.painter.drawLine(start, end)
