"""Someone who uses the editor at random, and checks after each step what must always hold."""

import random
import shutil
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPushButton,
)

from compute.weights import load_weights
from editor.background import Worker
from editor.dialogs import Form
from editor.folding import Folding, block_selection
from editor.grid.model import VALUE
from editor.panes.changes import ACTION
from editor.window.palette import Palette
from params.net.blocks.block import walk
from params.net.snapshot import Snapshot
from tests.editor.user import NO_KEYS, naming, picking

# These reach outside the scratch folder, outlast the run, end it, or take many seconds.
NEVER = ("help.desktop", "view.theme", "view.device.gpu", "file.close", "file.quit", "export.animation")
FOLDING = ("view.show_blocks", "view.fold_block", "view.open_block", "view.fold_all", "view.open_all")
OFTEN = (
    *("layer.rename", "layer.duplicate", "layer.delete", "layer.freeze", "layer.add", "layer.in_place"),
    *("net.fold", "net.deploy", "net.deploy_folded", "net.cut", "net.convert", "net.phase"),
    *("weights.load", "weights.unload", "file.save", "compare.", "view.layout", "edit.copy", "edit.paste"),
)
VALUES = ("0", "1", "2", "3", "16", "-1", "0.5", "3x5", "*2", "1,3,32,32", "true", "AVE", "", "a b", "conv*")
TYPES = ("Convolution", "ReLU", "BatchNorm", "Scale", "Pooling", "InnerProduct", "Eltwise", "Concat", "Split")
SNIPPETS = ("1", "x", " ", "#", "}", "{", '"', " bias_term: false ", ' top: "extra" ', " group: 2 ")
KEYS = ("Up", "Down", "Left", "Right", "Home", "End", "Return", "Space", "Backspace", "Del", "Tab", "Escape")
MODIFIERS = (NO_KEYS, NO_KEYS, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier)
MAX_DIALOGS_IN_A_STEP = 8


class RandomUser:
    """Drives a `User` on copies of a net and its weights. `log` tells what was done."""

    def __init__(self, user, net, weights, seed):
        self.user, self.log = user, []
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.net, self.weights = (Path(shutil.copy(file, user.folder)) for file in (net, weights))
        self.window = user.open(self.net).window
        self.session = self.window.session
        self.folding = Folding.of(self.session)
        user.drop(self.weights).qtbot.waitUntil(lambda: self.session.weights is not None, timeout=30_000)
        self.first_text, self.first_weights = user.text, self.session.weights
        self.session.weights_changed.connect(self.note_weights)
        self._checked = self._checked_weights = None
        self._dialogs_in_step = 0
        self._frequencies = {
            self.choose_any_action: 5,
            self.choose_common_action: 8,
            self.select_layers: 4,
            self.select_block: 2,
            self.fold: 3,
            self.edit_grid: 3,
            self.rename_in_grid: 2,
            self.save: 2,
            self.type_in_source: 1,
            self.click_in_pane: 3,
            self.revert_change: 2,
            self.apply_fix: 1,
            self.push_notice_button: 1,
            self.undo: 4,
            self.redo: 1,
        }

    def step(self):
        session = self.session
        loaded = session.weights and session.weights.path
        stamp = loaded and stamp_of(loaded)
        self._dialogs_in_step = 0
        self.user._answers[:] = [self.answer] * 4 * MAX_DIALOGS_IN_A_STEP
        (move,) = self.random.choices(list(self._frequencies), list(self._frequencies.values()))
        self.log.append(f"{len(self.log)} {move.__name__}")
        move()
        self.settle()
        assert not self.user.surprises
        assert not loaded or stamp_of(loaded) == stamp, "the loaded weights file was written"
        self.check_snapshot()
        self.check_files()

    def note_weights(self):
        if not self.session.history_involves_weights:  # until then, loading weights is no undo step
            self.first_weights = self.session.weights

    def finish(self):
        """Undo everything, and redo it."""
        session, history = self.session, self.session.history
        workers = self.window.findChildren(Worker)
        self.user.qtbot.waitUntil(lambda: not any(worker.busy for worker in workers), timeout=60_000)
        session.commit_requested.emit()
        last, index = (session.committed.text, session.weights), history.index()
        while history.canUndo():
            history.undo()
        assert session.committed.text == self.first_text
        assert session.weights is self.first_weights
        self.check_snapshot()
        self.check_files()
        while history.index() < index:
            history.redo()
        assert (session.committed.text, session.weights) == last
        self.check_snapshot()

    def settle(self):
        self.session.weights_needed.emit()
        QApplication.processEvents()
        if isinstance(QApplication.activePopupWidget(), QMenu):
            self.user.press("Down", "Return")
        if popup := QApplication.activePopupWidget():
            popup.close()
        for other in [window for window in self.user.editor.windows if window is not self.window]:
            assert_equals_fresh_parse(other.session.snapshot)
            other.session.history.setClean()
            other.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.user.qtbot.waitUntil(self.activate)

    def activate(self):
        """A background job's dialog can take the focus at any time, and no window manager gives it back."""
        self.window.activateWindow()
        return self.window.isActiveWindow()

    def check_snapshot(self):
        snapshot = self.session.snapshot
        assert all(index < len(snapshot.layers) for index in self.session.selection)
        if snapshot is not self._checked:
            assert_equals_fresh_parse(snapshot)
            self._checked = snapshot

    def check_files(self):
        """What the window takes for saved is on disk."""
        session = self.session
        self.window.files.check_disk()  # another window may just have replaced the file
        if session.history.isClean():
            assert Snapshot.open(session.path).text == session.committed.text
            assert not session.has_unsaved_weights
        if (file := session.weights_file) and self._checked_weights != (session.weights, stamp_of(file)):
            assert list(load_weights(file).layers) == list(session.weights.layers)
            self._checked_weights = session.weights, stamp_of(file)

    def note(self, *words):
        self.log[-1] += "".join(f" {word!r}" for word in words)

    def choose(self, prefixes):
        commands = self.window.commands
        ids = [each.id for each in commands if each.id.startswith(prefixes) and not each.id.startswith(NEVER)]
        if enabled := [each for each in ids if commands[each].isEnabled()]:
            self.note(action_id := self.pick(enabled))
            commands[action_id].trigger()

    def choose_any_action(self):
        self.choose("")

    def choose_common_action(self):
        self.choose(self.pick(OFTEN))

    def undo(self):
        for _ in range(self.random.randint(1, 3)):
            self.choose("edit.undo")

    def save(self):
        self.choose("file.save")

    def redo(self):
        self.choose("edit.redo")

    def select_layers(self):
        layers = range(len(self.session.snapshot.layers))
        self.choose(self.pick(("view.layers", "view.graph")))
        self.session.select(self.random.sample(layers, min(self.pick((1, 1, 1, 2, 3)), len(layers))))
        self.note(self.session.selection)

    def select_block(self):
        self.session.commit_requested.emit()
        if blocks := [block for block, _ in walk(self.folding.blocks)]:
            self.choose(self.pick(("view.layers", "view.graph")))
            self.note((block := self.pick(blocks)).title)
            self.session.select(block_selection(block))

    def fold(self):
        self.session.commit_requested.emit()
        before = self.session.committed.text, self.session.history.index()
        self.choose(FOLDING)
        assert (self.session.committed.text, self.session.history.index()) == before

    def edit_grid(self):
        self.type_in_grid(lambda row: row.is_editable, self.pick(VALUES))

    def rename_in_grid(self):
        self.type_in_grid(lambda row: row.label == "name", self.some_name())

    def type_in_grid(self, is_wanted, value):
        self.choose("view.properties")
        self.session.commit_requested.emit()
        grid = self.user.grid
        if rows := [row for row in grid.visible_rows() if is_wanted(row)]:
            self.note((row := self.pick(rows)).label, value)
            grid.scrollTo(index := grid.rows.index_of(row, VALUE))
            self.user.click(grid, grid.visualRect(index).center())
            if isinstance(line := QApplication.focusWidget(), QLineEdit):
                line.selectAll()
            self.user.type(value)
            self.press_keys(self.pick((["Return"], ["Return"], ["Tab"], ["Escape"], [])))

    def type_in_source(self):
        self.choose("view.source")
        self.window.panes.source.text.set_cursor(place := self.random.randint(0, len(self.user.text)))
        self.note(place, snippet := self.pick(SNIPPETS))
        self.user.type(snippet)
        self.press_keys(self.random.sample(KEYS, self.pick((0, 0, 2))))

    def click_in_pane(self):
        view = self.user.widget(name := self.pick(("Layers", "Graph", "Properties", "Summary", "Problems")))
        if view.isVisible() and hasattr(view, "viewport"):
            size = view.viewport().size()
            start, end = (
                QPoint(self.random.randint(1, size.width() + 1), self.random.randint(1, size.height() + 1))
                for _ in range(2)
            )
            self.note(name, start.toTuple(), end.toTuple())
            view.setFocus()
            self.user.drag(view, start, self.pick((start, start, end)), self.pick(MODIFIERS))
            self.press_keys(self.random.sample(KEYS, self.pick((0, 1, 3))))

    def press_keys(self, keys):
        self.note(*keys)
        self.user.press(*keys)

    def revert_change(self):
        self.choose("compare.saved")
        pane = self.window.panes.changes
        self.user.qtbot.waitUntil(lambda: pane.view.hint != "Comparing…", timeout=30_000)
        if pane.model.rows:
            number = self.random.randrange(len(pane.model.rows))
            self.note(pane.model.rows[number].what)
            pane.view.clicked.emit(pane.model.index(number, self.pick((0, ACTION, ACTION))))

    def apply_fix(self):
        self.session.commit_requested.emit()
        if fixes := [(problem, fix) for problem in self.session.problems for fix in problem.fixes]:
            problem, fix = self.pick(fixes)
            self.note(fix.title)
            self.session.fix(problem, fix)

    def push_notice_button(self):
        if buttons := [each for each in self.window.notices.findChildren(QPushButton) if each.isVisible()]:
            button = self.pick(buttons)
            self.note(button.text())
            if not button.menu():
                button.click()

    def some_name(self):
        names = (layer.name for layer in self.session.snapshot.layers)
        # QTest aborts on any other character.
        taken = [name for name in names if name.isascii() and name.isprintable()] or ["data"]
        return self.pick((self.pick(taken), f"new{self.random.randrange(4)}", f"new{len(self.log)}"))

    def answer(self, dialog):
        self._dialogs_in_step += 1
        if self._dialogs_in_step > MAX_DIALOGS_IN_A_STEP or self.random.random() < 0.1:
            self.note("Escape")
        elif isinstance(dialog, QFileDialog):
            self.answer_with_file(dialog)
        elif isinstance(dialog, Palette):
            self.note(search := self.pick(TYPES))
            picking(search)(dialog)
        elif isinstance(dialog, Form):
            self.fill(dialog)
        elif buttons := [each for each in dialog.findChildren(QPushButton) if each.isVisible()]:
            button = self.pick([each for each in buttons if each.text() == "Apply"] * 4 + buttons)
            self.note(button.text())
            button.click()
        if dialog.isVisible():
            dialog.close()

    def answer_with_file(self, dialog):
        existing = sorted(file for file in self.user.folder.iterdir() if not file.name.startswith("."))
        suffix = ".caffemodel" if "caffemodel" in dialog.selectedNameFilter() else ".prototxt"
        if dialog.acceptMode() is QFileDialog.AcceptMode.AcceptSave:
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            fresh = self.user.folder / f"saved{self.random.randrange(3)}.{dialog.defaultSuffix()}"
            path = self.pick((fresh, fresh, fresh, self.weights, self.pick(existing)))
        else:
            path = self.pick([file for file in existing if file.suffix == suffix] * 5 + existing)
        self.note(path.name)
        naming(path)(dialog)

    def fill(self, form):
        for label, line in form.lines.items():
            if label == "Name" or not line.text() or self.random.random() < 0.3:
                self.note(text := self.some_name() if label == "Name" else self.pick(VALUES))
                line.selectAll()
                QTest.keyClicks(line, text)
        for box in form.findChildren(QCheckBox):
            box.setChecked(self.random.random() < 0.5)
        next(each for each in form.findChildren(QAbstractButton) if each.text().endswith("OK")).click()


def stamp_of(path):
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def assert_equals_fresh_parse(snapshot):
    fresh = Snapshot.parse(snapshot.text, snapshot.schema, snapshot.state, snapshot.shapes)
    assert shapes_of(snapshot) == shapes_of(fresh)
    assert list(snapshot.problems) == list(fresh.problems)


def shapes_of(snapshot):
    return [outcome and (outcome.bottoms, outcome.tops, outcome.weights) for outcome in snapshot.outcomes]
