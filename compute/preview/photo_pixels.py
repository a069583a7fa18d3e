"""The picture that a net was given, as bytes to draw."""

import numpy as np
from PIL import Image

from compute.arrays import HostArray
from compute.inputs.images import read_image
from compute.inputs.sources import Source
from compute.preview.photo_cards import Pixels

_LONGEST_SIDE = 1280


def image_pixels(image: Source) -> Pixels:
    picture = Image.fromarray(_interleaved(read_image(image, _LONGEST_SIDE // 2)))
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return Pixels(picture.tobytes(), picture.height, picture.width)


def tensor_pixels(tensor: HostArray, item: int) -> Pixels:
    """An input in Caffe's BGR order, stretched over the range of its values."""
    planes = np.nan_to_num(tensor[item, ::-1].astype(float))
    rgb = _interleaved((planes - planes.min()) / (np.ptp(planes) or 1) * 255)
    return Pixels(rgb.tobytes(), *rgb.shape[:2])


def _interleaved(planes: HostArray) -> HostArray:
    """One grey plane or three colours, as rows of bytes for red, green and blue."""
    colours = np.broadcast_to(planes, (3, *planes.shape[1:]))
    return np.ascontiguousarray(np.nan_to_num(colours).clip(0, 255).astype(np.uint8).transpose(1, 2, 0))
