"""The small files of forks in `tests/data/cases`, through the command line."""

import json

import pytest

from tests.editor.test_fork_safety import CASES, call

C3D_PROTO = """
syntax = "proto2";
message NetParameter { repeated LayerParameter layer = 100; }
message VideoDataParameter {
  optional string source = 1; optional uint32 batch_size = 4; optional uint32 new_length = 5;
  optional uint32 new_height = 9; optional uint32 new_width = 10;
}
message LayerParameter {
  optional string name = 1; optional string type = 2; repeated string top = 4;
  optional VideoDataParameter video_data_param = 200;
}
"""
OLDEST_PROTO = """
syntax = "proto2";
message NetParameter { repeated LayerParameter layers = 2;
  repeated string input = 3; repeated int32 input_dim = 4; }
message LayerParameter {
  enum LayerType { NONE = 0; RELU = 18; POOLING3D = 31; }
  repeated string bottom = 2; repeated string top = 3; optional string name = 4; optional LayerType type = 5;
}
"""


def case(name):
    return CASES / f"{name}.prototxt"


def reported(path, *options, severity="error"):
    (report,) = json.loads(call("check", path, "--json", *options).stdout)
    return [problem["message"] for problem in report["problems"] if problem["severity"] == severity]


@pytest.mark.parametrize(
    "name", ["train_only", "interp_two_bottoms", "segnet_bn", "yolo_reorg", "ssd_keep_count"]
)
def test_there_is_no_error(name):
    assert reported(case(name)) == []


def test_a_chosen_phase_stands():
    assert "only in phase TRAIN" in reported(case("train_only"), "--phase", "TEST")[0]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("ssd_classes_train", (), "conf needs num_output 32 for 8 classes"),
        ("segnet_unpool", (), "up2's upsample_h and upsample_w must be 15 and 15"),
        ("digits_filled", ("--stage", "deploy"), "Stage deploy has no input"),
        ("block_in_block", (), "it belongs in the layer"),
        ("template", (), "${CLASSES} is an unfilled placeholder"),
    ],
)
def test_one_error_names_the_cause(name, options, words):
    (message,) = reported(case(name), *options)
    assert words in message
    assert not any(word in message for word in ("round", "fork", "Choose a stage"))


def test_a_forks_names_are_said_to_be_its_own():
    messages = reported(case("deeplab_data"))
    assert len(messages) == 2
    assert all("DeepLab" in message and "Did you mean" not in message for message in messages)


@pytest.mark.parametrize(
    ("name", "last"),
    [
        ("intel_engine", "1×4×3×3"),
        ("segnet_bn", "1×2×3×3"),
        ("yolo_reorg", "1×4×4×4"),
        ("interp_two_bottoms", "1×3×8×8"),
    ],
)
def test_all_shapes_are_known_and_it_runs(name, last):
    summary = call("summary", case(name)).stdout
    assert last in summary and "?" not in summary.replace("≥", "?").split("Total")[-1]
    ran = call("run", case(name))
    assert ran.exit_code == 0 and last in ran.stdout


def test_tensorrts_second_top_is_a_note():
    assert any("TensorRT" in note for note in reported(case("ssd_keep_count"), severity="note"))
    assert "keep_count" in call("run", case("ssd_keep_count")).stdout


def test_a_forks_own_setting_stands_in_for_a_stock_one(tmp_path):
    (proto := tmp_path / "caffe.proto").write_text(C3D_PROTO)
    assert reported(case("c3d_video"), "--proto", proto) == []


def test_a_proto_from_before_modern_layers_loads(tmp_path):
    (proto := tmp_path / "caffe.proto").write_text(OLDEST_PROTO)
    (net := tmp_path / "net.prototxt").write_text(
        'input: "x" input_dim: [1, 2, 3, 4]\n'
        'layers { name: "r" type: RELU bottom: "x" top: "r" }\n'
        'layers { name: "p" type: POOLING3D bottom: "r" top: "p" }\n'
    )
    assert reported(net, "--proto", proto) == []
    assert call("summary", net, "--proto", proto).stdout.count("1×2×3×4") >= 2


def test_check_names_the_proto_above_a_forks_file(tmp_path):
    (proto := tmp_path / "src/caffe/proto/caffe.proto").parent.mkdir(parents=True)
    proto.write_text(C3D_PROTO)
    (net := tmp_path / "net.prototxt").write_bytes(case("c3d_video").read_bytes())
    assert f"--proto {proto}" in call("check", net).stderr
    assert call("check", net, "--proto", proto).stderr == ""


def test_upgrade_works_out_the_offset_of_fcns_crop(tmp_path):
    (net := tmp_path / "net.prototxt").write_text(
        'input: "x" input_dim: [1, 1, 64, 64]\n'
        'layers { name: "c" type: CONVOLUTION bottom: "x" top: "c"\n'
        "  convolution_param { num_output: 1 kernel_size: 3 pad: 100 } }\n"
        'layers { name: "p" type: POOLING bottom: "c" top: "p"\n'
        "  pooling_param { kernel_size: 32 stride: 32 } }\n"
        'layers { name: "f" type: CONVOLUTION bottom: "p" top: "f"\n'
        "  convolution_param { num_output: 1 kernel_size: 7 } }\n"
        'layers { name: "u" type: DECONVOLUTION bottom: "f" top: "u"\n'
        "  convolution_param { num_output: 1 kernel_size: 64 stride: 32 } }\n"
        'layers { name: "score" type: CROP bottom: "u" bottom: "x" top: "score" }\n'
    )
    upgraded = call("upgrade", net).stdout
    assert 'type: "Crop"' in upgraded
    assert "crop_param { axis: 2 offset: 19 }" in " ".join(upgraded.split())  # as in the published FCN-32s
