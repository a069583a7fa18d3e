"""BatchNorm layers that use the batch's statistics where they need the stored ones, or the reverse."""

from collections.abc import Container, Iterator

from params.net.checks.registry import LayerFinding, warning
from params.net.roles import Role, Start
from params.net.training import Training
from params.problem_codes import declare_codes
from params.schema.declarations.state import Phase
from params.schema.findings import Fix
from params.wording import listed

declare_codes(
    "Training",
    {
        "batch-statistics": "BatchNorm normalises by the batch where that gives a wrong result.",
        "unset-statistics": "BatchNorm uses stored statistics that nothing ever measures.",
    },
)
declare_codes("Weights", {"bad-statistics": "BatchNorm's stored statistics are ignored, or cannot be right."})

_KEY = "batch_norm_param.use_global_stats"


def uses_stored_statistics(role: Role, phase: Phase) -> bool:
    if role.use_global_stats is not None:
        return role.use_global_stats
    return (role.own_phase or phase) is not Phase.TRAIN


def statistics_findings(net: Training, loaded: Container[int] | None = None) -> Iterator[LayerFinding]:
    """`loaded` has the layers that a weights file covers. With None, the net may or may not get one."""
    if not net.any_role(lambda role: role.holds_statistics):
        return
    if net.trains:
        yield from _in_training(net, loaded)
    elif net.only_infers:
        yield from _in_inference(net, loaded or ())


def _measures(role: Role, phase: Phase) -> bool:
    return role.holds_statistics and not uses_stored_statistics(role, phase)


def _using_stored(net: Training, phase: Phase) -> list[int]:
    return net.layers_where(lambda role: role.holds_statistics and uses_stored_statistics(role, phase))


def _in_training(net: Training, loaded: Container[int] | None) -> Iterator[LayerFinding]:
    stored = _using_stored(net, Phase.TRAIN)
    if loaded is not None:
        unset = [index for index in stored if index not in loaded]
    else:
        unset = stored if stored and _can_start_from_scratch(net) else []
    if unset:
        condition = "Unless weights are loaded" if loaded is None else "With nothing loaded for them"
        message = (
            f"{condition}, the statistics of {_names(net, unset)} stay 0, since training is told to use "
            "them instead of measuring them. Values are then divided by √eps, and the loss explodes."
        )
        yield unset[0], warning("unset-statistics", message, _key(net, unset[0]), _follow_phase(net, unset))
    if single := net.layers_where(lambda role: role.sees_one_value and _measures(role, Phase.TRAIN)):
        message = (
            f"A batch gives {_names(net, single)} one value for each channel, which is its own mean, so in "
            "training the output and the gradient are always 0. Use a larger batch; iter_size does not help."
        )
        yield single[0], warning("batch-statistics", message, "bottom")
    if forgetful := net.layers_where(lambda role: role.forgets_statistics and _measures(role, Phase.TRAIN)):
        key = "batch_norm_param.moving_average_fraction"
        message = (
            f"With a moving_average_fraction of 0, the statistics stored for {_names(net, forgetful)} are "
            "those of the last batch alone, so the trained net depends on which batch that was."
        )
        fix = Fix("Use the default fraction", elsewhere=tuple((index, key, None) for index in forgetful))
        yield forgetful[0], warning("batch-statistics", message, key, fix)


def _in_inference(net: Training, loaded: Container[int]) -> Iterator[LayerFinding]:
    if measuring := net.layers_where(lambda role: _measures(role, Phase.TEST)):
        message = (
            f"Even in inference, the net normalises by its own batch in {_names(net, measuring)}, and not "
            "by the stored statistics. Each result depends on the rest of the batch, and each pass "
            "changes the stored statistics."
        )
        first, fix = measuring[0], _follow_phase(net, measuring)
        yield first, warning("batch-statistics", message, _key(net, first), fix)
    if not (net.has_phases and net.analysis.layer_index.of_kind(lambda kind: kind.is_loss)):
        return
    untrained = [i for i in _using_stored(net, Phase.TEST) if i not in loaded and _is_never_trained(net, i)]
    if untrained:
        message = (
            f"The statistics of {_names(net, untrained)} stay 0: a test net gets them by the layer's name, "
            "and no layer of that name is in phase TRAIN."
        )
        yield untrained[0], warning("unset-statistics", message, "name")


def _can_start_from_scratch(net: Training) -> bool:
    """Frozen layers and missing fillers show that the net is meant for loaded weights."""
    return not net.any_role(
        lambda role: (
            not role.is_known or role.weights is Start.ZERO or (role.weights and not role.weights_learn)
        )
    )


def _is_never_trained(net: Training, index: int) -> bool:
    layer = net.layers[index]
    rules = layer.parameter.include
    return (
        bool(rules)
        and all(rule.phase is Phase.TEST for rule in rules)
        and len(net.analysis.layer_index.by_name[layer.name]) == 1
    )


def _names(net: Training, indices: list[int]) -> str:
    return listed((net.layers[index].name for index in indices), 3)


def _key(net: Training, index: int) -> str:
    return "phase" if net.roles[index].use_global_stats is None else _KEY


def _follow_phase(net: Training, indices: list[int]) -> Fix:
    changes = tuple((index, _key(net, index), None) for index in indices)
    return Fix("Let the net's phase choose the statistics", elsewhere=changes)
