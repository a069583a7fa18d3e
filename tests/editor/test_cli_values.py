"""netwright get, set, draw, --help and --version."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from netwright import __version__
from tests.shared import CORPUS, CORPUS_FILES, ROOT, needs_shared

NET = (
    b'# \xb2\xe2\xca\xd4\r\ninput: "data"\r\ninput_dim: 1\r\ninput_dim: 3\r\ninput_dim: 9\r\ninput_dim: 9\r\n'
    b'layer {\r\n\tname: "p"\r\n\ttype: "Pooling"\r\n\tbottom: "data"\r\n\ttop: "p"\r\n'
    b"\tpooling_param { kernel_size: 0x3 stride:  2 }\r\n}\r\n"
    b'layer { name: "n" type: "LRN" bottom: "p" top: "n" include { phase: TRAIN } }\r\n'
    b'layer { name: "n" type: "LRN" bottom: "p" top: "n" include { phase: TEST } lrn_param { k: 3 } }'
)


@pytest.fixture
def net(tmp_path):
    (path := tmp_path / "my net é.prototxt").write_bytes(NET)
    return path


def call(*words):
    return CliRunner().invoke(netwright, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("p pooling_param.kernel_size", "3"),
        ("p pooling_param.pad", "0"),
        ("p pooling_param.pool", "MAX"),
        ("p pooling_param.global_pooling", "false"),
        ("@0 type", "Pooling"),
        ("@1 lrn_param.alpha", "1"),
        ("@1 lrn_param.alpha --dialect mycaffe", "0.0001"),
        ("@1 convolution_param.weight_filler.type --dialect mycaffe", "xavier"),
        ("n lrn_param.k --phase TEST", "3"),
        (". input_dim[2]", "9"),
        (". input_dim", "1\n3\n9\n9"),
    ],
)
def test_get(net, words, printed):
    assert call("get", net, *words.split()).stdout == printed + "\n"


@pytest.mark.parametrize(
    ("words", "old", "new"),
    [
        ("p pooling_param.stride=3", b"stride:  2", b"stride:  3"),
        ("p pooling_param.pool=ave", b"stride:  2", b"stride:  2 pool: AVE"),
        ("p pooling_param.pad=01 --unset pooling_param.stride", b"stride:  2", b"pad: 1"),
        ("@2 lrn_param.k=1e-4", b"k: 3", b"k: 1e-4"),
        ('p top=["a,b"]', b'top: "p"\r', b'top: "a,b"\r'),
        (". --unset input_dim[0] --unset input_dim[1]", b"input_dim: 1\r\ninput_dim: 3\r\n", b""),
        ("p name=a\\b", b'name: "p"', b'name: "a\\\\b"'),
        (". input_dim[3]=12", b"9\r\nlayer", b"12\r\nlayer"),
        (". input_dim=[1,3,9,7]", b"9\r\nlayer", b"7\r\nlayer"),
        (
            "p bias_param.filler.value=2",
            b"2 }\r\n",
            b"2 }\r\n\tbias_param {\r\n\t\tfiller {\r\n"
            b'\t\t\ttype: "constant"\r\n\t\t\tvalue: 2\r\n\t\t}\r\n\t}\r\n',
        ),
    ],
)
def test_set_prints_the_exact_bytes(net, words, old, new):
    assert call("set", net, *words.split()).stdout_bytes == NET.replace(old, new)
    assert net.read_bytes() == NET


def test_set_writes_where_it_is_told(net, tmp_path):
    changed = NET.replace(b"stride:  2", b"stride:  3")
    assert (
        b"+\tpooling_param { kernel_size: 0x3 stride:  3 }"
        in call("set", net, "p", "pooling_param.stride=3", "--diff").stdout_bytes
    )
    call("set", net, "p", "pooling_param.stride=3", "-o", tmp_path / "out")
    assert ((tmp_path / "out").read_bytes(), net.read_bytes()) == (changed, NET)
    call("set", net, "p", "pooling_param.stride=3", "--in-place")
    assert net.read_bytes() == changed


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("p pooling_param.stride=0", 1, "≥ 1"),
        ("p pooling_param.stride=2.5", 1, "whole number"),
        ("@1 lrn_param.alpha=0,5", 1, "decimal comma"),
        ("p pooling_param.strid=2", 1, "Did you mean stride"),
        ("p --unset pooling_param.strid", 1, "Did you mean stride"),
        ("p pooling_param.stride[1]=2", 1, "one value"),
        ("p pooling_param.pad=1 pooling_param.pool=AVG", 1, "MAX, AVE"),
        ("n lrn_param.k=1", 1, "2 layers are named n"),
        ("q name=x", 1, "no layer named q"),
        ("@3 name=x", 1, "no layer @3"),
        (". input_dim=5", 1, "4 values"),
        (". input_dim=[1,3,,4]", 1, "needs a value"),
        ("input name=z", 1, "top-level fields"),
        ("@1 lrn_param.alpha=1e400", 1, "too large"),
        ("p stride", 2, "PATH=VALUE"),
        ("p a..b=1", 2, "not a field path"),
    ],
)
def test_a_bad_change_is_refused_and_nothing_is_written(net, words, status, reason):
    result = call("set", net, *words.split(), "--in-place")
    assert (result.exit_code, net.read_bytes()) == (status, NET)
    assert reason in result.stderr


def test_set_tells_of_an_error_that_it_causes(net):
    result = call("set", net, "p", "pooling_param.pad=3")
    assert result.exit_code == 0
    assert "must be smaller than the kernel" in result.stderr


@pytest.mark.parametrize(
    ("kind", "settings", "path", "printed"),
    [
        ("SigmoidCrossEntropyLoss", "", "loss_param.normalization", "BATCH_SIZE"),
        ("SoftmaxWithLoss", "", "loss_param.normalization", "VALID"),
        ("SoftmaxWithLoss", "loss_param { normalize: false }", "loss_param.normalization", "BATCH_SIZE"),
        ("Concat", "concat_param { concat_dim: 2 }", "concat_param.axis", "2"),
        ("Slice", "slice_param { slice_dim: 3 }", "slice_param.axis", "3"),
        ("Pooling", "pooling_param { stride_h: 2 stride_w: 2 }", "pooling_param.stride", "2"),
        ("Pooling", "pooling_param { kernel_h: 2 kernel_w: 3 }", "pooling_param.kernel_size", "2\n3"),
        ("Convolution", "convolution_param { pad: 1 pad: 4 }", "convolution_param.pad_w", "4"),
        ("BatchNorm", "phase: TRAIN", "batch_norm_param.use_global_stats", "false"),
        ("InnerProduct", "inner_product_param { num_output: 2 }", "param[1].lr_mult", "1"),
    ],
)
def test_get_follows_what_decides_an_unset_field(net, kind, settings, path, printed):
    net.write_bytes(NET + f' layer {{ name: "x" type: "{kind}" bottom: "p" top: "x" {settings} }}'.encode())
    assert call("get", net, "x", path).stdout == printed + "\n"


def test_get_follows_the_old_solver_type(net):
    net.write_text("base_lr: 0.1 solver_type: ADAM")
    assert call("get", net, ".", "type").stdout == "Adam\n"


def test_a_whole_block_is_set_around_its_comments(net):
    text = 'layer {{\n  name: "p"\n  pooling_param {{\n    kernel_size: 2  # keep\n    {}\n  }}\n}}\n'
    net.write_text(text.format("pad: 1"), newline="")
    assert call("set", net, "p", "pooling_param=kernel_size: 2 stride: 3").stdout == text.format("stride: 3")


def test_a_v0_layer_is_given_no_field_that_caffe_would_drop(net):
    net.write_text('layers { layer { name: "c" type: "conv" kernelsize: 3 } }')
    assert "kernelsize: 5" in call("set", net, "c", "convolution_param.kernel_size=5").stdout
    assert "Upgrade the net" in call("set", net, "c", "convolution_param.dilation=2").stderr


def test_set_tells_when_the_last_sign_of_mycaffe_goes(net):
    net.write_text('layer {\n name: "p"\n pooling_param {\n reshape_algorithm: ONNX\n }\n}\n', newline="")
    assert "--dialect mycaffe" in call("set", net, "p", "--unset", "pooling_param.reshape_algorithm").stderr
    assert "--dialect mycaffe" not in call("set", net, "p", "name=q").stderr


def test_a_mistyped_command_is_not_taken_for_a_file():
    assert "Did you mean check?" in call("chek", "net.prototxt").stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_a_failure(net, tmp_path, unbuffered):
    resource = pytest.importorskip("resource")
    with (tmp_path / "out").open("wb") as out:
        result = subprocess.run(
            [sys.executable, "-B", "-m", "editor", "set", net, ".", "name=x"],
            stdout=out,
            stderr=subprocess.PIPE,
            cwd=ROOT,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            check=False,
        )
    assert (result.returncode, result.stderr) == (
        1,
        b"Error: The output cannot be written: File too large.\n",
    )


def test_help_and_version():
    assert call("--version").stdout == f"netwright {__version__}\n"
    for command in netwright.list_commands(None):
        assert f"\n  {command} " in call("--help").stdout
        assert call(command, "--help").exit_code == 0


def run_without_display(*words, **environment):
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    return subprocess.run(
        [sys.executable, "-m", "editor", *map(str, words)],
        env=kept | environment,
        cwd=ROOT,
        capture_output=True,
        timeout=60,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_editor_says_so(net):
    result = run_without_display(net)
    assert result.returncode == 1
    assert b"needs a display" in result.stderr


def test_any_locale_gives_the_same_bytes(net):
    result = run_without_display(
        "set", net, "p", "pooling_param.stride=2", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert result.stdout == NET


def test_drawing_needs_no_display_and_keeps_text_as_text(net, tmp_path):
    net.write_bytes(NET.replace(b'name: "p"', b'name: "<b>&\\001"'))
    assert run_without_display("draw", net, "-o", tmp_path / "g.svg").returncode == 0
    words = list(ElementTree.parse(tmp_path / "g.svg").getroot().itertext())
    assert {"<b>&\\x01", "MAX 3×3 / 2", "1×3×4×4"} <= set(words)


@pytest.mark.parametrize(("name", "magic"), [("g.png", b"\x89PNG"), ("g.PDF", b"%PDF")])
def test_draw_formats(qapp, net, tmp_path, name, magic):
    assert call("draw", net, "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / name).read_bytes().startswith(magic)
    assert call("draw", net, "-o", tmp_path / "g.bmp").exit_code == 2


@needs_shared
def test_every_corpus_file_is_saved_byte_for_byte(tmp_path):
    from params.net.snapshot import Snapshot

    for row in CORPUS_FILES:
        Snapshot.open(CORPUS / row["file"]).save(tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == (CORPUS / row["file"]).read_bytes(), row["file"]
