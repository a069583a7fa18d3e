"""How a row of the grid looks."""

from msgspec import Struct
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen, QPolygonF

from editor.font import CENTRE, Font
from editor.grid.layout import SIDES, Part
from editor.grid.row import MIXED, GridRow, Role
from editor.grid.stepping import slider_position
from editor.theme import Theme
from params.schema.findings import Severity
from params.schema.reference import NOT_SET

_CHANGED_COLOUR = QColor("#f08c00")
_UNUSED_OPACITY = 0.45
_PADDING = 6
_SIDE_TEXTS = {MIXED: "several", NOT_SET: "–"}  # for the narrow boxes of a height and a width
_ARROW_DOWN = QPolygonF([QPointF(-3.5, -2), QPointF(3.5, -2), QPointF(0, 2.5)])
_ARROW_RIGHT = QPolygonF([QPointF(-2, -3.5), QPointF(-2, 3.5), QPointF(2.5, 0)])
_TICK = QPolygonF([QPointF(2.5, 5.5), QPointF(4.7, 8), QPointF(8.7, 3)])
_NO_PEN = QPen(Qt.PenStyle.NoPen)
_NO_BRUSH = QBrush()


class RowState(Struct, frozen=True, kw_only=True):
    """What the view knows about a row that the row itself does not."""

    current: bool
    expanded: bool
    changed: bool  # since the last save
    linked: bool  # its height and width move together
    severity: Severity | None


class RowPainter:
    """Paints rows in one font and theme."""

    def __init__(self, font: QFont, colours: Theme) -> None:
        self._colours = colours
        self._regular = Font(font)
        self._bold = Font(font, bold=True)
        self._italic = Font(font, italic=True)
        self._text, self._muted = QColor(colours.text), QColor(colours.muted)

    def paint(
        self,
        painter: QPainter,
        row: GridRow,
        line: QRect,
        name_left: int,
        parts: dict[Part, QRect],
        state: RowState,
    ) -> None:
        colours, is_section, cell = self._colours, row.is_section, QRect(parts[Part.VALUE])
        painter.save()
        background = colours.band if is_section else colours.base
        painter.fillRect(line, QColor(colours.selection if state.current else background))
        if state.changed:
            painter.fillRect(line.left(), line.top(), 3, line.height(), _CHANGED_COLOUR)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if row.build_children:
            arrow = _ARROW_DOWN if state.expanded else _ARROW_RIGHT
            self._paint_arrow(painter, arrow, QPointF(name_left - 6, line.center().y() + 1))
        if is_section:  # its summary gives way to its name
            cell.setLeft(max(cell.left(), name_left + round(self._bold.width(row.label)) + 16))
        self._paint_buttons(painter, row, parts)
        has_summary = not (state.expanded and row.role is Role.HEADING)
        name_right = cell.left() - 4 if has_summary else line.right()
        name_colour = self._muted if row.role is Role.DERIVED else self._text
        if state.severity:
            name_colour, name_right = QColor(colours.severity(state.severity)), cell.left() - 12
            painter.setPen(_NO_PEN)
            painter.setBrush(name_colour)
            painter.drawEllipse(QPointF(cell.left() - 7, line.center().y() + 1), 3, 3)
        elif row.unused:
            painter.setOpacity(_UNUSED_OPACITY)
        name_font = self._font_for(bold=is_section, italic=row.role in (Role.DERIVED, Role.UNKNOWN))
        painter.setPen(name_colour)
        name_font.write(painter, _between(name_left + 2, name_right, line), row.label)
        if row.sides:
            for part, side in zip(SIDES, row.sides, strict=True):
                self._paint_box(painter, side, parts[part], state)
                self._paint_value(painter, side, parts[part], _SIDE_TEXTS.get(side.text, side.text))
            self._paint_link(painter, QRectF(parts[Part.LINK]).center(), state.linked)
        elif has_summary:
            if row.number_field:
                self._paint_box(painter, row, cell, state)
            if Part.DROP_DOWN in parts:
                cell.setRight(parts[Part.DROP_DOWN].left() + _PADDING)
            self._paint_value(painter, row, cell, row.text)
        painter.restore()

    def _font_for(self, *, bold: bool, italic: bool) -> Font:
        if bold:
            return self._bold
        return self._italic if italic else self._regular

    def _paint_value(self, painter: QPainter, row: GridRow, cell: QRect, text: str) -> None:
        left, is_mixed = cell.left() + _PADDING, row.text == MIXED
        emphasised = row.is_set and not is_mixed and not row.is_section
        colour = self._text if emphasised else self._muted
        if row.is_flag:
            box = QRectF(left + 0.5, cell.center().y() - 4.5, 11, 11)
            _paint_check_box(painter, box, row.text == "true", colour)
            left += 17
        font = self._font_for(bold=emphasised, italic=is_mixed)
        painter.setPen(colour)
        font.write(painter, _between(left, cell.right() - 2, cell), text)

    def _paint_box(self, painter: QPainter, row: GridRow, cell: QRect, state: RowState) -> None:
        """The box of a number. With a usual range it is a slider, filled from zero to the value."""
        box = QRectF(cell.adjusted(0, 2, -1, -2))
        painter.setPen(_NO_PEN)
        painter.setBrush(QColor(self._colours.base if state.current else self._colours.window))
        painter.drawRoundedRect(box, 3, 3)
        if row.field and row.has_slider and row.text not in (MIXED, NOT_SET):
            left, right = sorted(slider_position(row.field, text) for text in ("0", row.text))
            fill = QColor(self._colours.accent)
            fill.setAlphaF(0.3 if row.is_set else 0.16)
            painter.setBrush(fill)
            painter.drawRoundedRect(box.adjusted(box.width() * left, 0, box.width() * (right - 1), 0), 3, 3)

    def _paint_link(self, painter: QPainter, centre: QPointF, linked: bool) -> None:
        """Two links of a chain, which overlap while the height and the width are linked."""
        painter.setPen(QPen(QColor(self._colours.accent if linked else self._colours.edge), 1.2))
        painter.setBrush(_NO_BRUSH)
        width, offset = (10, 3.5) if linked else (7, 5.5)
        for x in (centre.x() - offset, centre.x() + offset):
            painter.drawRoundedRect(QRectF(x - width / 2, centre.y() - 3, width, 6), 3, 3)

    def _paint_buttons(self, painter: QPainter, row: GridRow, parts: dict[Part, QRect]) -> None:
        if Part.DROP_DOWN in parts:
            self._paint_arrow(painter, _ARROW_DOWN, QRectF(parts[Part.DROP_DOWN]).center() + QPointF(2, 0))
        for part, symbol in ((Part.RESET, "×" if row.is_element else "↺"), (Part.ADD, "+")):
            if part in parts:
                painter.setPen(self._muted)
                self._regular.write(painter, QRectF(parts[part]), symbol, CENTRE)

    def _paint_arrow(self, painter: QPainter, arrow: QPolygonF, centre: QPointF) -> None:
        painter.setPen(_NO_PEN)
        painter.setBrush(self._muted)
        painter.drawPolygon(arrow.translated(centre))


def _between(left: int, right: int, line: QRect) -> QRectF:
    return QRectF(left, line.top(), right - left, line.height())


def _paint_check_box(painter: QPainter, box: QRectF, checked: bool, colour: QColor) -> None:
    painter.setPen(QPen(colour, 1))
    painter.setBrush(_NO_BRUSH)
    painter.drawRoundedRect(box, 2, 2)
    if checked:
        painter.setPen(QPen(colour, 1.6))
        painter.drawPolyline(_TICK.translated(box.topLeft()))
