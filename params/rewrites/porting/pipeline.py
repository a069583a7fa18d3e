"""A rewrite made in several passes, each of which reads what the one before has left."""

from collections.abc import Iterable, Sequence

from params.net.dialect_detection import detect
from params.net.snapshot import Snapshot
from params.rewrites.rewrite import LayerEditor, Rewrite
from params.schema.dialect import Dialect
from params.schema.schema import FileKind
from params.syntax.batch_editor import BatchEditor
from params.syntax.edits import TextEdit, composed, in_order
from params.syntax.patch import EditError
from params.syntax.style import NewEntry

_MOST_NAMED = 5
# Keys that only MyCaffe has, at their defaults: they do nothing but tell the dialect when a file is opened.
MYCAFFE_MARKS = {
    FileKind.NET: NewEntry("enable_memory_stats", "false"),
    FileKind.SOLVER: NewEntry("output_average_results", "false"),
}


class RewritePipeline:
    def __init__(self, snapshot: Snapshot) -> None:
        """Raises EditError where broken syntax leaves it unsure what belongs to which block."""
        document = snapshot.document
        for item, start in zip(document.items, document.starts, strict=False):
            for syntax_problem in item.syntax_problems:
                if syntax_problem.damaging:
                    raise EditError(
                        f"Mend line {document.line_of(start + syntax_problem.start)} first. "
                        f"{syntax_problem.message}"
                    )
        self._snapshot = snapshot
        self._read: list[TextEdit] = []  # the edits that lead to `_snapshot`
        self._unread: list[TextEdit] = []  # the last pass, which is parsed only if another follows
        self.notes: list[str] = []

    @property
    def snapshot(self) -> Snapshot:
        """The net as changed so far."""
        if self._unread:
            self._read, self._snapshot = self._edits(), self._snapshot.edited(self._unread)
            self._unread = []
        return self._snapshot

    def apply(self, edits: Iterable[TextEdit]) -> None:
        """Add a pass, whose offsets are those of `snapshot`."""
        assert not self._unread, "each pass starts from `snapshot`"
        self._unread = in_order(edits)

    def apply_and_read_as(self, dialect: Dialect, edits: Sequence[TextEdit]) -> None:
        """Add a pass whose result is in another dialect."""
        before = self.snapshot
        self._read = composed(self._read, before.text, edits)
        self._snapshot = Snapshot.parse(before.document.edited(edits), dialect, before.state, before.shapes)

    def spread_lists(self) -> None:
        """Give each value its own key, so that later passes can move or remove it alone."""
        if "[" in self.snapshot.text:
            editor = BatchEditor(self.snapshot.document)
            editor.spread_lists(self.snapshot.node(None))
            self.apply(editor.finish())

    def spread_listed_layers(self) -> None:
        if any(item.entry and item.entry.is_list for item in self.snapshot.document.items):
            self.spread_lists()

    def keep_recognisable(self) -> None:
        """A MyCaffe net can lose, with its data layers, all that tells it from a Caffe net."""
        if self._snapshot.dialect is not Dialect.MYCAFFE or not (self._read or self._unread):
            return
        snapshot = self.snapshot
        if detect(snapshot.document).schema.dialect is not Dialect.MYCAFFE:
            editor, mark = BatchEditor(snapshot.document), MYCAFFE_MARKS[snapshot.kind]
            editor.add(snapshot.node(None), mark)
            self.apply(editor.finish())
            self.notes.append(f"Added {mark.key}: {mark.value}, so that the net still opens as MyCaffe's.")

    def finish(self, title: str, dialect: Dialect | None = None) -> Rewrite:
        return Rewrite(title, self._edits(), notes=tuple(dict.fromkeys(self.notes)), dialect=dialect)

    def _edits(self) -> list[TextEdit]:
        return composed(self._read, self._snapshot.text, self._unread) if self._read else self._unread


def require_net(snapshot: Snapshot, verb: str) -> None:
    if snapshot.kind is not FileKind.NET:
        raise EditError(f"Only a net can be {verb}, and this is a {snapshot.kind.value}.")


def remove_layers(layer_editor: LayerEditor, indices: Iterable[int]) -> None:
    """The comments above a layer go with it, but those above the first are often about the whole net."""
    for index in indices:
        layer_editor.remove(index, with_comments=index > 0)


def listed(names: Iterable[str]) -> str:
    """Names for a note, each once and only the first few."""
    unique = [name or "an unnamed layer" for name in dict.fromkeys(names)]
    if len(unique) > _MOST_NAMED + 1:
        return f"{', '.join(unique[:_MOST_NAMED])} and {len(unique) - _MOST_NAMED} more"
    return ", ".join(unique)
