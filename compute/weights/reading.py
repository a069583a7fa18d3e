"""Reading .caffemodel, .mycaffemodel and .binaryproto files.

A model is parsed a layer at a time. That gives progress, lets other threads run in between, and keeps
no more than one layer in memory twice.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from google.protobuf.message import DecodeError

from compute.arrays import HostArray
from compute.transform import Transform
from compute.weights.data_layers import stored_transform
from compute.weights.messages import LEGACY_SIZES, message_classes
from compute.weights.solver_states import solver_state_error
from compute.weights.stored import MAX_WEIGHT_BYTES, Progress, StoredBlob, StoredLayer, Weights, stored_blob
from compute.weights.wire import COUNTED, EIGHT_BYTES, FOUR_BYTES, VARINT
from params.files import FileError, decode
from params.net.layer import Format

_NAME_FIELD, _V1_FIELD, _LAYER_FIELD = 1, 2, 100
_LONGEST_NAME = 4096
_LARGE_LAYER_BYTES = 2**22
_Value = TypeVar("_Value")
_HDF5_START = b"\x89HDF\r\n\x1a\n"
_SOLVER_STATE = re.compile(rb"\x08[\x80-\xff]*[\0-\x7f](?:\x12(?P<length>.))?", re.DOTALL)
_MYCAFFE_TAG, _MYCAFFE_PADDING = b"mycaffe.ai", 256
_RAW_TYPES = {0: "<f8", 1: "<f4", 2: "<f2"}
_FOREIGN_STARTS = {
    b"PK\x03\x04": "is a zip archive, such as an .npz or a PyTorch model",
    b"\x1f\x8b": "is compressed; unpack it first",
    b"\x93NUMPY": "is a NumPy array",
    b"version https://git-lfs": "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'",
    b"<": "is a saved web page; download the raw file instead",
}


class _Truncated(Exception):
    pass


def load_weights(path: Path | str, progress: Progress | None = None) -> Weights:
    """Read a .caffemodel, binary or HDF5, or a .mycaffemodel. Raises FileError.

    `progress` gets the bytes read and the bytes in all, and may raise to cancel.
    """
    path = Path(path)
    records, net_settings = [], b""
    transforms: dict[str, Transform] = {}
    with _opened(path, ".caffemodel") as (file, size):
        if _is_hdf5(file):
            from compute.weights.hdf5 import read_hdf5  # h5py takes long to import

            return Weights({}, path).with_records(read_hdf5(path, progress))
        _refuse_solver_state(path, file)
        size = _length_without_trailer(file, size)
        for number, start, length in _top_level_fields(file, size):
            if number not in (_V1_FIELD, _LAYER_FIELD):
                end = file.tell() + length
                file.seek(start)
                net_settings += file.read(end - start)
                continue
            records.append(record := _read_layer(file, length, number == _V1_FIELD))
            if not record.blobs:
                transforms |= stored_transform(record.settings, number == _V1_FIELD)
            if progress:
                progress(file.tell(), size)
        if not records:
            raise DecodeError
    return Weights({}, path, transforms=transforms, net_settings=net_settings).with_records(records)


def is_v1_file(path: Path) -> bool:
    """Like `load_weights(path).is_v1`, without reading any weights. Raises FileError."""
    with _opened(path, ".caffemodel") as (file, size):
        if _is_hdf5(file):
            return False
        _refuse_solver_state(path, file)
        for number, _, length in _top_level_fields(file, size):
            if number in (_V1_FIELD, _LAYER_FIELD):
                return number == _V1_FIELD
            file.seek(length, os.SEEK_CUR)
        raise DecodeError


def load_blob(path: Path | str) -> HostArray:
    """The one array of a .binaryproto, such as a mean image. Raises FileError."""
    with _opened(Path(path), ".binaryproto") as (file, _):
        blob = message_classes()["BlobProto"].FromString(file.read())
        if not (len(blob.data) or len(blob.double_data) or blob.HasField("raw_data")):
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


def _head(file: BinaryIO, length: int) -> bytes:
    head = file.read(length)
    file.seek(0)
    return head


def _is_hdf5(file: BinaryIO) -> bool:
    return _head(file, len(_HDF5_START)) == _HDF5_START


def _refuse_solver_state(path: Path, file: BinaryIO) -> None:
    """A solver state starts with its iteration, and then names its weights or holds its first history."""
    if not (found := _SOLVER_STATE.match(_head(file, _LONGEST_NAME))):
        return
    if found["length"]:
        file.seek(found.start("length"))
        named = file.read(min(_varint(file), _LONGEST_NAME))
        file.seek(0)
        if named.endswith((b".caffemodel", b".h5")):
            raise solver_state_error(path, decode(named))
    if path.suffix == ".solverstate":
        raise solver_state_error(path, "")


def _length_without_trailer(file: BinaryIO, size: int) -> int:
    """MyCaffe ends a file with padding, its name and version, where that name starts, and its name again."""
    file.seek(max(size - len(_MYCAFFE_TAG) - 8, 0))
    ending = file.read()
    file.seek(0)
    end = int.from_bytes(ending[:8], "little") - _MYCAFFE_PADDING
    return end if ending[8:] == _MYCAFFE_TAG and 0 <= end < size else size


def _top_level_fields(file: BinaryIO, size: int) -> Iterator[tuple[int, int, int]]:
    """Stop at the value of each field of a NetParameter, which the caller must read or skip.

    Yields the field's number, where the field started, and how many bytes of it are left.
    """
    plausible = False  # until a layer or a name has been met, a sudden end shows a foreign file
    while file.tell() < size:
        start = file.tell()
        number, wire_type = divmod(_varint(file), 8)
        is_layer = number in (_V1_FIELD, _LAYER_FIELD)
        if not number or ((is_layer or number == _NAME_FIELD) and wire_type != COUNTED):
            raise DecodeError
        length = _length(file, wire_type)
        plausible = plausible or is_layer or (number == _NAME_FIELD and length < _LONGEST_NAME)
        if file.tell() + length > size:
            raise _Truncated if plausible else DecodeError
        yield number, start, length


def _length(file: BinaryIO, wire_type: int) -> int:
    if wire_type in (COUNTED, VARINT):
        value = _varint(file)
        return value if wire_type == COUNTED else 0
    if wire_type not in (EIGHT_BYTES, FOUR_BYTES):
        raise DecodeError
    return 8 if wire_type == EIGHT_BYTES else 4


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        if not (byte := file.read(1)):
            raise _Truncated
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError


def _read_layer(file: BinaryIO, length: int, is_v1: bool) -> StoredLayer:
    message = message_classes()["V1Layer" if is_v1 else "Layer"]
    large_blobs: tuple[StoredBlob, ...] = ()
    if length > _LARGE_LAYER_BYTES:
        blobs_field = message.DESCRIPTOR.fields_by_name["blobs"].number
        encoded, large_blobs = _split_field(file, length, blobs_field, _read_large_blob)
    else:
        encoded = file.read(length)
    outer = layer = message.FromString(encoded)
    del encoded
    layer_format = Format.V1 if is_v1 else Format.MODERN
    if is_v1 and outer.HasField("layer"):
        layer, layer_format = outer.layer, Format.V0
    name, blobs = decode(layer.name), (*large_blobs, *map(_as_stored, layer.blobs))
    layer.ClearField("name")
    layer.ClearField("blobs")
    return StoredLayer(name, blobs, outer.SerializeToString(), layer_format)


def _split_field(
    file: BinaryIO, length: int, wanted: int, read: Callable[[BinaryIO, int], _Value]
) -> tuple[bytes, tuple[_Value, ...]]:
    """Read a message. Returns its other fields still encoded, and what `read` makes of the wanted one."""
    end, others, values = file.tell() + length, [], []
    while (start := file.tell()) < end:
        number, wire_type = divmod(_varint(file), 8)
        size = _length(file, wire_type)
        if (stop := file.tell() + size) > end:
            raise DecodeError
        if number == wanted and wire_type == COUNTED:
            values.append(read(file, size))
            continue
        if wire_type in (FOUR_BYTES, EIGHT_BYTES):  # perhaps millions of unpacked numbers: protobuf is faster
            stop = end
        file.seek(start)
        others.append(file.read(stop - start))
    return b"".join(others), tuple(values)


def _read_large_blob(file: BinaryIO, length: int) -> StoredBlob:
    """Its values go straight into their array. protobuf would copy them twice, and stall other threads."""
    message = message_classes()["BlobProto"]
    encoded, arrays = _split_field(
        file, length, message.DESCRIPTOR.fields_by_name["data"].number, _read_floats
    )
    blob = message.FromString(encoded)
    if len(arrays) == 1 and not len(blob.data):
        return _as_stored(blob, arrays[0])
    return _as_stored(blob, np.concatenate([*arrays, np.asarray(blob.data, np.float32)]))


def _read_floats(file: BinaryIO, length: int) -> HostArray:
    array = np.fromfile(file, "<f4", length // 4)
    if array.nbytes != length:
        raise DecodeError
    return array


def _as_stored(blob: Any, data: HostArray | None = None) -> StoredBlob:
    """Empties the message. `data` stands for the field of that name, if it was read separately."""
    given = {field.name: value for field, value in blob.ListFields()}
    floats = given.get("data", ()) if data is None else data
    doubles = given.get("double_data", ())
    if "raw_data" in given and not (len(floats) or len(doubles)):
        if given.get("raw_data_type") not in _RAW_TYPES:
            raise ValueError("a blob's raw_data is neither float, half nor double")
        floats = np.frombuffer(given["raw_data"], _RAW_TYPES[given["raw_data_type"]])
        if floats.dtype == np.float64:
            floats, doubles = (), floats
    sizes = given["shape"].dim[:] if "shape" in given else ()
    stored = stored_blob(list(map(given.get, LEGACY_SIZES)), sizes, floats, doubles)
    for key in given:
        blob.ClearField(key)
    other_fields = blob.SerializeToString()
    return replace(stored, other_fields=other_fields) if other_fields else stored
