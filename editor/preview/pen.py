"""A QPainter with the theme's colours and the preview's fonts. All text is drawn as plain text."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter

from editor.font import CENTRE, LEFT, WRAPPED, Font
from editor.markup import plain
from editor.theme import Theme

MARKER = "#f28500"  # outlines the chosen cell and its window, in either theme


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
        self.painter.setPen(QColor(colour))
        return font.write(self.painter, box, text, align)

    def paragraph(
        self, box: QRectF, text: str, colour: str, flags: int = 0, font: Font | None = None
    ) -> None:
        self.painter.setFont((font or self.fonts.normal).font)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(box, WRAPPED | flags, plain(text))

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

    def veil(self, box: QRectF, alpha: int = 215) -> None:
        """Cover what is drawn with the background's colour, so that it only shows through."""
        colour = QColor(self.colours.base)
        colour.setAlpha(alpha)
        self.painter.fillRect(box, colour)

    def rule(self, start: QPointF, end: QPointF, colour: str) -> None:
        self.painter.setPen(QColor(colour))
        self.painter.drawLine(start, end)
