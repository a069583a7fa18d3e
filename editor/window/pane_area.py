"""Shows named panes as a `Layout` says, and lets the user move, resize, close and maximise them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QSplitter, QVBoxLayout, QWidget

from editor.window.layouts import Column, Group, Layout, Side
from editor.window.pane_tabs import PaneTabs

# The sizes given to a splitter add up to this. It is more than any screen has, so they act as proportions.
_SPLITTER_TOTAL = 20_000


class PaneArea(QWidget):
    """Tabs in splitters. `pane_layout` is the truth: each change is made there, and the widgets follow."""

    rearranged = Signal()  # the user has changed `pane_layout`, or maximised or restored a pane

    def __init__(self, panes: Mapping[str, QWidget], layout: Layout, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._panes = panes
        self._titles = {name: name for name in panes}
        self._tabs: dict[Group, PaneTabs] = {}
        self._columns: dict[Column, QSplitter] = {}
        self._maximised: Group | None = None
        self._set_aside: set[str] = set()
        self._drop_mark = QFrame(self)
        self._drop_mark.setProperty("drop", True)
        self._drop_mark.hide()
        self._row = _splitter(Qt.Orientation.Horizontal, self)
        self._row.splitterMoved.connect(self._note_sizes)
        box = QVBoxLayout(self)
        box.setContentsMargins(0, 0, 0, 0)
        box.addWidget(self._row)
        self.arrange(layout)

    def arrange(self, layout: Layout) -> None:
        """Show the panes in another layout. The focus stays where it is, if that is still in sight."""
        focus, old_columns = self.focusWidget(), self._columns.values()
        for tabs in self._tabs.values():
            tabs.blockSignals(True)
        for splitter in old_columns:
            splitter.hide()
        self.pane_layout, self._maximised = layout, None
        self._tabs, self._columns = {}, {}
        for column in layout.columns:
            splitter = self._columns[column] = _splitter(Qt.Orientation.Vertical, self._row)
            splitter.splitterMoved.connect(self._note_sizes)
            for group in column.groups:
                self._tabs[group] = self._create_tabs(group, splitter)
        for splitter in old_columns:
            splitter.setParent(self)  # out of the row at once, though its tab bar may be handling an event
            splitter.deleteLater()
        self._show_open_panes()
        self._keep_focus_in_sight(focus)

    def _create_tabs(self, group: Group, column: QSplitter) -> PaneTabs:
        tabs = PaneTabs(group, column)
        for name in group.panes:
            tabs.addTab(self._panes[name], self._titles[name])
        tabs.setCurrentWidget(self._panes[group.front])
        tabs.tabBarClicked.connect(partial(self._tab_clicked, group))
        tabs.tabBarDoubleClicked.connect(lambda: self.toggle_maximised(tabs.front))
        tabs.maximise_button.clicked.connect(lambda: self.toggle_maximised(tabs.front))
        tabs.close_button.clicked.connect(lambda: self.close_pane(tabs.front))
        tabs.bar.middle_clicked.connect(lambda index: self.close_pane(group.panes[index]))
        tabs.bar.customContextMenuRequested.connect(partial(self._show_tab_menu, group))
        tabs.bar.dragged.connect(self._mark_drop)
        tabs.bar.drag_ended.connect(self._drop_mark.hide)
        tabs.bar.dropped.connect(lambda point: self._drop(tabs.front, point))
        return tabs

    @property
    def open_panes(self) -> list[str]:
        hidden = self.pane_layout.closed | self._set_aside
        return [name for group in self.pane_layout.groups for name in group.panes if name not in hidden]

    @property
    def is_maximised(self) -> bool:
        return self._maximised is not None

    @property
    def front_panes(self) -> list[str]:
        """The panes in sight, from left to right."""
        return [tabs.front for tabs in self._tabs.values() if not tabs.isHidden()]

    @property
    def active_pane(self) -> str:
        """The pane that has the focus, itself or on its tab, or else the first in sight."""
        focus = self.focusWidget()
        focused = (tabs.front for tabs in self._tabs.values() if focus and tabs.isAncestorOf(focus))
        return next((name for name in focused if name in self.front_panes), self.front_panes[0])

    def tabs_of(self, name: str) -> PaneTabs:
        return self._tabs[self.pane_layout.group_of(name)]

    def set_title(self, name: str, title: str) -> None:
        self._titles[name] = title
        tabs = self.tabs_of(name)
        tabs.setTabText(tabs.group.panes.index(name), title)

    def set_aside(self, names: Iterable[str]) -> None:
        """Hide these panes until they are asked for, without changing the layout."""
        self._set_aside = set(names)
        if not self.open_panes:
            self._set_aside = set()
        self._maximised = None
        self._show_open_panes()

    def bring_to_front(self, name: str) -> None:
        """Put a pane in front of its group if it is open. This is not remembered as the user's choice."""
        if name in self.open_panes:
            self.tabs_of(name).setCurrentWidget(self._panes[name])

    def open_pane(self, name: str) -> None:
        """Bring a pane into sight, even if it is closed or another is maximised."""
        group = self.pane_layout.group_of(name)
        self.pane_layout.closed.discard(name)
        self._set_aside.discard(name)
        group.front = name
        if self._maximised is not group:
            self._maximised = None
        self.bring_to_front(name)
        self._show_open_panes()
        self.rearranged.emit()

    def close_pane(self, name: str) -> None:
        """Close a pane, unless it is the last."""
        if len(self.open_panes) > 1:
            focus = self.focusWidget()
            self.pane_layout.closed.add(name)
            self._maximised = None
            self._show_open_panes()
            self._keep_focus_in_sight(focus)
            self.rearranged.emit()

    def toggle_maximised(self, name: str) -> None:
        """Give a pane's group the whole area, or bring the others back."""
        focus = self.focusWidget()
        self.bring_to_front(name)
        self._maximised = None if self._maximised else self.pane_layout.group_of(name)
        self._show_open_panes()
        self._keep_focus_in_sight(focus)
        self.rearranged.emit()

    def move_pane(self, name: str, target: Group, place: Side | int) -> None:
        for group, tabs in self._tabs.items():
            group.front = tabs.front
        self.pane_layout.move(name, target, place)
        self.arrange(self.pane_layout)
        self._panes[name].setFocus()
        self.rearranged.emit()

    def _keep_focus_in_sight(self, focus: QWidget | None) -> None:
        if focus and focus.isVisible():
            focus.setFocus()
        elif focus:
            self._panes[self.front_panes[0]].setFocus()

    def _show_open_panes(self) -> None:
        open_panes = self.open_panes
        shown = []
        for group, tabs in self._tabs.items():
            remaining = [name for name in group.panes if name in open_panes]
            if remaining and tabs.front not in remaining:
                self.bring_to_front(remaining[0])
            for index, name in enumerate(group.panes):
                # Qt recomputes the tab bar only if the last call changed something.
                if remaining and tabs.isTabVisible(index) != (name in remaining):
                    tabs.setTabVisible(index, name in remaining)
            if remaining and self._maximised in (None, group):
                shown.append(group)
            tabs.setVisible(group in shown)
            tabs.show_as_maximised(self._maximised is group)
            tabs.close_button.setEnabled(len(open_panes) > 1)
        for column, splitter in self._columns.items():
            splitter.setVisible(any(group in shown for group in column.groups))
        for splitter, parts in self._splitters():
            total = sum(part.share for part in parts)
            splitter.setSizes([max(round(_SPLITTER_TOTAL * part.share / total), 1) for part in parts])

    def _splitters(self) -> list[tuple[QSplitter, Sequence[Column | Group]]]:
        columns = [(splitter, column.groups) for column, splitter in self._columns.items()]
        return [(self._row, self.pane_layout.columns), *columns]

    def _note_sizes(self) -> None:
        """After a handle has moved, divide the shares of the parts in sight as the splitters now do."""
        for splitter, parts in self._splitters():
            shown = [(part, size) for part, size in zip(parts, splitter.sizes(), strict=True) if size]
            shares, pixels = sum(part.share for part, _ in shown), sum(size for _, size in shown)
            for part, size in shown:
                part.share = shares * size / pixels
        self.rearranged.emit()

    def _tab_clicked(self, group: Group, index: int) -> None:
        if index >= 0:
            group.front = group.panes[index]
            self.bring_to_front(group.front)
            self._panes[group.front].setFocus()
            self.rearranged.emit()

    def _show_tab_menu(self, group: Group, point: QPoint) -> None:
        tabs = self._tabs[group]
        name = tabs.front
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("&Restore" if self._maximised else "&Maximise", partial(self.toggle_maximised, name))
        menu.addAction("&Close", partial(self.close_pane, name)).setEnabled(len(self.open_panes) > 1)
        menu.addSeparator()
        if sum(pane in self.open_panes for pane in group.panes) > 1:
            menu.addAction("Split to the Ri&ght", partial(self.move_pane, name, group, Side.RIGHT))
            menu.addAction("Split &Below", partial(self.move_pane, name, group, Side.BELOW))
        for other, its_tabs in self._tabs.items():
            if other is not group and its_tabs.front in self.open_panes:
                join = partial(self.move_pane, name, other, len(other.panes))
                menu.addAction(f"Move to the Tabs of {its_tabs.front}", join)
        menu.popup(tabs.bar.mapToGlobal(point))

    def _drop_target(self, point: QPoint) -> tuple[Group, Side | int, QRect] | None:
        """The group under a global point, the place there, and the area to mark."""
        for group, tabs in self._tabs.items():
            if tabs.isVisible() and tabs.rect().contains(local := tabs.mapFromGlobal(point)):
                place, area = tabs.drop_place(local)
                area.translate(tabs.mapTo(self, QPoint()))
                if place in (Side.LEFT, Side.RIGHT):  # a new column is as tall as the window
                    area = QRect(area.left(), 0, area.width(), self.height())
                return group, place, area
        return None

    def _mark_drop(self, point: QPoint) -> None:
        if target := self._drop_target(point):
            self._drop_mark.setGeometry(target[2])
            self._drop_mark.raise_()
        self._drop_mark.setVisible(target is not None)

    def _drop(self, name: str, point: QPoint) -> None:
        if target := self._drop_target(point):
            self.move_pane(name, target[0], target[1])


def _splitter(orientation: Qt.Orientation, parent: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, parent)
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    return splitter
