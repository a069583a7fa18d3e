"""What a net costs: parameters, multiply-adds and memory, and how much of the input each layer sees."""

from collections.abc import Iterator
from math import ceil

from msgspec import Struct

from params.net.shape_context import POINTWISE, LayerInference, ReceptiveField
from params.net.shapes import MAX_COUNT, Size, count, total
from params.net.snapshot import Snapshot
from params.schema.declarations.debug import DebugParameter

BYTES_PER_VALUE = 4


class Costs(Struct, frozen=True, gc=False):
    parameters: Size  # shared blobs count for their first user only
    multiply_adds: Size  # in convolutions and matrix products, for the whole batch
    memory: Size  # bytes of its tops; a top written in place takes none
    receptive_field: tuple[int, int] | None = None  # rows and columns of the input that one cell sees


def layer_costs(snapshot: Snapshot) -> dict[int, Costs]:
    """The costs of each layer that is in the net, by index."""
    receptive_fields: dict[int, ReceptiveField | None] = {}
    costs = {}
    for index, parameters in _parameter_counts(snapshot):
        outcome = snapshot.outcomes[index]
        assert outcome is not None
        shape_only = snapshot.layers[index].traits.shape_only_bottoms
        sources = enumerate(snapshot.wiring.sources[index] or ())
        parents = [
            receptive_fields[source[0]] for slot, source in sources if source and slot not in shape_only
        ]
        receptive_field = receptive_fields[index] = _receptive_field(outcome, parents)
        field = (ceil(receptive_field[0][0]), ceil(receptive_field[1][0])) if receptive_field else None
        costs[index] = Costs(parameters, outcome.multiply_adds, _memory(snapshot, index, outcome), field)
    return costs


def totals(costs: dict[int, Costs]) -> Costs:
    """A total is unknown if any of its parts is."""
    rows = costs.values()
    return Costs(
        total(c.parameters for c in rows), total(c.multiply_adds for c in rows), total(c.memory for c in rows)
    )


def parameter_count(snapshot: Snapshot) -> tuple[int, bool]:
    """The number of parameters as far as it is known, and whether it is complete."""
    counts = [parameters for _, parameters in _parameter_counts(snapshot)]
    return sum(filter(None, counts)), None not in counts


def _parameter_counts(snapshot: Snapshot) -> Iterator[tuple[int, Size]]:
    shared: set[str] = set()
    by_outcome: dict[int, Size] = {}  # equal layers share one outcome
    for index, (layer, outcome) in enumerate(zip(snapshot.layers, snapshot.outcomes, strict=True)):
        if outcome is None:
            continue
        if not outcome.weights:
            yield index, None if outcome.weights is None else 0
        elif layer.parameter.param and (
            names := {slot: spec.name for slot, spec in enumerate(layer.parameter.param) if spec.name}
        ):
            yield (
                index,
                total(
                    count(shape)
                    for slot, shape in enumerate(outcome.weights)
                    if names.get(slot) not in shared
                ),
            )
            shared.update(names.values())
        else:
            if id(outcome) not in by_outcome:
                by_outcome[id(outcome)] = total(map(count, outcome.weights))
            yield index, by_outcome[id(outcome)]


def _memory(snapshot: Snapshot, index: int, outcome: LayerInference) -> Size:
    layer = snapshot.layers[index]
    values = [
        count(shape)
        for slot, shape in enumerate(outcome.tops)
        if layer.tops[slot : slot + 1] != layer.bottoms[slot : slot + 1]
    ]
    if layer.traits.keeps_history:
        values.append(ring_values(layer.settings(DebugParameter), outcome))
    return count((total(values), BYTES_PER_VALUE))


def ring_values(settings: DebugParameter, outcome: LayerInference) -> Size:
    """How many values a Debug layer's ring of data and labels holds."""
    return count((settings.max_stored_batches, total(map(count, outcome.bottoms[:2]))))


def _receptive_field(outcome: LayerInference, parents: list[ReceptiveField | None]) -> ReceptiveField | None:
    """A layer's receptive field in the net's input, from its own window and its parents' fields."""
    if not outcome.bottoms:
        return POINTWISE if outcome.tops and len(outcome.tops[0] or ()) == 4 else None
    known = [parent for parent in parents if parent]
    if outcome.receptive_field is None or not known or len(known) < len(parents):
        return None
    if outcome.receptive_field is POINTWISE and len(known) == 1:
        return known[0]
    rows, columns = (
        (
            max(parent[axis][0] for parent in known) + (extent - 1) * known[0][axis][1],
            known[0][axis][1] * step,
        )
        for axis, (extent, step) in enumerate(outcome.receptive_field)
    )
    return (rows, columns) if max(*rows, *columns) <= MAX_COUNT else None


def format_count(number: Size) -> str:
    if number is None:
        return "?"
    for size, unit in ((10**12, "T"), (10**9, "G"), (10**6, "M")):
        if number >= size:
            return f"{number / size:.1f} {unit}"
    return f"{number / 1000:.1f} k" if number >= 10_000 else str(number)


def format_bytes(number: Size) -> str:
    if number is None:
        return "?"
    for power, unit in ((4, "TB"), (3, "GB"), (2, "MB"), (1, "kB")):
        if number >= 1000**power:
            return f"{number / 1000**power:.1f} {unit}"
    return f"{number} B"
