"""The Changes pane compares after every edit, so it meets nets in the middle of a change."""

import pytest

from params.net.diff.comparison import Comparison
from params.net.snapshot import Snapshot
from params.rewrites.reverting import revert

NET = """name: "tiny"
layer { name: "data" type: "Input" top: "data" top: "other" input_param { shape { dim: [1, 3, 8, 8] } } }
layer { name: "relu" type: "ReLU" bottom: "data" top: "data" }
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { %s } }
layer { name: "fc" type: "InnerProduct" bottom: "pool" top: "fc" inner_product_param { %s } }
"""
POOLING, PRODUCT = "kernel_size: 2 pool: AVE", 'num_output: 2 bias_term: false weight_filler { type: "msra" }'
WHOLE = NET % (POOLING, PRODUCT)


def compared(text):
    return Comparison(Snapshot.parse(WHOLE), Snapshot.parse(text))


@pytest.mark.parametrize(
    ("value", "field"),
    [("AVE", "pooling_param.pool"), ('"msra"', "inner_product_param.weight_filler.type")],
)
def test_a_value_that_is_not_typed_yet_is_one_change(value, field):
    (change,) = compared(WHOLE.replace(value, ""))
    assert (change.field, change.new) == (field, "(no value)")


def test_another_bottom_for_an_in_place_layer_is_no_change_of_its_top():
    comparison = compared(WHOLE.replace('"ReLU" bottom: "data"', '"ReLU" bottom: "other"'))
    (change,) = comparison
    assert (change.field, change.old, change.new) == ("bottom", "data", "other")
    assert comparison.new.apply(revert(comparison, change)).text == WHOLE
