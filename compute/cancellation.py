"""Long work in short pieces, between which it can be cancelled and Python can notice Ctrl+C.

Work is counted in steps. One step is about a nanosecond of one CPU core, such as a scalar addition.
`Cancellable` sets the test for cancellation for the current thread, so it need not be passed to each loop.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from compute.arrays import Array, HostArray
from compute.errors import Cancelled

PIECE_STEPS = 2**27
FORMULA_STEPS = 32  # for one value of a formula with a few exponentials, or for one random number


@dataclass(frozen=True)
class Pace:
    """How large a device's pieces of work may be, and how to wait for one."""

    speed: int = 1  # how many times more steps it can be given at once than a CPU core
    finish: Callable[[], None] = lambda: None  # waits for queued work, which cannot be cancelled


class Cancellable:
    """Within this context, work on this thread raises Cancelled soon after `cancelled()` becomes true."""

    def __init__(self, cancelled: Callable[[], bool] | None, pace: Pace) -> None:
        self.cancelled, self.pace = cancelled, pace

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, *raised: object) -> None:
        _current.reset(self._token)


_NOT_CANCELLABLE = Cancellable(None, Pace())
_current = ContextVar("cancellable", default=_NOT_CANCELLABLE)


def check_cancelled() -> None:
    if (cancelled := _current.get().cancelled) and cancelled():
        raise Cancelled


def end_piece() -> None:
    """Wait for the device to do the piece that it was given, and raise Cancelled if that was requested."""
    _current.get().pace.finish()
    check_cancelled()


def piece_steps() -> int:
    """The most work that the current device should be given at once."""
    return PIECE_STEPS * _current.get().pace.speed


def pieces(items: int, steps_each: int) -> Iterator[slice]:
    """Split a range of `items` into slices of about one piece of work, checking for cancellation between."""
    length = max(piece_steps() // max(steps_each, 1), 1)
    for first in range(0, items, length):
        if first:
            end_piece()
        yield slice(first, min(first + length, items))


def map_in_pieces(xp: Any, function: Callable[[Array], Array], items: Array, steps_each: int) -> Array:
    """`function(items)`, computed in pieces. The function must treat each item along axis 0 by itself."""
    if len(items) == 1 or len(items) * steps_each <= piece_steps():
        return function(items)
    whole = None
    for part in pieces(len(items), steps_each):
        values = function(items[part])
        if whole is None:
            whole = xp.empty((len(items), *values.shape[1:]), values.dtype)
        whole[part] = values
    return whole


def map_lines_in_pieces(xp: Any, function: Callable[[Array], Array], tensor: Array, steps_each: int) -> Array:
    """`function(tensor)`, for three axes and a function that treats each line along axis 1 by itself.

    `steps_each` is the work for one value.
    """
    if tensor.size * steps_each <= piece_steps():
        return function(tensor)
    _, length, places = tensor.shape

    def of_places(values: Array) -> Array:
        return function(values.transpose(2, 1, 0)).transpose(2, 1, 0)

    def of_items(items: Array) -> Array:
        by_place = map_in_pieces(xp, of_places, items.transpose(2, 1, 0), len(items) * length * steps_each)
        return by_place.transpose(2, 1, 0)

    return map_in_pieces(xp, of_items, tensor, length * places * steps_each)


def draw_in_pieces(draw: Callable[..., object], shape: tuple[int, ...]) -> HostArray:
    """The float32 values that a generator's `random` or `standard_normal` would give in one call."""
    values = np.empty(prod(shape), np.float32)
    length = max(PIECE_STEPS // FORMULA_STEPS, 1)  # it is the host's work, whatever the device
    for first in range(0, values.size, length):
        if first:
            check_cancelled()
        draw(dtype=np.float32, out=values[first : first + length])
    return values.reshape(shape)
