"""The Compare button: the values of a field side by side, or a pinned result."""

from functools import partial

from PySide6.QtCore import Signal

from compute.preview.comparison import comparable_fields, comparison_for, with_value
from compute.preview.request import Comparison
from editor.markup import menu_text
from editor.preview.buttons import MenuButton, add_check
from editor.session import Session
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath


class CompareButton(MenuButton):
    """Holds the `comparison`. While there is one, it follows the grid's current field.

    The values are chosen when the field is, and then stay, so that taking one does not move the others.
    """

    changed = Signal()
    pin_toggled = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__("Compare", "See other values of a field side by side, or pin this result")
        self.comparison: Comparison | None = None
        self.is_pinned = False
        self.can_pin = False
        self._session = session
        self.setCheckable(True)
        self.menu().aboutToShow.connect(self._fill_menu)
        session.field_changed.connect(self._follow_field)
        session.selection_changed.connect(self._follow_selection)

    def nextCheckState(self) -> None:
        """Ignore clicks: the button looks pressed exactly while something is compared."""

    def compare(self, path: FieldPath) -> None:
        """Compare the values of this field. With one that has none to compare, stop."""
        index = self._session.current
        self.comparison = None if index is None else comparison_for(self._session.snapshot, index, path)
        self._show_state()
        self.changed.emit()

    def set_pinned(self, pinned: bool) -> None:
        if pinned != self.is_pinned:
            self.is_pinned = pinned
            self._show_state()
            self.pin_toggled.emit(pinned)

    def take(self, path: FieldPath, value: str) -> None:
        """Write one of the compared values, as one undo step."""
        session = self._session
        session.commit_requested.emit()
        if session.current is not None:
            try:
                session.rewrite(with_value(session.committed, session.current, path, value))
            except EditError as error:
                session.status_message.emit(str(error))

    def _show_state(self) -> None:
        if self.comparison:
            self.set_label(f"Compare: {self.comparison.path[-1][0]}", "Compare")
        else:
            self.set_label("Compare: pinned" if self.is_pinned else "Compare", "Compare")
        self.setChecked(self.is_pinned or self.comparison is not None)

    def _fields(self) -> list[FieldPath]:
        """The fields to offer: the grid's current one, and then those of the layer's own blocks."""
        session = self._session
        if session.current is None:
            return []
        fields = comparable_fields(session.snapshot, session.current)
        if comparison_for(session.snapshot, session.current, session.field):
            fields.insert(0, session.field)
        return list(dict.fromkeys(fields))

    def _follow_field(self) -> None:
        session = self._session
        if not self.comparison or session.current is None or session.field == self.comparison.path:
            return
        if comparison_for(session.snapshot, session.current, session.field):
            self.compare(session.field)

    def _follow_selection(self) -> None:
        if self.comparison:
            session, path = self._session, self.comparison.path
            fields = [] if session.current is None else comparable_fields(session.snapshot, session.current)
            self.compare(path if path in fields else ())

    def _choose(self, path: FieldPath, on: bool) -> None:
        self.compare(path if on else ())

    def _fill_menu(self) -> None:
        menu, compared = self.menu(), self.comparison.path if self.comparison else ()
        menu.clear()
        if compared:
            menu.addAction("Stop comparing", partial(self.compare, ()))
        pin = add_check(menu, "Pin this result", self.is_pinned, self.set_pinned)
        pin.setEnabled(self.can_pin or self.is_pinned)
        menu.addSeparator()
        for path in self._fields():
            add_check(
                menu, f"Values of {menu_text(path[-1][0])}", path == compared, partial(self._choose, path)
            )
