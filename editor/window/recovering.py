"""Bringing a recovery file's edits back into a window: the text always, and the weights if they can be."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from compute.errors import Cancelled
from editor.storage.recovery import UnsavedEdits, UnsavedWeights
from editor.window.main_window import MainWindow
from params.files import FileError
from params.net.change import Rewrite
from params.syntax.edits import difference
from params.syntax.patch import EditError

if TYPE_CHECKING:
    from compute.weights import Weights

_TOPIC = "recovered weights"


def recover_edits(window: MainWindow, unsaved: UnsavedEdits) -> None:
    """Apply the edits to the file that the window has just opened, as one undo step."""
    session, record, weights = window.session, unsaved.weights, None
    if untitled := unsaved.untitled:
        window.load(session.committed.viewed(shapes=untitled.shapes), None, untitled.name)
    if record:
        path = Path(record.path)
        if window.weights.restoring == path:
            window.weights.cancel_loading()
        if found := _rebuilt(window, record, path):
            session.weights_needed.emit()  # remembered weights, which go with the text on disk
            source, weights = found
            if session.weights is None:
                window.weights.use(source)
    session.rewrite(
        Rewrite("Recover unsaved edits", difference(session.committed.text, unsaved.text)), weights
    )
    if untitled:
        window.remembered_files.use(untitled.files.without(untitled.files.missing()))


def _rebuilt(window: MainWindow, record: UnsavedWeights, path: Path) -> tuple[Weights, Weights] | None:
    """The weights as loaded and as changed, or None after a notice that says why not."""
    try:
        source = window.weights.read(path)
        if not record.operations:
            return source, source
        return source, window.weights.compute("Recovering the weights…", lambda _: _replayed(record, source))
    except Cancelled:
        reason = "Loading them was cancelled."
    except (FileError, EditError) as error:
        reason = str(error)
    what = "the changes to its weights are not" if record.operations else "its weights are not loaded"
    buttons = [("Find the Original…", partial(_find_source, window, record))]
    window.notices.post(_TOPIC, f"The text is recovered, but {what}. {reason}", buttons)
    return None


def _replayed(record: UnsavedWeights, source: Weights) -> Weights:
    from compute.weights import apply_operations
    from compute.weights.writing import checksum

    if not record.checksum:
        raise FileError(f"There was no time to note what {source.source} held.")
    if checksum(source) != record.checksum:
        raise FileError(f"{source.source} no longer holds the weights that they were made to.")
    return apply_operations(source, record.operations)


def _find_source(window: MainWindow, record: UnsavedWeights) -> None:
    path = window.weights.choose_file("Find the Original Weights")
    if found := _rebuilt(window, record, path or Path(record.path)):
        window.weights.cancel_loading()
        window.session.rewrite(Rewrite("Recover the weights", ()), found[1])
