"""Learned blobs as a file holds them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from math import prod
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from compute.arrays import HostArray
from compute.transform import Transform
from compute.weights.wire import Fields
from params.net.layer import Format
from params.net.shapes import MAX_AXES, Shape, format_shape, shapes_conflict
from params.net.weight_operations import WeightOperation
from params.schema.dialect import Dialect
from params.wording import counted

MAX_WEIGHT_BYTES = 2**31 - 1  # protobuf's own limit, and so Caffe's
Progress = Callable[[int, int], None]  # gets the work done and the work in all, and may raise to cancel
FloatArray = NDArray[np.floating[Any]]  # of 32 or 64 bits

_serials = count()


@dataclass(frozen=True, eq=False)
class StoredBlob:
    """`values` must not change once it is here: results are cached by `serial`."""

    values: HostArray
    is_legacy: bool = False  # stored with exactly four axes, of which the first are 1 where it needs fewer
    doubles: FloatArray | None = None  # the exact values, if the file has them in double precision
    other_fields: bytes = b""  # such as gradients, encoded as they were read
    serial: int = field(default_factory=_serials.__next__, init=False)

    @property
    def exact(self) -> FloatArray:
        """The values in the precision that the file has."""
        return self.values if self.doubles is None else self.doubles

    def fits(self, wanted: Shape, dialect: Dialect = Dialect.CAFFE) -> bool:
        """Whether the framework would load it into a blob of this shape."""
        shape = self.values.shape
        if wanted is None or shape == wanted or not shapes_conflict(shape, wanted):
            return True
        if self.is_legacy and not shapes_conflict(shape, (1,) * (4 - len(wanted)) + wanted):
            return True
        # MyCaffe pads many of its blobs with last axes of size 1.
        return dialect is Dialect.MYCAFFE and not shapes_conflict(
            shape + (1,) * len(wanted), wanted + (1,) * len(shape)
        )


def stored_blob(
    legacy_sizes: Sequence[int | None],
    sizes: Sequence[int],
    floats: Sequence[float] | FloatArray,
    doubles: Sequence[float] | FloatArray,
) -> StoredBlob:
    """From the fields of a BlobProto. Raises ValueError if they contradict each other."""
    is_legacy = legacy_sizes.count(None) < len(legacy_sizes)
    shape = tuple(size or 0 for size in legacy_sizes) if is_legacy else tuple(sizes)
    values = doubles if len(doubles) else floats
    if len(shape) > MAX_AXES or min(shape, default=0) < 0 or prod(shape) != len(values):
        raise ValueError(f"a blob of {format_shape(shape[:MAX_AXES])} holds {len(values):,} values")
    to_array = np.asarray if isinstance(values, np.ndarray) else np.array  # a message's values are copied
    array: FloatArray = to_array(values, np.float64 if len(doubles) else np.float32)
    return blob_of(array.reshape(shape), is_legacy)


def blob_of(array: FloatArray, is_legacy: bool = False) -> StoredBlob:
    """A blob that takes over an array of 32-bit or 64-bit floats, and will be written in that precision."""
    values = cast(HostArray, array)
    if array.dtype != np.float32:
        with np.errstate(over="ignore"):
            values = array.astype(np.float32)
    values.flags.writeable = False
    return StoredBlob(values, is_legacy, None if values is array else array)


@dataclass(frozen=True, eq=False)
class StoredLayer:
    """One layer of a weights file."""

    name: str
    blobs: tuple[StoredBlob, ...]
    settings: bytes = b""  # all its other fields, known or not, encoded as they were read
    format: Format = Format.MODERN
    # Which of the layer's blobs these are, where the file leaves out those that an earlier layer shares.
    slots: tuple[int, ...] | None = None

    def fields(self) -> Fields:
        """A copy of its settings, to read or change."""
        return Fields("LayerParameter" if self.format is Format.MODERN else "V1LayerParameter", self.settings)


@dataclass
class SavedCopy:
    """The file that changed weights have been written to, for as long as it holds them."""

    path: Path | None = None


@dataclass(frozen=True, eq=False)
class Weights:
    """A weights file's blobs by layer name, in file order. Layers without any are only named.

    Only `saved_copy` ever changes. `apply_operations` gives new weights, which share the unchanged arrays.
    """

    layers: Mapping[str, tuple[StoredBlob, ...]]
    path: Path | None = None  # the file that was loaded
    is_v1: bool = False  # written with the old `layers`, whether V1 or V0
    layers_without_blobs: frozenset[str] = frozenset()
    # How the images were prepared in training, by the first top of each data layer that tells.
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    records: tuple[StoredLayer, ...] = ()  # every layer in file order, namesakes too
    net_settings: bytes = b""  # the file's fields other than layers, encoded as they were read
    operations: tuple[WeightOperation, ...] = ()  # what has been changed since the file was loaded
    as_loaded: "Weights | None" = None  # what the `operations` were applied to, if there are any
    saved_copy: SavedCopy = field(default_factory=SavedCopy, init=False)  # not passed on by `replace`

    def __post_init__(self) -> None:
        if not self.records:
            records = tuple(StoredLayer(name, blobs) for name, blobs in self.layers.items())
            object.__setattr__(self, "records", records)

    @property
    def source(self) -> str:
        """What to call these weights in a message."""
        if self.saved_copy.path:
            return self.saved_copy.path.name
        name = self.path.name if self.path else "the weights file"
        return f"a changed copy of {name}" if self.operations else name

    def noting(self, operations: Iterable[WeightOperation], before: "Weights") -> "Weights":
        """These weights, marked as the result of applying `operations` to `before`."""
        return replace(
            self, operations=(*before.operations, *operations), as_loaded=before.as_loaded or before
        )

    def with_records(self, records: Iterable[StoredLayer]) -> "Weights":
        """These weights with other layers."""
        records = tuple(records)
        return replace(
            self,
            layers={record.name: record.blobs for record in records if record.blobs},
            is_v1=any(record.format is not Format.MODERN for record in records),
            layers_without_blobs=frozenset(record.name for record in records if not record.blobs),
            records=records,
        )

    def __repr__(self) -> str:
        source = f" from {self.path.name}" if self.path else ""
        values = sum(blob.values.size for blobs in self.layers.values() for blob in blobs)
        return f"<Weights{source}: {counted(len(self.layers), 'layer')}, {counted(values, 'value')}>"
