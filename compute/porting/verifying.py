"""A rewrite of a net and its weights, checked so that the pair is fit to be written."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np

from compute.porting.carrying import carry_weights, loaded_blobs
from compute.weights import Weights, load_weights, save_pair, weight_problems
from compute.weights.matching import owned_slots
from compute.weights.stored import Progress
from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.net.weight_operations import (
    FoldInto,
    FoldToScale,
    RenameLayer,
    ReshapeBlobs,
    RewriteCount,
    WeightOperation,
    started_afresh,
)
from params.rewrites.arguments import takes_net
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.syntax.literals import shown
from params.syntax.patch import EditError
from params.wording import counted, listed


@dataclass(frozen=True)
class Model:
    """A net with the weights that go with it, as `rewrite_model` returns them."""

    net: Snapshot
    weights: Weights
    notes: tuple[str, ...]  # about the weights; those about the text are the rewrite's
    difference: float | None  # the largest found; 0 where no value changed; None if nothing could run

    def save(self, net_path: Path | str, weights_path: Path | str, progress: Progress | None = None) -> None:
        """Write both files. If either cannot be written, neither is replaced. Raises FileError."""
        save_pair(self.net, net_path, self.weights, weights_path, progress)


@takes_net
def rewrite_model(
    net: Snapshot,
    rewrite: Rewrite,
    weights: Weights | PathLike[str] | str,
    *,
    cancelled: Callable[[], bool] | None = None,
) -> Model:
    """Apply a rewrite to a net and to its weights, and check that the result loads and computes the same.

    Where values change, both versions are run. Elsewhere each layer must get the very values that it had.
    Raises EditError if the weights do not fit, FileError, or Cancelled once `cancelled` returns true.
    """
    if not isinstance(weights, Weights):
        weights = load_weights(Path(weights))
    result, new_weights = net.apply(rewrite), carry_weights(net, rewrite, weights)
    done = new_weights.operations[len(weights.operations) :]
    _require_fit(result, new_weights)
    require_no_gap(result, new_weights)
    missing = _without_weights(result, new_weights, done)
    notes = [f"{weights.source} holds nothing for {listed(missing)}."] if missing else []
    notes += _notes(weights, new_weights, done)
    folds = [operation for operation in done if isinstance(operation, FoldInto | FoldToScale)]
    is_translated = bool(rewrite.edits) and result.dialect is not net.dialect
    if not (folds or is_translated or _reinterprets(done)):
        _require_same_values(net, weights, result, new_weights, done)
        return Model(result, new_weights, tuple(notes), 0)
    if missing and not folds:  # each dialect would fill those layers differently
        return Model(result, new_weights, (*notes, "The two versions were therefore not compared."), None)
    from compute.porting.measuring import Version, measure  # loads the kernels' compiler

    _require_fit(net, weights)
    largest, note = measure(Version(net, weights), Version(result, new_weights), folds, cancelled)
    return Model(result, new_weights, (*notes, note), largest)


def _reinterprets(operations: tuple[WeightOperation, ...]) -> bool:
    return any(isinstance(operation, ReshapeBlobs | RewriteCount) for operation in operations)


def _require_fit(net: Snapshot, weights: Weights) -> None:
    errors = [problem for problem in weight_problems(net, weights) if problem.severity is Severity.ERROR]
    if errors:
        others = f" The same goes for {counted(len(errors) - 1, 'more layer')}." if len(errors) > 1 else ""
        raise EditError(errors[0].message + others)


def require_no_gap(net: Snapshot, weights: Weights) -> None:
    """MyCaffe takes stored blobs in order, so after a layer without any, each would get another's."""
    if net.dialect is not Dialect.MYCAFFE:
        return
    names = [net.layers[index].name for index, slots in owned_slots(net).items() if slots]
    for name, following in pairwise(names):
        if name not in weights.layers and following in weights.layers:
            raise EditError(
                f"MyCaffe loads weights by their order, so without any for {shown(name)}, "
                f"it would take those of {shown(following)}."
            )


def _without_weights(net: Snapshot, weights: Weights, done: tuple[WeightOperation, ...]) -> list[str]:
    """The layers that learn and get nothing. Raises EditError if that is all of them."""
    afresh, loaded = started_afresh(done), loaded_blobs(net, weights)
    learning = [
        layer.name
        for layer, outcome in zip(net.layers, net.outcomes, strict=True)
        if outcome and outcome.weights and not layer.parameter.blobs and layer.name not in afresh
    ]
    missing = [name for name in learning if name not in loaded]
    if missing and missing == learning:
        raise EditError(f"{weights.source} belongs to another net: it holds nothing for {listed(missing)}.")
    return missing


def _notes(old: Weights, new: Weights, done: tuple[WeightOperation, ...]) -> list[str]:
    notes = []
    renamed = {operation.old for operation in done if isinstance(operation, RenameLayer)}
    folded = {step.layer for fold in done if isinstance(fold, FoldInto | FoldToScale) for step in fold.steps}
    gone = old.layers.keys() - new.layers.keys() - renamed - folded
    if gone:
        notes.append(f"Dropped the weights of {listed(name for name in old.layers if name in gone)}.")
    if old.is_v1 and not new.is_v1:
        notes.append("Upgraded the weights to the modern format.")
    elif new.is_v1:
        notes.append("The weights stay in the old format, which converters reject. Upgrade rewrites them.")
    return notes


def _require_same_values(
    net: Snapshot, weights: Weights, result: Snapshot, new_weights: Weights, done: tuple[WeightOperation, ...]
) -> None:
    renames = {operation.old: operation.new for operation in done if isinstance(operation, RenameLayer)}
    afresh = started_afresh(done)
    names = {result.layers[index].name for index in result.wiring.active}
    loaded = loaded_blobs(result, new_weights)
    for old_name, blobs in loaded_blobs(net, weights).items():
        name = renames.get(old_name, old_name)
        if name not in names or name in afresh:
            continue
        now = loaded.get(name, ())
        if len(now) != len(blobs) or not all(
            new is old or np.array_equal(new.values, old.values, equal_nan=True)
            for new, old in zip(now, blobs, strict=True)
        ):
            raise EditError(f"{shown(name)} would not get the weights that it has now.")
