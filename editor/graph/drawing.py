"""Painting the graph, for the view and for exports alike."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from editor.graph.fonts import Fonts
from editor.graph.heat import Heat
from editor.graph.layout import GraphLayout, Point
from editor.graph.marks import CHANGE_MARKS
from editor.graph.node_painter import TEXT_SCALE, Decoration, NodePainter, bar_colour
from editor.theme import Theme
from params.net.snapshot import Snapshot

_BATCH_ROWS = 64
_MAX_EDGES_INTO_NODE = 48  # more cannot be told apart, so a sample stands for them
_OVERVIEW_SCALE = 0.14  # below this nodes are plain rectangles, painted in batches
_Batch = tuple[dict[str, list[QRectF]], list[QLineF]]


def edge_path(points: Sequence[Point]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for (x, y), (next_x, next_y) in pairwise(points):
        if x == next_x:
            path.lineTo(next_x, next_y)
        else:
            path.cubicTo(x, (y + next_y) / 2 + 2, next_x, (y + next_y) / 2 - 6, next_x, next_y)
    return path


class Drawing:
    """Paints the graph of a snapshot, and of any later one that has the same layout."""

    def __init__(self, layout: GraphLayout, fonts: Fonts) -> None:
        self.layout, self.fonts = layout, fonts
        self.heat: Heat | None = None  # the costs that colour the nodes; with none, their families do
        self._overview: list[_Batch] = []

    def colour_by(self, heat: Heat | None) -> None:
        self.heat, self._overview = heat, []

    def node_colour(self, node: int) -> str:
        return bar_colour(self.layout, self.heat, self.layout.stacks[node][0])

    def paint(
        self, painter: QPainter, area: QRectF, snapshot: Snapshot, colours: Theme, decoration: Decoration
    ) -> None:
        layout = self.layout
        rows = layout.rows_between(area.top(), area.bottom())
        if painter.transform().m11() < _OVERVIEW_SCALE:
            self._paint_overview(painter, rows, colours, decoration)
            return
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        nodes = layout.nodes_in(area.left(), area.top(), area.right(), area.bottom())
        with_text = painter.transform().m11() >= TEXT_SCALE
        node_painter = NodePainter(
            painter, snapshot, layout, self.fonts, colours, decoration, self.heat, with_text
        )
        self._paint_frames(painter, nodes, colours)
        selected = {layout.node_of[layer] for layer in decoration.selection if layer in layout.node_of}
        edges = [(self._touches(node, slot, selected), node, slot) for node, slot in self.edges(rows, nodes)]
        for is_marked, node, slot in sorted(edges):  # the marked ones last, since edges share their paths
            self._paint_edge(node_painter, node, slot, is_marked)
        for node in nodes:
            node_painter.paint(node)

    def edges(self, rows: range, nodes_in_sight: Iterable[int]) -> Iterator[tuple[int, int]]:
        """The bottoms to draw, as node and slot. Of a crowd, a sample and one from each node in sight."""
        in_sight = set(nodes_in_sight)
        for node in self.layout.readers_near(rows):
            inputs = self.layout.inputs[node]
            slots = set(range(0, len(inputs), len(inputs) // _MAX_EDGES_INTO_NODE + 1))
            if len(slots) < len(inputs):
                by_top = {top: slot for slot, top in enumerate(inputs) if top is None or top[0] in in_sight}
                slots.update(by_top.values(), [len(inputs) - 1])
            yield from ((node, slot) for slot in slots)

    def _touches(self, node: int, slot: int, nodes: Set[int]) -> bool:
        """Whether the edge into a bottom starts or ends at one of these nodes."""
        source = self.layout.inputs[node][slot]
        return source is not None and (node in nodes or source[0] in nodes)

    def _paint_edge(self, context: NodePainter, node: int, slot: int, marked: bool) -> None:
        layout, painter, colours = self.layout, context.painter, context.colours
        layer = layout.stacks[node][0]
        selected = context.decoration.edge == (layer, slot)
        colour = QColor(colours.edge if layout.inputs[node][slot] else colours.error)
        if selected or marked:
            colour = QColor(colours.accent)
        painter.setPen(QPen(colour, 2.6 if selected else 1.3))
        if points := layout.route(node, slot):
            painter.drawPath(edge_path(points))
            x, y = points[-1]
        else:
            x, y = layout.input_port(node, slot)
            painter.drawLine(QLineF(x, y - 9, x, y))
            if context.with_text and node not in layout.block_of and slot == len(layout.inputs[node]) - 1:
                place = QRectF(x + 6, y - 13, layout.node_width / 2 - 20, 13)
                self.fonts.small.draw(painter, place, context.snapshot.layers[layer].bottoms[slot])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([QPointF(x - 3.5, y - 5.5), QPointF(x + 3.5, y - 5.5), QPointF(x, y)]))
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_frames(self, painter: QPainter, nodes: list[int], colours: Theme) -> None:
        """A tint behind each open block that has a node in sight."""
        layers = [self.layout.stacks[node][0] for node in nodes]
        first, last = min(layers, default=0), max(layers, default=-1)
        tint = QColor(colours.edge)
        tint.setAlpha(30)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint)
        for entry in self.layout.outline:
            if entry.is_open and entry.block.layers.start <= last and first < entry.block.layers.stop:
                margin = 5 if entry.depth else 9
                frame = QRectF(*self.layout.frame(entry.block))
                painter.drawRoundedRect(frame.adjusted(-margin, -2, margin, 0 if entry.depth else 3), 8, 8)
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _overview_batches(self) -> list[_Batch]:
        """For each batch of rows: the nodes' rectangles by colour, and the edges as straight lines."""
        layout = self.layout
        batches: list[_Batch] = []
        for row, nodes in enumerate(layout.rows):
            if row % _BATCH_ROWS == 0:
                batches.append(({}, []))
            rects, lines = batches[-1]
            for node in nodes:
                rects.setdefault(self.node_colour(node), []).append(QRectF(*layout.box(node)))
                for slot in range(len(layout.inputs[node])):
                    points = layout.route(node, slot) or ()
                    lines += (
                        QLineF(*a, *b) for a, b in pairwise((*points[:1], *points[2:-1:2], *points[-2:]))
                    )
        return batches

    def _paint_overview(self, painter: QPainter, rows: range, colours: Theme, decoration: Decoration) -> None:
        layout = self.layout
        self._overview = self._overview or self._overview_batches()
        batches = self._overview[
            rows.start // _BATCH_ROWS : (rows.stop + layout.max_routed_span) // _BATCH_ROWS + 1
        ]
        painter.setPen(QPen(QColor(colours.edge), 0))
        for _, lines in batches:
            painter.drawLines(lines)
        for rects, _ in batches:
            for colour, boxes in rects.items():
                painter.setPen(QPen(QColor(colour), 0))  # keeps a patch visible however small it gets
                painter.setBrush(QColor(colour))
                painter.drawRects(boxes)
        margin = 3 / painter.transform().m11()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        flagged = {layer: CHANGE_MARKS[kind][1] for layer, kind in decoration.changes.items()}
        flagged |= {layer: colours.severity(severity) for layer, severity in decoration.severities.items()}
        flagged |= dict.fromkeys(decoration.selection, colours.accent)
        for layer, colour in flagged.items():
            if layer in layout.node_of:
                painter.setPen(QPen(QColor(colour), 0))
                painter.drawRect(QRectF(*layout.layer_box(layer)).adjusted(-margin, -margin, margin, margin))
