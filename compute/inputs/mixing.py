"""A tensor of any number of channels from one colour picture."""

from math import ceil, prod, sqrt

import numpy as np

from compute.arrays import HostArray, Sizes
from compute.cancellation import FORMULA_STEPS, map_in_pieces

GOLDEN_ANGLE = 2.399963  # successive multiples never line up, so no two channels are alike


def picture_size(shape: Sizes) -> tuple[int, int]:
    """The height and width of the picture that fills a tensor. A vector takes a square one, row by row."""
    if len(shape) > 2 and min(shape[-2:]) > 1:
        return shape[-2], shape[-1]
    side = max(ceil(sqrt(prod(shape))), 1)
    return side, side


def mixed(picture: HostArray, shape: Sizes) -> HostArray:
    """From one grey plane, or red, green and blue, at `picture_size`. Values are whole, from 0 to 255.

    Three channels are the picture's own, blue first. Otherwise each plane is another blend of its colours.
    """
    colours = np.broadcast_to(picture, (3, *picture.shape[1:])).astype(np.float32)
    size = colours[0].size
    planes = np.arange(ceil(prod(shape) / size))
    if len(shape) == 4 and shape[1:] == colours.shape:
        values = colours[(2 - planes + planes // 3) % 3]  # later items swap the colours
    else:
        values = map_in_pieces(np, lambda some: _blends(colours, some), planes, FORMULA_STEPS * size)
    return np.asarray(values.reshape(-1)[: prod(shape)].reshape(shape))


def _blends(colours: HostArray, planes: HostArray) -> HostArray:
    turn = planes[:, None] * GOLDEN_ANGLE
    weights = 1 / 3 + 0.5 * np.sin(turn) * np.cos(turn / 3 + np.arange(3) * 2 * np.pi / 3)
    blends = np.einsum("pc,chw->phw", weights.astype(np.float32), colours)
    low, high = blends.min((1, 2), keepdims=True), blends.max((1, 2), keepdims=True)
    gain = 255 * (0.75 + 0.25 * np.cos(turn * 1.7))[:, :, None]
    blends -= low
    blends *= (gain / np.maximum(high - low, 1e-6)).astype(np.float32)
    return np.asarray(blends.round())
