"""Work in place that destroys values which a backward pass, another reader or the next pass needs."""

from collections.abc import Iterator

from msgspec.structs import replace

from params.net.checks.registry import LayerFinding, warning
from params.net.layer import Format
from params.net.roles import Role, Start, needs_top
from params.net.training import Training
from params.net.wiring import Port
from params.problem_codes import declare_codes
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix
from params.syntax.literals import spell_string

declare_codes(
    "Training",
    {
        "overwritten-constant": "A layer works in place on values that are written only once.",
        "overwritten-input": "A layer works in place on memory that another layer reads under another name.",
        "wrong-gradient": "Work in place overwrites values that a backward pass needs.",
    },
)

_MAX_CHAIN = 50  # of layers on one piece of memory


def overwriting_findings(net: Training) -> Iterator[LayerFinding]:
    if not net.under_loss and not net.any_role(lambda role: role.shares_memory or role.constant_tops):
        return
    watched: set[int] = set()  # the layers whose tops hold values that something may need later
    spoilt: set[int] = set()  # each is reported once, with the first layer that harms it
    for index, (role, sources) in enumerate(zip(net.roles, net.wiring.sources, strict=True)):
        if role.overwrites:
            fault = None
            if sources and (source := sources[0]) and source[0] in watched:
                watched.add(index)
                fault = _harm_to_others(net, index, source, spoilt)
            if role.spoils_own_gradient and not fault and index in net.passing_gradients:
                spoilt.add(index)
                message = (
                    f"In place, {role.type_name} overwrites what its own backward pass needs, so the layers "
                    "before it get wrong gradients."
                )
                fault = warning("wrong-gradient", message, "top")
            if fault:
                yield index, replace(fault, fixes=tuple(_own_top_fixes(net, index)))
            if role.backward_reads_sign:
                watched.add(index)
        if role.backward_reads_top or role.shares_memory or role.constant_tops:
            watched.add(index)


def _harm_to_others(net: Training, index: int, source: Port, spoilt: set[int]) -> Finding | None:
    """A warning about the first other layer that suffers when this one overwrites its bottom."""
    role = net.roles[index]
    if role.only_in_training and (role.own_phase is Phase.TEST or (net.has_phases and net.only_infers)):
        return None
    chain = _earlier_holders(net, source)
    root, slot = chain[-1]
    if root not in spoilt and _changes_constant(net, role, net.roles[root].constant_tops[slot:][:1]):
        spoilt.add(root)
        when = "In training, each pass" if role.only_in_training else "Each pass"
        message = (
            f"{net.layers[root].name} does not refill its top, and {role.type_name} works on it in place. "
            f"{when} starts from the result of the last, so the values drift or grow."
        )
        return warning("overwritten-constant", message, "top")
    for holder, _ in chain:
        if holder not in spoilt and needs_top(net.roles[holder], role) and holder in net.passing_gradients:
            spoilt.add(holder)
            message = (
                f"In place, {role.type_name} overwrites the output of {net.roles[holder].type_name}, whose "
                "backward pass needs it, so the layers before get wrong gradients."
            )
            return warning("wrong-gradient", message, "top")
    if not any(net.roles[holder].shares_memory for holder, _ in chain):
        return None
    for reader in _other_readers(net, chain, index):
        other = net.roles[reader]
        shared = (
            f"{net.layers[index].bottoms[0]} is the same memory as the bottom of {net.layers[reader].name}"
        )
        if reader > index and not (role.only_in_training and net.only_infers):
            message = f"{shared}, which therefore reads this layer's result instead of its own input."
            return warning("overwritten-input", message, "top")
        needs_values = other.backward_reads_bottom or (other.backward_reads_sign and not role.keeps_sign)
        if needs_values and (reader in net.passing_gradients or (other.learns and reader in net.under_loss)):
            message = f"{shared}, whose backward pass needs it unchanged, so its gradients are wrong."
            return warning("wrong-gradient", message, "top")
    return None


def _earlier_holders(net: Training, port: Port) -> list[Port]:
    """The tops that are the same memory as this one, from it back to the one that first held it."""
    chain = [port]
    while len(chain) < _MAX_CHAIN:
        index, slot = chain[-1]
        passes_on = net.roles[index].shares_memory or (slot == 0 and net.layers[index].in_place)
        source = net.wiring.source(index)
        if not (passes_on and source):
            break
        chain.append(source)
    return chain


def _other_readers(net: Training, chain: list[Port], writer: int) -> Iterator[int]:
    """The layers off the chain that read the values in its memory, under any name."""
    on_chain = {writer, *(index for index, _ in chain)}
    ports = list(chain)
    for index, slot in chain:
        if net.roles[index].shares_memory:
            ports += [(index, other) for other in range(len(net.layers[index].tops)) if other != slot]
    for port in ports:
        for reader in net.analysis.later_users(port[0]):
            sources, layer = net.wiring.sources[reader] or (), net.layers[reader]
            if reader in on_chain or port not in sources or layer.traits.discards_bottoms:
                continue
            if net.roles[reader].shares_memory:
                ports += [(reader, slot) for slot in range(len(layer.tops))]
            elif net.roles[reader].is_known and sources.index(port) not in layer.traits.shape_only_bottoms:
                yield reader


def _changes_constant(net: Training, writer: Role, constant: tuple[Start | None, ...]) -> bool:
    if not any(constant) or writer.rectifies:  # rectifying twice is the same as once
        return False
    # Deploy nets declare an input as zeros, which the caller fills before each pass.
    return constant != (Start.ZERO,) or (net.trains and not writer.keeps_zero)


def _own_top_fixes(net: Training, index: int) -> list[Fix]:
    """Rename the blob from this layer's top on. That cannot be done for a layer that is in one phase only."""
    layer, by_blob = net.layers[index], net.analysis.layer_index.by_blob
    if layer.parameter.include or layer.parameter.exclude or layer.format is Format.V0:
        return []
    blob, name = layer.tops[0], layer.name or layer.tops[0]
    while name in by_blob:
        name += "_out"
    literal = spell_string(name, layer.schema.dialect is Dialect.MYCAFFE)
    renames = []
    for user in (user for user in by_blob[blob] if user > index):
        later = net.layers[user]
        if blob not in later.bottoms:
            break
        for key, blobs in (("bottom", later.bottoms), ("top", later.tops)):
            renames += [(user, f"{key}[{slot}]", literal) for slot, each in enumerate(blobs) if each == blob]
    return [Fix("Give it a top of its own", changes=(("top[0]", literal),), elsewhere=tuple(renames))]
