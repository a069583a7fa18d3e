"""Horizontal positions for one section of the graph, by the Sugiyama method.

An edge that spans several rows gets a dummy vertex in each row between. The vertices of each row are
ordered to reduce crossings, and then moved towards their neighbours.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

_NODE_GAP = 26
_DUMMY_WIDTH = 16  # what an edge takes in a row that it passes
_SWEEPS = 4
_LARGE_SECTION = 1500
LARGE_STACK = 2**28 - 2**20  # Windows refuses 2**28 bytes or more
Link = tuple[int, int, int]  # a node, which of its tops, and the node that reads it
Segment = tuple[int, int]  # two vertices in neighbouring rows


class Arrangement(Struct, frozen=True):
    """The x coordinates of a section's nodes, and of the edges that pass between them."""

    centres: tuple[float, ...]
    # By node and top: where its links pass each later row.
    waypoints: dict[tuple[int, int], tuple[float, ...]]
    shifts: tuple[float, ...]  # below each row, the farthest that a link moves sideways
    left: float
    right: float


@lru_cache(maxsize=4096)  # nets repeat their blocks
def arrange(rows: tuple[int, ...], links: tuple[Link, ...], width: int, aside: int) -> Arrangement:
    """`rows` gives each node's row, from 0. A lone node in the first row stands at 0.

    `width` is that of a node, and `aside` the room that is kept free to the right of each node.
    """
    row_of = list(rows)
    segments: list[Segment] = []
    chains: dict[tuple[int, int], list[int]] = {}  # the links of one top share their dummy vertices
    for start, top, end in links:
        chain = chains.setdefault((start, top), [start])
        while len(chain) < rows[end] - rows[start]:
            segments.append((chain[-1], len(row_of)))
            chain.append(len(row_of))
            row_of.append(rows[start] + len(chain) - 1)
        segments.append((chain[rows[end] - rows[start] - 1], end))
    segments = list(dict.fromkeys(segments))
    order: list[list[int]] = [[] for _ in range(max(rows) + 1)]
    for vertex in _left_to_right(len(row_of), segments, row_of):
        order[row_of[vertex]].append(vertex)
    x = _positions(order, segments, len(rows), width, aside)
    shifts = [0.0] * len(order)
    for above, below in segments:
        shifts[row_of[above]] = max(shifts[row_of[above]], abs(x[above] - x[below]))
    waypoints = {top: tuple(x[vertex] for vertex in chain[1:]) for top, chain in chains.items() if chain[1:]}
    return Arrangement(
        tuple(x[: len(rows)]), waypoints, tuple(shifts), min(x) - width / 2, max(x) + width / 2
    )


def _left_to_right(count: int, segments: list[Segment], row_of: list[int]) -> list[int]:
    """An order with few crossings. Every segment spans one row, so the library keeps our rows."""
    if len(set(row_of)) == count:
        return list(range(count))
    parts = sorted(_library_layout(segments) if segments else [], key=lambda part: min(part))
    keys = [(len(parts), float(vertex)) for vertex in range(count)]
    for number, part in enumerate(parts):
        # Of an order and its mirror image, take the one that is nearer to the file's.
        ranked = sorted(part, key=lambda vertex: (row_of[vertex], part[vertex]))
        agreement = sum(1 if a < b else -1 for a, b in pairwise(ranked) if row_of[a] == row_of[b])
        for vertex, x in part.items():
            keys[vertex] = number, x if agreement >= 0 else -x
    return sorted(range(count), key=keys.__getitem__)


def _library_layout(segments: list[Segment]) -> list[dict[int, float]]:
    from fast_sugiyama import from_edges  # slow to import, and a single column does not need it

    def run() -> list[dict[int, float]]:
        layouts = from_edges(
            segments,
            dummy_vertices=False,
            ranking_type="minimize",
            transpose=len(segments) < _LARGE_SECTION,
            check_layout=False,
        )
        return [{int(vertex): x for vertex, (x, _) in positions} for positions, *_ in layouts]

    if len(segments) < _LARGE_SECTION:
        return run()
    # The library recurses as deep as the graph is long, and would overflow an ordinary stack.
    usual = threading.stack_size(LARGE_STACK)
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(run)
        threading.stack_size(usual)
        return job.result()


def _positions(
    order: list[list[int]], segments: list[Segment], nodes: int, width: int, aside: int
) -> list[float]:
    """Each vertex as near as can be to the middle of its neighbours. From `nodes` on they are dummies."""
    count = sum(map(len, order))
    above: list[list[int]] = [[] for _ in range(count)]
    below: list[list[int]] = [[] for _ in range(count)]
    for upper, lower in segments:
        above[lower].append(upper)
        below[upper].append(lower)
    x = [0.0] * count
    half = (width + _NODE_GAP) / 2
    node_extent, dummy_extent = (half, half + aside), (_DUMMY_WIDTH / 2, _DUMMY_WIDTH / 2)
    # Lone nodes in the first and last row form the spine that joins the sections, so they stay put.
    free = [row for number, row in enumerate(order) if len(row) > 1 or (row and 0 < number < len(order) - 1)]
    for sweep in range(2 * _SWEEPS + 1):
        upwards = sweep % 2 == 1
        neighbours = below if upwards else above
        for row in reversed(free) if upwards else free:
            targets = [_middle([x[n] for n in neighbours[vertex]], x[vertex]) for vertex in row]
            # Nodes weigh more than dummies, and a vertex with no neighbour on that side gives way.
            weights = [
                (3.0 if vertex < nodes else 1.0) * (1 if neighbours[vertex] else 0.01) for vertex in row
            ]
            extents = [node_extent if vertex < nodes else dummy_extent for vertex in row]
            for vertex, place in zip(row, _spread(targets, weights, extents), strict=True):
                x[vertex] = place
    return [float(round(place)) for place in x]


def _middle(places: list[float], otherwise: float) -> float:
    return (min(places) + max(places)) / 2 if places else otherwise


def _spread(targets: list[float], weights: list[float], extents: list[tuple[float, float]]) -> list[float]:
    """The positions nearest the targets that keep the order and do not overlap (isotonic regression).

    `extents` says how far each vertex reaches to the left and to the right of its position.
    """
    offsets = [0.0]
    for (_, rightwards), (leftwards, _) in pairwise(extents):
        offsets.append(offsets[-1] + rightwards + leftwards)
    # The mean target, the weight and the size of each run of vertices that touch.
    groups: list[tuple[float, float, int]] = []
    for target, weight, offset in zip(targets, weights, offsets, strict=True):
        mean, size = target - offset, 1
        while groups and groups[-1][0] > mean:
            earlier, earlier_weight, earlier_size = groups.pop()
            mean = (earlier * earlier_weight + mean * weight) / (earlier_weight + weight)
            weight, size = weight + earlier_weight, size + earlier_size
        groups.append((mean, weight, size))
    starts = [mean for mean, _, size in groups for _ in range(size)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]
