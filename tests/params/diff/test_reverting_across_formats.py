"""Reverting gives the other file's meaning, though the two are written in different formats or dialects."""

import pytest

from params.net.diff.comparison import Comparison
from params.net.snapshot import Snapshot
from params.rewrites.reverting import revert
from params.syntax.patch import EditError
from tests.params.diff.test_comparison import DATA, conv, layer, listing

OLD_DATA = 'layers { name: "d" type: DATA top: "data" data_param { source: "db" batch_size: 1 %s } }'
OLD_LAYER = 'layers { name: "x" type: %s bottom: "data" top: "x" %s }'
OLD_KERNEL = "convolution_param { num_output: 4 kernel_size: %d }"
ONE_INPUT = 'input: "data" input_dim: [1, 3, 9, 9]\n'


def reverted_one_by_one(old, new):
    assert Comparison(old, new)
    for _ in range(8):
        if comparison := Comparison(old, new):
            new = new.apply(revert(comparison, comparison.changes[0]))
    return new


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (OLD_DATA % "scale: 0.5", OLD_DATA % "scale: 2"),
        (ONE_INPUT + OLD_LAYER % ("RELU", ""), ONE_INPUT + OLD_LAYER % ("TANH", "")),
        (ONE_INPUT + OLD_LAYER % ("CONVOLUTION", OLD_KERNEL % 5), ONE_INPUT + conv()),
        (ONE_INPUT + conv(), 'input: "data" input_shape { dim: [1, 3, 9] }\n' + conv()),
        (ONE_INPUT + conv(), ONE_INPUT + 'input: "more" input_dim: [1, 1, 2, 2]\n' + conv()),
        (DATA + layer("BatchNorm"), DATA + layer("ReLU")),
    ],
)
def test_each_file_is_brought_to_the_other(first, second):
    nets = Snapshot.parse(first), Snapshot.parse(second)
    for old, new in (nets, nets[::-1]):
        reverted = reverted_one_by_one(old, new)
        assert listing(Comparison(old, reverted)) == []
        assert {each.code for each in reverted.problems} == {each.code for each in old.problems}


def test_a_default_of_the_other_dialect_is_written_out():
    old = Snapshot.parse(DATA + layer("LRN"))
    for first, second in ((old, old.viewed(dialect="mycaffe")), (old.viewed(dialect="mycaffe"), old)):
        assert listing(Comparison(first, reverted_one_by_one(first, second))) == []


def test_a_type_that_the_old_format_lacks_is_refused():
    old, new = ONE_INPUT + layer("ELU"), ONE_INPUT + OLD_LAYER % ("RELU", "")
    comparison = Comparison(Snapshot.parse(old), Snapshot.parse(new))
    with pytest.raises(EditError, match="Upgrade"):
        revert(comparison, comparison.changes[0])
