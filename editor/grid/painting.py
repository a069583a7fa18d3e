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


def is_band(row: GridRow) -> bool:
    return row.parent is not None and row.parent.parent is None and row.role in (Role.HEADING, Role.BLOCK)


def buttons(row: GridRow, line: QRect, current: bool) -> dict[str, QRect]:
    """The little buttons at the right end of a row. A list shows its + while it is current or empty."""
    signs = [RESET] * row.is_set
    if row.role is Role.LIST and (current or (not row.is_set and row.scalar is None)):
        signs.append(ADD)
    return {
        sign: QRect(line.right() - BUTTON_WIDTH * (place + 1), line.top(), BUTTON_WIDTH, line.height())
        for place, sign in enumerate(signs)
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
    colours, band = theme(), is_band(row)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillRect(line, QColor(colours.selection if current else colours.band if band else colours.base))
    if row.build:
        _arrow(painter, QPointF(name_left - 7, line.center().y() + 1), expanded)
    if severity:
        painter.fillRect(QRect(line.left(), line.top(), 3, line.height()), QColor(colours.severity(severity)))
    quiet = row.role is Role.FACT
    name_colour = colours.severity(severity) if severity else colours.muted if quiet else colours.text
    summary_hidden = expanded and row.role is Role.HEADING
    name_right = line.right() if summary_hidden else value_left - 4
    _text(
        painter,
        QRect(name_left + 2, line.top(), name_right - name_left - 2, line.height()),
        row.label,
        name_colour,
        bold=band,
        italic=quiet or row.role is Role.UNKNOWN,
    )
    signs = buttons(row, line, current)
    cell = QRect(
        value_left + 4, line.top(), line.right() - value_left - 6 - BUTTON_WIDTH * len(signs), line.height()
    )
    strong = (
        row.is_set
        and row.role is not Role.BLOCK
        and row.text != MIXED
        and (row.field is None or row.field.kind is not Kind.MESSAGE)
    )
    if row.scalar and row.scalar.kind is Kind.BOOL:
        _check_box(
            painter, QRectF(cell.left() + 0.5, cell.center().y() - 4.5, 11, 11), row.text == "true", strong
        )
        cell.setLeft(cell.left() + 17)
    if not summary_hidden:
        _text(
            painter,
            cell,
            row.text,
            colours.text if strong else colours.muted,
            bold=strong,
            italic=row.text == MIXED,
        )
    painter.setPen(QColor(colours.muted))
    for sign, place in signs.items():
        painter.drawText(
            place, Qt.AlignmentFlag.AlignCenter, "×" if sign == RESET and row.is_element else sign
        )
    painter.restore()


def _text(
    painter: QPainter, place: QRect, text: str, colour: str, *, bold: bool = False, italic: bool = False
) -> None:
    plain_font = painter.font()
    font = QFont(plain_font)
    font.setBold(bold)
    font.setItalic(italic)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(
        place,
        _LEFT,
        painter.fontMetrics().elidedText(plain(text), Qt.TextElideMode.ElideRight, place.width()),
    )
    painter.setFont(plain_font)


def _arrow(painter: QPainter, centre: QPointF, expanded: bool) -> None:
    corners = ((-3.5, -2), (3.5, -2), (0, 2.5)) if expanded else ((-2, -3.5), (-2, 3.5), (2.5, 0))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme().muted))
    painter.drawPolygon(QPolygonF([centre + QPointF(*corner) for corner in corners]))


def _check_box(painter: QPainter, box: QRectF, checked: bool, strong: bool) -> None:
    colour = QColor(theme().text if strong else theme().muted)
    painter.setPen(QPen(colour, 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, 2, 2)
    if checked:
        painter.setPen(QPen(colour, 1.6))
        painter.drawPolyline(
            QPolygonF([box.topLeft() + QPointF(*corner) for corner in ((2.5, 5.5), (4.7, 8), (8.7, 3))])
        )
