"""The searchable list of layer types."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from editor.dialogs import run
from editor.markup import plain, plain_label, tooltip
from editor.theme import family_colour, theme
from params.schema.layer_type import Family
from params.schema.schema import Schema
from params.schema.type_search import TypeMatch, search_types

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Palette(QDialog):
    def __init__(self, parent: QWidget, title: str, schema: Schema) -> None:
        super().__init__(parent)
        self._schema = schema
        self._matches: dict[int, TypeMatch] = {}  # by row; a heading has none
        self.setWindowTitle(plain(title))
        self.resize(420, 520)
        self.search = QLineEdit(placeholderText="Search, as in conv, max pool or dense")
        self.search.setAccessibleName("Search layer types")
        self.types = QListWidget()
        self.types.setAccessibleName("Layer types")
        self.description = plain_label(wrap=True)
        self.description.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.description.setMinimumHeight(5 * self.fontMetrics().lineSpacing())
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        layout = QVBoxLayout(self)
        for widget in (self.search, self.types, self.description, buttons):
            layout.addWidget(widget)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._list)
        self.types.currentRowChanged.connect(self._describe)
        self.types.itemDoubleClicked.connect(self.accept)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._list("")

    @property
    def chosen(self) -> TypeMatch | None:
        return self._matches.get(self.types.currentRow())

    def choose(self) -> TypeMatch | None:
        return self.chosen if run(self) else None

    def accept(self) -> None:
        if self.chosen:
            super().accept()

    def _list(self, text: str) -> None:
        self._matches.clear()
        self.types.clear()
        if text.strip():
            self._list_matches(text.strip())
            self.types.setCurrentRow(0)
        else:
            self._list_by_family()
            self.types.setCurrentRow(1)  # row 0 is a heading
        self._describe()

    def _list_matches(self, text: str) -> None:
        kinds = self._schema.layer_types.values()
        in_section = [TypeMatch(kind) for kind in kinds if text.lower() in kind.family.value.lower()]
        for match in dict.fromkeys([*search_types(self._schema, text), *in_section]):
            self._add(match)

    def _list_by_family(self) -> None:
        for family in Family:
            heading = QListWidgetItem(family.value, self.types)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setBackground(QColor(theme().band))
            heading.setForeground(QColor(theme().muted))
            for kind in self._schema.layer_types.values():
                if kind.family is family:
                    self._add(TypeMatch(kind))

    def _add(self, match: TypeMatch) -> None:
        self._matches[self.types.count()] = match
        swatch = QPixmap(10, 10)
        swatch.fill(QColor(family_colour(match.kind)))
        item = QListWidgetItem(QIcon(swatch), match.title, self.types)
        item.setToolTip(tooltip(match.kind.description))

    def _describe(self) -> None:
        self.description.setText(self.chosen.kind.description if self.chosen else "No matching layer types.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() in _LIST_KEYS
        ):
            return QCoreApplication.sendEvent(self.types, event)
        return False
