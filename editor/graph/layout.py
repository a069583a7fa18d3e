"""The graph's geometry: layers stacked into nodes, nodes in rows, and the routes of the edges.

Nodes and their labels lie within their row's band and edges bend only between bands, so no edge
runs through a node. Nothing here depends on a value, so changing one never moves the picture.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from editor.graph.arrangement import NODE_WIDTH, Link, arrange
from params.net.captions import has_caption
from params.net.layer_index import changed_indices
from params.net.snapshot import Snapshot
from params.net.wiring import Port

TITLE_HEIGHT = 24
CAPTION_HEIGHT = 21
LABEL_HEIGHT = 19
MAX_ROUTED_SPAN = 64  # rows; a longer edge is drawn as two named stubs
_MISSING_INPUT_GAP = 30  # so that a node that lacks an input does not seem to read the one above
_MAX_DUMMY_VERTICES = 40_000
MARGIN = 40
THUMBNAIL_SIZE = 52
_THUMBNAIL_GAP = 10
Point = tuple[float, float]


class GraphLayout:
    """Where each node, port and edge of one snapshot's graph lies, in scene coordinates.

    A node is a layer together with the in-place layers that follow it. Nodes are numbered in file order, and
    `node_of` maps a layer's index to its node. A slot is the position of a blob among a layer's tops or
    bottoms.
    """

    node_width = NODE_WIDTH
    is_single_column = False
    _straight_gap = 10  # between two rows, if no edge bends there
    _input_pitch = 28

    def __init__(self, snapshot: Snapshot, with_thumbnails: bool = False) -> None:
        self.with_thumbnails = with_thumbnails
        self._aside = THUMBNAIL_SIZE + _THUMBNAIL_GAP if with_thumbnails else 0
        self._spine = 0.0  # where edges meet a node, from its centre
        self.wiring = snapshot.wiring
        self.types = [layer.type for layer in snapshot.layers]
        self._layers = snapshot.layers  # of the last snapshot that was found to fit
        self.stacks: list[list[int]] = []  # by node: a layer, and those that then work in place
        self.node_of: dict[int, int] = {}
        self.row_of: list[int] = []
        self._parents: list[list[int]] = []
        self._links: list[Link] = []
        self._top_counts: list[int] = []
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
        captioned = {kind.name: has_caption(kind) for kind in snapshot.schema.layer_types.values()}
        first_types = (self.types[stack[0]] for stack in self.stacks)
        self.caption_heights = [
            CAPTION_HEIGHT if kind and captioned[kind.name] else 0 for kind in first_types
        ]
        self.heights = [
            TITLE_HEIGHT * len(stack) + caption
            for stack, caption in zip(self.stacks, self.caption_heights, strict=True)
        ]
        lowest = THUMBNAIL_SIZE if with_thumbnails else 0
        self._row_heights = [
            max(max(map(self.heights.__getitem__, row), default=0) + LABEL_HEIGHT, lowest)
            for row in self.rows
        ]
        gaps = [self._straight_gap if shift < 1 else min(22 + shift / 9, 90) for shift in shifts]
        for row in {self.row_of[node] for node in self._missing_input} - {0}:
            gaps[row - 1] += _MISSING_INPUT_GAP
        self.row_tops = list(
            accumulate(
                (height + round(gap) for height, gap in zip(self._row_heights, gaps, strict=True)), initial=0
            )
        )

    def is_valid_for(self, snapshot: Snapshot) -> bool:
        """Whether this layout also serves another snapshot: the wiring and the layer types are the same."""
        if snapshot.wiring is not self.wiring:
            return False
        if snapshot.layers is not self._layers:
            if any(
                snapshot.layers[i].type is not self.types[i]
                for i in changed_indices(self._layers, snapshot.layers) or ()
            ):
                return False
            self._layers = snapshot.layers
        return True

    def _build_nodes(self, snapshot: Snapshot) -> None:
        """Group the layers into nodes, and put each node one row below its lowest parent."""
        stacks, node_of, row_of, layers = self.stacks, self.node_of, self.row_of, snapshot.layers
        for index, sources in enumerate(self.wiring.sources):
            if sources is None:
                continue
            parameter = layers[index].parameter
            if len(sources) == 1 and sources[0] and parameter.top == parameter.bottom:
                node = node_of[sources[0][0]]
                if stacks[node][-1] == sources[0][0] and self._top_counts[node] == 1:
                    stacks[node].append(index)
                    node_of[index] = node
                    continue
            parents = [node_of[source[0]] for source in sources if source]
            node_of[index] = node = len(stacks)
            self._links += [(node_of[source[0]], source[1], node) for source in sources if source]
            stacks.append([index])
            self._parents.append(parents)
            self._top_counts.append(len(parameter.top))
            if parents:
                row_of.append(max(map(row_of.__getitem__, parents)) + 1)
                if len(parents) < len(sources):
                    self._missing_input.append(node)
            else:  # a layer that has lost its input stays about where the file has it
                kind = layers[index].type
                is_source = not sources and (kind is None or kind.bottoms[0] == 0)
                row_of.append(0 if is_source or not row_of else row_of[-1] + 1)
                if not is_source:
                    self._missing_input.append(node)

    def _settle_rows(self) -> None:
        """Move each source of data down, to just above its first reader."""
        first_read: dict[int, int] = {}
        for node, parents in enumerate(self._parents):
            for parent in parents:
                if not self._parents[parent]:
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
        for first, last in sections:
            if last == first + 1 and len(self.rows[first]) == len(self.rows[last]) == 1:
                continue
            nodes = sorted(node for row in self.rows[first : last + 1] for node in row)
            local = {node: number for number, node in enumerate(nodes)}
            section = arrange(
                tuple([row_of[node] - first for node in nodes]),
                tuple([(local[a], top, local[b]) for row in links_from[first:last] for a, top, b in row]),
                self._aside,
            )
            for node, centre in zip(nodes, section.centres, strict=True):
                self.centres[node] = centre
            for (start, top), waypoint in section.waypoints.items():
                self._waypoints[nodes[start], top] = waypoint
            shifts[first:last] = section.shifts[:-1]
            self.left, self.right = min(self.left, section.left), max(self.right, section.right)
        return shifts

    @property
    def bounds(self) -> tuple[float, float, float, float]:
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

    def box(self, node: int) -> tuple[float, float, float, float]:
        return (
            self.centres[node] - self.node_width / 2,
            self.row_tops[self.row_of[node]],
            self.node_width,
            self.heights[node],
        )

    def thumbnail_box(self, node: int) -> tuple[float, float, float, float]:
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

    def layer_box(self, layer: int) -> tuple[float, float, float, float]:
        node = self.node_of[layer]
        left, top, width, _ = self.box(node)
        place, caption = bisect_left(self.stacks[node], layer), self.caption_heights[node]
        if place == 0:
            return left, top, width, TITLE_HEIGHT + caption
        return left, top + caption + place * TITLE_HEIGHT, width, TITLE_HEIGHT

    def output_port(self, node: int, slot: int) -> Point:
        """Where a top leaves its node. Several stand apart, each with room for its label."""
        left, top, width, height = self.box(node)
        count = self._top_counts[node]
        if count == 1:
            return left + width / 2 + self._spine, top + height
        if count < 3:
            return left + width / 2 + 16 * slot - 8, top + height
        return left + 12 + slot * (width - 12) / count, top + height

    def label_width(self, node: int, slot: int) -> float:
        """The width for a top's shape: to the right of its edge or, if negative, to the left."""
        count = self._top_counts[node]
        if count > 2:
            return (self.node_width - 12) / count - 8
        if count == 1:
            return self.node_width / 2 + 4 - self._spine
        width = self.node_width / 2 - 2
        return -width if slot == 0 else width

    def input_port(self, node: int, slot: int) -> Point:
        """Where a bottom enters: in the order in which the edges arrive, so that they do not cross."""
        sources = self.wiring.sources[self.stacks[node][0]] or ()
        left, top, width, _ = self.box(node)
        middle = left + width / 2 + self._spine
        if len(sources) == 1:
            return middle, top
        arrivals = [self._arrival_x(source, node) for source in sources]
        place = (
            sorted(range(len(sources)), key=arrivals.__getitem__).index(slot) if len(sources) < 100 else slot
        )
        pitch = min(self._input_pitch, 2 * (middle - left - 12) / len(sources))
        return middle + (place - (len(sources) - 1) / 2) * pitch, top

    def _arrival_x(self, source: Port | None, node: int) -> float:
        if source is None:
            return self.centres[node]
        parent = self.node_of[source[0]]
        return (self._waypoints_to(parent, source[1], node) or self.output_port(parent, source[1])[:1])[-1]

    def _waypoints_to(self, parent: int, top: int, node: int) -> tuple[float, ...]:
        return self._waypoints.get((parent, top), ())[: self.row_of[node] - self.row_of[parent] - 1]

    def route(self, node: int, slot: int) -> list[Point] | None:
        """The points of the edge into a bottom; vertical and curved parts alternate. None for a stub."""
        source = (self.wiring.sources[self.stacks[node][0]] or ())[slot]
        if source is None:
            return None
        parent = self.node_of[source[0]]
        first, last = self.row_of[parent], self.row_of[node]
        if last - first > self.max_routed_span:
            return None
        x, y = self.output_port(parent, source[1])
        points = [(x, y), (x, self.row_tops[first] + self._row_heights[first])]
        for row, waypoint in enumerate(self._waypoints_to(parent, source[1], node), first + 1):
            points += (waypoint, self.row_tops[row]), (waypoint, self.row_tops[row] + self._row_heights[row])
        return [*points, self.input_port(node, slot)]

    def edges_near(self, rows: range) -> Iterator[tuple[int, int]]:
        """Each bottom, as node and slot, whose edge may show in these rows."""
        for row in range(rows.start, min(rows.stop + self.max_routed_span, len(self.rows))):
            for node in self.rows[row]:
                parents = self._parents[node]
                if row < rows.stop or (parents and min(map(self.row_of.__getitem__, parents)) < rows.stop):
                    yield from (
                        (node, slot) for slot in range(len(self.wiring.sources[self.stacks[node][0]] or ()))
                    )

    def layer_at(self, x: float, y: float) -> int | None:
        for node in (node for row in self.rows_between(y, y) for node in self.rows[row]):
            left, top, width, height = self.box(node)
            if left <= x <= left + width and top <= y < top + height:
                return self.stacks[node][max(int((y - top - self.caption_heights[node]) // TITLE_HEIGHT), 0)]
            left, top, width, height = self.thumbnail_box(node)
            if self.with_thumbnails and left <= x <= left + width and top <= y < top + height:
                return self.stacks[node][-1]
        return None

    def output_port_at(self, x: float, y: float, radius: float) -> Port | None:
        for node in (node for row in self.rows_between(y - radius, y) for node in self.rows[row]):
            for slot in range(self._top_counts[node] if abs(x - self.centres[node]) < self.node_width else 0):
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
