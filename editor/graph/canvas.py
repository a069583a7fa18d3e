"""Showing the graph in the window. What the mouse and the keyboard do to it is in `view`."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QPainter,
    QPainterPathStroker,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from editor.graph.column_layout import ColumnLayout
from editor.graph.drawing import Drawing, edge_path, severity_by_layer
from editor.graph.layout import MARGIN, GraphLayout
from editor.graph.thumbnails import Thumbnails
from editor.graph.zoomable_view import ZoomableView
from editor.markup import html, layer_tooltip
from editor.session import Session
from editor.theme import theme
from editor.widgets import paint_hint
from params.net.diff.comparison import ChangeKind
from params.net.shapes import format_shape
from params.net.wiring import Port
from params.schema.schema import FileKind

_HIT_RADIUS = 7  # pixels within which an edge or a port is hit
_MIN_PORT_SCALE = 0.3  # zoomed out further, ports are too small to aim at
_READABLE_SCALE = 0.75
_BRANCHES_WIDTH = 480  # in a narrower view branches cannot stand side by side, so all nodes form one column
_THUMBNAILS_WIDTH = 200  # a narrower view has no room for thumbnails
_THUMBNAILS_SCALE = 0.4  # zoomed out further, they are too small to be worth computing
_COLUMN_MARGIN = 7


class GraphCanvas(ZoomableView):
    """Paints the session's net, scrolls to follow the selection, and tells what is at a point."""

    painted = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._drawing: Drawing | None = None
        self._drawn_names: list[str] = []
        self._anchor: int | None = None  # the current layer, as numbered in the drawing
        self._painted = False
        self.thumbnails = Thumbnails()
        self._wants_thumbnails = False
        self.changes: Mapping[int, ChangeKind] = {}
        self.edge: Port | None = None  # the selected edge, as the bottom that it feeds
        self.hovered: int | None = None
        self.press_point: QPointF | None = (
            None  # while a button is held, the view does not follow the selection
        )
        self.setAccessibleName("Graph")
        session.loaded.connect(self._discard_layout)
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
        width = self.viewport().width()
        kind = ColumnLayout if width < _BRANCHES_WIDTH else GraphLayout
        with_thumbnails = self._wants_thumbnails and width >= _THUMBNAILS_WIDTH
        same_form = old and type(old.layout) is kind and old.layout.with_thumbnails == with_thumbnails
        if old and same_form and old.layout.is_valid_for(snapshot):
            return
        self._drawing = Drawing(snapshot, kind(snapshot, with_thumbnails))
        self.edge = self.hovered = None
        self.bounds = QRectF(*self._drawing.layout.bounds)
        names = [layer.parameter.name for layer in snapshot.layers]
        if old is None or not old.layout.stacks:
            self.scroll_to_input()
            self._painted = False
        else:
            self._keep_scroll_position(old.layout, self._drawing.layout, names)
            if not same_form:
                self._fit_width()
        self._drawn_names, self._anchor = names, self._session.current

    def _keep_scroll_position(self, old: GraphLayout, new: GraphLayout, names: list[str]) -> None:
        """Scroll so that the current layer, or else a visible one, stays where it was on screen."""
        area = self.visible_area
        visible = [
            old.stacks[node][0]
            for row in old.rows_between(area.top(), area.bottom())
            for node in old.rows[row]
        ]
        by_name = {names[index]: index for index in new.node_of}
        for before in (self._anchor, *visible):
            if before is None or before not in old.node_of:
                continue
            if (after := by_name.get(self._drawn_names[before])) is not None:
                on_screen = self.to_screen(QPointF(*old.layer_box(before)[:2]))
                self.scroll_point_to(QPointF(*new.layer_box(after)[:2]), on_screen)
                return
        self.pan(QPointF())

    def scroll_to_input(self) -> None:
        """Show the net's input at a readable scale."""
        self._fit_width()
        self.scroll_point_to(QPointF(), QPointF(self.origin.x(), 16))

    def _fit_width(self) -> None:
        """Take the scale, and the sideways position, at which the rows in view read best."""
        layout, size = self.graph, self.viewport().size()
        top = self.visible_area.top()
        margin = _COLUMN_MARGIN if layout.is_single_column else MARGIN
        needed = layout.right - layout.left + 2 * margin
        self.scale = max(min(1.0, size.width() / needed), _READABLE_SCALE) if layout.stacks else 1.0
        if needed * self.scale <= size.width() + 1 or not layout.stacks:
            x = (layout.left + layout.right) / 2
        elif layout.is_single_column:  # the outer lanes are cut off, not the nodes
            x = layout.right + margin - size.width() / self.scale / 2
        else:
            x = layout.centres[0]
        self.scroll_point_to(QPointF(x, top), QPointF(size.width() / 2, 0))

    @property
    def wants_thumbnails(self) -> bool:
        return self._wants_thumbnails

    def show_thumbnails(self, shown: bool) -> None:
        """Keep room beside each node for the pictures in `thumbnails`, if the view is wide enough."""
        self._wants_thumbnails = shown
        self._refresh()

    def show_changes(self, changes: Mapping[int, ChangeKind]) -> None:
        """Mark layers, by their indices in the session's snapshot, as added, renamed or changed."""
        self.changes = changes
        self.viewport().update()

    def thumbnails_in_view(self) -> list[int]:
        """The layers whose outputs the thumbnails in sight stand for, from the top down."""
        return [self.graph.stacks[node][-1] for node in self._nodes_with_thumbnails()]

    def _nodes_with_thumbnails(self) -> list[int]:
        if not self.isVisible() or not self.graph.with_thumbnails or self.scale < _THUMBNAILS_SCALE:
            return []
        layout, area = self.graph, self.visible_area
        nodes = layout.nodes_in(area.left(), area.top(), area.right(), area.bottom())
        return [node for node in nodes if area.intersects(QRectF(*layout.thumbnail_box(node)))]

    def actual_size(self) -> None:
        current = self._session.current
        self.zoom(1 / self.scale)
        if current in self.graph.node_of and current is not None:
            self.ensure_visible(QRectF(*self.graph.layer_box(current)))

    def _discard_layout(self) -> None:
        self._drawing = None

    def _refresh(self) -> None:
        if self.isVisible():
            self._lay_out()
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._drawing is None or not self.isVisible():
            return
        before = self._drawing.layout
        if not self._painted:  # the window is still finding its size
            self.scroll_to_input()
            self._follow_selection()
        elif self.graph is not before:
            self._follow_selection()
        elif before.is_single_column and event.size().width() != event.oldSize().width():
            self._fit_width()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._painted:
            self.scroll_to_input()
        self._follow_selection()

    def _follow_selection(self) -> None:
        if not self.isVisible():
            return
        layout, current = self.graph, self._session.current
        self._anchor = current
        if current is not None:
            self.edge = None
            if current in layout.node_of and not self.press_point:
                self.ensure_visible(QRectF(*layout.layer_box(current)))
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
                severity_by_layer(session.problems),
                set(session.selection),
                self.edge,
                self.changes,
            )
            for node in self._nodes_with_thumbnails():
                self.thumbnails.paint(painter, QRectF(*layout.thumbnail_box(node)), layout.stacks[node][-1])
            self.paint_overlay(painter)
        if not layout.stacks:
            paint_hint(self, self._hint())
        self.painted.emit()

    def _hint(self) -> str:
        snapshot = self._session.snapshot
        if snapshot.kind is not FileKind.NET:
            return f"A {snapshot.kind.value} has no graph. Edit it under Properties or Source."
        if snapshot.layers:
            return f"No layer is in phase {snapshot.state.phase.name}."
        return "This net is empty. Double-click here, or choose Add Layer."

    def paint_overlay(self, painter: QPainter) -> None:
        """Paint over the graph, in scene coordinates. For subclasses."""

    def layer_at(self, screen: QPointF) -> int | None:
        point = self.to_scene(screen)
        return self.graph.layer_at(point.x(), point.y())

    def output_port_at(self, screen: QPointF) -> Port | None:
        point = self.to_scene(screen)
        return (
            self.graph.output_port_at(point.x(), point.y(), _HIT_RADIUS)
            if self.scale > _MIN_PORT_SCALE
            else None
        )

    def edge_at(self, screen: QPointF) -> Port | None:
        layout, point, stroker = self.graph, self.to_scene(screen), QPainterPathStroker()
        stroker.setWidth(2 * _HIT_RADIUS)
        for node, slot in layout.edges_near(layout.rows_between(point.y(), point.y() + 1)):
            x, y = layout.input_port(node, slot)
            path = edge_path(layout.route(node, slot) or [(x, y - 9), (x, y)])
            if stroker.createStroke(path).contains(point):
                return layout.stacks[node][0], slot
        return None

    def layers_in(self, area: QRectF) -> list[int]:
        """The layers that a rectangle of the scene touches."""
        layout = self.graph
        nodes = (node for row in layout.rows_between(area.top(), area.bottom()) for node in layout.rows[row])
        layers = (layer for node in nodes for layer in layout.stacks[node])
        return [layer for layer in layers if area.intersects(QRectF(*layout.layer_box(layer)))]

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self._tooltip(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _tooltip(self, point: QPointF) -> str:
        snapshot = self._session.snapshot
        if (top := self.output_port_at(point)) and (outcome := snapshot.outcomes[top[0]]):
            return (
                f"<qt><b>{html(snapshot.layers[top[0]].tops[top[1]])}</b> "
                f"{format_shape(outcome.tops[top[1]])}<br>Drag to a layer to connect it.</qt>"
            )
        if (index := self.layer_at(point)) is not None:
            return layer_tooltip(snapshot, index, self._session.problems)
        if (edge := self.edge_at(point)) and (outcome := snapshot.outcomes[edge[0]]):
            return (
                f"<qt><b>{html(snapshot.layers[edge[0]].bottoms[edge[1]])}</b> "
                f"{format_shape(outcome.bottoms[edge[1]])}</qt>"
            )
        return ""
