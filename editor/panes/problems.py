"""The Problems pane."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu

from editor.markup import menu_text, plain, tooltip
from editor.panes.table import ROOT, Index, Table
from editor.session import Session
from editor.theme import theme
from editor.weight_changes import MISFIT_CODE, rename_misfits
from params.net.checks.limit import SEVERITY_RANKS, limited
from params.net.checks.problems import Problem
from params.net.checks.repeats import grouped
from params.schema.findings import Fix

_TITLES = ("Severity", "Line", "Layer", "Problem", "Fix")
SEVERITY, LINE, LAYER, MESSAGE, FIX = range(5)
_LETTERS = {SEVERITY: 11, LINE: 8, LAYER: 18, FIX: 24}  # the widths of the columns
_MIN_MESSAGE_LETTERS = 32
_ROW_PADDING = 6
_FITTED_ROWS = 20  # further rows keep two lines, since fitting costs time at each edit
_Role = Qt.ItemDataRole


class ProblemsPane(Table):
    """Lists the net's problems. A click goes to a problem, and a click in the Fix column applies its fix.

    A row stands for all repeats of a problem: further clicks go to each in turn, and its fixes mend them all.
    """

    def __init__(self, session: Session) -> None:
        self.rows = _ProblemsModel(session)
        super().__init__("Problems", self.rows)
        self._session = session
        self._visited: Problem | None = None
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setWordWrap(True)
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + _ROW_PADDING)
        header, letter = self.horizontalHeader(), self.fontMetrics().averageCharWidth()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(MESSAGE, QHeaderView.ResizeMode.Stretch)
        for column, letters in _LETTERS.items():
            self.setColumnWidth(column, letters * letter)
        self.clicked.connect(self._clicked)
        self.customContextMenuRequested.connect(self._show_fix_menu)
        self.rows.modelReset.connect(self._fit_rows)
        header.sectionResized.connect(self._fit_rows)
        session.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow pane the message comes first: the columns that matter least give way."""
        super().resizeEvent(event)
        letters = self.width() // self.fontMetrics().averageCharWidth()
        needed = _MIN_MESSAGE_LETTERS + sum(_LETTERS.values())
        for column in (LINE, LAYER, SEVERITY):
            self.setColumnHidden(column, letters < needed)
            needed -= _LETTERS[column]

    def _fit_rows(self) -> None:
        """Make the first rows tall enough for their whole message."""
        if self.isVisible():
            least = self.verticalHeader().defaultSectionSize()
            for row in range(min(self.rows.rowCount(), _FITTED_ROWS)):
                self.setRowHeight(row, max(self.sizeHintForRow(row) + _ROW_PADDING, least))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_rows()

    def _refresh(self) -> None:
        snapshot, position = self._session.snapshot, self.verticalScrollBar().value()
        self.hint = f"No problems: {snapshot.dialect.framework} would accept this {snapshot.kind.value}."
        self.rows.refresh()
        self.viewport().update()
        self.verticalScrollBar().setValue(position)

    def _clicked(self, index: QModelIndex) -> None:
        problem = self.rows.problems[index.row()]
        self._reveal_next(problem)
        if index.column() == FIX and problem.fixes and _has_default_fix(problem):
            self._session.fix(problem, problem.fixes[0])
        elif index.column() == FIX:
            self.show_fixes()

    def _reveal_next(self, problem: Problem) -> None:
        """Go to a row's first place or, if one of them was the last visited, to the one after it."""
        places = problem.occurrences
        visited = next((number for number, place in enumerate(places) if place is self._visited), -1)
        self._visited = places[(visited + 1) % len(places)]
        self._session.reveal(self._visited)

    def _show_fix_menu(self, point: QPoint) -> None:
        if self.currentIndex().isValid() and (problem := self.rows.problems[self.currentIndex().row()]).fixes:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for fix in problem.fixes:
                menu.addAction(menu_text(_title(problem, fix)), partial(self._session.fix, problem, fix))
            misfits = [each for each in self._session.problems if each.code == MISFIT_CODE and each.fixes]
            if problem.code == MISFIT_CODE and len(misfits) > 1:
                title = f"Rename all {len(misfits)} layers that do not fit"
                renaming = partial(rename_misfits, title, misfits=misfits)
                menu.addAction(title, partial(self._session.mend, renaming))
            menu.popup(self.viewport().mapToGlobal(point))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._reveal_next(self.rows.problems[self.currentIndex().row()])
        else:
            super().keyPressEvent(event)

    def show_fixes(self) -> None:
        self._show_fix_menu(self.visualRect(self.currentIndex().siblingAtColumn(FIX)).bottomLeft())

    def go_to_next(self) -> None:
        if problems := self.rows.problems:
            row = (self.currentIndex().row() + 1) % len(problems)
            self.selectRow(row)
            self._reveal_next(problems[row])


def _title(problem: Problem, fix: Fix) -> str:
    places = sum(any(own.title == fix.title for own in place.fixes) for place in problem.repeats)
    return f"{fix.title} ({places:,} places)" if places > 1 and fix.dialect is None else fix.title


def _has_default_fix(problem: Problem) -> bool:
    """Whether the first fix can be applied without offering a choice."""
    return len(problem.fixes) == 1 or problem.fixes[0].certain


class _ProblemsModel(QAbstractTableModel):
    """The session's problems as a table."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.problems: list[Problem] = []

    def refresh(self) -> None:
        """Errors first, each severity in file order."""
        problems = sorted(
            limited(grouped(self._session.problems)), key=lambda problem: SEVERITY_RANKS[problem.severity]
        )
        if problems != self.problems:
            self.beginResetModel()
            self.problems = problems
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.problems)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return _TITLES[section]
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        problem, column = self.problems[index.row()], index.column()
        if role == _Role.DisplayRole:
            return plain(self._text(problem, column))
        if role == _Role.ToolTipRole:
            return tooltip(f"{problem.message} [{problem.code}]")
        if role == _Role.ForegroundRole and column in (SEVERITY, FIX):
            return QColor(theme().accent if column == FIX else theme().severity(problem.severity))
        return None

    def _text(self, problem: Problem, column: int) -> str:
        snapshot = self._session.snapshot
        if column == SEVERITY:
            return problem.severity.value.capitalize()
        if column == LINE:
            return str(snapshot.document.line_of(problem.start))
        if column == LAYER:
            name = "" if problem.layer is None else snapshot.layers[problem.layer].name
            others = len({place.layer for place in problem.occurrences}) - 1
            return f"{name} and {others:,} more" if name and others else name
        if column == MESSAGE:
            return problem.message
        if not problem.fixes:
            return ""
        title = _title(problem, problem.fixes[0])
        return title if _has_default_fix(problem) else f"{title}, or…"
