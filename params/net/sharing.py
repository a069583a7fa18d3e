"""Which layers use the same weights."""

from collections.abc import Sequence

from params.net.snapshot import Snapshot


def weight_sharers(snapshot: Snapshot, layers: Sequence[int], slot: int | None = None) -> list[int]:
    """The other layers of the same type that share a learned blob with any of these.

    They share it through the name of a `param` or, in another phase, through the layer's own name. With a
    `slot`, only the blob at that place counts.
    """
    specs = slice(None) if slot is None else slice(slot, slot + 1)
    blobs: set[tuple[str, str]] = set()
    names: set[tuple[str, str]] = set()
    for index in layers:
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
        blobs |= {(layer.type_name, spec.name) for spec in layer.parameter.param[specs] if spec.name}
        if layer.name and outcome and outcome.weights:
            names.add((layer.type_name, layer.name))
    if not blobs and not names:
        return []
    table = snapshot.contents.layer_index
    namesakes = (index for _, name in names for index in table.by_name.get(name, ()))
    candidates = {*namesakes, *(index for _, name in blobs for index in table.by_param[name])}
    return [
        index
        for index in sorted(candidates.difference(layers))
        if ((layer := snapshot.layers[index]).type_name, layer.name) in names
        or any((layer.type_name, spec.name) in blobs for spec in layer.parameter.param[specs])
    ]
