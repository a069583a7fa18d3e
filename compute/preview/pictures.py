"""The card that suits a tensor: a heat map, bars or a number."""

from math import ceil

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array, HostArray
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
    Tokens,
    format_value,
)
from compute.preview.slicing import TensorForm, TensorSlice, mosaic
from compute.preview.statistics import quantize, scale_of, union_of
from params.net.shapes import format_shape

_MOST_BARS = 256
_CHANNELS_A_PAGE = 32
_MOST_TOKENS = 400
_CURVE_POINTS = 256


def picture(
    title: str, sliced: TensorSlice, scale: Scale, footers: tuple[str, ...] = (), *, are_indices: bool = False
) -> Card:
    """`are_indices` says that the values are labels, tokens or flags."""
    detail, values = format_shape(sliced.tensor.shape), sliced.values
    is_one_row = sliced.form is TensorForm.SEQUENCE and sliced.cells[0] == 1
    if sliced.form is TensorForm.NUMBER:
        return Number(title=title, detail=detail, value=float(values[0]))
    if sliced.form is TensorForm.VECTOR or is_one_row:
        values, axis = values.reshape(-1), "step" if is_one_row else ""
        if (is_one_row or are_indices) and _are_tokens(values):
            whole = tuple(map(int, values[:_MOST_TOKENS].tolist()))
            return Tokens(
                title=title,
                detail=detail,
                footers=("one for each step",) if is_one_row else (),
                values=whole,
                length=values.size,
            )
        return replace(_bars(title, detail, footers, values, scale), axis=axis)
    return _heat_map(title, detail, footers, sliced, scale)


def channel_bars(card: Bars, values: HostArray, channel: int) -> Bars:
    """For a top with one value a channel: a page of them, few enough to tell apart, with this one marked."""
    first = channel // _CHANNELS_A_PAGE * _CHANNELS_A_PAGE
    page = _bars(card.title, card.detail, card.footers, values[first : first + _CHANNELS_A_PAGE], card.scale)
    return replace(
        page, role=card.role, first=first, highlighted=(channel - first,), axis="channel", picks_channel=True
    )


def _are_tokens(values: HostArray) -> bool:
    return bool(values.size and (abs(values) < 2**24).all() and (values == np.floor(values)).all())


def _heat_map(
    title: str, detail: str, footers: tuple[str, ...], sliced: TensorSlice, scale: Scale
) -> HeatMap:
    values = sliced.values
    if sliced.is_grey_image:
        scale = replace(scale_of(values) if scale.diverging else scale, grey=True)
    own_scales = sliced.tiled and not sliced.linked
    pixels = _each_on_its_own_scale(values, scale) if own_scales else quantize(values, scale, LEVELS)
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
    card = HeatMap(
        title=title,
        detail=detail,
        footers=footers,
        pixels=b"",
        height=values.shape[1],
        width=values.shape[2],
        cells=sliced.cells,
        scale=scale,
        marks=tuple(marks),
        axes=("units", "time") if sliced.form is TensorForm.SEQUENCE else None,
    )
    is_whole = values.shape[1:] == sliced.cells
    if sliced.tiled:
        pixels, tiles = mosaic(pixels, GAP)
        dead = frozenset(np.flatnonzero(sliced.activations == 0).tolist())
        return replace(
            card,
            pixels=pixels.tobytes(),
            values=mosaic(values, 0)[0].tobytes() if is_whole else b"",
            height=pixels.shape[0],
            width=pixels.shape[1],
            cells=pixels.shape,
            tiles=replace(tiles, channels=sliced.tile_order, dead=dead, own_scales=own_scales),
        )
    # A mark has a colour of its own, which a colour picture could not set apart.
    in_colour = sliced.in_colour and not marks
    numbers = sliced.colours.transpose(1, 2, 0) if in_colour else values
    return replace(
        card,
        pixels=pixels.tobytes(),
        rgb=sliced.rgb().tobytes() if in_colour else b"",
        values=numbers.tobytes() if is_whole else b"",
        remark=f"every value is {format_value(numbers.max())}" if numbers.min() == numbers.max() else "",
    )


def _each_on_its_own_scale(planes: HostArray, scale: Scale) -> Array:
    values = np.where(abs(planes) < HUGE, planes, np.float32(0))
    high = (abs(values) if scale.diverging else values).max((1, 2), keepdims=True)
    low = -high if scale.diverging else values.min((1, 2), keepdims=True)
    return quantize((values - low) / np.where(high > low, high - low, 1), Scale(0, 1), LEVELS)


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
        scale=union_of((scale_of(values) if scale.diverging else scale, Scale(0, 0))),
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


def nearest(distances: HostArray) -> Ranking:
    entries = tuple((index, -value) for index, value in _largest(-distances))
    return Ranking(title="Nearest", detail="index, distance", entries=entries)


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
