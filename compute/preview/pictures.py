"""The card that suits a tensor: a heat map, bars or a number."""

from math import ceil

import numpy as np

from compute.arrays import HostArray
from compute.preview.cards import (
    GAP,
    HUGE,
    LEVELS,
    NOT_A_NUMBER,
    TOO_HIGH,
    TOO_LOW,
    Bars,
    Card,
    ColourPicture,
    Curve,
    HeatMap,
    Number,
    Ranking,
    Scale,
)
from compute.preview.slicing import TensorForm, TensorSlice, mosaic
from compute.preview.statistics import quantize, scale_of, union_of
from params.net.shapes import format_shape

_MOST_BARS = 256
_CURVE_POINTS = 256


def picture(title: str, sliced: TensorSlice, scale: Scale, footers: tuple[str, ...] = ()) -> Card:
    detail, values = format_shape(sliced.tensor.shape), sliced.values
    if sliced.form is TensorForm.NUMBER:
        return Number(title=title, detail=detail, value=float(values[0]))
    if sliced.form is TensorForm.VECTOR:
        return _bars(title, detail, footers, values, scale)
    pixels = quantize(values, scale, LEVELS)
    marks = []
    if not (abs(values) < HUGE).all():
        for mark, where in (
            (NOT_A_NUMBER, np.isnan(values)),
            (TOO_HIGH, values >= HUGE),
            (TOO_LOW, values <= -HUGE),
        ):
            pixels[where] = mark
            if where.any():
                marks.append(mark)
    pixels, tiles = mosaic(pixels, GAP) if sliced.tiled else (pixels[0], None)
    return HeatMap(
        title=title,
        detail=detail,
        footers=footers,
        pixels=pixels.tobytes(),
        height=pixels.shape[0],
        width=pixels.shape[1],
        cells=pixels.shape if tiles else sliced.cells,
        scale=scale,
        marks=tuple(marks),
        tiles=tiles,
        axes=("units", "time") if sliced.form is TensorForm.SEQUENCE else None,
    )


def in_colour(filters: HostArray) -> ColourPicture:
    """Filters on three channels, each scaled by itself. Their order is taken to be Caffe's, blue first."""
    filters = np.where(abs(filters) < HUGE, filters, np.float32(0))
    reach = np.maximum(abs(filters).max((1, 2, 3), keepdims=True), np.float32(1e-30))
    levels = quantize(filters / reach, Scale(-1, 1), 256)
    pixels = np.stack([mosaic(levels[:, channel], 0)[0] for channel in (2, 1, 0)], -1)
    height, width, _ = pixels.shape
    return ColourPicture(
        title="In colour", detail="as BGR", pixels=pixels.tobytes(), height=height, width=width
    )


def _bars(title: str, detail: str, footers: tuple[str, ...], values: HostArray, scale: Scale) -> Bars:
    each = ceil(values.size / _MOST_BARS) or 1
    plain = np.where(abs(values) < HUGE, values, np.nan)
    starts = np.arange(0, values.size, each)
    lows, highs = np.fmin.reduceat(plain, starts).tolist(), np.fmax.reduceat(plain, starts).tolist()
    return Bars(
        title=title,
        detail=detail,
        footers=footers,
        spans=tuple((low, high) if low <= high else None for low, high in zip(lows, highs, strict=True)),
        length=values.size,
        scale=union_of((scale, Scale(0, 0))),
        highlighted=tuple(index // each for index, _ in _largest(values)) if values.size > 5 else (),
    )


def _largest(values: HostArray) -> tuple[tuple[int, float], ...]:
    chosen = np.argpartition(-values, 5)[:5] if values.size > 5 else np.arange(values.size)
    chosen = np.sort(chosen)
    return tuple((int(i), float(values[i])) for i in chosen[np.argsort(-values[chosen], kind="stable")])


def ranking(values: HostArray) -> Ranking:
    entries = _largest(values)
    return Ranking(
        title="Top five" if len(entries) == 5 else "Largest first", detail="index, value", entries=entries
    )


def curve(inputs: HostArray, outputs: HostArray) -> Curve:
    """Output against input, for a layer that treats each value by itself."""
    xs, ys = inputs.reshape(-1), outputs.reshape(-1)
    plain = (abs(xs) < HUGE) & (abs(ys) < HUGE)
    xs, ys = xs[plain], ys[plain]
    _, chosen = np.unique(quantize(xs, scale_of(xs), _CURVE_POINTS), return_index=True)
    points = tuple(zip(xs[chosen].tolist(), ys[chosen].tolist(), strict=True))
    return Curve(
        title="Curve",
        detail="output against input",
        optional=True,
        points=points,
        across=scale_of(xs),
        up=scale_of(ys),
    )
