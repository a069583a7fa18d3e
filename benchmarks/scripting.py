"""The Python API's features, on nets that are already open unless the row is about opening."""

from collections.abc import Callable, Iterator
from pathlib import Path

import netwright
from benchmarks import growth
from benchmarks.samples import Sample
from benchmarks.timing import timed
from params.schema.reading import clear_block_cache

_TURNS = 2


def _checked(path: Path) -> netwright.Snapshot:
    clear_block_cache()
    net = netwright.open(path)
    len(net.problems)
    return net


def _tasks(sample: Sample) -> Iterator[tuple[str, Callable[[], object]]]:
    """A change is timed until it is applied and the result is checked."""
    net, training, changed = _checked(sample.net), _checked(sample.training), _checked(sample.changed)
    weights, out = netwright.load_weights(sample.weights), sample.net.with_name("out")

    def applied(start: netwright.Snapshot, change: Callable[..., netwright.Rewrite], *more: object) -> object:
        return start.apply(change(start, *more)).problems

    yield "Open and check", lambda: _checked(sample.net)
    yield "Open and check a training net", lambda: _checked(sample.training)
    yield "Open and check a fork's net", lambda: _checked(sample.fork)
    yield "Add a layer", lambda: applied(net, netwright.add_layer, "LRN", "res50a")
    yield "Add a layer to a training net", lambda: applied(training, netwright.add_layer, "LRN", "res50a")
    slope = {"relu_param.negative_slope": 0.1}
    yield "Set a field of every ReLU", lambda: applied(net, netwright.set_fields, "type:ReLU", slope)
    yield "Freeze every layer", lambda: applied(training, netwright.freeze, "*")
    yield "Diff", lambda: list(netwright.diff(net, changed))
    yield "Load weights", lambda: netwright.load_weights(sample.weights)
    yield "Save weights", lambda: netwright.save_weights(weights, out.with_suffix(".caffemodel"))
    yield (
        "Rename with weights",
        lambda: netwright.rewrite_model(net, netwright.rename_layer(net, "res50a", "renamed"), weights),
    )
    yield "Fold with weights", lambda: netwright.rewrite_model(net, netwright.fold(net), weights)


def run(small: Sample, large: Sample) -> None:
    growth.print_head("In Python")
    for (title, on_small), (_, on_large) in zip(_tasks(small), _tasks(large), strict=True):
        growth.print_row(title, *(min(timed(task)() for _ in range(_TURNS)) for task in (on_small, on_large)))
