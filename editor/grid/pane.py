"""The Properties pane: a filter box, the grid, and a description of the current row."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFocusEvent, QPalette
from PySide6.QtWidgets import QTextBrowser, QWidget

from editor.grid.commands import is_editable
from editor.grid.row import GridRow, Role
from editor.grid.view import GridView
from editor.markup import coloured, html, type_html
from editor.session import Session
from editor.theme import theme
from editor.widgets import FilterBox, stack
from params.net.checks.problems import Problem
from params.schema.findings import Fix

_DESCRIPTION_LINES = 8
_MAX_PROBLEMS = 5


class PropertiesPane(QWidget):
    """A filter box, the property grid, and a description of the current row with links to its fixes."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._linked_fixes: list[tuple[Problem, Fix]] = []
        self._html = ""
        self.filter = FilterBox("Filter fields")
        self.view = GridView(session)
        self.description = QTextBrowser()
        self.description.setAccessibleName("Description")
        self.description.setOpenLinks(False)
        self.description.setFixedHeight(_DESCRIPTION_LINES * self.fontMetrics().lineSpacing() + 12)
        self.description.setStyleSheet(
            "border: none; border-top: 1px solid palette(mid); background: palette(window);"
        )
        self.description.document().setDocumentMargin(7)
        self.description.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        stack(self, self.filter, self.view, self.description)
        self.filter.textChanged.connect(self.view.visibility.set_filter)
        self.filter.textChanged.connect(self._describe)
        self.filter.accepted.connect(self._go_to_match)
        self.view.current_row_changed.connect(self._describe)
        self.description.anchorClicked.connect(self._fix)
        self._describe()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.view.setFocus()  # with a focus proxy, Tab would skip the filter

    def _go_to_match(self) -> None:
        wanted = self.filter.text().strip().lower()

        def rank(row: GridRow) -> tuple[bool, ...]:
            return row.role is Role.HEADING, row.label.lower() != wanted, not is_editable(row)

        if match := min(self.view.visible_rows(), key=rank, default=None):
            self.view.go_to(match)
        self.view.setFocus()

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
            if session.current is not None and (layer_type := session.snapshot.layers[session.current].type):
                parts.append(type_html(layer_type))
            parts.append(coloured("Click a value to change it, or drag a number sideways.", theme().muted))
        if self.filter.text() and not any(self.view.visible_rows()):
            parts = [coloured("No field matches the filter.", theme().muted)]
        if (text := "<br>".join(parts)) != self._html:
            self._html = text
            self.description.setHtml(text)

    def _fix(self, link: QUrl) -> None:
        self._session.fix(*self._linked_fixes[int(link.fragment())])
