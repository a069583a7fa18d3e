"""However often a fault is repeated, the list of problems stays short and says what it leaves out."""

import json

import pytest
from click.testing import CliRunner

from editor.cli import netwright
from params.net.checks.limit import MAX_PROBLEMS, limited
from params.net.checks.problems import Problem
from params.schema.findings import Severity

MANY = 3 * MAX_PROBLEMS
UNCLOSED = "layer {\n" * MANY
UNKNOWN = "".join(f'layer {{ type: "Kind{n}" }}\n' for n in range(MANY))
INPUT = 'layer { name: "in" type: "Input" top: "x" input_param { shape { dim: 1 } } }\n'
MISSPELT = INPUT + "".join(
    f'layer {{ name: "r{n}" type: "Relu" bottom: "x" top: "r{n}" }}\n' for n in range(MANY)
)


def check(folder, text, *options):
    (folder / "net").write_text(text, newline="")
    return CliRunner().invoke(netwright, ["check", str(folder / "net"), *options])


def test_errors_and_rare_kinds_are_kept_and_the_rest_is_counted():
    kinds = [(Severity.WARNING, "common")] * MANY + [(Severity.WARNING, "rare"), (Severity.ERROR, "common")]
    problems = [Problem(severity, code, "", start, start) for start, (severity, code) in enumerate(kinds)]
    *kept, note = limited(problems)
    assert kept == problems[: MAX_PROBLEMS - 2] + problems[-2:]
    assert note.message == "Only 1,000 problems are listed. Left out: 2,002 warnings."
    assert limited(kept) == kept


@pytest.mark.parametrize("text", [UNCLOSED, UNKNOWN], ids=["unclosed", "unknown"])
def test_check(tmp_path, text):
    result = check(tmp_path, text)
    lines = result.stdout.splitlines()
    assert (result.exit_code, len(lines)) == (1, MAX_PROBLEMS + 1)
    assert "Left out: " in lines[-1]
    records = json.loads(check(tmp_path, text, "--json").stdout)[0]["problems"]
    assert (len(records), records[-1]["code"]) == (MAX_PROBLEMS + 1, "problems-left-out")


def test_fix_mends_those_left_out_too(tmp_path):
    result = check(tmp_path, MISSPELT, "--fix")
    assert (result.exit_code, result.stdout) == (0, MISSPELT.replace("Relu", "ReLU"))
    assert len(result.stderr.splitlines()) < MAX_PROBLEMS + 10


def test_the_window_lists_some_and_counts_and_marks_all(user, qtbot):
    listed = user.open(UNKNOWN).window.panes.problems.rows.problems
    assert len(listed) == MAX_PROBLEMS + 1
    assert listed[-1].message.endswith("Left out: 2,000 errors.")
    assert MANY - 1 in user.window.panes.layers.marks
    qtbot.waitUntil(lambda: "3,000 errors" in user.widget("Status").text())
