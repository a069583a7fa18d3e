"""The arithmetic of a fold: BatchNorm, Scale and Bias are each a factor and an offset for every channel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from compute.weights.stored import FloatArray, StoredBlob, StoredLayer, blob_of
from compute.weights.wire import Fields
from params.net.layer import Format
from params.net.weight_operations import Add, FoldInto, FoldStep, FoldToScale, Multiply, Standardize
from params.syntax.literals import shown

_Layers = Mapping[str, StoredLayer]
_BLOCKS_WITH_BIAS = {
    "convolution_param": "ConvolutionParameter",
    "inner_product_param": "InnerProductParameter",
}


def folded_into(fold: FoldInto, layers: _Layers) -> StoredLayer:
    """The layer that does the work of itself and the steps. Raises ValueError if the blobs do not fit."""
    record = _stored(layers, fold.layer, (1, 2))
    weights, *biases = record.blobs
    factors, offsets = _combined(fold.steps, layers, fold.outputs)
    blobs = [blob_of(_scaled(weights, factors, fold), weights.is_legacy)]
    if biases:
        bias = _per_channel(record, biases[0], fold.outputs) * factors
        if offsets is not None:
            bias += offsets
        stored = biases[0].exact
        blobs.append(blob_of(bias.astype(stored.dtype).reshape(stored.shape), biases[0].is_legacy))
    elif offsets is not None:
        blobs.append(blob_of(offsets.astype(weights.exact.dtype)))
    fields = _with_last_top(record, layers[fold.steps[-1].layer])
    if len(blobs) > len(record.blobs) and record.format is not Format.V0:
        for key, message in _BLOCKS_WITH_BIAS.items():
            if fields.get(key):
                fields.put(key, fields.block(key, message).put("bias_term", True))
    return replace(record, blobs=tuple(blobs), settings=bytes(fields), slots=None)


def folded_to_scale(fold: FoldToScale, layers: _Layers) -> StoredLayer:
    """The Scale that does the work of the steps. Raises ValueError if the blobs do not fit."""
    record = _stored(layers, fold.layer, (3, 5))
    means = record.blobs[0].exact
    factors, offsets = _combined(fold.steps, layers, means.size)
    assert offsets is not None, "the first step subtracts means"
    old, fields = _with_last_top(record, layers[fold.steps[-1].layer]), Fields("LayerParameter")
    for key in ("bottom", "top", "include", "exclude"):
        fields.set(key, old.get(key))
    fields.put("type", b"Scale").put("scale_param", Fields("ScaleParameter").put("bias_term", True))
    blobs = tuple(blob_of(values.astype(means.dtype)) for values in (factors, offsets))
    return StoredLayer(record.name, blobs, bytes(fields))


def _with_last_top(record: StoredLayer, last: StoredLayer) -> Fields:
    """Keeps the net that the file itself describes wired, since viewers and `extract` read it."""
    return record.fields().set("top", last.fields().get("top"))


def _stored(layers: _Layers, name: str, counts: Sequence[int]) -> StoredLayer:
    if name not in layers:
        raise ValueError(f"it holds nothing for {shown(name)}")
    if len(layers[name].blobs) not in counts:
        raise ValueError(f"it holds the wrong number of blobs for {shown(name)}")
    return layers[name]


def _per_channel(record: StoredLayer, blob: StoredBlob, channels: int) -> FloatArray:
    if blob.values.size not in (1, channels):
        raise ValueError(f"{shown(record.name)} has {blob.values.size} channels there, not {channels}")
    values = blob.exact.astype(np.float64).reshape(-1)
    return values if values.size == channels else values.repeat(channels)


def _combined(
    steps: Sequence[FoldStep], layers: _Layers, channels: int
) -> tuple[FloatArray, FloatArray | None]:
    """The factors and offsets of all the steps together; no offsets if none of the steps has any."""
    factors: FloatArray = np.ones(channels)
    offsets: FloatArray | None = None
    with np.errstate(all="ignore"):
        for step in steps:
            factor, offset = _factor_and_offset(step, layers, channels)
            factors = factors * factor
            if offsets is not None:
                offsets = offsets * factor
            if offset is not None:
                offsets = offset if offsets is None else offsets + offset
            if not (np.isfinite(factors).all() and (offsets is None or np.isfinite(offsets).all())):
                raise ValueError(f"{shown(step.layer)} holds NaN, an infinity or a negative variance")
    return factors, offsets


def _factor_and_offset(
    step: FoldStep, layers: _Layers, channels: int
) -> tuple[FloatArray, FloatArray | None]:
    counts = {Standardize: (3, 5), Multiply: (1, 2), Add: (1,)}
    record = _stored(layers, step.layer, counts[type(step)])
    blobs = [_per_channel(record, blob, channels) for blob in record.blobs]
    if isinstance(step, Add):
        return np.ones(channels), blobs[0]
    if isinstance(step, Multiply):
        return blobs[0], blobs[1] if len(blobs) > 1 else None
    mean, variance, count, *learned = blobs
    if step.divides_by_count:
        share = 1 / count[0] if count[0] else 0
        mean, variance = mean * share, variance * share
    scale, shift = learned or (1, 0)
    factor = scale / np.sqrt(variance + step.eps)
    return factor, shift - mean * factor


def _scaled(weights: StoredBlob, factors: FloatArray, fold: FoldInto) -> FloatArray:
    """Each output's weights times its factor, without a copy in double precision."""
    values, group_size = weights.exact, fold.outputs // fold.group
    # Every layout is a case of: groups, inputs, a group's outputs, the rest.
    layouts = {
        "first": (1, 1, fold.outputs, -1),
        "last": (1, -1, fold.outputs, 1),
        "second": (fold.group, len(values) // fold.group if values.ndim else 1, group_size, -1),
    }
    try:
        view = values.reshape(layouts[fold.output_axis])
    except ValueError:
        raise ValueError(f"the weights of {shown(fold.layer)} are not for {fold.outputs} outputs") from None
    scaled = np.empty_like(view)
    np.multiply(view, factors.reshape(len(view), 1, -1, 1), out=scaled, casting="same_kind")
    return scaled.reshape(values.shape)
