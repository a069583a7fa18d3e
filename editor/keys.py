"""Shortcuts that differ between systems."""

import sys

from PySide6.QtGui import QKeySequence

# Qt's Ctrl is Command on macOS. These keys then belong to the system, or type a character.
_ON_MACOS = {
    "Ctrl+H": "Ctrl+Alt+F",  # Hide
    "Ctrl+Space": "Alt+Esc",  # Spotlight
    "Ctrl+M": "Ctrl+Shift+M",  # Minimise
    "Ctrl+G": "Meta+G",  # Find Next
    "Alt+1": "Ctrl+Alt+1",
    "Alt+2": "Ctrl+Alt+2",
}


def platform_key(key: str) -> QKeySequence:
    """A shortcut, or the one that takes its place on this system."""
    return QKeySequence(_ON_MACOS.get(key, key) if sys.platform == "darwin" else key)


def key_name(key: str) -> str:
    """A shortcut as this system writes it, for a hint."""
    return platform_key(key).toString(QKeySequence.SequenceFormat.NativeText)
