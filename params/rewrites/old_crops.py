"""FCN's old CROP layer lined its bottoms up by itself. A modern Crop must be given the offset."""

from collections.abc import Sequence
from fractions import Fraction

from params.net.geometry import Axis, convolution_axes, pool_geometry
from params.net.layer import Format, Layer
from params.net.snapshot import Snapshot
from params.net.wiring import Wiring
from params.rewrites.porting.old_layers import word_of
from params.schema.declarations.state import Phase
from params.syntax.batch_editor import BatchEditor
from params.syntax.patch import EditError
from params.syntax.style import NewEntry

# Along one axis of a blob: how far apart its cells lie in the net's input, and the first one's centre.
Placement = tuple[Fraction, Fraction]
_AS_INPUT = [(Fraction(1), Fraction(0))] * 2


def add_crop_offsets(editor: BatchEditor, snapshot: Snapshot, notes: list[str]) -> None:
    """Give each V1 CROP the offset that it used. Raises EditError where its bottoms cannot be lined up."""
    crops = {
        index
        for index, layer in enumerate(snapshot.layers)
        if layer.format is Format.V1 and word_of(snapshot.node(index), "type") == "CROP"
    }
    offsets: dict[int, list[int]] = {}
    for phase in (Phase.TRAIN, Phase.TEST) if crops else ():
        offsets |= _offsets(snapshot.layers, snapshot.viewed(phase=phase).wiring, crops)
    for index, (rows, columns) in sorted(offsets.items()):
        values = [str(offset) for offset in dict.fromkeys((rows, columns))]
        settings = NewEntry("axis", "2"), *(NewEntry("offset", value) for value in values)
        editor.add(snapshot.node(index), NewEntry("crop_param", settings))
        name = snapshot.layers[index].name
        notes.append(f"{name} now has the offset {' and '.join(values)}, which FCN's CROP found by itself.")


def _offsets(layers: Sequence[Layer], wiring: Wiring, crops: set[int]) -> dict[int, list[int]]:
    placements: dict[int, list[Placement]] = {}
    offsets = {}
    for index in wiring.active:
        layer = layers[index]
        bottoms = [placements[port[0]] if port else _AS_INPUT for port in wiring.sources[index] or ()]
        if index in crops and len(bottoms) == 2:
            offsets[index] = [_offset(layer, *pair) for pair in zip(*bottoms, strict=True)]
            placements[index] = bottoms[1]
        else:
            placements[index] = _after(layer, bottoms[0]) if bottoms else _AS_INPUT
    return offsets


def _offset(layer: Layer, cropped: Placement, reference: Placement) -> int:
    offset = (reference[1] - cropped[1]) / cropped[0]
    if cropped[0] != reference[0] or offset < 0 or offset.denominator != 1:
        raise EditError(f"The CROP layer {layer.name} has no offset: its bottoms' cells do not line up.")
    return int(offset)


def _after(layer: Layer, bottom: list[Placement]) -> list[Placement]:
    """Where a layer's top lies. Only a sliding window moves it."""
    convolution, pooling = layer.parameter.convolution_param, layer.parameter.pooling_param
    windows: Sequence[Axis]
    if convolution:
        windows = convolution_axes(convolution, 2)
    elif pooling and not pooling.global_pooling:
        geometry = pool_geometry(pooling, 0, 0)
        windows = geometry.rows, geometry.columns
    else:
        return bottom
    top = []
    for (step, start), window in zip(bottom, windows, strict=True):
        if window.stride < 1:
            raise EditError(f"Give {layer.name} a stride of at least 1 first.")
        centre = Fraction(window.extent - 1, 2) - window.pad
        if layer.traits.is_transposed:
            top.append((step / window.stride, start - centre * step / window.stride))
        else:
            top.append((step * window.stride, start + centre * step))
    return top
