"""The few protobuf messages that a weights file needs. Any fork's other fields are skipped as unknown."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
LEGACY_SIZES = ("num", "channels", "height", "width")
# Before transform_param existed, each kind of data layer had these in its own block.
_OLD_TRANSFORMATION = (
    ("scale", 2, _Field.TYPE_FLOAT),
    ("mean_file", 3, _Field.TYPE_BYTES),
    ("crop_size", 5, _Field.TYPE_UINT32),
)

# Each field's name, number, and scalar type or message. A * marks a list.
_MESSAGES: dict[str, tuple[tuple[str, int, Any], ...]] = {
    "BlobShape": (("*dim", 1, _Field.TYPE_INT64),),
    "BlobProto": (
        *((name, number, _Field.TYPE_INT32) for number, name in enumerate(LEGACY_SIZES, 1)),
        ("*data", 5, _Field.TYPE_FLOAT),
        ("shape", 7, "BlobShape"),
        ("*double_data", 8, _Field.TYPE_DOUBLE),
        ("raw_data_type", 10, _Field.TYPE_INT32),  # these two are NVIDIA's
        ("raw_data", 12, _Field.TYPE_BYTES),
    ),
    # Names are bytes, because they need not be UTF-8.
    "Layer": (("name", 1, _Field.TYPE_BYTES), ("*blobs", 7, "BlobProto")),
    "V0Layer": (("name", 1, _Field.TYPE_BYTES), ("*blobs", 50, "BlobProto")),
    "V1Layer": (("layer", 1, "V0Layer"), ("name", 4, _Field.TYPE_BYTES), ("*blobs", 6, "BlobProto")),
    # What a layer without blobs says about the images that it loads, under the keys of a prototxt.
    "Resize": (
        ("resize_mode", 2, _Field.TYPE_INT32),
        ("height", 3, _Field.TYPE_UINT32),
        ("width", 4, _Field.TYPE_UINT32),
    ),
    "Transformation": (
        ("scale", 1, _Field.TYPE_FLOAT),
        ("crop_size", 3, _Field.TYPE_UINT32),
        ("mean_file", 4, _Field.TYPE_BYTES),
        ("*mean_value", 5, _Field.TYPE_FLOAT),
        ("resize_param", 8, "Resize"),
    ),
    "Data": _OLD_TRANSFORMATION,
    "ImageData": (
        *_OLD_TRANSFORMATION,
        ("new_height", 9, _Field.TYPE_UINT32),
        ("new_width", 10, _Field.TYPE_UINT32),
    ),
    "Loader": (
        ("*bottom", 3, _Field.TYPE_BYTES),
        ("*top", 4, _Field.TYPE_BYTES),
        ("transform_param", 100, "Transformation"),
        ("data_param", 107, "Data"),
        ("image_data_param", 115, "ImageData"),
        ("window_data_param", 129, "Data"),
    ),
    "V0Loader": (
        ("type", 2, _Field.TYPE_BYTES),
        ("scale", 17, _Field.TYPE_FLOAT),
        ("mean_file", 18, _Field.TYPE_BYTES),
        ("crop_size", 20, _Field.TYPE_UINT32),
    ),
    "V1Loader": (
        ("layer", 1, "V0Loader"),
        ("*bottom", 2, _Field.TYPE_BYTES),
        ("*top", 3, _Field.TYPE_BYTES),
        ("data_param", 11, "Data"),
        ("image_data_param", 15, "ImageData"),
        ("window_data_param", 20, "Data"),
        ("transform_param", 36, "Transformation"),
    ),
}


@cache
def message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="weights.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for key, number, kind in fields:
            label = _Field.LABEL_REPEATED if key.startswith("*") else _Field.LABEL_OPTIONAL
            field = message.field.add(name=key.lstrip("*"), number=number, label=label)
            if isinstance(kind, str):
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = kind
    return dict(message_factory.GetMessages([file]))
