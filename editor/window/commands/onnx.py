"""Exporting the net to ONNX, off the GUI thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from compute.errors import Cancelled, ComputeError
from compute.export.options import NEWEST_OPSET, OLDEST_OPSET, ExportOptions
from compute.inputs.preprocessing import UnknownPreprocessing
from editor.dialogs import Form, ask, run, show_error
from editor.markup import menu_text, plain
from editor.progress import Progress
from editor.window.actions import Action
from editor.window.background_task import BackgroundTask
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from editor.window.commands.rewrites import RewriteCommands
from params.files import Content, FileError
from params.net.snapshot import Snapshot
from params.wording import listed

if TYPE_CHECKING:
    from compute.export.report import Export

_TOPIC = "onnx"
_TITLE = "Export to ONNX"
_OPSET = f"Opset ({OLDEST_OPSET} to {NEWEST_OPSET})"
_INTRO = "The export is run in onnxruntime first, and written only if every layer agrees with Netwright."


class OnnxCommands(Commands):
    """The net is first checked, so that nobody fills in two dialogs only to be refused."""

    def __init__(self, context: WindowContext, files: FileCommands, rewrites: RewriteCommands) -> None:
        super().__init__(context)
        self._files, self._rewrites = files, rewrites
        self._options = ExportOptions()
        self._checks_own_input = True
        self._net: Snapshot | None = None  # the one that the worker was given
        self._task = BackgroundTask(self, self._notices, _TOPIC)
        self._task.finished.connect(self._finished)

    def actions(self) -> list[Action]:
        return [Action("export.onnx", "Export to ONN&X…", "file/export", self._check, enabled=self._is_net)]

    def _check(self) -> None:
        if self._task.busy:
            self._session.status_message.emit("Another export is still running.")
            return
        net, weights = self._session.committed, self._session.weights

        def job(progress: Progress) -> None:
            from compute.export.building import require_exportable

            require_exportable(net, weights)

        self._start("Looking at the net…", job)

    def _export(self) -> None:
        session, source = self._session, self._panes.preview.controls.source
        suggestion = self._files.suggested_path(".onnx")
        if not self._ask_for_options([file.name for _, file in source.files]):
            return
        if not (path := self._files.choose_output(_TITLE, suggestion, "ONNX (*.onnx)", Content.ONNX)):
            return
        net, weights, options = session.committed, session.weights, self._options
        files, folder = source.files if self._checks_own_input else (), self._panes.preview.folder()

        def job(progress: Progress) -> "Export":
            from compute.export.exporting import export_net

            return export_net(
                net,
                path,
                weights,
                options,
                files=files,
                image_options=source.image_options,
                folder=folder,
                progress=progress.report_stage,
                cancelled=lambda: progress.is_cancelled,
            )

        self._start(f"Exporting {path.name}…", job)

    def _ask_for_options(self, inputs: list[str]) -> bool:
        form = Form(self._window, _TITLE, _INTRO, {_OPSET: str(self._options.opset)})
        dynamic = form.add_option("Take a batch of any size", self._options.dynamic_batch)
        embedded = form.add_option(
            "Put the image preparation in the graph", self._options.embed_preprocessing
        )
        embedded.setToolTip(
            "The model then takes RGB pixels from 0 to 255, and applies the mean and scale itself."
        )
        if inputs:
            own = form.add_option(menu_text(f"Also check it on {listed(inputs)}"), self._checks_own_input)
            own.toggled.connect(self._set_checks_own_input)

        def accept(values: dict[str, str]) -> None:
            opset = values[_OPSET].strip()
            self._options = ExportOptions(
                opset=int(opset) if opset.isdecimal() else 0,
                dynamic_batch=dynamic.isChecked(),
                embed_preprocessing=embedded.isChecked(),
            )

        return form.fill(accept)

    def _set_checks_own_input(self, checked: bool) -> None:
        self._checks_own_input = checked

    def _start(self, text: str, job: Callable[[Progress], object]) -> None:
        self._net = self._session.committed
        self._task.start(text, job)

    def _finished(self, result: "Export | Exception | None") -> None:
        from compute.export.report import Export

        if isinstance(result, Export):
            text = f"Exported {result.path.name}. {result.describe_proof()}"
            self._notices.post(_TOPIC, text, [("Details", partial(self._show_details, result))])
        elif isinstance(result, Cancelled) or self._task.is_cancelled:
            self._session.status_message.emit("The export was cancelled, and nothing was written.")
        elif result is None:
            self._export()
        elif isinstance(result, UnknownPreprocessing):
            show_error(self._window, result, "State the mean and scale under Options in the Preview.")
        elif isinstance(result, ComputeError):
            if result.layer is not None and self._session.committed is self._net:
                self._session.select([result.layer])
            self._explain(result)
        elif isinstance(result, FileError | MemoryError):
            show_error(self._window, str(result) or "There is not enough memory to export this net.")
        else:
            raise result

    def _explain(self, error: ComputeError) -> None:
        from compute.export.report import DEPLOY, Refusal

        if not isinstance(error, Refusal):
            show_error(self._window, error)
        elif DEPLOY not in error.remedies:
            show_error(self._window, error.in_window)
        elif ask(self._window, error.in_window, ["Deploy…", "Cancel"]) == "Deploy…":
            self._rewrites.deploy()

    def _show_details(self, export: "Export") -> None:
        from PySide6.QtWidgets import QMessageBox

        notes = [f"{note[0].upper()}{note[1:]}." for note in export.notes]
        paragraphs = [[export.describe_file()], export.describe_ports(), *([note] for note in notes)]
        box = QMessageBox(QMessageBox.Icon.Information, _TITLE, "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText("\n\n".join("\n".join(map(plain, lines)) for lines in paragraphs))
        run(box)

    def shutdown(self) -> None:
        self._task.close()
