"""Drawing a close-up: cells with their numbers, the window on them, and the buttons that slide it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from compute.preview.cards import (
    HUGE,
    LEVELS,
    NOT_A_NUMBER,
    OVERHANG,
    PADDING,
    TOO_HIGH,
    TOO_LOW,
    Box,
    Scale,
    format_value,
)
from compute.preview.close_up import CellGrid, CloseUp, StepCell, TogglePlay
from editor.font import CENTRE, Font
from editor.preview.card_painter import CardPainter, ChooseCell, Hotspot, PlacedCard, ViewState, paints
from editor.preview.colours import cell_colours
from editor.preview.pen import MARKER, Fonts, Pen

_UNREAD, _WINNER = "unread", "winner"
_PATTERNS = {PADDING: Qt.BrushStyle.BDiagPattern, OVERHANG: Qt.BrushStyle.Dense7Pattern}
_LEGEND = {_WINNER: "the winner", PADDING: "padding", OVERHANG: "overhang", _UNREAD: "never read"}
_WHITE = QColor("white")
# These are in lines of text.
_TALLEST_CELL, _NARROWEST_CELL, _WIDEST_CELL = 3, 1.5, 3.2
_ARROW, _STEP_BUTTON, _PLAY_BUTTON, _BUTTON_HEIGHT = 1.7, 1.6, 3.8, 1.45
_BUTTONS = _PLAY_BUTTON + 2 * _STEP_BUTTON + 0.5
_INSET = 2  # in pixels, so that the window's outline stays within the card


class _PlacedGrid(Struct, frozen=True):
    grid: CellGrid
    first: QRectF  # its top left cell

    def cell(self, down: int, across: int) -> QRectF:
        return self.first.translated(across * self.first.width(), down * self.first.height())

    def whole(self) -> QRectF:
        return self.first.united(self.cell(len(self.grid.rows) - 1, len(self.grid.columns) - 1))

    def area_of(self, box: Box) -> QRectF:
        """Where cells of the plane lie, whether or not they are among those sampled."""
        rows, columns = self.grid.rows, self.grid.columns
        top, left, bottom, right = box
        return self.cell((top - rows.start) // rows.step, (left - columns.start) // columns.step).united(
            self.cell((bottom - 1 - rows.start) // rows.step, (right - 1 - columns.start) // columns.step)
        )

    def cells(self) -> Iterator[tuple[int, int, QRectF]]:
        for down in range(len(self.grid.rows)):
            for across in range(len(self.grid.columns)):
                yield down, across, self.cell(down, across)


@paints(CloseUp)
class CloseUpPainter(CardPainter[CloseUp]):
    has_footer = False

    def widths(self, card: CloseUp, height: float, line: float) -> tuple[float, float, float]:
        """The widths ignore the number of cells, so that the next card holds still during a drag."""
        if card.result is None:
            return 10 * line, 18 * line, 26 * line
        return 25 * line, 34 * line, 44 * line

    def hotspots(self, placed: PlacedCard, card: CloseUp, fonts: Fonts) -> Sequence[Hotspot]:
        if not card.can_move:
            return ()
        source, result = _place_grids(placed.body, card, fonts)
        spots = [
            Hotspot(box, ChooseCell(*card.target(source.grid.rows[down], source.grid.columns[across])))
            for down, across, box in source.cells()
        ]
        if result:
            spots += (
                Hotspot(box, ChooseCell(result.grid.rows[down], result.grid.columns[across]))
                for down, across, box in result.cells()
            )
            spots += _buttons(result, fonts)
        return spots

    def draw(self, pen: Pen, placed: PlacedCard, card: CloseUp, view: ViewState) -> None:
        source, result = _place_grids(placed.body, card, pen.fonts)
        grids = [source, result] if result else [source]
        numbers = _fitting_numbers(pen.fonts, source.first, card)
        kinds = {kind for grid in grids for kind in _draw_grid(pen, grid, card.scale, numbers)}
        if result is None:
            return
        line, outputs = pen.fonts.normal.line, result.whole()
        arrow = QRectF(outputs.left() - _ARROW * line, outputs.top(), _ARROW * line, outputs.height())
        pen.write(arrow, "→", pen.fonts.bold, pen.colours.muted, CENTRE)
        top = outputs.bottom() + line / 2
        if card.can_move:
            back, play, on = _buttons(result, pen.fonts)
            pen.button(back.box, "‹")
            pen.button(play.box, "Pause" if view.playing else "Play", pressed=view.playing)
            pen.button(on.box, "›")
            top = play.box.bottom() + line / 3
        _draw_legend(pen, QRectF(QPointF(outputs.left(), top), placed.body.bottomRight()), kinds)


def _place_grids(body: QRectF, card: CloseUp, fonts: Fonts) -> tuple[_PlacedGrid, _PlacedGrid | None]:
    line, room = fonts.normal.line, body.adjusted(_INSET, _INSET, -_INSET, -_INSET)
    beside = (_ARROW + _BUTTONS) * line if card.result else 0
    # Fewer cells with their numbers say more than all of them without.
    grid = card.source.cropped(
        int(room.height() / line), int((room.width() - beside) / (_NARROWEST_CELL * line))
    )
    rows, columns = len(grid.rows), len(grid.columns)
    width, height = room.width() / columns, min(room.height() / rows, _TALLEST_CELL * line)
    if card.result:
        free = room.width() - _ARROW * line
        width = min(free / (columns + len(card.result.columns)), (room.width() - beside) / columns)
    width = max(int(min(width, _WIDEST_CELL * line, max(1.3 * height, 2 * line))), 1)
    height = max(int(min(height, width)), 1)
    if height < fonts.small.line - 4:  # no number fits, so nothing is gained by wide cells
        width = height
    source = _PlacedGrid(grid, QRectF(room.left(), room.top(), width, height))
    if card.result is None:
        return source, None
    # The output of one large window still has room for its number.
    if len(card.result.rows) == len(card.result.columns) == 1:
        width, height = round(_WIDEST_CELL * line), round(2 * line)
    height = min(height, int((room.height() - (_BUTTON_HEIGHT + 0.5) * line) / len(card.result.rows)))
    first = QRectF(round(source.whole().right() + _ARROW * line), room.top(), width, max(height, 1))
    return source, _PlacedGrid(card.result, first)


def _buttons(result: _PlacedGrid, fonts: Fonts) -> list[Hotspot]:
    line, outputs = fonts.normal.line, result.whole()
    left, buttons = outputs.left(), []
    for width, action, tip in (
        (_STEP_BUTTON, StepCell(-1), "Previous window (,)"),
        (_PLAY_BUTTON, TogglePlay(), "Slide the window over the input (Space)"),
        (_STEP_BUTTON, StepCell(1), "Next window (.)"),
    ):
        box = QRectF(left, outputs.bottom() + line / 2, width * line, _BUTTON_HEIGHT * line)
        buttons.append(Hotspot(box, action, tip))
        left = box.right() + line / 4
    return buttons


class _Numbers(Struct, frozen=True):
    """How the values in the cells are written."""

    font: Font
    digits: int
    largest: float

    def text(self, value: float) -> str:
        """A value with as many decimals as the largest has, so that all can be compared at a glance."""
        if not (abs(value) < HUGE and 0.1 <= self.largest < 1e5):
            return format_value(value, self.digits)
        decimals = max(self.digits - len(str(int(self.largest))), 0)
        return f"{value:z.{decimals}f}".replace("-", "−") if value else "0"

    def fit(self, cell: QRectF, text: str) -> bool:
        return self.font.width(text) <= cell.width() - 3 and self.font.line - 4 <= cell.height()


def _fitting_numbers(fonts: Fonts, cell: QRectF, card: CloseUp) -> _Numbers:
    """The most digits that fit a cell, in the larger font if possible."""
    ends = card.scale.low, card.scale.high
    largest, tiny = max(map(abs, ends)), fonts.tiny
    choices = [_Numbers(font, digits, largest) for font, digits in ((fonts.small, 3), (tiny, 3), (tiny, 2))]
    fitting = (each for each in choices if all(each.fit(cell, each.text(end)) for end in ends))
    return next(fitting, choices[-1])


def _draw_grid(pen: Pen, placed: _PlacedGrid, scale: Scale, numbers: _Numbers) -> set[str]:
    """Draw the cells and the window on them. Returns the kinds of cell that need a legend."""
    grid, painter, kinds = placed.grid, pen.painter, set()
    left, top, width, height = placed.first.x(), placed.first.y(), placed.first.width(), placed.first.height()
    gap = 1 if height > 11 else 0
    has_numbers = numbers.fit(placed.first, "")
    for down, (row, values) in enumerate(zip(grid.rows, grid.values, strict=True)):
        for across, (column, value) in enumerate(zip(grid.columns, values, strict=True)):
            box = QRectF(left + across * width, top + down * height, width - gap, height - gap)
            if isinstance(value, str):
                kinds.add(value)
                _draw_swatch(pen, box, value)
                continue
            shade, ink = cell_colours(_level(value, scale), pen.colours.base)
            painter.fillRect(box, shade)
            if row in grid.unread_rows or column in grid.unread_columns:
                kinds.add(_UNREAD)
                _draw_swatch(pen, box, _UNREAD)
                ink = _WHITE
            if has_numbers and numbers.fit(placed.first, text := numbers.text(value)):
                painter.setPen(ink)
                numbers.font.write(painter, box, text, CENTRE)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(MARKER), 3, j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(placed.area_of(grid.window).translated(-0.5, -0.5))
    painter.restore()
    if grid.ringed:
        kinds.add(_WINNER)
        row, column = grid.ringed
        _draw_ring(painter, placed.area_of((row, column, row + 1, column + 1)).translated(-0.5, -0.5))
    return kinds


def _draw_ring(painter: QPainter, cell: QRectF) -> None:
    across, down = (max(side / 2 - 1.5, 5) for side in (cell.width(), cell.height()))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, width in ((QColor(0, 0, 0, 90), 3), (QColor(MARKER), 2)):
        painter.setPen(QPen(colour, width))
        painter.drawEllipse(cell.center(), across, down)
    painter.restore()


def _level(value: float, scale: Scale) -> int:
    if value >= HUGE:
        return TOO_HIGH
    if value <= -HUGE:
        return TOO_LOW
    if not scale.low <= value <= scale.high:
        return NOT_A_NUMBER
    return int((value - scale.low) / (scale.high - scale.low or 1) * (LEVELS - 1))


def _draw_swatch(pen: Pen, box: QRectF, kind: str) -> None:
    if kind == _WINNER:
        _draw_ring(pen.painter, box)
    elif kind == _UNREAD:
        pen.painter.fillRect(box, QColor(120, 124, 130, 215))
    else:
        pen.painter.fillRect(box, QBrush(QColor(pen.colours.edge), _PATTERNS[kind]))
        pen.painter.setPen(QColor(pen.colours.border))
        pen.painter.drawRect(box.adjusted(0, 0, -1, -1))


def _draw_legend(pen: Pen, room: QRectF, kinds: set[str]) -> None:
    font, top = pen.fonts.small, room.top()
    for kind, text in _LEGEND.items():
        if kind in kinds and top + font.line <= room.bottom() + 2:
            _draw_swatch(pen, QRectF(room.left(), round(top) + 1, font.line, font.line - 2), kind)
            box = QRectF(room.left() + font.line + 5, top, room.width() - font.line, font.line)
            pen.write(box, text, font, pen.colours.muted)
            top += font.line
