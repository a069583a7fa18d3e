"""Qt without a display, for the commands that make a picture."""

import os
import sys
from functools import cache
from pathlib import Path

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QFont, QFontDatabase, QFontMetrics
from PySide6.QtWidgets import QApplication

from editor.theme import LIGHT, apply_theme

_WINDOWS_FONTS = ("segoeui.ttf", "segoeuib.ttf", "arial.ttf", "arialbd.ttf", "msyh.ttc", "malgun.ttf")


@cache  # keeps the application alive
def ensure_application() -> QCoreApplication:
    if (running := QApplication.instance()) is not None:
        return running
    app = QApplication(["netwright", "-platform", "offscreen"])
    app.setStyle("Fusion")
    provide_fonts()
    apply_theme(app, LIGHT)
    return app


def provide_fonts() -> None:
    """Give the offscreen platform fonts where it finds none, as on Windows, or every letter is a box."""
    if QFontMetrics(QApplication.font()).inFont("a"):
        return
    handles = [QFontDatabase.addApplicationFont(os.fspath(path)) for path in _system_fonts()]
    if not handles:  # a bare server or container
        from PIL import ImageFont

        handles = [QFontDatabase.addApplicationFontFromData(ImageFont.load_default(9).font_bytes)]  # type: ignore[union-attr]
    families = [family for handle in handles for family in QFontDatabase.applicationFontFamilies(handle)]
    QApplication.setFont(QFont(list(dict.fromkeys(families)), QApplication.font().pointSize()))


def _system_fonts() -> list[Path]:
    """Windows' usual fonts, for Latin, Chinese, Japanese and Korean text. Loading all of them is slow."""
    if sys.platform != "win32":
        return []
    folder = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")
    usual = [folder / name for name in _WINDOWS_FONTS if (folder / name).exists()]
    return usual or sorted(folder.glob("*.ttf"))
