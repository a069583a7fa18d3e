"""A layer from the palette brings none of the mistakes of training with it."""

import pytest

from params.net.snapshot import Snapshot
from params.problem_codes import CODES
from params.rewrites.adding import add_after, add_on_edge
from tests.params.net.test_mistakes import chain


@pytest.mark.parametrize("steps", ["norm! scale! relu! dropout!", "sigmoid!", "tanh flatten", "elu! relu!"])
def test_no_new_layer_brings_a_mistake(steps):
    net = Snapshot.parse(chain(steps), "caffe-forks")
    found = []
    for kind in net.schema.layer_types.values():
        for index in range(2, len(net.layers) - 2):
            rewrites = [add_after(net, kind, index)]
            if kind.is_activation:
                rewrites.append(add_on_edge(net, kind, (index + 1, 0)))
            for problem in (problem for rewrite in rewrites for problem in net.apply(rewrite).problems):
                if CODES[problem.code].topic == "Training" or problem.code == "top-written-twice":
                    found.append((kind.name, index, problem.message))
    assert found == []


def test_a_new_layer_still_works_in_place_where_that_is_safe():
    net = Snapshot.parse(chain("relu!"))
    types = net.schema.layer_types
    assert net.apply(add_after(net, types["Dropout"], 3)).layers[4].in_place
    assert not net.apply(add_after(net, types["BatchNorm"], 3)).layers[4].in_place
