"""Which rows of the grid differ from the file as it was last saved."""

from editor.grid.row import GridRow, Role
from editor.grid.rows import root_row
from editor.session import Session
from params.net.snapshot import Snapshot
from params.schema.reference import NOT_SET


class UnsavedChanges:
    """Compares rows with those that the saved text gives for the same layers."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._source: tuple[Snapshot, list[int]] | None = None  # what `_saved_rows` stands for
        self._saved_rows: dict[tuple[str, ...], dict[str, GridRow]] = {}  # by their parent's label path
        self._saved_root = GridRow(Role.HEADING, "")
        self._old_texts: dict[tuple[str, ...], str | None] = {}
        self._any_changed = False

    def refresh(self) -> None:
        session, saved = self._session, self._session.saved
        self._old_texts = {}
        selection = () if saved is session.snapshot else session.selection  # no need to match any
        counterparts = {index: session.saved_layer(index) for index in selection}
        if counterparts:
            self._any_changed = any(
                old is None or saved.layers[old] is not session.snapshot.layers[index]
                for index, old in counterparts.items()
            )
        else:
            self._any_changed = saved is not session.snapshot
        layers = [old for old in counterparts.values() if old is not None]
        if self._source != (saved, layers) or not layers:
            self._source, self._saved_rows = (saved, layers), {}
            self._saved_root.drop_children()
            all_are_new = counterparts and not layers
            self._saved_root = GridRow(Role.HEADING, "") if all_are_new else root_row(saved, layers)

    def old_text(self, row: GridRow) -> str | None:
        """What the row showed when the file was saved. None if it has not changed since."""
        if not self._any_changed or row.role is Role.DERIVED:
            return None
        if row.label_path not in self._old_texts:
            self._old_texts[row.label_path] = self._compare(row)
        return self._old_texts[row.label_path]

    def _compare(self, row: GridRow) -> str | None:
        old = self._saved_row(row.label_path)
        if row.role is Role.HEADING:
            if all(self.old_text(child) is None for child in row.children):
                return None
            return old.text if old else NOT_SET
        if old is None or not old.is_set:
            return NOT_SET if row.is_set else None
        return old.text if _as_written(old) != _as_written(row) else None

    def _saved_row(self, labels: tuple[str, ...]) -> GridRow | None:
        if not labels:
            return self._saved_root
        above = labels[:-1]
        if above not in self._saved_rows:
            parent = self._saved_row(above)
            self._saved_rows[above] = {row.label: row for row in parent.children} if parent else {}
        return self._saved_rows[above].get(labels[-1])


def _as_written(row: GridRow) -> object:
    return set(row.texts), {node.value_text for node in row.nodes}, [bool(side.nodes) for side in row.sides]
