import pytest

from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites.deploy import deploy
from params.rewrites.porting.inputs import UnknownSizes
from params.schema.dialect import Dialect
from params.syntax.patch import EditError
from tests.params.rewrites.porting_support import INPUT, dense, errors, layer, names, result, sizes
from tests.shared import CORPUS, needs_shared

SHAPES = {"data": (1, 3, 8, 8)}
TRAIN, TEST = "include { phase: TRAIN }", "include { phase: TEST }"


def data(more=""):
    return layer("data", "Data", tops="data label", more=f"{more} data_param {{ batch_size: 16 }}".strip())


def loss(name, bottoms, kind="SoftmaxWithLoss", more=""):
    return layer(name, kind, bottoms, more=more)


def deployed(text, shapes=SHAPES, **view):
    """Every result must be sound, and final."""
    new, notes = result(deploy, text, shapes=shapes, **view)
    assert not errors(Snapshot.parse(new))
    assert not deploy(Snapshot.parse(new)).edits
    return new, notes


def test_a_training_net():
    new, notes = deployed(
        "# header\n"
        + data(f"{TRAIN} transform_param {{ mirror: true crop_size: 6 }}")
        + data(f"{TEST} transform_param {{ mirror: false crop_size: 8 scale: 0.5 mean_value: 104 }}")
        + 'layer {\n\tname: "fc"  # kept\n\ttype: "InnerProduct"\n\tbottom: "data"\n\ttop: "fc"\n'
        "\tparam { lr_mult: 1 }\n\tinner_product_param {\n\t\tnum_output: 4\n"
        '\t\tweight_filler { type: "xavier" }\n\t}\n}\n'
        + layer("noise", "Dropout", "fc", "fc", TRAIN)
        + layer("accuracy", "Accuracy", "fc label", more=TEST)
        + loss("loss", "fc label", more="loss_weight: 2 softmax_param { axis: 1 }")
    )
    assert new == (
        "# header\n# Preprocessing: crop_size: 8, scale: 0.5, mean_value: 104\n"
        + layer("data", "Input", more=sizes((1, 3, 8, 8)))
        + 'layer {\n\tname: "fc"  # kept\n\ttype: "InnerProduct"\n\tbottom: "data"\n\ttop: "fc"\n'
        "\tinner_product_param {\n\t\tnum_output: 4\n\t}\n}\n"
        + layer("prob", "Softmax", "fc", more="softmax_param { axis: 1 }")
    )
    assert "mean_value: 104" in notes
    assert "Removed noise, accuracy." in notes


def test_unknown_sizes_are_asked_for_with_what_is_known():
    with pytest.raises(UnknownSizes) as raised:
        deploy(Snapshot.parse(data("transform_param { crop_size: 8 }") + dense("fc", "data")))
    assert raised.value.shapes == {"data": (1, None, 8, 8)}


@pytest.mark.parametrize(("given", "batch"), [(16, 1), (5, 5)])
def test_the_batch_is_one_unless_another_than_the_data_layers_is_given(given, batch):
    new, _ = deployed(data() + dense("fc", "data"), {"data": (given, 3, 8, 8)})
    assert Snapshot.parse(new).outcomes[0].tops == ((batch, 3, 8, 8),)


TRUNK = data() + dense("a", "data") + dense("b", "a")
NETS = {
    "data and loss only in TRAIN": (
        data(TRAIN) + dense("a", "data") + loss("loss", "a label", more=TRAIN),
        "data a prob",
    ),
    "an auxiliary head": (
        TRUNK
        + dense("side", "a")
        + loss("side_loss", "side label")
        + layer("side_prob", "Softmax", "side")
        + layer("side_accuracy", "Accuracy", "side_prob label")
        + dense("c", "b")
        + loss("loss", "c label"),
        "data a b c prob",
    ),
    "another type of loss": (
        TRUNK + dense("box", "data") + loss("l1", "box label", "HingeLoss") + loss("l2", "b label"),
        "data a b box prob",
    ),
    "another label": (
        TRUNK
        + layer("ages", "Data", more="data_param { batch_size: 16 }")
        + dense("age", "data")
        + loss("l1", "age ages")
        + loss("l2", "b label"),
        "data a b age age_prob b_prob",
    ),
    "equally deep heads": (
        TRUNK + dense("c", "a") + loss("l1", "b label") + loss("l2", "c label"),
        "data a b c b_prob c_prob",
    ),
    "a label branch": (
        TRUNK
        + layer("parts", "Slice", "label", "x y")
        + layer("hush", "Silence", "y", "")
        + loss("loss", "b x", "SigmoidCrossEntropyLoss"),
        "data a b prob",
    ),
    "a target made from the data, and given first": (
        TRUNK + layer("flat", "Flatten", "data") + loss("loss", "flat b", "EuclideanLoss"),
        "data a b",
    ),
    "a softmax that is there already": (
        TRUNK + loss("loss", "b label") + layer("own", "Softmax", "b", more=TEST),
        "data a b own",
    ),
    "a loss built from plain layers": (
        TRUNK
        + layer("diff", "Eltwise", "b label")
        + layer("sum", "Reduction", "diff", more="loss_weight: 1"),
        "data a b",
    ),
    "a Python loss": (TRUNK + layer("mine", "Python", "b label", more="loss_weight: 1"), "data a b"),
    "a silenced part": (
        TRUNK + layer("s", "Slice", "b", "x y") + layer("hush", "Silence", "y label", "") + dense("c", "x"),
        "data a b s hush c",
    ),
    "a tower that RUN leaves out": (
        TRUNK
        + dense("twin", "data", "exclude { phase: RUN }")
        + loss("loss", "b twin label", "ContrastiveLoss", "exclude { phase: RUN }"),
        "data a b",
    ),
    "data that needs a stage": (
        data('include { phase: TEST stage: "val" }') + dense("a", "data") + loss("loss", "a label"),
        "data a prob",
    ),
    "layers that need a stage": (data() + dense("a", "data", 'include { stage: "rnn" }'), "data a"),
    "all in one": (
        data('exclude { stage: "deploy" }')
        + layer("in", "Input", tops="data", more=f'include {{ stage: "deploy" }} {sizes((1, 3, 8, 8))}')
        + dense("a", "data")
        + loss("loss", "a label", more='exclude { stage: "deploy" }')
        + layer("out", "Softmax", "a", more='include { stage: "deploy" }'),
        "in a out",
    ),
    "V1": (
        'layers { name: "d" type: DATA top: "data" top: "label" data_param { batch_size: 2 scale: 3 } }\n'
        'layers { name: "r" type: RELU bottom: "data" top: "r" }\n'
        'layers { name: "l" type: SOFTMAX_LOSS bottom: "r" bottom: "label" }\n',
        "d r prob",
    ),
}


@pytest.mark.parametrize(("text", "expected"), NETS.values(), ids=NETS)
def test_which_layers_stay(text, expected):
    assert names(deployed(text)[0]) == expected.split()


def test_a_choice_of_stages_is_left_to_the_user():
    text = data() + "".join(dense(name, "data", f'include {{ stage: "{name}" }}') for name in "ab")
    with pytest.raises(EditError, match="Choose from a, b"):
        deploy(Snapshot.parse(text, shapes=SHAPES))
    assert names(deployed(text, state=State(stages=("b",)))[0]) == ["data", "b"]


def test_shared_weights_keep_their_names_and_places():
    specs = 'param { lr_mult: 1 } param { name: "bias" lr_mult: 2 }'
    new, _ = deployed(INPUT + dense("a", "data", specs))
    assert new == INPUT + dense("a", "data", 'param { } param { name: "bias" }')


def test_batch_norm_uses_its_statistics():
    def net(more):
        return INPUT + layer("bn", "BatchNorm", "data", more=more)

    new, _ = deployed(net("param { lr_mult: 0 } batch_norm_param { use_global_stats: false }"))
    assert new == net("batch_norm_param { use_global_stats: true }")


def test_a_label_leaves_the_top_level_input():
    dims = "".join(f"input_dim: {size}\n" for size in (1, 3, 8, 8))
    labels = "input_dim: 1\n" * 4
    new, _ = deployed(f'input: "data"\ninput: "y"\n{dims}{labels}' + dense("a", "data") + loss("l", "a y"))
    assert new == f'input: "data"\n{dims}' + dense("a", "data") + layer("prob", "Softmax", "a")


def test_a_mycaffe_net_takes_its_run_layers_and_stays_mycaffes():
    new, notes = deployed(
        data(f"{TEST} transform_param {{ use_imagedb_mean: True }}")
        + layer("bn", "BatchNorm", "data", more='batch_norm_param { scale_filler { type: "constant" } }')
        + layer("out", "Sigmoid", "bn", more="include { phase: RUN }")
    )
    assert names(new) == ["data", "bn", "out"]
    assert "batch_norm_param { scale_bias: true }" in new
    assert Snapshot.parse(new).dialect is Dialect.MYCAFFE
    assert "use_imagedb_mean: True, color_order: RGB" in notes


def test_a_solver_is_refused():
    with pytest.raises(EditError, match="this is a solver"):
        deploy(Snapshot.parse("base_lr: 1"))


@needs_shared
@pytest.mark.parametrize(
    ("training", "published"),
    [
        ("bvlc_alexnet__train_val", "bvlc_alexnet__deploy"),
        ("bvlc_googlenet__train_val", "bvlc_googlenet__deploy"),
        ("mnist__lenet_train_test", "mnist__lenet"),
        ("tag-v0.9__lenet__lenet_train", "tag-v0.9__lenet__lenet"),
    ],
)
def test_the_result_is_like_the_published_net(training, published):
    def essence(net):
        learned = [
            (layer.name, o.weights) for layer, o in zip(net.layers, net.outcomes, strict=True) if o.weights
        ]
        return learned, net.outcomes[-1].tops[0][1:]

    expected = Snapshot.open(CORPUS / "BVLC__caffe" / f"{published}.prototxt")
    shapes = {"data": (1, *expected.outcomes[0].tops[0][1:])}
    text = Snapshot.open(CORPUS / "BVLC__caffe" / f"{training}.prototxt").text
    assert essence(Snapshot.parse(deployed(text, shapes)[0])) == essence(expected)


def test_a_new_comment_does_not_swallow_a_net_whose_lines_end_in_cr():
    text = data("transform_param { scale: 0.5 }") + dense("fc", "data") + loss("loss", "fc label")
    new = Snapshot.parse(deployed(text.replace("\n", "\r"))[0])
    assert "# Preprocessing" in new.text
    assert [one.type_name for one in new.layers] == ["Input", "InnerProduct", "Softmax"]


def test_a_deeper_head_that_only_training_judges_does_not_oust_the_tested_one():
    side = dense("t1", "data") + dense("t2", "t1") + loss("side", "t2 label", more=TRAIN)
    new = Snapshot.parse(deployed(data() + dense("main", "data") + loss("loss", "main label") + side)[0])
    assert {one.bottoms for one in new.layers if one.type_name == "Softmax"} == {("main",), ("t2",)}


def test_a_softmax_over_another_axis_is_not_the_prediction():
    text = data() + layer("map", "ReLU", "data") + layer("other", "Softmax", "map")
    new = Snapshot.parse(deployed(text + loss("loss", "map label", more="softmax_param { axis: 2 }"))[0])
    assert (new.layers[-1].name, new.layers[-1].parameter.softmax_param.axis) == ("prob", 2)


def test_a_bilinear_filler_stays_since_it_defines_its_layer():
    fillers = 'weight_filler { type: "bilinear" } bias_filler { value: 1 }'
    settings = f"param {{ lr_mult: 0 }} convolution_param {{ num_output: 3 kernel_size: 4 {fillers} }}"
    new, _ = result(deploy, INPUT + layer("up", "Deconvolution", "data", more=settings))
    assert 'weight_filler { type: "bilinear" }' in new
    assert "bias_filler" not in new
