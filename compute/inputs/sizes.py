"""The shapes of a net's inputs, with assumed sizes where the file gives none."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product

from compute.arrays import Sizes
from compute.engine.dependencies import layers_up_to, net_inputs
from compute.inputs.hooks import label_shape, row_width, stacks_streams, step_axis
from compute.inputs.test_tensors import default_shape, reader_needing_valid_values
from params.net.inference import infer
from params.net.shapes import Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.net.standard_sources import with_standard_image
from params.net.wiring import Port
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.declarations.transformation import TransformationParameter

Misfits = Callable[[Snapshot], int]
_SMALL_NET_LAYERS = 20
_SMALL_SIDES, _LARGE_SIDES = (32, 28, 64, 128), (224, 227, 256, 299, 500)
_ASSUMED_STEPS, _ASSUMED_FEATURES = 16, 32


def time_axis(snapshot: Snapshot) -> int | None:
    """The axis of the time steps in a recurrent net's blobs; None for any other net."""
    for layer in (snapshot.layers[indices[0]] for indices in snapshot.contents.layer_index.of_type.values()):
        if layer.traits.takes_sequences:
            if hook := step_axis.of(layer):
                return hook(layer)
            return int(layer.settings(RecurrentParameter).batch_first)
    return None


def sequence_sizes(snapshot: Snapshot) -> Sizes | None:
    """The first two sizes of a recurrent layer's input, which count its steps and streams."""
    for indices in snapshot.contents.layer_index.of_type.values():
        if (layer := snapshot.layers[indices[0]]).traits.takes_sequences:
            for outcome in (snapshot.outcomes[index] for index in indices):
                if outcome and outcome.bottoms and (shape := outcome.bottoms[0]) and len(shape) > 1:
                    return known((shape[0], 1) if stacks_streams.of(layer) else shape[:2])
    return None


def shape_at(snapshot: Snapshot, top: Port) -> Shape:
    """An input's shape. A database's channels are unknown unless `force_gray` or `force_color` sets them."""
    shape = _inferred(snapshot, top)
    if shape and len(shape) == 4 and shape[1] is None and not top[1]:
        transform = snapshot.layers[top[0]].settings(TransformationParameter)
        if transform.force_gray or transform.force_color:
            return shape[0], 1 if transform.force_gray else 3, *shape[2:]
    return shape


def _inferred(snapshot: Snapshot, top: Port) -> Shape:
    outcome = snapshot.outcomes[top[0]]
    return outcome.tops[top[1]] if outcome else None


def complete_shape(shape: Shape, channels: int = 3, side: int = 32) -> Sizes:
    """The shape with a usual size assumed for each axis that is unknown."""
    if shape is None:
        return 1, channels, side, side
    if len(shape) == 3:
        usual: Iterable[int] = (_ASSUMED_STEPS, 1, _ASSUMED_FEATURES)
    else:
        usual = (1, channels if len(shape) > 2 else _ASSUMED_FEATURES, *[side] * len(shape))
    return tuple(other if size is None else size for size, other in zip(shape, usual, strict=False))


def with_input_sizes(
    snapshot: Snapshot,
    layer: int | None = None,
    fixed: Mapping[str, Sizes] | None = None,
    batch: int | None = 1,
    misfits: Misfits = lambda snapshot: 0,
    likely_sides: Iterable[int] = (),
) -> tuple[Snapshot, list[str]]:
    """The net with every input's size known, and a note for each size that was assumed.

    `fixed` sizes stay as they are. The others get this batch, unless the net cannot take it; None keeps the
    file's. `misfits` counts what else is wrong with a choice of sizes, such as weights that do not fit.
    An image of unknown size first tries the `likely_sides`, then the crops of the other phases.
    """
    fixed = fixed or {}
    if fixed:
        snapshot = snapshot.viewed(shapes={**snapshot.shapes, **fixed})
        batch = batch and next((shape[0] for shape in fixed.values() if shape), batch)
    ports = {blob: port for blob, port in net_inputs(snapshot, layer).items() if blob not in fixed}
    shapes = {blob: expected_shape(snapshot, port) for blob, port in ports.items()}
    open_labels = [blob for blob, port in ports.items() if port[1] and shape_at(snapshot, port) is None]
    unknown = [blob for blob, shape in shapes.items() if known(shape) is None]

    def viewed(sizes: Mapping[str, Sizes]) -> Snapshot:
        changed = {blob: shape for blob, shape in sizes.items() if shape != _inferred(snapshot, ports[blob])}
        return snapshot.viewed(shapes={**snapshot.shapes, **sizes}) if changed else snapshot

    small = len(snapshot.layers) <= _SMALL_NET_LAYERS
    usual_sides = _SMALL_SIDES + _LARGE_SIDES if small else _LARGE_SIDES + _SMALL_SIDES
    sides = dict.fromkeys((*likely_sides, *_crop_sizes(snapshot), *usual_sides))
    best: tuple[int, dict[str, Sizes]] | None = None
    for side, channels in product(sides, (3, 1)):
        sizes = {blob: complete_shape(shape, channels, side) for blob, shape in shapes.items()}
        if open_labels:
            trial = viewed(sizes)
            sizes |= {blob: _fitting_labels(trial, ports[blob], sizes[blob]) for blob in open_labels}
        faults = (
            problem_count(trial := viewed(sizes)) - problem_count(snapshot) + misfits(trial) if unknown else 0
        )
        if best is None or faults < best[0]:
            best = faults, sizes
        if faults <= 0:
            break
    assert best is not None
    result = viewed(sizes := best[1])
    if batch and time_axis(snapshot) is None:
        stated = next((shape[0] for shape in sizes.values() if len(shape) > 1), None)
        batched = {
            blob: (batch, *shape[1:]) if shape[:1] == (stated,) and blob not in snapshot.shapes else shape
            for blob, shape in sizes.items()
        }
        if problem_count(trial := viewed(batched), layer) <= problem_count(result, layer):
            result, sizes = trial, batched
    fitted = [blob for blob in open_labels if blob not in unknown and len(sizes[blob]) > 1]
    return result, [assumed_shape_note(blob, sizes[blob]) for blob in (*unknown, *fitted)]


def _crop_sizes(snapshot: Snapshot) -> Iterator[int]:
    """The `crop_size` of each data layer that has one, in any phase."""
    for indices in snapshot.contents.layer_index.of_type.values():
        if snapshot.layers[indices[0]].traits.loads_batches:
            for index in indices:
                if size := snapshot.layers[index].settings(TransformationParameter).crop_size:
                    yield size


def with_picture_size(shapes: Iterable[Sizes], size: tuple[int, int]) -> list[Sizes]:
    """Give the images among these shapes a height and width. A later one of 1×1 is a label or a factor."""
    return [
        (*shape[:-2], *size) if len(shape) > 3 and (slot == 0 or shape[-2:] != (1, 1)) else shape
        for slot, shape in enumerate(shapes)
    ]


def assumed_shape_note(blob: str, shape: Sizes) -> str:
    return f"the shape of {blob} is unknown, so {format_shape(shape)} is assumed"


def _fitting_labels(snapshot: Snapshot, top: Port, usual: Sizes) -> Sizes:
    """A shape for labels that the first layer to compare them with its predictions accepts."""
    for index, slot in snapshot.wiring.readers_of(top):
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
        if not (slot and outcome and outcome.findings and (scores := known(outcome.bottoms[0]))):
            continue
        for shape in (label_shape(scores), scores[:-1], scores):
            bottoms = (*outcome.bottoms[:slot], shape, *outcome.bottoms[slot + 1 :])
            if len(infer(layer, bottoms, snapshot.state.phase).findings) < len(outcome.findings):
                return shape
    return usual


def _wanted_width(snapshot: Snapshot, top: Port) -> int | None:
    for index, slot in snapshot.wiring.readers_of(top):
        if hook := row_width.of(layer := snapshot.layers[index]):
            return hook(layer, slot)
    return None


def expected_shape(snapshot: Snapshot, port: Port) -> Shape:
    """An input's shape, as far as the file, a standard source or the layers that read it tell."""
    shape = shape_at(snapshot, port)
    if shape and len(shape) >= 4:
        # A layer that regroups images has the source of the one before it.
        layers = [snapshot.layers[index] for index in (port[0], *snapshot.wiring.parents(port[0]))]
        shape = with_standard_image(shape, layers)
    elif shape and shape[-1] is None and (width := _wanted_width(snapshot, port)):
        shape = *shape[:-1], width
    reader = reader_needing_valid_values(snapshot, port) if shape is None else None
    if reader and reader[1] == 0:  # such as tokens, which must not be taken for an image
        sizes = default_shape(snapshot.layers[reader[0]], 0, complete_shape(None))
        return sizes[::-1] if sizes and time_axis(snapshot) == 0 else sizes
    if shape is None and port[1]:  # a data layer's later tops are labels
        return complete_shape(shape_at(snapshot, (port[0], 0)))[:1]
    if shape is None or shape == (0,):
        return None
    return tuple(size or None for size in shape)


def problem_count(snapshot: Snapshot, layer: int | None = None) -> int:
    outcomes = (snapshot.outcomes[index] for index in layers_up_to(snapshot, layer))
    return sum(len(outcome.findings) for outcome in outcomes if outcome)
