"""What differs on Windows and macOS, as far as any system can test it."""

import ast
import os
import plistlib
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from editor import desktop
from editor.cli import netwright
from editor.file_open_events import FileOpenEvents
from tests.compute.nets import input_layer, layer
from tests.shared import ROOT

NET = input_layer("x", 1, 4) + layer("ReLU", "层", "x")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It tests the desktop of Linux")


def command(folder, *words, **environment):
    """A real process, since the streams and the arguments are set up in `main`."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **environment}
    return subprocess.run(
        [sys.executable, "-m", "editor", *words], cwd=folder, env=environment, capture_output=True, check=True
    )


def test_a_name_with_brackets_and_a_value_with_a_dollar_stay_as_typed(tmp_path):
    for name in ("net[1].prototxt", "net1.prototxt"):
        (tmp_path / name).write_bytes(NET.encode())
    command(tmp_path, "set", "net[1].prototxt", "x", "name=$OS%OS%", "--in-place", OS="expanded")
    assert '"$OS%OS%"' in (tmp_path / "net[1].prototxt").read_text(encoding="utf-8")
    assert (tmp_path / "net1.prototxt").read_bytes() == NET.encode()


@pytest.mark.parametrize(
    ("typed", "checked"),
    [("*.txt", ["a1.txt", "a[1].txt"]), ("a[1].txt", ["a[1].txt"]), ("a[1]*", ["a[1].txt"])],
)
def test_check_expands_a_pattern_that_the_shell_left(tmp_path, monkeypatch, typed, checked):
    monkeypatch.chdir(tmp_path)
    for name in ("a1.txt", "a[1].txt"):
        (tmp_path / name).write_bytes(NET.encode())
    printed = CliRunner().invoke(netwright, ["check", typed, "--json"]).stdout
    assert [name for name in ("a1.txt", "a[1].txt") if name in printed] == checked


def test_piped_text_is_utf8_and_csv_has_a_byte_order_mark(tmp_path):
    (tmp_path / "net").write_bytes(NET.encode())
    assert "层" in command(tmp_path, "summary", "net", PYTHONIOENCODING="cp1252").stdout.decode()
    assert command(tmp_path, "summary", "net", "--csv").stdout.startswith(b"\xef\xbb\xbfLayer,")


def test_a_drawing_has_letters_where_qt_finds_no_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    pictures = []
    for name in ("abc", "xyz"):  # empty boxes would make them equal
        (tmp_path / "net").write_text(input_layer(name, 1, 4))
        command(tmp_path, "draw", "net", "-o", "net.png", FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
        pictures.append((tmp_path / "net.png").read_bytes())
    assert pictures[0] != pictures[1]


def test_no_flag_of_qt_is_inverted():
    """On Windows `~flag` lacks some of the other flags."""
    inverted = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "editor").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert) and "Q" in ast.unparse(node)
    ]
    assert inverted == []


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_no_key_is_bound_twice_or_taken_from_macos(user, monkeypatch, system):
    commands = user.open(NET).window.commands
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        commands.bind_keys()
    keys = [key.toString() for action in commands for key in commands[action.id].shortcuts()]
    assert len(keys) == len(set(keys))
    assert {"Ctrl+H", "Ctrl+Space", "Ctrl+M"}.isdisjoint(keys) is (system == "darwin")


def test_a_file_that_the_system_hands_over_is_opened(qapp, tmp_path):
    opened, application = [], QObject()
    FileOpenEvents(application, opened.append)
    QApplication.sendEvent(application, QFileOpenEvent(QUrl.fromLocalFile(str(tmp_path / "net"))))
    assert opened == [tmp_path / "net"]


@on_linux
def test_the_desktop_entry_is_added_and_removed(user, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(data := tmp_path / "data"))
    monkeypatch.setattr(sys, "executable", "/my tools/100%/python")
    user.open(NET).choose("help.desktop")
    entry = (data / "applications" / "netwright.desktop").read_text()
    assert 'Exec="/my tools/100%%/python" -P -m editor.launcher %F\n' in entry
    assert "*.prototxt" in (data / "mime" / "packages" / "netwright.xml").read_text()
    assert CliRunner().invoke(netwright, ["desktop", "--remove"]).exit_code == 0
    assert list(data.rglob("netwright*")) == []


def test_the_bundle_for_macos_starts_this_python(tmp_path):
    contents = desktop.add_bundle(tmp_path / "Netwright.app") / "Contents"
    description = plistlib.loads((contents / "Info.plist").read_bytes())
    assert description["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"] == ["prototxt"]
    script = (contents / "MacOS" / description["CFBundleExecutable"]).read_text(encoding="utf-8")
    assert shlex.split(script.splitlines()[1])[:2] == ["exec", sys.executable]


@pytest.mark.skipif(sys.platform != "win32", reason="It tests Windows' registry")
def test_windows_is_offered_the_program(tmp_path, monkeypatch):
    import winreg

    (program := tmp_path / "netwright-gui.exe").touch()
    monkeypatch.setenv("APPDATA", str(tmp_path))
    monkeypatch.setattr(desktop, "_windowed_program", lambda: program)
    monkeypatch.setattr(desktop, "_CLASSES", classes := r"Software\NetwrightTest")
    opening = rf"{classes}\Netwright.prototxt\shell\open\command"
    shortcut = desktop.add_to_desktop()
    assert (shortcut.exists(), winreg.QueryValue(winreg.HKEY_CURRENT_USER, opening)) == (
        True,
        f'"{program}" "%1"',
    )
    desktop.remove_from_desktop()
    assert not shortcut.exists()
    with pytest.raises(FileNotFoundError):
        winreg.QueryValue(winreg.HKEY_CURRENT_USER, opening)
    for key in (r"\.prototxt\OpenWithProgids", r"\.prototxt", ""):
        winreg.DeleteKey(winreg.HKEY_CURRENT_USER, classes + key)
