"""The phase in which to judge a file when none is chosen."""

from msgspec.structs import replace

from params.net.parsed_net import ParsedNet
from params.net.state import State
from params.schema.declarations.state import Phase


def default_phase(net: ParsedNet, state: State) -> Phase:
    """TEST, unless the file is a net only in TRAIN: there it has a data layer, and in TEST none instead."""
    test = replace(state, phase=Phase.TEST, stages=net.own_stages + state.stages)
    train = replace(test, phase=Phase.TRAIN)
    with_rules = (net.layers[index].parameter for index in net.layer_index.with_rules)
    sources = [layer for layer in with_rules if not layer.bottom]
    if any(test.admits(layer) and not train.admits(layer) for layer in sources):
        return Phase.TEST
    for blob in (
        top for layer in sources if train.admits(layer) and not test.admits(layer) for top in layer.top
    ):
        users = [net.layers[index].parameter for index in net.layer_index.by_blob[blob]]
        first = next(filter(test.admits, users), None)
        if first is not None and blob in first.bottom:
            return Phase.TRAIN
    is_empty = bool(sources) and not any(test.admits(layer.parameter) for layer in net.layers)
    return Phase.TRAIN if is_empty and any(map(train.admits, sources)) else Phase.TEST
