"""Fillers from which a net cannot learn, or which make all of a layer's channels equal."""

from bisect import bisect_left
from collections.abc import Container, Iterator

from params.net.checks.registry import LayerFinding, warning
from params.net.layer import Format
from params.net.roles import Role, Start
from params.net.shape_context import ShapeContext, layer_check
from params.net.training import Training
from params.problem_codes import declare_codes
from params.schema.findings import Fix
from params.syntax.paths import FieldPath
from params.wording import listed

declare_codes(
    "Training",
    {
        "equal-channels": "Constant fillers make all of a layer's channels learn the same.",
        "mixed-channels": "A bilinear filler adds channels together, because the layer has too few groups.",
        "zero-weights": "Weights start at zero and stay there, so no gradient passes them.",
    },
)

_MAX_ROUNDS = 10


def initial_weight_findings(net: Training, loaded: Container[int] | None = None) -> Iterator[LayerFinding]:
    """`loaded` has the layers that a weights file covers. With None, the net may or may not get one."""
    if not net.trains:
        return
    starts = _constant_starts(net, loaded or ())
    if not starts or (loaded is None and net.expects_weights):
        return
    condition = "Unless weights are loaded" if loaded is None else "With nothing loaded for them"
    stuck = _stuck_at_zero(net, starts, loaded or ())
    equal = [index for index in sorted(starts.keys() - set(stuck)) if _stays_symmetric(net, index, starts)]
    if stuck:
        learning = (i for i in net.under_loss if net.roles[i].weights and net.roles[i].is_projection)
        if set(stuck).issuperset(learning):
            result = "so the net never learns anything from its input"
        else:
            result = "so no data and no gradient pass through"
        names = listed(net.layers[index].name for index in stuck)
        message = f"{condition}, the weights of {names} start at 0 and stay there, {result}."
        fixes = _fixes(net, stuck + equal)
        yield stuck[0], warning("zero-weights", message, _filler_path(net, stuck[0]), *fixes)
    elif equal:
        names = listed(net.layers[index].name for index in equal)
        message = (
            f"{condition}, all channels of {names} start equal and get equal gradients, "
            "so they learn no more than one channel would."
        )
        yield equal[0], warning("equal-channels", message, _filler_path(net, equal[0]), *_fixes(net, equal))


def _constant_starts(net: Training, loaded: Container[int]) -> dict[int, Start]:
    """The layers whose weights all start with one value. Shared weights are filled by their first layer."""
    owners: dict[str, int] = {}
    starts: dict[int, Start] = {}
    for index in net.layers_where(_may_start_constant):
        role = net.roles[index]
        owner = owners.setdefault(role.shared_name, index) if role.shared_name else index
        start = net.roles[owner].weights
        if start is None or start is Start.VARIED or owner in loaded or index in loaded:
            continue
        if role.is_projection or start is Start.ZERO:
            starts[index] = start
    return starts


def _may_start_constant(role: Role) -> bool:
    if role.weights is None:
        return False
    is_constant_projection = role.is_projection and role.weights is not Start.VARIED
    return is_constant_projection or role.weights is Start.ZERO or bool(role.shared_name)


def _stuck_at_zero(net: Training, starts: dict[int, Start], loaded: Container[int]) -> list[int]:
    """Follow zeros forward and gradients backward, until no more weights or biases get away from zero."""
    roles = net.roles
    zero = {index for index, start in starts.items() if start is Start.ZERO and index in net.under_loss}
    if not zero:
        return []
    later = net.wiring.active[bisect_left(net.wiring.active, min(zero)) :]  # zeros spread only downwards
    no_biases = (None, Start.ZERO)
    unbiased = {index for index in later if roles[index].biases in no_biases and index not in loaded}
    for _ in range(_MAX_ROUNDS):
        before = len(zero), len(unbiased)
        silent, unfed = _follow_zeros(net, later, zero, unbiased)
        reached = set(net.losses)
        for index in reversed(later):
            if index not in reached:
                continue
            role = roles[index]
            if role.biases_learn:
                unbiased.discard(index)
            if index in zero and role.weights_learn and index not in unfed:
                zero.remove(index)
                if role.shared_name:
                    zero -= {other for other in zero if roles[other].shared_name == role.shared_name}
            if index in zero or (role.is_flat_at_zero and index in silent):
                continue
            sources = list(net.gradient_sources(index))
            if role.multiplies_bottoms:
                factors = [(slot, port) for slot, port in enumerate(net.wiring.sources[index] or ()) if port]
                zeros = {slot for slot, port in factors if port[0] in silent}
                sources = [(slot, source) for slot, source in sources if not zeros - {slot}]
            reached.update(source for _, source in sources)
        if not zero or before == (len(zero), len(unbiased)):
            return sorted(zero)
    return []


def _follow_zeros(
    net: Training, layers: list[int], zero: set[int], unbiased: set[int]
) -> tuple[set[int], set[int]]:
    """The layers whose tops are all zeros, and those whose bottoms are."""
    silent: set[int] = set()
    unfed: set[int] = set()
    roles, all_sources = net.roles, net.wiring.sources
    for index in layers:
        role, sources = roles[index], all_sources[index]
        if not sources or not (first := sources[0]):
            continue
        # A recurrent layer's second bottom only marks the sequences.
        if len(sources) == 1 or (role.weights and not net.layers[index].traits.bottom_per_top):
            is_unfed = first[0] in silent
        else:
            inputs = [port is not None and port[0] in silent for port in sources]
            is_unfed = any(inputs) if role.multiplies_bottoms else all(inputs)
        if is_unfed:
            unfed.add(index)
        keeps_zero = role.keeps_zero or role.weights or role.multiplies_bottoms
        gives_zeros = index in unbiased and (index in zero or (keeps_zero and is_unfed))
        cuts_off_all = role.rectifies and first[0] in zero and roles[first[0]].biases is Start.NEGATIVE
        if gives_zeros or cuts_off_all:
            silent.add(index)
    return silent, unfed


def _stays_symmetric(net: Training, index: int, starts: dict[int, Start]) -> bool:
    """Whether nothing tells a layer's channels apart: neither its biases nor the layers that read them."""
    role = net.roles[index]
    if not (role.has_many_outputs and role.weights_learn and index in net.under_loss):
        return False
    if role.biases is Start.VARIED:
        return False
    waiting, seen = [index], {index}
    for layer in waiting:
        for reader in net.analysis.later_users(layer):
            if reader in seen or layer not in net.wiring.parents(reader):
                continue
            seen.add(reader)
            other = net.roles[reader]
            if other.treats_channels_alike and not other.is_loss:
                waiting.append(reader)
            elif not (other.is_projection and reader in starts):
                return False
    return not role.is_loss


def _filler_path(net: Training, index: int) -> FieldPath | str:
    """A V0 layer keeps its filler elsewhere, so there the warning is about the whole layer."""
    return () if net.layers[index].format is Format.V0 else net.roles[index].weight_filler


def _fixes(net: Training, indices: list[int]) -> list[Fix]:
    if any(net.layers[index].format is Format.V0 for index in indices):
        return []
    changes: list[tuple[int, str, str | None]] = []
    filler: dict[str, str | None]
    for index in indices:
        role = net.roles[index]
        if not role.is_projection:
            filler = {"type": '"constant"', "value": "1"}
        elif role.weights_learn:
            filler = {"type": '"xavier"', "value": None, "sparse": None}
        elif role.upsamples_each_channel:
            filler = {"type": '"bilinear"', "value": None, "sparse": None}
        else:
            return []  # frozen random weights are hardly what was meant
        changes += [(index, f"{role.weight_filler}.{key}", literal) for key, literal in filler.items()]
    return [Fix("Set fillers that let the net learn", elsewhere=tuple(changes))]


@layer_check
def bilinear_without_groups(context: ShapeContext) -> None:
    """The filler gives every pair of channels the same kernel. Learned weights can move away from that."""
    parameter = context.layer.parameter
    settings = parameter.convolution_param
    if not (settings and settings.weight_filler and settings.weight_filler.type == "bilinear"):
        return
    bottom = context.bottoms[0] if context.bottoms else None
    if not (context.weights and bottom and len(bottom) == 4) or context.errors or parameter.blobs:
        return
    inputs, outputs, groups = bottom[1], settings.num_output or 0, settings.group
    if outputs <= groups or inputs == groups:
        return
    is_frozen = bool(parameter.param) and parameter.param[0].lr_mult == 0
    channels = "all output channels" if groups == 1 else "the output channels of each group"
    message = (
        f"With a bilinear filler and group: {groups}, {channels} {'are' if is_frozen else 'start'} equal: "
        "each is the sum of the input channels. To resize each channel by itself, give it a group of its own."
    )
    fixes = []
    if inputs in (None, outputs):
        fixes.append(context.fix(f"Set group to {outputs}", {"convolution_param.group": outputs}))
    context.warn("mixed-channels", message, "convolution_param.weight_filler", *fixes)
