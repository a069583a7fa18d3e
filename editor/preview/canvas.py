"""The widget that shows a preview, and takes pointing, zooming and panning."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from compute.preview.cards import HeatMap, Preview, Role, Tiles
from editor.font import CENTRE
from editor.markup import plain, tooltip
from editor.preview.card_painter import ChooseChannel, Hotspot, PlacedCard, ViewState, painter_for
from editor.preview.drawing import (
    caption_box,
    caption_of,
    draw_caption,
    draw_message,
    draw_preview,
    is_caption_cut,
    lay_out,
)
from editor.preview.pen import Fonts, Pen
from editor.preview.zoom import Zoom
from editor.theme import theme

_BADGE = "Updating…"
# The badge waits this long, so that a quick result causes no extra repaint.
_STALE_AFTER_MS = 40
_DIM_AFTER_MS = 300
_ZOOM_STEP = 1.4
_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}
_ZOOM_KEYS = {
    Qt.Key.Key_Plus: _ZOOM_STEP,
    Qt.Key.Key_Equal: _ZOOM_STEP,
    Qt.Key.Key_Minus: 1 / _ZOOM_STEP,
    Qt.Key.Key_0: 1e-9,  # all the way out
}
_PAGES = {Qt.Key.Key_PageUp: -1, Qt.Key.Key_PageDown: 1}


class PreviewCanvas(QWidget):
    """Draws a preview's cards, and reports the cell or channel that the user chooses in them."""

    pointed = Signal(tuple)  # the middle of an output cell, as fractions down and across
    channel_stepped = Signal(int)
    activated = Signal(object)  # the action of a hotspot that was clicked
    painted = Signal()  # once for each new preview or hint

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview picture")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.preview = Preview()
        self.hint = ""
        self.stale = False
        self.zoom = Zoom()
        self.playing = False  # something else moves the cell, so the pointer does not
        self._fonts = Fonts(self.font())
        self._placed: list[PlacedCard] | None = None
        self._landmarks: dict[Role, QWidget] = {}
        self._whole_caption = False
        self._unpainted = False
        self._dimmed = False
        self._keyboard_focus = False
        self._pointer: QPointF | None = None  # only while it is over a card that follows it
        self._cell: tuple[int, int] | None = None  # the latest asked for, which may not be on show yet
        self._drag: tuple[QPointF, QRectF] | None = None
        self._stale_timer = QTimer(self, singleShot=True, interval=_STALE_AFTER_MS)
        self._stale_timer.timeout.connect(self._show_badge)
        self._dim_timer = QTimer(self, singleShot=True, interval=_DIM_AFTER_MS)
        self._dim_timer.timeout.connect(self._dim)

    def sizeHint(self) -> QSize:
        return QSize(740, 600)

    def show_preview(self, preview: Preview, *, hint: str = "") -> None:
        self.preview, self.hint = preview, hint
        self.stale = self._dimmed = False
        self._unpainted = True
        self._stale_timer.stop()
        self._dim_timer.stop()
        self.setAccessibleDescription(plain(hint or preview.fault or _spoken(preview)))
        self._lay_out_again()

    def mark_stale(self) -> None:
        if not self.stale:
            self.stale = True
            self._stale_timer.start()
            self._dim_timer.start()

    def forget_cell(self) -> None:
        self._cell = None

    def _show_badge(self) -> None:
        self.update(self._badge_box().toAlignedRect())

    def _dim(self) -> None:
        self._dimmed = True
        self.update()

    def cards(self) -> list[PlacedCard]:
        if self._placed is None:
            self._placed = lay_out(self.preview, QRectF(self.rect()), self._fonts, self._caption_box())
        return self._placed

    def _caption_box(self) -> QRectF:
        return caption_box(self.preview, QRectF(self.rect()), self._fonts, whole=self._whole_caption)

    def _lay_out_again(self) -> None:
        self._placed = None
        for role, landmark in self._landmarks.items():
            body = next((placed.body for placed in self.cards() if placed.card.role is role), None)
            landmark.setVisible(body is not None)
            if body is not None:
                landmark.setGeometry(body.toRect().translated(self.pos()))
                landmark.setAccessibleDescription(
                    plain(". ".join(filter(None, self.preview.card(role).spoken())))
                )
        self.update()

    def add_landmarks(self, pane: QWidget) -> None:
        """Give the two large pictures unseen widgets in the parent, for screen readers to find."""
        for role in (Role.INPUT, Role.OUTPUT):
            self._landmarks[role] = landmark = QWidget(pane)
            landmark.setAccessibleName(role.value)
            landmark.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            landmark.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, colours = QRectF(self.rect()), theme()
        view = ViewState(self.zoom, self.preview.view_options, self.playing, self._pointer)
        with QPainter(self) as painter:
            pen = Pen(painter, self._fonts, colours)
            painter.fillRect(area, QColor(colours.base))
            exposed = [placed for placed in self.cards() if placed.frame.bottom() + 4 > event.rect().top()]
            draw_preview(pen, area, self.preview, exposed, view)
            draw_caption(pen, self._caption_box(), self.preview)
            if self.hint:
                draw_message(pen, area, self.hint, colours.muted)
            if self.hasFocus() and self._keyboard_focus:
                painter.setPen(QPen(QColor(colours.accent), 1))
                painter.drawRect(area.adjusted(0, 0, -1, -1))
            if self.stale and not self.hint:
                self._draw_stale(pen, area)
        if self._unpainted:
            self._unpainted = False
            self.painted.emit()

    def _draw_stale(self, pen: Pen, area: QRectF) -> None:
        if self._dimmed:
            pen.veil(area, 170)
        badge = self._badge_box()
        pen.painter.fillRect(badge, QColor(pen.colours.warning))
        pen.write(badge, _BADGE, self._fonts.small, pen.colours.base, CENTRE)

    def _badge_box(self) -> QRectF:
        badge = self._caption_box()
        badge.setTop(badge.bottom() - self._fonts.small.line)
        badge.setLeft(badge.right() - self._fonts.small.width(_BADGE) - 14)
        return badge

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FontChange:
            self._fonts = Fonts(self.font())
            self._lay_out_again()
        elif event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._lay_out_again()
        elif isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            tip = self._tip_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(tip) if tip else "", self)
            return True
        elif event.type() == QEvent.Type.FocusIn:
            self._keyboard_focus = not self.underMouse()
        elif event.type() == QEvent.Type.Leave:
            self._follow_pointer(None)
        return super().event(event)

    def _follow_pointer(self, point: QPointF | None) -> None:
        bodies = (placed.body for placed in self.cards() if painter_for(placed.card).follows_pointer)
        if point is not None and not any(body.contains(point) for body in bodies):
            point = None
        if point is not None or self._pointer is not None:
            self._pointer = point
            self.update()

    def _map_at(self, point: QPointF) -> PlacedCard | None:
        maps = (placed for placed in self.cards() if painter_for(placed.card).is_zoomable)
        return next((placed for placed in maps if placed.body.contains(point)), None)

    def _hotspot_at(self, point: QPointF) -> Hotspot | None:
        for placed in self.cards():
            if placed.frame.contains(point):
                spots = painter_for(placed.card).hotspots(placed, placed.card, self._fonts)
                return next((spot for spot in spots if spot.box.contains(point)), None)
        return None

    def point_at(self, row: int, column: int) -> None:
        """Choose a cell of the output, and pan to it if it is out of view."""
        if card := self._output():
            self._set_zoom(self.zoom.showing(*self._point(card, row, column)))

    def step_cell(self, cells: int) -> None:
        """Move through the output in reading order. After the last cell comes the first."""
        if (card := self._output()) and card.window:
            (rows, columns), (row, column) = card.cells, self._cell or card.window[:2]
            self.point_at(*divmod((row * columns + column + cells) % (rows * columns), columns))

    def _output(self) -> HeatMap | None:
        return next(
            (card for card in self.preview.cards if isinstance(card, HeatMap) and card.is_selectable), None
        )

    def _set_zoom(self, zoom: Zoom) -> None:
        self.zoom = zoom
        self.update()

    def _point(self, card: HeatMap, row: int, column: int) -> tuple[float, float]:
        rows, columns = card.cells
        cell = min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)
        middle = (cell[0] + 0.5) / rows, (cell[1] + 0.5) / columns
        if cell != self._cell:
            self._cell = cell
            self.pointed.emit(middle)
        return middle

    def _cell_at(self, placed: PlacedCard, card: HeatMap, point: QPointF) -> tuple[int, int]:
        down, across = self.zoom.fraction_at(placed.body, point)
        return int(down * card.cells[0]), int(across * card.cells[1])

    def _point_on(self, placed: PlacedCard, card: HeatMap, point: QPointF) -> None:
        """Choose the output's cell that lies at this place of any map."""
        down, across = self.zoom.fraction_at(placed.body, point)
        output = self._output()
        if output and card.grid:
            places = zip((down, across), card.cells, card.grid.first, card.grid.stride, strict=True)
            self._point(
                output, *(round((part * size - first) / stride) for part, size, first, stride in places)
            )
        else:
            target = output or card
            self._point(target, int(down * target.cells[0]), int(across * target.cells[1]))

    def _is_on_caption(self, point: QPointF) -> bool:
        """Whether a click here would open or close the rest of the caption."""
        box = self._caption_box()
        return box.contains(point) and (self._whole_caption or is_caption_cut(self.preview, box, self._fonts))

    def _tip_at(self, point: QPointF) -> str:
        if spot := self._hotspot_at(point):
            return spot.tip
        if self._caption_box().contains(point):
            return caption_of(self.preview)
        placed = next((placed for placed in self.cards() if placed.frame.contains(point)), None)
        if placed is None or placed.body.contains(point):
            return ""
        return " · ".join(
            filter(None, (f"{placed.card.title} {placed.card.detail}", *placed.card.footers[:1]))
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self._follow_pointer(point)
        if self._drag and event.buttons() & Qt.MouseButton.LeftButton:
            start, body = self._drag
            shift, self._drag = (start - point) * self.zoom.span, (point, body)
            self._set_zoom(self.zoom.moved(shift.y() / body.height(), shift.x() / body.width()))
            return
        placed = self._map_at(point)
        card = placed.card if placed and isinstance(placed.card, HeatMap) else None
        if placed and card and not card.tiles and card.role is not Role.DETAIL:
            self.setCursor(Qt.CursorShape.CrossCursor)
            if not self.playing:
                self._point_on(placed, card, point)
        elif (card and card.is_selectable) or self._hotspot_at(point) or self._is_on_caption(point):
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.unsetCursor()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self._drag = event.position(), None
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if spot := self._hotspot_at(point):
            self.activated.emit(spot.action)
        elif self._is_on_caption(point):
            self._whole_caption = not self._whole_caption
            self._lay_out_again()
        elif placed := self._map_at(point):
            self._drag = point, placed.body
            if isinstance(card := placed.card, HeatMap) and card.is_selectable and (tiles := card.tiles):
                row, column = self._cell_at(placed, card, point)
                self._choose_tile(tiles, row // tiles.height * tiles.across + column // tiles.width)

    def _choose_tile(self, tiles: Tiles, index: int) -> None:
        if 0 <= index < tiles.count:
            self.activated.emit(ChooseChannel(tiles.channels[index]))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._hotspot_at(event.position()):
            self.mousePressEvent(event)
        else:
            self._set_zoom(Zoom())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if placed := self._map_at(event.position()):
            factor = _ZOOM_STEP ** (event.angleDelta().y() / 120)
            self._set_zoom(self.zoom.scaled(factor, *self.zoom.fraction_at(placed.body, event.position())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, card = Qt.Key(event.key()), self._output()
        if key in _ARROWS and card and card.tiles:
            down, across = _ARROWS[key]
            here = card.tiles.channels.index(min(self.preview.view_options.channel, card.tiles.count - 1))
            self._choose_tile(card.tiles, here + down * card.tiles.across + across)
        elif key in _ARROWS and card and card.window:
            (down, across), (row, column) = _ARROWS[key], self._cell or card.window[:2]
            self.point_at(row + down, column + across)
        elif key in _ZOOM_KEYS:
            self._set_zoom(self.zoom.scaled(_ZOOM_KEYS[key], *self.preview.view_options.cell))
        elif key in _PAGES:
            self.channel_stepped.emit(_PAGES[key])
        else:
            super().keyPressEvent(event)


def _spoken(preview: Preview) -> str:
    parts = [part for card in preview.cards for part in card.spoken()]
    return ". ".join(filter(None, (*parts, *preview.notes)))
