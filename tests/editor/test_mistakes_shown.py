"""The warnings that need more than a file's text, on the command line and in the window."""

from click.testing import CliRunner

from editor.cli import netwright
from editor.panes.problems import FIX
from tests.editor.test_problem_groups import click
from tests.shared import DATA

CASES = DATA / "cases"
SOLVER = 'net: "gone.prototxt" base_lr: 0.1 lr_policy: "fixed"\n'


def check(*arguments):
    result = CliRunner().invoke(netwright, ["check", *map(str, arguments)])
    assert result.exit_code == 0
    return result.stdout


def test_check_reads_the_stored_statistics():
    assert "factor of 0" in check(CASES / "nv_plain.prototxt", "--weights", CASES / "nv_factor0.caffemodel")


def test_check_looks_for_a_solvers_net(tmp_path):
    (solver := tmp_path / "solver.prototxt").write_text(SOLVER)
    assert "[missing-net]" in check(solver)
    (tmp_path / "gone.prototxt").touch()
    assert check(solver) == ""


def test_the_window_looks_for_a_solvers_net(user):
    assert [problem.code for problem in user.open(SOLVER).session.problems] == ["missing-net"]


def test_one_click_gives_every_layer_a_filler(user):
    text = (CASES / "no_filler.prototxt").read_text()
    click(user, user.open(text).window.panes.problems, FIX)
    assert (user.text.count("xavier"), user.session.problems) == (2, [])
    user.session.history.undo()
    assert user.text == text
