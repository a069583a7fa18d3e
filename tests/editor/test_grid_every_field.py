"""Every field of five layer types can be set by mouse, and by keyboard alone, and nothing else changes."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from editor.grid.pane import PropertiesPane
from editor.session import Session
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.fields import Kind
from params.schema.reference import NOT_SET
from params.schema.values import spell_value
from tests.editor.user import User

CAFFE, MYCAFFE = Dialect.CAFFE, Dialect.MYCAFFE
LAYERS = {
    "Pooling": ("pooling_param", "kernel_size: 3"),
    "LRN": ("lrn_param", "local_size: 3"),
    "Convolution": ("convolution_param", "num_output: 4"),
    "LSTM": ("recurrent_param", "num_output: 4"),
    "Debug": ("debug_param", "max_stored_batches: 4"),  # only MyCaffe has it
}
CASES = [
    (kind, dialect) for kind in LAYERS for dialect in (CAFFE, MYCAFFE) if (kind, dialect) != ("Debug", CAFFE)
]


class GridUser(User):
    """Someone at a Properties pane alone, which is much quicker to drive than a whole window."""

    def __init__(self, qtbot, snapshot):
        self.qtbot = qtbot
        self._session = Session(snapshot)
        self.window = PropertiesPane(self._session)
        qtbot.addWidget(self.window)
        self.window.resize(340, 420)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)
        self._session.select([0])

    @property
    def session(self):
        return self._session

    @property
    def grid(self):
        return self.window.view


def net(kind, *lines):
    block = "".join(f"    {line}\n" for line in lines)
    return f'layer {{\n  name: "l"\n  type: "{kind}"\n  {LAYERS[kind][0]} {{  # kept\n{block}  }}\n}}\n'


def leaves(message, above=()):
    """Each field that holds a value, with the blocks that lead to it."""
    for field in message.fields:
        if field.kind is Kind.MESSAGE:
            yield from leaves(field.message, (*above, field))
        elif not field.ignored:
            yield above, field


def row_of(parent, path):
    for row in parent.children:
        if row.path == path:
            return row
        if (not row.path or row.pair_paths or row.path == path[: len(row.path)]) and (
            found := row_of(row, path)
        ):
            return found
    return None


def place(row):
    return (*place(row.parent), row.position) if row.parent else ()


def other_value(row):
    if row.is_flag:
        return "false" if row.text == "true" else "true"
    if row.field.options:
        return next(o.spellings[0] for o in row.field.options if o.spellings[0] != row.text)
    return "7" if row.field.kind is Kind.INT else ".5"


def expected_text(kind, holders, field, value, other_side):
    """The file with one field set, put together by hand."""
    first = LAYERS[kind][1]
    line = f"{field.key}: {spell_value(field, value) if field.kind is Kind.STRING else value}"
    if holders:
        filler_type = getattr(holders[0].default, "type", "constant")
        inside = [line] if field.key == "type" else [f'type: "{filler_type}"', line]
        return net(kind, first, f"{holders[0].key} {{", *(f"  {each}" for each in inside), "}")
    stem, _, side = field.key.rpartition("_")
    if side in ("h", "w"):
        height, width = (value, other_side) if side == "h" else (other_side, value)
        pair = f"{stem}_h: {height}", f"{stem}_w: {width}"
        return net(kind, *pair) if first.startswith(stem) else net(kind, first, *pair)
    if first.startswith(f"{field.key}:") or field.key == "global_pooling":
        return net(kind, line)
    return net(kind, first, line)


def by_mouse(user, row, value):
    user.click_value(*row.label_path)
    if row.field.options:
        choices = user.grid.delegate.editor.view()
        entry = choices.visualRect(choices.model().index(user.grid.delegate.editor.findData(value), 0))
        user.move(choices, entry.center())
        QTest.mouseClick(choices.viewport(), Qt.MouseButton.LeftButton, pos=entry.center())
    elif not row.is_flag:
        user.type(value).click_name("name")  # a click elsewhere commits


def by_keyboard(user, row, value):
    grid = user.grid
    grid.setFocus()
    user.window.activateWindow()  # without a window manager, nothing does this when a list closes
    user.qtbot.waitUntil(grid.hasFocus)
    for _ in range(200):
        if (here := grid.current_row) is row:
            break
        leads_there = here is not None and row.label_path[: len(here.label_path)] == here.label_path
        if leads_there:
            user.press("Right")
        elif here is None or list(grid.visible_rows())[-1] is here:
            user.press("Home")
        else:
            user.press("Down")
    assert grid.current_row is row
    user.type(value[:5].lower()).press("Return")


@pytest.mark.parametrize("gesture", [by_mouse, by_keyboard])
@pytest.mark.parametrize(("kind", "dialect"), CASES, ids=[f"{kind}-{d.id}" for kind, d in CASES])
def test_every_field_is_edited_and_nothing_else_changes(qtbot, kind, dialect, gesture):
    block_key, first = LAYERS[kind]
    original = net(kind, first)
    user = GridUser(qtbot, Snapshot.parse(original, dialect=dialect))
    block = user.session.snapshot.message(0).by_key[block_key]
    fields = list(leaves(block.message))
    rows = {
        row_of(user.row(block_key), tuple((each.key, None) for each in (block, *holders, field))): holders
        for holders, field in fields
    }
    assert len(rows) == len(fields) >= 2
    for row in sorted(rows, key=place):  # from the top down, so that few keys lead to the next
        holders, field = rows[row], row.field
        value, shown = other_value(row), row.text
        gesture(user, row, value)
        other_side = {"kernel": value if shown == NOT_SET else shown, "stride": "1"}.get(field.key[:-2], "0")
        assert user.session.committed.text == expected_text(kind, holders, field, value, other_side), field
        assert user.session.history.index() == 1
        user.session.history.undo()
        assert user.text == original
