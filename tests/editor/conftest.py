"""Each test gets its own settings folder, and must leave no thread or window behind."""

import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NETWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def user(qtbot, qapp, tmp_path):
    from editor.offscreen import provide_fonts
    from editor.theme import LIGHT, apply_theme
    from tests.editor.user import User

    if not qapp.styleSheet():
        qapp.setStyle("Fusion")
        provide_fonts()
        apply_theme(qapp, LIGHT)
    user = User(qtbot, tmp_path)
    yield user
    user.leave()


@pytest.fixture(autouse=True)
def no_leaks():
    """Fails a test that leaves a thread running or a top-level window alive."""
    from tests.editor.leaks import LeakCheck

    check = LeakCheck()
    yield
    if leaks := check.leaks():
        pytest.fail(f"The test leaked: {', '.join(leaks)}", pytrace=False)
