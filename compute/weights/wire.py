"""Protobuf's encoding, for changing a few fields of a stored message and keeping all the others."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from params.schema.field_numbers import field_numbers

VARINT, EIGHT_BYTES, COUNTED, FOUR_BYTES = 0, 1, 2, 5
_FIXED_LENGTHS = {EIGHT_BYTES: 8, FOUR_BYTES: 4}


class Value(NamedTuple):
    """One value of a field, without its number or length."""

    wire_type: int
    data: bytes

    @classmethod
    def of(cls, value: "int | bytes | Fields") -> "Value":
        if isinstance(value, int):
            return cls(VARINT, varint(value))
        return cls(COUNTED, bytes(value))

    @property
    def number(self) -> int:
        """A varint as a signed number."""
        value = _read_varint(self.data, 0)[0] % 2**64
        return value - 2**64 if value >= 2**63 else value


def varint(value: int) -> bytes:
    value %= 2**64
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def field_start(number: int, length: int) -> bytes:
    """What comes before a message, string or packed list of this length."""
    return varint(number << 3 | COUNTED) + varint(length)


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a number is cut short")


def _read_value(data: bytes, at: int, wire_type: int) -> tuple[Value, int]:
    if wire_type == VARINT:
        end = _read_varint(data, at)[1]
    elif wire_type == COUNTED:
        length, at = _read_varint(data, at)
        end = at + length
    elif wire_type in _FIXED_LENGTHS:
        end = at + _FIXED_LENGTHS[wire_type]
    else:
        raise ValueError("a field has an unknown encoding")
    if end > len(data):
        raise ValueError("a field is cut short")
    return Value(wire_type, data[at:end]), end


def unpacked(values: Iterable[Value], wire_type: int) -> Iterator[Value]:
    """The numbers of a repeated field, whether they are stored one by one or packed together."""
    for value in values:
        if value.wire_type != COUNTED:
            yield value
            continue
        at = 0
        while at < len(value.data):
            number, at = _read_value(value.data, at, wire_type)
            yield number


class Fields:
    """The fields of one message of caffe.proto, by key where the key is known. Raises ValueError."""

    def __init__(self, message: str, data: bytes = b"") -> None:
        self.numbers = field_numbers(message)
        self.by_number: dict[int, list[Value]] = {}
        at = 0
        while at < len(data):
            tag, at = _read_varint(data, at)
            value, at = _read_value(data, at, tag & 7)
            self.by_number.setdefault(tag >> 3, []).append(value)

    def get(self, key: str) -> list[Value]:
        return self.by_number.get(self.numbers[key], [])

    def pop(self, key: str) -> list[Value]:
        return self.by_number.pop(self.numbers[key], [])

    def set(self, key: str, values: Iterable[Value]) -> Self:
        self.by_number[self.numbers[key]] = list(values)
        return self

    def put(self, key: str, value: "int | bytes | Fields") -> Self:
        return self.set(key, [Value.of(value)])

    def strings(self, key: str) -> list[bytes]:
        return [value.data for value in self.get(key)]

    def block(self, key: str, message: str) -> "Fields":
        """A copy of a nested message; empty if there is none."""
        return Fields(message, b"".join(self.strings(key)))

    def encoded(self) -> list[tuple[int, bytes]]:
        """Each value with its field's number, in the order in which Caffe writes them."""
        return [
            (number, _encode(number, value))
            for number, values in sorted(self.by_number.items())
            for value in values
        ]

    def __bytes__(self) -> bytes:
        return b"".join(data for _, data in self.encoded())


def _encode(number: int, value: Value) -> bytes:
    if value.wire_type == COUNTED:
        return field_start(number, len(value.data)) + value.data
    return varint(number << 3 | value.wire_type) + value.data
