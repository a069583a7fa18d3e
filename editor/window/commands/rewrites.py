"""Rewrites of the whole net, each shown as a diff before it is applied.

The rewrites are imported on first use, to keep startup fast.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from compute.errors import Cancelled
from editor.dialogs import ask, review_diff, show_error
from editor.progress import Progress
from editor.weight_changes import unless_equivalent
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from editor.window.commands.net import NetCommands, settable_shapes
from editor.window.commands.weights import WeightsCommands
from params.files import FileError
from params.net.change import Rewrite
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.rewrites.porting.inputs import UnknownSizes
from params.schema.dialect import Dialect
from params.syntax.edits import difference
from params.syntax.patch import EditError
from params.wording import listed

if TYPE_CHECKING:
    from compute.porting.sizes import Suggestion
    from compute.weights import Weights

_APPLY, _OPEN_AS_NEW, _SAVE_AS = "Apply", "Open as New Net", "Save As…"
_DEPLOY = "_deploy"
_TRAINING_WORD = re.compile(r"(?<![a-z])train(?:[-_]?(?:val|test))?(?![a-z])", re.IGNORECASE)
_Stage = Callable[[Snapshot], Rewrite]


class _Result(NamedTuple):
    """What one or more rewrites make of a net and its weights."""

    rewrite: Rewrite  # all of them as one, with every note
    text: str
    weights: Weights | None


class RewriteCommands(Commands):
    def __init__(
        self, context: WindowContext, files: FileCommands, net: NetCommands, weights: WeightsCommands
    ) -> None:
        super().__init__(context)
        self._files, self._net, self._weights = files, net, weights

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
            Action("net.fix_problems", "&Fix Problems…", group, partial(self._review, [_fix_problems])),
            Action("net.upgrade", "&Upgrade…", group, self._upgrade),
            Action("net.deploy", "&Deploy…", group, self.deploy, enabled=self._is_net),
            Action("net.fold", "Fold &BatchNorm…", group, self._fold, enabled=self._is_net),
            Action(
                "net.deploy_folded", "Deplo&y and Fold…", group, self._deploy_folded, enabled=self._is_net
            ),
            Action("net.cut", "&Cut to Selection…", group, self._cut, enabled=self._has_selection),
            *conversions,
        ]

    def _review(self, stages: Sequence[_Stage], name_suffix: str = "") -> None:
        """Show the diff of these rewrites, made one after another, and apply it if the user agrees.

        With a `name_suffix`, such as "_deploy", the result can also become a new net of that name.
        """
        session = self._session
        session.weights_needed.emit()
        before, weights = session.committed, session.weights
        try:
            result = self._result(stages)
        except Cancelled:
            return
        except EditError as error:
            show_error(self._window, error)
            return
        rewrite = result.rewrite
        if rewrite.edits or result.weights is not weights:
            choices = [_OPEN_AS_NEW, _SAVE_AS, _APPLY] if name_suffix else [_APPLY]
            answer = review_diff(
                self._window, rewrite.title, rewrite.notes, before.text, result.text, choices, choices[0]
            )
        else:
            ask(self._window, "No changes are needed.", ["OK"], " ".join(rewrite.notes))
            answer = _APPLY  # the dialect may still change
        if answer in (_OPEN_AS_NEW, _SAVE_AS):
            source = session.path or Path(self._files.untitled_name)
            name = os.fspath(_derived_path(source, name_suffix))
            net = _derived_net(session.committed, result.text)
            self._application.open_unsaved(net, name, self._window, result.weights, save=answer == _SAVE_AS)
        elif answer and session.committed.text == before.text:  # it may have been reloaded meanwhile
            session.rewrite(rewrite, result.weights)

    def _result(self, stages: Sequence[_Stage]) -> _Result:
        """Ask for any sizes that are needed. Raises EditError or Cancelled."""
        while True:
            net, weights = self._session.committed, self._session.weights
            try:
                if weights is None:
                    return _rewritten(net, None, stages, Progress())
                job = partial(_rewritten, net, weights, stages)
                return self._weights.compute("Rewriting the net, and checking its weights…", job)
            except UnknownSizes as unknown:
                self._ask_for_sizes(unknown)
                if self._session.committed.shapes == net.shapes:
                    raise Cancelled from unknown

    def _ask_for_sizes(self, unknown: UnknownSizes) -> None:
        net, weights, folder = self._session.committed, self._session.weights, self._panes.preview.folder()
        options = self._panes.preview.controls.source.image_options

        def suggest(progress: Progress) -> dict[str, Suggestion]:
            from compute.porting.sizes import suggest_sizes

            return suggest_sizes(net, unknown.shapes, weights, folder, options)

        found = self._weights.compute("Working out the input's size…", suggest)
        reasons = listed(dict.fromkeys(each.reason for each in found.values() if each.reason))
        remark = f"The suggestion is {reasons}." if reasons else ""
        self._net.set_input_sizes({blob: each.shape for blob, each in found.items()}, remark)

    def _upgrade(self) -> None:
        from params.rewrites.upgrade import upgrade

        self._review([upgrade])

    def deploy(self) -> None:
        from params.rewrites.deploy import deploy

        self._review([deploy], _DEPLOY)

    def _fold(self) -> None:
        from params.rewrites.fold import fold

        if self._require_weights():
            self._review([fold], "_folded")

    def _deploy_folded(self) -> None:
        from params.rewrites.deploy import deploy
        from params.rewrites.fold import fold

        if self._require_weights():
            self._review([deploy, fold], f"{_DEPLOY}_folded")

    def _require_weights(self) -> bool:
        """Ask for the trained weights if none are loaded. Returns whether some are."""
        session = self._session
        session.weights_needed.emit()
        if session.weights is None and (path := self._weights.choose_file("Load the Weights to Fold")):
            try:
                self._weights.use(self._weights.read(path))
            except FileError as error:
                show_error(self._window, error)
            except Cancelled:
                pass
        return session.weights is not None

    def _cut(self) -> None:
        """Keep what the selected layers need. If the first of them feeds another, the net starts there."""
        from params.rewrites.cut import cut

        if not self._panes.deselect_hidden():
            return
        net, selection = self._session.committed, sorted(self._session.selection)
        first, *others = [index for index in selection if net.outcomes[index]] or selection[-1:]
        if others and first in net.wiring.ancestors(*others):
            self._review([lambda snapshot: cut(snapshot, others, first)], "_cut")
        else:
            self._review([lambda snapshot: cut(snapshot, [first, *others])], "_cut")

    def _convert(self, target: Dialect) -> None:
        from params.rewrites.convert import convert

        self._review([lambda snapshot: convert(snapshot, target)])


def _rewritten(
    net: Snapshot, weights: Weights | None, stages: Sequence[_Stage], progress: Progress
) -> _Result:
    """Raises EditError or Cancelled."""
    result, new_weights, rewrites, notes = net, weights, [], list[str]()
    for stage in stages:
        rewrites.append(rewrite := stage(result))
        notes += rewrite.notes
        if new_weights is None or not (rewrite.weight_operations or rewrite.dialect):
            result = result.apply(rewrite)
            continue
        from compute.porting import rewrite_model

        try:
            model = rewrite_model(result, rewrite, new_weights, cancelled=lambda: progress.is_cancelled)
        except EditError as error:
            raise EditError(f"The loaded weights cannot follow, so nothing was changed. {error}") from error
        result, new_weights = model.net, unless_equivalent(model.weights, new_weights)
        notes += model.notes
    whole = replace(rewrites[0], notes=tuple(dict.fromkeys(notes)))
    if len(rewrites) > 1:
        title = " and ".join(rewrite.title for rewrite in rewrites)
        whole = Rewrite(title, difference(net.text, result.text), notes=whole.notes)
    return _Result(whole, result.text, new_weights)


def _fix_problems(snapshot: Snapshot) -> Rewrite:
    from params.rewrites.fixing import fix_problems

    rewrite = fix_problems(snapshot)
    return replace(
        rewrite, notes=rewrite.notes or ("There are no problems that can be fixed automatically.",)
    )


def _derived_path(source: Path, suffix: str) -> Path:
    """Add the suffix to the name. "deploy" takes the place of "train", unless that names another file."""
    if suffix.startswith(_DEPLOY):
        stem = _TRAINING_WORD.sub("deploy", source.stem, count=1) + suffix.removeprefix(_DEPLOY)
        if "deploy" in stem and stem != source.stem and not os.path.lexists(source.with_stem(stem)):
            return source.with_stem(stem)
    return source.with_stem(source.stem + suffix)


def _derived_net(source: Snapshot, text: str) -> Snapshot:
    """Parse `text` in the dialect and state of `source`, keeping the input sizes that it still needs."""
    net = Snapshot.parse(text, source.schema, source.state)
    needed = {blob for blob, shape in settable_shapes(net, {}).items() if known(shape) is None}
    return net.viewed(shapes={blob: shape for blob, shape in source.shapes.items() if blob in needed})
