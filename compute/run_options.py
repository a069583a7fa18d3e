"""A user's mean, scale and colour order, as the command line and scripts give them."""

import os
from collections.abc import Iterable
from numbers import Real

from compute.inputs.options import ImageOptions, parse_number


def image_options(mean: object, scale: float | str | None, rgb: bool) -> ImageOptions | None:
    """The options for preprocessing an image, or None if none is given. Raises ValueError.

    `mean` is a number, several numbers, text such as `104,117,123`, or the path of a .binaryproto.
    """
    if mean is None and scale is None and not rgb:
        return None
    values, file = _mean(mean)
    return ImageOptions(
        mean=values,
        mean_file=file,
        scale=1 if scale is None else parse_number(str(scale)),
        bgr=False if rgb else None,
    )


def _mean(mean: object) -> tuple[tuple[float, ...], str]:
    """The mean's values, and its file."""
    if mean is None:
        return (), ""
    if isinstance(mean, Iterable) and not isinstance(mean, str):
        values = list(mean)
        if not all(isinstance(value, Real) for value in values):
            raise ValueError("The mean must be one number, one number for each channel, or a .binaryproto.")
        return tuple(parse_number(str(value)) for value in values), ""
    text = str(mean)
    try:
        return tuple(map(parse_number, text.split(","))), ""
    except ValueError:
        if os.path.isfile(text):  # noqa: PTH113 (never raises)
            return (), text
        raise ValueError(f"The mean '{text}' is neither a file nor numbers such as 104,117,123.") from None
