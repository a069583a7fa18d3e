"""Pooling and SPP."""

from msgspec.structs import replace

from params.net.geometry import PoolGeometry, Rounding, pool_geometry, pyramid_geometry, window_start
from params.net.rules.convolution import LIST_KEYS, form_fixes, report_both_forms, report_half_a_pair
from params.net.shape_context import ShapeContext, ShapesUnknown, shape_rule
from params.net.shapes import Dims, Shape, count, format_shape, total
from params.schema.declarations.engine import Engine
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.resizing import SPPParameter

_MAX_PYRAMID_HEIGHT = 31


@shape_rule("Pooling")
def pooling(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PoolingParameter)
    _check_method(context, settings)
    usable = has_valid_window(context, settings)
    batch, channels, height, width = context.image()
    sizes: Dims = (None, None)
    if settings.global_pooling:
        sizes = 1, 1
        context.set_receptive_field(height, width)
    elif usable:
        geometry = pool_geometry(settings, 0, 0, context.mycaffe)
        sizes = _output_sizes(context, geometry, (height, width))
        context.receptive_field = (
            (geometry.rows.kernel, geometry.rows.stride),
            (geometry.columns.kernel, geometry.columns.stride),
        )
    return [(batch, channels, *sizes)] * context.top_count


def has_valid_window(context: ShapeContext, settings: PoolingParameter) -> bool:
    """Check the kernel, the stride and the pad, whatever the input."""
    before = context.errors
    _check_forms(context, settings)
    if context.errors > before:
        return False
    return settings.global_pooling or _check_window(context, settings, pool_geometry(settings, 0, 0))


def _check_method(context: ShapeContext, settings: PoolingParameter) -> None:
    if context.top_count > 1 and settings.pool is not PoolMethod.MAX:
        context.error(
            "top-count",
            f"Only MAX pooling can have a second top, for its mask; this is {settings.pool.name}.",
            "top[1]",
        )
    elif context.top_count > 1 and context.mycaffe and settings.engine is not Engine.CAFFE:
        context.error(
            "engine",
            "MyCaffe writes a mask top only with engine: CAFFE.",
            "top[1]",
            context.fix("Use engine: CAFFE", {".engine": "CAFFE"}, certain=True),
        )
    _check_gpu_only(context, settings.pool, settings.engine is not Engine.CAFFE)
    if settings.dilation and set(settings.dilation) != {1}:
        context.warn(
            "ignored-key",
            "MyCaffe silently ignores dilation in pooling.",
            ".dilation",
            context.fix("Remove dilation", {".dilation": None}),
        )


def _check_gpu_only(context: ShapeContext, method: PoolMethod, may_use_cudnn: bool) -> None:
    if method is PoolMethod.STOCHASTIC and not context.mycaffe:
        needs = "a GPU and, in a build with cuDNN, engine: CAFFE" if may_use_cudnn else "a GPU"
        context.warn("gpu-only", f"STOCHASTIC pooling needs {needs}. Otherwise Caffe aborts.", ".pool")


def _check_forms(context: ShapeContext, settings: PoolingParameter) -> None:
    """Check that the kernel, stride and pad are each written in one complete form."""
    for setting, key in LIST_KEYS.items():
        global_value = 1 if setting == "stride" else 0
        listed, rows, columns = settings.forms(setting)
        half = (rows is None) != (columns is None)
        if len(set(listed)) > 1:
            context.warn(
                "ignored-key", f"Pooling uses only the first {key}, {listed[0]}, for both axes.", f".{key}[1]"
            )
        if setting == "kernel" and settings.global_pooling:
            if listed or rows is not None or columns is not None:
                fix = context.fix(
                    "Remove the kernel", dict.fromkeys((".kernel_size", ".kernel_h", ".kernel_w"))
                )
                report = context.warn if context.mycaffe else context.error
                report(
                    "global-kernel",
                    "Global pooling covers the whole input, so it takes no kernel size.",
                    f".{key}",
                    fix,
                )
        elif settings.mixes_forms(setting) and setting == "kernel" and half:
            stray_key = f"kernel_{'w' if rows is None else 'h'}"
            context.warn(
                "both-forms",
                f"{stray_key} is ignored when kernel_size is given.",
                f".{stray_key}",
                *form_fixes(context, settings, setting),
            )
        elif settings.mixes_forms(setting):
            report_both_forms(context, settings, setting)
        elif half:
            report_half_a_pair(context, settings, setting)
        elif setting == "kernel" and not listed and rows is None:
            context.error(
                "no-kernel",
                "Pooling needs a kernel_size, or kernel_h and kernel_w, or global_pooling.",
                ".",
                context.fix("Use a kernel_size of 2", {".kernel_size": 2}),
                context.fix("Pool globally", {".global_pooling": "true"}),
            )
        elif settings.global_pooling and {*listed[:1], rows, columns} - {None, global_value}:
            fix = context.fix(
                f"Remove the {setting}",
                dict.fromkeys((f".{key}", f".{setting}_h", f".{setting}_w")),
                certain=True,
            )
            context.error(
                "global-kernel",
                f"Global pooling needs a {setting} of {global_value}.",
                f".{key}",
                fix,
            )


def _check_window(context: ShapeContext, settings: PoolingParameter, geometry: PoolGeometry) -> bool:
    """Report the first unusable kernel, stride or pad. Return whether all are usable."""
    for axis, side in ((geometry.rows, "h"), (geometry.columns, "w")):
        for setting, key in LIST_KEYS.items():
            place = f".{key}" if settings.forms(setting)[0] else f".{setting}_{side}"
            if setting != "pad" and getattr(axis, setting) == 0:
                context.error("zero-size", f"The {setting} cannot be 0.", place)
            elif setting == "pad" and axis.pad and settings.pool is PoolMethod.STOCHASTIC:
                context.error("bad-pad", "STOCHASTIC pooling takes no padding.", place)
            elif setting == "pad" and axis.pad >= axis.kernel:
                context.error(
                    "bad-pad", f"The pad ({axis.pad}) must be smaller than the kernel ({axis.kernel}).", place
                )
            else:
                continue
            return False
    return True


def _output_sizes(context: ShapeContext, geometry: PoolGeometry, inputs: Dims) -> Dims:
    axes = geometry.rows, geometry.columns

    def sizes_by(rule: PoolGeometry) -> Dims:
        return tuple(size and rule.pooled(axis, size) for axis, size in zip(axes, inputs, strict=True))

    sizes = sizes_by(geometry)
    window = f"{geometry.rows.kernel}×{geometry.columns.kernel} window"
    source = f"the {format_shape(inputs)} input {context.layer.bottoms[0]}"
    if any(size is not None and size < 1 for size in sizes):
        context.error(
            "empty-output",
            f"A {window} does not fit in {source}: the output would be {format_shape(sizes)}.",
            ".kernel_size",
        )
        return None, None
    if (other := sizes_by(replace(geometry, rounds_up=not geometry.rounds_up))) != sizes:
        context.rounding = Rounding(geometry.rounds_up, sizes, other)
    known = [
        (axis, size, cells) for axis, size, cells in zip(axes, inputs, sizes, strict=True) if size and cells
    ]
    if any(axis.kernel > size + 2 * axis.pad for axis, size, _ in known):
        context.warn(
            "kernel-above-input",
            f"A {window} does not fit in {source}, so it pools all of it. Use global_pooling.",
            ".kernel_size",
        )
    elif any(window_start(cells - 1, axis.stride, axis.pad) >= size for axis, size, cells in known):
        cause = f": the layer {context.rounding.describe()}" if context.rounding else ""
        context.warn(
            "window-outside",
            f"The last {window} lies wholly outside {source}, so MAX gives −FLT_MAX and AVE "
            f"gives NaN{cause}.",
            ".stride",
        )
    return sizes


@shape_rule("SPP")
def spatial_pyramid(context: ShapeContext) -> list[Shape]:
    settings = context.settings(SPPParameter)
    levels = context.positive(settings.pyramid_height, ".pyramid_height")
    batch, channels, height, width = context.image()
    context.receptive_field = None
    _check_gpu_only(context, settings.pool, may_use_cudnn=False)
    if levels is None:
        raise ShapesUnknown
    if levels == 1:
        return [(batch, channels, 1, 1)]
    if not (height and width):
        return [(batch, None)]
    cells = []
    for level in range(min(levels, _MAX_PYRAMID_HEIGHT + 1)):
        geometry = pyramid_geometry(level, height, width)
        padded = geometry.rows.pad or geometry.columns.pad
        if any(axis.pad >= axis.kernel for axis in (geometry.rows, geometry.columns)) or (
            padded and settings.pool is PoolMethod.STOCHASTIC
        ):
            context.refuse(
                "bad-pad",
                f"The {height}×{width} input {context.layer.bottoms[0]} cannot be "
                f"divided into {2**level}×{2**level} bins.",
                ".pyramid_height",
            )
        cells.append(count((channels, *geometry.output_size(height, width))))
    return [(batch, total(cells))]
