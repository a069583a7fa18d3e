"""A data layer's image transform, which both nets and weight files can state. It imports no NumPy."""

from msgspec import Struct


class Transform(Struct, frozen=True):
    """What a data layer does to an image, as a net, a comment or a .caffemodel states it."""

    scale: float = 1.0
    mean_value: tuple[float, ...] = ()
    mean_file: str = ""  # as written, on whatever system the net was trained
    crop: tuple[int, int] | None = None
    resize: tuple[int, int] | None = None  # the height and width before the crop; 0 keeps the image's
    bgr: bool = True
