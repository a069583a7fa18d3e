"""Naming a graph's nodes after the net's layers, and its values after the blobs."""

from collections import defaultdict
from itertools import count

from onnx import defs

from compute.export.building import NetGraph
from compute.export.graph import Graph, Node, Value
from params.syntax.literals import printable

_OUTPUT_SUFFIX = "_out"
# These only serve the node that does a layer's work.
_PLUMBING = ("Reshape", "Flatten", "Transpose", "Pad", "Cast", "Identity")


class _Names:
    """Hands out each name once."""

    def __init__(self) -> None:
        self._numbers: dict[str, count[int]] = {}

    def __contains__(self, name: str) -> bool:
        return printable(name) in self._numbers

    def take(self, wanted: str) -> str:
        name = stem = printable(wanted)
        while name in self._numbers:
            name = f"{stem}_{next(self._numbers[stem])}"
        self._numbers[name] = count(2)
        return name


def name_net(net: NetGraph) -> None:
    layers, names = net.snapshot.layers, _Names()
    for blob, value in net.inputs.items():
        value.name = names.take(blob or "input")
    for (index, slot), value in net.outputs.items():
        blob = layers[index].tops[slot] or "output"
        value.name = names.take(blob + _OUTPUT_SUFFIX if blob in names else blob)
    # Of the values that a blob has in turn, the last gets its name.
    last_values = {layers[index].tops[slot]: value for (index, slot), value in net.tops.items()}
    for blob, value in last_values.items():
        if blob and not value.name and blob not in names:
            value.name = names.take(blob)
    titles = {index: layer.name or layer.type_name for index, layer in enumerate(layers)}
    _name_rest(net.graph, titles, names)


def name_graph(graph: Graph, title: str) -> None:
    """Name a graph that belongs to one layer."""
    names = _Names()
    for value in graph.inputs:
        value.name = names.take(f"{title}/{value.role or 'input'}")
    _name_rest(graph, defaultdict(lambda: title), names)


def _name_rest(graph: Graph, titles: dict[int, str], names: _Names) -> None:
    node_names, needed = _Names(), graph.needed_nodes()
    by_layer = defaultdict(list)
    for node in needed:
        by_layer[node.layer].append(node)
    for index, nodes in by_layer.items():
        working = [node for node in nodes if node.operator not in _PLUMBING] or nodes
        working[-1].name = node_names.take(titles[index])
    # The nodes that are not needed come last, so that they take no name from the others.
    for node in dict.fromkeys([*needed, *graph.nodes]):
        node.name = node.name or node_names.take(f"{titles[node.layer]}/{node.operator}")
        for value in node.outputs:
            value.name = value.name or names.take(f"{node.name}/out")
        for slot, read in enumerate(node.inputs):
            if read and not read.name:
                read.name = names.take(f"{titles[node.layer]}/{_role(read, node, slot)}")
        if body := node.attributes.get("body"):
            name_graph(body, f"{node.name}/step")


def _role(value: Value, node: Node, slot: int) -> str:
    if value.role:
        return value.role.replace(" ", "_")
    parameters = defs.get_schema(node.operator, value.graph.opset).inputs
    return str(parameters[min(slot, len(parameters) - 1)].name)
