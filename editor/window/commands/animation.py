"""Exporting the preview's Play as a GIF, off the GUI thread."""

from pathlib import Path

from compute.errors import Cancelled, ComputeError
from editor.dialogs import file_stem, show_error
from editor.preview.playback import can_play
from editor.progress import Progress
from editor.window.actions import Action
from editor.window.background_task import BackgroundTask
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from params.files import Content, FileError, write_atomically


class AnimationCommands(Commands):
    def __init__(self, context: WindowContext, files: FileCommands) -> None:
        super().__init__(context)
        self._files = files
        self._task = BackgroundTask(self, self._notices, "animation")
        self._task.finished.connect(self._finished)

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
        if self._task.busy:
            self._session.status_message.emit("Another animation is still being exported.")
            return
        suggestion = (request.folder or Path()) / f"{file_stem(shown.kept.name)}.gif"
        path = self._files.choose_output("Export Animation", suggestion, "GIF (*.gif)", Content.IMAGE)
        if path is None:
            return

        def job(progress: Progress) -> Path:
            from editor.preview.animation import play_gif

            content = play_gif(request, shown, lambda: progress.is_cancelled)
            progress.report(1, 1)  # the last chance to cancel
            write_atomically(path, content)
            return path

        self._task.start(f"Exporting {path.name}…", job)

    def _finished(self, result: Path | Exception) -> None:
        if isinstance(result, Path):
            self._session.status_message.emit(f"Exported {result.name}")
        elif isinstance(result, Cancelled):
            return
        elif isinstance(result, FileError | ComputeError):
            show_error(self._window, str(result))
        else:
            raise result

    def shutdown(self) -> None:
        self._task.close()
