"""Settings that persist between runs."""

import json
import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

FORMAT_VERSION = 1
_MAX_RECENT_FILES = 12
_MAX_FILES_WITH_SETTINGS = 200


def home() -> Path:
    """The folder for settings, recovery files and the log. NETWRIGHT_HOME overrides the system's choice."""
    default = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation), "netwright"
    )
    return Path(os.environ.get("NETWRIGHT_HOME") or default)


class Settings:
    """The settings file. Values are stored as JSON, which preserves file names that Qt's strings mangle."""

    def __init__(self) -> None:
        self._store = QSettings(os.fspath(home() / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: Any) -> Any:
        """The stored value, or `default` if it is missing, damaged or of another type."""
        try:
            value = json.loads(str(self._store.value(key, "")))
        except ValueError:
            return default
        return value if type(value) is type(default) else default

    def set(self, key: str, value: Any) -> None:
        if not self._store.contains("format"):
            self._store.setValue("format", FORMAT_VERSION)
        self._store.setValue(key, json.dumps(value))
        self._store.sync()

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.get("recent", []) if isinstance(name, str)]

    def note_recent(self, path: Path) -> None:
        self.set(
            "recent", [os.fspath(p) for p in dict.fromkeys((path, *self.recent_files))][:_MAX_RECENT_FILES]
        )

    def of_file(self, path: Path) -> dict[str, Any]:
        """The settings of one file: its dialect, input sizes and image options."""
        choices = self.get("files", {}).get(os.fspath(path))
        return choices if isinstance(choices, dict) else {}

    def remember(self, path: Path, **choices: Any) -> None:
        files, merged = self.get("files", {}), self.of_file(path) | choices
        files.pop(os.fspath(path), None)
        self.set("files", dict([*files.items(), (os.fspath(path), merged)][-_MAX_FILES_WITH_SETTINGS:]))
