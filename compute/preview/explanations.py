"""Helpers for explaining one output cell: the values in its window, and the wording of ranges and sizes."""

from collections.abc import Sequence

from compute.arrays import HostArray
from compute.preview.cards import OVERHANG, PADDING, Box, CellTable
from params.net.geometry import Axis, window_start

_LARGEST_TABLE = 32


def input_indices(axis: Axis, index: int) -> range:
    """The input positions that output `index` reads along an axis, padding and overhang included."""
    start = window_start(index, axis.stride, axis.pad)
    return range(start, start + axis.extent, axis.dilation)


def clipped(indices: range, size: int) -> slice:
    first = indices.start if indices.start >= 0 else indices.start % indices.step
    return slice(min(first, size), max(min(indices.stop, size), 0), indices.step)


def window_tables(
    values: HostArray,
    rows: range,
    columns: range,
    axes: Sequence[Axis],
    sizes: Sequence[int],
    highlighted: tuple[int, int] | None = None,
) -> tuple[CellTable, ...]:
    """The whole window around the `values` that lie inside the input; nothing if it is too large to read."""
    if max(len(rows), len(columns)) > _LARGEST_TABLE:
        return ()
    numbers = iter(values.reshape(-1).tolist())

    def entry(*place: int) -> float | str:
        if all(0 <= at < size for at, size in zip(place, sizes, strict=True)):
            return float(next(numbers))
        padded = all(at < size + axis.pad for at, size, axis in zip(place, sizes, axes, strict=True))
        return PADDING if padded else OVERHANG

    return (CellTable(tuple(tuple(entry(row, column) for column in columns) for row in rows), highlighted),)


def box_of(rows: range, columns: range) -> Box:
    return rows.start, columns.start, rows.stop, columns.stop


def describe_range(noun: str, indices: range, size: int) -> str:
    first, last = max(indices.start, 0), min(indices.stop, size) - 1
    return f"{noun} {first}" if first == last else f"{noun}s {first}–{last}"


def size_remarks(height: str, width: str) -> tuple[str, ...]:
    return (f"size = {height}",) if height == width else (f"height = {height}", f"width = {width}")
