"""Detectors whose class scores are not the probabilities that they expect, or are for other classes."""

import re
from collections.abc import Callable, Iterator

from params.net.analysis import Analysis
from params.net.checks.registry import LayerFinding, net_check, warning
from params.net.layer import Format
from params.problem_codes import declare_codes
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.detection import DetectionOutputParameter
from params.schema.findings import Fix
from params.schema.layer_type import LayerType
from params.syntax.edits import TextEdit
from params.syntax.literals import spell_string
from params.syntax.style import parse_entries, style_near
from params.wording import listed

declare_codes(
    "Nets",
    {
        "class-count": "The parts of a detector disagree on the number of classes.",
        "raw-scores": "A detector is fed raw scores instead of probabilities.",
    },
)

_NUM_CLASSES = re.compile(r"""(num_classes\\?['"]?\s*:\s*)(\d{1,9})""")
_MAX_STEPS = 20
_CORNERS = 4


def _active(analysis: Analysis, test: Callable[[LayerType], bool]) -> Iterator[int]:
    for index in analysis.layer_index.of_kind(test):
        if analysis.outcomes[index] and not analysis.layers[index].has_bad_values:
            yield index


def _rearrangements(analysis: Analysis, index: int, slot: int) -> list[int]:
    """The layers that a bottom comes through, back to the first that does more than move values."""
    passed: list[int] = []
    while len(passed) < _MAX_STEPS and (port := analysis.wiring.source(index, slot)):
        index, slot = port[0], 0
        passed.append(index)
        traits = analysis.layers[index].traits
        if traits.has_weights or traits.is_activation or not traits.keeps_zero:
            break
        if analysis.layers[index].parameter.eltwise_param:
            break
    return passed


@net_check
def detector_scores(analysis: Analysis) -> Iterator[LayerFinding]:
    for index in _active(analysis, lambda kind: kind.needs_probabilities):
        layer, passed = analysis.layers[index], _rearrangements(analysis, index, 1)
        classes = layer.settings(DetectionOutputParameter).num_classes
        if not (passed and classes):
            continue
        origin = analysis.layers[passed[-1]]
        if origin.traits.is_projection:
            message = (
                f"{layer.type_name} is fed raw scores, not probabilities: no softmax follows "
                f"{origin.name}. Its threshold and the confidences that it reports mean nothing."
            )
            yield (
                index,
                warning("raw-scores", message, "bottom[1]", *_softmax_fixes(analysis, index, classes)),
            )
        elif origin.traits.gives_probabilities and index not in analysis.layers_with_findings:
            yield from _softmax_over_classes(analysis, passed[-1], layer.name, classes)
        yield from _evaluated_classes(analysis, index, classes)


def _softmax_fixes(analysis: Analysis, index: int, classes: int) -> list[Fix]:
    layer, node = analysis.layers[index], analysis.contents.node(index)
    scores = layer.bottoms[1]
    shape = f"shape {{ dim: 0 dim: -1 dim: {classes} }}"
    steps = {
        f"{scores}_reshape": f'type: "Reshape" @ reshape_param {{ {shape} }}',
        f"{scores}_softmax": 'type: "Softmax" @ softmax_param { axis: 2 }',
        f"{scores}_flatten": 'type: "Flatten" @',
    }
    tables = analysis.layer_index.by_blob, analysis.layer_index.by_name
    if layer.format is not Format.MODERN or any(name in table for name in steps for table in tables):
        return []
    rules = "\n".join(rule.text for rule in node.values("include", "exclude"))
    text, bottom = "", spell_string(scores)
    for name, settings in steps.items():
        top = spell_string(name)
        body = settings.replace("@", f"bottom: {bottom} top: {top} {rules}\n")
        text, bottom = f"{text}layer {{ name: {top} {body} }}\n", top
    style = style_near(analysis.contents.document, node.start)
    added = "".join(style.lines(entry) + style.newline for entry in parse_entries(text))
    edit = TextEdit(node.start, node.start, added)
    return [Fix("Add a softmax over the classes", edits=(edit,), changes=(("bottom[1]", bottom),))]


def _softmax_over_classes(
    analysis: Analysis, index: int, reader: str, classes: int
) -> Iterator[LayerFinding]:
    layer, outcome = analysis.layers[index], analysis.outcomes[index]
    shape = outcome.bottoms[0] if outcome and outcome.bottoms else None
    axis = layer.settings(SoftmaxParameter).axis
    if not shape or not -len(shape) <= axis < len(shape) or shape[axis] in (None, classes):
        return
    message = (
        f"{layer.name} makes {shape[axis]} scores at a time sum to 1, but {reader} has {classes} classes, "
        "so its confidences are wrong."
    )
    fixes = []
    if shape[-1] == classes:
        last = len(shape) - 1
        fixes.append(Fix(f"Set axis to {last}", changes=(("softmax_param.axis", str(last)),)))
    elif axis % len(shape) == len(shape) - 1:
        for parent in analysis.wiring.parents(index):
            reshape = analysis.layers[parent].parameter.reshape_param
            if reshape and reshape.shape and reshape.shape.dim[-2:] == (-1, shape[axis]):
                key = f"reshape_param.shape.dim[{len(reshape.shape.dim) - 1}]"
                title = f"Give {analysis.layers[parent].name} {classes} classes"
                fixes.append(Fix(title, elsewhere=((parent, key, str(classes)),)))
    yield index, warning("class-count", message, "softmax_param.axis", *fixes)


def _evaluated_classes(analysis: Analysis, index: int, classes: int) -> Iterator[LayerFinding]:
    for reader in analysis.later_users(index):
        settings = analysis.layers[reader].parameter.detection_evaluate_param
        if analysis.outcomes[reader] and settings and settings.num_classes not in (None, 0, classes):
            key = "detection_evaluate_param.num_classes"
            message = (
                f"num_classes is {settings.num_classes} here but {classes} in {analysis.layers[index].name}, "
                "so the mean precision is taken over the wrong classes."
            )
            fix = Fix(f"Set num_classes to {classes}", changes=((key, str(classes)),))
            yield reader, warning("class-count", message, key, fix)


@net_check
def region_classes(analysis: Analysis) -> Iterator[LayerFinding]:
    """Faster R-CNN states its number of classes in its Python layers, and in the sizes of two heads."""
    layers = analysis.layers
    stated = {}
    for index in _active(analysis, lambda kind: kind.runs_user_code):
        settings = layers[index].parameter.python_param
        if settings and (match := _NUM_CLASSES.search(settings.param_str)):
            stated[index] = int(match[2])
    heads = {
        index: per_class
        for name, per_class in (("cls_score", 1), ("bbox_pred", _CORNERS))
        for index in analysis.layer_index.by_name.get(name, ())
        if analysis.outcomes[index] and layers[index].parameter.inner_product_param
    }
    outputs = {i: dense.num_output for i in heads if (dense := layers[i].parameter.inner_product_param)}
    # Eight outputs are one box for the background and one for all classes.
    sizes = {i: size for i, size in outputs.items() if size and (heads[i], size) != (_CORNERS, 2 * _CORNERS)}
    counts = [*stated.values(), *(size / heads[index] for index, size in sizes.items())]
    if len(heads) != 2 or len(set(counts)) < 2:
        return
    places = [f"{layers[index].name} has num_classes {classes}" for index, classes in stated.items()]
    places += [f"{layers[index].name} has num_output {size}" for index, size in sizes.items()]
    message = (
        f"The numbers of classes disagree: {listed(places)}. Each class needs one score and four box "
        "offsets, or boxes and labels go to the wrong classes."
    )
    fixes = []
    for classes in dict.fromkeys(int(each) for each in counts if each == int(each)):
        changes = [(i, "inner_product_param.num_output", str(classes * heads[i])) for i in sizes]
        for index in stated:
            if node := analysis.contents.node(index).find("python_param.param_str"):
                literal = _NUM_CLASSES.sub(rf"\g<1>{classes}", node.value_text)
                changes.append((index, "python_param.param_str", literal))
        fixes.append(Fix(f"Use {classes} classes everywhere", elsewhere=tuple(changes)))
    yield min(sizes or heads), warning("class-count", message, "inner_product_param.num_output", *fixes)
