"""Test patterns of any shape, with values from 0 to 1."""

from math import prod

import numpy as np

from compute.arrays import HostArray
from compute.cancellation import FORMULA_STEPS, draw_in_pieces, map_in_pieces
from compute.inputs.mixing import GOLDEN_ANGLE, mixed
from compute.inputs.options import Pattern
from compute.inputs.scene import colour_scene


def unit_pattern(pattern: Pattern, shape: tuple[int, ...], seed: int = 0) -> HostArray:
    if pattern is Pattern.NOISE:
        return draw_in_pieces(np.random.default_rng(seed).random, shape)
    pictorial = _is_pictorial(pattern, shape)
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
        values = mixed((colour_scene(height, width) * 255).round(), shape)
        values /= np.float32(255)
    else:
        if len(shape) == 3 and width == shape[2]:  # each stream starts at another point of the waves
            plane = plane // shape[1] + 7 * (plane % shape[1])
        values = map_in_pieces(
            np, lambda some: _waves(some, column / np.float32(width)), plane, FORMULA_STEPS * width
        )
    return np.ascontiguousarray(values, np.float32).reshape(shape)


def pattern_name(pattern: Pattern, shape: tuple[int, ...]) -> str:
    """What the values are, for a note. A tensor that is no picture gets waves in place of the scene."""
    is_waves = pattern is Pattern.SCENE and not _is_pictorial(pattern, shape)
    return "test waves" if is_waves else pattern.value.lower()


def _is_pictorial(pattern: Pattern, shape: tuple[int, ...]) -> bool:
    # Three axes are mostly steps, streams and features, across which a scene would make no sense.
    return len(shape) > (3 if pattern is Pattern.SCENE else 2) and min(shape[-2:]) > 1


def _gain(plane: HostArray) -> HostArray:
    return np.asarray(0.8 + 0.2 * np.cos(plane * GOLDEN_ANGLE), np.float32)


def _waves(step: HostArray, x: HostArray) -> HostArray:
    """Each element moves at its own pace from one step to the next."""
    waves = 0.65 * np.sin(9 * x + 0.5 + step * (0.15 + 0.6 * x)) + 0.35 * np.sin(61 * x + 0.2 * step)
    return (0.5 + 0.5 * waves).astype(np.float32)
