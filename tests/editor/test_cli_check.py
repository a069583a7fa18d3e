"""netwright check, summary and fields."""

import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from tests.params.net.support import DATA, conv, layer
from tests.params.schema.test_proto import PROTO
from tests.shared import CORPUS, ROOT, SPEC, table

GOOD = DATA + conv(name="c")
SLIPPED = GOOD.replace("kernel_size", "kernal_size")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(text, name="net"):
        (tmp_path / name).write_bytes(text.encode())
        return name

    return write


def call(*words):
    return CliRunner().invoke(netwright, words, catch_exceptions=False)


def test_a_good_net_is_passed_in_silence(write):
    result = call("check", write(GOOD))
    assert (result.exit_code, result.output) == (0, "")


def test_an_empty_file_is_no_error_but_is_pointed_out(write):
    result = call("check", write(""))
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "net is empty.\n")


def test_an_error_is_a_line_that_editors_can_follow(write):
    result = call("check", write(SLIPPED))
    column = SLIPPED.splitlines()[1].index("kernal") + 1
    message = "kernal_size is not a field of convolution_param. Did you mean kernel_size?"
    assert (result.exit_code, result.stdout) == (1, f"net:2:{column}: error: {message} [unknown-field]\n")


def test_warnings_and_notes_do_not_fail(write):
    result = call("check", write(DATA + layer("ReLU6", "lrn_param { k: 1 }")))
    assert result.exit_code == 0
    assert [line.split(": ")[1] for line in result.stdout.splitlines()] == ["note", "warning"]


def test_json_and_an_unreadable_file_among_others(write):
    result = call("check", "--json", write(SLIPPED, "a"), "missing", write(GOOD, "b"))
    first, second = json.loads(result.stdout)
    assert (result.exit_code, second) == (2, {"file": "b", "dialect": "caffe", "problems": []})
    assert list(first["problems"][0]) == ["severity", "code", "message", "line", "column", "layer"]
    assert (first["problems"][0]["layer"], "missing cannot be read" in result.stderr) == ("c", True)


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["check", "."],
        ["check", "net", "net", "--fix"],
        ["check", "net", "--in-place"],
        ["check", "net", "--shape", "data=0"],
        ["check", "net", "--shape", "other=1"],
        ["check", "net", "--proto", "net"],
        ["summary", "net", "--json", "--csv"],
        ["summary", "graph"],
    ],
    ids=" ".join,
)
def test_a_wrong_call_or_an_unreadable_file_gives_2(write, words):
    write(GOOD)
    write('node { op: "Add" }', "graph")
    result = call(*words)
    assert (result.exit_code, result.stdout, "Error" in result.stderr) == (2, "", True)


def test_fix_prints_the_net_and_leaves_the_file(write, tmp_path):
    result = call("check", "--fix", write("\ufeff" + SLIPPED))
    assert (result.exit_code, result.stdout, result.stderr.count("fixed:")) == (0, GOOD, 2)
    assert "kernal" in (tmp_path / "net").read_text(encoding="utf-8")


def test_fix_in_place_reports_what_is_left(write, tmp_path):
    result = call("check", "--fix", "--in-place", write(SLIPPED + layer("Convolution", tops="b")))
    assert (result.exit_code, "kernal" in result.stdout, "error" in result.stdout) == (1, False, True)
    assert (tmp_path / "net").read_bytes().startswith(GOOD.encode())


def test_the_dialect_the_phase_and_a_proto_change_the_verdict(write, tmp_path):
    (tmp_path / "caffe.proto").write_bytes(PROTO)
    assert call("check", write(DATA + layer("ReLU6")), "--dialect", "caffe").exit_code == 1
    write(DATA + layer("Glow", "glow_param { seed: 1 }"))
    assert [call("check", "net", *more).exit_code for more in ([], ["--proto", "caffe.proto"])] == [1, 0]
    write(DATA + conv("num_output: 1", more="include { phase: TRAIN }"))
    assert [call("check", "net", "--phase", phase).exit_code for phase in ("test", "TRAIN")] == [0, 1]


def test_check_imports_neither_qt_nor_numpy(write):
    googlenet = CORPUS / "BVLC__caffe" / "bvlc_googlenet__deploy.prototxt"
    file = googlenet if CORPUS.is_dir() else ROOT / "resources" / "examples" / "digits_train.prototxt"
    command = [sys.executable, "-X", "importtime", "-m", "editor", "check", str(file)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "params" in imported
    assert not imported & {"PySide6", "numpy", "compute", "google"}


def test_summary_as_a_table_json_and_csv(write):
    lines = call("summary", write(GOOD)).stdout.splitlines()
    assert lines[2].split()[:6] == ["c", "Convolution", "2×4×7×5", "4×3×3×3,", "4", "112"]
    assert json.loads(call("summary", "net", "--json").stdout)["layers"][1] == {
        "name": "c",
        "type": "Convolution",
        "tops": [{"name": "out", "shape": [2, 4, 7, 5]}],
        "params": [[4, 3, 3, 3], [4]],
        "parameters": 112,
        "multiply_adds": 280 * 27,
        "memory_bytes": 280 * 4,
        "receptive_field": [3, 3],
    }
    total = list(
        csv.DictReader(io.StringIO(call("summary", "net", "--csv").stdout_bytes.decode("utf-8-sig")))
    )[-1]
    assert (total["Layer"], total["Parameters"], total["Memory"]) == ("Total", "112", str((378 + 280) * 4))


def test_unknown_sizes_are_null_until_they_are_given(write):
    def shapes(*more):
        layers = json.loads(call("summary", "net", "--json", *more).stdout)["layers"]
        return [one["tops"][0]["shape"] for one in layers]

    write(layer("Python", "", "", "data") + layer("LRN"))
    assert shapes() == [None, [None] * 4]
    assert shapes("--shape", "data=1,2,3,4") == [[1, 2, 3, 4]] * 2


def test_a_faulty_net_is_summarised_but_a_solver_is_not(write):
    result = call("summary", write(SLIPPED))
    assert (result.exit_code, "has 1 error" in result.stderr) == (0, True)
    assert call("summary", write("base_lr: 1")).exit_code == 1


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1"])
def test_a_name_is_never_a_formula(write, name):
    rows = list(csv.reader(io.StringIO(call("summary", write(DATA + conv(name=name)), "--csv").stdout)))
    assert rows[2][0] == f"'{name}"


@pytest.mark.parametrize("words", ["check", "check --json", "summary", "summary --csv", "summary --json"])
def test_a_name_is_never_an_escape_sequence(write, words):
    name = r"\033]0;x\007\302\233"
    command = [*words.split(), write(DATA + layer("ReLU", "", name, "out", name))]
    output = CliRunner().invoke(netwright, command, color=True).output
    assert "]0;x" in output
    assert not set(output) & set("\x1b\x07\x9b")


def test_fields_of_one_type_block_or_message():
    text = call("fields", "lrn").stdout
    assert "default 1 (2 in MyCaffe)" in text and "WITHIN_CHANNEL: " in text
    listings = [call("fields", name, "--json").stdout for name in ("LRN", "lrn_param", "LRNParameter")]
    assert len(set(listings)) == 1
    result = call("fields", "Poling")
    assert (result.exit_code, "Did you mean Pooling?" in result.stderr) == (1, True)


def agree(ours, written):
    """Blocks, lists and fields without a stated default are left to the tests of the declarations."""
    if written in ("", "null", "''", "(required)") or written[0] in "[{":
        return True
    if isinstance(ours, int | float) and not isinstance(ours, bool):
        return ours == pytest.approx(float(written))
    return str(ours).lower() == written.strip("'\"").lower()


@pytest.mark.parametrize(
    ("spec", "columns", "dialect"),
    [
        ("caffe-fields.tsv", ("message", "field", "default"), []),
        ("mycaffe-fields.tsv", ("class", "key_read", "default"), ["--dialect", "mycaffe"]),
    ],
)
def test_every_field_of_the_spec_is_listed_with_its_default(spec, columns, dialect):
    def listing(*words):
        return {
            (one["message"], one["field"]): one for one in json.loads(call("fields", "--json", *words).stdout)
        }

    everything, own = listing(), listing(*dialect)
    rows = [[row[column] for column in columns] for row in table(SPEC / spec)]
    wanted = {(message, key): default for message, key, default in rows if key not in ("", "-")}
    assert wanted.keys() - everything.keys() == set()
    differing = {key for key, default in wanted.items() if not agree(own[key]["default"], default)}
    # MyCaffe's table gives these as the property holds them, and the listing as the text spells them.
    assert {key for key in differing if key[1] not in ("option", "anno_type")} == set()
    assert all(one["description"] for one in everything.values())


def test_help_is_understood_as_a_command():
    assert call("help").stdout == call("--help").stdout
    assert call("help", "check").stdout == call("check", "--help").stdout


def test_a_command_behind_an_option_is_not_taken_for_a_file(write):
    result = call("--phase", "TRAIN", "check", write(GOOD))
    assert (result.exit_code, "A command comes first: netwright check" in result.stderr) == (2, True)
