"""Prototxt on the clipboard. The raw bytes are stored too, since Qt's text loses those that are not UTF-8."""

import atexit

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from params.files import decode, encode

_BYTES = "application/x-netwright-prototxt"


def with_text(data: QMimeData, text: str) -> QMimeData:
    data.setText(encode(text).decode(errors="replace"))
    data.setData(_BYTES, encode(text))
    return data


def text_of(data: QMimeData) -> str:
    return decode(bytes(data.data(_BYTES).data())) if data.hasFormat(_BYTES) else data.text()


def copy_text(text: str) -> None:
    QGuiApplication.clipboard().setMimeData(with_text(QMimeData(), text))


def pasted_text() -> str:
    data = QGuiApplication.clipboard().mimeData()
    return "" if data is None else text_of(data)


@atexit.register
def _release() -> None:
    """Without a display, Qt frees the clipboard's data after Python has gone, and crashes."""
    if QGuiApplication.instance() and QGuiApplication.platformName() == "offscreen":
        QGuiApplication.clipboard().clear()
