"""Stored V0 and V1 layers in the modern format, field for field as Caffe's own upgrade leaves them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from compute.weights.stored import StoredLayer, Weights
from compute.weights.wire import FOUR_BYTES, VARINT, Fields, Value, unpacked, varint
from params.files import decode, encode
from params.net import legacy
from params.net.layer import Format
from params.schema.catalog import LAYER_TYPES
from params.schema.catalog.data import INPUT
from params.schema.dialect import Dialect
from params.schema.schema import schema_of

_OLD_AXES = 4
_ZERO = Value(FOUR_BYTES, bytes(4))
_WITH_STATISTICS = {encode(kind.name) for kind in LAYER_TYPES if kind.holds_statistics}


def upgraded(weights: Weights) -> Weights:
    """Layers that need no upgrade stay the same objects. Raises ValueError."""
    net = Fields("NetParameter", weights.net_settings)
    paddings: dict[bytes, Fields] = {}  # V0 padding layers, by their top
    layers: list[tuple[StoredLayer, Fields]] = []
    for record in weights.records:
        fields: Fields | None = record.fields()
        if record.format is Format.V0:
            fields = _from_v0(record, paddings)
        elif record.format is Format.V1:
            fields = _from_v1(record)
        if fields is not None:
            layers.append((record, _with_frozen_statistics(fields)))
    _move_transforms([fields for record, fields in layers if record.format is Format.V1])
    records = [_with_settings(record, fields) for record, fields in layers]
    inputs = list(_take_input_layer(net))
    return replace(weights, net_settings=bytes(net)).with_records([*inputs, *records])


def _with_settings(record: StoredLayer, fields: Fields) -> StoredLayer:
    if record.format is Format.MODERN and bytes(fields) == bytes(record.fields()):
        return record
    return replace(record, settings=bytes(fields), format=Format.MODERN)


def _block_of(layer: Fields, key: str) -> Fields:
    return layer.block(key, schema_of(Dialect.CAFFE).layer.by_key[key].message.name)


def _from_v1(record: StoredLayer) -> Fields:
    old, new = record.fields(), Fields("LayerParameter")
    for key in old.numbers.keys() & new.numbers.keys() - {"type", "param"}:
        new.set(key, old.get(key))
    new.set("loss_weight", unpacked(old.get("loss_weight"), FOUR_BYTES))
    types = schema_of(Dialect.CAFFE).net.by_key["layers"].message.by_key["type"].options
    for value in old.get("type"):
        # Like Caffe, leave out a type that only a fork has. Loading goes by the layer's name alone.
        for option in types:
            if option.number == value.number:
                new.put("type", encode(legacy.V1_TYPES.get(option.name, "")))
    modes = list(unpacked(old.get("blob_share_mode"), VARINT))
    return new.set("param", _param_blocks(old, name=old.get("param"), share_mode=modes))


def _param_blocks(old: Fields, **lists: list[Value]) -> Iterator[Value]:
    lists["lr_mult"] = list(unpacked(old.get("blobs_lr"), FOUR_BYTES))
    lists["decay_mult"] = list(unpacked(old.get("weight_decay"), FOUR_BYTES))
    for values in zip_longest(*lists.values()):
        spec = Fields("ParamSpec")
        for key, value in zip(lists, values, strict=True):
            spec.set(key, [value] if value else [])
        yield Value.of(spec)


def _from_v0(record: StoredLayer, paddings: dict[bytes, Fields]) -> Fields | None:
    """None for a padding layer, which becomes the pad of the layers that read it."""
    outer = record.fields()
    old = outer.block("layer", "V0LayerParameter")
    kind = decode(b"".join(old.strings("type")))
    for bottom in outer.strings("bottom")[:1]:
        if padding := paddings.get(bottom):
            old.set("pad", padding.block("layer", "V0LayerParameter").get("pad") or [Value.of(0)])
            outer.set("bottom", padding.get("bottom"))
    for top in outer.strings("top"):
        paddings.pop(top, None)
    if kind == legacy.V0_PADDING:
        paddings.update(dict.fromkeys(outer.strings("top"), outer))
        return None
    new = Fields("LayerParameter").set("bottom", outer.get("bottom")).set("top", outer.get("top"))
    new.put("type", encode(legacy.V0_TYPES.get(kind, kind))).set("param", _param_blocks(old))
    new.set("hdf5_output_param", old.get("hdf5_output_param"))
    for key in legacy.V0_KEYS:
        if old.get(key) and (place := legacy.v0_destination(kind, key)):
            new.put(place[0], _block_of(new, place[0]).set(place[1], old.get(key)))
    return new


def _move_transforms(layers: list[Fields]) -> None:
    """Once one data layer has the old keys, Caffe gives all of them both blocks."""
    loaders = [
        (layer, key, _block_of(layer, key))
        for layer in layers
        if (key := legacy.OLD_TRANSFORM_BLOCKS.get(decode(b"".join(layer.strings("type")))))
    ]
    if not any(block.get(old) for _, _, block in loaders for old in legacy.OLD_TRANSFORM_KEYS):
        return
    for layer, key, block in loaders:
        transform = _block_of(layer, "transform_param")
        for old in filter(block.get, legacy.OLD_TRANSFORM_KEYS):
            transform.set(old, block.pop(old))
        layer.put(key, block).put("transform_param", transform)


def _with_frozen_statistics(layer: Fields) -> Fields:
    specs = layer.strings("param")
    if len(specs) == 3 and b"".join(layer.strings("type")) in _WITH_STATISTICS:
        frozen = (Fields("ParamSpec", spec).set("lr_mult", [_ZERO]) for spec in specs)
        layer.set("param", (Value.of(spec.set("decay_mult", [_ZERO])) for spec in frozen))
    return layer


def _take_input_layer(net: Fields) -> Iterator[StoredLayer]:
    """Remove the top-level inputs, and yield the layer that replaces them if they have sizes."""
    names, shapes = net.pop("input"), net.pop("input_shape")
    sizes = [varint(size.number) for size in unpacked(net.pop("input_dim"), VARINT)]
    if not shapes:
        packed = (b"".join(sizes[at : at + _OLD_AXES]) for at in range(0, len(sizes), _OLD_AXES))
        shapes = [Value.of(Fields("BlobShape").put("dim", dims)) for dims in packed]
    if names and shapes:
        layer = Fields("LayerParameter").put("type", encode(INPUT.name)).set("top", names)
        layer.put("input_param", Fields("InputParameter").set("shape", shapes[: len(names)]))
        yield StoredLayer("input", (), bytes(layer))
