"""A session by itself, without a window."""

import subprocess
import sys

from tests.shared import ROOT

# Runs in a process of its own, since the fault that it looks for is a crash.
COLLECTING = """
import gc, weakref
from editor.session import Session
from params.net.snapshot import Snapshot
from params.syntax.edits import TextEdit

session = Session(Snapshot.parse(""))
session.apply("Comment", [TextEdit(0, 0, "# one")])
session.apply("Comment", [TextEdit(0, 0, "# two")])
step, alive = session.history.command(0), weakref.ref(session)
del session
gc.collect()  # moves the first step ahead of its session, so that the collector clears it first
del step
gc.collect()
print(alive())
"""


def test_a_session_without_a_parent_can_be_garbage_collected():
    command = [sys.executable, "-c", COLLECTING]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stdout) == (0, "None\n"), done.stderr
