"""Random runs of window actions, with weights and folding.

For a longer run, give the seeds and the steps for each, and perhaps a trained net, which is copied first:

    RANDOM_SEEDS=0:20 RANDOM_STEPS=300 RANDOM_NET=a.prototxt RANDOM_WEIGHTS=a.caffemodel \
        pytest tests/editor/test_random_runs.py

A failure prints the steps that led to it. Background jobs can make a seed take another course.
"""

import os

import pytest

from compute.errors import Cancelled, ComputeError
from editor.background import Worker
from params.files import FileError
from params.syntax.patch import EditError
from tests.editor.random_user import RandomUser
from tests.editor.test_answer import EXAMPLES

SEEDS = range(*map(int, os.environ.get("RANDOM_SEEDS", "0:1").split(":")))
STEPS = int(os.environ.get("RANDOM_STEPS", "40"))
NET = os.environ.get("RANDOM_NET", EXAMPLES / "shapes_train.prototxt")
WEIGHTS = os.environ.get("RANDOM_WEIGHTS", EXAMPLES / "shapes.caffemodel")


@pytest.fixture
def crashes(qtbot, monkeypatch):
    """The exceptions that reach `sys.excepthook`, and those in background jobs that are not for the user."""
    submit = Worker.submit

    def watched(job):
        try:
            return job()
        except (Cancelled, ComputeError, EditError, FileError):
            raise
        except Exception as error:
            caught.append((type(error), error, error.__traceback__))
            raise

    monkeypatch.setattr(Worker, "submit", lambda worker, job: submit(worker, lambda: watched(job)))
    with qtbot.captureExceptions() as caught:
        yield caught


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_run_breaks_nothing_and_can_be_undone(user, crashes, seed):
    driver = RandomUser(user, NET, WEIGHTS, seed)
    try:
        for move in [driver.step] * STEPS + [driver.finish]:
            move()
            if crashes:
                raise crashes[0][1]
    finally:
        user._answers.clear()
        print("\n".join(driver.log))
