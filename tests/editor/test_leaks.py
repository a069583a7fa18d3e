"""The check for leaked threads and windows can fail a test."""

import shutil
import subprocess
import sys

from tests.shared import ROOT

LEAKING = """
import threading
from PySide6.QtWidgets import QLabel

kept = []

def test_thread():
    threading.Thread(target=threading.Event().wait, name="forgotten", daemon=True).start()

def test_window(qapp):
    kept.append(QLabel())

def test_tidy(qtbot):
    qtbot.addWidget(label := QLabel())
    kept.append(label)
"""


def test_a_leaked_thread_or_window_fails_its_test(tmp_path):
    shutil.copy(ROOT / "tests" / "editor" / "conftest.py", tmp_path)
    (tmp_path / "test_leaking.py").write_text(LEAKING)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert "The test leaked: thread forgotten" in done.stdout
    assert "The test leaked: window QLabel" in done.stdout
    assert "3 passed, 2 errors" in done.stdout
