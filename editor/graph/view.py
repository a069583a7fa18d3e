"""What the mouse and the keyboard do in the graph."""

from enum import Enum, auto

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)
from PySide6.QtWidgets import QApplication, QWidget

from editor.folding import block_selection
from editor.graph.canvas import GraphCanvas
from editor.graph.drawing import edge_path
from editor.graph.navigation import NAVIGATION_KEYS, layer_for_key
from editor.session import Session
from editor.theme import theme
from params.net.wiring import Port

_EXTEND_SELECTION = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_TOGGLE_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class _Drag(Enum):
    """What a drag of the mouse does."""

    PAN = auto()
    RUBBER_BAND = auto()
    CONNECT = auto()


class GraphView(GraphCanvas):
    """The interactive graph. Clicks, drags and keys select layers, pan, or request a change to the net."""

    connection_requested = Signal(object, int)  # a top, and the layer that should read it
    layer_requested = Signal()  # a new layer on the selected edge or, with none, an unconnected one

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(session, parent)
        self._pointer = QPointF()
        self._drag: _Drag | None = None
        self._dragged_top: Port | None = None
        self._was_toggled = False  # the last click opened or folded a block
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    def paint_overlay(self, painter: QPainter) -> None:
        """The rubber band, the connection being dragged, and the ports of the current and hovered layers."""
        layout, accent, pointer = self.graph, QColor(theme().accent), self.to_scene(self._pointer)
        painter.setPen(QPen(accent, 1.6))
        if self._drag is _Drag.RUBBER_BAND and self.press_point:
            painter.setBrush(QColor(accent.red(), accent.green(), accent.blue(), 30))
            painter.drawRect(QRectF(self.to_scene(self.press_point), pointer).normalized())
        if self._drag is _Drag.CONNECT and self._dragged_top:
            source, slot = self._dragged_top
            port = layout.output_port(layout.node_of[source], slot)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPath(edge_path([port, (pointer.x(), pointer.y())]))
            if self.hovered is not None and layout.node_of[self.hovered] not in layout.block_of:
                target = QRectF(*layout.box(layout.node_of[self.hovered]))
                painter.drawRoundedRect(target.adjusted(-3, -3, 3, 3), 7, 7)
        painter.setBrush(QColor(theme().base))
        for layer in {self.hovered, self._session.current}:
            if layer is not None and layer in layout.node_of:
                node = layout.node_of[layer]
                for slot in range(layout.top_counts[node]):
                    painter.drawEllipse(QPointF(*layout.output_port(node, slot)), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.commit_requested.emit()
        point = self.press_point = self._pointer = event.position()
        self._drag = None
        self._dragged_top = (
            self.output_port_at(point) if event.button() == Qt.MouseButton.LeftButton else None
        )
        if event.button() == Qt.MouseButton.RightButton:
            if block := self.header_at(point):
                self._session.select(block_selection(block))
            elif self.layer_at(point) not in self._session.selection:
                self._click(point, extend=False)
            self.press_point = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        self._drag = self._drag or self._drag_started_by(event)
        if self._drag is _Drag.PAN:
            self.pan(point - self._pointer)
        elif self._drag is _Drag.CONNECT:  # scroll when the pointer leaves the view
            self.pan(QPointF(0, max(-point.y(), 0) + min(self.viewport().height() - point.y(), 0)))
        if self._drag or self.press_point is None:
            self._pointer = point
        port = None if self._drag else self.output_port_at(point)
        if self._drag is _Drag.PAN:
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        elif port or self._drag:
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        elif self.folded_block_at(point) or self.header_at(point):
            self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.ArrowCursor)
        hovered = port[0] if port else self.layer_at(point)
        if hovered != self.hovered or self._drag:
            self.hovered = hovered
            self.viewport().update()

    def _drag_started_by(self, move: QMouseEvent) -> _Drag | None:
        if self.press_point is None:
            return None
        if (move.position() - self.press_point).manhattanLength() < QApplication.startDragDistance():
            return None
        if self._dragged_top:
            return _Drag.CONNECT
        return _Drag.RUBBER_BAND if move.modifiers() & _EXTEND_SELECTION else _Drag.PAN

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, drag, top, layout = self.press_point, self._drag, self._dragged_top, self.graph
        self._drag = self._dragged_top = None
        if press is not None and drag is None and event.button() == Qt.MouseButton.LeftButton:
            extend = bool(event.modifiers() & _EXTEND_SELECTION)
            self._was_toggled = not extend and self._toggle_block_at(press)
            if not self._was_toggled:
                self._click(press, extend=extend)
        elif press is not None and drag is _Drag.RUBBER_BAND:
            area = QRectF(self.to_scene(press), self.to_scene(event.position())).normalized()
            self._session.select((*self._session.selection, *self.layers_in(area)))
        self.press_point = None
        if drag is _Drag.CONNECT and self.folded_block_at(event.position()):
            self._session.status_message.emit("Open the block, and connect to one of its layers.")
        elif drag is _Drag.CONNECT and (target := self.layer_at(event.position())) is not None:
            self.connection_requested.emit(top, layout.stacks[layout.node_of[target]][0])
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._was_toggled:  # its first click has moved the picture
            return
        if self.layer_at(event.position()) is None and event.button() == Qt.MouseButton.LeftButton:
            self._click(event.position(), extend=False)
            self.layer_requested.emit()

    def _toggle_block_at(self, point: QPointF) -> bool:
        """Open the folded block at a point, or fold the one whose header is there. Returns whether any is."""
        if block := self.folded_block_at(point):
            self.set_open(block, True)
        elif block := self.header_at(point):
            self.set_open(block, False)
        return block is not None

    def _click(self, point: QPointF, *, extend: bool) -> None:
        """Select the layer, block or edge at a point. With `extend`, toggle it in the selection."""
        layer, session = self.layer_at(point), self._session
        if layer is None:
            if not extend:
                session.select(())
                self.edge = self.edge_at(point)
        elif not extend:
            session.select(self.selection_for(layer))
        elif layer in session.selection:
            session.select(self._selection_without(layer))
        else:
            session.select((*session.selection, *self.selection_for(layer)))
        self.viewport().update()

    def _selection_without(self, layer: int) -> list[int]:
        dropped = set(self.selection_for(layer))
        return [other for other in self._session.selection if other not in dropped]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, session = Qt.Key(event.key()), self._session
        if key == Qt.Key.Key_Escape:
            if self.press_point is None:
                session.select(())
            self.press_point = self._drag = self._dragged_top = self.edge = None
            self.viewport().update()
        elif key in NAVIGATION_KEYS and self.graph.stacks:
            if (layer := layer_for_key(self.graph, session.current, key)) is not None:
                extend = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
                session.select(
                    (*(self._selection_without(layer) if extend else ()), *self.selection_for(layer))
                )
        elif key in _TOGGLE_KEYS and session.current is not None:
            if self.folding.can_open:
                self.folding.open_current()
            else:
                self.folding.fold_current()
        else:
            super().keyPressEvent(event)
