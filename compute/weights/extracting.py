"""The prototxt that a binary .caffemodel holds: Caffe saves each layer's settings beside its weights."""

import struct
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from msgspec import Struct

from compute.weights.data_layers import as_written
from compute.weights.reading import load_weights
from compute.weights.stored import Weights
from compute.weights.upgrading import upgraded
from compute.weights.wire import COUNTED, EIGHT_BYTES, FOUR_BYTES, VARINT, Fields, Value, unpacked
from params.files import FileError, decode, encode
from params.net.snapshot import Snapshot
from params.schema.catalog import LAYER_TYPES
from params.schema.declarations.layer import LayerParameter
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.schema import schema_of
from params.syntax.literals import spell_float, spell_string
from params.syntax.style import COMMENT, NewEntry, Style
from params.wording import listed

_SPLITS = {encode(kind.name) for kind in LAYER_TYPES if kind.copies_bottom}


class Extracted(Struct, frozen=True):
    """The net that a weights file describes."""

    net: Snapshot
    notes: tuple[str, ...]


def extract(weights: Weights | PathLike[str] | str) -> Extracted:
    """The net that was saved with these weights, in the modern format. Raises FileError if there is none.

    It is the net as Caffe had built it, usually for training, without the Split layers that Caffe added.
    """
    if not isinstance(weights, Weights):
        weights = load_weights(Path(weights))
    source = weights.path or weights.source
    try:
        weights = upgraded(weights)
        layers = [record.fields().put("name", encode(record.name)) for record in weights.records]
        if not any(layer.get("type") and layer.get("top") for layer in layers):
            raise FileError(f"{source} holds only weights, and does not say how its layers are connected.")
        net = Fields("NetParameter", weights.net_settings)
        _drop_phase(layers)
        net.set("layer", map(Value.of, _without_added_splits(layers)))
        net.pop("state")
        unknown: list[str] = []
        entries = list(_entries(net, schema_of(Dialect.FORKS).net, unknown))
    except ValueError as error:
        raise FileError(f"{source} is damaged: {error}.") from error
    snapshot = Snapshot.parse(Style().text(entries))
    notes = []
    if unknown:
        notes.append(
            f"Comments mark where a fork's own settings are missing: {listed(dict.fromkeys(unknown))}."
        )
    if "round_mode:" in snapshot.text:
        notes.append(
            "Some forks store ceil_mode where Caffe stores round_mode. If this one did, swap CEIL and FLOOR."
        )
    if any(layer.traits.is_loss for layer in snapshot.layers):
        notes.append("This is the net as it was trained. Deploy it to get one for inference.")
    if not any(layer.tops and not layer.bottoms for layer in snapshot.layers):
        notes.append("The file does not hold the net's input. Add an Input layer.")
    return Extracted(snapshot, tuple(notes))


def _drop_phase(layers: list[Fields]) -> None:
    """Caffe stamps the phase on every layer, and keeps the rules by which it chose them.

    With those, the net would have no data layer in TEST, and its Dropout and BatchNorm would always train.
    """
    for layer in layers:
        for key in ("phase", "include", "exclude"):
            layer.pop(key)


def _without_added_splits(layers: list[Fields]) -> Iterator[Fields]:
    originals: dict[bytes, bytes] = {}  # by a Split's top
    for layer in layers:
        bottoms, tops = layer.strings("bottom"), layer.strings("top")
        name = b"".join(layer.strings("name"))
        added_tops = [b"%s_%d" % (name, slot) for slot in range(len(tops))]
        is_added = (
            b"".join(layer.strings("type")) in _SPLITS and name.endswith(b"_split") and tops == added_tops
        )
        if is_added and bottoms and not layer.get("loss_weight"):
            originals.update(dict.fromkeys(tops, originals.get(bottoms[0], bottoms[0])))
            continue
        yield layer.set("bottom", (Value.of(originals.get(bottom, bottom)) for bottom in bottoms))


def _forks_own_block(layer: Fields) -> dict[int, str]:
    """Each fork numbers the blocks of its new types as it likes. A layer's only block must be its type's."""
    schema = schema_of(Dialect.FORKS)
    kind = schema.layer_type(decode(b"".join(layer.strings("type"))))
    blocks = [number for number in layer.by_number if number > layer.numbers["loss_param"]]
    if kind is None or Dialect.CAFFE in kind.known_to or len(blocks) != 1 or len(kind.blocks) != 1:
        return {}
    return {blocks[0]: schema.layer.by_attribute[kind.blocks[0]].key}


def _entries(fields: Fields, message: Message, unknown: list[str]) -> Iterator[NewEntry]:
    keys = {number: key for key, number in fields.numbers.items() if key in message.by_key}
    if message.cls is LayerParameter:
        keys |= _forks_own_block(fields)
    for number, values in sorted(fields.by_number.items()):
        try:
            field = message.by_key[keys[number]]
            yield from [NewEntry(field.key, value) for value in _literals(field, values, unknown)]
        except (KeyError, ValueError):
            unknown.append(place := f"field {number} of {message.name}")
            yield NewEntry(COMMENT, f" Not known: {place}")


def _literals(field: Field, values: list[Value], unknown: list[str]) -> Iterator[str | tuple[NewEntry, ...]]:
    """Raises KeyError or ValueError where a fork has given the field's number another meaning."""
    if field.kind in (Kind.MESSAGE, Kind.STRING):
        wire_type = COUNTED
    elif field.kind is Kind.FLOAT:
        wire_type = EIGHT_BYTES if field.type_name == "double" else FOUR_BYTES
    else:
        wire_type = VARINT
    for value in unpacked(values, wire_type) if field.repeated and wire_type != COUNTED else values:
        if value.wire_type != wire_type:
            raise ValueError(field.key)
        match field.kind:
            case Kind.MESSAGE:
                yield tuple(_entries(Fields(field.message.name, value.data), field.message, unknown))
            case Kind.STRING:
                yield spell_string(decode(value.data))
            case Kind.FLOAT if wire_type == EIGHT_BYTES:
                yield spell_float(struct.unpack("<d", value.data)[0])
            case Kind.FLOAT:
                yield spell_float(as_written(struct.unpack("<f", value.data)[0]))
            case Kind.BOOL:
                yield "true" if value.number else "false"
            case Kind.ENUM:
                yield {option.number: option.name for option in field.options}[value.number]
            case Kind.INT:
                yield str(value.number)
