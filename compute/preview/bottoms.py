"""The tensors that a layer gets when it runs alone: their shapes, and their values."""

from collections.abc import Sequence
from functools import partial
from math import prod
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import HostArray, Sizes
from compute.engine.dependencies import is_fed, obstacle
from compute.errors import ComputeError, NotComputed
from compute.inputs.arrays import holds_arrays
from compute.inputs.colour_coding import ColourCoding, coding_of_preprocessing, coding_of_range
from compute.inputs.feeding import (
    checked_size,
    file_array,
    fixed_values_for,
    is_image_shape,
    prepared_image,
    valid_values_for,
)
from compute.inputs.hooks import Range, channelwise
from compute.inputs.images import image_shape, resized_image
from compute.inputs.memo import Memo
from compute.inputs.mixing import picture_size
from compute.inputs.options import Fit, Pattern
from compute.inputs.patterns import pattern_name
from compute.inputs.preprocessing import describe, find_preprocessing, require_known, uses_weights
from compute.inputs.sizes import (
    assumed_shape_note,
    complete_shape,
    time_axis,
    with_input_sizes,
    with_picture_size,
)
from compute.inputs.test_tensors import (
    amplified,
    default_shape,
    needs_valid_values,
    pattern_tensor,
    picture_tensor,
    range_for,
    valid_values_tensor,
)
from compute.preview.cards import format_value
from compute.preview.request import Request
from compute.weights.matching import shape_mismatch
from params.net.inference import infer
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.wording import counted, listed


class Bottoms(Struct, frozen=True):
    snapshot: Snapshot
    tensors: list[HostArray]
    notes: list[str]  # the first says what they are made from
    coding: ColourCoding | None  # where the first holds an image


def make_bottoms(request: Request, memo: Memo) -> Bottoms:
    source, layer = request.source, request.snapshot.layers[request.layer]
    snapshot, shapes, assumed = bottom_shapes(request)
    earlier = request.as_selected
    value_range = range_for(earlier if earlier and earlier.type is layer.type else layer)
    shown_range = amplified(value_range, source.test_pattern)
    paths = dict(enumerate(path for _, path in source.files[: len(shapes)]))
    stated = shapes[0]
    is_picture = not holds_arrays(paths[0]) if paths else source.test_pattern.pattern is Pattern.SCENE
    if is_picture and _takes_own_colours(request, shapes):
        shapes[0] = (stated[0], 3, *stated[2:])
    coding = coding_of_range(shown_range) if is_picture and is_image_shape(shapes[0]) else None
    given: dict[int, HostArray] = {}
    preparation: list[str] = []
    for slot, path in paths.items():
        blob, shape = layer.bottoms[slot], shapes[slot]
        port = _net_input(request, snapshot, slot)
        if holds_arrays(path):
            given[slot] = file_array(path, blob, shape, memo)
        elif is_image_shape(shape) and (port or source.image_options):
            given[slot], own = _as_the_net_would(request, snapshot, port, path, shape, preparation, memo)
            coding = coding if slot else own
        elif not needs_valid_values(layer, slot):
            size = picture_size(checked_size(blob, shape))
            picture = memo.read(resized_image, path, (3, *size), Fit.CROP, None)
            given[slot] = memo.derive(picture_tensor, picture, shape, shown_range)
            low, high = (format_value(end, 3) for end in shown_range)
            preparation.append(
                f"{path.name} is cropped and resized to {format_shape(size)}, as {low} to {high}"
            )
        shapes[slot] = given[slot].shape if slot in given else shape
    # Labels and indices can be made only for shapes that the layer accepts.
    checked_inference(request, shapes, assumed)
    tensors = [
        given[slot] if slot in given else _test_tensor(request, slot, shapes, value_range, memo)
        for slot in range(len(shapes))
    ]
    origin = paths[0].name if 0 in given else f"the {pattern_name(source.test_pattern.pattern, shapes[0])}"
    if 0 not in given and needs_valid_values(layer, 0):
        origin = "valid values"
    elif is_picture:
        origin = _picture_origin(origin, shapes[0], stated)
    return Bottoms(
        snapshot, tensors, [" · ".join([f"{layer.name} alone, on {origin}", *preparation]), *assumed], coding
    )


def _takes_own_colours(request: Request, shapes: Sequence[Sizes]) -> bool:
    """Whether a picture's three channels can stand in for those of the layer's bottom."""
    layer = request.snapshot.layers[request.layer]
    hook = channelwise.of(layer)
    if request.source.real_channels or len(shapes) > 1 or len(shapes[0]) != 4 or shapes[0][1] == 1:
        return False
    if not (hook and hook(layer)):
        return False
    tops = infer_on(request, shapes).tops
    top = known(tops[0]) if tops else None
    return top is None or prod(top[2:]) > 1


def _picture_origin(name: str, shape: Sizes, stated: Sizes) -> str:
    if shape[1:2] != stated[1:2]:
        return f"the three colours of {name}, in place of its {counted(stated[1], 'channel')}"
    if len(shape) > 3 and not is_image_shape(shape) and picture_size(shape) == shape[-2:]:
        return f"{counted(shape[1], 'channel')} mixed from {name}"
    return name


def _test_tensor(
    request: Request, slot: int, shapes: Sequence[Sizes], value_range: Range, memo: Memo
) -> HostArray:
    layer, pattern = request.snapshot.layers[request.layer], request.source.test_pattern
    checked_size(layer.bottoms[slot], shapes[slot])
    port = _net_input(request, request.snapshot, slot)
    if port and (fixed := fixed_values_for(request.snapshot, port, shapes[slot], memo)) is not None:
        return fixed
    if needs_valid_values(layer, slot):
        make = partial(valid_values_tensor, layer, slot, shapes, pattern.seed)
        return memo.get((layer.signature, slot, *shapes, pattern.seed), make)
    if layer.traits.keeps_values:
        valid = valid_values_for(request.snapshot, (request.layer, 0), shapes[slot], pattern.seed, memo)
        if valid is not None:
            return valid
    return memo.call(pattern_tensor, pattern, shapes[slot], value_range, slot)


def _net_input(request: Request, snapshot: Snapshot, slot: int) -> Port | None:
    """The input of the net that this bottom is, if it is one."""
    ports = snapshot.wiring.sources[request.layer]
    port = ports[slot] if ports else None
    return port if port and is_fed(snapshot.layers[port[0]]) else None


def _as_the_net_would(
    request: Request,
    snapshot: Snapshot,
    port: Port | None,
    path: Path,
    shape: Sizes,
    notes: list[str],
    memo: Memo,
) -> tuple[HostArray, ColourCoding]:
    """The image, prepared as for an input of the net."""
    options = request.source.image_options
    steps = find_preprocessing(snapshot, port, shape, options, request.weights, request.folder)
    if port and uses_weights(snapshot, request.layer, request.weights):
        require_known(steps, path)
    if steps.fit is Fit.OWN_SIZE:
        shape = (*shape[:2], *memo.read(image_shape, path)[1:])
    tensor, steps = prepared_image(path, checked_size(path.name, shape), steps, notes, memo)
    notes.insert(0, describe(path.name, steps, shape))
    return tensor, coding_of_preprocessing(steps, memo)


def checked_inference(request: Request, shapes: Sequence[Sizes], assumed: Sequence[str]) -> LayerInference:
    """The layer's inference on bottoms of these shapes. Raises ComputeError if it cannot run on them."""
    layer, outcome = request.snapshot.layers[request.layer], infer_on(request, shapes)
    if not (reason := obstacle(layer, outcome)):
        return outcome
    stated = request.snapshot.outcomes[request.layer]
    if stated and None in stated.bottoms and not obstacle(layer, stated):
        shapeless = listed(
            blob for blob, own in zip(layer.bottoms, stated.bottoms, strict=True) if own is None
        )
        limit = f"The net gives {shapeless} no shape, and the one assumed does not fit ({reason})"
        raise NotComputed(limit, request.layer)
    raise with_assumptions(ComputeError(f"Layer {layer.name} cannot run: {reason}.", request.layer), assumed)


def with_assumptions(error: ComputeError, assumed: Sequence[str]) -> ComputeError:
    """Add the assumed shapes to an error, since one of them may be its cause."""
    remark = f" ({'; '.join(assumed[:3])})" if assumed else ""
    return ComputeError(f"{error}{remark}", error.layer)


def infer_on(request: Request, shapes: Sequence[Sizes]) -> LayerInference:
    snapshot = request.snapshot
    return infer(
        snapshot.layers[request.layer], tuple(shapes), snapshot.state.phase, lambda first, second: ""
    )


def bottom_shapes(request: Request) -> tuple[Snapshot, list[Sizes], list[str]]:
    """The shapes of the layer's bottoms at the requested batch and size, and notes on what was assumed."""
    snapshot, index, source = request.snapshot, request.layer, request.source
    layer, notes = snapshot.layers[index], []
    if snapshot.outcomes[index] is None and snapshot.other_phase and snapshot.other_phase.outcomes[index]:
        snapshot = snapshot.viewed(state=replace(snapshot.state, phase=snapshot.other_phase.state.phase))
        notes.append(f"in phase {snapshot.state.phase.name}, as the layer is excluded from the current phase")
    stated = outcome.bottoms if (outcome := snapshot.outcomes[index]) else (None,) * len(layer.bottoms)
    if outcome and None in map(known, stated):
        snapshot, _ = with_input_sizes(snapshot, index, batch=None, misfits=partial(count_misfits, request))
        outcome = snapshot.outcomes[index]
    shapes = _complete_shapes(layer, outcome.bottoms if outcome else stated)
    if (batched := _batched(request, shapes)) != shapes and not obstacle(layer, infer_on(request, batched)):
        shapes = batched
    if source.size:
        shapes = with_picture_size(shapes, source.size)
    notes += (
        assumed_shape_note(blob, shape)
        for blob, own, shape in zip(layer.bottoms, stated, shapes, strict=True)
        if known(own) is None
    )
    return snapshot, shapes, notes


def _complete_shapes(layer: Layer, bottoms: Sequence[Shape]) -> list[Sizes]:
    recurrent = layer.traits.takes_sequences
    shapes = [complete_shape((None,) * 3 if shape is None and recurrent else shape) for shape in bottoms]
    return [
        shape if own is not None else default_shape(layer, slot, shapes[0]) or shape
        for slot, (own, shape) in enumerate(zip(bottoms, shapes, strict=True))
    ]


def _batched(request: Request, shapes: list[Sizes]) -> list[Sizes]:
    if time_axis(request.snapshot) is not None or not shapes or len(shapes[0]) < 2:
        return shapes
    return [(request.source.batch, *shape[1:]) if shape[:1] == shapes[0][:1] else shape for shape in shapes]


def count_misfits(request: Request, snapshot: Snapshot) -> int:
    stored = request.weights.layers if request.weights else {}
    return sum(
        bool(shape_mismatch(stored[layer.name], outcome.weights, snapshot.dialect))
        for layer, outcome in zip(snapshot.layers, snapshot.outcomes, strict=True)
        if outcome and outcome.weights and layer.name in stored and not layer.traits.loads_any_size
    )
