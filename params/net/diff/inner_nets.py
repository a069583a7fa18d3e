"""The nets that a solver holds in its own text, such as its `net_param`."""

from msgspec import Struct

from params.net.snapshot import Snapshot
from params.schema.declarations.net import NetParameter
from params.schema.schema import FileKind


class InnerNet(Struct, frozen=True):
    net: Snapshot
    start: int  # where the net's text begins in the solver's


def inner_nets(solver: Snapshot) -> dict[str, InnerNet]:
    """Each net by its path, such as `net_param` or `test_net_param[0]`."""
    if solver.kind is not FileKind.SOLVER:
        return {}
    nets = {}
    for field in solver.message(None).fields:
        if not (field.nested and field.message.cls is NetParameter):
            continue
        for at, node in enumerate(solver.node(None).values(field.key)):
            if node.entry.is_block:
                path = f"{field.key}[{at}]" if field.repeated or at else field.key
                text = node.value_text[1:-1]
                nets[path] = InnerNet(Snapshot.parse(text, solver.schema), node.value_start + 1)
    return nets
