"""Old V1 and V0 `layers` blocks seen as modern layers, the way Caffe upgrades them on loading."""

from typing import Any

from params.schema.catalog import LAYER_TYPES
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.learning import DimCheckMode, ParamSpec
from params.schema.declarations.legacy import V0LayerParameter, V1LayerParameter
from params.schema.declarations.transformation import TransformationParameter
from params.schema.dialect import Dialect
from params.schema.fields import message_of

V1_TYPES = {kind.v1: kind.name for kind in LAYER_TYPES if kind.v1}
V0_TYPES = {kind.v0: kind.name for kind in LAYER_TYPES if kind.v0}
V0_PADDING = "padding"

# Where each V0 key goes, by V0 type; "*" stands for any type.
_WEIGHTED = {"conv": "convolution_param", "innerproduct": "inner_product_param"}
_WINDOWED = {"conv": "convolution_param", "pool": "pooling_param"}
_SOURCED = {
    "data": "data_param",
    "hdf5_data": "hdf5_data_param",
    "images": "image_data_param",
    "window_data": "window_data_param",
}
_TRANSFORM, _LRN = {"*": "transform_param"}, {"lrn": "lrn_param"}
_IMAGES, _WINDOW_DATA = {"images": "image_data_param"}, {"window_data": "window_data_param"}
V0_KEYS: dict[str, tuple[str, dict[str, str]]] = {
    "num_output": ("num_output", _WEIGHTED),
    "biasterm": ("bias_term", _WEIGHTED),
    "weight_filler": ("weight_filler", _WEIGHTED),
    "bias_filler": ("bias_filler", _WEIGHTED),
    "pad": ("pad", _WINDOWED),
    "kernelsize": ("kernel_size", _WINDOWED),
    "stride": ("stride", _WINDOWED),
    "group": ("group", {"conv": "convolution_param"}),
    "pool": ("pool", {"pool": "pooling_param"}),
    "dropout_ratio": ("dropout_ratio", {"dropout": "dropout_param"}),
    **{key: (key, _LRN) for key in ("local_size", "alpha", "beta", "k")},
    "source": ("source", _SOURCED | {"infogain_loss": "infogain_loss_param"}),
    "scale": ("scale", _TRANSFORM),
    "meanfile": ("mean_file", _TRANSFORM),
    "cropsize": ("crop_size", _TRANSFORM),
    "mirror": ("mirror", _TRANSFORM),
    "batchsize": ("batch_size", _SOURCED),
    "rand_skip": ("rand_skip", {"data": "data_param"} | _IMAGES),
    "shuffle_images": ("shuffle", _IMAGES),
    "new_height": ("new_height", _IMAGES),
    "new_width": ("new_width", _IMAGES),
    "concat_dim": ("concat_dim", {"concat": "concat_param"}),
    **{
        f"det_{key}": (key, _WINDOW_DATA)
        for key in ("fg_threshold", "bg_threshold", "fg_fraction", "context_pad", "crop_mode")
    },
}
# The blocks that once held what is now in transform_param, by layer type.
OLD_TRANSFORM_BLOCKS = {
    "Data": "data_param",
    "ImageData": "image_data_param",
    "WindowData": "window_data_param",
}
OLD_TRANSFORM_KEYS = ("scale", "mean_file", "crop_size", "mirror")

_SHARED = [
    name
    for name in V1LayerParameter.__struct_fields__
    if name in LayerParameter.__struct_fields__ and name not in ("type", "param")
]


def v0_destination(v0_type: str, key: str) -> tuple[str, str] | None:
    """The modern block and key for a V0 key; None where a layer of this type drops it."""
    new_key, blocks = V0_KEYS.get(key, ("", {}))
    block = blocks.get(v0_type) or blocks.get("*")
    return (block, new_key) if block else None


def padding_of(layer: V1LayerParameter) -> int | None:
    return (layer.layer.pad or 0) if layer.layer and layer.layer.type == V0_PADDING else None


def upgraded_parameter(layer: V1LayerParameter) -> LayerParameter:
    if layer.layer:
        return _from_v0(layer, layer.layer)
    values = {name: getattr(layer, name) for name in _SHARED}
    kind = V1_TYPES.get(getattr(layer.type, "name", ""), layer.type if isinstance(layer.type, str) else "")
    holder = OLD_TRANSFORM_BLOCKS.get(kind, "")
    block = values.get(holder)
    moved = {key: value for key in OLD_TRANSFORM_KEYS if (value := getattr(block, key, None)) is not None}
    if block and moved:
        values["transform_param"] = (layer.transform_param or TransformationParameter()).clone(**moved)
        values[holder] = block.clone(**dict.fromkeys(moved))
    specs = _specs(
        name=layer.param,
        share_mode=[DimCheckMode[m.name] for m in layer.blob_share_mode],
        lr_mult=layer.blobs_lr,
        decay_mult=layer.weight_decay,
    )
    return LayerParameter(type=kind, param=specs, **values)


def _from_v0(layer: V1LayerParameter, old: V0LayerParameter) -> LayerParameter:
    modern = message_of(LayerParameter, Dialect.CAFFE).by_key
    blocks: dict[str, dict[str, Any]] = {}
    for key in V0_KEYS:
        value = getattr(old, key)
        if value not in (None, "") and (destination := v0_destination(old.type, key)):
            field = modern[destination[0]].message.by_key[destination[1]]
            value = next(
                (option.value for option in field.options if option.name == getattr(value, "name", value)),
                value,
            )
            blocks.setdefault(destination[0], {})[destination[1]] = (value,) if field.holds_list else value
    values: dict[str, Any] = {name: modern[name].message.cls(**given) for name, given in blocks.items()}
    return LayerParameter(
        name=old.name,
        type=V0_TYPES.get(old.type, old.type),
        bottom=layer.bottom,
        top=layer.top,
        param=_specs(lr_mult=old.blobs_lr, decay_mult=old.weight_decay),
        hdf5_output_param=old.hdf5_output_param,
        **values,
    )


def _specs(**lists: Any) -> tuple[ParamSpec, ...]:
    return tuple(
        ParamSpec(**{name: values[index] for name, values in lists.items() if index < len(values)})
        for index in range(max(map(len, lists.values())))
    )
