"""Painting the graph, for the view and for exports alike."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import copysign, cos, radians, sin

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
)

from editor.graph.layout import CAPTION_HEIGHT, LABEL_HEIGHT, TITLE_HEIGHT, GraphLayout, Point
from editor.markup import plain
from editor.theme import Theme, family_colour
from params.net.captions import layer_caption
from params.net.checks.problems import Problem
from params.net.diff.comparison import ChangeKind
from params.net.frozen import is_frozen
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.schema.findings import Severity

_RADIUS = 5
_PADDING = 8
_FROZEN_MARK_WIDTH = 16
_MIN_TYPE_WIDTH = 30  # in less, nothing of a type can be told
_TEXT_CACHE_SIZE = 2048
_SAMPLED_NAMES = 50
_BATCH_ROWS = 64
_TEXT_SCALE = 0.3  # below this no text can be read
_OVERVIEW_SCALE = 0.14  # below this nodes are plain rectangles, painted in batches
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
_CHANGE_MARKS = {  # a sign and a colour, so that neither has to tell the kind alone
    ChangeKind.ADDED: ("+", "#1a9c4b"),
    ChangeKind.REMOVED: ("−", "#cf2e2e"),
    ChangeKind.RENAMED: ("→", "#9a5cf0"),
    ChangeKind.CHANGED: ("Δ", "#e07b00"),
}


def severity_by_layer(problems: Iterable[Problem]) -> dict[int, Severity]:
    """The highest severity among each layer's errors and warnings."""
    worst: dict[int, Severity] = {}
    for problem in problems:
        if (
            problem.layer is not None
            and problem.severity is not Severity.NOTE
            and worst.get(problem.layer) is not Severity.ERROR
        ):
            worst[problem.layer] = problem.severity
    return worst


def edge_path(points: Sequence[Point]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for (x, y), (next_x, next_y) in pairwise(points):
        if x == next_x:
            path.lineTo(next_x, next_y)
        else:
            path.cubicTo(x, (y + next_y) / 2 + 2, next_x, (y + next_y) / 2 - 6, next_x, next_y)
    return path


def _paint_snowflake(painter: QPainter, centre: QPointF) -> None:
    """The mark of a frozen layer. It is drawn, since not every font has the character."""

    def step(length: float, degrees: int) -> QPointF:
        return QPointF(sin(radians(degrees)), cos(radians(degrees))) * length

    lines = []
    for angle in range(0, 360, 60):
        fork = centre + step(3.6, angle)
        lines.append(QLineF(centre, centre + step(6.5, angle)))
        lines += (QLineF(fork, fork + step(2.3, angle + turn)) for turn in (-55, 55))
    painter.setPen(QPen(QColor("white"), 0.9))
    painter.drawLines(lines)


class _Font:
    """One of the graph's fonts. Its size is in pixels, so that it scales with the picture."""

    def __init__(self, pixels: int, bold: bool = False) -> None:
        self.font = QFont(QGuiApplication.font())
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        metrics = QFontMetricsF(self.font)
        # Measuring costs more than drawing, and each repaint shows mostly the same words.
        self.width = lru_cache(_TEXT_CACHE_SIZE)(lambda text: metrics.horizontalAdvance(plain(text)))
        self._elided = lru_cache(_TEXT_CACHE_SIZE)(
            lambda text, elide, width: metrics.elidedText(plain(text), elide, width + 0.5)
        )

    def draw(
        self,
        painter: QPainter,
        place: QRectF,
        text: str,
        align: Qt.AlignmentFlag = _LEFT,
        elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
    ) -> None:
        painter.setFont(self.font)
        painter.drawText(place, align, self._elided(text, elide, place.width()))


class Drawing:
    """Paints the graph of a snapshot, and of any later one that has the same layout."""

    def __init__(self, snapshot: Snapshot, layout: GraphLayout | None = None) -> None:
        self.layout = layout or GraphLayout(snapshot)
        self._bold, self._regular, self._small = _Font(12, bold=True), _Font(11), _Font(10)
        # Names are bold, unless this net's are so long that many would be cut.
        sample = snapshot.layers[:: len(snapshot.layers) // _SAMPLED_NAMES + 1]
        room = self.layout.node_width - 3 * _PADDING
        too_long = sum(
            self._bold.width(layer.name) + self._regular.width(layer.type_name) > room for layer in sample
        )
        self._name_font = self._regular if 5 * too_long > len(sample) else self._bold

    def paint(
        self,
        painter: QPainter,
        area: QRectF,
        snapshot: Snapshot,
        colours: Theme,
        severities: dict[int, Severity],
        selection: Container[int] = (),
        edge: Port | None = None,
        changes: Mapping[int, ChangeKind] | None = None,
    ) -> None:
        layout, scale = self.layout, painter.transform().m11()
        rows = layout.rows_between(area.top(), area.bottom())
        if scale < _OVERVIEW_SCALE:
            self._paint_overview(painter, rows, colours, severities, selection)
            return
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        edges = [(self._touches(node, slot, selection), node, slot) for node, slot in layout.edges_near(rows)]
        for is_marked, node, slot in sorted(edges):  # the marked ones last, since edges share their paths
            is_selected = edge == (layout.stacks[node][0], slot)
            self._paint_edge(painter, snapshot, node, slot, colours, is_selected, is_marked, scale)
        for node in layout.nodes_in(area.left(), area.top(), area.right(), area.bottom()):
            self._paint_node(painter, snapshot, node, colours, scale >= _TEXT_SCALE)
            for layer in layout.stacks[node]:
                box = QRectF(*layout.layer_box(layer))
                self._paint_state(painter, box, colours, severities.get(layer), layer in selection)
                if changes and layer in changes:
                    self._paint_change(painter, box, colours, changes[layer])

    def _touches(self, node: int, slot: int, layers: Container[int]) -> bool:
        """Whether the edge into a bottom starts or ends at the node of one of these layers."""
        layout = self.layout
        source = (layout.wiring.sources[layout.stacks[node][0]] or ())[slot]
        if source is None:
            return False
        ends = (*layout.stacks[node], *layout.stacks[layout.node_of[source[0]]])
        return any(layer in layers for layer in ends)

    def _paint_edge(
        self,
        painter: QPainter,
        snapshot: Snapshot,
        node: int,
        slot: int,
        colours: Theme,
        selected: bool,
        marked: bool,
        scale: float,
    ) -> None:
        layer = self.layout.stacks[node][0]
        missing = (snapshot.wiring.sources[layer] or ())[slot] is None
        colour = QColor(colours.error if missing else colours.edge)
        if selected or marked:
            colour = QColor(colours.accent)
        painter.setPen(QPen(colour, 2.6 if selected else 1.3))
        if points := self.layout.route(node, slot):
            painter.drawPath(edge_path(points))
            x, y = points[-1]
        else:
            x, y = self.layout.input_port(node, slot)
            painter.drawLine(QLineF(x, y - 9, x, y))
            if scale >= _TEXT_SCALE and slot == len(snapshot.layers[layer].bottoms) - 1:
                self._small.draw(
                    painter,
                    QRectF(x + 6, y - 13, self.layout.node_width / 2 - 20, 13),
                    snapshot.layers[layer].bottoms[slot],
                )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawPolygon(QPolygonF([QPointF(x - 3.5, y - 5.5), QPointF(x + 3.5, y - 5.5), QPointF(x, y)]))
        painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_node(
        self, painter: QPainter, snapshot: Snapshot, node: int, colours: Theme, with_text: bool
    ) -> None:
        layout = self.layout
        stack, box = layout.stacks[node], QRectF(*layout.box(node))
        painter.setPen(QPen(QColor(colours.edge), 1))
        painter.setBrush(QColor(colours.base))
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
        for index in stack:
            layer = snapshot.layers[index]
            title = QRectF(*layout.layer_box(index)[:3], TITLE_HEIGHT)
            self._paint_bar(painter, title, box, family_colour(layer.type))
            if with_text:
                title.adjust(_PADDING, 0, -_PADDING, 0)
                if is_frozen(snapshot, index):
                    _paint_snowflake(painter, QPointF(title.left() + 5, title.center().y()))
                    title.adjust(_FROZEN_MARK_WIDTH, 0, 0, 0)
                self._paint_title(painter, title, layer.name, layer.type_name)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if with_text and layout.caption_heights[node]:
            painter.setPen(QColor(colours.muted))
            place = QRectF(
                box.left() + _PADDING,
                box.top() + TITLE_HEIGHT,
                self.layout.node_width - 2 * _PADDING,
                CAPTION_HEIGHT,
            )
            self._regular.draw(
                painter, place, layer_caption(snapshot.layers[stack[0]]), elide=Qt.TextElideMode.ElideRight
            )
        outcome = snapshot.outcomes[stack[-1]]
        for slot, shape in enumerate(outcome.tops if outcome else ()):
            x, y = layout.output_port(node, slot)
            painter.setPen(QPen(QColor(colours.edge), 1.3))
            painter.drawLine(QLineF(x, y, x, y + LABEL_HEIGHT - 5))
            if with_text and abs(room := layout.label_width(node, slot)) > 12:
                painter.setPen(QColor(colours.muted))
                place = QRectF(x + copysign(6, room), y + 2, room, LABEL_HEIGHT - 3).normalized()
                self._small.draw(painter, place, format_shape(shape), _LEFT if room > 0 else _RIGHT)

    @staticmethod
    def _paint_bar(painter: QPainter, bar: QRectF, box: QRectF, colour: str) -> None:
        """A layer's coloured title bar, rounded only at the corners of its node."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(bar, _RADIUS, _RADIUS)
        top_inset = _RADIUS if bar.top() == box.top() else 0
        bottom_inset = _RADIUS if bar.bottom() == box.bottom() else 0
        painter.drawRect(bar.adjusted(0, top_inset, 0, -bottom_inset))

    def _paint_title(self, painter: QPainter, place: QRectF, name: str, kind: str) -> None:
        """The name gets the width that it needs, and the type the rest. The colour tells the family."""
        rest = place.width() - self._name_font.width(name) - 6
        kind_width = min(self._regular.width(kind), rest)
        painter.setPen(QColor("white"))
        self._name_font.draw(painter, place, name)
        if kind_width < min(self._regular.width(kind), _MIN_TYPE_WIDTH):
            return
        painter.setPen(QColor(255, 255, 255, 215))
        self._regular.draw(
            painter,
            place.adjusted(place.width() - kind_width, 0, 0, 0),
            kind,
            _RIGHT,
            Qt.TextElideMode.ElideRight,
        )

    def _paint_state(
        self, painter: QPainter, box: QRectF, colours: Theme, severity: Severity | None, selected: bool
    ) -> None:
        if selected:
            painter.setPen(QPen(QColor(colours.base), 4.5))
            painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), _RADIUS, _RADIUS)
            painter.setPen(QPen(QColor(colours.accent), 2.6))
            painter.drawRoundedRect(box.adjusted(-2, -2, 2, 2), _RADIUS + 1, _RADIUS + 1)
        if severity:
            badge = QRectF(box.left() - 10, box.top() + 4, 16, 16)
            painter.setPen(QPen(QColor(colours.base), 1.5))
            painter.setBrush(QColor(colours.severity(severity)))
            painter.drawEllipse(badge)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            self._bold.draw(painter, badge, "!", Qt.AlignmentFlag.AlignCenter)

    def _paint_change(self, painter: QPainter, box: QRectF, colours: Theme, kind: ChangeKind) -> None:
        sign, colour = _CHANGE_MARKS[kind]
        badge = QRectF(box.right() - 6, box.top() + 4, 16, 16)
        painter.setPen(QPen(QColor(colours.base), 1.5))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(badge, 4, 4)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor("white"))
        self._bold.draw(painter, badge, sign, Qt.AlignmentFlag.AlignCenter)

    @cached_property
    def _overview(self) -> list[tuple[dict[str, list[QRectF]], list[QLineF]]]:
        """For each batch of rows: the nodes' rectangles by colour, and the edges as straight lines."""
        layout = self.layout
        batches: list[tuple[dict[str, list[QRectF]], list[QLineF]]] = []
        for row, nodes in enumerate(layout.rows):
            if row % _BATCH_ROWS == 0:
                batches.append(({}, []))
            rects, lines = batches[-1]
            for node in nodes:
                head = layout.stacks[node][0]
                rects.setdefault(family_colour(layout.types[head]), []).append(QRectF(*layout.box(node)))
                for slot in range(len(layout.wiring.sources[head] or ())):
                    points = layout.route(node, slot) or ()
                    lines += (
                        QLineF(*a, *b) for a, b in pairwise((*points[:1], *points[2:-1:2], *points[-2:]))
                    )
        return batches

    def _paint_overview(
        self,
        painter: QPainter,
        rows: range,
        colours: Theme,
        severities: dict[int, Severity],
        selection: Container[int],
    ) -> None:
        layout = self.layout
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
        flagged = {layer: colours.severity(severity) for layer, severity in severities.items()}
        flagged |= {layer: colours.accent for layer in layout.node_of if layer in selection}
        for layer, colour in flagged.items():
            if layer in layout.node_of:
                painter.setPen(QPen(QColor(colour), 0))
                painter.drawRect(QRectF(*layout.layer_box(layer)).adjusted(-margin, -margin, margin, margin))
