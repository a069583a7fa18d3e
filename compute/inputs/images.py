"""Image files as blobs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from compute.arrays import HostArray
from compute.forward_context import require_room
from compute.inputs.arrays import holds_arrays, read_arrays
from compute.inputs.options import Fit, Preprocessing
from compute.inputs.sources import InMemory, Source
from params.files import FileError

MAX_INPUT_BYTES = 10**9
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # none that would start another program
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_WHITE = 255
# A photo far larger than the input is decoded smaller, but keeps enough pixels to resize as the whole would.
_OVERSAMPLING, _LEAST_DECODED_SIDE = 4, 1024
_TURNED_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def read_image(path: Source, least_side: int | None = None) -> HostArray:
    """One grey plane, or red, green and blue: upright, from 0 to 255, on white where transparent.

    With `least_side` a large image may come back smaller, though no side shrinks below that.
    """
    with _opened(path) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip these at 255
            return _deep_plane(image)
        return _planes(image, min(image.size) // least_side if least_side else 1)


def image_shape(path: Source) -> tuple[int, int, int]:
    """The planes, height and width that `read_image` would give."""
    with _opened(path) as image:
        # A TIFF reports its size as it will be once upright.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in _TURNED_SIDEWAYS
        height, width = image.size if turned else image.size[::-1]
        return 1 if _is_grey(image) else 3, height, width


@contextmanager
def _opened(path: Source) -> Iterator[Image.Image]:
    if isinstance(path, InMemory):
        assert isinstance(path.content, Image.Image)
        yield path.content.copy()  # reading turns it upright in place
        return
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as image,
        ):
            yield image
    except UnidentifiedImageError as error:
        raise FileError(f"{path} is neither an image nor a NumPy .npy or .npz file.") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise FileError(
            f"{path} is too large an image: the limit is {Image.MAX_IMAGE_PIXELS:,} pixels."
        ) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise FileError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _deep_plane(image: Image.Image) -> HostArray:
    pixels = np.asarray(image)
    white = _WHITE if image.mode == "F" else 2**16 - 1
    if image.mode == "I" and isinstance(image, TiffImagePlugin.TiffImageFile):
        if image.tag_v2.get(TiffImagePlugin.SAMPLEFORMAT, (1,))[0] == 1:
            pixels = pixels.view(np.uint32)  # Pillow reads unsigned values as signed
        # Such a file is mostly an array of ordinary pixels that was saved in a wide type.
        white = next(top for top in (_WHITE, white, np.iinfo(pixels.dtype).max) if pixels.max() <= top)
    plane = (pixels / (white / _WHITE)).astype(np.float32)
    if (clear := image.info.get("transparency")) is not None:
        plane[pixels == clear] = _WHITE
    return np.asarray(plane[None])


def _is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA", "F") or image.mode.startswith("I")


def _planes(image: Image.Image, reduction: int) -> HostArray:
    mode = "L" if _is_grey(image) else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != mode:
        image = image.convert(mode)
    if reduction > 1:
        image = image.reduce(reduction)
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)


def resized_image(
    path: Source, shape: tuple[int, int, int], fit: Fit, uncropped: tuple[int, int] | None
) -> HostArray:
    """The image at the height and width of `shape`, as one grey plane or as red, green and blue.

    With `uncropped` it is brought to that size as in Caffe, and its middle is cut out.
    """
    channels, height, width = shape
    if uncropped:
        whole = read_image(path)
        planes = _middle(_resized_as_in_caffe(whole, uncropped), height, width).astype(np.float32)
    else:
        whole = read_image(path, max(_OVERSAMPLING * max(height, width), _LEAST_DECODED_SIDE))
        resize = ImageOps.fit if fit is Fit.CROP else Image.Image.resize
        pictures = (Image.fromarray(plane.astype(np.float32)) for plane in whole)
        planes = np.stack(
            [np.asarray(resize(picture, (width, height), Image.Resampling.BILINEAR)) for picture in pictures]
        )
    return np.tensordot(_LUMA, planes, 1)[None] if channels == 1 and len(planes) == 3 else planes


def image_blob(planes: HostArray, shape: tuple[int, ...], preprocessing: Preprocessing) -> HostArray:
    """From `resized_image`. `shape` is batch, 1 or 3 channels, height and width; every item is the image."""
    ordered = planes[::-1] if preprocessing.bgr else planes
    values = (ordered - _mean(preprocessing, *shape[1:])) * np.float32(preprocessing.scale)
    return np.broadcast_to(values, shape).copy()


def size_before_crop(
    own_size: tuple[int, int], shape: tuple[int, ...], preprocessing: Preprocessing
) -> tuple[int, int] | None:
    """None where the net does not tell it, or the input cannot be cut from it."""
    if preprocessing.uncropped is None:
        return None
    height, width = preprocessing.uncropped if all(preprocessing.uncropped) else own_size
    fits = (
        (height >= shape[2] and width >= shape[3])
        if preprocessing.fit is Fit.CROP
        else (height, width) == shape[2:]
    )
    if not fits:
        return None
    require_room("The image before its crop", (shape[1], height, width), MAX_INPUT_BYTES)
    return height, width


def _resized_as_in_caffe(planes: HostArray, size: tuple[int, int]) -> HostArray:
    """OpenCV's bilinear resizing of bytes. Unlike Pillow's, it does not average when it shrinks."""
    if planes.shape[1:] == size:
        return planes
    # The axis that shrinks most goes first, so that nothing larger than the image or the result is made.
    for axis in sorted((1, 2), key=lambda axis: size[axis - 1] / planes.shape[axis]):
        old, new = planes.shape[axis], size[axis - 1]
        places = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
        before = places.astype(int)
        share = (places - before).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        # Indexing, since `take` would first copy the whole image into contiguous planes.
        first, second = (
            planes[(*[slice(None)] * axis, at)] for at in (before, np.minimum(before + 1, old - 1))
        )
        planes = first * (1 - share) + second * share
    return np.asarray(np.floor(planes + 0.5))


def _middle(planes: HostArray, height: int, width: int) -> HostArray:
    """As Caffe crops in TEST."""
    top, left = (planes.shape[1] - height) // 2, (planes.shape[2] - width) // 2
    return planes[:, top : top + height, left : left + width]


def read_mean(path: Path) -> HostArray:
    """Channels, height and width, from a .binaryproto or, as pycaffe keeps it, an .npy."""
    from compute.weights import load_blob  # protobuf is slow to import

    stored = next(iter(read_arrays(path).values())) if holds_arrays(path) else load_blob(path)
    if not (stored.size and np.isfinite(stored).all()):
        raise FileError(f"{path} is no mean: it is empty, or holds NaN or infinity.")
    if stored.ndim < 3 and stored.size == max(stored.shape, default=1):  # a value for each channel
        return stored.reshape(-1, 1, 1)
    if stored.ndim == 3 and stored.shape[2] in (1, 3) and min(stored.shape[:2]) > 4:  # laid out as a picture
        return stored.transpose(2, 0, 1)
    return stored.reshape(-1, *stored.shape[-2:])


def _mean(preprocessing: Preprocessing, channels: int, height: int, width: int) -> HostArray:
    if preprocessing.mean_file is None:
        mean = np.array(preprocessing.mean or (0,), np.float32).reshape(-1, 1, 1)
    else:
        mean = read_mean(preprocessing.mean_file)
    if len(mean) not in (1, channels):
        raise FileError(
            f"{preprocessing.mean_file or 'The mean'} has {len(mean)} channels, but the input has {channels}."
        )
    if mean.shape[1] < height or mean.shape[2] < width:
        return np.asarray(mean.mean((1, 2), keepdims=True))
    return _middle(mean, height, width)
