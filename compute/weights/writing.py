"""Writing weights as a binary .caffemodel, straight from their arrays and with the fields that were read."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np

from compute.weights.messages import LEGACY_SIZES
from compute.weights.stored import MAX_WEIGHT_BYTES, Progress, StoredBlob, StoredLayer, Weights
from compute.weights.wire import Fields, field_start, varint
from params.files import Content, FileError, check_output, encode, open_atomically, open_pair
from params.net.layer import Format
from params.net.snapshot import Snapshot

_Pieces = list[bytes | memoryview]
_CHUNK_BYTES = 8 * 2**20  # between two reports of progress


def save_weights(weights: Weights, path: Path | str, progress: Progress | None = None) -> None:
    """Write a .caffemodel, whole or not at all, and never over the file that the weights were loaded from.

    `progress` gets the bytes written and the bytes in all, and may raise to cancel. Raises FileError.
    """
    check_weights_output(path := Path(path), weights)
    with open_atomically(path) as file:
        _write(file, path, weights, progress)


def save_pair(
    net: Snapshot,
    net_path: Path | str,
    weights: Weights,
    weights_path: Path | str,
    progress: Progress | None = None,
) -> None:
    """Write a net and its weights, as `save_weights` does. If either fails, neither file is replaced."""
    check_output(net_path := Path(net_path), Content.NET, read=[weights.path])
    check_weights_output(weights_path := Path(weights_path), weights)
    with open_pair(weights_path, net_path, encode(net.text)) as file:
        _write(file, weights_path, weights, progress)


def check_weights_output(path: Path, weights: Weights) -> None:
    """Raise FileError if these weights must not be written there."""
    check_output(path, Content.WEIGHTS, read=[weights.path])
    if path.suffix.lower() in (".h5", ".hdf5", ".solverstate", ".binaryproto", ".prototxt"):
        raise FileError(f"{path} cannot be written: it would be a binary .caffemodel, so name it as one.")


def checksum(weights: Weights) -> str:
    """The SHA-256 of what `save_weights` would write. It tells whether a file still loads as it once did."""
    digest = hashlib.sha256()
    for piece in _net_pieces(weights):
        digest.update(piece)
    return digest.hexdigest()


def _write(file: IO[bytes], path: Path, weights: Weights, progress: Progress | None) -> None:
    for record in weights.records:
        if record.slots and record.slots[-1] >= len(record.slots):
            raise FileError(f"{path} cannot be written: only the net tells which blobs {record.name} shares.")
    try:
        pieces = _net_pieces(weights)
    except ValueError as error:
        raise FileError(f"{path} cannot be written, because {weights.source} is damaged: {error}.") from error
    done, total = 0, sum(map(len, pieces))
    if total > MAX_WEIGHT_BYTES:
        raise FileError(f"{path} cannot be written: it would pass Caffe's limit of 2 GB for weights.")
    reported = 0
    for piece in pieces:
        for start in range(0, len(piece), _CHUNK_BYTES):
            done += file.write(piece[start : start + _CHUNK_BYTES])
            if progress and (done - reported >= _CHUNK_BYTES or done == total):
                progress(reported := done, total)


def _message(fields: Fields, nested: Iterable[tuple[str, _Pieces]]) -> _Pieces:
    """A message of small fields and of large ones, which are given by key and are not copied."""
    parts: list[tuple[int, _Pieces]] = [(number, [data]) for number, data in fields.encoded()]
    for key, pieces in nested:
        number = fields.numbers[key]
        parts.append((number, [field_start(number, sum(map(len, pieces))), *pieces]))
    return [piece for _, pieces in sorted(parts, key=lambda part: part[0]) for piece in pieces]


def _net_pieces(weights: Weights) -> _Pieces:
    layers = [
        ("layer" if record.format is Format.MODERN else "layers", _layer_pieces(record))
        for record in weights.records
    ]
    # A file without a layer could not be told from a damaged one. Caffe skips an empty layer.
    return _message(Fields("NetParameter", weights.net_settings), layers or [("layer", [])])


def _layer_pieces(record: StoredLayer) -> _Pieces:
    outer = fields = record.fields()
    if record.format is Format.V0:
        fields = outer.block("layer", "V0LayerParameter")
        outer.pop("layer")
    if record.name:
        fields.put("name", encode(record.name))
    pieces = _message(fields, (("blobs", _blob_pieces(blob)) for blob in record.blobs))
    return pieces if fields is outer else _message(outer, [("layer", pieces)])


def _blob_pieces(blob: StoredBlob) -> _Pieces:
    fields, shape = Fields("BlobProto", blob.other_fields), blob.values.shape
    if blob.is_legacy:
        for key, size in zip(LEGACY_SIZES, shape, strict=True):
            fields.put(key, size)
    elif shape:
        fields.put("shape", Fields("BlobShape").put("dim", b"".join(map(varint, shape))))
    key, number_type = ("data", "<f4") if blob.doubles is None else ("double_data", "<f8")
    data = np.ascontiguousarray(blob.exact, number_type).reshape(-1).view(np.uint8).data
    return _message(fields, [(key, [data])] if len(data) else [])
