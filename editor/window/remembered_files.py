"""Remembers for each net the weights, the photo, its preparation and the class names."""

import dataclasses
import os
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject

from compute.inputs.options import ImageOptions, Preprocessing
from compute.inputs.preprocessing import stated_preprocessing
from editor.storage.preview_files import PreviewFiles, stored_path
from editor.window.commands.base import WindowContext
from editor.window.commands.weights import WeightsCommands
from params.wording import listed

_TOPIC = "missing files"


class RememberedFiles(QObject):
    """Stores each choice as it changes. A file that has gone stays remembered, since it may come back."""

    def __init__(self, context: WindowContext, weights: WeightsCommands) -> None:
        super().__init__(context.window)
        self._session, self._notices, self._weights = context.session, context.notices, weights
        self._settings, self._controls = context.application.settings, context.panes.preview.controls
        self._known = PreviewFiles()  # as of the last change
        self._restored = PreviewFiles()  # what came with the net, and so leaves with it
        self._is_restoring = False
        self._session.loaded.connect(self._restore)
        for signal in (self._controls.changed, self._session.weights_changed):
            signal.connect(self._remember_changes)
        self._session.history.cleanChanged.connect(self._remember_saved_weights)

    @property
    def in_use(self) -> PreviewFiles:
        source = self._controls.source
        options = source.image_options
        return PreviewFiles(
            stored_path(self._weights.restoring or self._session.weights_file),
            tuple((blob, stored_path(path)) for blob, path in source.files),
            stored_path(source.labels),
            options and replace(options, mean_file=stored_path(options.mean_file)),
        )

    def use(self, files: PreviewFiles) -> None:
        """Preview with these files, without storing them. An input for an unknown blob is left out."""
        self._is_restoring = True
        if files.weights:
            self._weights.restore(Path(files.weights))
        blobs = self._session.snapshot.contents.layer_index.by_blob
        source = replace(
            self._controls.source,
            files=tuple((blob, Path(path)) for blob, path in files.inputs if blob is None or blob in blobs),
            labels=Path(files.labels) if files.labels else None,
            image_options=files.image_options,
        )
        self._controls.set_source(source)
        self._is_restoring = False
        self._known = self._restored = self.in_use

    def remember(self) -> None:
        """Store all the choices, for a net that has just been given a new path."""
        if path := self._session.path:
            stored = PreviewFiles.from_settings(self._settings.of_file(path))
            self._store(self.in_use, stored)

    def keep_nearby_files(self, earlier_folder: Path | None) -> None:
        """After a save, choose the class names and the mean file that were found only from the old place."""
        session, source = self._session, self._controls.source
        net, weights, weights_file = session.committed, session.weights, session.weights_file
        if not (session.path and weights and weights.path and weights_file):
            return
        from compute.results.answer_labels import answer_labels

        folder = session.path.parent
        if source.labels is None and not answer_labels(net, (folder, weights_file.parent)):
            labels = answer_labels(net, (earlier_folder or weights.path.parent, weights.path.parent))
            source = replace(source, labels=labels.path if labels else None)
        before = stated_preprocessing(net, weights, earlier_folder)
        after = stated_preprocessing(net, dataclasses.replace(weights, path=weights_file), folder)
        if source.image_options is None and _has_mean_file(before) and not _has_mean_file(after):
            options = ImageOptions(mean_file=stored_path(before.mean_file), scale=before.scale)
            source = replace(source, image_options=options)
        if source != self._controls.source:
            self._controls.set_source(source)

    def _restore(self) -> None:
        path, chosen = self._session.path, self.in_use.inputs
        stored = PreviewFiles.from_settings(self._settings.of_file(path) if path else {})
        missing = stored.missing()
        files = stored.without(missing)
        if not files.inputs and chosen != self._restored.inputs:
            files = replace(files, inputs=chosen)  # a photo that was dropped just before the net
        self.use(files)
        self._store(self.in_use, stored.without(missing))
        if missing:
            text = f"Last time this net used {listed(missing)}, which cannot be found now."
            self._notices.post(_TOPIC, text, [("Forget", self.remember)])

    def _remember_changes(self) -> None:
        if self._is_restoring:
            return
        files = self.in_use
        if self._session.history_involves_weights:  # the text on disk may need other weights than these
            files = replace(files, weights=self._known.weights)
        self._store(files, self._known)

    def _remember_saved_weights(self, is_saved: bool) -> None:
        if is_saved and self._session.history_involves_weights:
            self._store(self.in_use, self._known)

    def _store(self, files: PreviewFiles, earlier: PreviewFiles) -> None:
        self._known = files
        if self._session.path and files != earlier:
            self._settings.remember(self._session.path, **files.changes_from(earlier))


def _has_mean_file(preprocessing: Preprocessing) -> bool:
    return os.path.isfile(stored_path(preprocessing.mean_file))  # noqa: PTH113 (never raises)
