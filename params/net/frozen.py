"""Which layers training leaves as they are."""

from params.net.inference import infer
from params.net.layer import Layer
from params.net.rules.normalization import BATCH_NORM_STATISTICS
from params.net.snapshot import Snapshot
from params.schema.declarations.learning import ParamSpec
from params.schema.declarations.normalization import BatchNormParameter

_STAND_IN_SHAPES = (None, *((None,) * axes for axes in (4, 5, 3)))


def is_frozen(snapshot: Snapshot, index: int) -> bool:
    """Whether a layer has learned blobs, and training changes none of them."""
    layer = snapshot.layers[index]
    parameter = layer.parameter
    if layer.traits.holds_statistics:
        if not keeps_statistics(layer):
            return False
    elif not (parameter.param or parameter.freeze_learning):
        return False
    if parameter.freeze_learning:
        return learns(snapshot, index)
    slots = solver_slots(snapshot, index)
    if not slots:
        return layer.traits.holds_statistics
    return len(parameter.param) >= slots.stop and all(
        _rate(snapshot, parameter.param[slot]) == 0 for slot in slots
    )


def keeps_statistics(layer: Layer) -> bool:
    """Whether a layer with running statistics stops updating them. No learning rate affects this."""
    return layer.settings(BatchNormParameter).use_global_stats is True


def learns(snapshot: Snapshot, index: int) -> bool:
    """Whether a layer has learned blobs, or is likely to where their number is unknown."""
    layer, count = snapshot.layers[index], blob_count(snapshot, index)
    if count is None:
        return layer.traits.has_weights or bool(layer.parameter.param)
    return count > 0


def blob_count(snapshot: Snapshot, index: int) -> int | None:
    """How many learned blobs a layer has, even if the phase leaves it out. None if that cannot be told."""
    layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
    if outcome and outcome.weights is not None:
        return len(outcome.weights)
    # The number does not depend on the bottoms' sizes, which may be unknown or wrong.
    for shape in _STAND_IN_SHAPES:
        weights = infer(layer, (shape,) * len(layer.bottoms), snapshot.state.phase).weights
        if weights is not None:
            return len(weights)
    return None


def solver_slots(snapshot: Snapshot, index: int) -> range:
    """The places, among a layer's blobs, of those that the solver updates.

    Where the number of blobs is unknown, the layer's `param` blocks are trusted.
    """
    layer, count = snapshot.layers[index], blob_count(snapshot, index)
    first = BATCH_NORM_STATISTICS if layer.traits.holds_statistics else 0
    return range(first, len(layer.parameter.param) if count is None else count)


def _rate(snapshot: Snapshot, spec: ParamSpec) -> float | None:
    """A blob's `lr_mult`. A shared blob has that of the first layer to give one."""
    if spec.lr_mult is not None or not spec.name:
        return spec.lr_mult
    given = (
        other.lr_mult
        for index in snapshot.contents.layer_index.by_param[spec.name]
        for other in snapshot.layers[index].parameter.param
        if other.name == spec.name and other.lr_mult is not None
    )
    return next(given, None)
