"""Test patterns of any shape, with values from 0 to 1."""

from math import prod

import numpy as np

from compute.arrays import HostArray
from compute.cancellation import FORMULA_STEPS, draw_in_pieces, map_in_pieces
from compute.inputs.options import Pattern

_GOLDEN_ANGLE = 2.399963  # successive multiples never line up, so no two channels are alike


def unit_pattern(pattern: Pattern, shape: tuple[int, ...], seed: int = 0) -> HostArray:
    if pattern is Pattern.NOISE:
        return draw_in_pieces(np.random.default_rng(seed).random, shape)
    pictorial = len(shape) > 2 and min(shape[-2:]) > 1
    width = next((size for size in reversed(shape) if size > 1), 1)
    height = shape[-2] if pictorial else 1
    planes = prod(shape) // (height * width)
    plane, row, column = (axis.astype(np.float32) for axis in np.ogrid[:planes, :height, :width])
    if pattern is Pattern.RAMP:
        values = (row * width + column) / max(height * width - 1, 1) * _gain(plane)
    elif pattern is Pattern.CHECKER:
        side = 1 + plane % 4 if not pictorial else max(min(height, width) // 8, 1) + plane % 4
        values = (row // side + column // side) % 2
    elif pattern is Pattern.IMPULSE:
        values = (row == height // 2) * (column == width // 2) * _gain(plane)
    elif pictorial:
        values = map_in_pieces(
            np, lambda some: _scene(some, row, column), plane, FORMULA_STEPS * height * width
        )
    else:
        values = map_in_pieces(
            np, lambda some: _waves(some, column / np.float32(width)), plane, FORMULA_STEPS * width
        )
    return np.ascontiguousarray(values, np.float32).reshape(shape)


def _gain(plane: HostArray) -> HostArray:
    return np.asarray(0.8 + 0.2 * np.cos(plane * _GOLDEN_ANGLE), np.float32)


def _scene(plane: HostArray, row: HostArray, column: HostArray) -> HostArray:
    """A slope, a ball, a thin line, lone dots and a checker: each answers differently to a window."""
    height, width = row.size, column.size
    y, x = (row + 0.5) / height, (column + 0.5) / width
    turn = plane * _GOLDEN_ANGLE
    distance = (x - 0.36 + 0.06 * np.cos(turn)) ** 2 + (y - 0.36 + 0.06 * np.sin(turn)) ** 2
    values = np.where(distance < 0.045, 0.95 - 8 * distance, 0.08 + 0.32 * x + 0.1 * y)
    square = max(min(height, width) // 14, 1)
    checker = 0.12 + 0.7 * ((row // square + column // square) % 2)
    np.copyto(values, checker, where=(x > 0.62) & (y > 0.62))
    line = (column - 2 * width // 5) == np.floor(row * width / height)
    dots = (row == 4 * height // 5) & (column % max(width // 6, 3) == 2) & (x < 0.6)
    np.copyto(values, 1, where=line | dots)
    values *= _gain(plane)
    return values


def _waves(step: HostArray, x: HostArray) -> HostArray:
    """Each element moves at its own pace from one step to the next."""
    waves = 0.65 * np.sin(9 * x + 0.5 + step * (0.15 + 0.6 * x)) + 0.35 * np.sin(61 * x + 0.2 * step)
    return (0.5 + 0.5 * waves).astype(np.float32)
