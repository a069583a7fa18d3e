"""Rewrites of the whole net, each shown as a diff before it is applied.

The rewrites are imported on first use, to keep startup fast.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from editor.dialogs import ask, review_diff, show_error
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from editor.window.commands.net import NetCommands, settable_shapes
from params.net.change import Rewrite
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.rewrites.fixing import fix_problems
from params.rewrites.porting.inputs import UnknownSizes
from params.schema.dialect import Dialect
from params.syntax.edits import apply_edits
from params.syntax.patch import EditError

_APPLY, _OPEN_AS_NEW = "Apply", "Open as New Net"


class RewriteCommands(Commands):
    def __init__(self, context: WindowContext, files: FileCommands, net: NetCommands) -> None:
        super().__init__(context)
        self._files, self._net = files, net

    def actions(self) -> list[Action]:
        group = "net/rewrite"
        conversions = [
            Action(
                f"net.convert.{dialect.id}",
                f"{dialect.title}…",
                "net/convert",
                partial(self._convert, dialect),
            )
            for dialect in Dialect
        ]
        return [
            Action("net.fix_problems", "&Fix Problems…", group, partial(self.review, _fix_problems)),
            Action("net.upgrade", "&Upgrade…", group, self._upgrade),
            Action("net.deploy", "&Deploy…", group, self._deploy, enabled=self._is_net),
            Action("net.cut", "&Cut to Selection…", group, self._cut, enabled=self._has_selection),
            *conversions,
        ]

    def review(self, make: Callable[[Snapshot], Rewrite], note: str = "", name_suffix: str = "") -> None:
        """Show the diff of a rewrite, and apply it if the user agrees.

        With a `name_suffix`, such as "_deploy", the result can also be opened as a new net of that name.
        """
        session, before = self._session, self._session.committed
        try:
            rewrite = make(before)
        except UnknownSizes as unknown:
            if self._net.set_input_sizes(unknown.shapes) and session.committed.shapes != before.shapes:
                self.review(make, note, name_suffix)
            return
        except EditError as error:
            show_error(self._window, error)
            return
        notes = [*rewrite.notes, note] if note else rewrite.notes
        if rewrite.edits:
            after = apply_edits(before.text, rewrite.edits)
            choices = [_OPEN_AS_NEW, _APPLY] if name_suffix else [_APPLY]
            answer = review_diff(self._window, rewrite.title, notes, before.text, after, choices, choices[0])
            if answer == _OPEN_AS_NEW:
                self._open_as_new(_derived_net(before, after), name_suffix)
            if answer != _APPLY:
                return
        else:
            ask(self._window, "No changes are needed.", ["OK"], " ".join(notes))
        if session.committed.text == before.text:  # the file may have been reloaded during the review
            session.rewrite(rewrite)

    def _open_as_new(self, snapshot: Snapshot, name_suffix: str) -> None:
        source = self._session.path or Path(self._files.untitled_name)
        name = os.fspath(source.with_stem(source.stem + name_suffix))
        self._application.open_unsaved(snapshot, name, self._window)

    def _upgrade(self) -> None:
        from params.rewrites.upgrade import upgrade

        note, weights = "", self._session.weights
        if weights and weights.is_v1:
            note = f"{weights.path} is also in the V1 format, which converters do not accept."
        self.review(upgrade, note)

    def _deploy(self) -> None:
        from params.rewrites.deploy import deploy

        self.review(deploy, name_suffix="_deploy")

    def _cut(self) -> None:
        """Keep what the selected layer needs or, with several selected, the first to the last."""
        from params.rewrites.cut import cut

        if not self._panes.deselect_hidden():
            return
        selection = self._session.selection
        first = min(selection) if len(selection) > 1 else None
        self.review(lambda snapshot: cut(snapshot, max(selection), first), name_suffix="_cut")

    def _convert(self, target: Dialect) -> None:
        from params.rewrites.convert import convert

        self.review(lambda snapshot: convert(snapshot, target))


def _fix_problems(snapshot: Snapshot) -> Rewrite:
    rewrite = fix_problems(snapshot)
    return replace(
        rewrite, notes=rewrite.notes or ("There are no problems that can be fixed automatically.",)
    )


def _derived_net(source: Snapshot, text: str) -> Snapshot:
    """Parse `text` in the dialect and state of `source`, keeping the input sizes that it still needs."""
    net = Snapshot.parse(text, source.schema, source.state)
    needed = {blob for blob, shape in settable_shapes(net, {}).items() if known(shape) is None}
    return net.viewed(shapes={blob: shape for blob, shape in source.shapes.items() if blob in needed})
