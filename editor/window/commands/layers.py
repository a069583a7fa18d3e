"""The commands that change the structure of the net, each as one undo step."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from editor.clipboard import copy_text, pasted_text
from editor.dialogs import Form, show_error
from editor.session import Selection
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from params.net.change import Rewrite
from params.net.layer import Layer
from params.net.patterns import TYPE_PREFIX, search_layers
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites import adding, connecting, copying, naming
from params.syntax.patch import EditError

if TYPE_CHECKING:
    from params.schema.type_search import TypeMatch


class LayerCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._graph = self._panes.graph.view
        self._graph.connection_requested.connect(self.connect_to)
        self._graph.layer_requested.connect(self.add)

    def actions(self) -> list[Action]:
        is_net, selected = self._is_net, self._has_selection
        add, change, connect, select = "layer/add", "layer/change", "layer/connect", "layer/select"
        return [
            Action("layer.add", "&Add Layer…", add, self.add, ["Ctrl+L"], is_net),
            Action("layer.duplicate", "D&uplicate", add, self.duplicate, ["Ctrl+D"], selected),
            Action("layer.delete", "&Delete Layer", add, self.delete, enabled=selected),
            Action("layer.rename", "&Rename…", change, self.rename, ["F2"], selected),
            Action("layer.rename_blob", "Rename &Blob…", change, self.rename_blob, ["Shift+F2"], is_net),
            Action("layer.change_type", "Change &Type…", change, self.change_type, ["Ctrl+T"], selected),
            Action(
                "layer.in_place",
                "Compute In &Place",
                change,
                self.toggle_in_place,
                ["Ctrl+I"],
                selected,
                checked=lambda: bool(self.layer and self.layer.in_place),
            ),
            Action("layer.freeze", "&Freeze", change, self.freeze, ["F7"], selected),
            Action("layer.unfreeze", "U&nfreeze", change, self.unfreeze, ["Shift+F7"], selected),
            Action(
                "layer.connect",
                "&Connect Selected Layers",
                connect,
                self.connect_selected,
                ["Ctrl+J"],
                enabled=lambda: len(self._session.selection) == 2,
            ),
            Action(
                "layer.disconnect", "D&isconnect", connect, self.disconnect_edge, ["Ctrl+Shift+J"], is_net
            ),
            Action(
                "layer.select_same_type",
                "Select &Same Type",
                select,
                self.select_same_type,
                ["Ctrl+Shift+T"],
                selected,
            ),
            Action(
                "layer.select_matching",
                "Select &Matching…",
                select,
                self.select_matching,
                ["Ctrl+Shift+A"],
                is_net,
            ),
        ]

    @property
    def layer(self) -> Layer | None:
        current = self._session.current
        return None if current is None else self._session.snapshot.layers[current]

    def _refuse_folded(self) -> bool:
        """Whether a command for one layer must stop, since a folded block hides the current one."""
        if is_hidden := self._graph.folding.can_open:
            self._session.status_message.emit("Open the block, and choose one of its layers.")
        return is_hidden

    def _apply(self, rewrite: Callable[[Snapshot], Rewrite]) -> None:
        try:
            self._commit(rewrite(self._session.committed))
        except EditError as error:
            show_error(self._window, error)

    def _commit(self, rewrite: Rewrite) -> None:
        """Apply a rewrite, and show its notes. Raises EditError."""
        self._session.rewrite(rewrite)
        if rewrite.notes:
            self._session.status_message.emit(" ".join(rewrite.notes))

    def _choose_type(self, title: str) -> "TypeMatch | None":
        from editor.window.palette import Palette

        return Palette(self._window, title, self._session.snapshot.schema).choose()

    def add(self) -> None:
        """Add a layer on the selected edge, after the selected layers, or unconnected."""
        edge, selection, snapshot = self._graph.edge, self._session.selection, self._session.snapshot
        if edge:
            title = f"Add Layer Before {snapshot.layers[edge[0]].name}"
        elif block := self._graph.folding.selected_block:
            title, selection = f"Add Layer After {block.title}", (block.output,)
        elif len(selection) > 1:
            title = f"Add Layer After {len(selection)} Layers"
        elif self.layer:
            title = f"Add Layer After {self.layer.name}"
        else:
            title = "Add Layer"
        match = self._choose_type(title)
        if match is None:
            return
        kind, preset = match.kind, match.preset
        if edge:
            self._apply(lambda snapshot: adding.add_on_edge(snapshot, kind, edge, preset))
        else:
            self._apply(lambda snapshot: adding.add_reading(snapshot, kind, selection, preset))

    def change_type(self) -> None:
        if not self._panes.deselect_hidden():
            return
        selection = self._session.selection
        if match := self._choose_type("Change Type"):
            self._apply(lambda snapshot: adding.retype(snapshot, selection, match.kind, match.preset))

    def freeze(self) -> None:
        from params.rewrites.freezing import freeze

        self._change_learning(freeze, "The selection is frozen already.")

    def unfreeze(self) -> None:
        from params.rewrites.freezing import unfreeze

        self._change_learning(unfreeze, "Nothing in the selection is frozen.")

    def _change_learning(self, change: Callable[[Snapshot, Selection], Rewrite], if_unchanged: str) -> None:
        def reported(snapshot: Snapshot) -> Rewrite:
            rewrite = change(snapshot, self._session.selection)
            return replace(rewrite, notes=rewrite.notes if rewrite.edits else (if_unchanged,))

        if self._panes.deselect_hidden():
            self._apply(reported)

    def connect_to(self, top: Port, target: int) -> None:
        self._apply(lambda snapshot: connecting.connect(snapshot, top, target))

    def connect_selected(self) -> None:
        """Connect the top of the layer selected first to the layer selected second."""
        first, second = self._session.selection
        if self._session.snapshot.layers[first].tops:
            self.connect_to((first, 0), second)

    def disconnect_edge(self) -> None:
        """Remove the selected edge or, if there is none, the current layer's last bottom."""
        bottom, current, layer = self._graph.edge, self._session.current, self.layer
        if not bottom and current is not None and layer and layer.bottoms and not self._refuse_folded():
            bottom = current, len(layer.bottoms) - 1
        if bottom:
            self._apply(lambda snapshot: connecting.disconnect(snapshot, bottom))

    def delete(self) -> None:
        if self._graph.edge:
            self.disconnect_edge()
        elif self._panes.deselect_hidden():
            self._apply(lambda snapshot: connecting.delete(snapshot, self._session.selection))

    def duplicate(self) -> None:
        if block := self._graph.folding.selected_block:
            from params.rewrites.repeating import repeat_block

            self._apply(lambda snapshot: repeat_block(snapshot, block))
        elif self._panes.deselect_hidden():
            self._apply(lambda snapshot: copying.duplicate(snapshot, self._session.selection))

    def toggle_in_place(self) -> None:
        if (current := self._session.current) is not None and not self._refuse_folded():
            self._apply(
                lambda snapshot: naming.set_in_place(snapshot, current, not snapshot.layers[current].in_place)
            )

    def copy(self) -> bool:
        self._panes.deselect_hidden()
        blocks = [index for index in self._session.selection if self._session.snapshot.layers[index].entry]
        try:
            if blocks:
                copy_text(copying.copy_layers(self._session.snapshot, blocks))
        except EditError as error:
            show_error(self._window, error)
            return False
        return bool(blocks)

    def cut(self) -> None:
        if self.copy():
            self.delete()

    def paste(self) -> None:
        """Layers go after the selection. A parameter block goes into the selected layers."""
        self._panes.deselect_hidden()
        text, selection = pasted_text(), self._session.selection
        if selection and copying.is_parameter_block(text):
            self._apply(lambda snapshot: copying.paste_block(snapshot, selection, text))
        else:
            self._apply(lambda snapshot: copying.paste_layers(snapshot, text, max(selection, default=None)))

    def select_all(self) -> None:
        self._session.select(self._panes.shown_layers())

    def select_same_type(self) -> None:
        layers = self._session.snapshot.layers
        types = {layers[index].type_name for index in self._session.selection}
        self._select_shown(index for index, layer in enumerate(layers) if layer.type_name in types)

    def select_matching(self) -> None:
        def accept(values: dict[str, str]) -> None:
            pattern = values["Layers"].strip()
            if not pattern or not self._select_shown(search_layers(self._session.snapshot, pattern)):
                raise ValueError("No layer that is shown matches.")

        intro = "Give a part of a name or type, a glob such as conv*, or a type such as type:ReLU."
        suggestion = f"{TYPE_PREFIX}{self.layer.type_name}" if self.layer else ""
        Form(self._window, "Select Layers", intro, {"Layers": suggestion}).fill(accept)

    def _select_shown(self, layers: Iterable[int]) -> bool:
        """Select those of the layers that are shown. Returns whether there are any."""
        shown, current = set(self._panes.shown_layers()), self._session.current
        chosen = sorted((index for index in layers if index in shown), key=lambda index: index == current)
        if chosen:
            self._session.select(chosen)
        return bool(chosen)

    def rename(self) -> None:
        current, layer = self._session.current, self.layer
        if current is None or layer is None or self._refuse_folded():
            return
        weights, intro = self._session.weights, ""
        if weights is None and layer.traits.has_weights:
            intro = "Caffe finds weights by layer name. For trained ones to follow, load them first."
        form = Form(self._window, "Rename Layer", intro, {"Name": layer.name})
        owns_top = bool(layer.tops) and not layer.in_place
        option = (
            form.add_option("Also rename its top blob", layer.tops[0] == layer.name) if owns_top else None
        )
        afresh = None
        if weights and layer.name in weights.layers:
            title = "Start it afresh, without its trained weights"
            afresh = form.add_option(title, self._session.weights_misfit(current))
        self._rename(
            form,
            lambda snapshot, name: naming.rename_layer(
                snapshot,
                current,
                name,
                with_top=bool(option and option.isChecked()),
                afresh=bool(afresh and afresh.isChecked()),
            ),
        )

    def rename_blob(self) -> None:
        edge, layers = self._graph.edge, self._session.snapshot.layers
        if edge:
            blob = layers[edge[0]].bottoms[edge[1]]
        elif self.layer and self.layer.tops and not self._refuse_folded():
            blob = self.layer.tops[0]
        else:
            return
        intro = "The blob is renamed in every layer that uses it, in all phases."
        form = Form(self._window, "Rename Blob", intro, {"Name": blob})
        self._rename(form, lambda snapshot, name: naming.rename_blob(snapshot, blob, name))

    def _rename(self, form: Form, renaming: Callable[[Snapshot, str], Rewrite]) -> None:
        def accept(values: dict[str, str]) -> None:
            if form.lines["Name"].isModified():  # Qt may show a shortened or escaped form of the name
                self._commit(renaming(self._session.committed, values["Name"]))

        form.fill(accept)
