"""Painting the graph, for the view and for exports alike."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from math import copysign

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

from editor.graph.arrangement import NODE_WIDTH
from editor.graph.layout import CAPTION_HEIGHT, LABEL_HEIGHT, TITLE_HEIGHT, GraphLayout, Point
from editor.markup import plain
from editor.theme import Theme, family_colour
from params.net.captions import layer_caption
from params.net.checks.problems import Problem
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.schema.findings import Severity

_RADIUS = 5
_PADDING = 8
_KEPT_TEXTS = 2048
_SAMPLED_NAMES = 50
_RUN_ROWS = 64
_TEXT_SCALE = 0.3  # below this no text can be read
_OUTLINE_SCALE = 0.14  # below this nodes are mere patches, painted in batches
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


def worst_by_layer(problems: Iterable[Problem]) -> dict[int, Severity]:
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


class _Type:
    """One of the graph's fonts. Its size is in pixels, so that it scales with the picture."""

    def __init__(self, pixels: int, bold: bool = False) -> None:
        self.font = QFont(QGuiApplication.font())
        self.font.setPixelSize(pixels)
        self.font.setBold(bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        metrics = QFontMetricsF(self.font)
        # Measuring costs more than drawing, and each repaint shows mostly the same words.
        self.width = lru_cache(_KEPT_TEXTS)(lambda text: metrics.horizontalAdvance(plain(text)))
        self._fitted = lru_cache(_KEPT_TEXTS)(
            lambda text, cut, width: metrics.elidedText(plain(text), cut, width + 0.5)
        )

    def draw(
        self,
        painter: QPainter,
        place: QRectF,
        text: str,
        align: Qt.AlignmentFlag = _LEFT,
        cut: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
    ) -> None:
        painter.setFont(self.font)
        painter.drawText(place, align, self._fitted(text, cut, place.width()))


class Drawing:
    """Lays a snapshot out, and paints any later one that the layout still fits."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.layout = GraphLayout(snapshot)
        self._bold, self._plain, self._small = _Type(12, bold=True), _Type(11), _Type(10)
        # Names are bold, unless this net's are so long that many would be cut.
        sample = snapshot.layers[:: len(snapshot.layers) // _SAMPLED_NAMES + 1]
        cramped = sum(
            self._bold.width(layer.name) + self._plain.width(layer.type_name) > NODE_WIDTH - 3 * _PADDING
            for layer in sample
        )
        self._name_type = self._plain if 5 * cramped > len(sample) else self._bold

    def paint(
        self,
        painter: QPainter,
        area: QRectF,
        snapshot: Snapshot,
        colours: Theme,
        marks: dict[int, Severity],
        selection: Container[int] = (),
        edge: Port | None = None,
    ) -> None:
        layout, scale = self.layout, painter.transform().m11()
        rows = layout.rows_between(area.top(), area.bottom())
        if scale < _OUTLINE_SCALE:
            self._paint_overview(painter, rows, colours, marks, selection)
            return
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for node, slot in layout.edges_near(rows):
            self._paint_edge(
                painter, snapshot, node, slot, colours, edge == (layout.stacks[node][0], slot), scale
            )
        for node in (node for row in rows for node in layout.rows[row]):
            if area.left() - NODE_WIDTH < layout.centres[node] < area.right() + NODE_WIDTH:
                self._paint_node(painter, snapshot, node, colours, scale >= _TEXT_SCALE)
                for layer in layout.stacks[node]:
                    self._paint_state(
                        painter,
                        QRectF(*layout.layer_box(layer)),
                        colours,
                        marks.get(layer),
                        layer in selection,
                    )

    def _paint_edge(
        self,
        painter: QPainter,
        snapshot: Snapshot,
        node: int,
        slot: int,
        colours: Theme,
        chosen: bool,
        scale: float,
    ) -> None:
        layer = self.layout.stacks[node][0]
        missing = (snapshot.wiring.sources[layer] or ())[slot] is None
        colour = QColor(colours.accent if chosen else colours.error if missing else colours.edge)
        painter.setPen(QPen(colour, 2.6 if chosen else 1.3))
        if points := self.layout.route(node, slot):
            painter.drawPath(edge_path(points))
            x, y = points[-1]
        else:
            x, y = self.layout.inlet(node, slot)
            painter.drawLine(QLineF(x, y - 9, x, y))
            if scale >= _TEXT_SCALE and slot == len(snapshot.layers[layer].bottoms) - 1:
                self._small.draw(
                    painter,
                    QRectF(x + 6, y - 13, NODE_WIDTH / 2 - 20, 13),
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
                self._paint_title(
                    painter, title.adjusted(_PADDING, 0, -_PADDING, 0), layer.name, layer.type_name
                )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if with_text and layout.captioned[node]:
            painter.setPen(QColor(colours.muted))
            place = QRectF(
                box.left() + _PADDING, box.top() + TITLE_HEIGHT, NODE_WIDTH - 2 * _PADDING, CAPTION_HEIGHT
            )
            self._plain.draw(
                painter, place, layer_caption(snapshot.layers[stack[0]]), cut=Qt.TextElideMode.ElideRight
            )
        outcome = snapshot.outcomes[stack[-1]]
        for slot, shape in enumerate(outcome.tops if outcome else ()):
            x, y = layout.outlet(node, slot)
            painter.setPen(QPen(QColor(colours.edge), 1.3))
            painter.drawLine(QLineF(x, y, x, y + LABEL_HEIGHT - 5))
            if with_text and abs(room := layout.label_room(node, slot)) > 12:
                painter.setPen(QColor(colours.muted))
                place = QRectF(x + copysign(6, room), y + 2, room, LABEL_HEIGHT - 3).normalized()
                self._small.draw(painter, place, format_shape(shape), _LEFT if room > 0 else _RIGHT)

    @staticmethod
    def _paint_bar(painter: QPainter, bar: QRectF, box: QRectF, colour: str) -> None:
        """Round only where it meets a corner of its node."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(bar, _RADIUS, _RADIUS)
        painter.drawRect(
            bar.adjusted(0, _RADIUS * (bar.top() == box.top()), 0, -_RADIUS * (bar.bottom() == box.bottom()))
        )

    def _paint_title(self, painter: QPainter, place: QRectF, name: str, kind: str) -> None:
        """The name has first claim on the room, but the type keeps enough to be told."""
        wanted = self._plain.width(kind)
        name_type = self._name_type
        kind_width = min(wanted, max(place.width() - name_type.width(name) - 6, 42))
        painter.setPen(QColor("white"))
        name_type.draw(painter, place.adjusted(0, 0, -kind_width - 5, 0), name)
        painter.setPen(QColor(255, 255, 255, 215))
        self._plain.draw(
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

    @cached_property
    def _overview(self) -> list[tuple[dict[str, list[QRectF]], list[QLineF]]]:
        """Patches by colour, and straight edges, for each run of rows."""
        layout = self.layout
        runs: list[tuple[dict[str, list[QRectF]], list[QLineF]]] = []
        for row, nodes in enumerate(layout.rows):
            if row % _RUN_ROWS == 0:
                runs.append(({}, []))
            patches, lines = runs[-1]
            for node in nodes:
                head = layout.stacks[node][0]
                patches.setdefault(family_colour(layout.types[head]), []).append(QRectF(*layout.box(node)))
                for slot in range(len(layout.wiring.sources[head] or ())):
                    points = layout.route(node, slot) or ()
                    lines += (
                        QLineF(*a, *b) for a, b in pairwise((*points[:1], *points[2:-1:2], *points[-2:]))
                    )
        return runs

    def _paint_overview(
        self,
        painter: QPainter,
        rows: range,
        colours: Theme,
        marks: dict[int, Severity],
        selection: Container[int],
    ) -> None:
        layout = self.layout
        runs = self._overview[rows.start // _RUN_ROWS : (rows.stop + layout.longest_route) // _RUN_ROWS + 1]
        painter.setPen(QPen(QColor(colours.edge), 0))
        for _, lines in runs:
            painter.drawLines(lines)
        for patches, _ in runs:
            for colour, boxes in patches.items():
                painter.setPen(QPen(QColor(colour), 0))  # keeps a patch visible however small it gets
                painter.setBrush(QColor(colour))
                painter.drawRects(boxes)
        reach = 3 / painter.transform().m11()
        painter.setBrush(Qt.BrushStyle.NoBrush)
        flagged = {layer: colours.severity(severity) for layer, severity in marks.items()}
        flagged |= {layer: colours.accent for layer in layout.node_of if layer in selection}
        for layer, colour in flagged.items():
            if layer in layout.node_of:
                painter.setPen(QPen(QColor(colour), 0))
                painter.drawRect(QRectF(*layout.layer_box(layer)).adjusted(-reach, -reach, reach, reach))
