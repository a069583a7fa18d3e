"""Checks that hold in every phase: of a net's top-level inputs, of its layers' formats, and of label maps."""

from collections.abc import Iterator

from params.net.checks.registry import LayerFinding, error, file_check, top_level_check, warning
from params.net.layer import Format
from params.net.parsed_net import ParsedNet
from params.problem_codes import declare_codes
from params.schema.declarations.label_map import LabelMap
from params.schema.declarations.net import NetParameter
from params.schema.dialect import Dialect
from params.schema.findings import Finding
from params.schema.schema import Schema
from params.wording import counted

declare_codes(
    "Nets",
    {
        "include-and-exclude": "A layer has both include and exclude rules.",
        "input-size": "The top-level `input` fields and their sizes do not match in number.",
        "mixed-formats": "The file mixes modern, V1 and V0 layers.",
        "placeholder": "The file is a template, and a value such as `${CLASSES}` has not been filled in.",
    },
)


@file_check
def include_and_exclude(net: ParsedNet) -> Iterator[LayerFinding]:
    for index in net.layer_index.with_rules:
        parameter = net.layers[index].parameter
        if parameter.exclude and parameter.include:
            message = "A layer may have include rules or exclude rules, not both."
            yield index, error("include-and-exclude", message, "exclude")


@file_check
def mixed_formats(net: ParsedNet) -> Iterator[LayerFinding]:
    layers = net.layers
    old = [
        index
        for index in net.layer_index.in_old_format
        if layers[index].format in (Format.V1, Format.V0) and not layers[index].has_bad_wiring
    ]
    if not old or net.schema.dialect is Dialect.MYCAFFE:
        return
    modern = [index for index, layer in enumerate(layers) if layer.format is Format.MODERN]
    v1 = [index for index in old if layers[index].format is Format.V1]
    if modern:
        rarer = min(old, modern, key=lambda indices: (len(indices), -indices[0]))
        message = (
            f"This file mixes {counted(len(modern), 'layer block')} with "
            f"{counted(len(old), 'old layers block')}. Upgrade the net to make them all modern."
        )
        yield rarer[0], error("mixed-formats", message)
    elif 0 < len(v1) < len(old):
        message = "This V1 layer is mixed with V0 layers, so Caffe drops its settings and cannot build it."
        yield v1[0], error("mixed-formats", message)


@top_level_check(NetParameter)
def caffe_input_sizes(net: NetParameter, schema: Schema) -> Iterator[Finding]:
    if schema.dialect is Dialect.MYCAFFE:
        return
    inputs, shapes, dims = len(net.input), len(net.input_shape), len(net.input_dim)
    if 0 < shapes < inputs:
        message = f"There are {inputs} inputs but only {counted(shapes, 'input_shape block')}; give one each."
        yield error("input-size", message, f"input[{shapes}]")
    elif shapes > inputs > 0:
        message = "This input_shape belongs to no input, so Caffe drops it."
        yield warning("input-size", message, f"input_shape[{inputs}]")
    if not inputs and (shapes or dims):
        message = 'This size belongs to no input. Name the blob above it, as in input: "data".'
        yield warning("input-size", message, "input_shape" if shapes else "input_dim")
    elif shapes and dims:
        yield warning("input-size", "Caffe ignores input_dim where input_shape is given.", "input_dim")
    elif 0 < dims < 4 * inputs:
        message = (
            f"Each input needs four input_dim values, so {4 * inputs} in all, but there are {dims}. "
            "Caffe reads past them and gets a random size."
        )
        yield warning("input-size", message, f"input_dim[{dims - 1}]")
    elif dims > 4 * inputs:
        message = (
            f"Caffe takes four input_dim values for each input and drops the other {dims - 4 * inputs}. "
            "Use input_shape for another number of axes."
        )
        yield warning("input-size", message, f"input_dim[{4 * inputs}]")


@top_level_check(NetParameter)
def mycaffe_input_sizes(net: NetParameter, schema: Schema) -> Iterator[Finding]:
    if schema.dialect is not Dialect.MYCAFFE:
        return
    inputs, shapes, dims = len(net.input), len(net.input_shape), len(net.input_dim)
    if (shapes or dims) and (shapes, dims) not in ((inputs, 0), (0, 4 * inputs)):
        message = (
            f"For {counted(inputs, 'input')} MyCaffe needs either {counted(inputs, 'input_shape block')} or "
            f"{4 * inputs} input_dim values, but there are {shapes} and {dims}."
        )
        yield error("input-size", message, "input_dim" if dims else "input_shape")


@top_level_check(LabelMap)
def repeated_labels(labels: LabelMap, schema: Schema) -> Iterator[Finding]:
    names = set()
    for index, item in enumerate(labels.item):
        if item.name in names:
            yield error("repeated-name", f"Two items are named {item.name}.", f"item[{index}].name")
        names.add(item.name)
