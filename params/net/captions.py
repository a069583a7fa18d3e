"""A block's settings in one line, for graph nodes and closed rows of the grid."""

from functools import singledispatch

from params.net.geometry import Axis, convolution_axes, pool_geometry
from params.net.layer import Layer
from params.net.shapes import format_shape
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import InputParameter
from params.schema.declarations.dense import InnerProductParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter
from params.schema.declarations.lrn import LRNParameter, NormRegion
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.fields import Declaration, Field, Kind, Message
from params.schema.layer_type import LayerType
from params.schema.values import display_value


def has_caption(kind: LayerType) -> bool:
    """Whether the settings of such layers are worth a line. An Input's edge shows its shape already."""
    return bool(kind.blocks) and not (kind.is_activation or kind.is_loss or kind.is_metric or kind.is_input)


def layer_caption(layer: Layer) -> str:
    """The key settings, from the first block that the layer's type reads."""
    blocks = layer.schema.blocks(layer.type) if layer.type else ()
    if (field := layer.schema.layer.by_attribute.get(blocks[0]) if blocks else None) is None:
        return ""
    block = getattr(layer.parameter, blocks[0]) or field.message.defaults
    defaults = (
        field_caption(f, f.default) for f in field.message.fields if f.default not in (None, (), "", False)
    )
    return caption(block, field.message, blocks=False) or next(defaults, "")


@singledispatch
def caption(block: Declaration, message: Message, blocks: bool = True) -> str:
    """A block in one line. By default, the values that are set; with `blocks`, nested blocks and paths too.

    A parameter class gets a caption of its own with `@caption.register`.
    """
    changed = [
        (f, value) for name, f in message.by_attribute.items() if (value := getattr(block, name)) != f.unset
    ]
    return ", ".join(
        field_caption(field, value)
        for field, value in changed
        if blocks or field.key == "shape" or not (field.kind is Kind.MESSAGE or field.is_path)
    )


def field_caption(field: Field, value: object) -> str:
    """One field in a caption, such as `axis 2`, `bias_term` or `MAX`."""
    values = value[:8] if isinstance(value, tuple) else (value,)
    if field.kind is Kind.MESSAGE:
        shown = "; ".join(caption(element, field.message) for element in values)
    else:
        shown = " ".join(display_value(field, element) for element in values)
    if field.kind is Kind.ENUM or field.key == "shape":
        return shown
    return field.key if value is True else f"{field.key} {shown}"


def _sizes(values: list[int]) -> str:
    return str(values[0]) if len(set(values)) == 1 else "×".join(map(str, values))


def _window(axes: tuple[Axis, ...]) -> str:
    text = "×".join(str(axis.kernel or "?") for axis in axes)
    for lead, values, plain in (
        (" / ", [a.stride for a in axes], 1),
        (", pad ", [a.pad for a in axes], 0),
        (", dilation ", [a.dilation for a in axes], 1),
    ):
        if set(values) != {plain}:
            text += lead + _sizes(values)
    return text


@caption.register
def _(block: PoolingParameter, message: Message, blocks: bool = True) -> str:
    geometry = pool_geometry(block, 0, 0)
    if block.global_pooling:
        window = "global"
    else:
        window = _window((geometry.rows, geometry.columns))
        if not block.rounds_up:
            window += ", floor"
    return f"{getattr(block.pool, 'name', block.pool)} {window}"


@caption.register
def _(block: ConvolutionParameter, message: Message, blocks: bool = True) -> str:
    window = _window(convolution_axes(block, max(2, len(block.kernel_size))))
    groups = f", {block.group} groups" if block.group != 1 else ""
    return f"{block.num_output} × {window}{groups}"


@caption.register
def _(block: InnerProductParameter, message: Message, blocks: bool = True) -> str:
    return f"{block.num_output} outputs"


@caption.register
def _(block: RecurrentParameter, message: Message, blocks: bool = True) -> str:
    parts = [f"{block.num_output} units"]
    if block.use_cudnn(message.dialect):  # the other engine ignores these settings
        if block.num_layers > 1:
            parts.append(f"{block.num_layers} layers")
        if block.bidirectional:
            parts.append("bidirectional")
    return ", ".join(parts)


@caption.register
def _(block: LRNParameter, message: Message, blocks: bool = True) -> str:
    size = block.local_size
    return (
        f"within {size}×{size}"
        if block.norm_region is NormRegion.WITHIN_CHANNEL
        else f"across {size} channels"
    )


@caption.register
def _(block: BlobShape, message: Message, blocks: bool = True) -> str:
    return format_shape(block.dim[:32])


@caption.register
def _(block: InputParameter, message: Message, blocks: bool = True) -> str:
    return ", ".join(format_shape(shape.dim[:32]) for shape in block.shape[:8])


@caption.register
def _(block: FillerParameter, message: Message, blocks: bool = True) -> str:
    details = {
        "constant": f" {block.value:g}",
        "gaussian": f", std {block.std:g}",
        "uniform": f" {block.min:g} to {block.max:g}",
    }
    return block.type + details.get(block.type, "")
