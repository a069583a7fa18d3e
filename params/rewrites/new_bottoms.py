"""Choosing the bottoms of a new layer that needs more than it was given: the label, or a blob that fits."""

from collections.abc import Callable, Sequence
from itertools import islice

from params.net.inference import infer
from params.net.layer import Layer
from params.net.shapes import Shape, known
from params.net.snapshot import Snapshot
from params.rewrites.blob_users import last_writer, users_of
from params.rewrites.layer_editor import START
from params.schema.findings import Severity
from params.schema.layer_type import ONE, LayerType

_NEARBY_BLOBS = 40  # how far back to look for one that fits


def label_slot(kind: LayerType) -> int | None:
    """The bottom on which a type takes the label; None if it takes none."""
    if kind.is_loss or kind.is_metric or kind.records_bottoms or kind.takes_label:
        return kind.prediction_bottoms
    return None


def label_blobs(snapshot: Snapshot) -> list[str]:
    """The blobs that hold labels, in any phase and whatever their names, the likeliest first."""
    comparing = _layers_of_kind(snapshot, lambda kind: label_slot(kind) is not None)
    compared = [
        layer.bottoms[slot]
        for layer in comparing
        if (slot := label_slot(layer.traits)) is not None and slot < len(layer.bottoms)
    ]
    loaders = _layers_of_kind(snapshot, _loads_data)
    loaded = [top for layer in loaders if layer.traits.has_label_tops for top in layer.tops[1:]]
    inputs = list(dict.fromkeys(top for layer in loaders for top in layer.tops))
    named = [top for top in inputs if "label" in top.lower()]
    spare = [top for top in inputs[1:] if not _is_computed_on(snapshot, top)]
    # An autoencoder compares its result with its input, which is no label unless there is no other.
    targets = [blob for blob in compared if not _is_computed_on(snapshot, blob)]
    return list(dict.fromkeys([*targets, *loaded, *named, *spare, *compared]))


def _loads_data(kind: LayerType) -> bool:
    return kind.is_data and not kind.is_constant


def _layers_of_kind(snapshot: Snapshot, is_wanted: Callable[[LayerType], bool]) -> list[Layer]:
    return [snapshot.layers[index] for index in snapshot.contents.layer_index.of_kind(is_wanted)]


def _is_computed_on(snapshot: Snapshot, blob: str) -> bool:
    users = (snapshot.layers[index] for index in users_of(snapshot, blob))
    return any(
        blob in layer.bottoms[: label_slot(layer.traits)] and not layer.traits.discards_bottoms
        for layer in users
    )


def completed_bottoms(
    snapshot: Snapshot, draft: Layer, given: Sequence[str], after: int, label_limit: int
) -> list[str | None]:
    """`given`, followed by a blob for each other bottom of `draft`, or None where the net has none for it.

    `draft` is the new layer, which is to follow the layer `after`. It can move down to wait for a label,
    but only for one that is complete before the layer `label_limit`.
    """
    bottoms: list[str | None] = list(given)
    if len(bottoms) >= len(draft.bottoms):
        return bottoms
    labels = label_blobs(snapshot)
    ready = [blob for blob in labels if 0 <= last_writer(snapshot, blob) < label_limit]
    for slot in range(len(given), len(draft.bottoms)):
        is_label = slot == label_slot(draft.traits)
        candidates = ready if is_label else _nearby_blobs(snapshot, draft.traits, after, set(labels))
        unused = [blob for blob in candidates if blob not in bottoms]
        chosen = [_shape_after(snapshot, blob, after) if blob else None for blob in bottoms]
        fitting = (
            blob for blob in unused if _fits(snapshot, draft, [*chosen, _shape_after(snapshot, blob, after)])
        )
        # A label of the wrong shape is still the label, and the problem will say what to change.
        bottoms.append(next(fitting, unused[0] if is_label and unused else None))
    return bottoms


def label_shape(
    snapshot: Snapshot, draft: Layer, bottoms: Sequence[str], after: int
) -> tuple[int, ...] | None:
    """A shape of label that suits a layer with these bottoms before it. None if that cannot be told."""
    shapes = [_shape_after(snapshot, blob, after) for blob in bottoms]
    if not (scores := known(shapes[0])):
        return None
    usual = (scores[:1], scores[:1] + scores[2:], scores)  # one for each item, each pixel or each value
    return next((shape for shape in usual if _fits(snapshot, draft, [*shapes, shape])), None)


def _fits(snapshot: Snapshot, draft: Layer, shapes: Sequence[Shape]) -> bool:
    """Whether a layer accepts first bottoms of these shapes."""
    padded = (*shapes, *[None] * (len(draft.bottoms) - len(shapes)))
    findings = infer(draft, padded, snapshot.state.phase).findings
    return not any(finding.severity is Severity.ERROR for finding in findings)


def _shape_after(snapshot: Snapshot, blob: str, after: int) -> Shape:
    """A blob's shape once the layer `after` has run or, for a later blob, when it is first written."""
    shapes: list[Shape] = []
    for index in users_of(snapshot, blob):
        if index > after and shapes:
            break
        if outcome := snapshot.outcomes[index]:
            tops = zip(snapshot.layers[index].tops, outcome.tops, strict=False)
            shapes += (shape for top, shape in tops if top == blob)
    return shapes[-1] if shapes else None


def _nearby_blobs(snapshot: Snapshot, kind: LayerType, after: int, labels: set[str]) -> list[str]:
    """The blobs that a bottom other than the label might read, the likeliest first."""
    layers, of_kind = snapshot.layers, snapshot.contents.layer_index.of_kind
    loaders = (layers[index] for index in of_kind(_loads_data) if index <= after)
    inputs = list(dict.fromkeys(top for layer in loaders for top in layer.tops))
    if kind.takes_sequences:  # the flags that mark where sequences start
        recurrent = _layers_of_kind(snapshot, lambda other: other.takes_sequences)
        read = (blob for layer in recurrent for blob in layer.bottoms[1:])
        blobs = [*read, *(blob for blob in inputs[1:] if blob not in labels)]
    elif kind.shape_only_bottoms:
        blobs = inputs[:1]
    elif kind.bottoms[1] is None and kind.tops == ONE:  # it merges any number of equals, as in a shortcut
        earlier = (layers[index] for index in range(after, -1, -1) if not layers[index].traits.is_constant)
        tops = (top for layer in earlier for top in layer.tops[:1] if top not in labels)
        blobs = [blob for blob in islice(tops, _NEARBY_BLOBS) if known(_shape_after(snapshot, blob, after))]
    else:  # regions, indices or masks, which a shape alone does not identify
        blobs = [blob for blob in inputs[1:] if blob not in labels]
    return [blob for blob in dict.fromkeys(blobs) if START < last_writer(snapshot, blob) <= after]
