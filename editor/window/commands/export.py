"""Exporting the graph and the summary."""

from editor.dialogs import choose_destination, show_error
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from params.files import Content, FileError, encode, write_atomically
from params.net.summary import Summary


class ExportCommands(Commands):
    def __init__(self, context: WindowContext, files: FileCommands) -> None:
        super().__init__(context)
        self._files = files

    def actions(self) -> list[Action]:
        group, is_net = "file/export", self._is_net
        return [
            Action("export.graph", "Export &Graph…", group, self._export_graph, ["Ctrl+E"], is_net),
            Action("export.summary", "Export S&ummary…", group, self._export_summary, enabled=is_net),
        ]

    def _export_graph(self) -> None:
        from editor.graph.export import export_graph

        suggestion, filters = self._files.suggested_path(".svg"), "SVG (*.svg);;PNG (*.png);;PDF (*.pdf)"
        try:
            if path := choose_destination(self._window, "Export Graph", suggestion, filters):
                self._files.check_destination(path, Content.of_picture(path.suffix))
                graph = self._panes.graph.view
                scale = export_graph(
                    self._session.snapshot, path, outline=graph.folding.outline, measure=graph.measure
                )
                note = " at reduced size. Use SVG or PDF for full detail." if scale < 1 else ""
                self._session.status_message.emit(f"Exported {path.name}{note}")
        except FileError as error:
            show_error(self._window, error)

    def _export_summary(self) -> None:
        path = self._files.choose_output(
            "Export Summary", self._files.suggested_path(".csv"), "CSV (*.csv)", Content.TEXT
        )
        try:
            if path:
                write_atomically(path, encode(Summary(self._session.snapshot).as_csv(for_spreadsheet=True)))
                self._session.status_message.emit(f"Exported {path.name}")
        except FileError as error:
            show_error(self._window, error)
