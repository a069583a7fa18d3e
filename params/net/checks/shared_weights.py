"""Checks of the learned blobs that layers share through a `param` name."""

from collections.abc import Iterator

from params.net.analysis import Analysis
from params.net.checks.registry import LayerFinding, error, net_check
from params.net.layer import Layer
from params.net.rules.normalization import BATCH_NORM_STATISTICS
from params.net.shapes import Shape, count, format_shape, shapes_conflict, sizes_conflict
from params.problem_codes import declare_codes
from params.schema.declarations.learning import DimCheckMode, ParamSpec
from params.schema.dialect import Dialect

declare_codes("Weights", {"shared-weights": "Layers that share a blob disagree on its shape or multipliers."})


@net_check
def shared_weights(analysis: Analysis) -> Iterator[LayerFinding]:
    first_shapes: dict[str, tuple[Shape, Layer]] = {}  # by the blob's name
    first_multipliers: dict[tuple[str, str], tuple[float, Layer]] = {}  # by the blob's name and the key
    mycaffe = analysis.contents.schema.dialect is Dialect.MYCAFFE
    for index in analysis.layer_index.sharing_blobs:
        layer, outcome = analysis.layers[index], analysis.outcomes[index]
        if outcome is None or outcome.weights is None:
            continue
        for slot, (spec, shape) in enumerate(zip(layer.parameter.param, outcome.weights, strict=False)):
            if not spec.name:
                continue
            conflicts = []
            first_shape, owner = first_shapes.setdefault(spec.name, (shape, layer))
            if not _can_share(spec, shape, first_shape):
                conflicts.append(
                    f"is {format_shape(shape)} here but {format_shape(first_shape)} in {owner.name}"
                )
            for key, value in _multipliers(layer, slot).items():
                first_value, owner = first_multipliers.setdefault((spec.name, key), (value, layer))
                if value != first_value and not (mycaffe and value == 1):  # there 1 counts as not given
                    conflicts.append(f"has {key} {value:g} here but {first_value:g} in {owner.name}")
            if conflicts:
                message = f"The shared blob {spec.name} {conflicts[0]}."
                yield index, error("shared-weights", message, (("param", slot),))


def _can_share(spec: ParamSpec, shape: Shape, other: Shape) -> bool:
    if spec.share_mode is DimCheckMode.PERMISSIVE:
        return not sizes_conflict(count(shape), count(other))
    return not shapes_conflict(shape, other)


def _multipliers(layer: Layer, slot: int) -> dict[str, float]:
    """The multipliers that a layer sets for a learned blob."""
    if layer.traits.holds_statistics and len(layer.parameter.param) == BATCH_NORM_STATISTICS:
        return {"lr_mult": 0, "decay_mult": 0}  # Caffe zeroes them itself
    spec = layer.parameter.param[slot]
    given = {"lr_mult": spec.lr_mult, "decay_mult": spec.decay_mult}
    if layer.schema.dialect is Dialect.MYCAFFE:
        if layer.traits.holds_statistics:  # MyCaffe sets these itself
            return dict.fromkeys(given, 0 if slot < BATCH_NORM_STATISTICS else 1)
        return {key: 1 if value is None else value for key, value in given.items()}
    return {key: value for key, value in given.items() if value is not None}
