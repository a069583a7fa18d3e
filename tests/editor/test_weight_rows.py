"""The grid's rows about a layer's trained weights."""

import numpy as np
import pytest

from compute.weights import StoredBlob, Weights
from compute.weights.summaries import Filters, summarize

NET = """
layer { name: "in" type: "Input" top: "x" input_param { shape { dim: 1 dim: %d } } }
layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc" inner_product_param { num_output: 4 } }
"""


@pytest.mark.parametrize("inputs", [3, 100_000], ids=["small", "large"])
def test_the_grid_shows_shape_range_nan_and_dead_filters(user, inputs):
    values = np.ones((4, inputs), np.float32)
    values[0, :3], values[2] = (-2.5, np.nan, np.inf), 1e-9
    blobs = StoredBlob(values), StoredBlob(np.zeros(4, np.float32))
    user.open(NET % inputs).select_layer("fc").session.set_weights(Weights({"fc": blobs}))

    def rows():
        return [(row.label, row.text) for row in user.row("Trained weights").children]

    assert (rows()[0][1] == "…") == (inputs > 3)
    user.qtbot.waitUntil(lambda: rows()[0][1] != "…")
    assert rows() == [
        (f"[0] 4×{inputs}", "-2.5 to 1"),
        ("[1] 4", "all 0"),
        ("NaN", "1 value"),
        ("infinite", "1 value"),
        ("dead filters", "1 of 4"),
    ]


@pytest.mark.parametrize(
    ("shape", "zeroed", "filters", "dead"),
    [
        ((4, 2, 3, 3), np.s_[1], Filters(4), (1,)),
        ((1, 1, 4, 5), np.s_[:, :, 2], Filters(4), (2,)),
        ((5, 4), np.s_[:, 3], Filters(4, "last"), (3,)),
        ((6, 2, 3, 3), np.s_[3:, 0], Filters(4, "second", 2), (2,)),
        ((4, 2, 3, 3), np.s_[1], Filters(8), ()),
    ],
    ids=["convolution", "old matrix", "transposed", "grouped deconvolution", "misfit"],
)
def test_a_filter_is_found_in_each_layout(shape, zeroed, filters, dead):
    values = np.ones(shape, np.float32)
    values[zeroed] = 0
    assert summarize(values, filters).dead_filters == dead
