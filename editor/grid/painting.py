"""How a row of the grid looks."""

from functools import lru_cache

from msgspec import Struct
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPolygonF

from editor.grid.layout import SIDES, Part
from editor.grid.row import MIXED, GridRow, Role
from editor.grid.stepping import slider_position
from editor.markup import plain
from editor.theme import theme
from params.schema.findings import Severity
from params.schema.reference import NOT_SET

_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_CHANGED_COLOUR = "#f08c00"
_UNUSED_OPACITY = 0.45
_PADDING = 6


class RowState(Struct, frozen=True, kw_only=True):
    """What the view knows about a row that the row itself does not."""

    current: bool
    expanded: bool
    changed: bool  # since the last save
    linked: bool  # its height and width move together
    severity: Severity | None


def paint_row(
    painter: QPainter, row: GridRow, line: QRect, name_left: int, parts: dict[Part, QRect], state: RowState
) -> None:
    colours, section = theme(), row.is_section
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    background = colours.band if section else colours.base
    painter.fillRect(line, QColor(colours.selection if state.current else background))
    if state.changed:
        painter.fillRect(QRect(line.left(), line.top(), 3, line.height()), QColor(_CHANGED_COLOUR))
    if row.build_children:
        _paint_arrow(painter, QPointF(name_left - 6, line.center().y() + 1), state.expanded)
    value_left = parts[Part.VALUE].left()
    if section:  # its summary gives way to its name
        font = QFont(painter.font())
        font.setBold(True)
        value_left = max(value_left, name_left + QFontMetrics(font).horizontalAdvance(row.label) + 16)
        parts[Part.VALUE].setLeft(value_left)
    _paint_buttons(painter, row, parts)
    is_derived = row.role is Role.DERIVED
    name_colour = colours.muted if is_derived else colours.text
    summary_hidden = state.expanded and row.role is Role.HEADING
    name_right = line.right() if summary_hidden else value_left - 4
    if state.severity:
        name_colour = colours.severity(state.severity)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(name_colour))
        painter.drawEllipse(QPointF(value_left - 7, line.center().y() + 1), 3, 3)
        name_right = value_left - 12
    elif row.unused:
        painter.setOpacity(_UNUSED_OPACITY)
    name_rect = QRect(name_left + 2, line.top(), name_right - name_left - 2, line.height())
    _paint_text(
        painter,
        name_rect,
        row.label,
        name_colour,
        bold=section,
        italic=is_derived or row.role is Role.UNKNOWN,
    )
    if row.sides:
        for part, side in zip(SIDES, row.sides, strict=True):
            _paint_box(painter, side, parts[part], state)
            _paint_value(
                painter, side, parts[part], {MIXED: "several", NOT_SET: "–"}.get(side.text, side.text)
            )
        _paint_link(painter, QRectF(parts[Part.LINK]).center(), state.linked)
    elif not summary_hidden:
        cell = QRect(parts[Part.VALUE])
        if row.number_field:
            _paint_box(painter, row, cell, state)
        if Part.DROP_DOWN in parts:
            cell.setRight(parts[Part.DROP_DOWN].left() + _PADDING)
        _paint_value(painter, row, cell, row.text)
    painter.restore()


def _paint_value(painter: QPainter, row: GridRow, cell: QRect, text: str) -> None:
    rect, is_mixed = cell.adjusted(_PADDING, 0, -2, 0), row.text == MIXED
    emphasised = row.is_set and not is_mixed and not row.is_section
    if row.is_flag:
        box = QRectF(rect.left() + 0.5, rect.center().y() - 4.5, 11, 11)
        _paint_check_box(painter, box, row.text == "true", emphasised)
        rect.setLeft(rect.left() + 17)
    colour = theme().text if emphasised else theme().muted
    _paint_text(painter, rect, text, colour, bold=emphasised, italic=is_mixed)


def _paint_box(painter: QPainter, row: GridRow, cell: QRect, state: RowState) -> None:
    """The box of a number. With a usual range it is a slider, filled from zero to the value."""
    box = QRectF(cell.adjusted(0, 2, -1, -2))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme().base if state.current else theme().window))
    painter.drawRoundedRect(box, 3, 3)
    if row.field and row.has_slider and row.text not in (MIXED, NOT_SET):
        left, right = sorted(slider_position(row.field, text) for text in ("0", row.text))
        fill = QColor(theme().accent)
        fill.setAlphaF(0.3 if row.is_set else 0.16)
        painter.setBrush(fill)
        filled = QRectF(
            box.left() + box.width() * left, box.top(), box.width() * (right - left), box.height()
        )
        painter.drawRoundedRect(filled, 3, 3)


def _paint_link(painter: QPainter, centre: QPointF, linked: bool) -> None:
    """Two links of a chain, which overlap while the height and the width are linked."""
    painter.setPen(QPen(QColor(theme().accent if linked else theme().edge), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    width, offset = (10, 3.5) if linked else (7, 5.5)
    for x in (centre.x() - offset, centre.x() + offset):
        painter.drawRoundedRect(QRectF(x - width / 2, centre.y() - 3, width, 6), 3, 3)


def _paint_buttons(painter: QPainter, row: GridRow, parts: dict[Part, QRect]) -> None:
    if Part.DROP_DOWN in parts:
        _paint_arrow(painter, QRectF(parts[Part.DROP_DOWN]).center() + QPointF(2, 0), expanded=True)
    painter.setPen(QColor(theme().muted))
    for part, symbol in ((Part.RESET, "×" if row.is_element else "↺"), (Part.ADD, "+")):
        if part in parts:
            painter.drawText(parts[part], Qt.AlignmentFlag.AlignCenter, symbol)


def _paint_text(
    painter: QPainter, rect: QRect, text: str, colour: str, *, bold: bool = False, italic: bool = False
) -> None:
    plain_font = painter.font()
    font, fitted = _fitted(plain_font, bold, italic, text, rect.width())
    painter.setFont(font)
    painter.setPen(QColor(colour))
    painter.drawText(rect, _LEFT, fitted)
    painter.setFont(plain_font)


@lru_cache(maxsize=512)
def _fitted(base: QFont, bold: bool, italic: bool, text: str, width: int) -> tuple[QFont, str]:
    """The font in a style, and the text elided to a width. This costs more than drawing it."""
    font = QFont(base)
    font.setBold(bold)
    font.setItalic(italic)
    return font, QFontMetrics(font).elidedText(plain(text), Qt.TextElideMode.ElideRight, width)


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
