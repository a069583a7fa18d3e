"""What a user can choose about an input. It imports no NumPy, so a window can offer the choices at once."""

from enum import Enum
from math import isfinite
from pathlib import Path

from msgspec import Struct

ARRAY_SUFFIXES = (".npy", ".npz")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


class Pattern(Enum):
    SCENE = "Test scene"
    RAMP = "Ramp"
    CHECKER = "Checker"
    IMPULSE = "Impulse"
    NOISE = "Noise"


class TestPattern(Struct, frozen=True):
    """How to generate a test tensor of any shape."""

    pattern: Pattern = Pattern.SCENE
    amplitude: float | None = None  # None is the one that suits the layer
    seed: int = 0


class Fit(Enum):
    STRETCH = "Stretch to the input"
    CROP = "Fill the input and crop"
    OWN_SIZE = "Keep the image's size"


class ImageOptions(Struct, frozen=True):
    """The user's own preparation of an image, which replaces any mean and scale that the files state."""

    mean: tuple[float, ...] = ()  # one value, or one for each channel in the blob's order
    mean_file: str = ""
    scale: float = 1.0
    bgr: bool | None = None  # None keeps the order that the files state, or else Caffe's BGR
    fit: Fit | None = None  # None keeps the crop that the files state, or else stretches


class Preprocessing(Struct, frozen=True):
    """How pixels of 0 to 255 become a blob: (pixel − mean) × scale."""

    fit: Fit = Fit.STRETCH
    bgr: bool = True
    scale: float = 1.0
    mean: tuple[float, ...] = ()  # one value, or one for each channel in the blob's order
    mean_file: Path | None = None
    # The height and width that the data layer brings an image to before it crops; 0 keeps the image's.
    uncropped: tuple[int, int] | None = None
    origin: str = ""  # who says so, such as "from model.caffemodel"; empty where nothing does
    lacks_database_mean: bool = False  # MyCaffe subtracts a mean that only its image database has


def parse_number(text: str) -> float:
    """A decimal, or a fraction such as 1/255. Raises ValueError."""
    numerator, slash, denominator = text.partition("/")
    try:
        number = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        number = float("nan")
    if not isfinite(number):
        raise ValueError(f"'{text}' is not a number, such as 0.017 or 1/255.")
    return number
