"""The graph's geometry in a narrow view: one node to a row, and edges that skip rows in lanes beside them."""

from editor.graph.layout import GraphLayout

_LANE_PITCH = 7.0
_MIN_LANE_PITCH = 3.0
_LANES_WIDTH = 32  # more lanes than fit in this move closer together
_SPINE_INSET = 34  # in a net with lanes, edges meet a node this far from its left side, to be near them


class ColumnLayout(GraphLayout):
    """All nodes in one column, in the order of the file. A blob that is read further down gets a lane."""

    min_node_width = 172
    is_single_column = True
    _straight_gap = 16
    _input_pitch = 11

    def _settle_rows(self) -> None:
        self.row_of = list(range(len(self.stacks)))

    def _arrange(self) -> list[float]:
        lanes = self._assign_lanes()
        shifts = [0.0] * len(self.rows)
        if not lanes:
            return shifts
        count = max(lane for lane, _ in lanes.values()) + 1
        pitch = max(min(_LANE_PITCH, _LANES_WIDTH / count), _MIN_LANE_PITCH)
        self._spine = _SPINE_INSET - self.node_width / 2
        self.left = -self.node_width / 2 - 3 - count * pitch
        for (start, top), (lane, last) in lanes.items():
            x = -self.node_width / 2 - 3 - (lane + 1) * pitch
            self._waypoints[start, top] = tuple(x for _ in range(start + 1, last))
        for start, _, end in self._links:
            if 1 < end - start <= self.max_routed_span:
                shifts[start] = shifts[end - 1] = _SPINE_INSET
        return shifts

    def _assign_lanes(self) -> dict[tuple[int, int], tuple[int, int]]:
        """By node and top: its lane, counted outwards, and the last node that reads it from there."""
        last_readers: dict[tuple[int, int], int] = {}
        for start, top, end in self._links:  # they are in the order of their readers
            if 1 < end - start <= self.max_routed_span:
                last_readers[start, top] = end
        taken = [0] * len(self.rows)  # below each row, a bit for each lane in use
        lanes = {}
        # Short edges get the inner lanes, so that nested ones do not cross.
        for (start, top), last in sorted(last_readers.items(), key=lambda item: item[1] - item[0][0]):
            in_use = 0
            for row in range(start, last):
                in_use |= taken[row]
            lane = next(lane for lane in range(in_use.bit_length() + 1) if not in_use >> lane & 1)
            for row in range(start, last):
                taken[row] |= 1 << lane
            lanes[start, top] = lane, last
        return lanes
