"""Choosing the channel and cell to show first. Channels are measured on their device."""

from math import ceil

import numpy as np

from compute.arrays import Array, HostArray
from compute.device import Device

_SAMPLED_SIDE = 32
_INNER_BONUS = 1.3  # a channel with neighbours on both sides is the more typical one


def most_varied_channel(planes: Array, device: Device) -> int:
    """Of planes by channel, the one that varies most: in its bulk, rather than by one outlier."""
    down, across = (ceil(size / _SAMPLED_SIDE) for size in planes.shape[1:])
    sample = planes[:, ::down, ::across].reshape(len(planes), -1)
    spread = device.to_host(device.xp.abs(sample - sample.mean(axis=1, keepdims=True)).mean(axis=1))
    spread = np.where(np.isfinite(spread), spread, 0)
    spread[2:-2] *= _INNER_BONUS
    return int(np.argmax(spread))


def activations(planes: Array, device: Device) -> HostArray:
    """Each channel's mean absolute value. It is 0 for a dead channel."""
    return device.to_host(device.xp.abs(planes).reshape(len(planes), -1).mean(axis=1))


def bright_edge(planes: HostArray) -> tuple[float, float]:
    """A bright edge near the middle of the first plane, as fractions down and across."""
    if planes.ndim != 3 or min(planes.shape[1:]) < 2:
        return 0.5, 0.5
    plane = np.nan_to_num(planes[0], posinf=0, neginf=0).astype(np.float64)
    down, across = ((np.arange(size) + 0.5) / size for size in plane.shape)
    nearness = np.outer(np.sin(np.pi * down), np.sin(np.pi * across)) ** 2
    interest = (np.hypot(*np.gradient(plane)) + 1e-30) * (abs(plane) + abs(plane).mean() + 1e-30) * nearness
    row, column = np.unravel_index(np.argmax(interest), plane.shape)
    return float(down[row]), float(across[column])
