"""The graph's geometry: layers stacked into nodes, nodes in rows, and the routes of the edges.

Nodes and their labels lie within their row's band and edges bend only between bands, so no edge
runs through a node. Nothing here depends on a value, so changing one never moves the picture.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress, pairwise, repeat
from operator import add, gt, is_not

from msgspec import Struct

from editor.graph.arrangement import Link, arrange
from params.net.blocks.block import Block, OutlineEntry
from params.net.captions import has_caption
from params.net.layer import Layer
from params.net.layer_index import changed_indices
from params.net.shape_context import LayerInference
from params.net.snapshot import Snapshot
from params.net.wiring import Port

TITLE_HEIGHT = 24
CAPTION_HEIGHT = 21
LABEL_HEIGHT = 19
HEADER_HEIGHT = 21  # of an open block
MAX_ROUTED_SPAN = 64  # rows; a longer edge is drawn as two named stubs
_MISSING_INPUT_GAP = 30  # so that a node that lacks an input does not seem to read the one above
_MAX_DUMMY_VERTICES = 40_000
MARGIN = 40
THUMBNAIL_SIZE = 52
_THUMBNAIL_GAP = 10
Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, width and height
Output = tuple[int, int]  # a node, and which of its tops


class _Form(Struct, frozen=True, gc=False):
    """All that a layer's place depends on, apart from its wiring."""

    can_join: bool  # it works in place on its only bottom
    is_source: bool
    top_count: int
    caption_height: int


def _form_of(layer: Layer, _: LayerInference | None) -> _Form:
    kind = layer.type
    return _Form(
        len(layer.bottoms) == 1 and layer.tops == layer.bottoms,
        not layer.bottoms and (kind is None or kind.bottoms[0] == 0),
        len(layer.tops),
        CAPTION_HEIGHT if kind and has_caption(kind) else 0,
    )


class GraphLayout:
    """Where each node, port and edge of one snapshot's graph lies, in scene coordinates.

    A node is a layer together with the in-place layers that follow it. Nodes are numbered in file order, and
    `node_of` maps a layer's index to its node. A slot is the position of a blob among a layer's tops or
    bottoms.

    A folded block is one node too. Its stack holds only its output layer, it has one top, and one bottom for
    each top that it reads from outside. An open block has a header above its first node.
    """

    min_node_width = 200
    is_single_column = False
    _straight_gap = 10  # between two rows, if no edge bends there
    _input_pitch = 28

    def __init__(
        self,
        snapshot: Snapshot,
        with_thumbnails: bool = False,
        outline: Sequence[OutlineEntry] = (),
        node_width: int = 0,
    ) -> None:
        self.node_width = max(node_width, self.min_node_width)
        self.outline = outline
        self.with_thumbnails = with_thumbnails
        self._aside = THUMBNAIL_SIZE + _THUMBNAIL_GAP if with_thumbnails else 0
        self._spine = 0.0  # where edges meet a node, from its centre
        self.wiring = snapshot.wiring
        self._forms = snapshot.analysis.for_each_layer(_form_of)  # much quicker than visiting each
        self.layers = snapshot.layers  # of the last snapshot that was found to fit
        self.stacks: list[list[int]] = []  # by node: a layer, and those that then work in place
        self.node_of: dict[int, int] = {}
        self.block_of: dict[int, Block] = {}  # by node, for the folded blocks
        self.inputs: list[list[Output | None]] = []  # by node: what each bottom reads, if anything
        self._frames: dict[range, Box] = {}
        self._input_places: dict[int, dict[int, int]] = {}
        self.tops_read: dict[int, set[Port]] = {}  # by folded node: the tops that are read from outside
        self.row_of: list[int] = []
        self._first_row = 0  # that the next node may take
        self._first_node = 0  # since the last start or end of an open block
        self._node_at_border: dict[int, int] = {}  # by the index of the layer after such a border
        self._roots: set[int] = set()  # the nodes that read no other
        self._links: list[Link] = []
        self.top_counts: list[int] = []
        self._missing_input: list[int] = []  # the nodes that lack an input
        self._build_nodes(snapshot)
        self._settle_rows()
        self.rows: list[list[int]] = [[] for _ in range(max(self.row_of, default=-1) + 1)]
        for node, row in enumerate(self.row_of):
            self.rows[row].append(node)
        self.centres = [0.0] * len(self.stacks)
        self._waypoints: dict[tuple[int, int], tuple[float, ...]] = {}
        self.left = self.right = 0.0
        self.max_routed_span = _max_routed_span(
            [self.row_of[end] - self.row_of[start] for start, _, end in self._links]
        )
        shifts = self._arrange()
        self.left = min(self.left, -self.node_width / 2)
        self.right = max(self.right, self.node_width / 2) + self._aside
        self.caption_heights = [self._forms[stack[0]].caption_height for stack in self.stacks]
        for node in self.block_of:
            self.caption_heights[node] = CAPTION_HEIGHT
        self.heights = [
            TITLE_HEIGHT * len(stack) + caption
            for stack, caption in zip(self.stacks, self.caption_heights, strict=True)
        ]
        self._row_heights = [max(THUMBNAIL_SIZE if with_thumbnails else 0, LABEL_HEIGHT)] * len(self.rows)
        for row, height in zip(self.row_of, self.heights, strict=True):
            if height + LABEL_HEIGHT > self._row_heights[row]:
                self._row_heights[row] = height + LABEL_HEIGHT
        gap_for = {s: self._straight_gap if s < 1 else round(min(22 + s / 9, 90)) for s in set(shifts)}
        gaps = list(map(gap_for.__getitem__, shifts))
        for row in {self.row_of[node] for node in self._missing_input} - {0}:
            gaps[row - 1] += _MISSING_INPUT_GAP
        self.headers = self._find_headers()
        self._header_rooms = [0] * (len(self.rows) + 1)  # above each row
        for node, blocks in self.headers.items():
            row = self.row_of[node]
            self._header_rooms[row] = max(self._header_rooms[row], len(blocks) * HEADER_HEIGHT)
        pitches = map(add, map(add, self._row_heights, gaps), self._header_rooms[1:])
        self.row_tops = list(accumulate(pitches, initial=self._header_rooms[0]))

    def _find_headers(self) -> dict[int, list[Block]]:
        """By node: the open blocks that start there, from the outermost."""
        headers: dict[int, list[Block]] = {}
        for entry in self.outline:
            if entry.is_open:
                headers.setdefault(self._node_at_border[entry.block.layers.start], []).append(entry.block)
        return headers

    def is_valid_for(self, snapshot: Snapshot) -> bool:
        """Whether this layout also serves another snapshot: the wiring and the layer types are the same."""
        if snapshot.wiring is not self.wiring:
            return False
        if snapshot.layers is not self.layers:
            if any(
                snapshot.layers[i].type is not self.layers[i].type
                for i in changed_indices(self.layers, snapshot.layers) or ()
            ):
                return False
            self.layers = snapshot.layers
        return True

    def _build_nodes(self, snapshot: Snapshot) -> None:
        """Group the layers into nodes, and put each node one row below its lowest parent."""
        folded = {entry.block.layers.start: entry.block for entry in self.outline if not entry.is_open}
        opened = [entry.block.layers for entry in self.outline if entry.is_open]
        borders = {*(layers.start for layers in opened), *(layers.stop for layers in opened)}
        done = 0
        for index in sorted({*folded, *borders}):
            self._add_layers(range(done, index))
            done = index
            if index in borders:  # an open block has its rows to itself, so that its frame holds nothing else
                self._first_row = max(self.row_of[self._first_node :], default=self._first_row - 1) + 1
                self._first_node = self._node_at_border[index] = len(self.stacks)
            if block := folded.get(index):
                self._add_block(block)
                done = block.layers.stop
        self._add_layers(range(done, len(snapshot.layers)))

    def _add_layers(self, indices: range) -> None:
        stacks, node_of, forms, all_sources = self.stacks, self.node_of, self._forms, self.wiring.sources
        last = -1  # a layer that is known to end an open stack
        for index in indices:
            if (sources := all_sources[index]) is None:
                continue
            form = forms[index]
            if form.can_join and (source := sources[0]):
                node = node_of[source[0]]
                if source[0] == last or self._ends_open_stack(node, source[0]):
                    stacks[node].append(index)
                    node_of[last := index] = node
                    continue
            node_of[index] = len(stacks)
            self._add_node(index, list(map(self._output_of, sources)), form.top_count, form.is_source)
            last = index if form.top_count == 1 else -1

    def _ends_open_stack(self, node: int, layer: int) -> bool:
        """Whether a layer that works in place on this one's top can join its node."""
        is_plain = self.top_counts[node] == 1 and node not in self.block_of
        return is_plain and node >= self._first_node and self.stacks[node][-1] == layer

    def _add_block(self, block: Block) -> None:
        start, node = block.layers.start, len(self.stacks)
        all_sources = self.wiring.sources[start : block.layers.stop]
        ports = filter(None, chain.from_iterable(filter(None, all_sources)))
        outside = filter(partial(gt, (start, 0)), ports)  # a comprehension is slow for a long block
        inputs: list[Output | None] = list(dict.fromkeys(map(self._output_of, outside)))
        active = compress(block.layers, map(is_not, all_sources, repeat(None)))
        self.node_of.update(zip(active, repeat(node)))
        self.block_of[node] = block
        self._add_node(block.output, inputs, 1, is_source=False)

    def _output_of(self, top: Port | None) -> Output | None:
        if top is None:
            return None
        node = self.node_of[top[0]]
        if node not in self.block_of:
            return node, top[1]
        self.tops_read.setdefault(node, set()).add(top)
        return node, 0

    def _add_node(self, layer: int, inputs: list[Output | None], top_count: int, is_source: bool) -> None:
        node, row_of, row, parents = len(self.stacks), self.row_of, self._first_row, 0
        for source in inputs:
            if source:
                parent, top = source
                self._links.append((parent, top, node))
                parents += 1
                if row_of[parent] >= row:
                    row = row_of[parent] + 1
        if not parents:
            self._roots.add(node)
            if row_of and not is_source:  # a layer that has lost its input stays about where the file has it
                row = max(row_of[-1] + 1, row)
        if parents < len(inputs) or not (parents or is_source):
            self._missing_input.append(node)
        self.stacks.append([layer])
        self.inputs.append(inputs)
        self.top_counts.append(top_count)
        row_of.append(row)

    def _settle_rows(self) -> None:
        """Move each source of data down, to just above its first reader."""
        first_read: dict[int, int] = {}
        for parent, _, node in self._links:
            if parent in self._roots:
                first_read[parent] = min(first_read.get(parent, len(self.row_of)), self.row_of[node])
        for source, row in first_read.items():
            self.row_of[source] = row - 1

    def _arrange(self) -> list[float]:
        """Position the nodes, and return the widest sideways move of an edge below each row.

        The graph is arranged in sections, cut at each row that holds one node and that no edge passes.
        """
        row_of = self.row_of
        passing = [0] * (len(self.rows) + 1)
        links_from: list[list[Link]] = [[] for _ in self.rows]
        for link in self._links:
            first, last = row_of[link[0]], row_of[link[2]]
            if last - first <= self.max_routed_span:
                links_from[first].append(link)
                passing[first + 1] += 1
                passing[last] -= 1
        cuts = [
            row
            for row, passes in enumerate(accumulate(passing[:-1]))
            if not passes and len(self.rows[row]) == 1
        ]
        shifts = [0.0] * len(self.rows)
        bounds = sorted({0, *cuts, len(self.rows) - 1}) if self.rows else []
        sections = [(0, 0)] if len(self.rows) == 1 else list(pairwise(bounds))
        local = [0] * len(row_of)  # each node's number within its section
        for first, last in sections:
            if last == first + 1 and len(self.rows[first]) == len(self.rows[last]) == 1:
                continue
            nodes = sorted(chain(*self.rows[first : last + 1]))
            for number, node in enumerate(nodes):
                local[node] = number
            section = arrange(
                tuple([row_of[node] - first for node in nodes]),
                tuple([(local[a], top, local[b]) for row in links_from[first:last] for a, top, b in row]),
                self.node_width,
                self._aside,
            )
            for node in nodes:
                self.centres[node] = section.centres[local[node]]
            for (start, top), waypoint in section.waypoints.items():
                self._waypoints[nodes[start], top] = waypoint
            shifts[first:last] = section.shifts[:-1]
            if section.left < self.left or section.right > self.right:
                self.left, self.right = min(self.left, section.left), max(self.right, section.right)
        return shifts

    @property
    def bounds(self) -> Box:
        """Left, top, width and height, with a margin."""
        return (
            self.left - MARGIN,
            -MARGIN,
            self.right - self.left + 2 * MARGIN,
            self.row_tops[-1] + 2 * MARGIN - LABEL_HEIGHT,
        )

    def rows_between(self, top: float, bottom: float) -> range:
        return range(
            max(bisect_right(self.row_tops, top) - 1, 0),
            min(bisect_left(self.row_tops, bottom) + 1, len(self.rows)),
        )

    def box(self, node: int) -> Box:
        return (
            self.centres[node] - self.node_width / 2,
            self.row_tops[self.row_of[node]],
            self.node_width,
            self.heights[node],
        )

    def thumbnail_box(self, node: int) -> Box:
        left, top, width, _ = self.box(node)
        return left + width + _THUMBNAIL_GAP, top, THUMBNAIL_SIZE, THUMBNAIL_SIZE

    def nodes_in(self, left: float, top: float, right: float, bottom: float) -> list[int]:
        """The nodes that may show in an area, with their labels and thumbnails, row by row."""
        reach = self.node_width / 2 + _THUMBNAIL_GAP
        return [
            node
            for row in self.rows_between(top, bottom)
            for node in self.rows[row]
            if left - reach - self._aside < self.centres[node] < right + reach
        ]

    def layer_box(self, layer: int) -> Box:
        node = self.node_of[layer]
        left, top, width, _ = self.box(node)
        place, caption = bisect_left(self.stacks[node], layer), self.caption_heights[node]
        if place == 0 or node in self.block_of:
            return left, top, width, TITLE_HEIGHT + caption
        return left, top + caption + place * TITLE_HEIGHT, width, TITLE_HEIGHT

    def layers_of(self, node: int) -> Sequence[int]:
        """All the layers that a node stands for."""
        return self.block_of[node].layers if node in self.block_of else self.stacks[node]

    def header_boxes(self, node: int) -> Iterator[tuple[Block, Box]]:
        """The open blocks that start at a node, each with the room for its header, beside the edge."""
        left, top, width, _ = self.box(node)
        start = left + width / 2 + self._spine + 14
        right = left + width + max(self._aside, 0 if self.is_single_column else 22)
        for place, block in enumerate(reversed(self.headers.get(node, ())), 1):
            yield block, (start, top - place * HEADER_HEIGHT - 1, right - start, HEADER_HEIGHT - 3)

    def frame(self, block: Block) -> Box:
        """The area that an open block's nodes and headers take."""
        if block.layers not in self._frames:
            nodes = range(self._node_at_border[block.layers.start], self._node_at_border[block.layers.stop])
            centres, rows = self.centres[nodes.start : nodes.stop], self.row_of[nodes.start : nodes.stop]
            headers = [box[1] for each, box in self.header_boxes(nodes.start) if each is block]
            top, last = min([self.row_tops[min(rows)], *headers]), max(rows)
            bottom = self.row_tops[last] + max(
                self.heights[node] for node in self.rows[last] if node in nodes
            )
            left, width = min(centres) - self.node_width / 2, max(centres) - min(centres) + self.node_width
            self._frames[block.layers] = left, top, width + self._aside, bottom + LABEL_HEIGHT - top
        return self._frames[block.layers]

    def output_port(self, node: int, slot: int) -> Point:
        """Where a top leaves its node. Several stand apart, each with room for its label."""
        left, top, width, height = self.box(node)
        count = self.top_counts[node]
        if count == 1:
            return left + width / 2 + self._spine, top + height
        if count < 3:
            return left + width / 2 + 16 * slot - 8, top + height
        return left + 12 + slot * (width - 12) / count, top + height

    def label_width(self, node: int, slot: int) -> float:
        """The width for a top's shape: to the right of its edge or, if negative, to the left."""
        count = self.top_counts[node]
        if count > 2:
            return (self.node_width - 12) / count - 8
        if count == 1:
            return self.node_width / 2 + 4 - self._spine
        width = self.node_width / 2 - 2
        return -width if slot == 0 else width

    def input_port(self, node: int, slot: int) -> Point:
        """Where a bottom enters: in the order in which the edges arrive, so that they do not cross."""
        sources = self.inputs[node]
        left, top, width, _ = self.box(node)
        middle = left + width / 2 + self._spine
        if len(sources) == 1:
            return middle, top
        if node not in self._input_places:
            order = sorted(range(len(sources)), key=lambda each: self._arrival_x(sources[each], node))
            self._input_places[node] = {each: place for place, each in enumerate(order)}
        pitch = min(self._input_pitch, 2 * (middle - left - 12) / len(sources))
        return middle + (self._input_places[node][slot] - (len(sources) - 1) / 2) * pitch, top

    def _arrival_x(self, source: Output | None, node: int) -> float:
        if source is None:
            return self.centres[node]
        return (self._waypoints_to(*source, node) or self.output_port(*source)[:1])[-1]

    def _waypoints_to(self, parent: int, top: int, node: int) -> tuple[float, ...]:
        return self._waypoints.get((parent, top), ())[: self.row_of[node] - self.row_of[parent] - 1]

    def route(self, node: int, slot: int) -> list[Point] | None:
        """The points of the edge into a bottom; vertical and curved parts alternate. None for a stub."""
        source = self.inputs[node][slot]
        if source is None:
            return None
        parent = source[0]
        first, last = self.row_of[parent], self.row_of[node]
        if last - first > self.max_routed_span:
            return None
        x, y = self.output_port(parent, source[1])
        points = [(x, y), (x, self.row_tops[first] + self._row_heights[first])]
        for row, waypoint in enumerate(self._waypoints_to(parent, source[1], node), first + 1):
            points += (waypoint, self.row_tops[row]), (waypoint, self.row_tops[row] + self._row_heights[row])
        x, y = self.input_port(node, slot)
        if room := self._header_rooms[last]:  # the edge bends above the headers
            points.append((x, y - room))
        return [*points, (x, y)]

    def readers_near(self, rows: range) -> Iterator[int]:
        """The nodes whose incoming edges may show in these rows."""
        for row in range(rows.start, min(rows.stop + self.max_routed_span, len(self.rows))):
            for node in self.rows[row]:
                sources = filter(None, self.inputs[node])
                if row < rows.stop or any(self.row_of[parent] < rows.stop for parent, _ in sources):
                    yield node

    def layer_at(self, x: float, y: float) -> int | None:
        """The layer at a point. For a folded block that is its output."""
        for node in (node for row in self.rows_between(y, y) for node in self.rows[row]):
            left, top, width, height = self.box(node)
            if left <= x <= left + width and top <= y < top + height:
                return self.stacks[node][max(int((y - top - self.caption_heights[node]) // TITLE_HEIGHT), 0)]
            left, top, width, height = self.thumbnail_box(node)
            if self.with_thumbnails and left <= x <= left + width and top <= y < top + height:
                return self.stacks[node][-1]
        return None

    def header_at(self, x: float, y: float) -> Block | None:
        for node in (node for row in self.rows_between(y, y + 1) for node in self.rows[row]):
            for block, (left, top, width, height) in self.header_boxes(node):
                if left <= x <= left + width and top <= y <= top + height:
                    return block
        return None

    def output_port_at(self, x: float, y: float, radius: float) -> Port | None:
        for node in (node for row in self.rows_between(y - radius, y) for node in self.rows[row]):
            for slot in range(self.top_counts[node] if abs(x - self.centres[node]) < self.node_width else 0):
                own_x, own_y = self.output_port(node, slot)
                if abs(x - own_x) <= radius and abs(y - own_y) <= radius:
                    return self.stacks[node][-1], slot
        return None


def _max_routed_span(spans: list[int]) -> int:
    """The longest edge that is routed. A long one costs a dummy vertex in every row that it passes."""
    longest = min(max(spans, default=1), MAX_ROUTED_SPAN)
    while longest > 1 and sum(span - 1 for span in spans if span <= longest) > _MAX_DUMMY_VERTICES:
        longest //= 2
    return longest
