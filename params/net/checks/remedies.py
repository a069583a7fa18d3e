"""Where sizes do not fit, finding the change to earlier layers that would make them fit.

Each candidate is tried on the shapes first, so a remedy is only named if it mends the mismatch.
"""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from params.net.analysis import Analysis
from params.net.inference import infer
from params.net.layer import Format
from params.net.shape_context import LayerInference
from params.net.shapes import Dims, Shape, format_shape, known
from params.schema.declarations.detection import DetectionOutputParameter
from params.schema.declarations.multibox import MultiBoxLossParameter
from params.schema.dialect_hints import ROUNDING_SPELLINGS
from params.schema.findings import Finding, Fix, Severity
from params.wording import listed

Change = tuple[int, str, str | None]
# Given a layer's index and outcome, the height and width that its tops would have instead, if any.
Resize = Callable[[int, LayerInference], Dims | None]
_MAX_CANDIDATES = 4
_MAX_HEAD_LAYERS = 200


def with_remedy(analysis: Analysis, index: int, finding: Finding) -> Finding:
    """A shape-mismatch finding with its cause and a fix added, where one is found."""
    for advice, fix in _remedies(analysis, index, finding):
        return replace(finding, message=f"{finding.message} {advice}", fixes=(*finding.fixes, fix))
    return finding


def _remedies(analysis: Analysis, index: int, finding: Finding) -> Iterator[tuple[str, Fix]]:
    if finding.path == (("bottom", 1),):
        yield from _class_counts(analysis, index)
    writers = [port[0] for port in analysis.wiring.sources[index] or () if port]
    branches = sorted(
        {layer for other in writers[1:] for layer in analysis.wiring.branch_point(writers[0], other)[1]}
    )
    mends = partial(_mends, analysis, index, branches)
    editable = [layer for layer in reversed(branches) if analysis.layers[layer].format is not Format.V0]
    yield from _upsample_sizes(analysis, index, editable, mends)
    yield from _roundings(analysis, editable, mends)


def _mends(analysis: Analysis, target: int, branches: list[int], resize: Resize) -> bool:
    """Whether the branches and the layer where they meet have no error, with some tops resized."""
    tops: dict[int, tuple[Shape, ...]] = {}
    for index in (*branches, target):
        if (before := analysis.outcomes[index]) is None:
            return False
        sources = zip(analysis.wiring.sources[index] or (), before.bottoms, strict=True)
        bottoms = tuple(tops[port[0]][port[1]] if port and port[0] in tops else old for port, old in sources)
        outcome = before
        if bottoms != before.bottoms:
            outcome = infer(analysis.layers[index], bottoms, analysis.state.phase)
        if any(
            finding.code == "shape-mismatch" or _is_new_error(finding, before) for finding in outcome.findings
        ):
            return False
        if sizes := resize(index, outcome):
            tops[index] = tuple(top and (*top[:2], *sizes) for top in outcome.tops)
        elif outcome is not before:
            tops[index] = outcome.tops
    return True


def _is_new_error(finding: Finding, before: LayerInference) -> bool:
    return finding.severity is Severity.ERROR and finding not in before.findings


def _upsample_sizes(
    analysis: Analysis, index: int, branches: list[int], mends: Callable[[Resize], bool]
) -> Iterator[tuple[str, Fix]]:
    """SegNet's unpooling must be told the size where pooling has rounded it."""
    outcome = analysis.outcomes[index]
    assert outcome is not None
    wanted = dict.fromkeys(shape[2:] for shape in map(known, outcome.bottoms) if shape and len(shape) == 4)
    layers = analysis.layers
    unpoolings = [i for i in branches if layers[i].parameter.upsample_param and len(layers[i].bottoms) > 1]
    for candidate in unpoolings[:_MAX_CANDIDATES]:
        for sizes in wanted:
            if mends(partial(_resize_one, candidate, sizes)):
                name, (rows, columns) = layers[candidate].name, sizes
                changes = (
                    (candidate, "upsample_param.upsample_h", str(rows)),
                    (candidate, "upsample_param.upsample_w", str(columns)),
                )
                advice = f"{name}'s upsample_h and upsample_w must be {rows} and {columns}."
                yield advice, Fix(f"Upsample {name} to {format_shape(sizes)}", elsewhere=changes)


def _resize_one(chosen: int, sizes: Dims, index: int, outcome: LayerInference) -> Dims | None:
    return sizes if index == chosen else None


def _roundings(
    analysis: Analysis, branches: list[int], mends: Callable[[Resize], bool]
) -> Iterator[tuple[str, Fix]]:
    """One pooling layer that should round the other way, or all that round up."""
    roundings = {i: found.rounding for i in branches if (found := analysis.outcomes[i]) and found.rounding}
    candidates = [[index] for index in list(roundings)[:_MAX_CANDIDATES]]
    upward = [index for index, rounding in roundings.items() if rounding.rounds_up]
    if len(upward) > 1:
        candidates.append(upward[::-1])
    for chosen in candidates:
        rounding = roundings[chosen[0]]
        if not mends(partial(_round_other_way, chosen, rounding.rounds_up)):
            continue
        changes = tuple(filter(None, (_rounding_change(analysis, i, not rounding.rounds_up) for i in chosen)))
        if changes:
            names = [analysis.layers[index].name for index in chosen]
            way = "down" if rounding.rounds_up else "up"
            yield (
                f"{names[0]} {rounding.describe()}.",
                Fix(f"Round {way} in {listed(names)}", elsewhere=changes),
            )


def _round_other_way(chosen: list[int], rounds_up: bool, index: int, outcome: LayerInference) -> Dims | None:
    rounding = outcome.rounding
    return rounding.other_sizes if index in chosen and rounding and rounding.rounds_up == rounds_up else None


def _rounding_change(analysis: Analysis, index: int, up: bool) -> Change | None:
    """Set the rounding key that the layer has, or else the dialect's. None if the dialect has no such key."""
    known_keys = analysis.layers[index].message.by_key["pooling_param"].message.by_key
    keys = [key for key in ROUNDING_SPELLINGS if key in known_keys]
    block = analysis.contents.node(index).find("pooling_param")
    written = [key for key in keys if block and block.find(key)]
    for key in written or keys:
        return index, f"pooling_param.{key}", ROUNDING_SPELLINGS[key][up]
    return None


def _class_counts(analysis: Analysis, index: int) -> Iterator[tuple[str, Fix]]:
    """SSD's score convolutions each need one output for each class and each box of a cell."""
    layer, outcome = analysis.layers[index], analysis.outcomes[index]
    settings: MultiBoxLossParameter | DetectionOutputParameter | None
    settings = layer.parameter.multibox_loss_param or layer.parameter.detection_output_param
    if not (settings and settings.num_classes and outcome and len(outcome.bottoms) > 2):
        return
    scores, priors = outcome.bottoms[1:3]
    if not (scores and priors and len(scores) > 1 and len(priors) > 2 and scores[1] and priors[2]):
        return
    classes = settings.num_classes
    old_classes, spare = divmod(4 * scores[1], priors[2])
    heads, reshapes = _score_layers(analysis, index)
    if (
        spare
        or not heads
        or old_classes == classes
        or any(outputs % old_classes for outputs in heads.values())
    ):
        return
    needed = {head: outputs // old_classes * classes for head, outputs in heads.items()}
    changes: list[Change] = [(head, "convolution_param.num_output", str(n)) for head, n in needed.items()]
    for reshape, dims in reshapes.items():
        if dims[-1:] == (old_classes,):
            changes.append((reshape, f"reshape_param.shape.dim[{len(dims) - 1}]", str(classes)))
    (name, outputs), *others = ((analysis.layers[head].name, n) for head, n in needed.items())
    advice = f"{name} needs num_output {outputs} for {classes} classes, and has that for {old_classes}."
    if others:
        advice += f" The others need: {', '.join(f'{other} {n}' for other, n in others)}."
    yield advice, Fix(f"Give the convolutions outputs for {classes} classes", elsewhere=tuple(changes))


def _score_layers(analysis: Analysis, reader: int) -> tuple[dict[int, int], dict[int, tuple[int, ...]]]:
    """The convolutions that feed a layer's second bottom, with their outputs, and the reshapes on the way."""
    heads: dict[int, int] = {}
    reshapes: dict[int, tuple[int, ...]] = {}
    waiting = [port[0] for port in (analysis.wiring.sources[reader] or ())[1:2] if port]
    for index in waiting:
        parameter = analysis.layers[index].parameter
        if parameter.convolution_param and parameter.convolution_param.num_output:
            heads[index] = parameter.convolution_param.num_output
            continue
        if analysis.layers[index].traits.has_weights or len(waiting) > _MAX_HEAD_LAYERS:
            return {}, {}
        if parameter.reshape_param and parameter.reshape_param.shape:
            reshapes[index] = parameter.reshape_param.shape.dim
        waiting += analysis.wiring.parents(index)
    return dict(sorted(heads.items())), reshapes
