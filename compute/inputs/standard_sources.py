"""The image sizes of the data sets that MyCaffe's database knows by name."""

import re

from compute.arrays import Sizes
from params.net.layer import Layer
from params.schema.declarations.database import DataParameter
from params.schema.dialect import Dialect

# Channels, height and width, by the start of the source's name.
_IMAGES = {"MNIST": (1, 28, 28), "CIFAR": (3, 32, 32), "VOC": (3, 300, 300)}
_RESIZED = re.compile(r"(\d{1,4})x(\d{1,4})")  # as in CIFAR-10_56x56.training


def standard_image(layer: Layer) -> Sizes | None:
    """The shape of one item of a data layer whose source is such as `MNIST.training`."""
    if layer.schema.dialect is not Dialect.MYCAFFE:
        return None
    settings = layer.settings(DataParameter)
    name = next((name for name in _IMAGES if settings.source.upper().startswith(name)), None)
    if name is None:
        return None
    channels, *sizes = _IMAGES[name]
    if resized := _RESIZED.search(settings.source):
        sizes = [int(size) or 1 for size in resized.groups()]
    return channels * max(settings.images_per_blob, 1), *sizes  # paired images lie along the channels
