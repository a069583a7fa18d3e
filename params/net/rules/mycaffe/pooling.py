"""MyCaffe's two ways to undo a pooling."""

from params.net.geometry import pool_geometry
from params.net.rules.mycaffe.parts import require_count, warn_of_misfit
from params.net.rules.pooling import has_valid_window
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, shapes_conflict
from params.schema.declarations.kernel import PoolMethod
from params.schema.declarations.mycaffe.learned import UnPoolingParameter


def _unpooled(context: ShapeContext, settings: UnPoolingParameter) -> Dims:
    """The top that the window gives."""
    if settings.pool is PoolMethod.STOCHASTIC:
        context.refuse("bad-value", "MyCaffe undoes only MAX and AVE pooling.", ".pool")
    if settings.pool is not PoolMethod.MAX:
        require_count(context, "bottom", (1,), "Without MAX")
    pairs = ("stride_h", "stride_w", "pad_h", "pad_w")
    for key in pairs:
        if getattr(settings, key) is not None:
            # MyCaffe's check is the wrong way round: it wants both forms, and then uses the plain one.
            listed, *pair = settings.forms("pad" if key.startswith("pad") else "stride")
            report = context.warn if listed and None not in pair else context.refuse
            report(
                "both-forms", f"This layer cannot use {key}. Give one {key[:-2]} for both axes.", f".{key}"
            )
    settings = settings.clone(**dict.fromkeys(pairs))
    if settings.global_pooling and (settings.kernel_size or settings.kernel_h or settings.kernel_w):
        context.refuse("global-kernel", "With global_pooling, this layer takes no kernel size.", ".")
    batch, channels, height, width = context.image()
    if len(context.bottoms) > 1 and shapes_conflict(*context.bottoms):
        warn_of_misfit(
            context, f"The mask {context.describe(1)} must have the first bottom's shape.", "bottom[1]"
        )
    context.receptive_field = None
    if not has_valid_window(context, settings):
        return batch, channels, None, None
    window = pool_geometry(settings, height or 0, width or 0)
    return batch, channels, height and window.rows.unpooled(height), width and window.columns.unpooled(width)


@shape_rule("UnPooling")
def unpooling(context: ShapeContext) -> list[Shape]:
    settings = context.settings(UnPoolingParameter)
    batch, channels, *sizes = _unpooled(context, settings)
    if settings.pool is not PoolMethod.MAX and any(settings.pad[:1]):
        context.error("bad-pad", "UnPooling takes padding only with MAX.", ".pad")
    stated = settings.unpool_size[:1] * 2 or (settings.unpool_h, settings.unpool_w)
    return [
        (
            batch,
            channels,
            *(size if own is None else max(own, 1) for own, size in zip(stated, sizes, strict=True)),
        )
    ]


@shape_rule("UnPooling1")
def first_unpooling(context: ShapeContext) -> list[Shape]:
    settings = context.settings(UnPoolingParameter)
    for key in ("unpool_size", "unpool_h", "unpool_w"):
        if getattr(settings, key):
            context.warn("ignored-key", f"UnPooling1 ignores {key}; UnPooling reads it.", f".{key}")
    return [_unpooled(context, settings)]
