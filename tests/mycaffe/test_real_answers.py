"""Verdicts and shapes held against those of a real MyCaffe. docs/accuracy.md explains the exceptions."""

import json

import pytest

from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from tests.params.net.support import errors
from tests.shared import CORPUS, DATA, SHARED, needs_shared

# By line from 0: MyCaffe builds these random nets, and must throw in their first pass.
FAIL_IN_FIRST_PASS = {
    **dict.fromkeys((153, 259, 412, 439), "A bilinear filler needs a square blob"),
    **dict.fromkeys((296, 325, 357, 428, 431), "EuclideanLoss takes at most 4 axes"),
    584: "HingeLoss takes at most 4 axes",
}
# Only data can tell one of their tops' sizes, and MyCaffe has a placeholder there until its first pass.
SIZED_BY_DATA = ("AnnotatedData", "DetectionOutput", "DetectionEvaluate")


def answers(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


RANDOM, TYPES = (answers(DATA / "mycaffe" / f"{name}.jsonl") for name in ("random", "types"))
OWN_NETS = answers(SHARED / "expected" / "mycaffe" / "corpus.jsonl")


def filled_in(shapes, real):
    return [
        tuple(size or known for size, known in zip(shape, other, strict=True))
        for shape, other in zip(shapes, real, strict=True)
    ]


def assert_same_shapes(net, answer):
    assert not errors(net)
    layers = [pair for pair in zip(net.layers, net.outcomes, strict=True) if pair[0].entry and pair[1]]
    for (layer, outcome), real in zip(layers, answer["layers"], strict=True):
        tops, weights = list(outcome.tops), list(outcome.weights)
        real_tops = [tuple(shape) for shape in real["tops"][: len(tops)]]
        real_weights = [tuple(shape) for shape in real.get("params", weights)]
        if layer.type_name == "Decode":  # it shapes its top in the first pass
            real_tops = [(outcome.bottoms[0][0], None, 1, 1)]
        elif layer.type_name in SIZED_BY_DATA or (layer.type_name, len(layer.bottoms)) == ("InnerProduct", 2):
            tops, weights = filled_in(tops, real_tops), filled_in(weights, real_weights)
        assert (layer.name, tops, weights) == (real["name"], real_tops, real_weights)


@pytest.mark.parametrize("line", range(len(RANDOM)))
def test_a_random_net(line):
    answer = RANDOM[line]
    net = Snapshot.parse(answer["net"], "mycaffe")
    if line in FAIL_IN_FIRST_PASS:
        assert FAIL_IN_FIRST_PASS[line] in errors(net)[0].message
    elif answer["builds"]:
        assert_same_shapes(net, answer)
    else:
        assert errors(net)
        # The net's own checks, and those of a recurrent layer's inner net, name another layer.
        if f'"{answer.get("layer")}"' in answer["net"] and not answer["thrown_in"].endswith("Net.Init"):
            assert answer["layer"] in [net.layers[problem.layer].name for problem in errors(net)]


@pytest.mark.parametrize("line", range(len(TYPES)))
def test_a_new_layer_of_each_type(line):
    assert_same_shapes(Snapshot.parse(TYPES[line]["net"], "mycaffe"), TYPES[line])


@needs_shared
@pytest.mark.parametrize("answer", OWN_NETS, ids=lambda answer: f"{answer['file']}-{answer['phase']}")
def test_its_own_nets(answer):
    state = State(Phase[answer["phase"]], 0, tuple(answer["stages"]))
    given = {blob: tuple(shape) for blob, shape in answer["given"].items()}
    assert_same_shapes(Snapshot.open(CORPUS / answer["file"], "mycaffe", state, given), answer)
