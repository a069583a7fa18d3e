"""Exporting the preview's Play as a GIF, off the GUI thread."""

from pathlib import Path
from threading import Event

from compute.errors import Cancelled, ComputeError
from editor.background import Worker
from editor.dialogs import file_stem, show_error
from editor.preview.playback import can_play
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from params.files import Content, FileError, write_atomically

_TOPIC = "animation"


class AnimationCommands(Commands):
    def __init__(self, context: WindowContext, files: FileCommands) -> None:
        super().__init__(context)
        self._files = files
        self._cancelled = Event()
        self._worker = Worker(self)
        self._worker.ready.connect(self._finished)

    def actions(self) -> list[Action]:
        title = "Export Preview A&nimation…"
        return [Action("export.animation", title, "file/export", self._export, enabled=self._can_start)]

    def _can_start(self) -> bool:
        return self._is_net() and self._has_selection()

    def _export(self) -> None:
        pane = self._panes.preview
        request, shown = pane.shown_request, pane.preview
        if request is None or shown.kept is None or pane.canvas.stale or not can_play(shown):
            show_error(self._window, "An animation plays the close-up. Show a pooling layer's preview first.")
            return
        if self._worker.busy:
            self._session.status_message.emit("Another animation is still being exported.")
            return
        suggestion = (request.folder or Path()) / f"{file_stem(shown.kept.name)}.gif"
        path = self._files.choose_output("Export Animation", suggestion, "GIF (*.gif)", Content.IMAGE)
        if path is None:
            return
        cancelled = self._cancelled = Event()

        def job() -> Path:
            from editor.preview.animation import play_gif

            content = play_gif(request, shown, cancelled.is_set)
            if cancelled.is_set():
                raise Cancelled
            write_atomically(path, content)
            return path

        self._notices.post(_TOPIC, f"Exporting {path.name}…", [("Cancel", cancelled.set)])
        self._worker.submit(job)

    def _finished(self, result: Path | Exception, current: bool) -> None:
        self._notices.withdraw(_TOPIC)
        if isinstance(result, Path):
            self._session.status_message.emit(f"Exported {result.name}")
        elif isinstance(result, Cancelled):
            return
        elif isinstance(result, FileError | ComputeError):
            show_error(self._window, str(result))
        else:
            raise result

    def shutdown(self) -> None:
        self._cancelled.set()
        self._worker.close()
