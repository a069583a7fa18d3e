"""Checks that apply to a layer of any type."""

from functools import lru_cache

from params.net.layer import Format
from params.net.shape_context import ShapeContext, layer_check
from params.problem_codes import declare_codes
from params.schema.dialect import Dialect
from params.schema.schema import Schema
from params.wording import counted

declare_codes(
    "Layers",
    {
        "param-count": "A layer has more `param` blocks than learned blobs.",
        "unused-block": "A layer has a block that its type does not read.",
    },
)


@layer_check
def unused_blocks(context: ShapeContext) -> None:
    layer = context.layer
    if layer.entry is None or layer.traits.runs_user_code:
        return
    for child in layer.entry.children:
        field = layer.schema.layer.by_key.get(child.key) if child.is_block and child.children else None
        if field and field.attribute in _blocks_of_other_types(layer.schema, layer.type_name):
            message = f"{layer.type_name} does not read {child.key}, so it has no effect."
            fix = context.fix(f"Remove {child.key}", {child.key: None})
            context.warn("unused-block", message, child.key, fix)


@lru_cache(maxsize=1024)
def _blocks_of_other_types(schema: Schema, type_name: str) -> frozenset[str]:
    layer_type = schema.layer_types[type_name]
    usual = {*schema.blocks(layer_type), *layer_type.leftover_blocks}
    if schema.dialect is Dialect.MYCAFFE:
        usual |= {"transform_param", "loss_param"}
    return frozenset(block for other in schema.layer_types.values() for block in schema.blocks(other)) - usual


@layer_check
def lists_by_bottom_and_top(context: ShapeContext) -> None:
    if context.has_wrong_blob_count:
        return
    parameter = context.layer.parameter
    if parameter.propagate_down:
        context.check_list_length(
            len(parameter.propagate_down), len(context.bottoms), "propagate_down", "bottom"
        )
    if parameter.loss_weight:
        context.check_list_length(len(parameter.loss_weight), context.top_count, "loss_weight", "top")


@layer_check
def extra_param_blocks(context: ShapeContext) -> None:
    if context.weights is None:
        return
    given, learned = len(context.layer.parameter.param), len(context.weights)
    if given <= learned + context.spare_params or context.has_wrong_blob_count:
        return
    message = (
        f"Settings are given for {counted(given, 'learned blob')}, but this layer has {learned or 'none'}."
    )
    fixes = []
    if context.layer.format is Format.MODERN:
        extra = {f"param[{index}]": None for index in reversed(range(learned, given))}
        fixes.append(context.fix("Remove the extra param blocks", extra))
    context.error("param-count", message, f"param[{learned}]", *fixes)
