"""Choosing the cells of a close-up, and fetching just those from the device."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from compute.arrays import Array
from compute.device import Device
from compute.preview.cards import HUGE, OVERHANG, PADDING, Box, Scale
from compute.preview.close_up import CellGrid, Place
from compute.preview.explanations import box_of, clipped, input_indices
from params.net.geometry import Axis

# How many rows and columns leave room for a number in each cell.
LEGIBLE_CELLS = 7, 9
_MOST_OUTPUTS = 4
_MOST_CELLS = 20  # a longer window is sampled


class Stretch(Struct, frozen=True):
    """What a close-up covers along one axis."""

    axis: Axis
    size: int  # of the input
    count: int  # of the output
    selected: int  # the output cell
    inputs: range
    outputs: range

    @property
    def window(self) -> range:
        return input_indices(self.axis, self.selected)

    @property
    def end(self) -> int:
        """One past the last cell of the last window."""
        return input_indices(self.axis, self.count - 1).stop

    def unread(self) -> frozenset[int]:
        """The input cells that lie between the windows, or after the last."""
        return frozenset(
            index
            for index in self.inputs
            if 0 <= index < self.size
            and (index >= self.end or (index + self.axis.pad) % self.axis.stride >= self.axis.kernel)
        )

    def targets(self) -> tuple[int, ...]:
        """For each input cell, the output whose window is most nearly centred on it."""
        middle = (self.axis.kernel - 1) / 2 - self.axis.pad
        nearest = (round((index - middle) / self.axis.stride) for index in self.inputs)
        return tuple(min(max(index, 0), self.count - 1) for index in nearest)


def stretch_around(selected: int, axis: Axis, size: int, count: int, room: int) -> Stretch:
    """As many whole windows as fit in `room` cells. They stay put while the selection moves among them."""
    shown = min(max((room - axis.kernel) // axis.stride + 1, 1), _MOST_OUTPUTS, count)
    first = min(selected // shown * shown, count - shown)
    outputs = range(first, first + shown)
    start, stop = input_indices(axis, first).start, input_indices(axis, outputs[-1]).stop
    stop = max(stop, min(size, start + room))
    if outputs.stop == count:  # show what is left over after the last window
        stop = max(stop, min(size, stop + room // 2))
    return Stretch(
        axis, size, count, selected, range(start, stop, ceil((stop - start) / _MOST_CELLS)), outputs
    )


def input_grid(
    plane: Array, device: Device, down: Stretch, across: Stretch, ringed: Place | None
) -> CellGrid:
    height, width = plane.shape
    inside = plane[clipped(down.inputs, height), clipped(across.inputs, width)]
    numbers = iter(device.to_host(inside).reshape(-1).tolist())

    def entry(row: int, column: int) -> float | str:
        if 0 <= row < height and 0 <= column < width:
            return float(next(numbers))
        return PADDING if row < height + down.axis.pad and column < width + across.axis.pad else OVERHANG

    return CellGrid(
        rows=down.inputs,
        columns=across.inputs,
        values=tuple(tuple(entry(row, column) for column in across.inputs) for row in down.inputs),
        window=box_of(down.window, across.window),
        ringed=ringed,
        unread_rows=down.unread(),
        unread_columns=across.unread(),
    )


def output_grid(plane: Array, device: Device, down: Stretch, across: Stretch) -> CellGrid:
    rows, columns = down.outputs, across.outputs
    values = device.to_host(plane[rows.start : rows.stop, columns.start : columns.stop]).tolist()
    window: Box = down.selected, across.selected, down.selected + 1, across.selected + 1
    return CellGrid(rows=rows, columns=columns, values=tuple(map(tuple, values)), window=window)


def scale_of_grids(grids: Sequence[CellGrid]) -> Scale:
    """The range of the finite numbers. It is the grids' own, so that near values can be told apart."""
    values = (value for grid in grids for row in grid.values for value in row)
    numbers = [value for value in values if not isinstance(value, str) and abs(value) < HUGE]
    return Scale(min(numbers, default=0), max(numbers, default=0))


def describe_region(down: Stretch, across: Stretch) -> str:
    """Such as `rows −1 to 5, columns 13 to 21`."""

    def describe(noun: str, indices: range) -> str:
        if len(indices) == 1:
            return f"{noun} {indices[0]}"
        sampled = f" (1 in {indices.step})" if indices.step > 1 else ""
        return f"{noun}s {indices.start} to {indices.stop - 1}{sampled}"

    return f"{describe('row', down.inputs)}, {describe('column', across.inputs)}".replace("-", "−")
