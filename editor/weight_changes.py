"""How the loaded weights follow an edit in the window, and the quick fixes that change them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from params.net.change import Rewrite
from params.net.checks.problems import Problem, fix_edits
from params.net.snapshot import Snapshot
from params.net.weight_operations import DropLayers, RenameLayer, WeightOperation, started_afresh
from params.schema.findings import Fix
from params.syntax.literals import read_string, shown

if TYPE_CHECKING:
    from compute.weights import Weights

MISFIT_CODE = "weight-shape"


class WeightsFix(Fix, frozen=True):
    """A quick fix that also changes the loaded weights, which only the window can do."""

    operations: tuple[WeightOperation, ...] = ()


def followed(net: Snapshot, rewrite: Rewrite, weights: Weights) -> Weights:
    """The weights for the result of a quick edit, such as a rename. Raises EditError."""
    from compute.porting.carrying import carry_weights
    from compute.porting.verifying import require_no_gap

    carried = carry_weights(net, rewrite, weights)
    for operation in rewrite.weight_operations:
        if isinstance(operation, RenameLayer) and operation.new not in carried.layers:
            carried = _without_dropping(carried, operation.new)
    carried = unless_equivalent(unless_equivalent(carried, weights.as_loaded or weights), weights)
    if len(carried.layers) < len(weights.layers):
        require_no_gap(net.apply(rewrite), carried)
    return carried


def _without_dropping(weights: Weights, name: str) -> Weights:
    """Give back what was dropped under `name`, for a layer that started afresh and takes that name again."""
    from compute.weights import apply_operations

    if weights.as_loaded is None or name not in started_afresh(weights.operations):
        return weights
    operations = list(weights.operations)
    for place, operation in reversed(list(enumerate(operations))):
        if isinstance(operation, DropLayers) and name in operation.names:
            operations[place] = DropLayers(tuple(each for each in operation.names if each != name))
            break
    return apply_operations(weights.as_loaded, operations)


def unless_equivalent(new: Weights, old: Weights) -> Weights:
    """`old` if only layers that learn nothing differ, so that renaming a ReLU leaves no weights to save."""
    learned_is_same = new.layers == old.layers and list(new.layers) == list(old.layers)
    format_is_same = (new.is_v1, new.net_settings) == (old.is_v1, old.net_settings)
    blocks_a_layer = not old.layers_without_blobs.isdisjoint(old.layers)
    return old if learned_is_same and format_is_same and not blocks_a_layer else new


def rename_misfits(title: str, net: Snapshot, misfits: Sequence[Problem]) -> Rewrite:
    """Apply the renaming fix of each of these problems, as for the class layers of a detector."""
    renamings = [(problem, fix) for problem in misfits if isinstance(fix := problem.fixes[0], WeightsFix)]
    edits = {edit for problem, fix in renamings for edit in fix_edits(net, problem, fix)}
    return Rewrite(
        title,
        sorted(edits, key=lambda edit: edit.start),
        weight_operations=tuple(operation for _, fix in renamings for operation in fix.operations),
    )


def with_weight_fixes(problem: Problem, net: Snapshot) -> Problem:
    """Where a problem's fix renames the layer, also offer to change the weights instead."""
    if problem.code not in (MISFIT_CODE, "no-weights") or problem.layer is None or not problem.fixes:
        return problem
    name, renaming = net.layers[problem.layer].name, problem.fixes[0]
    other_name = read_string(renaming.changes[0][1] or '""')
    fixes: tuple[Fix, ...]
    if problem.code == MISFIT_CODE:
        has_namesake = len(net.contents.layer_index.by_name[name]) > 1
        dropping = () if has_namesake else (DropLayers((name, other_name)),)
        fixes = (
            WeightsFix(renaming.title, changes=renaming.changes, operations=dropping),
            WeightsFix("Drop its trained weights", operations=(DropLayers((name,)),)),
        )
    else:
        title = f"Give it the weights of {shown(other_name)}"
        fixes = (renaming, WeightsFix(title, operations=(RenameLayer(other_name, name),)))
    return replace(problem, fixes=fixes)
