"""The graph in the window: it mirrors the session and turns gestures into selections and requests."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPathStroker,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from editor.graph.drawing import Drawing, edge_path, worst_by_layer
from editor.graph.layout import GraphLayout
from editor.graph.zoomable_view import ZoomableView
from editor.markup import html, layer_tooltip
from editor.session import Session
from editor.theme import theme
from editor.widgets import paint_hint
from params.net.shapes import format_shape
from params.net.wiring import Port
from params.schema.schema import FileKind

_REACH = 7  # pixels within which an edge or an outlet is hit
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_READABLE_SCALE = 0.75


class GraphView(ZoomableView):
    connection_asked = Signal(object, int)  # a top, and the layer that should read it
    layer_asked = Signal()  # for the selected edge or, with none, a free one

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._drawing: Drawing | None = None
        self._drawn_names: list[str] = []
        self._anchor: int | None = None  # the current layer, as numbered in the drawing
        self.edge: Port | None = None  # the selected edge, as the bottom that it feeds
        self._hovered: int | None = None
        self._press: QPointF | None = None
        self._pointer = QPointF()
        self._gesture = ""
        self._painted = False
        self._dragged_top: Port | None = None
        self.setAccessibleName("Graph")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        session.loaded.connect(self._forget)
        session.changed.connect(self._refresh)
        session.selection_changed.connect(self._follow_selection)

    @property
    def graph(self) -> GraphLayout:
        """Laid out when first needed, so a hidden graph costs nothing."""
        self._lay_out()
        assert self._drawing is not None
        return self._drawing.layout

    def _lay_out(self) -> None:
        snapshot, old = self._session.snapshot, self._drawing
        if old and old.layout.fits(snapshot):
            return
        self._drawing = Drawing(snapshot)
        self.edge = self._hovered = None
        self.bounds = QRectF(*self._drawing.layout.bounds)
        names = [layer.parameter.name for layer in snapshot.layers]
        if old is None or not old.layout.stacks:
            self.go_to_start()
            self._painted = False
        else:
            self._keep_place(old.layout, self._drawing.layout, names)
        self._drawn_names, self._anchor = names, self._session.current

    def _keep_place(self, old: GraphLayout, new: GraphLayout, names: list[str]) -> None:
        """Hold still the layer that was current or, failing that, one that is in sight."""
        area = self.visible_area
        in_sight = [
            old.stacks[node][0]
            for row in old.rows_between(area.top(), area.bottom())
            for node in old.rows[row]
        ]
        by_name = {names[index]: index for index in new.node_of}
        for before in (self._anchor, *in_sight):
            if (
                before in old.node_of
                and before is not None
                and (after := by_name.get(self._drawn_names[before])) is not None
            ):
                self.place(
                    QPointF(*new.layer_box(after)[:2]), self.to_screen(QPointF(*old.layer_box(before)[:2]))
                )
                return
        self.pan(QPointF())

    def go_to_start(self) -> None:
        """Readable, at the net's input."""
        layout, width = self.graph, self.viewport().width()
        self.scale = max(min(1.0, width / self.bounds.width()), _READABLE_SCALE) if layout.stacks else 1.0
        whole = self.bounds.width() * self.scale <= width + 1
        self.place(
            QPointF(self.bounds.center().x() if whole or not layout.stacks else layout.centres[0], 0),
            QPointF(width / 2, 16),
        )

    def actual_size(self) -> None:
        current = self._session.current
        self.zoom(1 / self.scale)
        if current in self.graph.node_of and current is not None:
            self.bring_into_view(QRectF(*self.graph.layer_box(current)))

    def _forget(self) -> None:
        self._drawing = None

    def _refresh(self) -> None:
        if self.isVisible():
            self._lay_out()
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._drawing and not self._painted:  # the window is still finding its size
            self.go_to_start()
            self._follow_selection()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        if not self.isVisible():
            return
        layout, current = self.graph, self._session.current
        self._anchor = current
        if current is not None:
            self.edge = None
            if current in layout.node_of and not self._press:
                self.bring_into_view(QRectF(*layout.layer_box(current)))
        self.viewport().update()

    def screen_point(self, layer: int) -> QPoint:
        return self.to_screen(QRectF(*self.graph.layer_box(layer)).center()).toPoint()

    def paintEvent(self, event: QPaintEvent) -> None:
        session, colours, layout = self._session, theme(), self.graph
        assert self._drawing is not None
        self._painted = True
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours.base))
            painter.setTransform(self.transform)
            self._drawing.paint(
                painter,
                self.visible_area,
                session.snapshot,
                colours,
                worst_by_layer(session.problems),
                set(session.selection),
                self.edge,
            )
            self._paint_handles(painter)
        if not layout.stacks:
            paint_hint(self, self._hint())

    def _hint(self) -> str:
        snapshot = self._session.snapshot
        if snapshot.kind is not FileKind.NET:
            return f"A {snapshot.kind.value} has no graph. Edit it under Properties or Source."
        return (
            f"No layer is in phase {snapshot.state.phase.name}."
            if snapshot.layers
            else "This net is empty. Double-click here, or choose Add Layer."
        )

    def _paint_handles(self, painter: QPainter) -> None:
        layout, accent, pointer = self.graph, QColor(theme().accent), self.to_picture(self._pointer)
        painter.setPen(QPen(accent, 1.6))
        if self._gesture == "band" and self._press:
            painter.setBrush(QColor(accent.red(), accent.green(), accent.blue(), 30))
            painter.drawRect(QRectF(self.to_picture(self._press), pointer).normalized())
        if self._dragged_top and self._gesture:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPath(
                edge_path(
                    [
                        layout.outlet(layout.node_of[self._dragged_top[0]], self._dragged_top[1]),
                        (pointer.x(), pointer.y()),
                    ]
                )
            )
            if self._hovered is not None:
                painter.drawRoundedRect(
                    QRectF(*layout.box(layout.node_of[self._hovered])).adjusted(-3, -3, 3, 3), 7, 7
                )
        painter.setBrush(QColor(theme().base))
        for layer in {self._hovered, self._session.current}:
            if layer in layout.node_of and layer is not None:
                for slot in range(len(self._session.snapshot.layers[layer].tops)):
                    painter.drawEllipse(QPointF(*layout.outlet(layout.node_of[layer], slot)), 4, 4)

    def _layer_at(self, screen: QPointF) -> int | None:
        point = self.to_picture(screen)
        return self.graph.layer_at(point.x(), point.y())

    def _outlet_at(self, screen: QPointF) -> Port | None:
        point = self.to_picture(screen)
        return self.graph.outlet_at(point.x(), point.y(), _REACH) if self.scale > 0.3 else None

    def _edge_at(self, screen: QPointF) -> Port | None:
        layout, point, stroker = self.graph, self.to_picture(screen), QPainterPathStroker()
        stroker.setWidth(2 * _REACH)
        for node, slot in layout.edges_near(layout.rows_between(point.y(), point.y() + 1)):
            x, y = layout.inlet(node, slot)
            if stroker.createStroke(edge_path(layout.route(node, slot) or [(x, y - 9), (x, y)])).contains(
                point
            ):
                return layout.stacks[node][0], slot
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.commit_requested.emit()
        self._press = self._pointer = event.position()
        self._gesture = ""
        self._dragged_top = (
            self._outlet_at(self._press) if event.button() == Qt.MouseButton.LeftButton else None
        )
        if event.button() == Qt.MouseButton.RightButton:
            if self._layer_at(self._press) not in self._session.selection:
                self._click(self._press, adding=False)
            self._press = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if (
            self._press is not None
            and not self._gesture
            and (point - self._press).manhattanLength() >= QApplication.startDragDistance()
        ):
            self._gesture = (
                "connect" if self._dragged_top else "band" if event.modifiers() & _ADDING else "pan"
            )
        if self._gesture == "pan":
            self.pan(point - self._pointer)
        elif self._gesture == "connect":  # scroll when the pointer leaves the view
            self.pan(QPointF(0, max(-point.y(), 0) + min(self.viewport().height() - point.y(), 0)))
        if self._gesture or self._press is None:
            self._pointer = point
        outlet = None if self._gesture else self._outlet_at(point)
        hovered = outlet[0] if outlet else self._layer_at(point)
        shape = (
            Qt.CursorShape.ClosedHandCursor
            if self._gesture == "pan"
            else Qt.CursorShape.CrossCursor
            if outlet or self._gesture
            else Qt.CursorShape.ArrowCursor
        )
        self.viewport().setCursor(shape)
        if hovered != self._hovered or self._gesture:
            self._hovered = hovered
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, gesture, top, layout = self._press, self._gesture, self._dragged_top, self.graph
        self._gesture, self._dragged_top = "", None
        if press is not None and not gesture and event.button() == Qt.MouseButton.LeftButton:
            self._click(press, bool(event.modifiers() & _ADDING))
        elif press is not None and gesture == "band":
            band = QRectF(self.to_picture(press), self.to_picture(event.position())).normalized()
            nodes = (
                node for row in layout.rows_between(band.top(), band.bottom()) for node in layout.rows[row]
            )
            self._session.select(
                (
                    *self._session.selection,
                    *(
                        i
                        for node in nodes
                        for i in layout.stacks[node]
                        if band.intersects(QRectF(*layout.layer_box(i)))
                    ),
                )
            )
        self._press = None
        if gesture == "connect" and (target := self._layer_at(event.position())) is not None:
            self.connection_asked.emit(top, layout.stacks[layout.node_of[target]][0])
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._layer_at(event.position()) is None and event.button() == Qt.MouseButton.LeftButton:
            self._click(event.position(), adding=False)
            self.layer_asked.emit()

    def _click(self, point: QPointF, adding: bool) -> None:
        layer, selection = self._layer_at(point), self._session.selection
        if layer is None and not adding:
            self._session.select(())
            self.edge = self._edge_at(point)
        elif layer is not None:
            self._session.select(
                (layer,)
                if not adding
                else (i for i in selection if i != layer)
                if layer in selection
                else (*selection, layer)
            )
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, session = Qt.Key(event.key()), self._session
        if key == Qt.Key.Key_Escape:
            if self._press is None:
                session.select(())
            self._press, self._gesture, self._dragged_top, self.edge = None, "", None, None
            self.viewport().update()
        elif key in _WALKING_KEYS and self.graph.stacks:
            if (layer := self._neighbour(key)) is not None:
                session.select(
                    (*(i for i in session.selection if i != layer), layer)
                    if event.modifiers() & Qt.KeyboardModifier.ShiftModifier
                    else (layer,)
                )
        else:
            super().keyPressEvent(event)

    def _neighbour(self, key: Qt.Key) -> int | None:
        layout, current = self.graph, self._session.current
        if key == Qt.Key.Key_End:
            return layout.stacks[-1][-1]
        if current is None or current not in layout.node_of or key == Qt.Key.Key_Home:
            return layout.stacks[0][0]
        node = layout.node_of[current]
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            linked = (
                layout.wiring.parents(current)
                if key == Qt.Key.Key_Up
                else [i for i, _ in layout.wiring.readers.get(current, ())]
            )
            distance = {
                i: (
                    abs(layout.row_of[other] - layout.row_of[node]),
                    abs(layout.centres[other] - layout.centres[node]),
                )
                for i in linked
                for other in [layout.node_of[i]]
            }
            return min(linked, key=distance.__getitem__, default=None)
        side = 1 if key == Qt.Key.Key_Right else -1
        beside = [
            other
            for other in layout.rows[layout.row_of[node]]
            if (layout.centres[other] - layout.centres[node]) * side > 0
        ]
        return (
            layout.stacks[min(beside, key=lambda other: layout.centres[other] * side)][0] if beside else None
        )

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self._tooltip(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _tooltip(self, point: QPointF) -> str:
        snapshot = self._session.snapshot
        if (top := self._outlet_at(point)) and (outcome := snapshot.outcomes[top[0]]):
            return (
                f"<qt><b>{html(snapshot.layers[top[0]].tops[top[1]])}</b> "
                f"{format_shape(outcome.tops[top[1]])}<br>Drag to a layer to connect it.</qt>"
            )
        if (index := self._layer_at(point)) is not None:
            return layer_tooltip(snapshot, index, self._session.problems)
        if (edge := self._edge_at(point)) and (outcome := snapshot.outcomes[edge[0]]):
            return (
                f"<qt><b>{html(snapshot.layers[edge[0]].bottoms[edge[1]])}</b> "
                f"{format_shape(outcome.bottoms[edge[1]])}</qt>"
            )
        return ""


_WALKING_KEYS = (
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_Left,
    Qt.Key.Key_Right,
    Qt.Key.Key_Home,
    Qt.Key.Key_End,
)
