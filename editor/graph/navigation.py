"""Which layer an arrow key, Home or End leads to."""

from PySide6.QtCore import Qt

from editor.graph.layout import GraphLayout

_Key = Qt.Key
NAVIGATION_KEYS = (_Key.Key_Up, _Key.Key_Down, _Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End)


def layer_for_key(layout: GraphLayout, current: int | None, key: Qt.Key) -> int | None:
    """Up and Down follow an edge, and Left and Right stay in the row. None if there is no such layer.

    In a single column Up and Down go to the layer above or below, so that every branch can be reached.
    """
    if key == _Key.Key_End:
        return layout.stacks[-1][-1]
    if key == _Key.Key_Home or current is None or current not in layout.node_of:
        return layout.stacks[0][0]
    node = layout.node_of[current]
    if layout.is_single_column and key in (_Key.Key_Up, _Key.Key_Down):
        near = [layer for stack in layout.stacks[max(node - 1, 0) : node + 2] for layer in stack]
        shown = layout.stacks[node][0] if node in layout.block_of else current
        place = near.index(shown) + (1 if key == _Key.Key_Down else -1)
        return near[place] if 0 <= place < len(near) else None
    own = layout.block_of[node].layers if node in layout.block_of else range(current, current + 1)
    if key == _Key.Key_Up:
        parents = (parent for layer in own for parent in layout.wiring.parents(layer))
        return _nearest(layout, node, [layer for layer in parents if layer not in own])
    if key == _Key.Key_Down:
        readers = (reader for layer in own for reader, _ in layout.wiring.readers.get(layer, ()))
        return _nearest(layout, node, [layer for layer in readers if layer not in own])
    direction = 1 if key == _Key.Key_Right else -1
    on_that_side = [
        layout.stacks[other][0]
        for other in layout.rows[layout.row_of[node]]
        if (layout.centres[other] - layout.centres[node]) * direction > 0
    ]
    return _nearest(layout, node, on_that_side)


def _nearest(layout: GraphLayout, node: int, layers: list[int]) -> int | None:
    def distance(layer: int) -> tuple[int, float]:
        other = layout.node_of[layer]
        rows_apart = abs(layout.row_of[other] - layout.row_of[node])
        return rows_apart, abs(layout.centres[other] - layout.centres[node])

    return min(layers, key=distance, default=None)
