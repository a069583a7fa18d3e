"""The blobs that a net must be fed, and sizes for them where the file gives none."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product

from compute.engine.dependencies import is_fed, needed_layers
from params.net.shapes import Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.declarations.transformation import TransformationParameter
from params.schema.layer_type import Family

Sizes = tuple[int, ...]
Misfits = Callable[[Snapshot], int]
_SMALL_NET_LAYERS = 20
_SMALL_SIDES, _LARGE_SIDES = (32, 28, 64, 128), (224, 227, 256, 299, 500)
_STAND_IN_STEPS, _STAND_IN_FEATURES = 16, 32


def _needed(snapshot: Snapshot, layer: int | None) -> list[int]:
    return snapshot.wiring.active if layer is None else needed_layers(snapshot, [layer], ())


def time_axis(snapshot: Snapshot) -> int | None:
    """Where a recurrent net's blobs have their steps; None for any other net."""
    for layer in (snapshot.layers[indices[0]] for indices in snapshot.contents.layer_index.of_type.values()):
        if layer.type and layer.type.family is Family.RECURRENT:
            return int(layer.settings(RecurrentParameter).batch_first)
    return None


def net_inputs(snapshot: Snapshot, layer: int | None = None) -> dict[str, Port]:
    """The blobs that the net, or the net up to a layer, must be fed."""
    return {
        top: (index, slot)
        for index in _needed(snapshot, layer)
        if is_fed(snapshot.layers[index])
        for slot, top in enumerate(snapshot.layers[index].tops)
    }


def shape_at(snapshot: Snapshot, top: Port) -> Shape:
    """A database's channels are not known, but an image in its place is decoded as the layer says."""
    shape = _inferred(snapshot, top)
    if shape and len(shape) == 4 and shape[1] is None and not top[1]:
        transform = snapshot.layers[top[0]].settings(TransformationParameter)
        if transform.force_gray or transform.force_color:
            return shape[0], 1 if transform.force_gray else 3, *shape[2:]
    return shape


def _inferred(snapshot: Snapshot, top: Port) -> Shape:
    outcome = snapshot.outcomes[top[0]]
    return outcome.tops[top[1]] if outcome else None


def filled(shape: Shape, channels: int = 3, side: int = 32) -> Sizes:
    """A stand-in for each unknown size."""
    if shape is None:
        return 1, channels, side, side
    if len(shape) == 3:
        usual: Iterable[int] = (_STAND_IN_STEPS, 1, _STAND_IN_FEATURES)
    else:
        usual = (1, channels if len(shape) > 2 else _STAND_IN_FEATURES, *[side] * len(shape))
    return tuple(other if size is None else size for size, other in zip(shape, usual, strict=False))


def sized(
    snapshot: Snapshot,
    layer: int | None = None,
    fixed: Mapping[str, Sizes] | None = None,
    batch: int | None = 1,
    misfits: Misfits = lambda snapshot: 0,
) -> tuple[Snapshot, list[str]]:
    """The net with every input's size known, and a note for each stand-in.

    `fixed` sizes stay as they are. The others get this batch, unless the net cannot take it; None keeps the
    file's. `misfits` counts what else is wrong with a choice of stand-ins, such as weights that do not fit.
    """
    fixed = fixed or {}
    if fixed:
        snapshot = snapshot.viewed(shapes={**snapshot.shapes, **fixed})
        batch = batch and next((shape[0] for shape in fixed.values() if shape), batch)
    ports = {blob: port for blob, port in net_inputs(snapshot, layer).items() if blob not in fixed}
    shapes = {blob: _stated(snapshot, port) for blob, port in ports.items()}
    unknown = [blob for blob, shape in shapes.items() if known(shape) is None]

    def viewed(sizes: Mapping[str, Sizes]) -> Snapshot:
        changed = {blob: shape for blob, shape in sizes.items() if shape != _inferred(snapshot, ports[blob])}
        return snapshot.viewed(shapes={**snapshot.shapes, **sizes}) if changed else snapshot

    small = len(snapshot.layers) <= _SMALL_NET_LAYERS
    sides = _SMALL_SIDES + _LARGE_SIDES if small else _LARGE_SIDES + _SMALL_SIDES
    best: tuple[int, dict[str, Sizes]] | None = None
    for side, channels in product(sides, (3, 1)):
        sizes = {blob: filled(shape, channels, side) for blob, shape in shapes.items()}
        faults = _faults(trial := viewed(sizes)) - _faults(snapshot) + misfits(trial) if unknown else 0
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
        if _faults(trial := viewed(batched), layer) <= _faults(result, layer):
            result, sizes = trial, batched
    return result, [
        f"{format_shape(sizes[blob])} stands in for the unknown size of {blob}" for blob in unknown
    ]


def _stated(snapshot: Snapshot, port: Port) -> Shape:
    shape = shape_at(snapshot, port)
    if shape is None and port[1]:  # a data layer's later tops are labels
        return filled(shape_at(snapshot, (port[0], 0)))[:1]
    return None if shape == (0,) else shape and tuple(size or None for size in shape)


def _faults(snapshot: Snapshot, layer: int | None = None) -> int:
    outcomes = (snapshot.outcomes[index] for index in _needed(snapshot, layer))
    return sum(len(outcome.findings) for outcome in outcomes if outcome)
