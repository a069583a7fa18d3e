"""The default input: a house at dusk, with edges, texture, fine lines and small bright spots."""

import numpy as np
from numpy.typing import ArrayLike

from compute.arrays import HostArray
from compute.cancellation import check_cancelled

# Down and across, as fractions of the picture.
_STARS = ((0.06, 0.08), (0.15, 0.19), (0.05, 0.33), (0.12, 0.5), (0.04, 0.6), (0.27, 0.07), (0.07, 0.93))
_FLOWERS = ((0.88, 0.07), (0.94, 0.17), (0.85, 0.21), (0.92, 0.62), (0.95, 0.78), (0.9, 0.92))


def colour_scene(height: int, width: int) -> HostArray:
    """Red, green and blue from 0 to 1. It is drawn at this size, so lines and spots stay one cell wide."""
    row, column = np.ogrid[:height, :width]
    y, x = ((row + 0.5) / height).astype(np.float32), ((column + 0.5) / width).astype(np.float32)
    dot = max(min(height, width) // 100, 1)  # in cells
    scene = np.empty((3, height, width), np.float32)

    def paint(where: ArrayLike, *colour: ArrayLike) -> None:
        check_cancelled()
        for plane, value in zip(scene, colour, strict=True):
            np.copyto(plane, value, where=np.asarray(where))

    def box(top: float, left: float, bottom: float, right: float) -> ArrayLike:
        return np.asarray(((y > top) & (y < bottom)) & ((x > left) & (x < right)))

    def spot(down: float, across: float) -> ArrayLike:
        return np.asarray(
            (row // dot == int(down * height) // dot) & (column // dot == int(across * width) // dot)
        )

    paint(True, 0.04 + 1.9 * np.minimum(y, 0.68) ** 2, 0.1 + 0.7 * y, 0.42 + 0.5 * y - 0.8 * y**2)
    for star in _STARS:
        paint(spot(*star), 1, 1, 1)
    paint((x - 0.78) ** 2 + (y - 0.26) ** 2 < 0.015, 1, 0.88, 0.25)
    wire = ((0.56 - 0.7 * (x - 0.85) ** 2) * height).astype(int)
    paint((row // dot == wire // dot) & (x > 0.5), 0, 0, 0)

    grass = np.random.default_rng(0).random((height, width), np.float32)
    paint(y > 0.7 + 0.04 * np.sin(7 * x + 2), 0.06 + 0.12 * grass, 0.35 + 0.3 * grass, 0.14)
    square = max(min(height, width) // 20, 1)
    paving = (0.2 + 0.65 * ((row // square + column // square) % 2)).astype(np.float32)
    paint((y > 0.78) & (abs(x - 0.41) < 0.6 * y - 0.4), paving, paving, paving)
    for flower in _FLOWERS:
        paint(spot(*flower), 1, 0.55, 0.9)
    pickets = (column // dot % 4 == 0) | (row // dot == int(0.73 * height) // dot)
    paint(np.logical_and(box(0.66, 0.6, 0.82, 1), pickets), 1, 1, 0.95)

    paint(box(0.44, 0.14, 0.78, 0.54), 0.96, 0.9, 0.76)
    paint((y < 0.46) & (abs(x - 0.34) < 1.1 * (y - 0.21)), 0.85, 0.13, 0.1)
    paint(box(0.56, 0.36, 0.78, 0.47), 0.3, 0.14, 0.07)
    paint(box(0.53, 0.19, 0.66, 0.3), 0.1, 0.55, 0.9)
    return scene
