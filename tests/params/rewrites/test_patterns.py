import pytest
from click.testing import CliRunner

from editor.cli import netwright
from params.net.patterns import search_layers
from params.net.snapshot import Snapshot
from params.rewrites.arguments import find_layers
from params.rewrites.values import set_fields
from params.syntax.patch import EditError

NET = Snapshot.parse("""input: "x" input_dim: [1, 1, 2, 2]
layer { name: "relu1" type: "ReLU" bottom: "x" top: "x" }
layer { name: "relu[1]" type: "PReLU" bottom: "x" top: "x" }
layer { name: "Act/2" type: "ReLU" bottom: "x" top: "x" include { phase: TRAIN } }
""")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("relu*", [1, 2]),
        ("relu?", [1]),
        ("relu[1]", [2]),
        ("relu[0-9]", [1]),
        ("*", [1, 2, 3]),
        ("type:ReLU", [1, 3]),
        ("type:relu", [1, 3]),
        ("type:*ReLU", [1, 2, 3]),
        (["Act*", "relu1"], [1, 3]),
    ],
)
def test_patterns(pattern, expected):
    assert find_layers(NET, pattern) == expected


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("conv*", r"No layer matches conv\*\.$"), ("act*", "named Act/2"), ("type:RelUU", "mean type:ReLU")],
)
def test_no_match_is_an_error(pattern, message):
    with pytest.raises(EditError, match=message):
        set_fields(NET, pattern, {"relu_param.negative_slope": 0.1})


@pytest.mark.parametrize(
    ("text", "expected"), [("RELU", [1, 2, 3]), ("act*", [3]), ("type:pr", [2]), ("u[", [2]), ("z*", [])]
)
def test_a_search_is_more_lenient(text, expected):
    assert search_layers(NET, text) == expected


@pytest.mark.parametrize(("options", "changed"), [([], [1, 3]), (["--phase", "TEST"], [1])])
def test_set_changes_every_match(tmp_path, options, changed):
    NET.save(path := tmp_path / "net.prototxt")
    arguments = ["set", str(path), "type:ReLU", "relu_param.negative_slope=0.1", "-o", str(path), *options]
    assert CliRunner().invoke(netwright, arguments).exit_code == 0
    assert [i for i, layer in enumerate(Snapshot.open(path).layers) if layer.parameter.relu_param] == changed


@pytest.mark.parametrize(
    ("path", "changed"),
    [
        ("convolution_param.pad", [0, 2]),
        ("param[0].lr_mult", [0, 2]),
        ("param[1].lr_mult", [0]),
        ("loss_weight", [0, 1, 2]),
    ],
)
def test_matches_that_have_no_use_for_a_field_are_passed_over(path, changed):
    net = Snapshot.parse("""
layer { name: "conv1" type: "Convolution" bottom: "x" top: "a" param { }
  convolution_param { num_output: 1 kernel_size: 1 } }
layer { name: "conv1/relu" type: "ReLU" bottom: "a" top: "a" }
layer { name: "conv2" type: "Convolution" bottom: "a" top: "b"
  convolution_param { num_output: 1 kernel_size: 1 bias_term: false } }""")
    rewrite = set_fields(net, "conv*", {path: 2})
    after = net.apply(rewrite)
    assert [at for at in range(3) if after.node(at).text != net.node(at).text] == changed
    assert ("conv1/relu" in "".join(rewrite.notes)) is (1 not in changed)
