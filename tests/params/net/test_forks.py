"""What a fork's names spoil, how their problems are merged, and the remedies for sizes that do not fit."""

import pytest

from params.net.checks.repeats import grouped
from params.net.costs import parameter_count
from params.net.snapshot import Snapshot
from params.rewrites.fixing import with_certain_fixes
from params.schema import proto
from params.schema.declarations.state import Phase
from tests.params.net.support import DATA, conv, errors, layer, pool, source, with_fix
from tests.shared import DATA as FILES

EIGHT = source("data", 1, 4, 8, 8)


def last_tops(text, **options):
    return Snapshot.parse(text, **options).outcomes[-1].tops


def test_an_unknown_name_is_one_problem_whose_fix_reaches_every_use():
    net = Snapshot.parse(DATA + "".join(layer("ReLU", "colour: 1", tops=f"r{n}") for n in range(30)))
    (problem,) = net.problems
    assert problem.message.endswith("It is used 30 times.")
    assert len(net.problems_by_layer) == 30
    assert with_fix(net, problem, problem.fixes[-1]).problems == []


def test_a_repeated_typo_is_fixed_everywhere():
    net = Snapshot.parse(DATA + "".join(pool("kernel_size: 2 strde: 2", tops=f"p{n}") for n in range(3)))
    assert with_certain_fixes(net)[0].text == net.text.replace("strde", "stride")


def test_other_repeats_are_grouped_for_reading():
    net = Snapshot.parse(
        DATA + "".join(layer("LRN", "lrn_param { local_size: 4 }", tops=top) for top in "ab")
    )
    (group,) = grouped(errors(net))
    assert len(errors(net)) == 2
    assert errors(with_fix(net, group, group.fixes[0])) == []


def test_an_unknown_type_in_place_keeps_the_shape():
    assert last_tops(DATA + layer("Sparkle", tops="data") + conv()) == ((2, 4, 7, 5),)
    assert last_tops(DATA + layer("Sparkle")) == (None,)


def test_a_forks_key_spoils_only_the_sizes_that_it_changes():
    assert last_tops(DATA + conv("num_output: 4 kernel_size: 3 relu: true")) == ((2, 4, 7, 5),)
    assert last_tops(DATA + conv("num_output: 4 kernel_size: 3 hole: 2")) == ((2, 4, None, None),)
    assert last_tops(DATA + conv("num_output: 4 kernel_size: 3 kernel_depth: 3")) == (None,)


def test_a_blob_that_no_layer_writes_can_be_given_a_size():
    assert last_tops(conv(), shapes={"data": (1, 3, 5, 5)}) == ((1, 4, 3, 3),)


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        (layer("BN"), 6),
        (layer("BN", "bn_param { frozen: true }"), 12),
        (layer("BatchNorm", "batch_norm_param { scale_bias: true }"), 13),
        (layer("Region"), 0),
    ],
)
def test_parameters_are_counted(settings, parameters):
    assert parameter_count(Snapshot.parse(DATA + settings)) == (parameters, True)


def test_faster_rcnns_proposals_are_regions():
    proposals = layer("Python", 'python_param { layer: "ProposalLayer" }', "data data data", "rois")
    pooled = layer("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 2 }", "data rois", "pooled")
    dense = layer("InnerProduct", "inner_product_param { num_output: 5 }", "pooled")
    net = Snapshot.parse(DATA + proposals + pooled + dense)
    assert net.outcomes[1].tops == ((None, 5),)
    assert parameter_count(net) == (65, True)
    assert not parameter_count(Snapshot.parse(net.text.replace("ProposalLayer", "Mine")))[1]


def test_a_net_with_test_data_of_its_own_stays_in_test():
    feeds = [
        layer("Input", f"include {{ phase: {p} }}", "", top)
        for p, top in (("TRAIN", "data"), ("TEST", "dat"))
    ]
    assert Snapshot.parse(feeds[0] + layer("ReLU")).state.phase is Phase.TRAIN
    assert Snapshot.parse("".join(feeds) + layer("ReLU")).state.phase is Phase.TEST


def two_branches(pooling):
    branches = pool(pooling, tops="p") + conv("num_output: 4 kernel_size: 3 stride: 2 pad: 1", tops="c")
    return Snapshot.parse(EIGHT + branches + layer("Eltwise", "", "p c"))


@pytest.mark.parametrize("more", ["", "ceil_mode: true"])
def test_rounding_is_a_fix_where_it_mends(more):
    net = two_branches(f"kernel_size: 3 stride: 2 pad: 1 {more}")
    (problem,) = errors(net)
    assert "rounding down gives 4×4" in problem.message
    assert errors(with_fix(net, problem, problem.fixes[0])) == []


def test_rounding_is_not_mentioned_where_it_would_not_mend():
    (problem,) = errors(two_branches("kernel_size: 4 stride: 3"))
    assert "round" not in problem.message and not problem.fixes


@pytest.mark.parametrize("name", ["ssd_classes_train", "segnet_unpool", "block_in_block"])
def test_the_fix_leaves_no_error(name):
    net = Snapshot.open(FILES / "cases" / f"{name}.prototxt")
    (problem,) = errors(net)
    assert errors(with_fix(net, problem, problem.fixes[0])) == []


def test_a_block_moves_out_with_the_layers_indent():
    inner = "    relu_param {\n      negative_slope: 1\n    }\n"
    text = 'layer {\n  type: "ReLU"\n  include {\n    phase: TEST\n%s  }\n%s}\n'
    net = Snapshot.parse(text % (inner, ""))
    problem = next(problem for problem in net.problems if problem.fixes)
    moved = "  relu_param {\n    negative_slope: 1\n  }\n"
    assert with_fix(net, problem, problem.fixes[0]).text == text % ("", moved)


@pytest.mark.parametrize("placeholder", ["${N}", "{{ n }}", "$N", "%(n)d", "@N@"])
def test_a_placeholder_is_one_error(placeholder):
    (problem,) = errors(Snapshot.parse(DATA + conv(f"kernel_size: 1 num_output: {placeholder}")))
    assert problem.code == "placeholder"


def test_a_proto_needs_its_compiler(tmp_path, monkeypatch):
    (path := tmp_path / "caffe.proto").write_text("")
    monkeypatch.setattr(proto, "find_spec", lambda name: None)
    with pytest.raises(proto.ProtoError, match="needs the grpcio-tools package"):
        proto.load_proto(path)


def test_a_forks_old_layer_keeps_its_type_and_is_not_told_to_lose_its_depth():
    net = Snapshot.parse('layers { type: POOLING3D top: "p" pooling_param { kernel_depth: 2 } }')
    assert net.layers[0].type_name == "POOLING3D"
    assert [problem.fixes for problem in net.problems] == [(), ()]


def test_a_forks_layer_under_a_stock_name_gets_no_error_from_stock_rules():
    net = Snapshot.parse(DATA + layer("DetectionOutput", "detection_output_param { coords: 4 }"))
    assert [problem.code for problem in errors(net)] == ["unknown-field"]


def test_a_class_count_is_fixed_in_every_score_convolution_and_the_reshape():
    def head(name, outputs):
        return conv(f"num_output: {outputs} kernel_size: 1", tops=name, name=name) + layer(
            "Flatten", "", name, f"{name}_flat"
        )

    def ssd(classes, first, second, reshaped):
        return (
            EIGHT
            + head("loc", 12)
            + head("a", first)
            + head("b", second)
            + layer("Concat", "", "a_flat b_flat", "all")
            + layer(
                "Reshape", f"reshape_param {{ shape {{ dim: 0 dim: -1 dim: {reshaped} }} }}", "all", "rows"
            )
            + layer("Flatten", "", "rows", "scores")
            + layer("PriorBox", "prior_box_param { min_size: 2 aspect_ratio: 2 }", "data data", "priors")
            + layer(
                "DetectionOutput",
                f"detection_output_param {{ num_classes: {classes} }}",
                "loc_flat scores priors",
            )
        )

    net = Snapshot.parse(ssd(5, 21, 42, 21))
    (problem,) = errors(net)
    assert with_fix(net, problem, problem.fixes[0]).text == ssd(5, 5, 10, 5)
