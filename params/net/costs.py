"""What a net costs: parameters, multiply-adds and memory, and how much of the input each layer sees."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from params.net.analysis import Analysis
from params.net.layer import Layer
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
    analysis = snapshot.analysis
    columns = (*_costs_by_kind(analysis), _receptive_fields(analysis))
    costs = list(map(Costs, *columns))
    return {index: costs[index] for index in analysis.wiring.active}


def net_totals(snapshot: Snapshot) -> Costs:
    """The totals of `layer_costs`, found much more quickly."""
    parameters, multiply_adds, memory = map(total, _costs_by_kind(snapshot.analysis))
    return Costs(parameters, multiply_adds, memory)


def totals(costs: dict[int, Costs]) -> Costs:
    """A total is unknown if any of its parts is."""
    rows = costs.values()
    return Costs(
        total(c.parameters for c in rows), total(c.multiply_adds for c in rows), total(c.memory for c in rows)
    )


def parameter_count(snapshot: Snapshot) -> tuple[int, bool]:
    """The number of parameters as far as it is known, and whether it is complete."""
    counts = _parameter_counts(snapshot.analysis)
    return sum(filter(None, counts)), None not in counts


def _costs_by_kind(analysis: Analysis) -> tuple[list[Size], list[Size], list[Size]]:
    """The parameters, multiply-adds and memory, each by layer. A layer that is left out costs nothing."""
    multiply_adds = [outcome.multiply_adds if outcome else 0 for outcome in analysis.outcomes]
    return _parameter_counts(analysis), multiply_adds, analysis.for_each_layer(_memory)


def _parameter_counts(analysis: Analysis) -> list[Size]:
    counts = analysis.for_each_layer(_parameters)
    shared: set[str] = set()
    for index in analysis.layer_index.sharing_blobs:
        specs, outcome = analysis.layers[index].parameter.param, analysis.outcomes[index]
        if outcome and outcome.weights:
            borrowed = {slot for slot, spec in enumerate(specs) if spec.name in shared}
            if borrowed:
                own = (shape for slot, shape in enumerate(outcome.weights) if slot not in borrowed)
                counts[index] = total(map(count, own))
            shared.update(spec.name for spec in specs if spec.name)
    return counts


def _parameters(layer: Layer, outcome: LayerInference | None) -> Size:
    if outcome is None:
        return 0
    return None if outcome.weights is None else total(map(count, outcome.weights))


def _memory(layer: Layer, outcome: LayerInference | None) -> Size:
    if outcome is None:
        return 0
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


def _receptive_fields(analysis: Analysis) -> list[tuple[int, int] | None]:
    """For each layer, the rows and columns of the net's input that one cell of its output sees."""
    shape_only = analysis.for_each_layer(_shape_only_bottoms)
    fields: list[ReceptiveField | None] = []
    sizes: list[tuple[int, int] | None] = []
    for outcome, sources, ignored in zip(analysis.outcomes, analysis.wiring.sources, shape_only, strict=True):
        if outcome is None or sources is None:
            fields.append(None)
            sizes.append(None)
        elif outcome.receptive_field is POINTWISE and len(sources) == 1 and sources[0] and not ignored:
            fields.append(fields[sources[0][0]])  # the usual layer, which sees what its parent sees
            sizes.append(sizes[sources[0][0]])
        else:
            parents = [fields[port[0]] for slot, port in enumerate(sources) if port and slot not in ignored]
            fields.append(field := _receptive_field(outcome, parents))
            sizes.append((ceil(field[0][0]), ceil(field[1][0])) if field else None)
    return sizes


def _shape_only_bottoms(layer: Layer, outcome: LayerInference | None) -> Sequence[int]:
    return layer.traits.shape_only_bottoms


def _receptive_field(outcome: LayerInference, parents: list[ReceptiveField | None]) -> ReceptiveField | None:
    """A layer's receptive field in the net's input, from its own window and its parents' fields."""
    if not outcome.bottoms:
        return POINTWISE if outcome.tops and len(outcome.tops[0] or ()) == 4 else None
    known = [parent for parent in parents if parent]
    if outcome.receptive_field is None or not known or len(known) < len(parents):
        return None
    (height, row_step), (width, column_step) = outcome.receptive_field
    (seen_rows, row_gap), (seen_columns, column_gap) = known[0]
    for (other_rows, _), (other_columns, _) in known[1:]:
        seen_rows, seen_columns = max(seen_rows, other_rows), max(seen_columns, other_columns)
    rows = seen_rows + (height - 1) * row_gap, row_gap * row_step
    columns = seen_columns + (width - 1) * column_gap, column_gap * column_step
    return (rows, columns) if max(*rows, *columns) <= MAX_COUNT else None


def format_count(number: Size) -> str:
    if number is None:
        return "?"
    return str(number) if number < 10_000 else _in_thousands(number, ("k", "M", "G", "T"))


def format_bytes(number: Size) -> str:
    if number is None:
        return "?"
    return f"{number} B" if number < 1000 else _in_thousands(number, ("kB", "MB", "GB", "TB"))


def _in_thousands(number: int, units: tuple[str, ...]) -> str:
    """The number in the first unit in which it rounds to less than 1000."""
    power = next((n for n in range(1, len(units)) if round(number / 1000**n, 1) < 1000), len(units))
    return f"{number / 1000**power:.1f} {units[power - 1]}"
