"""Turning a net with its weights into a graph, one layer at a time."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

import compute.export.layers  # noqa: F401 (registers the exporters)
from compute.cancellation import check_cancelled
from compute.engine.dependencies import is_fed, obstacle, whole_net
from compute.errors import Cancelled, ComputeError
from compute.export.context import ExportContext, comparable_form, exporter, reason_for_no_exporter
from compute.export.graph import Graph, Value
from compute.export.preparation import Preparation
from compute.export.report import DEPLOY, Refusal, Remedy
from compute.forward_context import SIZED_BY_DATA
from compute.forward_pass import require_net
from compute.weights.resolver import FillerSpec, WeightResolver, WeightSource
from compute.weights.stored import Weights
from params.net.layer import Layer
from params.net.shapes import format_shape, known
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.wording import listed

_FIXED_FILLERS = ("constant", "bilinear")
_GIVE_WEIGHTS = Remedy("Give them with --weights.", "Load them with Net > Load Weights.")
_CHECK_WEIGHTS = Remedy("Check that the weights belong to this net.")


@dataclass
class NetGraph:
    """A net's graph, with the value that stands for each of its tops."""

    snapshot: Snapshot
    graph: Graph
    tops: dict[Port, Value] = field(default_factory=dict)
    inputs: dict[str, Value] = field(default_factory=dict)  # by blob
    outputs: dict[Port, Value] = field(default_factory=dict)


def refusal(
    snapshot: Snapshot, index: int, reason: object, *remedies: Remedy, kind: type[Refusal] = Refusal
) -> Refusal:
    """The error for a layer that cannot be exported. The default remedy is the cut that leaves it out."""
    layer = snapshot.layers[index]
    subject = f"Layer {layer.name} ({layer.type_name})" if layer.name else f"A {layer.type_name} layer"
    text = f"{subject} cannot be exported: {str(reason).rstrip('.')}."
    return kind(text, index, *(remedies or _cut_before(snapshot, index)))


def _cut_before(snapshot: Snapshot, index: int) -> list[Remedy]:
    parents = (snapshot.layers[parent] for parent in dict.fromkeys(snapshot.wiring.parents(index)))
    if not (names := [parent.name for parent in parents if not is_fed(parent)]):
        return []
    start = "To export the layers before it, cut the net"
    return [
        Remedy(
            f"{start}: `netwright cut FILE {shlex.join(names)} -o CUT.prototxt`.",
            f"{start}: select {listed(names)}, and choose Net > Cut to Selection.",
        )
    ]


def require_exportable(snapshot: Snapshot, weights: Weights | None) -> None:
    """Refuse a training net, a layer that has no exporter, and a net that lacks some of its weights."""
    require_net(snapshot)
    layers = snapshot.layers
    for index in snapshot.wiring.active:
        if reason := reason_for_no_exporter(layers[index].traits):
            raise refusal(snapshot, index, reason, DEPLOY, *_cut_before(snapshot, index))
    for index in snapshot.wiring.active:
        layer = layers[index]
        if layer.traits.is_data and is_fed(layer) and not _is_input(layer):
            raise refusal(snapshot, index, "it reads or writes training data", DEPLOY)
    resolver, missing = WeightResolver(snapshot, weights, 0, False), []
    for index in snapshot.wiring.active:
        layer, outcome = layers[index], snapshot.outcomes[index]
        assert outcome is not None
        if _is_input(layer):
            for blob, shape in zip(layer.tops, outcome.tops, strict=True):
                if known(shape) is None or 0 in (shape or ()):
                    remedy = Remedy(f"Give one, such as --shape {blob}=1,3,224,224.", "State one in the net.")
                    raise Refusal(
                        f"The input {blob} has no size: it is {format_shape(shape)}.", index, remedy
                    )
            continue
        if reason := obstacle(layer, outcome):
            raise refusal(snapshot, index, reason)
        if any(0 in shape for shape in outcome.tops if shape) and layer.type_name not in SIZED_BY_DATA:
            raise refusal(snapshot, index, "its top is empty")
        if exporter.of(layer) is None:
            raise refusal(snapshot, index, "Netwright has no ONNX form for its type")
        try:
            sources = resolver.sources(index, outcome)
        except ComputeError as error:
            raise refusal(snapshot, index, error, _CHECK_WEIGHTS) from error
        if any(_must_be_learned(layer, slot, source) for slot, source in enumerate(sources)):
            missing.append(layer.name)
    if missing:
        if weights:
            raise Refusal(f"{weights.source} holds no weights for {listed(missing)}.", None, _CHECK_WEIGHTS)
        raise Refusal(f"An export needs the trained weights of {listed(missing)}.", None, _GIVE_WEIGHTS)


def _is_input(layer: Layer) -> bool:
    """Whether the calling program fills the layer's tops."""
    return layer.traits.is_input or (is_fed(layer) and layer.parameter.memory_data_param is not None)


def _must_be_learned(layer: Layer, slot: int, source: WeightSource) -> bool:
    """False for a stored blob, and for one that never leaves a fixed start, as in bilinear upsampling."""
    if not isinstance(source, FillerSpec):
        return False
    specs = layer.parameter.param
    is_frozen = slot < len(specs) and specs[slot].lr_mult == 0
    return not (is_frozen and source.filler.type in _FIXED_FILLERS and layer.traits.is_projection)


def build_graph(
    snapshot: Snapshot,
    weights: Weights | None,
    opset: int,
    embedded: Mapping[str, Preparation],
    open_batch: bool = False,
) -> NetGraph:
    """The graph of a net that passed `require_exportable`. It prepares the `embedded` inputs itself."""
    net = NetGraph(snapshot, graph := Graph(opset, open_batch))
    resolver = WeightResolver(snapshot, weights, 0, False)
    shared: dict[object, Value] = {}
    for index in whole_net(snapshot, ()):
        check_cancelled()
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
        assert outcome is not None
        graph.layer = index
        if is_fed(layer):
            for slot, (blob, shape) in enumerate(zip(layer.tops, outcome.tops, strict=True)):
                net.inputs[blob] = given = graph.input(shape or ())
                net.tops[index, slot] = embedded[blob].applied(given) if blob in embedded else given
                if slot and layer.traits.has_label_tops and not snapshot.wiring.readers_of((index, slot)):
                    graph.inputs.pop()  # nobody should have to feed labels that nothing reads
            continue
        sources = resolver.sources(index, outcome)
        roles = layer.traits.names_of_weights(len(sources))
        blobs = []
        for source, shape, role in zip(sources, outcome.weights or (), roles, strict=False):
            values = source.make() if isinstance(source, FillerSpec) else source.values
            if not layer.traits.loads_any_size:
                values = values.reshape(known(shape) or values.shape)
            constant = graph.constant(values, role.lower())
            blobs.append(shared.setdefault((source, shape), constant))
        try:
            context = ExportContext(graph, layer, outcome, _bottoms(net, index), blobs, snapshot.state.phase)
            net.tops.update(((index, slot), top) for slot, top in enumerate(export_layer(context)))
        except Cancelled:
            raise
        except ComputeError as error:
            raise refusal(snapshot, index, error) from error
    _add_outputs(net)
    return net


def _bottoms(net: NetGraph, index: int) -> list[Value]:
    bottoms = []
    for blob, port in zip(
        net.snapshot.layers[index].bottoms, net.snapshot.wiring.sources[index] or (), strict=True
    ):
        if port is None:
            raise ComputeError(f"no layer before it writes its bottom {blob}")
        if comparable_form.of(net.snapshot.layers[port[0]]):
            raise ComputeError(f"its bottom {blob} has another form in ONNX")
        if known(net.tops[port].dims) is None:
            raise ComputeError(f"the size of its bottom {blob} depends on the data")
        bottoms.append(net.tops[port])
    return bottoms


def export_layer(context: ExportContext) -> Sequence[Value]:
    """Add one layer's nodes to the graph, and return its tops."""
    layer, function = context.layer, exporter.of(context.layer)
    assert function is not None
    with np.errstate(all="ignore"):
        tops = function(context)
    if len(tops) < len(layer.tops):
        context.refuse(f"Netwright does not compute its top {layer.tops[len(tops)]}")
    if layer.type_name in SIZED_BY_DATA:
        return tops[: len(layer.tops)]
    shapes = map(known, context.outcome.tops)
    return [top if shape is None else top.reshape(*shape) for top, shape in zip(tops, shapes, strict=False)]


def _add_outputs(net: NetGraph) -> None:
    """The outputs are the computed tops that no layer reads. Each needs a node's output of its own."""
    snapshot, graph = net.snapshot, net.graph
    taken = set()
    for port, value in net.tops.items():
        if is_fed(snapshot.layers[port[0]]) or snapshot.wiring.readers_of(port):
            continue
        graph.layer = port[0]
        output = value.apply("Identity") if value.node is None or value in taken else value
        taken.add(output)
        net.outputs[port] = output
    net.tops.update(net.outputs)
    graph.outputs = list(net.outputs.values())
    if not graph.outputs:
        raise ComputeError("The net computes no output, so there is nothing to export.")
