"""The Properties pane: a filter box, the grid, and a description of the current row."""

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTextBrowser, QWidget

from editor.grid.row import GridRow
from editor.grid.sharing_notice import SharingNotice
from editor.grid.view import GridView
from editor.markup import coloured, html, type_html
from editor.session import Session
from editor.storage.settings import Settings
from editor.theme import theme
from editor.widgets import FilterBox, stack, wrap_viewport
from params.net.checks.problems import Problem
from params.schema.findings import Fix

_MIN_DESCRIPTION_LINES = 5
_MAX_DESCRIPTION_SHARE = 0.65  # of the pane's height; a longer text scrolls
_MAX_PROBLEMS = 5
_DIVIDER_SETTING = "grid_divider"


class _FieldFilter(FilterBox):
    """The grid's filter box. Escape leaves it, so that Ctrl+Z goes on undoing edits of the file."""

    escaped = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        else:
            super().keyPressEvent(event)


class PropertiesPane(QWidget):
    """A filter box, the property grid, and a description of the current row with links to its fixes."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._linked_fixes: list[tuple[Problem, Fix]] = []
        self._html = ""
        self._described: GridRow | None = None
        self.filter = _FieldFilter("Filter fields")
        self.filter.setPlaceholderText("Filter fields and descriptions")
        self.set_only = QPushButton("Set only")
        self.set_only.setCheckable(True)
        self.set_only.setAccessibleName("Set fields only")
        self.set_only.setToolTip("Show only the fields that the file sets")
        self.set_only.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.view = GridView(session)
        if 0 < (share := Settings().get(_DIVIDER_SETTING, 0.0)) < 1:
            self.view.name_share = share
        self.description = QTextBrowser()
        self._description_viewport = wrap_viewport(self.description)
        self.description.setAccessibleName("Description")
        self.description.setOpenLinks(False)
        self.description.setStyleSheet(
            "QTextBrowser { border: none; border-top: 1px solid palette(mid); background: palette(window); }"
        )
        self.description.document().setDocumentMargin(7)
        self.description.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        bar = QWidget()
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(0, 0, 5, 0)
        layout.setSpacing(0)
        layout.addWidget(self.filter)
        layout.addWidget(self.set_only)
        stack(self, bar, self.view, SharingNotice(session, self.view), self.description)
        self.filter.textChanged.connect(self.view.visibility.set_filter)
        self.filter.textChanged.connect(self._describe)
        self.filter.accepted.connect(self._go_to_match)
        self.filter.escaped.connect(self._clear_filter)
        self.set_only.toggled.connect(self.view.visibility.show_set_only)
        self.view.escaped.connect(self._clear_filter)
        self.view.divider_moved.connect(self._remember_divider)
        self.view.current_row_changed.connect(self._describe)
        self.description.anchorClicked.connect(self._fix)
        self._describe()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.view.setFocus()  # with a focus proxy, Tab would skip the filter

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._html:
            self._describe()  # its colours are in the text
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_description()

    def _remember_divider(self) -> None:
        Settings().set(_DIVIDER_SETTING, self.view.name_share)

    def _go_to_match(self) -> None:
        if match := self.view.visibility.best_match():
            self.view.go_to(match)
        self.view.setFocus()

    def _clear_filter(self) -> None:
        """Show every field again, and stay on the row that was found."""
        row = self.view.current_row
        self.filter.clear()
        if row:
            self.view.go_to(row)
        self.view.setFocus()

    def _fit_description(self, at_least: int = 0) -> None:
        """Make the description as tall as its text."""
        document = self.description.document().clone()
        # Text that fitted only without a scroll bar would keep one that it had.
        document.setTextWidth(self.width() - self.description.verticalScrollBar().sizeHint().width())
        usual = _MIN_DESCRIPTION_LINES * self.fontMetrics().lineSpacing() + 12
        needed = max(document.size().height() + 2, usual, at_least)
        document.deleteLater()  # PySide does not own a clone
        self.description.setFixedHeight(round(min(needed, self.height() * _MAX_DESCRIPTION_SHARE)))

    def _describe(self) -> None:
        session, row, rows = self._session, self.view.current_row, self.view.rows
        problems = (
            rows.problems_of(row) if row else [p for top in rows.root.children for p in rows.problems_of(top)]
        )
        parts, self._linked_fixes = [], []
        for problem in problems[:_MAX_PROBLEMS]:
            links = (
                f"<a href='#{len(self._linked_fixes) + number}'>{html(fix.title)}</a>"
                for number, fix in enumerate(problem.fixes)
            )
            parts.append(
                " ".join((coloured(problem.message, theme().severity(problem.severity)), " · ".join(links)))
            )
            self._linked_fixes += ((problem, fix) for fix in problem.fixes)
        if row:
            parts.append(rows.describe(row, with_line=True))
        else:
            layers = session.snapshot.layers
            layer_type = None if session.current is None else layers[session.current].type
            if layer_type and all(layers[index].type is layer_type for index in session.selection):
                parts.append(type_html(layer_type))
            parts.append(coloured("Click a value to change it, or drag a number sideways.", theme().muted))
        if self.view.visibility.is_filtering and not any(self.view.visible_rows()):
            parts = [coloured("No field matches the filter.", theme().muted)]
        if (text := "<br>".join(parts)) != self._html:
            self._html = text
            self.description.setHtml(text)
            # It does not shrink while its row is edited, or it would jump about during a drag.
            self._fit_description(self.description.minimumHeight() if row is self._described else 0)
            self._described = row

    def _fix(self, link: QUrl) -> None:
        self._session.fix(*self._linked_fixes[int(link.fragment())])
