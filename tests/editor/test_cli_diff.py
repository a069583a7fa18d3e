import json
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from compute.weights import save_weights
from compute.weights.distance import blob_changes
from editor.cli import netwright
from params.net.diff.comparison import Comparison
from params.net.snapshot import Snapshot
from tests.compute.nets import input_layer, layer, stored
from tests.shared import ROOT

NET = input_layer("x", 1, 2) + "".join(
    layer("InnerProduct", name, "x", "inner_product_param { num_output: 1 }") for name in "abc"
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_text(NET)


def diff(text, *options):
    Path("new").write_bytes(text.encode())
    return CliRunner().invoke(netwright, ["diff", "old", "new", *options], catch_exceptions=False)


def test_the_same_meaning_prints_nothing():
    result = diff("\ufeff# note\r\n" + NET.replace("\n", "\r\n"))
    assert (result.exit_code, result.stdout) == (0, "")


def test_a_difference_ends_with_status_one():
    result = diff(NET.replace("num_output: 1", "num_output: 5", 1), "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout) == [
        {"change": "changed", "layer": "a", "field": "inner_product_param.num_output", "old": 1, "new": 5}
    ]


@pytest.mark.parametrize(("text", "cause"), [(NET[:-3], "line 4"), ("base_lr: 1", "solver")])
def test_what_cannot_be_compared_ends_with_status_two(text, cause):
    result = diff(text)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_git_can_give_no_file():
    result = CliRunner().invoke(netwright, ["diff", os.devnull, "old"])
    assert (result.exit_code, "4 layers added" in result.stdout) == (1, True)


def test_weights_are_ranked_through_a_rename(tmp_path):
    save_weights(stored(a=[[[3, 4]], [1]], b=[[[3, 4]], [1]], c=[[[1, 1]], [1]]), tmp_path / "1.caffemodel")
    save_weights(stored(a=[[[3, 3]], [1]], z=[[[0, 4]], [1]], c=[[[1, 1]], [1]]), tmp_path / "2.caffemodel")
    renamed = NET.replace('"b"', '"z"')
    records = json.loads(diff(renamed, "--weights", "1.caffemodel", "2.caffemodel", "--json").stdout)
    assert [(r["layer"], r["field"], r.get("distance")) for r in records] == [
        ("z", None, None),
        ("z", "blobs[0]", pytest.approx(0.6)),
        ("a", "blobs[0]", pytest.approx(0.2)),
    ]
    assert "z blobs[0]: moved by 60%" in diff(renamed, "--weights", "1.caffemodel", "2.caffemodel").stdout
    assert diff(NET, "--weights", "1.caffemodel", "1.caffemodel").exit_code == 0
    assert diff(NET, "--weights", "1.caffemodel", "missing").exit_code == 2


def test_a_new_shape_or_a_new_nan_ranks_first():
    net = Snapshot.parse(NET)
    old = stored(a=[[[1, 2]]], b=[[[1, np.nan]]], c=[[[1, 2]]])
    new = stored(a=[[[1, 2]], [0]], b=[[[2, np.nan]]], c=[[[np.nan, 2]]])
    assert [(c.layer, str(c)) for c in blob_changes(Comparison(net, net), old, new)] == [
        ("a", "none → 1"),
        ("c", "differs in NaN or infinity"),
        ("b", "moved by 50%"),
    ]


def test_weights_of_another_net_do_not_pass_for_the_same(tmp_path):
    save_weights(stored(other=[[[1]]]), tmp_path / "1.caffemodel")
    save_weights(stored(other=[[[2]]]), tmp_path / "2.caffemodel")
    result = diff(NET, "--weights", "1.caffemodel", "2.caffemodel")
    assert (result.exit_code, "1.caffemodel holds nothing" in result.stderr) == (2, True)


@pytest.mark.parametrize("new", ["new.caffemodel", "NEW.CAFFEMODEL"])
def test_two_caffemodels_are_compared_without_their_prototxt(new):
    source = ROOT / "resources" / "examples" / "shapes.caffemodel"
    renaming = ["rename", str(source.with_name("shapes_train.prototxt")), "scores", "logits", "-o", "net"]
    CliRunner().invoke(netwright, [*renaming, "--weights", str(source), "--weights-out", new])
    assert CliRunner().invoke(netwright, ["diff", str(source), str(source)]).exit_code == 0
    result = CliRunner().invoke(netwright, ["diff", str(source), new])
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "renamed  scores → logits")
