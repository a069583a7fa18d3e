"""Measures of each channel of a tensor. They are computed on its device, and only they come back."""

from math import ceil

import numpy as np

from compute.arrays import Array, HostArray
from compute.device import Device

_SAMPLED_SIDE = 32


def liveliest_channel(planes: Array, device: Device) -> int:
    """Of planes by channel, the one that varies most: in its bulk, rather than by one outlier."""
    down, across = (ceil(size / _SAMPLED_SIDE) for size in planes.shape[1:])
    sample = planes[:, ::down, ::across].reshape(len(planes), -1)
    spread = device.to_host(device.xp.abs(sample - sample.mean(axis=1, keepdims=True)).mean(axis=1))
    return int(np.argmax(np.where(np.isfinite(spread), spread, 0)))


def activations(planes: Array, device: Device) -> HostArray:
    """Each channel's mean absolute value. It is 0 for a dead channel."""
    return device.to_host(device.xp.abs(planes).reshape(len(planes), -1).mean(axis=1))
