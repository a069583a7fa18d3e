"""How the values of a blob that holds an image turn back into its pixels."""

from msgspec import Struct

from compute.inputs.hooks import Range, channelwise
from compute.inputs.images import read_mean
from compute.inputs.memo import Memo
from compute.inputs.options import Preprocessing
from params.net.layer import Layer


class ColourCoding(Struct, frozen=True):
    """pixel = value ÷ scale + mean, with pixels from 0 to 255."""

    scale: float = 1
    mean: tuple[float, ...] = (0,)  # one value, or one for each channel
    bgr: bool = True
    is_exact: bool = True  # false once a layer has changed the values, so that only their order is known


def keeps_pixels(layer: Layer) -> bool:
    """Whether an image comes out of a layer with its values meaning what they meant."""
    return not layer.bottoms or layer.traits.copies_bottom or channelwise.of(layer) is not None


def coding_of_range(value_range: Range) -> ColourCoding:
    low, high = value_range
    scale = (high - low) / 255 or 1
    return ColourCoding(scale, (-low / scale,))


def coding_of_preprocessing(steps: Preprocessing, memo: Memo) -> ColourCoding:
    mean = steps.mean or (0,)
    if steps.mean_file:
        mean = tuple(memo.read(read_mean, steps.mean_file).mean((1, 2)).tolist())
    return ColourCoding(steps.scale or 1, mean, steps.bgr)
