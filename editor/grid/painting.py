"""How a row of the grid looks."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPolygonF

from editor.grid.row import MIXED, GridRow, Role
from editor.markup import plain
from editor.theme import theme
from params.schema.fields import Kind
from params.schema.findings import Severity

BUTTON_WIDTH = 20
RESET, ADD = "↺", "+"
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft


def is_section(row: GridRow) -> bool:
    """Whether the row is a top-level heading or block, which is painted as a shaded bar."""
    return row.parent is not None and row.parent.parent is None and row.role in (Role.HEADING, Role.BLOCK)


def buttons(row: GridRow, line: QRect, current: bool) -> dict[str, QRect]:
    """The little buttons at the right end of a row. A list shows its + while it is current or empty."""
    symbols = [RESET] if row.is_set else []
    if row.role is Role.LIST and (current or (not row.is_set and row.scalar_field is None)):
        symbols.append(ADD)
    return {
        symbol: QRect(line.right() - BUTTON_WIDTH * (number + 1), line.top(), BUTTON_WIDTH, line.height())
        for number, symbol in enumerate(symbols)
    }


def paint_row(
    painter: QPainter,
    row: GridRow,
    line: QRect,
    name_left: int,
    value_left: int,
    *,
    current: bool,
    expanded: bool,
    severity: Severity | None,
) -> None:
    colours, section = theme(), is_section(row)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    background = colours.band if section else colours.base
    painter.fillRect(line, QColor(colours.selection if current else background))
    if row.build_children:
        _paint_arrow(painter, QPointF(name_left - 7, line.center().y() + 1), expanded)
    if severity:
        painter.fillRect(QRect(line.left(), line.top(), 3, line.height()), QColor(colours.severity(severity)))
    is_derived = row.role is Role.DERIVED
    name_colour = colours.muted if is_derived else colours.text
    if severity:
        name_colour = colours.severity(severity)
    summary_hidden = expanded and row.role is Role.HEADING
    name_right = line.right() if summary_hidden else value_left - 4
    _paint_text(
        painter,
        QRect(name_left + 2, line.top(), name_right - name_left - 2, line.height()),
        row.label,
        name_colour,
        bold=section,
        italic=is_derived or row.role is Role.UNKNOWN,
    )
    symbols = buttons(row, line, current)
    cell = QRect(
        value_left + 4, line.top(), line.right() - value_left - 6 - BUTTON_WIDTH * len(symbols), line.height()
    )
    emphasised = (
        row.is_set
        and row.role is not Role.BLOCK
        and row.text != MIXED
        and (row.field is None or row.field.kind is not Kind.MESSAGE)
    )
    if row.scalar_field and row.scalar_field.kind is Kind.BOOL:
        _paint_check_box(
            painter,
            QRectF(cell.left() + 0.5, cell.center().y() - 4.5, 11, 11),
            row.text == "true",
            emphasised,
        )
        cell.setLeft(cell.left() + 17)
    if not summary_hidden:
        _paint_text(
            painter,
            cell,
            row.text,
            colours.text if emphasised else colours.muted,
            bold=emphasised,
            italic=row.text == MIXED,
        )
    painter.setPen(QColor(colours.muted))
    for symbol, rect in symbols.items():
        painter.drawText(
            rect, Qt.AlignmentFlag.AlignCenter, "×" if symbol == RESET and row.is_element else symbol
        )
    painter.restore()


def _paint_text(
    painter: QPainter, rect: QRect, text: str, colour: str, *, bold: bool = False, italic: bool = False
) -> None:
    plain_font = painter.font()
    font = QFont(plain_font)
    font.setBold(bold)
    font.setItalic(italic)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(
        rect,
        _LEFT,
        painter.fontMetrics().elidedText(plain(text), Qt.TextElideMode.ElideRight, rect.width()),
    )
    painter.setFont(plain_font)


def _paint_arrow(painter: QPainter, centre: QPointF, expanded: bool) -> None:
    corners = ((-3.5, -2), (3.5, -2), (0, 2.5)) if expanded else ((-2, -3.5), (-2, 3.5), (2.5, 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme().muted))
    painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))


def _paint_check_box(painter: QPainter, box: QRectF, checked: bool, emphasised: bool) -> None:
    colour = QColor(theme().text if emphasised else theme().muted)
    painter.setPen(QPen(colour, 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, 2, 2)
    if checked:
        painter.setPen(QPen(colour, 1.6))
        painter.drawPolyline(
            QPolygonF([box.topLeft() + QPointF(*corner) for corner in ((2.5, 5.5), (4.7, 8), (8.7, 3))])
        )
