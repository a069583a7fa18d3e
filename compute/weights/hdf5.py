"""Reading the HDF5 form of a .caffemodel: a group for each layer under `data`, with datasets 0, 1, ..."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from compute.weights.solver_states import solver_state_error
from compute.weights.stored import MAX_WEIGHT_BYTES, Progress, StoredBlob, StoredLayer, blob_of
from params.files import FileError, decode


def read_hdf5(path: Path, progress: Progress | None) -> list[StoredLayer]:
    """The layers that have blobs. Raises FileError."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            root = dict(_members(file))
            if isinstance(named := root.get("learned_net"), h5py.Dataset):
                raise solver_state_error(path, decode(bytes(named[()])))
            layers = list(_layers(root["data"])) if isinstance(root.get("data"), h5py.Group) else []
            if not layers:
                raise FileError(f"{path} is an HDF5 file, but holds no weights as Caffe stores them.")
            return list(_read(path, layers, progress))
    except (OSError, KeyError, RuntimeError, TypeError) as error:
        raise FileError(f"{path} is an HDF5 file that is damaged or cut short: {error}.") from error


def _members(group: Any) -> Iterator[tuple[str, Any]]:
    """What a group itself holds. Caffe writes no links, and one could lead into another file."""
    for key in group.id:
        if group.id.links.get_info(key).type == h5py.h5l.TYPE_HARD:
            yield decode(key), group[key]


def _layers(group: Any, name: str = "") -> Iterator[tuple[str, dict[int, Any]]]:
    """Each layer's datasets by slot. A slash in a layer's name makes a group within a group."""
    datasets = {}
    for key, member in _members(group):
        if isinstance(member, h5py.Group):
            yield from _layers(member, f"{name}/{key}" if name else key)
        elif key.isdecimal() and isinstance(member, h5py.Dataset):
            datasets[int(key)] = member
    if datasets and name:
        yield name, dict(sorted(datasets.items()))


def _read(
    path: Path, layers: list[tuple[str, dict[int, Any]]], progress: Progress | None
) -> Iterator[StoredLayer]:
    done, total = 0, sum(dataset.nbytes for _, datasets in layers for dataset in datasets.values())
    if total > MAX_WEIGHT_BYTES:
        raise FileError(f"{path} is larger than the limit of 2 GB for weights.")
    for name, datasets in layers:
        yield StoredLayer(name, tuple(map(_blob, datasets.values())), slots=tuple(datasets))
        done += sum(dataset.nbytes for dataset in datasets.values())
        if progress:
            progress(done, total)


def _blob(dataset: Any) -> StoredBlob:
    if dataset.dtype.kind not in "fiu" or dataset.external or dataset.is_virtual:
        raise ValueError(f"{dataset.name} does not hold numbers")
    return blob_of(np.asarray(dataset[()], np.float64 if dataset.dtype.itemsize > 4 else np.float32))
