"""Data layers. Their files are never opened, so a size that depends on them stays unknown."""

from params.net.layer import Layer
from params.net.legacy import OLD_TRANSFORM_KEYS
from params.net.rules.fillers import add_weights, check_filler
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, Size, sizes_conflict
from params.schema.declarations.augmentation import ResizeParameter
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import (
    DummyDataParameter,
    ImageDataParameter,
    InputParameter,
    MemoryDataParameter,
)
from params.schema.declarations.database import DataParameter
from params.schema.declarations.dense import ParameterParameter
from params.schema.declarations.file_data import HDF5DataParameter, HDF5OutputParameter, WindowDataParameter
from params.schema.declarations.transformation import TransformationParameter
from params.schema.dialect import Dialect
from params.wording import counted

_FileSettings = DataParameter | ImageDataParameter | WindowDataParameter | HDF5DataParameter
_OLD_SIZES = ("num", "channels", "height", "width")


def declared_shape(context: ShapeContext, shape: BlobShape, key: str) -> Dims:
    for index, size in enumerate(shape.dim):
        if size < 0:
            context.error(
                "negative-size",
                f"A size cannot be {size}. Caffe has no dynamic sizes: use a number, such as 1 for a batch.",
                f"{key}.dim[{index}]",
                context.fix("Use 1", {f"{key}.dim[{index}]": 1}),
            )
        elif size == 0:
            context.warn(
                "empty-blob",
                "With a size of 0 this blob holds no values until a program reshapes it.",
                f"{key}.dim[{index}]",
            )
    return tuple(size if size >= 0 else None for size in shape.dim)


def _require_once_or_per_top(context: ShapeContext, given: int, key: str) -> None:
    if given not in (1, context.top_count):
        context.refuse(
            "list-length",
            f"{key[1:]} is given {counted(given, 'time')} for {counted(context.top_count, 'top')}; "
            "give it once, or once for each.",
            key,
        )


def _declared_shapes(context: ShapeContext, shapes: tuple[BlobShape, ...]) -> list[Shape]:
    _require_once_or_per_top(context, len(shapes), ".shape")
    declared: list[Shape] = [
        declared_shape(context, shape, f".shape[{index}]") for index, shape in enumerate(shapes)
    ]
    return declared * context.top_count if len(declared) == 1 else declared


@shape_rule("Input")
def net_input(context: ShapeContext) -> list[Shape]:
    if shapes := context.settings(InputParameter).shape:
        return _declared_shapes(context, shapes)
    context.warn(
        "empty-blob", "This Input has no shape, so it holds no values until a program reshapes it.", ".shape"
    )
    return [(0,)] * context.top_count


@shape_rule("DummyData")
def dummy_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DummyDataParameter)
    old = [getattr(settings, key) for key in _OLD_SIZES]
    tops: list[Shape]
    if any(old):
        if settings.shape:
            context.refuse(
                "both-forms", "Give shape or the older num, channels, height and width, not both.", ".shape"
            )
        for key, sizes in zip(_OLD_SIZES, old, strict=True):
            _require_once_or_per_top(context, len(sizes), f".{key}")
        tops = [tuple(sizes[top % len(sizes)] for sizes in old) for top in range(context.top_count)]
    elif context.mycaffe and len(settings.shape) > context.top_count:
        context.warn("ignored-key", "This shape belongs to no top.", f".shape[{context.top_count}]")
        tops = _declared_shapes(context, settings.shape[: context.top_count])
    else:
        tops = _declared_shapes(context, settings.shape)
    if fillers := settings.data_filler:
        _require_once_or_per_top(context, len(fillers), ".data_filler")
        for top, shape in enumerate(tops):
            if not context.errors:
                check_filler(
                    context, fillers[top % len(fillers)], f".data_filler[{top % len(fillers)}]", shape
                )
    if any(shape and 0 in shape for shape in tops):
        context.error("empty-blob", "DummyData cannot fill a blob that has a size of 0.", ".")
        return []
    return tops


@shape_rule("Parameter")
def parameter(context: ShapeContext) -> list[Shape]:
    shape = declared_shape(context, context.settings(ParameterParameter).shape or BlobShape(), ".shape")
    add_weights(context, shape)
    return [shape]


def active_resize(layer: Layer) -> ResizeParameter | None:
    """A data layer's resize_param, if it gives a size and, in MyCaffe, is switched on."""
    resize = layer.settings(TransformationParameter).resize_param
    if not (resize and resize.height and resize.width):
        return None
    is_on = resize.active or (resize.option and resize.option.active)
    return resize if is_on or layer.schema.dialect is not Dialect.MYCAFFE else None


def transformed(context: ShapeContext, channels: Size, height: Size, width: Size) -> Dims:
    """Check transform_param, and return the shape of one image after it is applied."""
    transform = context.settings(TransformationParameter)
    if transform.mean_value and (transform.mean_file or transform.use_imagedb_mean):
        other = "mean_file" if transform.mean_file else "use_imagedb_mean"
        context.error("both-forms", f"Give {other} or mean_value, not both.", ".mean_value")
    if channels and len(transform.mean_value) not in (0, 1, channels):
        context.error(
            "list-length",
            f"There are {len(transform.mean_value)} mean values for {channels} channels; give one, "
            "or one each.",
            ".mean_value",
        )
    if transform.force_color and transform.force_gray:
        context.error("both-forms", "force_color and force_gray cannot both be true.", ".force_gray")
    if resize := active_resize(context.layer):
        keeps_aspect = resize.resize_mode.name == "FIT_SMALL_SIZE"
        height, width = (None, None) if keeps_aspect else (resize.height, resize.width)
    rows, columns = transform.crop_h or transform.crop_size, transform.crop_w or transform.crop_size
    if (height and rows > height) or (width and columns > width):
        context.error(
            "bad-crop",
            f"A crop of {rows}×{columns} does not fit in images of {height}×{width}.",
            ".crop_size",
        )
    return channels, rows or height, columns or width


def checked_batch_size(context: ShapeContext, settings: _FileSettings) -> Size:
    """Check that the layer has a source and a batch size, and return the batch size."""
    if not settings.source and not context.mycaffe and context.layer.type_name != "VideoData":
        context.error(
            "missing-value",
            f"{context.layer.type_name} needs {context.path('.source')}, the path of its data.",
            ".source",
        )
    return context.positive(settings.batch_size, ".batch_size")


def _check_old_transform_keys(context: ShapeContext, settings: DataParameter | ImageDataParameter) -> None:
    for key in OLD_TRANSFORM_KEYS:
        if getattr(settings, key) is not None:
            context.warn(
                "ignored-key", f"{key} has no effect here; it belongs in transform_param.", f".{key}"
            )


@shape_rule("Data", "AnnotatedData", "VideoData")
def database(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DataParameter)
    batch = checked_batch_size(context, settings)
    _check_old_transform_keys(context, settings)
    images = (batch, *transformed(context, None, None, None))
    if context.layer.type_name == "AnnotatedData":
        return [images, None]
    return [images, (batch,)]


@shape_rule("ImageData")
def image_data(context: ShapeContext) -> list[Shape]:
    batch = checked_batch_size(
        context, context.settings(DataParameter) if context.mycaffe else context.settings(ImageDataParameter)
    )
    settings = context.settings(ImageDataParameter)
    _check_old_transform_keys(context, settings)
    if bool(settings.new_height) != bool(settings.new_width):
        context.error(
            "half-a-pair",
            "new_height and new_width must be given together.",
            ".new_height" if settings.new_height else ".new_width",
        )
    image = transformed(
        context, 3 if settings.is_color else 1, settings.new_height or None, settings.new_width or None
    )
    return [(batch, *image), (batch,)]


@shape_rule("WindowData")
def window_data(context: ShapeContext) -> list[Shape]:
    batch = checked_batch_size(context, context.settings(WindowDataParameter))
    side = context.positive(context.settings(TransformationParameter).crop_size, ".crop_size")
    return [(batch, None, side, side), (batch,)]


@shape_rule("MemoryData")
def memory_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(MemoryDataParameter)
    dims = tuple(
        context.positive(getattr(settings, key), f".{key}")
        for key in ("batch_size", "channels", "height", "width")
    )
    return [dims, dims[:1]]


@shape_rule("HDF5Output")
def hdf5_output(context: ShapeContext) -> list[Shape]:
    if not context.settings(HDF5OutputParameter).file_name:
        context.error("missing-value", "HDF5Output needs hdf5_output_param.file_name.", ".file_name")
    if sizes_conflict(context.padded_to_four()[0], context.padded_to_four(1)[0]):
        context.mismatch(0, 1, "must have the same batch size")
    return []


@shape_rule("HDF5Data")
def hdf5_data(context: ShapeContext) -> list[Shape]:
    checked_batch_size(context, context.settings(HDF5DataParameter))
    if context.layer.parameter.transform_param:
        context.error(
            "unused-block",
            "HDF5Data does not transform its data, so it cannot have a transform_param.",
            "transform_param",
            context.fix("Remove transform_param", {"transform_param": None}),
        )
    return []
