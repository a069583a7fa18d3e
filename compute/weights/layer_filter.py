"""Finding the layers that a check of the weights must visit, at a cost that follows the edit, not the net."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from compute.weights.stored import StoredBlob, Weights
from params.net.alignment import aligned
from params.net.analysis import Analysis
from params.net.layer import Layer
from params.net.layer_index import changed_indices
from params.net.shape_context import LayerInference

LayerTest = Callable[[Layer, LayerInference | None, Weights], bool]


class _Result(NamedTuple):
    """It holds the weights' tables, since the weights themselves would keep their own key alive."""

    analysis: Analysis
    stored: Mapping[str, tuple[StoredBlob, ...]]
    without_blobs: frozenset[str]
    found: list[int]


class LayerFilter:
    """Gives the indices of the layers that pass a test, and tests again only those that have changed.

    The test may depend on a layer, on its shapes and on what is stored under its name, but on nothing else.
    """

    def __init__(self, test: LayerTest) -> None:
        self._test = test
        self._last: WeakKeyDictionary[Weights, _Result] = WeakKeyDictionary()  # by the weights as loaded

    def __call__(self, analysis: Analysis, weights: Weights) -> list[int]:
        key = weights.as_loaded or weights
        last = self._last.get(key)
        due = _due(last, analysis, weights) if last else range(len(analysis.layers))
        found = [i for i in due if self._test(analysis.layers[i], analysis.outcomes[i], weights)]
        self._last[key] = _Result(analysis, weights.layers, weights.layers_without_blobs, found)
        return list(found)


def _due(last: _Result, analysis: Analysis, weights: Weights) -> Iterable[int]:
    """The layers that passed last time, and those for which anything has changed since."""
    alignment = aligned(last.analysis.contents, analysis.contents)
    resized = changed_indices(alignment.carried(last.analysis.outcomes), analysis.outcomes) or ()
    due = {*alignment.moved(last.found), *alignment.added, *resized}
    if weights.layers is not last.stored or weights.layers_without_blobs is not last.without_blobs:
        names = {name for name, _ in weights.layers.items() ^ last.stored.items()}
        for name in names | (weights.layers_without_blobs ^ last.without_blobs):
            due.update(analysis.layer_index.by_name.get(name, ()))
    return sorted(due)
