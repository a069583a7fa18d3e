"""Painting one node of the graph: a stack of layers, or a folded block."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from math import copysign

from msgspec import Struct
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from editor.font import LEFT, RIGHT
from editor.graph import marks
from editor.graph.fonts import PADDING, TYPE_GAP, Fonts
from editor.graph.heat import Heat
from editor.graph.layout import CAPTION_HEIGHT, LABEL_HEIGHT, TITLE_HEIGHT, GraphLayout
from editor.graph.marks import RADIUS
from editor.severities import worst_within
from editor.theme import Theme, family_colour
from params.net.blocks.block import Block, OutlineEntry
from params.net.captions import layer_caption
from params.net.costs import Costs, format_bytes, format_count
from params.net.diff.comparison import ChangeKind
from params.net.frozen import is_frozen
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.standard_sources import shape_texts
from params.net.wiring import Port
from params.schema.findings import Severity
from params.wording import counted

BLOCK_COLOUR = "#46627f"
_MAX_NODE_WIDTH = 380
_MEASURED_NAMES = 12
_FROZEN_MARK_WIDTH = 16
_MIN_TYPE_WIDTH = 30  # in less, nothing of a type can be told
TEXT_SCALE = 0.3  # below this no text can be read


class Decoration(Struct, frozen=True):
    """What is shown on a graph besides the net itself. Layers go by their indices."""

    severities: Mapping[int, Severity] = {}
    block_costs: Callable[[Block], Costs | None] = lambda block: None
    selection: Set[int] = frozenset()
    edge: Port | None = None  # the selected edge, as the bottom that it feeds
    changes: Mapping[int, ChangeKind] = {}


def needed_width(fonts: Fonts, snapshot: Snapshot, outline: Sequence[OutlineEntry]) -> int:
    """The width of node at which the names in sight are whole."""
    titles, layers, done = [], [], 0
    for block in (entry.block for entry in outline if not entry.is_open):
        titles.append((f"▸ {block.title}    ", "99 layers"))
        layers += snapshot.layers[done : block.layers.start]
        done = block.layers.stop
    return width_for(fonts, layers + snapshot.layers[done:], titles)


def width_for(fonts: Fonts, layers: Sequence[Layer], more_titles: Iterable[tuple[str, str]] = ()) -> int:
    lengths = [len(layer.parameter.name) for layer in layers]
    by_length = sorted(range(len(layers)), key=lengths.__getitem__, reverse=True)
    longest = [layers[index] for index in by_length[:_MEASURED_NAMES]]
    titles = [(layer.name, layer.type_name) for layer in longest]
    return min(round(fonts.node_width([*titles, *more_titles])) + 1, _MAX_NODE_WIDTH)


def blob_label(snapshot: Snapshot, layout: GraphLayout, node: int, slot: int) -> str:
    """The name of a node's top, unless it is that of one of the node's layers."""
    stack = layout.stacks[node]
    blob = snapshot.layers[stack[-1]].tops[slot]
    is_obvious = node in layout.block_of or any(snapshot.layers[layer].name == blob for layer in stack)
    return "" if is_obvious else blob


def bar_colour(layout: GraphLayout, heat: Heat | None, layer: int) -> str:
    if heat:
        return heat.colour(layer)
    return (
        BLOCK_COLOUR if layout.node_of[layer] in layout.block_of else family_colour(layout.layers[layer].type)
    )


class NodePainter(Struct, frozen=True):
    """Paints nodes with their labels, marks and headers. It lasts for one repaint."""

    painter: QPainter
    snapshot: Snapshot
    layout: GraphLayout
    fonts: Fonts
    colours: Theme
    decoration: Decoration
    heat: Heat | None
    with_text: bool

    def paint(self, node: int) -> None:
        if node in self.layout.block_of:
            self._paint_block(node)
        else:
            self._paint_stack(node)
        self._paint_tops(node)
        self._paint_marks(node)
        self._paint_headers(node)

    def _paint_stack(self, node: int) -> None:
        layout, snapshot = self.layout, self.snapshot
        stack, box = layout.stacks[node], QRectF(*layout.box(node))
        self._paint_card(box)
        for index in stack:
            layer, bar = snapshot.layers[index], self._paint_bar(index, box)
            if self.with_text:
                self._paint_title(
                    bar, layer.name, self._cost(index) or layer.type_name, is_frozen(snapshot, index)
                )
        if self.with_text and layout.caption_heights[node]:
            self._paint_caption(box, layer_caption(snapshot.layers[stack[0]]))

    def _paint_block(self, node: int) -> None:
        """A folded block, as the top card of a pile."""
        block, box = self.layout.block_of[node], QRectF(*self.layout.box(node))
        self._paint_card(box.translated(3, 3))
        self._paint_card(box)
        bar = self._paint_bar(block.output, box)
        if self.with_text:
            note = self._cost(block.output) or counted(block.layer_count(self.snapshot), "layer")
            title = f"▸ {block.title}"
            fits = (
                self.fonts.bold.width(title) + self.fonts.regular.width(note)
                <= bar.width() - 2 * PADDING - TYPE_GAP
            )
            self._paint_title(bar, title, note if fits else "", block.is_frozen(self.snapshot))
            self._paint_caption(box, _costs_caption(self.decoration.block_costs(block)) or block.description)

    def _cost(self, layer: int) -> str:
        return self.heat.text(layer) if self.heat else ""

    def _paint_card(self, box: QRectF) -> None:
        self.painter.setPen(QPen(QColor(self.colours.edge), 1))
        self.painter.setBrush(QColor(self.colours.base))
        self.painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        self.painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_bar(self, layer: int, box: QRectF) -> QRectF:
        """A layer's coloured title bar, rounded only at the corners of its node. Returns its place."""
        painter, bar = self.painter, QRectF(*self.layout.layer_box(layer)[:3], TITLE_HEIGHT)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(bar_colour(self.layout, self.heat, layer)))
        painter.drawRoundedRect(bar, RADIUS, RADIUS)
        top_inset = RADIUS if bar.top() == box.top() else 0
        bottom_inset = RADIUS if bar.bottom() == box.bottom() else 0
        painter.drawRect(bar.adjusted(0, top_inset, 0, -bottom_inset))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        return bar

    def _paint_title(self, bar: QRectF, name: str, note: str, frozen: bool) -> None:
        """The name gets the width that it needs, and the note, which is usually the type, the rest."""
        painter, bold, regular = self.painter, self.fonts.bold, self.fonts.regular
        place = bar.adjusted(PADDING, 0, -PADDING, 0)
        if frozen:
            marks.paint_snowflake(painter, QPointF(place.left() + 5, place.center().y()))
            place.adjust(_FROZEN_MARK_WIDTH, 0, 0, 0)
        font = bold if bold.width(name) <= place.width() else regular
        note_width = min(regular.width(note), place.width() - font.width(name) - TYPE_GAP)
        painter.setPen(QColor("white"))
        font.draw(painter, place, name)
        if note_width >= min(regular.width(note), _MIN_TYPE_WIDTH):
            painter.setPen(QColor(255, 255, 255, 215))
            place.adjust(place.width() - note_width, 0, 0, 0)
            regular.draw(painter, place, note, RIGHT, Qt.TextElideMode.ElideRight)

    def _paint_caption(self, box: QRectF, text: str) -> None:
        place = QRectF(box.left(), box.top() + TITLE_HEIGHT, box.width(), CAPTION_HEIGHT)
        self.painter.setPen(QColor(self.colours.muted))
        self.fonts.regular.draw(
            self.painter, place.adjusted(PADDING, 0, -PADDING, 0), text, elide=Qt.TextElideMode.ElideRight
        )

    def _paint_tops(self, node: int) -> None:
        """The start of each edge that leaves a node, with its label."""
        layout, painter = self.layout, self.painter
        shapes = shape_texts(self.snapshot, layout.stacks[node][-1], lambda outcome: outcome.tops)
        for slot, shape in enumerate(shapes[: layout.top_counts[node]]):
            x, y = layout.output_port(node, slot)
            painter.setPen(QPen(QColor(self.colours.edge), 1.3))
            painter.drawLine(QLineF(x, y, x, y + LABEL_HEIGHT - 5))
            if self.with_text and abs(layout.label_width(node, slot)) > 12:
                painter.setPen(QColor(self.colours.muted))
                others = len(layout.tops_read.get(node, set()) - {(layout.stacks[node][-1], 0)})
                self._paint_label(node, slot, f"{shape}  +{others}" if others else shape)

    def _paint_label(self, node: int, slot: int, shape: str) -> None:
        """A blob's name goes to the left of its edge if that side is free, or else in front of its shape."""
        layout, small = self.layout, self.fonts.small
        (x, y), room = layout.output_port(node, slot), layout.label_width(node, slot)
        place = QRectF(x + copysign(6, room), y + 3, room, LABEL_HEIGHT - 3).normalized()
        blob, left = blob_label(self.snapshot, layout, node, slot), layout.box(node)[0]
        if blob and layout.top_counts[node] == 1 and x - left >= layout.node_width / 2:
            small.draw(self.painter, QRectF(left - 8, place.top(), x - left + 2, place.height()), blob, RIGHT)
        elif blob:
            spare = place.width() - small.width(f"  {shape}") - 1
            shape = f"{small.elided(blob, Qt.TextElideMode.ElideMiddle, spare)}  {shape}".strip()
        small.draw(self.painter, place, shape, LEFT if room > 0 else RIGHT)

    def _paint_marks(self, node: int) -> None:
        """A folded block takes the marks of the layers that it hides."""
        layout, decoration = self.layout, self.decoration
        for layer in layout.stacks[node]:
            box = QRectF(*layout.layer_box(layer))
            if block := layout.block_of.get(node):
                severity = worst_within(block.layers, decoration.severities)
                kinds = {kind for each, kind in decoration.changes.items() if each in block.layers}
            else:
                severity = decoration.severities.get(layer)
                kinds = {decoration.changes[layer]} if layer in decoration.changes else set()
            if layer in decoration.selection:
                marks.paint_selected(self.painter, box, self.colours)
            if severity:
                marks.paint_severity(self.painter, box, self.colours, self.fonts.bold, severity)
            if kinds:
                marks.paint_changes(self.painter, box, self.colours, self.fonts.bold, kinds)

    def _paint_headers(self, node: int) -> None:
        for block, box in self.layout.header_boxes(node) if self.with_text else ():
            place, text = QRectF(*box), f"▾ {block.title}"
            place.setWidth(min(place.width(), self.fonts.regular.width(text) + 13))
            self._paint_card(place)
            self.painter.setPen(QColor(self.colours.text))
            self.fonts.regular.draw(self.painter, place.adjusted(6, 0, -5, 0), text)


def _costs_caption(costs: Costs | None) -> str:
    amounts = ((costs.parameters, "params"), (costs.multiply_adds, "MACs")) if costs else ()
    if parts := [f"{format_count(amount)} {unit}" for amount, unit in amounts if amount]:
        return " · ".join(parts)
    return f"{format_bytes(costs.memory)} of memory" if costs and costs.memory else ""
