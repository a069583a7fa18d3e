"""Netwright against what real Caffe said of the verdict nets and of the corpus."""

import json
from functools import cache

import pytest

from params.net.snapshot import Snapshot
from params.net.state import State
from params.net.summary import Summary
from params.schema.dialect import Dialect
from tests.params.net.support import errors, faults
from tests.shared import CORPUS, CORPUS_FILES, DATA, SHARED, needs_shared, table

VERDICTS = table(DATA / "verdicts" / "verdicts.tsv")
SHAPES = SHARED / "expected" / "shapes"
SHAPED = [row["file"] for row in CORPUS_FILES if (SHAPES / f"{row['file']}.json").exists()]


@cache
def corpus(file):
    return Snapshot.open(CORPUS / file)


def expected(file):
    return json.loads((SHAPES / f"{file}.json").read_text(encoding="utf-8"))


def test_all_the_verdicts_are_there():
    assert len(VERDICTS) == 89


@pytest.mark.parametrize("row", VERDICTS, ids=lambda row: row["file"])
def test_caffes_verdict_at_its_line_and_only_once(row):
    net = Snapshot.open(DATA / "verdicts" / row["file"])
    lines = [net.document.position(error.start)[0] for error in errors(net)]
    assert net.dialect is Dialect.CAFFE
    if row["verdict"] == "accept":
        assert not lines
    else:
        assert len(lines) == 1
        assert int(row["first_line"]) <= lines[0] <= int(row["last_line"])


@pytest.mark.parametrize(
    "name",
    [
        "input_dim_five",
        "unrelated_param_block",
        "pool_kernel_size_and_kernel_h",
        "duplicate_layer_names",
        "conv_kernel_just_above_input",
        "pool_kernel_just_above_input",
        "fault_in_train_only",
    ],
)
def test_accepted_oddities_get_a_warning(name):
    assert faults(Snapshot.open(DATA / "verdicts" / f"{name}.prototxt"))


@needs_shared
def test_all_the_corpus_is_there():
    assert (len(CORPUS_FILES), len(SHAPED)) == (216, 70)


@needs_shared
@pytest.mark.parametrize("file", SHAPED)
def test_every_top_and_weight_shape(file):
    wanted = expected(file)
    layers = json.loads(json.dumps(Summary(corpus(file)).as_json()))["layers"]
    layers = [layer for layer in layers if layer["name"] not in wanted.get("omitted", ())]
    for ours, theirs in zip(layers, wanted["layers"], strict=True):
        keys = ["name", "type", "tops"] if theirs["params"] is None else ["name", "type", "tops", "params"]
        assert {key: ours[key] for key in keys} == {key: theirs[key] for key in keys}
    if wanted["source"] == "caffe 1.0":
        assert not errors(corpus(file))


@needs_shared
def test_nets_that_lack_only_their_files_or_a_gpu_have_no_error():
    blameless = ("data", "python", "engine")
    files = [row["file"] for row in table(SHARED / "expected" / "refused.tsv") if row["cause"] in blameless]
    stock = {row["file"] for row in CORPUS_FILES if row["flavour"].startswith("caffe")}
    # Caffe stopped at the missing data, before it came to the layers that it would refuse.
    assert {file for file in stock.intersection(files) if errors(corpus(file))} == set()


@needs_shared
def test_the_published_models_and_solvers_are_quiet():
    owners = ("BVLC", "KaimingHe", "forresti", "shelhamer", "shicai", "weiliu89", "rbgirshick", "fyu")
    files = [row["file"] for row in CORPUS_FILES if row["file"].startswith(owners)]
    assert len(files) > 60
    assert {problem.code for file in files for problem in faults(corpus(file))} == set()


@needs_shared
def test_the_autoencoder_is_quiet_in_its_stage():
    net = corpus("BVLC__caffe/mnist__mnist_autoencoder.prototxt")
    assert not faults(net.viewed(state=State(stages=("test-on-test",))))


@needs_shared
@pytest.mark.parametrize("row", CORPUS_FILES, ids=lambda row: row["file"])
def test_the_dialect_is_recognised(row):
    net = corpus(row["file"])
    if row["flavour"] == "fork":  # one whose extensions are unknown is Caffe with errors
        assert net.dialect is Dialect.FORKS or (net.dialect is Dialect.CAFFE and errors(net))
    else:
        assert net.dialect is (Dialect.MYCAFFE if row["flavour"] == "mycaffe" else Dialect.CAFFE)
    assert net.kind.value == {"other": "label map"}.get(row["kind"], row["kind"])
