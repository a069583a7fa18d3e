"""The picture that a net was given, and the part of it that the net saw."""

from msgspec import Struct

from compute.arrays import HostArray
from compute.inputs.feeding import Feed, is_image_shape
from compute.inputs.images import image_shape, size_before_crop
from compute.inputs.memo import Memo
from compute.inputs.options import Fit
from compute.inputs.sources import Source

Corners = tuple[float, float, float, float]  # left, top, right and bottom


class Frame(Struct, frozen=True, eq=False):
    """Where a net's input lies in the picture that it was made from."""

    name: str
    width: int
    height: int
    seen: Corners  # in the picture's pixels; less than the whole if it was cropped
    tensor: HostArray
    image: Source | None = None  # None where the input is an array or a test pattern

    def in_pixels(self, fractions: Corners) -> Corners:
        """A box in the picture, given as fractions of the net's input."""
        left, top, right, bottom = self.seen
        x0, x1 = (left + x * (right - left) for x in fractions[::2])
        y0, y1 = (top + y * (bottom - top) for y in fractions[1::2])
        return x0, y0, x1, y1


def frame_of(feed: Feed, memo: Memo | None = None) -> Frame | None:
    """That of the first image that was fed or, without one, of the first input that is shaped like one."""
    for blob, image in feed.images.items():
        if blob in feed.preprocessing:
            return _image_frame(feed, blob, image, memo or Memo())
    for blob, tensor in feed.tensors.items():
        if is_image_shape(tensor.shape) and min(tensor.shape[2:]) > 1:
            height, width = tensor.shape[2:]
            return Frame(feed.origins[blob], width, height, (0, 0, width, height), tensor)
    return None


def _image_frame(feed: Feed, blob: str, image: Source, memo: Memo) -> Frame:
    tensor, preprocessing = feed.tensors[blob], feed.preprocessing[blob]
    _, height, width = memo.read(image_shape, image)
    rows, columns = tensor.shape[2:]
    seen: Corners = 0, 0, width, height
    if uncropped := size_before_crop((height, width), tensor.shape, preprocessing):
        down, across = height / uncropped[0], width / uncropped[1]
        top, left = (uncropped[0] - rows) // 2, (uncropped[1] - columns) // 2
        seen = left * across, top * down, (left + columns) * across, (top + rows) * down
    elif preprocessing.fit is Fit.CROP:
        step = min(height / rows, width / columns)
        above, beside = (height - rows * step) / 2, (width - columns * step) / 2
        seen = beside, above, width - beside, height - above
    return Frame(image.name, width, height, seen, tensor, image)
