"""Statistics and colour scales of tensors, computed on their device."""

from collections.abc import Iterable
from itertools import count
from math import ceil, gcd, isfinite

import numpy as np
from msgspec import Struct

from compute.arrays import Array, HostArray
from compute.cancellation import pieces
from compute.device import Device
from compute.preview.cards import HUGE, Histogram, Scale, format_value
from compute.preview.downloads import Download

_SAMPLE_SIZE = 16_384
_BINS = 32
_LEAST_SIGNED_SHARE = 0.02
_VALUE_STEPS = 8


class Statistics(Struct, frozen=True, eq=False):
    """The range and mean of a tensor's finite values. ±FLT_MAX counts as infinite."""

    low: float
    mean: float
    high: float
    marked: int  # how many values are NaN, infinite or ±FLT_MAX
    sample: HostArray

    @property
    def footers(self) -> tuple[str, ...]:
        marked = f"{self.marked:,} out of range" if self.marked else ""
        if not self.sample.size:
            return (marked or "no values",)
        low, mean, high = (format_value(value, 3) for value in (self.low, self.mean, self.high))
        wordings = (
            f"min {low} · mean {mean} · max {high}",
            f"{low} to {high} · mean {mean}",
            f"{low} to {high}",
        )
        return tuple(f"{wording} · {marked}" for wording in wordings) if marked else wordings


def survey(tensor: Array, device: Device) -> Download:
    """A tensor's sample, and the measures of its first piece. Most have one piece and need nothing more.

    The sample is of evenly spread values. Tensors of one size give those of the same places.
    """
    flat = tensor.reshape(-1)
    first = next(pieces(flat.size, _VALUE_STEPS), None)
    measures = _measures(flat[first]) if first else ()
    return Download(device, flat[:: _sample_step(flat.size)].copy(), *measures)


def _measures(values: Array) -> tuple[Array, Array, Array]:
    return values.min(), values.max(), values.sum()


def statistics(tensor: Array, device: Device, surveyed: Download | None = None) -> Statistics:
    """`surveyed` is the tensor's `survey`, if one has been made."""

    def measure(values: Array) -> list[HostArray]:
        return device.to_host_together(_measures(values))

    flat = tensor.reshape(-1)
    sample, *first_measures = (surveyed or survey(tensor, device)).values
    lows, highs, total, counted = [], [], 0.0, 0
    step = _sample_step(flat.size)
    samples = []
    for part in pieces(flat.size, _VALUE_STEPS):
        values = flat[part]
        low, high, own_total = map(float, measure(values) if part.start else first_measures)
        if -HUGE < low <= high < HUGE:
            samples.append(sample[ceil(part.start / step) : ceil(part.stop / step)])
        elif (values := finite_values(values)).size:
            low, high, own_total = map(float, measure(values))
            # Sampled as if every piece had this share of finite values.
            own_step = _sample_step(flat.size * values.size // (part.stop - part.start))
            samples.append(device.to_host(values[::own_step]).copy())
        else:
            continue
        total += own_total if isfinite(own_total) else float(device.to_host(values.sum(dtype=np.float64)))
        counted += values.size
        lows.append(low)
        highs.append(high)
    if not counted:
        return Statistics(0, 0, 0, flat.size, np.empty(0, np.float32))
    return Statistics(min(lows), total / counted, max(highs), flat.size - counted, np.concatenate(samples))


def _sample_step(size: int) -> int:
    # A step that shares a factor with the sizes would meet the same columns again and again.
    return next(step for step in count(size // _SAMPLE_SIZE or 1) if gcd(step, size or 1) == 1)


def finite_values(values: Array) -> Array:
    return values[(values > -HUGE) & (values < HUGE)]


def scale_of(values: HostArray) -> Scale:
    """The range of the finite values."""
    if values.size and -HUGE < (low := float(values.min())) <= (high := float(values.max())) < HUGE:
        return Scale(low, high)
    values = finite_values(values)
    return Scale(float(values.min()), float(values.max())) if values.size else Scale(0, 0)


def union_of(scales: Iterable[Scale]) -> Scale:
    lows, highs = zip(*((scale.low, scale.high) for scale in scales), strict=True)
    return Scale(min(lows), max(highs))


def centred_on(middle: float, scale: Scale) -> Scale:
    reach = max(abs(scale.low - middle), abs(scale.high - middle)) or 1
    return Scale(middle - reach, middle + reach, diverging=True)


def signed_or_plain(scale: Scale) -> Scale:
    """Values that lie well to both sides of zero get a diverging scale."""
    is_signed = min(-scale.low, scale.high) > _LEAST_SIGNED_SHARE * (scale.high - scale.low)
    return centred_on(0, scale) if is_signed else scale


def quantize(values: HostArray, scale: Scale, steps: int) -> Array:
    """Each value's place on a scale, from 0 to `steps` − 1. A constant other than 0 lies midway.

    NaN gets the lowest place.
    """
    if scale.high == scale.low:
        return np.full(values.shape, steps // 2 if scale.low else 0, np.uint8)
    places = (values.astype(np.float64) - scale.low) * (steps / (scale.high - scale.low))
    return np.minimum(np.fmax(places, 0, out=places), steps - 1, out=places).astype(np.uint8)


def histogram(detail: str, *series: Statistics, optional: bool = True, footer: str = "") -> Histogram:
    scale = union_of(Scale(each.low, each.high) for each in series)
    if scale.low == scale.high:
        scale = centred_on(scale.low, scale)
    shares = (
        np.bincount(quantize(each.sample, scale, _BINS), minlength=_BINS) / max(each.sample.size, 1)
        for each in series
    )
    return Histogram(
        title="Values",
        detail=detail,
        footers=(footer,),
        optional=optional,
        series=tuple(tuple(share.tolist()) for share in shares),
        scale=scale,
    )
