"""The image sizes of the data sets that MyCaffe's database knows by name.

They are the usual sizes, not certain ones, so they are shown and previewed but never decide a problem.
"""

import re
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Dims, Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.schema.declarations.database import DataParameter
from params.schema.dialect import Dialect

# Channels, height and width, by the start of the source's name.
_IMAGES = {"MNIST": (1, 28, 28), "CIFAR": (3, 32, 32), "VOC": (3, 300, 300)}
_RESIZED = re.compile(r"(\d{1,4})x(\d{1,4})")  # as in CIFAR-10_56x56.training
_sized_nets: WeakKeyDictionary[Snapshot, Snapshot] = WeakKeyDictionary()

STANDARD_SIZE_REMARK = "A ≈ marks a size that follows from the usual images of the named data set."


def _standard_image(layer: Layer) -> tuple[int, ...] | None:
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


def with_standard_image(shape: Dims, layers: Sequence[Layer]) -> Dims:
    """A batch of images, completed by the first of these layers that has a standard source."""
    image = next(filter(None, map(_standard_image, layers)), None)
    if image is None or len(shape) != 4:
        return shape
    return shape[0], *(own or usual for own, usual in zip(shape[1:], image, strict=True))


def shape_texts(
    snapshot: Snapshot, index: int, which: Callable[[LayerInference], Sequence[Shape] | None]
) -> list[str]:
    """Some of a layer's shapes, for display. Those that only a standard source completes begin with ≈."""
    if (outcome := snapshot.outcomes[index]) is None:
        return []
    shapes = which(outcome) or ()
    texts = [format_shape(shape) for shape in shapes]
    if None in map(known, shapes) and (sized := _with_standard_sizes(snapshot).outcomes[index]):
        for slot, (own, usual) in enumerate(zip(shapes, which(sized) or (), strict=False)):
            if known(own) is None and known(usual) is not None:
                texts[slot] = f"≈{format_shape(usual)}"
    return texts


def _with_standard_sizes(snapshot: Snapshot) -> Snapshot:
    if snapshot.dialect is not Dialect.MYCAFFE:
        return snapshot
    if snapshot not in _sized_nets:
        sizes = {}
        for indices in snapshot.contents.layer_index.of_type.values():
            for index in indices if snapshot.layers[indices[0]].traits.loads_batches else ():
                layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
                stated = outcome.tops[0] if outcome and outcome.tops else None
                if stated and (images := known(with_standard_image(stated, [layer]))) and images != stated:
                    sizes[layer.tops[0]] = images
        _sized_nets[snapshot] = snapshot.viewed(shapes={**snapshot.shapes, **sizes})
    return _sized_nets[snapshot]
