"""Finding out how an image must be prepared for a net. It imports no NumPy.

Trained weights give a wrong answer unless the image is prepared as in training, and a deploy net does not
say how. The first of these that exists decides: the user's options, the net's transform_param, the comment
that `deploy` writes, and the data layer inside the .caffemodel.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from compute.errors import ComputeError
from compute.inputs.options import Fit, ImageOptions, Preprocessing
from compute.transform import Transform
from params.net.layer import Layer
from params.net.rules.data import active_resize
from params.net.shapes import Shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.schema.declarations.data import ImageDataParameter
from params.schema.declarations.transformation import ColorOrder, ScaleOperator, TransformationParameter
from params.schema.dialect import Dialect
from params.syntax.document import Document

if TYPE_CHECKING:
    from compute.inputs.sources import Source
    from compute.weights.stored import Weights

_COMMENT = re.compile(r"#[ \t]*Preprocessing:([^\r\n]*)")
_IMAGE_DATA_KEYS = ("new_height", "new_width", "is_color")
_IMAGE_LOADER_BLOCKS = ("data_param", "image_data_param", "window_data_param")


class UnknownPreprocessing(ComputeError):
    """Trained weights were given an image, and the files do not say in full how to prepare it."""

    def __init__(self, reason: str, stated: Preprocessing) -> None:
        super().__init__(reason)
        self.stated = stated  # what is known, such as the scale beside a mean file that is missing


def find_preprocessing(
    snapshot: Snapshot,
    port: Port | None,
    shape: Shape,
    options: ImageOptions | None = None,
    weights: Weights | None = None,
    folder: Path | None = None,
) -> Preprocessing:
    """How to prepare an image of `shape` for the input at `port`. `folder` is where the net lies."""
    preprocessing = (
        Preprocessing() if port is None else _stated(snapshot, port, shape, weights, folder or Path())
    )
    if options is None:
        return preprocessing
    if options.fit not in (None, preprocessing.fit):
        preprocessing = replace(preprocessing, fit=options.fit, uncropped=None)
    dropped = []
    has_mean = preprocessing.mean_file or any(preprocessing.mean) or preprocessing.lacks_database_mean
    if has_mean and not (options.mean or options.mean_file):
        dropped.append("the mean")
    if preprocessing.scale != 1 and options.scale == 1:
        dropped.append(f"the scale of {preprocessing.scale:.8g}")
    origin = (
        f"as you chose, without {' and '.join(dropped)} {preprocessing.origin}" if dropped else "as you chose"
    )
    return replace(
        preprocessing,
        bgr=preprocessing.bgr if options.bgr is None else options.bgr,
        scale=options.scale,
        mean=options.mean,
        mean_file=Path(options.mean_file) if options.mean_file else None,
        origin=origin,
        lacks_database_mean=False,
    )


def stated_preprocessing(snapshot: Snapshot, weights: Weights | None, folder: Path | None) -> Preprocessing:
    """What the files say about the net's first input."""
    first = next((index for index in snapshot.wiring.active if snapshot.layers[index].tops), None)
    if first is None:
        return Preprocessing()
    shape = outcome.tops[0] if (outcome := snapshot.outcomes[first]) else None
    return find_preprocessing(snapshot, (first, 0), shape, None, weights, folder)


def uses_weights(snapshot: Snapshot, layer: int | None, weights: Weights | None) -> bool:
    """Whether a layer, or without one the net, uses trained weights."""
    needed = snapshot.wiring.active if layer is None else snapshot.wiring.ancestors(layer)
    return weights is not None and any(snapshot.layers[index].name in weights.layers for index in needed)


def require_known(preprocessing: Preprocessing, image: Source) -> None:
    """Raises UnknownPreprocessing where trained weights would give a wrong answer with these steps."""
    if not preprocessing.origin:
        raise UnknownPreprocessing(
            f"Neither the net nor its weights say how images were prepared in training, "
            f"and {image.name} would give a wrong answer unless it is prepared the same way.",
            preprocessing,
        )
    if preprocessing.lacks_database_mean:
        raise UnknownPreprocessing(
            f"The net subtracts the mean of MyCaffe's image database (use_imagedb_mean), "
            f"and {image.name} would give a wrong answer without it.",
            preprocessing,
        )
    if preprocessing.mean_file and not os.path.isfile(preprocessing.mean_file):  # noqa: PTH113 (never raises)
        raise UnknownPreprocessing(
            f"The mean file {preprocessing.mean_file} ({preprocessing.origin}) is not found, "
            f"and {image.name} would give a wrong answer without it.",
            preprocessing,
        )


def describe(image: str, preprocessing: Preprocessing, shape: Sequence[int]) -> str:
    """Such as "cat.png is prepared as BGR, minus 104, 117, 123 (from model.caffemodel)"."""
    order = "BGR" if preprocessing.bgr else "RGB"
    parts = ["grey" if shape[1] == 1 else order]
    if preprocessing.fit is Fit.CROP:
        parts.append("cropped")
    if preprocessing.mean_file:
        parts.append(f"minus {preprocessing.mean_file.name}")
    elif any(preprocessing.mean):
        parts.append("minus " + ", ".join(f"{value:g}" for value in preprocessing.mean))
    else:
        parts.append("0–255 with no mean")
    if preprocessing.scale != 1:
        parts.append(f"times {preprocessing.scale:.8g}")
    return f"{image} is prepared as {', '.join(parts)} ({preprocessing.origin or 'nothing states otherwise'})"


def _stated(
    snapshot: Snapshot, port: Port, shape: Shape, weights: Weights | None, folder: Path
) -> Preprocessing:
    layer = snapshot.layers[port[0]]
    source = next(iter(snapshot.wiring.sources[port[0]] or ()), None)
    if source and layer.traits.loads_batches:  # it regroups the images of another data layer
        return _stated(snapshot, source, shape, weights, folder)
    model = weights.path if weights else None
    folders = [folder, model.parent] if model else [folder]
    if _states_transform(layer):
        transform, origin = _transform_of(layer), "from transform_param"
    elif commented := _commented_layer(snapshot, port[0]):
        layer, transform, origin = commented, _transform_of(commented), "from the net's Preprocessing comment"
    elif weights and (stored := _stored_transform(weights, layer.tops[port[1]])):
        transform, origin = stored, f"from {model.name if model else 'the weights'}"
        folders.reverse()
    else:
        return Preprocessing(bgr=_transform_of(layer).bgr)
    # An input of another size than the crop, as in a fully convolutional net, takes the whole image.
    crops = shape is not None and transform.crop == shape[2:]
    return Preprocessing(
        Fit.CROP if crops else Fit.STRETCH,
        transform.bgr,
        transform.scale,
        transform.mean_value,
        find_file(transform.mean_file, folders) if transform.mean_file else None,
        transform.resize,
        origin,
        layer.settings(TransformationParameter).use_imagedb_mean and not transform.mean_file,
    )


def _states_transform(layer: Layer) -> bool:
    """A layer that loads images and has no transform_param states that they go in as they are."""
    return any(
        getattr(layer.parameter, key) is not None for key in ("transform_param", *_IMAGE_LOADER_BLOCKS)
    )


def _transform_of(layer: Layer) -> Transform:
    transform = layer.settings(TransformationParameter)
    crop = transform.crop_h or transform.crop_size, transform.crop_w or transform.crop_size
    return Transform(
        transform.scale if transform.scale_operator in (None, ScaleOperator.MUL) else 1.0,
        transform.mean_value,
        transform.mean_file,
        crop if all(crop) else None,
        _resize_of(layer),
        layer.schema.dialect is not Dialect.MYCAFFE or transform.color_order is ColorOrder.BGR,
    )


def _resize_of(layer: Layer) -> tuple[int, int] | None:
    if resize := active_resize(layer):
        return (resize.height, resize.width) if resize.resize_mode.name == "WARP" else None
    if layer.parameter.image_data_param is None:
        return None
    images = layer.settings(ImageDataParameter)
    return images.new_height, images.new_width


def _commented_layer(snapshot: Snapshot, index: int) -> Layer | None:
    """The data layer that the last Preprocessing comment above or inside an input layer describes."""
    document = snapshot.document
    item = snapshot.contents.item_indices[index]
    start = document.starts[item] if index else 0  # the first layer's may stand above the net's name
    comments = _COMMENT.findall(snapshot.text, start, document.starts[item + 1])
    if not comments:
        return None
    blocks: dict[str, list[str]] = {}
    for part in Document(comments[-1]).items:
        if entry := part.entry:
            block = "image_data_param" if entry.key in _IMAGE_DATA_KEYS else "transform_param"
            blocks.setdefault(block, []).append(part.text[entry.start : entry.end])
    settings = " ".join(f"{block} {{ {' '.join(entries)} }}" for block, entries in blocks.items())
    for dialect in dict.fromkeys((snapshot.dialect, Dialect.FORKS, Dialect.MYCAFFE)):
        layers = Snapshot.parse(f'layer {{ type: "Data" {settings} }}', dialect).layers
        if blocks and layers and not _has_unread_settings(layers[0]):
            return layers[0]
    return None  # prose, or the arguments of a Python layer


def _has_unread_settings(layer: Layer) -> bool:
    return any(finding.code != "needs-fork" for finding in layer.findings)


def _stored_transform(weights: Weights, blob: str) -> Transform | None:
    """That of the blob with the same name or, where all agree, that of any data layer."""
    distinct = set(weights.transforms.values())
    return weights.transforms.get(blob) or (distinct.pop() if len(distinct) == 1 else None)


def find_file(written: str, folders: Sequence[Path]) -> Path:
    """By its path, which starts at Caffe's root some way above the net; then by its name alone."""
    path = Path(PureWindowsPath(written).as_posix())  # it may have been written on Windows
    above = [parent for folder in folders for parent in folder.absolute().parents]
    places = [root / path for root in (*folders, *above, Path())] + [folder / path.name for folder in folders]
    return next((place for place in places if os.path.isfile(place)), path)  # noqa: PTH113 (never raises)
