"""Showing the graph in the window. What the mouse and the keyboard do to it is in `view`."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QHideEvent,
    QPainter,
    QPainterPathStroker,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from editor.folding import HUGE_NET, Folding, block_selection
from editor.graph.column_layout import ColumnLayout
from editor.graph.drawing import Drawing, edge_path
from editor.graph.fonts import Fonts
from editor.graph.heat import Heat
from editor.graph.layout import MARGIN, THUMBNAIL_SIZE, GraphLayout
from editor.graph.minimap import Minimap
from editor.graph.node_painter import Decoration, needed_width, width_for
from editor.graph.thumbnails import Thumbnails
from editor.graph.zoomable_view import ZoomableView
from editor.markup import html, layer_tooltip
from editor.outline_tooltip import block_tooltip
from editor.session import Selection, Session
from editor.severities import severity_by_layer
from editor.theme import theme
from editor.widgets import paint_hint
from params.net.alignment import aligned
from params.net.blocks.block import Block, OutlineEntry
from params.net.diff.comparison import ChangeKind
from params.net.layer_index import differing_span
from params.net.measures import Measure
from params.net.snapshot import Snapshot
from params.net.standard_sources import shape_texts
from params.net.wiring import Port
from params.schema.schema import FileKind

_HIT_RADIUS = 7  # pixels within which an edge or a port is hit
_MIN_PORT_SCALE = 0.3  # zoomed out further, ports are too small to aim at
_READABLE_SCALE = 0.75
_FOLDED_SCALE = 0.7  # a folded net shrinks this far to show more of itself
_NEARLY_WHOLE_SCALE = 0.5  # unless it would have to go below this to show whole
_MIN_OPENED_SCALE = 0.62
_BRANCHES_WIDTH = 480  # in a narrower view branches cannot stand side by side, so all nodes form one column
_THUMBNAILS_WIDTH = 200  # a narrower view has no room for thumbnails
_THUMBNAILS_SCALE = 0.4  # zoomed out further, they are too small to be worth computing
_COLUMN_MARGIN = 7
_COLUMN_SCALE = 0.85  # a column shrinks this far to make room for long names
_LANES_ROOM = 24


class GraphCanvas(ZoomableView):
    """Paints the session's net, scrolls to follow the selection, and tells what is at a point."""

    painted = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._drawing: Drawing | None = None
        self.folding = Folding.of(session)
        self.measure: Measure | None = None  # the cost that colours the nodes
        self.minimap = Minimap(self, lambda: self.drawing)
        self._fonts = Fonts()
        self._drawn = session.snapshot  # the last that the drawing was checked against
        self._needed_width = 0  # of a node, for the names in the drawing
        self._anchor: int | None = None  # the current layer, as numbered in the drawing
        self._painted = False
        self._fitted_scale = 1.0
        self.thumbnails = Thumbnails()
        self._wants_thumbnails = False
        self.changes: Mapping[int, ChangeKind] = {}
        self.edge: Port | None = None  # the selected edge, as the bottom that it feeds
        self.hovered: int | None = None
        # While a button is held, the view does not follow the selection.
        self.press_point: QPointF | None = None
        self.setAccessibleName("Graph")
        session.loaded.connect(self._discard_layout)
        session.changed.connect(self._refresh)
        self.folding.changed.connect(self._refresh)
        session.selection_changed.connect(self._follow_selection)

    @property
    def drawing(self) -> Drawing:
        """Laid out when first needed, so a hidden graph costs nothing."""
        self._lay_out()
        assert self._drawing is not None
        return self._drawing

    @property
    def graph(self) -> GraphLayout:
        return self.drawing.layout

    def _lay_out(self) -> None:
        snapshot, before, outline = self._session.snapshot, self._drawn, self.folding.outline
        old, width = self._drawing.layout if self._drawing else None, self.viewport().width()
        kind = ColumnLayout if width < _BRANCHES_WIDTH else GraphLayout
        with_thumbnails = self._wants_thumbnails and width >= _THUMBNAILS_WIDTH
        same_form = old is not None and type(old) is kind and old.with_thumbnails == with_thumbnails
        same_net = old is not None and old.outline is outline and old.is_valid_for(snapshot)
        self._drawn = snapshot
        if not (same_net or (old and _shows_the_same_names(old, snapshot, outline))):
            self._needed_width = needed_width(self._fonts, snapshot, outline)
        elif snapshot is not before:
            edited = [snapshot.layers[index] for index in aligned(before.contents, snapshot.contents).added]
            self._needed_width = max(self._needed_width, width_for(self._fonts, edited))
        node_width = self._node_width(kind, with_thumbnails)
        if old and same_form and same_net and old.node_width == node_width:
            return
        new = kind(snapshot, with_thumbnails, outline, node_width)
        self._drawing = Drawing(new, self._fonts)
        self.edge = self.hovered = None
        self.bounds = QRectF(*new.bounds)
        if old is None or not old.stacks:
            self.scroll_to_input()
            self._painted = False
        else:
            self._keep_scroll_position(old, new, before)
            if not same_form or (new.is_single_column and self._is_fitted):
                self._fit_width()
        self._anchor = self._session.current

    def _node_width(self, kind: type[GraphLayout], with_thumbnails: bool) -> int:
        """As wide as the names need. A single column gets no wider than its view allows."""
        width = self._needed_width
        if kind.is_single_column:
            beside = 2 * _COLUMN_MARGIN + _LANES_ROOM + (THUMBNAIL_SIZE if with_thumbnails else 0)
            width = min(width, int(self.viewport().width() / _COLUMN_SCALE - beside) // 8 * 8)
        return max(width, kind.min_node_width)

    def _keep_scroll_position(self, old: GraphLayout, new: GraphLayout, drawn: Snapshot) -> None:
        """Scroll so that the current layer, or else a visible one, stays where it was on screen."""
        area, by_name = self.visible_area, self._drawn.contents.layer_index.by_name
        nodes = (node for row in old.rows_between(area.top(), area.bottom()) for node in old.rows[row])
        for before in (self._anchor, *(old.layers_of(node)[0] for node in nodes)):
            if before is None or before not in old.node_of:
                continue
            namesakes = (
                index for index in by_name.get(drawn.layers[before].name, ()) if index in new.node_of
            )
            after = min(((abs(index - before), index) for index in namesakes), default=None)
            if after is not None:
                on_screen = self.to_screen(QRectF(*old.layer_box(before)[:3], 0).center())
                self.scroll_point_to(QRectF(*new.layer_box(after[1])[:3], 0).center(), on_screen)
                return
        self.pan(QPointF())

    def scroll_to_input(self) -> None:
        """Show the net's input at a readable scale. A folded net shrinks a little, if it then fits."""
        self._fit_width()
        self.scroll_point_to(QPointF(), QPointF(self.origin.x(), 12))

    @property
    def _is_fitted(self) -> bool:
        """Whether the user has left the scale as it was chosen."""
        return self.scale == self._fitted_scale

    def _fit_width(self) -> None:
        """Take the scale, and the sideways position, at which the rows in view read best."""
        layout, size = self.graph, self.viewport().size()
        top = self.visible_area.top()
        margin = _COLUMN_MARGIN if layout.is_single_column else MARGIN
        needed = layout.right - layout.left + 2 * margin
        self.scale = max(min(1.0, size.width() / needed), _READABLE_SCALE) if layout.stacks else 1.0
        if layout.block_of and (whole := (size.height() - 14) / layout.row_tops[-1]) >= _NEARLY_WHOLE_SCALE:
            self.scale = min(self.scale, max(whole, _FOLDED_SCALE))
        self._fitted_scale = self.scale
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

    def colour_by(self, measure: Measure | None) -> None:
        self.measure = measure
        self.viewport().update()

    def set_open(self, block: Block, is_open: bool) -> None:
        """Open or fold a block, keeping its start where it is on screen."""
        self._anchor = next(layer for layer in block.layers if layer in self.graph.node_of)
        self.folding.set_open(block, is_open)
        layout = self.graph
        self._show_block(QRectF(*(layout.frame(block) if is_open else layout.layer_box(block.output))))

    def _show_block(self, box: QRectF) -> None:
        """Scroll so that as much of a block shows as can. Unless the user has zoomed, fit its width too."""
        frame, width = box.adjusted(-12, -8, 12, 8), self.viewport().width()
        if not self.graph.is_single_column:
            top = self.to_screen(frame.topLeft()).y()
            if self._is_fitted:
                self._fit_width()
                self.scale = self._fitted_scale = min(
                    max(width / frame.width(), _MIN_OPENED_SCALE), self.scale
                )
            self.scroll_point_to(QPointF(frame.center().x(), frame.top()), QPointF(width / 2, top))
        area = self.visible_area
        hidden_below = max(frame.bottom() - area.bottom(), 0)
        self.pan(QPointF(0, -min(hidden_below, frame.top() - area.top()) * self.scale))

    def show_readably(self, layer: int) -> None:
        """Bring a layer to the middle of the view, zooming in if its name would be too small to read."""
        if self.scale < _FOLDED_SCALE:
            self.scale = 1.0
            if self.graph.is_single_column:
                self._fit_width()
        centre = QRectF(*self.graph.layer_box(layer)).center()
        if self.graph.is_single_column:
            centre.setX(self.visible_area.center().x())
        self.scroll_point_to(centre, QRectF(self.viewport().rect()).center())

    def shown_layers(self) -> list[int]:
        """The layers that are in the net, and all those of a folded block, which goes as a whole."""
        folded = (layer for block in self.folding.folded for layer in block.layers)
        return sorted({*self._session.snapshot.wiring.active, *folded})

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

    def hideEvent(self, event: QHideEvent) -> None:
        self.edge = None  # a hidden graph follows neither edits nor the selection, so it would go stale

    def _follow_selection(self) -> None:
        if not self.isVisible():
            return
        layout, current = self.graph, self._session.current
        self._anchor = current
        if current is not None:
            self.edge = None
            if current in layout.node_of and not self.press_point:
                box = QRectF(*layout.layer_box(current))
                self.ensure_visible(box)
                on_screen, corner = self.transform.mapRect(box), QRectF(self.minimap.geometry())
                if self.minimap.isVisible() and corner.intersects(on_screen):
                    self.pan(QPointF(0, corner.top() - on_screen.bottom() - 8))
        self.viewport().update()

    def screen_point(self, layer: int) -> QPoint:
        return self.to_screen(QRectF(*self.graph.layer_box(layer)).center()).toPoint()

    def paintEvent(self, event: QPaintEvent) -> None:
        session, colours, drawing = self._session, theme(), self.drawing
        layout = drawing.layout
        self._painted = True
        self._update_heat(drawing)
        decoration = Decoration(
            severity_by_layer(session.problems),
            self.folding.costs,
            set(session.selection),
            self.edge,
            self.changes,
        )
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours.base))
            painter.setTransform(self.transform)
            drawing.paint(painter, self.visible_area, session.snapshot, colours, decoration)
            for node in self._nodes_with_thumbnails():
                box = QRectF(*layout.thumbnail_box(node))
                self.thumbnails.paint(painter, box, layout.stacks[node][-1], self._fonts.small)
            self.paint_overlay(painter)
            if drawing.heat:
                painter.resetTransform()
                drawing.heat.paint_legend(
                    painter, QRectF(self.viewport().rect()), colours, self._fonts.regular
                )
        self.minimap.current = session.current
        self.minimap.follow_view()
        if not layout.stacks:
            paint_hint(self, self._hint())
        self.painted.emit()

    def _update_heat(self, drawing: Drawing) -> None:
        heat = drawing.heat
        if self.measure is None:
            if heat:
                drawing.colour_by(None)
        elif not heat or heat.measure is not self.measure or heat.costs is not self.folding.layer_costs:
            drawing.colour_by(Heat(self.measure, self.folding.layer_costs, drawing.layout))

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

    def folded_block_at(self, screen: QPointF) -> Block | None:
        layer = self.layer_at(screen)
        return None if layer is None else self.graph.block_of.get(self.graph.node_of[layer])

    def header_at(self, screen: QPointF) -> Block | None:
        """The open block whose header is at a point."""
        point = self.to_scene(screen)
        return self.graph.header_at(point.x(), point.y())

    def output_port_at(self, screen: QPointF) -> Port | None:
        point = self.to_scene(screen)
        port = self.graph.output_port_at(point.x(), point.y(), _HIT_RADIUS)
        is_real = port and self._session.snapshot.layers[port[0]].tops  # a block may end in a layer with none
        return port if is_real and self.scale > _MIN_PORT_SCALE else None

    def edge_at(self, screen: QPointF) -> Port | None:
        layout, point, stroker = self.graph, self.to_scene(screen), QPainterPathStroker()
        stroker.setWidth(2 * _HIT_RADIUS)
        area = self.visible_area
        nodes = layout.nodes_in(area.left(), area.top(), area.right(), area.bottom())
        for node, slot in self.drawing.edges(layout.rows_between(point.y(), point.y() + 1), nodes):
            if node in layout.block_of:  # it stands for bottoms that cannot be seen
                continue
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
        touched = (layer for layer in layers if area.intersects(QRectF(*layout.layer_box(layer))))
        return [each for layer in touched for each in self.selection_for(layer)]

    def selection_for(self, layer: int) -> Selection:
        """What choosing a layer in the graph selects: itself, or the whole block that hides it."""
        block = self.graph.block_of.get(self.graph.node_of[layer])
        return block_selection(block) if block else (layer,)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self._tooltip(QPointF(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def _tooltip(self, point: QPointF) -> str:
        snapshot = self._session.snapshot
        if (top := self.output_port_at(point)) and snapshot.outcomes[top[0]]:
            shape = shape_texts(snapshot, top[0], lambda outcome: outcome.tops)[top[1]]
            return (
                f"<qt><b>{html(snapshot.layers[top[0]].tops[top[1]])}</b> "
                f"{shape}<br>Drag to a layer to connect it.</qt>"
            )
        if block := self.folded_block_at(point):
            return block_tooltip(self._session, block, "Click to open it. Ctrl+click selects it whole.")
        if block := self.header_at(point):
            return block_tooltip(self._session, block, "Click to fold it.")
        if (index := self.layer_at(point)) is not None:
            return layer_tooltip(snapshot, index, self._session.problems)
        if (edge := self.edge_at(point)) and snapshot.outcomes[edge[0]]:
            shape = shape_texts(snapshot, edge[0], lambda outcome: outcome.bottoms)[edge[1]]
            return f"<qt><b>{html(snapshot.layers[edge[0]].bottoms[edge[1]])}</b> {shape}</qt>"
        return ""


def _shows_the_same_names(old: GraphLayout, snapshot: Snapshot, outline: Sequence[OutlineEntry]) -> bool:
    """Whether a huge net has all its layers in sight, as before, and has lost only a few."""
    if len(snapshot.layers) <= HUGE_NET or old.block_of or not all(entry.is_open for entry in outline):
        return False
    start, old_end, _ = differing_span(old.layers, snapshot.layers)
    return old_end - start < len(old.layers) // 100
