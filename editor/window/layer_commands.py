"""The commands that change the structure of the net, each as one undo step."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from editor.clipboard import copy_text, pasted_text
from editor.dialogs import Form, complain
from editor.session import Session
from editor.window.palette import Palette
from editor.window.workspace import Workspace
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites import adding, connecting, copying, naming
from params.rewrites.rewrite import Rewrite
from params.syntax.patch import EditError


class LayerCommands(QObject):
    def __init__(self, session: Session, panes: Workspace, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._panes, self._window = session, panes, window
        self._graph = panes.graph.view
        self._graph.connection_asked.connect(self.connect_to)
        self._graph.layer_asked.connect(self.add)

    @property
    def layer(self) -> Layer | None:
        current = self._session.current
        return None if current is None else self._session.snapshot.layers[current]

    def deselect_hidden(self) -> bool:
        """Keep a command off the layers that the pane in use does not show. True if any stay selected."""
        selection, shown = self._session.selection, set(self._panes.shown_layers())
        self._session.select(index for index in selection if index in shown)
        if selection and not self._session.selection:
            self._session.status_message.emit("None of the selected layers is shown in this pane.")
        return bool(self._session.selection)

    def _make(self, rewrite: Callable[[Snapshot], Rewrite]) -> None:
        self._session.commit_requested.emit()
        try:
            self._session.rewrite(rewrite(self._session.committed))
        except EditError as error:
            complain(self._window, error)

    def add(self) -> None:
        """On the selected edge, after the selected layer, or else free."""
        edge, current, snapshot = self._graph.edge, self._session.current, self._session.snapshot
        place = (
            f" before {snapshot.layers[edge[0]].name}"
            if edge
            else f" after {self.layer.name}"
            if self.layer
            else ""
        )
        if kind := Palette(self._window, f"Add a Layer{place}", snapshot.schema).choose():
            self._make(
                lambda s: (
                    adding.add_on_edge(s, kind, edge)
                    if edge
                    else adding.add_free(s, kind)
                    if current is None
                    else adding.add_after(s, kind, current)
                )
            )

    def change_type(self) -> None:
        if not self.deselect_hidden():
            return
        if kind := Palette(self._window, "Change Type", self._session.snapshot.schema).choose():
            self._make(lambda snapshot: adding.change_type(snapshot, self._session.selection, kind))

    def connect_to(self, top: Port, target: int) -> None:
        self._make(lambda snapshot: connecting.connect(snapshot, top, target))

    def connect_selected(self) -> None:
        """The second selected layer reads the first."""
        first, second = self._session.selection
        if self._session.snapshot.layers[first].tops:
            self.connect_to((first, 0), second)

    def disconnect_edge(self) -> None:
        """The selected edge or, with none, the current layer's last bottom."""
        current, layer = self._session.current, self.layer
        bottom = self._graph.edge or (
            current is not None and layer and layer.bottoms and (current, len(layer.bottoms) - 1)
        )
        if bottom:
            self._make(lambda snapshot: connecting.disconnect(snapshot, bottom))

    def delete(self) -> None:
        if self._graph.edge:
            self.disconnect_edge()
        elif self.deselect_hidden():
            self._make(lambda snapshot: connecting.delete(snapshot, self._session.selection))

    def duplicate(self) -> None:
        if self.deselect_hidden():
            self._make(lambda snapshot: copying.duplicate(snapshot, self._session.selection))

    def toggle_in_place(self) -> None:
        if (current := self._session.current) is not None:
            self._make(
                lambda snapshot: naming.set_in_place(snapshot, current, not snapshot.layers[current].in_place)
            )

    def copy(self) -> bool:
        self.deselect_hidden()
        blocks = [index for index in self._session.selection if self._session.snapshot.layers[index].entry]
        try:
            if blocks:
                copy_text(copying.copy_layers(self._session.snapshot, blocks))
        except EditError as error:
            complain(self._window, error)
            return False
        return bool(blocks)

    def cut(self) -> None:
        if self.copy():
            self.delete()

    def paste(self) -> None:
        """Layers go after the selection. A parameter block goes into the selected layers."""
        self.deselect_hidden()
        text, selection = pasted_text(), self._session.selection
        if selection and copying.is_parameter_block(text):
            self._make(
                lambda snapshot: Rewrite("Paste block", copying.paste_block(snapshot, selection, text))
            )
        else:
            self._make(lambda snapshot: copying.paste_layers(snapshot, text, max(selection, default=None)))

    def select_all(self) -> None:
        self._session.select(self._panes.shown_layers())

    def rename(self) -> None:
        self._session.commit_requested.emit()
        current, layer = self._session.current, self.layer
        if current is None or layer is None:
            return
        lead = "Weights are loaded by layer name, so a renamed layer gets none from an older .caffemodel."
        form = Form(self._window, "Rename Layer", lead, {"Name": layer.name})
        owns_top = bool(layer.tops) and not layer.in_place
        option = form.add_option("Rename its top too", layer.tops[0] == layer.name) if owns_top else None
        self._rename(
            form,
            lambda snapshot, name: naming.rename_layer(
                snapshot, current, name, with_top=bool(option and option.isChecked())
            ),
        )

    def rename_blob(self) -> None:
        self._session.commit_requested.emit()
        edge, layers = self._graph.edge, self._session.snapshot.layers
        blobs = [layers[edge[0]].bottoms[edge[1]]] if edge else self.layer.tops if self.layer else ()
        if blobs:
            form = Form(
                self._window,
                "Rename Blob",
                "Every layer that uses it follows, in every phase.",
                {"Name": blobs[0]},
            )
            self._rename(form, lambda snapshot, name: naming.rename_blob(snapshot, blobs[0], name))

    def _rename(self, form: Form, renaming: Callable[[Snapshot, str], Rewrite]) -> None:
        def take(lines: dict[str, str]) -> None:
            if form.lines["Name"].isModified():  # what Qt shows of a name may not be all of it
                self._session.rewrite(renaming(self._session.committed, lines["Name"]))

        form.fill(take)
