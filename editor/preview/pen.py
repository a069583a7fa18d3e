"""A QPainter with the theme's colours and the preview's fonts. All text is drawn as plain text."""

from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from editor.markup import plain
from editor.theme import Theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
MARKER = "#f28500"  # outlines the chosen cell and its window, in either theme
_MEASURED_TEXTS = 2048
_UNCLIPPED = int(Qt.TextFlag.TextDontClip)
_WRAPPED = int(Qt.TextFlag.TextWordWrap)


class Font:
    def __init__(self, font: QFont, scale: float = 1, bold: bool = False) -> None:
        self.font = QFont(font)
        if font.pointSizeF() > 0:
            self.font.setPointSizeF(font.pointSizeF() * scale)
        else:
            self.font.setPixelSize(round(font.pixelSize() * scale))
        self.font.setBold(bold)
        self.metrics = metrics = QFontMetricsF(self.font)
        self.line = round(self.metrics.height()) + 2
        # Measuring costs as much as drawing, and each repaint shows mostly the same words and numbers.
        # Without the lambda, lru_cache would read the method's docstring, which PySide takes 20 ms to make.
        self.width: Callable[[str], float] = lru_cache(_MEASURED_TEXTS)(
            lambda text: metrics.horizontalAdvance(text)
        )

    def wrapped_height(self, text: str, width: float) -> float:
        if self.width(text) <= width:
            return self.line
        return self.metrics.boundingRect(QRectF(0, 0, width, 0), _WRAPPED, plain(text)).height() + 2


class Fonts:
    def __init__(self, font: QFont) -> None:
        self.normal = Font(font)
        self.bold = Font(font, bold=True)
        self.small = Font(font, 0.88)
        self.tiny = Font(font, 0.74)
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
        self.painter.drawText(box, int(align) | _UNCLIPPED, text)
        return width

    def paragraph(
        self, box: QRectF, text: str, colour: str, flags: int = 0, font: Font | None = None
    ) -> None:
        self.painter.setFont((font or self.fonts.normal).font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, _WRAPPED | flags, plain(text))

    def paragraph_height(self, text: str, width: float) -> float:
        return self.fonts.normal.wrapped_height(text, width)

    def button(self, box: QRectF, text: str, *, pressed: bool = False) -> None:
        colours = self.colours
        self.painter.save()
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.painter.setPen(QColor(colours.accent if pressed else colours.edge))
        self.painter.setBrush(QColor(colours.selection if pressed else colours.base))
        self.painter.drawRoundedRect(QRectF(box.toRect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        self.painter.restore()
        self.write(box, text, self.fonts.normal, colours.text, CENTRE)

    def rule(self, start: QPointF, end: QPointF, colour: str) -> None:
        self.painter.setPen(QColor(colour))
        self.painter.drawLine(start, end)
