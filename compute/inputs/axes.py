"""Matching an array's axes to those of the input that it feeds."""

from math import prod

from msgspec import Struct

from compute.arrays import HostArray, Sizes
from params.files import FileError
from params.net.shapes import Dims, Shape, format_shape, known

_PICTURE_CHANNELS = (1, 3, 4)


class AxisMapping(Struct, frozen=True):
    shape: Sizes  # the array's own, with the input's number of axes
    channels_last: bool = False
    note: str = ""


def apply_axis_mapping(array: HostArray, layout: AxisMapping) -> HostArray:
    array = array.reshape(layout.shape)
    return array.transpose(0, 3, 1, 2).copy() if layout.channels_last else array


def find_axis_mapping(file: str, own: Sizes, blob: str, stated: Shape) -> AxisMapping:
    """Raises FileError where it cannot be told which axis holds the channels."""
    if not stated or stated == (0,):
        return AxisMapping(own)
    # One image is often saved without its batch axis, and a grey one without its channel.
    for whole in map(known, (stated, (1, *stated[1:]))):
        if whole and len(own) != len(whole) and _same_order(own, whole):
            return AxisMapping(whole)
    shape = (1,) * (len(stated) - len(own)) + own
    if len(shape) == len(stated) and _fits(shape[1:], stated[1:]) and None not in stated[1:2]:
        return AxisMapping(shape)
    given = f"{file} is {format_shape(own)}"
    if len(shape) == len(stated) == 4 and len(own) > 2:
        if _has_channels_last(shape, stated):
            turned = format_shape((shape[0], shape[3], *shape[1:3]))
            return AxisMapping(
                shape, True, f"{given}, with its channels last, so it is transposed to {turned}"
            )
        if _may_have_channels_last(shape, stated):
            raise FileError(
                f"{given} and may have its channels last, but {blob} is {format_shape(stated)}. "
                "Save it as batch, channels, height and width, with the input's channels."
            )
    if len(shape) == len(stated) and _fits(shape[1:], stated[1:]):
        return AxisMapping(shape)
    return AxisMapping(
        shape, note=f"{given}, so {blob} is {format_shape(shape)} and not {format_shape(stated)}"
    )


def _same_order(own: Sizes, whole: Sizes) -> bool:
    """Whether a reshape leaves every value where it is meant to be."""
    mine, theirs = ([size for size in shape if size != 1] for shape in (own, whole))
    return mine == theirs or (len(own) == 1 and own[0] == prod(whole))


def _fits(sizes: Sizes, stated: Dims) -> bool:
    return all(wanted in (None, size) for size, wanted in zip(sizes, stated, strict=True))


def _has_channels_last(shape: Sizes, stated: Dims) -> bool:
    _, height, width, channels = shape
    if stated[1] is None:
        pictorial = channels == 3 or (channels == 1 and height == width)
        return pictorial and min(height, width) > max(_PICTURE_CHANNELS) and shape[2:] != stated[2:]
    if channels != stated[1]:
        return False
    return shape[1:3] == stated[2:] or (
        channels in _PICTURE_CHANNELS and height != channels and shape[2:] != stated[2:]
    )


def _may_have_channels_last(shape: Sizes, stated: Dims) -> bool:
    """Such as a colour image for a grey input."""
    if stated[1] not in _PICTURE_CHANNELS or shape[3] not in _PICTURE_CHANNELS:
        return False
    return shape[1] != stated[1] and shape[1] > max(_PICTURE_CHANNELS)
