"""Adding Netwright to the desktop's menu, and letting it open .prototxt files. It is for this user only."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from params.files import FileError, write_atomically

_MIME_TYPE = "text/x-prototxt"
_MIME_PACKAGE = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_MIME_TYPE}">
    <comment>Caffe net or solver</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.prototxt"/>
  </mime-type>
</mime-info>
"""
_CLASSES = r"Software\Classes"
_PROGRAM_ID = "Netwright.prototxt"
# With -P, a folder called editor beside the opened file is not imported.
_ARGUMENTS = ("-P", "-m", "editor.launcher")


@contextmanager
def _raising_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"{error.filename}: {error.strerror}.") from error


@_raising_file_errors()
def add_to_desktop() -> Path:
    """Returns the menu entry that it made. Raises FileError."""
    if sys.platform == "win32":
        return _add_on_windows()
    if sys.platform == "darwin":
        return add_bundle(_bundle())
    return add_desktop_entry(_data_folder())


@_raising_file_errors()
def remove_from_desktop() -> None:
    """Undo `add_to_desktop`. Raises FileError."""
    if sys.platform == "win32":
        _remove_on_windows()
    elif sys.platform == "darwin":
        shutil.rmtree(_bundle(), ignore_errors=True)
    else:
        remove_desktop_entry(_data_folder())


def _data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")


def _freedesktop_files(data: Path) -> tuple[Path, Path, Path]:
    return (
        data / "applications" / "netwright.desktop",
        data / "mime" / "packages" / "netwright.xml",
        data / "icons" / "hicolor" / "scalable" / "apps" / "netwright.svg",
    )


def add_desktop_entry(data: Path) -> Path:
    """As freedesktop.org specifies it, for Linux."""
    entry, mime, icon = _freedesktop_files(data)
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        "Name=Netwright",
        "Comment=Edit, check and preview Caffe nets",
        f"Exec={_quoted_for_exec(sys.executable)} {' '.join(_ARGUMENTS)} %F",
        "Icon=netwright",
        "Categories=Development;",
        f"MimeType={_MIME_TYPE};",
        "StartupWMClass=Netwright",
    ]
    _write(entry, os.fsencode("\n".join(lines) + "\n"))
    _write(mime, _MIME_PACKAGE.encode())
    _write(icon, (files("resources") / "icon.svg").read_bytes())
    _update_databases(data)
    return entry


def remove_desktop_entry(data: Path) -> None:
    for path in _freedesktop_files(data):
        path.unlink(missing_ok=True)
    _update_databases(data)


def _quoted_for_exec(word: str) -> str:
    """The specification escapes twice: once within the quotes, and once more for any value."""
    quoted = "".join(f"\\{letter}" if letter in '"`$\\' else letter for letter in word)
    return '"' + quoted.replace("\\", "\\\\").replace("%", "%%") + '"'


def _update_databases(data: Path) -> None:
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool):
            subprocess.run([tool, data / folder], capture_output=True, check=False)


def _bundle() -> Path:
    return Path.home() / "Applications" / "Netwright.app"


def add_bundle(bundle: Path) -> Path:
    """An application bundle for macOS, which starts this installation."""
    document = {
        "CFBundleTypeName": "Caffe net",
        "CFBundleTypeExtensions": ["prototxt"],
        "CFBundleTypeRole": "Editor",
    }
    description = {
        "CFBundleName": "Netwright",
        "CFBundleIdentifier": "local.netwright",
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": "netwright",
        "CFBundleDocumentTypes": [document],
    }
    script = bundle / "Contents" / "MacOS" / "netwright"
    _write(bundle / "Contents" / "Info.plist", plistlib.dumps(description))
    _write(script, os.fsencode(f'#!/bin/sh\nexec {shlex.join([sys.executable, *_ARGUMENTS])} "$@"\n'))
    script.chmod(0o755)
    return bundle


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)


if sys.platform == "win32":
    import sysconfig
    import winreg

    def _shortcut() -> Path:
        return Path(os.environ["APPDATA"], "Microsoft", "Windows", "Start Menu", "Programs", "Netwright.lnk")

    def _windowed_program() -> Path:
        """The entry point that has no console. pip puts it among the environment's scripts or the user's."""
        folders = (Path(sysconfig.get_path("scripts", scheme)) for scheme in ("nt", "nt_user"))
        for folder in folders:
            if (program := folder / "netwright-gui.exe").exists():
                return program
        raise FileNotFoundError(0, "Install Netwright with pip or pipx first", "netwright-gui.exe")

    def _add_on_windows() -> Path:
        from PySide6.QtCore import QFile

        program, shortcut = _windowed_program(), _shortcut()
        shortcut.parent.mkdir(parents=True, exist_ok=True)
        shortcut.unlink(missing_ok=True)
        if not QFile.link(os.fspath(program), os.fspath(shortcut)):
            raise OSError(0, "The shortcut cannot be made", os.fspath(shortcut))
        for key, name, value in (
            (_PROGRAM_ID, "", "Caffe net"),
            (rf"{_PROGRAM_ID}\shell\open\command", "", f'"{program}" "%1"'),
            # This offers Netwright for the files, and leaves a program that the user chose as it is.
            (r".prototxt\OpenWithProgids", _PROGRAM_ID, ""),
        ):
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{key}") as opened:
                winreg.SetValueEx(opened, name, 0, winreg.REG_SZ, value)
        return shortcut

    def _remove_on_windows() -> None:
        _shortcut().unlink(missing_ok=True)
        for key in (r"\shell\open\command", r"\shell\open", r"\shell", ""):
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{_PROGRAM_ID}{key}")
        offers = rf"{_CLASSES}\.prototxt\OpenWithProgids"
        with (
            suppress(FileNotFoundError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, offers, access=winreg.KEY_SET_VALUE) as opened,
        ):
            winreg.DeleteValue(opened, _PROGRAM_ID)
