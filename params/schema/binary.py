"""Strings and numbers as .NET's BinaryWriter writes them. MyCaffe saves most parameters as one string."""

import struct
from typing import Any, BinaryIO

_MAX_LENGTH_BYTES = 5


def write_string(stream: BinaryIO, text: str) -> None:
    data = text.encode("utf-8", "surrogateescape")
    length, prefix = len(data), bytearray()
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    stream.write(bytes(prefix) + bytes([length]) + data)


def read_string(stream: BinaryIO) -> str:
    length = 0
    for group in range(_MAX_LENGTH_BYTES):
        if not (byte := stream.read(1)):
            raise ValueError("This is not a saved parameter: the data ends too early.")
        length |= (byte[0] & 0x7F) << 7 * group
        if byte[0] < 0x80:
            break
    else:
        raise ValueError("This is not a saved parameter: the data has no valid length prefix.")
    data = stream.read(length)
    if len(data) < length:
        raise ValueError(f"The data is cut short: {len(data)} of {length} bytes.")
    return data.decode("utf-8", "surrogateescape")


def write_number(stream: BinaryIO, number_format: str, value: float) -> None:
    """`number_format` is a format character of the `struct` module."""
    try:
        stream.write(struct.pack(f"<{number_format}", value))
    except (struct.error, OverflowError):
        raise ValueError(f"{value} is too large for MyCaffe's binary form.") from None


def read_number(stream: BinaryIO, number_format: str) -> Any:
    if len(data := stream.read(size := struct.calcsize(f"<{number_format}"))) < size:
        raise ValueError("This is not a saved parameter: the data ends too early.")
    return struct.unpack(f"<{number_format}", data)[0]
