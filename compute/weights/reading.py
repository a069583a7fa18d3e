"""Reading .caffemodel and .binaryproto files.

A model is parsed a layer at a time. That gives progress, lets other threads run in between, and keeps
no more than one layer in memory twice.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from google.protobuf.message import DecodeError

from compute.arrays import HostArray
from compute.transform import Transform
from compute.weights.data_layers import stored_transform
from compute.weights.messages import LEGACY_SIZES, message_classes
from compute.weights.stored import StoredBlob, Weights, stored_blob
from params.files import FileError, decode

MAX_WEIGHT_BYTES = 2**31 - 1  # protobuf's own limit, and so Caffe's

_VARINT, _EIGHT_BYTES, _COUNTED, _FOUR_BYTES = 0, 1, 2, 5
_NAME_FIELD, _V1_FIELD, _LAYER_FIELD = 1, 2, 100
_LONGEST_NAME = 4096
_FOREIGN_STARTS = {
    b"\x89HDF": "is an HDF5 file; convert it to Caffe's binary format",
    b"PK\x03\x04": "is a zip archive, such as an .npz or a PyTorch model",
    b"\x1f\x8b": "is compressed; unpack it first",
    b"\x93NUMPY": "is a NumPy array",
    b"version https://git-lfs": "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'",
    b"<": "is a saved web page; download the raw file instead",
}


class _Truncated(Exception):
    pass


def load_weights(path: Path | str, progress: Callable[[int, int], None] | None = None) -> Weights:
    """Raises FileError. `progress` gets the bytes read and the bytes in all, and may raise to cancel."""
    path = Path(path)
    layers: dict[str, tuple[StoredBlob, ...]] = {}
    without_blobs: set[str] = set()
    transforms: dict[str, Transform] = {}
    fields_seen = set()
    with _opened(path, ".caffemodel") as (file, size):
        for number, length in _layer_records(file, size):
            fields_seen.add(number)
            start, is_v1 = file.tell(), number == _V1_FIELD
            name, blobs = _read_layer(file, length, is_v1)
            if blobs:
                layers[name] = blobs
            else:
                without_blobs.add(name)
                file.seek(start)
                transforms |= stored_transform(file.read(length), is_v1)
            if progress:
                progress(file.tell(), size)
        if not fields_seen:
            raise DecodeError
    return Weights(layers, path, _V1_FIELD in fields_seen, frozenset(without_blobs), transforms)


def is_v1_file(path: Path) -> bool:
    """Like `load_weights(path).is_v1`, without reading any weights. Raises FileError."""
    with _opened(path, ".caffemodel") as (file, size):
        for number, _ in _layer_records(file, size):
            return number == _V1_FIELD
        raise DecodeError


def load_blob(path: Path | str) -> HostArray:
    """The one array of a .binaryproto, such as a mean image. Raises FileError."""
    with _opened(Path(path), ".binaryproto") as (file, _):
        blob = message_classes()["BlobProto"].FromString(file.read())
        if not (len(blob.data) or len(blob.double_data)):
            raise DecodeError
        return _as_stored(blob).values


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[tuple[BinaryIO, int]]:
    """Whatever goes wrong while the file is read leaves as a FileError that names the cause."""
    head = b""
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_WEIGHT_BYTES:
                raise FileError(f"{path} is larger than the limit of 2 GB for weights.")
            head = file.peek(256)[:256]
            yield file, size
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error
    except (DecodeError, _Truncated) as error:
        raise FileError(f"{path} {_cause(head, kind, isinstance(error, _Truncated))}.") from error
    except ValueError as error:
        raise FileError(f"{path} is damaged, or stored in a fork's own way: {error}.") from error


def _cause(head: bytes, kind: str, truncated: bool) -> str:
    if not head:
        return "is empty"
    for start, cause in _FOREIGN_STARTS.items():
        if head.lstrip().startswith(start):
            return cause
    if len(head) > 16 and all(byte >= 32 or byte in b"\t\r\n" for byte in head):
        return f"is text, not a {kind}, which is binary"
    if truncated:
        return "is cut short: it ends in the middle of a layer. Copy or download it again"
    return f"is not a {kind}, or is damaged or cut short"


def _layer_records(file: BinaryIO, size: int) -> Iterator[tuple[int, int]]:
    """Stop at the start of each layer of a NetParameter, with its field's number and its length."""
    plausible = False  # until a layer or a name has been met, a sudden end shows a foreign file
    while file.tell() < size:
        number, wire_type = divmod(_varint(file), 8)
        is_layer = number in (_V1_FIELD, _LAYER_FIELD)
        if not number or ((is_layer or number == _NAME_FIELD) and wire_type != _COUNTED):
            raise DecodeError
        length = _length(file, wire_type)
        plausible = plausible or is_layer or (number == _NAME_FIELD and length < _LONGEST_NAME)
        if file.tell() + length > size:
            raise _Truncated if plausible else DecodeError
        if is_layer:
            yield number, length
        else:
            file.seek(length, os.SEEK_CUR)


def _length(file: BinaryIO, wire_type: int) -> int:
    if wire_type in (_COUNTED, _VARINT):
        value = _varint(file)
        return value if wire_type == _COUNTED else 0
    if wire_type not in (_EIGHT_BYTES, _FOUR_BYTES):
        raise DecodeError
    return 8 if wire_type == _EIGHT_BYTES else 4


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := file.read(1)):
            raise _Truncated
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError


def _read_layer(file: BinaryIO, length: int, is_v1: bool) -> tuple[str, tuple[StoredBlob, ...]]:
    layer = message_classes()["V1Layer" if is_v1 else "Layer"].FromString(file.read(length))
    if is_v1 and layer.HasField("layer"):
        layer = layer.layer
    return decode(layer.name), tuple(map(_as_stored, layer.blobs))


def _as_stored(blob: Any) -> StoredBlob:
    legacy_sizes = [getattr(blob, key) if blob.HasField(key) else None for key in LEGACY_SIZES]
    return stored_blob(legacy_sizes, blob.shape.dim, blob.data, blob.double_data)
