"""Loading Qt without slowing down every later import."""

import builtins
from importlib import import_module


def load_qt() -> None:
    """Import PySide, and remove the import hook that it installs. Call this before any other use of Qt.

    The hook serves `from __feature__ import ...`, which the editor does not use. It reads the source of
    every module that is imported after it, which takes a tenth of the time to start.
    """
    plain_import = builtins.__import__
    import_module("PySide6.QtCore")
    builtins.__import__ = plain_import
