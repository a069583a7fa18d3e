"""Comparing blobs with reference values, such as another framework's."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from compute.arrays import FLT_MAX, HostArray
from compute.errors import ComputeError
from compute.forward_pass import ForwardPass
from compute.inputs.arrays import by_blob
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.wording import listed

DEFAULT_TOLERANCE = 1e-4
# Sums of large values leave errors in small results too, so a share of the blob's largest value is allowed.
_SHARE_OF_LARGEST = 0.1
# That share is capped, or a few outliers would excuse any error in the rest.
_TIMES_TYPICAL = 10
_TYPICAL_QUANTILE = 0.9  # above the median, because most of a trained layer's channels can be all but dead
_ROUNDING, _MAX_NOISE = 1e-6, 1e-5


class Comparison(Struct, frozen=True):
    compared: list[str]  # the blobs that both the run and the reference have
    not_computed: list[str]  # the reference's other arrays
    first_difference: tuple[str, str] | None  # the first blob that differs, and how


def compare_run(result: ForwardPass, arrays: Mapping[str, HostArray], tolerance: float) -> Comparison:
    """Compare a run with the arrays of a reference file. An unnamed array stands for the last top.

    Raises ComputeError if the two have no blob in common.
    """
    blobs = result.blobs
    references = {name or result.last_top: values for name, values in by_blob(arrays, blobs).items()}
    compared = [name for name in blobs if name in references]
    if not compared:
        raise ComputeError(f"The reference holds {listed(references)}, but this run gave no such blob.")
    not_computed = [name for name in references if name not in blobs]
    found = first_difference(result.feed.snapshot, blobs, references, tolerance)
    return Comparison(compared, not_computed, found)


def difference(
    got: HostArray,
    reference: HostArray,
    tolerance: float = DEFAULT_TOLERANCE,
    bottoms: Sequence[HostArray] = (),
) -> str:
    """How a blob, computed from `bottoms`, differs from its reference; empty if it agrees.

    Axes of size 1 do not count.
    """
    if got.squeeze().shape != reference.squeeze().shape:
        return f"it is {format_shape(got.shape)} here and {format_shape(reference.shape)} in the reference"
    reference = reference.reshape(got.shape)
    with np.errstate(all="ignore"):
        if _plainly_agrees(got, reference, tolerance):
            return ""
        slack = tolerance * _scale(reference) + np.finfo(np.float32).tiny  # a GPU may flush what is below
        differing = ~np.isclose(got, reference, rtol=tolerance, atol=slack, equal_nan=True)
        gaps = np.where(differing, np.abs(got.astype(float) - reference), 0)
    if not differing.any() or _is_noise((got, reference), bottoms):
        return ""
    worst = np.unravel_index(gaps.argmax(), gaps.shape)  # a NaN comes first
    place = f" at [{', '.join(map(str, worst))}]" if worst else ""
    return (
        f"{differing.sum():,} of {got.size:,} values differ, by up to {gaps[worst]:.6g}{place}: "
        f"{got[worst]:.7g} here, {reference[worst]:.7g} in the reference"
    )


def _plainly_agrees(got: HostArray, reference: HostArray, tolerance: float) -> bool:
    """A quick test, stricter than the full one: whether the largest gap is within every value's slack."""
    if got.dtype.kind != "f" or got.size == 0:
        return False
    gap, sizes = float(np.abs(got - reference).max()), np.abs(reference)
    if gap == 0:
        return True
    largest = float(sizes.max())
    if not (largest < FLT_MAX and gap < tolerance * _SHARE_OF_LARGEST * largest):
        return False
    # Counting shows that the typical value is large enough, without the sorting that would find it.
    large_enough = np.count_nonzero(sizes > gap / (tolerance * _TIMES_TYPICAL))
    return bool(large_enough > (1 - _TYPICAL_QUANTILE) * np.count_nonzero(sizes > 0) + 2)


def _is_noise(values: Sequence[HostArray], bottoms: Sequence[HostArray]) -> bool:
    """Whether these blobs are only rounding error relative to the bottoms, like a mean of centred values."""
    largest = np.max([np.abs(blob).max(initial=0) for blob in values])
    return bool(largest <= _MAX_NOISE) and any(
        largest <= _ROUNDING * np.abs(blob).max(initial=0) for blob in bottoms
    )


def _scale(reference: HostArray) -> HostArray:
    """For each value, the magnitude of the terms that it is likely to have been computed from."""
    sizes = np.abs(reference)
    significant = sizes[(sizes > 0) & (sizes < FLT_MAX)]
    if not significant.size:
        return np.zeros_like(sizes)
    typical = np.quantile(significant, _TYPICAL_QUANTILE, method="lower")
    return np.asarray(
        np.fmin(_SHARE_OF_LARGEST * significant.max(), _TIMES_TYPICAL * np.fmax(sizes, typical))
    )


def first_difference(
    snapshot: Snapshot, blobs: Mapping[str, HostArray], references: Mapping[str, HostArray], tolerance: float
) -> tuple[str, str] | None:
    """The first of a run's blobs that differs from its reference, and how."""
    layers = (snapshot.layers[index] for index in snapshot.wiring.active)
    made_from = {top: layer.bottoms for layer in layers for top in layer.tops if top not in layer.bottoms}
    for name in filter(references.__contains__, blobs):
        bottoms = [blobs[bottom] for bottom in made_from.get(name, ()) if bottom in blobs]
        if found := difference(blobs[name], references[name], tolerance, bottoms):
            return name, found
    return None
