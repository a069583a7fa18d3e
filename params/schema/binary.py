"""Length-prefixed strings as .NET's BinaryWriter writes them. MyCaffe saves a parameter's text as one."""

from typing import BinaryIO

_MAX_LENGTH_BYTES = 5
SAVED_AS_RAW_FIELDS = frozenset(
    (
        "BatchSampler",
        "BlobProto",
        "BlobShape",
        "LayerParameter",
        "NetParameter",
        "NetState",
        "NetStateRule",
        "ParamSpec",
        "Sampler",
        "SampleConstraint",
    )
)


def require_text_form(class_name: str) -> None:
    """Raises ValueError for a class that MyCaffe does not save as text."""
    if class_name in SAVED_AS_RAW_FIELDS:
        raise ValueError(
            f"MyCaffe saves a {class_name} as raw fields, which Netwright neither reads nor writes. "
            "Use to_text and parse."
        )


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
