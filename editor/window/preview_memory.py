"""Remembers the preview's image preprocessing options for each file."""

import os

import msgspec
from PySide6.QtCore import QObject

from compute.inputs.options import ImageOptions
from editor.preview.pane import PreviewPane
from editor.session import Session
from editor.storage.settings import Settings


class PreviewMemory(QObject):
    def __init__(self, session: Session, preview: PreviewPane, settings: Settings) -> None:
        super().__init__(preview)
        self._session, self._preview, self._settings = session, preview, settings
        session.loaded.connect(self._restore)
        preview.controls.changed.connect(self._remember_if_changed)
        self._remembered: ImageOptions | None = None

    def _restore(self) -> None:
        path = self._session.path
        stored = self._settings.of_file(path).get("image_options") if path else None
        try:
            self._remembered = msgspec.convert(stored, ImageOptions | None)
        except msgspec.ValidationError:
            self._remembered = None  # ignore a damaged setting
        self._preview.set_image_options(self._remembered)

    def _remember_if_changed(self) -> None:
        if self._preview.controls.source.image_options != self._remembered:
            self.remember()

    def remember(self) -> None:
        options = self._remembered = self._preview.controls.source.image_options
        if options and options.mean_file:
            options = msgspec.structs.replace(options, mean_file=os.path.abspath(options.mean_file))  # noqa: PTH100
        if self._session.path:
            self._settings.remember(self._session.path, image_options=msgspec.to_builtins(options))
