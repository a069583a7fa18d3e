"""How images were prepared in training. A snapshot keeps its data layer, which a deploy net has lost."""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from compute.transform import Transform
from compute.weights.messages import message_classes
from params.files import decode

_LOADER_BLOCKS = ("data_param", "image_data_param", "window_data_param")
_V0_LOADERS = (b"data", b"images", b"window_data")
_WARP = 1


def stored_transform(record: bytes, is_v1: bool) -> dict[str, Transform]:
    """The transform of one stored layer, by its first top. Empty unless the layer loads images."""
    try:
        layer = message_classes()["V1Loader" if is_v1 else "Loader"].FromString(record)
    except DecodeError:
        return {}  # a fork has given these field numbers another meaning
    blocks = [getattr(layer, key) for key in ("transform_param", *_LOADER_BLOCKS) if layer.HasField(key)]
    if is_v1 and layer.layer.type in _V0_LOADERS:
        blocks.append(layer.layer)
    if layer.bottom or not layer.top or not blocks:
        return {}

    def stated(key: str, default: Any) -> Any:
        return next((getattr(block, key) for block in blocks if block.HasField(key)), default)

    side = stated("crop_size", 0)
    transform = Transform(
        scale=as_written(stated("scale", 1.0)),
        mean_value=tuple(map(as_written, layer.transform_param.mean_value)),
        mean_file=decode(stated("mean_file", b"")),
        crop=(side, side) if side else None,
        resize=_resize(layer),
    )
    return {decode(layer.top[0]): transform}


def _resize(layer: Any) -> tuple[int, int] | None:
    resize = layer.transform_param.resize_param
    if resize.height and resize.width and resize.resize_mode in (0, _WARP):  # unset means WARP
        return resize.height, resize.width
    if layer.HasField("image_data_param"):
        return layer.image_data_param.new_height, layer.image_data_param.new_width
    return None


def as_written(value: float) -> float:
    """The shortest decimal that gives this 32-bit float: 0.017, not 0.017000000923871994."""
    return float(str(np.float32(value)))
