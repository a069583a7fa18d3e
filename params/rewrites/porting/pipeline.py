"""A rewrite made in several passes, each of which reads what the one before has left."""

from collections.abc import Iterable, Sequence

from params.net.change import Rewrite
from params.net.dialect_detection import detect
from params.net.snapshot import Snapshot
from params.rewrites.layer_editor import LayerEditor
from params.schema.dialect import Dialect
from params.schema.schema import FileKind
from params.syntax.batch_editor import BatchEditor
from params.syntax.edits import TextEdit, composed, in_order
from params.syntax.patch import EditError
from params.syntax.style import NewEntry
from params.wording import listed

# Keys that only MyCaffe has, at their defaults: they only let the dialect be detected.
MYCAFFE_MARKERS = {
    FileKind.NET: NewEntry("enable_memory_stats", "false"),
    FileKind.SOLVER: NewEntry("output_average_results", "false"),
}


class RewritePipeline:
    """Chains passes of edits, each made on the result of the one before, into a single Rewrite."""

    def __init__(self, snapshot: Snapshot) -> None:
        """Raises EditError if a syntax error makes the block structure uncertain."""
        document = snapshot.document
        for item, start in zip(document.items, document.starts, strict=False):
            for syntax_problem in item.syntax_problems:
                if syntax_problem.damaging:
                    line = document.line_of(start + syntax_problem.start)
                    raise EditError(f"Fix the syntax error on line {line} first. {syntax_problem.message}")
        self._snapshot = snapshot
        self._parsed_edits: list[TextEdit] = []  # the edits that lead to `_snapshot`
        self._pending_edits: list[TextEdit] = []  # the last pass, which is parsed only if another follows
        self.notes: list[str] = []

    @property
    def snapshot(self) -> Snapshot:
        """The net as changed so far."""
        if self._pending_edits:
            self._parsed_edits, self._snapshot = self._edits(), self._snapshot.edited(self._pending_edits)
            self._pending_edits = []
        return self._snapshot

    def apply(self, edits: Iterable[TextEdit]) -> None:
        """Add a pass, whose offsets are those of `snapshot`."""
        assert not self._pending_edits, "each pass starts from `snapshot`"
        self._pending_edits = in_order(edits)

    def apply_and_read_as(self, dialect: Dialect, edits: Sequence[TextEdit]) -> None:
        """Add a pass whose result is in another dialect."""
        before = self.snapshot
        self._parsed_edits = composed(self._parsed_edits, before.text, edits)
        self._snapshot = Snapshot.parse(before.document.edited(edits), dialect, before.state, before.shapes)

    def spread_lists(self) -> None:
        """Give each value its own key, so that later passes can move or remove it alone."""
        if "[" in self.snapshot.text:
            editor = BatchEditor(self.snapshot.document)
            editor.spread_lists(self.snapshot.node(None))
            self.apply(editor.finish())

    def spread_top_level_lists(self) -> None:
        """Call `spread_lists` if layers, or other top-level fields, are written as a list."""
        if any(item.entry and item.entry.is_list for item in self.snapshot.document.items):
            self.spread_lists()

    def keep_dialect_detectable(self) -> None:
        """Add a marker if the passes removed everything by which the net is detected as MyCaffe."""
        if self._snapshot.dialect is not Dialect.MYCAFFE or not (self._parsed_edits or self._pending_edits):
            return
        snapshot = self.snapshot
        if detect(snapshot.document).schema.dialect is not Dialect.MYCAFFE:
            editor, mark = BatchEditor(snapshot.document), MYCAFFE_MARKERS[snapshot.kind]
            editor.add(snapshot.node(None), mark)
            self.apply(editor.finish())
            self.notes.append(
                f"Added {mark.key}: {mark.value}, so that the net is still detected as MyCaffe."
            )

    def finish(self, title: str, dialect: Dialect | None = None) -> Rewrite:
        return Rewrite(title, self._edits(), notes=tuple(dict.fromkeys(self.notes)), dialect=dialect)

    def _edits(self) -> list[TextEdit]:
        if not self._parsed_edits:
            return self._pending_edits
        return composed(self._parsed_edits, self._snapshot.text, self._pending_edits)


def require_net(snapshot: Snapshot, verb: str) -> None:
    if snapshot.kind is not FileKind.NET:
        raise EditError(f"Only a net can be {verb}, and this is a {snapshot.kind.value}.")


def remove_layers(layer_editor: LayerEditor, indices: Iterable[int]) -> None:
    """Remove layers with their comments. The first layer's stay, since they often describe the whole net."""
    for index in indices:
        layer_editor.remove(index, with_comments=index > 0)


def list_names(names: Iterable[str]) -> str:
    """Names for a message, each once and only the first few."""
    return listed(name or "an unnamed layer" for name in dict.fromkeys(names))
