"""Which layers a result needs, which blobs must be fed, and why a layer cannot run."""

from collections.abc import Container, Iterable, Sequence
from itertools import chain

from msgspec import Struct

import compute.layers  # noqa: F401 (registers the forward functions)
from compute.cancellation import check_cancelled
from compute.errors import ComputeError
from compute.forward_context import FORWARDS
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port, find_ancestors
from params.schema.fields import Kind
from params.schema.forks import HARMLESS_KEYS


class NetInput(Struct, frozen=True):
    blob: str
    shape: Shape  # as far as the net tells it
    layer: int  # the data layer that would give it, with its transform_param


def net_inputs(snapshot: Snapshot, layer: int | None = None) -> dict[str, Port]:
    """Every blob that comes from outside, in the whole net or in the part that a layer needs."""
    if layer is None:
        # The index avoids a pass over every layer.
        of_type = snapshot.contents.layer_index.of_type
        candidates: Sequence[int] = sorted(
            chain(*(indices for name, indices in of_type.items() if name not in FORWARDS))
        )
    else:
        candidates = layers_up_to(snapshot, layer)
    return {
        top: (index, slot)
        for index in candidates
        if is_fed(snapshot.layers[index]) and snapshot.wiring.sources[index] is not None
        for slot, top in enumerate(snapshot.layers[index].tops)
    }


def needed_inputs(snapshot: Snapshot, layer: int | None = None, fed: Iterable[str] = ()) -> list[NetInput]:
    """Those of the net's inputs that a run of a layer, or of the whole net, reads and that are not `fed`."""
    given = fed_ports(snapshot, fed)
    order = whole_net(snapshot, given) if layer is None else needed_layers(snapshot, [layer], given)
    needed = set(order)
    read = {port for index in order for port in sources(snapshot, index) if port and port[0] in needed}
    return [
        NetInput(blob, outcome.tops[slot], index)
        for blob, (index, slot) in net_inputs(snapshot, layer).items()
        if ((index, slot) in read or index == layer)
        and (index, slot) not in given
        and (outcome := snapshot.outcomes[index])
    ]


def is_fed(layer: Layer) -> bool:
    """Whether a layer's tops come from outside. No database is opened, and no Python layer imported."""
    return (not layer.bottoms or layer.traits.is_data) and layer.type_name not in FORWARDS


def fed_ports(snapshot: Snapshot, blobs: Iterable[str]) -> dict[Port, str]:
    """The first top with each of these names. Raises ComputeError for a name that no top has."""
    waiting, ports = set(blobs), {}
    for index in snapshot.wiring.active:
        if not waiting:
            break
        for slot, top in enumerate(snapshot.layers[index].tops):
            if top in waiting:
                waiting.remove(top)
                ports[index, slot] = top
    if waiting:
        raise ComputeError(f"The net has no blob named {' or '.join(sorted(waiting))}.")
    return ports


def sources(snapshot: Snapshot, index: int) -> tuple[Port | None, ...]:
    return () if is_fed(snapshot.layers[index]) else snapshot.wiring.sources[index] or ()


def needed_layers(snapshot: Snapshot, targets: Iterable[int], given: Container[Port]) -> list[int]:
    """The targets and all that they need, in order. The search stops at tops that are `given`."""
    return sorted(find_ancestors(targets, lambda index: needed_parents(snapshot, index, given)))


def needed_parents(snapshot: Snapshot, index: int, given: Container[Port]) -> list[int]:
    """The layers whose tops this one needs. A top that is `given` needs no layer to compute it."""
    check_cancelled()  # searching a large net is Python's work, which would slow the window down
    tops = range(len(snapshot.layers[index].tops))
    if tops and all((index, slot) in given for slot in tops):
        return []
    return [port[0] for port in sources(snapshot, index) if port and port not in given]


def layers_up_to(snapshot: Snapshot, layer: int | None) -> Sequence[int]:
    """A layer and all that it needs, in order; with None, every layer of the current phase."""
    return snapshot.wiring.active if layer is None else needed_layers(snapshot, [layer], ())


def whole_net(snapshot: Snapshot, given: Container[Port]) -> list[int]:
    """Every layer that gives a top, in order, but for those that lead only to tops that are `given`."""
    wiring, layers = snapshot.wiring, snapshot.layers
    ends = [
        index
        for index in wiring.active
        if layers[index].tops and not any(layers[reader].tops for reader, _ in wiring.readers.get(index, ()))
    ]
    return needed_layers(snapshot, ends, given)


def obstacle(layer: Layer, outcome: LayerInference) -> str:
    """Why a layer cannot run on the bottoms of this outcome; empty if it can."""
    for finding in (*layer.findings, *outcome.findings):
        if finding.prevents_running:
            return _as_clause(finding.message)
    if layer.traits.runs_user_code:
        return "Netwright never imports a Python layer's code"
    if layer.type_name not in FORWARDS:
        return f"Netwright does not compute layers of type {layer.type_name}"
    if (adapter := layer.parameter.weight_adapter) and adapter.enabled:
        return "Netwright does not compute its setting weight_adapter"
    if key := _foreign_key(layer):
        return f"Netwright does not compute its setting {key}, which belongs to your fork"
    return ""


def _as_clause(message: str) -> str:
    """Callers add a full stop, so a closing question goes in brackets."""
    statement, stop, question = message.rpartition(". ")
    if stop and question.endswith("?"):
        return f"{statement} ({question[0].lower()}{question[1:]})"
    return message.rstrip(".?")


def _foreign_key(layer: Layer) -> str:
    """A key in the layer's own blocks that a user's .proto has but no class declares."""
    if not (layer.schema.proto and layer.type and layer.entry):
        return ""
    for block in layer.entry.children:
        field = layer.message.by_key.get(block.key)
        if field and field.kind is Kind.MESSAGE and field.attribute in layer.schema.blocks(layer.type):
            for child in block.children:
                if (
                    (inner := field.message.by_key.get(child.key))
                    and inner.attribute is None
                    and child.key not in HARMLESS_KEYS
                ):
                    return child.key
    return ""
