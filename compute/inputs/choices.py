"""What a user can choose about an input. It imports no NumPy, so a window can offer the choices at once."""

import os
from enum import Enum
from pathlib import Path

from msgspec import Struct

from params.net.layer import Layer
from params.schema.declarations.data import ImageDataParameter
from params.schema.declarations.transformation import ColorOrder, ScaleOperator, TransformationParameter
from params.schema.dialect import Dialect

ARRAY_SUFFIXES = (".npy", ".npz")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


class Pattern(Enum):
    SCENE = "Test pattern"
    RAMP = "Ramp"
    CHECKER = "Checker"
    IMPULSE = "Impulse"
    NOISE = "Noise"


class Signal(Struct, frozen=True):
    """A test tensor, but for its shape."""

    pattern: Pattern = Pattern.SCENE
    amplitude: float | None = None  # None is the one that suits the layer
    seed: int = 0


class Fit(Enum):
    STRETCH = "Stretch to the input"
    CROP = "Fill the input and crop"
    OWN_SIZE = "Keep the image's size"


class Transform(Struct, frozen=True):
    """What a data layer does to an image, as a net, a comment or a .caffemodel states it."""

    scale: float = 1.0
    mean_value: tuple[float, ...] = ()
    mean_file: str = ""  # as written, on whatever system the net was trained
    crop: tuple[int, int] | None = None
    resize: tuple[int, int] | None = None  # the height and width before the crop; 0 keeps the image's
    bgr: bool = True


class Preprocessing(Struct, frozen=True):
    """How pixels of 0 to 255 become a blob: (pixel − mean) × scale."""

    fit: Fit = Fit.STRETCH
    bgr: bool = True
    scale: float = 1.0
    mean: tuple[float, ...] = ()  # one value, or one for each channel in the blob's order
    mean_file: Path | None = None
    # The height and width that the data layer brings an image to before it crops; 0 keeps the image's.
    uncropped: tuple[int, int] | None = None


def stated_preprocessing(layer: Layer, folder: Path | None = None) -> Preprocessing:
    """What a data layer's transform_param says. A relative mean_file is sought from `folder` upwards."""
    transform = layer.settings(TransformationParameter)
    mycaffe = layer.schema.dialect is Dialect.MYCAFFE
    return Preprocessing(
        Fit.CROP if transform.crop_size or transform.crop_h else Fit.STRETCH,
        not mycaffe or transform.color_order is ColorOrder.BGR,
        transform.scale if transform.scale_operator in (None, ScaleOperator.MUL) else 1.0,
        transform.mean_value,
        _find(Path(transform.mean_file), folder or Path()) if transform.mean_file else None,
        _uncropped(layer),
    )


def _uncropped(layer: Layer) -> tuple[int, int] | None:
    transform = layer.settings(TransformationParameter)
    if (resize := transform.resize_param) and layer.schema.dialect is not Dialect.MYCAFFE:
        warps = resize.resize_mode.name == "WARP" and resize.height and resize.width
        return (resize.height, resize.width) if warps else None
    if layer.type_name != "ImageData":
        return None
    images = layer.settings(ImageDataParameter)
    return images.new_height, images.new_width


def _find(named: Path, folder: Path) -> Path:
    # Nets name their files from Caffe's root, which is usually some way above the net.
    places = (folder / named.name, *(above / named for above in (folder, *folder.absolute().parents)))
    return next((place for place in places if os.path.isfile(place)), named)  # noqa: PTH113 (never raises)
