"""A very small picture of what a layer gives when the net runs, for the graph."""

from collections.abc import Callable
from math import ceil

import numpy as np
from msgspec.structs import replace

from compute.arrays import Array, HostArray
from compute.cancellation import Cancellable, Pace
from compute.device import Device
from compute.errors import Cancelled, ComputeError
from compute.inputs.memo import Memo
from compute.preview.cards import HUGE, LEVELS, HeatMap, Scale, format_value
from compute.preview.output_cards import layer_slice
from compute.preview.request import Request, Route, ViewOptions
from compute.preview.run_request import Run, RunCallbacks, run_request
from compute.preview.statistics import quantize, scale_of
from compute.runner import Runner
from params.files import FileError

# A map, the heights of bars from -1 to 1, or a single number as text.
Thumbnail = HeatMap | tuple[float, ...] | str
_MAX_SIDE = 128
_MAX_BARS = 24
_CLIPPED_PERCENT = 1  # of the values at either end, so that a few outliers do not leave the rest blank


def compute_thumbnail(
    request: Request, runner: Runner, memo: Memo, cancelled: Callable[[], bool]
) -> Thumbnail | None:
    """The first top of the request's layer, through the net. None if it cannot run. Raises Cancelled."""
    request = replace(request, source=replace(request.source, route=Route.NET))
    try:
        with Cancellable(cancelled, Pace()):
            run = run_request(request, runner, memo, RunCallbacks(cancelled=cancelled))
        with runner.device.guarded():
            return thumbnail_of(run)
    except Cancelled:
        raise
    except (ComputeError, FileError):
        return None  # the preview says why, once the layer is selected


def thumbnail_of(run: Run) -> Thumbnail | None:
    """The first item of the first top: an image in colour, other maps by the most varied channel, or bars.

    A single value, such as a loss, is written out. The tensor is reduced on its device, so that only what is
    shown leaves it.
    """
    top = run.result.tops[0] if run.result.tops else None
    if top is None or not top.size:
        return None
    if top.ndim > 3:
        step = ceil(max(top.shape[-2:]) / _MAX_SIDE)
        top = top[:1, ..., ::step, ::step]
    sliced = layer_slice(run.result, top, ViewOptions(), run.coding)
    if not sliced.is_map:
        values, device = top.reshape(sliced.extents.items, -1)[0], run.result.device
        return format_value(device.to_host(values)[0], 3) if values.size == 1 else _bars(values, device)
    sliced = layer_slice(run.result, top, ViewOptions(channel=sliced.initial_channel()), run.coding)
    card = _heat_map(np.where(abs(sliced.values[0]) < HUGE, sliced.values[0], np.float32(0)))
    if sliced.in_colour:
        return replace(card, rgb=sliced.rgb().tobytes())
    return replace(card, scale=replace(card.scale, grey=sliced.is_grey_image))


def _heat_map(plane: HostArray) -> HeatMap:
    low, high = np.percentile(plane, (_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT)).tolist()
    scale = Scale(low, high) if low < high else scale_of(plane)
    height, width = plane.shape
    pixels = quantize(plane, scale, LEVELS).tobytes()
    return HeatMap(title="", pixels=pixels, height=height, width=width, cells=(height, width), scale=scale)


def _bars(values: Array, device: Device) -> tuple[float, ...]:
    """Each bar is the value farthest from zero in its stretch, so that a single winner stays in sight."""
    xp, each = device.xp, ceil(values.size / _MAX_BARS)
    stretches = xp.pad(values, (0, -values.size % each)).reshape(-1, each)
    stretches = xp.where(abs(stretches) < HUGE, stretches, 0)
    peaks = device.to_host(stretches[xp.arange(len(stretches)), abs(stretches).argmax(axis=1)])
    return tuple((peaks / (abs(peaks).max() or 1)).tolist())
