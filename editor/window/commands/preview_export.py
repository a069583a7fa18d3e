"""Exporting and copying what the preview shows."""

from io import BytesIO
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from compute.preview.pinned import PinnedTensor
from editor.dialogs import file_stem, show_error
from editor.preview.drawing import png_bytes, render_image
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from params.files import Content, FileError, write_atomically


class PreviewExportCommands(Commands):
    def __init__(self, context: WindowContext, files: FileCommands) -> None:
        super().__init__(context)
        self._files, self._pane = files, self._panes.preview
        self._pane.controls.copy.clicked.connect(self._copy_picture)

    def actions(self) -> list[Action]:
        group, is_net = "file/export", self._is_net
        return [
            Action("export.tensor", "Export Preview &Tensor…", group, self._export_tensor, enabled=is_net),
            Action("export.image", "Export Preview &Image…", group, self._export_picture),
            Action("export.copy", "Copy Preview &Picture", group, self._copy_picture, ["Ctrl+Shift+C"]),
        ]

    def _export_tensor(self) -> None:
        if self._has_picture() and (kept := self._pane.preview.kept):
            suggestion, filters = self._suggestion(kept.name, ".npy"), "NumPy arrays (*.npy)"
            if path := self._files.choose_output("Export Tensor", suggestion, filters, Content.ARRAY):
                self._write(path, _npy_bytes(kept))

    def _export_picture(self) -> None:
        if self._has_picture():
            preview = self._pane.preview
            name = preview.kept.name if preview.kept else preview.cards[0].title
            suggestion, filters = self._suggestion(name, ".png"), "PNG images (*.png)"
            if path := self._files.choose_output("Export Picture", suggestion, filters, Content.IMAGE):
                self._write(path, png_bytes(preview, self._pane.canvas.zoom))

    def _copy_picture(self) -> None:
        if self._has_picture():
            QGuiApplication.clipboard().setImage(render_image(self._pane.preview, self._pane.canvas.zoom))
            self._session.status_message.emit("Copied the picture")

    def _has_picture(self) -> bool:
        """Whether an up-to-date picture is on show. If not, it tells the user."""
        if self._pane.canvas.stale or not self._pane.preview.cards:
            self._session.status_message.emit(
                "There is nothing to export until the Preview tab shows a result."
            )
            return False
        return True

    def _suggestion(self, name: str, suffix: str) -> Path:
        return (self._pane.folder() or Path()) / (file_stem(name) + suffix)

    def _write(self, path: Path, content: bytes) -> None:
        try:
            write_atomically(path, content)
        except FileError as error:
            show_error(self._window, error)
        else:
            self._session.status_message.emit(f"Exported {path.name}")


def _npy_bytes(kept: PinnedTensor) -> bytes:
    import numpy as np  # the worker has loaded it by now

    np.save(buffer := BytesIO(), kept.values())
    return buffer.getvalue()
