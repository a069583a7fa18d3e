"""A string that is written in single quotes keeps them when it is changed."""

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from params.net.snapshot import Snapshot
from params.rewrites.fixing import with_certain_fixes
from params.rewrites.naming import rename_blob, rename_layer
from params.syntax.literals import in_quotes_of, read_string, spell_string

NET = """\
layer { name: 'in' type: 'Input' top: 'x' input_param { shape { dim: 1 dim: 4 } } }
layer {
  name: 'fc' type: 'InnerProduct' bottom: "x" top: 'fc'
  inner_product_param { num_output: 2 weight_filler { type: 'xavier' } }
}
layer { name: 'relu' type: 'ReLU' bottom: 'fc' top: 'out' }
"""


@pytest.mark.parametrize("value", ["", "plain", "it's", 'say "so"', "a\\", "\\'", '\\"', "a\nb"])
def test_any_text_reads_back(value):
    literal = in_quotes_of("'old'", spell_string(value))
    assert (literal[0], literal[-1], read_string(literal)) == ("'", "'", value)


def test_mycaffe_has_no_escapes():
    assert in_quotes_of("'old'", spell_string("C:\\data\\", mycaffe=True)) == "'C:\\data\\'"


def test_set(tmp_path):
    (path := tmp_path / "net").write_text(NET, newline="")
    result = CliRunner().invoke(
        netwright, ["set", str(path), "fc", "inner_product_param.weight_filler.type=msra"]
    )
    assert result.stdout == NET.replace("xavier", "msra")


def test_the_grid(user):
    user.open(NET).select_layer("relu").type_into("name", "act").type_into("type", "TanH")
    user.session.commit_requested.emit()
    assert user.text == NET.replace("relu", "act").replace("ReLU", "TanH")


def test_renaming():
    net = Snapshot.parse(NET)
    assert net.edited(rename_layer(net, 1, "ip", with_top=True).edits).text == NET.replace("fc", "ip")
    renamed = NET.replace("'x'", "'y'").replace('"x"', '"y"')
    assert net.edited(rename_blob(net, "x", "y").edits).text == renamed


@pytest.mark.parametrize(("right", "wrong"), [("ReLU", "Relu"), ("xavier", "Xavier")])
def test_fixes(right, wrong):
    assert with_certain_fixes(Snapshot.parse(NET.replace(right, wrong)))[0].text == NET


def test_the_fix_for_a_windows_path():
    text = "layer { name: 'd' type: 'Data' top: 'd' data_param { source: 'C:\\my\\db' batch_size: 1 } }"
    assert with_certain_fixes(Snapshot.parse(text))[0].text == text.replace("\\", "\\\\")


def test_writing_a_parameter():
    net = Snapshot.parse(NET)
    edits = net.layers[2].parameter.clone(name="act").write(net.node(2))
    assert net.edited(edits).text == NET.replace("relu", "act")
