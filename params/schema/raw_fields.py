"""The classes that MyCaffe saves as raw fields and not as text: the order and the type of those fields."""

import struct
from collections.abc import Callable
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple, cast

from params.schema.binary import read_number, read_string, write_number, write_string
from params.schema.catalog.mycaffe_names import default_name
from params.schema.catalog.mycaffe_numbers import ENUM_NAMES, block_number
from params.schema.dialect import Dialect
from params.schema.fields import Field, message_of
from params.schema.type_lookup import find_layer_type, layer_types_of

_PHASES = {"NONE": 0, "TRAIN": 1, "TEST": 2, "RUN": 3, "ALL": 5}
_SHARE_MODES = {"STRICT": 0, "PERMISSIVE": 1}
_FLOAT_DIGITS = range(1, 10)


class _Writer(NamedTuple):
    stream: BinaryIO
    wrapped: bool  # how a layer's blocks are written


class _Codec(NamedTuple):
    read: Callable[[BinaryIO, Field], Any]
    write: Callable[[_Writer, Any], None]


def _number(number_format: str) -> _Codec:
    return _Codec(
        lambda stream, field: read_number(stream, number_format),
        lambda writer, value: write_number(writer.stream, number_format, value),
    )


def _read_float(stream: BinaryIO, field: Field) -> float:
    """The shortest decimal that is this float, so that 0.3 comes back as 0.3."""
    value: float = read_number(stream, "f")
    stored = struct.pack("f", value)
    shorter = (float(f"{value:.{digits}g}") for digits in _FLOAT_DIGITS)
    return next((short for short in shorter if struct.pack("f", short) == stored), value)


def _read_count(stream: BinaryIO) -> int:
    count: int = read_number(stream, "i")
    if count < 0:
        raise ValueError(f"This is not a saved parameter: the data has a list of {count} items.")
    return count


def _list(item: _Codec) -> _Codec:
    def write(writer: _Writer, values: tuple[Any, ...]) -> None:
        write_number(writer.stream, "i", len(values))
        for value in values:
            item.write(writer, value)

    return _Codec(
        lambda stream, field: tuple(item.read(stream, field) for _ in range(_read_count(stream))), write
    )


def _optional(item: _Codec, absent: int | None = None) -> _Codec:
    """A flag, and then the value unless it is `absent`."""

    def write(writer: _Writer, value: Any) -> None:
        write_number(writer.stream, "?", value != absent)
        if value != absent:
            item.write(writer, value)

    return _Codec(
        lambda stream, field: item.read(stream, field) if read_number(stream, "?") else absent, write
    )


def _enum(numbers: dict[str, int]) -> _Codec:
    def read(stream: BinaryIO, field: Field) -> Any:
        number = read_number(stream, "i")
        if (name := next((name for name in numbers if numbers[name] == number), None)) is None:
            raise ValueError(f"This is not a saved parameter: the data has {number} for {field.key}.")
        return type(field.default)[name]

    return _Codec(read, lambda writer, value: write_number(writer.stream, "i", numbers[value.name]))


def _read_type(stream: BinaryIO, field: Field) -> str:
    number = read_number(stream, "i")
    for kind in layer_types_of(Dialect.MYCAFFE).values():
        if ENUM_NAMES.index(default_name(kind)) == number:
            written = kind.mycaffe.written or kind.name
            return written if find_layer_type(written, Dialect.MYCAFFE) else kind.name  # one that it can read
    raise ValueError(f"This is not a saved layer: the data has {number} for its type.")


def _write_type(writer: _Writer, written: str) -> None:
    # Some types have a number, but no spelling that MyCaffe reads.
    if (
        kind := find_layer_type(written, Dialect.MYCAFFE) or layer_types_of(Dialect.MYCAFFE).get(written)
    ) is None:
        raise ValueError(f"MyCaffe saves a layer's type as a number, and has none for {written!r}.")
    write_number(writer.stream, "i", ENUM_NAMES.index(default_name(kind)))


_BOOL, _INT, _UINT, _DOUBLE = map(_number, "?iId")
_FLOAT = _Codec(_read_float, _number("f").write)
_STRING = _Codec(
    lambda stream, field: read_string(stream), lambda writer, text: write_string(writer.stream, text)
)
_NESTED = _Codec(
    lambda stream, field: read(field.message.cls, stream), lambda writer, value: _write(writer, value)
)
_STRINGS, _ALL_NESTED, _PHASE = _list(_STRING), _list(_NESTED), _enum(_PHASES)
_LAYER = "LayerParameter"  # its blocks follow its fields

_LAYOUTS: dict[str, dict[str, _Codec]] = {
    "ParamSpec": {
        "name": _STRING,
        "share_mode": _enum(_SHARE_MODES),
        "lr_mult": _DOUBLE,
        "decay_mult": _DOUBLE,
    },
    "BlobShape": {"dim": _list(_INT)},
    "BlobProto": {
        "shape": _optional(_NESTED),
        **dict.fromkeys(("double_data", "double_diff"), _list(_DOUBLE)),
        **dict.fromkeys(("data", "diff"), _list(_FLOAT)),
        **dict.fromkeys(("num", "channels", "height", "width"), _optional(_INT, absent=0)),
    },
    "NetState": {"phase": _PHASE, "level": _INT, "stage": _STRINGS},
    "NetStateRule": {
        "phase": _PHASE,
        **dict.fromkeys(("min_level", "max_level"), _optional(_INT)),
        **dict.fromkeys(("stage", "not_stage"), _STRINGS),
    },
    "Sampler": dict.fromkeys(("min_scale", "max_scale", "min_aspect_ratio", "max_aspect_ratio"), _FLOAT),
    "SampleConstraint": {
        f"{end}_{measure}": _optional(_FLOAT)
        for measure in ("jaccard_overlap", "sample_coverage", "object_coverage")
        for end in ("min", "max")
    },
    "BatchSampler": {
        "use_original_image": _BOOL,
        **dict.fromkeys(("max_sample", "max_trials"), _UINT),
        **dict.fromkeys(("sampler", "sample_constraint"), _NESTED),
    },
    _LAYER: {
        "type": _Codec(_read_type, _write_type),
        "name": _STRING,
        **dict.fromkeys(("bottom", "top"), _STRINGS),
        "loss_weight": _list(_DOUBLE),
        **dict.fromkeys(("param", "blobs"), _ALL_NESTED),
        "propagate_down": _list(_BOOL),
        **dict.fromkeys(("include", "exclude"), _ALL_NESTED),
    },
    "NetParameter": {
        "name": _STRING,
        "input": _STRINGS,
        "input_shape": _ALL_NESTED,
        "input_dim": _list(_INT),
        "force_backward": _BOOL,
        "state": _NESTED,
        "debug_info": _BOOL,
        "layer": _ALL_NESTED,
    },
}


def has_layout(cls: type) -> bool:
    return cls.__name__ in _LAYOUTS


def _blocks(cls: Any) -> dict[int, Field]:
    """The fields that hold a layer's blocks, by their numbers and in that order."""
    fields = message_of(cls, Dialect.MYCAFFE).by_attribute if cls.__name__ == _LAYER else {}
    numbered = {number: field for name, field in fields.items() if (number := block_number(name)) is not None}
    return dict(sorted(numbered.items()))


def read(cls: Any, stream: BinaryIO) -> Any:
    message = message_of(cls, Dialect.MYCAFFE)
    layout = _LAYOUTS[cls.__name__]
    values = {name: codec.read(stream, message.by_attribute[name]) for name, codec in layout.items()}
    blocks = _blocks(cls)
    for _ in range(_read_count(stream) if blocks else 0):
        if (field := blocks.get(number := read_number(stream, "i"))) is None:
            raise ValueError(f"This is not a saved layer: the data has {number} for one of its blocks.")
        values[str(field.attribute)] = cast(Any, field.message.cls).load(stream)
    return cast(Any, message.defaults).clone(**values)


def to_bytes(parameter: Any, wrapped: bool) -> bytes:
    """Raises ValueError rather than lose a value that the form has no place for."""
    stream = BytesIO()
    _write(_Writer(stream, wrapped), parameter)
    return stream.getvalue()


def _write(writer: _Writer, parameter: Any) -> None:
    cls: Any = type(parameter)
    message, layout, blocks = message_of(cls, Dialect.MYCAFFE), _LAYOUTS[cls.__name__], _blocks(cls)
    placed = {*layout, *(field.attribute for field in blocks.values())}
    for name in parameter.__struct_fields__:
        if name not in placed and getattr(parameter, name) not in (
            getattr(cls(), name),
            getattr(message.defaults, name),
        ):
            raise ValueError(
                f"MyCaffe's binary form of a {cls.__name__} has no place for {name}. Use to_text."
            )
    for name, codec in layout.items():
        value = getattr(parameter, name)
        codec.write(writer, message.by_attribute[name].default if value is None else value)
    if blocks:
        given = {number: getattr(parameter, str(field.attribute)) for number, field in blocks.items()}
        given = {number: block for number, block in given.items() if block is not None}
        write_number(writer.stream, "i", len(given))
        for number, block in given.items():
            write_number(writer.stream, "i", number)
            block.save(writer.stream, wrapped=writer.wrapped)
