"""Arrays in .npy and .npz files. Nothing is ever unpickled."""

import os
import re
import zlib
from collections.abc import Iterable, Mapping
from math import prod
from tokenize import TokenError
from typing import IO
from urllib.parse import quote
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from PIL.Image import Image

from compute.arrays import HostArray
from compute.inputs.options import ARRAY_SUFFIXES
from compute.inputs.sources import InMemory, Source
from params.files import FileError, encode
from params.net.costs import BYTES_PER_VALUE, format_bytes
from params.net.shapes import format_shape
from params.syntax.literals import shown

MAX_ARRAY_BYTES = 2 * 10**9
UNNAMED = ""
_LONGEST_MEMBER = 2**16 - 1  # bytes in a name in a zip file
# What a zip file cannot keep in a name, and a % that would read as an escape.
_ESCAPED = re.compile(r"[\x00-\x1f\x7f\\\udc80-\udcff]|%(?=[0-9A-Fa-f]{2})")


def member_name(blob: str) -> str:
    """A blob's name in an .npz. Bytes that are not UTF-8 become %XX, so no two blobs share one."""
    return _ESCAPED.sub(lambda match: quote(encode(match[0])), blob)


def by_blob(arrays: Mapping[str, HostArray], blobs: Iterable[str]) -> dict[str, HostArray]:
    """Arrays under the names of the blobs that they stand for. Other names stay as they are."""
    names = {member_name(blob): blob for blob in blobs}
    return {names.get(name, name): array for name, array in arrays.items()}


def holds_arrays(path: Source) -> bool:
    """Whether an input is arrays rather than an image, judged by a file's suffix or its first bytes."""
    if isinstance(path, InMemory):
        return not isinstance(path.content, Image)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return True
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(npy.MAGIC_PREFIX)).startswith((npy.MAGIC_PREFIX, b"PK\3\4"))
    except OSError:
        return False


def read_arrays(path: Source) -> dict[str, HostArray]:
    """An .npz file's arrays by name, or an .npy file's one array as UNNAMED."""
    if isinstance(path, InMemory):
        return {UNNAMED: _from_memory(path)}
    try:
        with path.open("rb") as file:
            opening = file.read(len(npy.MAGIC_PREFIX))
            if opening == npy.MAGIC_PREFIX:
                return {UNNAMED: _read(file, str(path))}
            if not opening.startswith(b"PK"):
                raise FileError(f"{path} is not a NumPy .npy or .npz file.")
            with ZipFile(file) as archive:
                names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
                if not names:
                    raise FileError(f"{path} holds no arrays.")
                # Class names and the like often lie beside the tensors.
                tensors = [name for name in names if _header(archive.open(f"{name}.npy"))[1].kind not in "SU"]
                return {
                    name: _read(archive.open(f"{name}.npy"), f"{name} in {path}") for name in tensors or names
                }
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ValueError, EOFError, RuntimeError, BadZipFile, TokenError, zlib.error) as error:
        raise FileError(f"{path} is damaged or cut short ({error}).") from error


def write_arrays(file: IO[bytes], blobs: Mapping[str, HostArray]) -> None:
    """As an .npz file. numpy.savez takes names as keywords, and so cannot save a blob named file."""
    with ZipFile(file, "w") as archive:
        for name, values in blobs.items():
            if len((member := f"{member_name(name)}.npy").encode()) > _LONGEST_MEMBER:
                raise FileError(f"The blob {shown(name)} has too long a name for an .npz file.")
            with archive.open(member, "w", force_zip64=True) as entry:
                npy.write_array(entry, values, allow_pickle=False)


def _from_memory(source: InMemory) -> HostArray:
    try:
        array = np.asarray(source.content)
    except ValueError as error:
        raise FileError(f"{source} is not an array: {error}") from error
    if array.dtype.kind not in "biuf":
        raise FileError(f"{source} holds {array.dtype.name} values; it must hold real numbers.")
    with np.errstate(over="ignore"):
        return np.asarray(array, np.float32, order="C")


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _read(file: IO[bytes], label: str) -> HostArray:
    # The header comes first, so that a bad type or size is refused before anything is allocated.
    shape, dtype = _header(file)
    if dtype.kind not in "biuf":
        held = "pickled Python objects, which are never loaded" if dtype.hasobject else f"{dtype.name} values"
        raise FileError(f"{label} holds {held}; it must hold real numbers.")
    if (size := prod(shape) * BYTES_PER_VALUE) > MAX_ARRAY_BYTES:
        raise FileError(
            f"{label} is {format_shape(shape)}, or {format_bytes(size)}; "
            f"the limit is {format_bytes(MAX_ARRAY_BYTES)}."
        )
    file.seek(0)
    with np.errstate(over="ignore"):
        return np.asarray(npy.read_array(file, allow_pickle=False), np.float32, order="C")
