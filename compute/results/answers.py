"""Which layers give a net's answer. It imports no NumPy."""

from params.net.layer import Layer
from params.net.snapshot import Snapshot


def gives_answer(snapshot: Snapshot, index: int) -> bool:
    """Whether a layer computes something that nothing reads, apart from losses and metrics."""
    layer = snapshot.layers[index]
    if not layer.bottoms or not layer.tops or _only_judges(layer):
        return False
    return all(_only_judges(snapshot.layers[reader]) for reader, _ in snapshot.wiring.readers.get(index, ()))


def answer_layer(snapshot: Snapshot) -> int | None:
    """The last layer that gives an answer."""
    return next((index for index in reversed(snapshot.wiring.active) if gives_answer(snapshot, index)), None)


def _only_judges(layer: Layer) -> bool:
    traits = layer.traits
    return traits.is_loss or traits.is_metric or traits.discards_bottoms or traits.is_data
