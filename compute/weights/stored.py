"""Learned blobs as a file holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import prod
from pathlib import Path

import numpy as np

from compute.arrays import HostArray
from compute.transform import Transform
from params.net.shapes import MAX_AXES, Shape, format_shape, shapes_conflict
from params.schema.dialect import Dialect
from params.wording import counted

_serials = count()


@dataclass(frozen=True, eq=False)
class StoredBlob:
    """`values` must not change once it is here: results are cached by `serial`."""

    values: HostArray
    is_legacy: bool = False  # stored with exactly four axes, of which the first are 1 where it needs fewer
    serial: int = field(default_factory=_serials.__next__, init=False)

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
    floats: Sequence[float],
    doubles: Sequence[float],
) -> StoredBlob:
    """From the fields of a BlobProto. Raises ValueError if they contradict each other."""
    is_legacy = any(size is not None for size in legacy_sizes)
    shape = tuple(size or 0 for size in legacy_sizes) if is_legacy else tuple(sizes)
    values = doubles if len(doubles) else floats
    if len(shape) > MAX_AXES or min(shape, default=0) < 0 or prod(shape) != len(values):
        raise ValueError(f"a blob of {format_shape(shape[:MAX_AXES])} holds {len(values):,} values")
    with np.errstate(over="ignore"):
        array = np.array(values).astype(np.float32, copy=False).reshape(shape)
    array.flags.writeable = False
    return StoredBlob(array, is_legacy)


@dataclass(frozen=True, eq=False)
class Weights:
    """A .caffemodel's blobs by layer name, in file order. Layers without any are only named."""

    layers: Mapping[str, tuple[StoredBlob, ...]]
    path: Path | None = None
    is_v1: bool = False  # written with the old `layers`, whether V1 or V0
    layers_without_blobs: frozenset[str] = frozenset()
    # How the images were prepared in training, by the first top of each data layer that tells.
    transforms: Mapping[str, Transform] = field(default_factory=dict)

    def __repr__(self) -> str:
        source = f" from {self.path.name}" if self.path else ""
        values = sum(blob.values.size for blobs in self.layers.values() for blob in blobs)
        return f"<Weights{source}: {counted(len(self.layers), 'layer')}, {counted(values, 'value')}>"
