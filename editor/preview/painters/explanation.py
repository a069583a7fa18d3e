"""Drawing an explanation: a window's numbers, with the sums below them."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from compute.preview.cards import HUGE, LEVELS, PADDING, CellTable, Explanation, format_value
from editor.font import CENTRE
from editor.preview.card_painter import CardPainter, PlacedCard, ViewState, paints
from editor.preview.colours import colour_table
from editor.preview.pen import Pen

_BETWEEN_TABLES = 18
_LEAST_TABLE_LINES = 2.8


@paints(Explanation)
class ExplanationPainter(CardPainter[Explanation]):
    widths_in_lines = 16, 18, 24
    has_footer = False

    def draw(self, pen: Pen, placed: PlacedCard, card: Explanation, view: ViewState) -> None:
        body = placed.body
        line = pen.fonts.normal.line
        texts = [(text, pen.colours.text) for text in card.lines] + [
            (text, pen.colours.muted) for text in card.remarks
        ]
        heights = [pen.paragraph_height(text, body.width()) for text, _ in texts]
        rows = max((len(table.rows) for table in card.tables), default=0)
        for_tables = min(rows, _LEAST_TABLE_LINES) * line + 6 if rows else 0
        while len(texts) > len(card.lines) and sum(heights) + for_tables > body.height():
            del texts[-1], heights[-1]
        top = body.top()
        if rows and (room := body.height() - sum(heights) - 6) >= line:
            top += _draw_tables(pen, QRectF(body.left(), top, body.width(), room), card.tables) + 6
        for (text, colour), height in zip(texts, heights, strict=True):
            pen.paragraph(
                QRectF(body.left(), top, body.width(), min(height, body.bottom() - top)), text, colour
            )
            top += height


def _draw_tables(pen: Pen, room: QRectF, tables: tuple[CellTable, ...]) -> float:
    """Draw the cells as numbers where they fit, and otherwise as colours. Returns the height used."""
    font, rows, columns = pen.fonts.small, len(tables[0].rows), len(tables[0].rows[0])
    free = (room.width() - _BETWEEN_TABLES * (len(tables) - 1) - 1) // columns  # for one column of each
    height = min(room.height() // rows, font.line + 7)
    widths, labels = [max(min(free // len(tables), height), 1)] * len(tables), None
    for digits in (3, 2) if height >= font.line - 3 else ():
        texts = [[[_label(value, digits) for value in row] for row in table.rows] for table in tables]
        needed = [round(max(font.width(text) for row in table for text in row)) for table in texts]
        if (spare := (free - sum(needed)) // len(tables)) >= 3:
            widths, labels = [width + min(spare, max(14, 2 * font.line - width)) for width in needed], texts
            break
    if labels is None:
        height = widths[0]
    left = room.left()
    for index, (table, width) in enumerate(zip(tables, widths, strict=True)):
        if index:
            sign = QRectF(left - _BETWEEN_TABLES, room.top(), _BETWEEN_TABLES, rows * height)
            pen.write(sign, "×", pen.fonts.normal, pen.colours.muted, CENTRE)
        _draw_table(pen, QRectF(left, room.top(), width, height), table, labels[index] if labels else None)
        left += columns * width + _BETWEEN_TABLES
    return rows * height


def _label(value: float | str, digits: int) -> str:
    return value if isinstance(value, str) else format_value(value, digits)


def _draw_table(pen: Pen, first: QRectF, table: CellTable, labels: list[list[str]] | None) -> None:
    painter, colours = pen.painter, pen.colours
    numbers = [
        value for row in table.rows for value in row if not isinstance(value, str) and abs(value) < HUGE
    ]
    low, high = min(numbers, default=0), max(numbers, default=0)
    shades = colour_table(False, colours.base)
    for row, values in enumerate(table.rows):
        for column, value in enumerate(values):
            box = first.translated(column * first.width(), row * first.height())
            if labels is None and not isinstance(value, str) and abs(value) < HUGE:
                painter.fillRect(box, QColor(shades[int((value - low) / (high - low or 1) * (LEVELS - 1))]))
                continue
            if (row, column) == table.highlighted:
                painter.fillRect(box, QColor(colours.selection))
            elif value == PADDING:
                painter.fillRect(box, QColor(colours.band))
            painter.setPen(QColor(colours.border))
            painter.drawRect(box)
            if labels:
                colour = colours.muted if isinstance(value, str) else colours.text
                pen.write(box, labels[row][column], pen.fonts.small, colour, CENTRE)
    if labels is None and table.highlighted:
        painter.setPen(QColor(colours.error))
        painter.drawRect(
            first.translated(table.highlighted[1] * first.width(), table.highlighted[0] * first.height())
        )
