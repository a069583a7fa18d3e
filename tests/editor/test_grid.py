"""The property grid, by mouse and keyboard."""

import re

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QAbstractItemModelTester

from editor.grid.editors import editor_for
from editor.grid.layout import Part
from editor.grid.row import GridRow, Role
from editor.grid.stepping import stepped
from params.schema.declarations.activation import DropoutParameter
from params.schema.declarations.kernel import PoolingParameter
from params.schema.declarations.lrn import LRNParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.fields import Kind, message_of

NET = """\
name: "n"
layer { name: "in" type: "Input" top: "x" input_param { shape { dim: 1 dim: 4 dim: 12 dim: 12 } } }
layer {
  name: "conv"
  type: "Convolution"
  bottom: "x"
  top: "conv"
  convolution_param { num_output: 4 kernel_size: 3 kernel_size: 1 weight_filler { type: "gaussian" } }
}
layer {
  name: "norm"
  type: "LRN"
  bottom: "conv"
  top: "norm"
  lrn_param {
    alpha: 1e-4  # tuned
  }
}
layer {
  name: "pool"
  type: "Pooling"
  bottom: "norm"
  top: "pool"
  pooling_param {
    kernel_size: 3
    stride: 2
  }
}
layer { name: "pool2" type: "Pooling" bottom: "pool" top: "pool2" pooling_param { kernel_size: 2 stride: 2 } }
"""
CTRL = Qt.KeyboardModifier.ControlModifier


def changed(old, new):
    assert old in NET
    return NET.replace(old, new, 1)


def part_point(user, part, *labels):
    user.value_point(*labels)  # scrolls to the row
    return user.grid.parts_of(user.row(*labels))[part].center()


def click_button(user, part, *labels):
    return user.click(user.grid, part_point(user, part, *labels))


def test_editing_a_field_changes_only_that_value(user):
    net = b'layer { name: "c1" type: "Convolution" convolution_param { num_output:  20 } } # \xb2\xe2\r\n'
    user.open(net).select_layer("c1").type_into("num_output", "32").press("Ctrl+S")
    assert user.path.read_bytes() == net.replace(b"20", b"32")


def test_every_field_shows_set_or_not_and_only_the_types_own_blocks(user):
    user.open(NET).select_layer("pool")
    QAbstractItemModelTester(user.grid.rows, QAbstractItemModelTester.FailureReportingMode.Fatal, user.grid)
    assert [row.label for row in user.grid.rows.root.children] == [
        "Layer",
        "pooling_param",
        "Shapes",
        "Phase rules",
        "Training",
        "Other",
    ]
    shown = user.row("pooling_param").children
    assert [row.label for row in shown[:5]] == ["pool", "kernel_size", "stride", "pad", "global_pooling"]
    rows = {row.label: (row.text, row.is_set) for top in shown for row in (top, *top.children)}
    assert {field.key for field in message_of(PoolingParameter, Dialect.CAFFE).fields} < rows.keys()
    assert (rows["stride"], rows["pad"], rows["kernel_h"]) == (("2", True), ("0", False), ("3", False))
    assert user.row("pooling_param").text == "MAX 3×3 / 2"
    assert user.select_layer("conv").row("weight_filler").text == "gaussian, std 1"


def test_hovering_tells_meaning_type_range_and_both_defaults(user):
    user.open(NET).select_layer("pool")
    tip = user.hover(user.grid, user.value_point("stride"))
    assert all(words in tip for words in ("How far the window moves", "whole number ≥ 1", "default 1"))
    assert "Padding counts as zeros" in user.hover(user.grid, user.value_point("pool"))
    user.select_layer("norm").click_name("alpha")
    assert (
        "default 1 (0.0001 in MyCaffe) · usually 1e-06 to 10 · set on line 16"
        in user.widget("Description").toPlainText()
    )


def test_arrow_keys_are_live_and_escape_restores(user):
    user.open(NET).select_layer("pool").click_value("stride").press("Up")
    assert (user.text, user.session.committed.text) == (changed("stride: 2", "stride: 3"), NET)
    assert user.row("output").text == "1×4×4×4"
    user.press("Down", "Down", "Down")
    assert user.text == changed("stride: 2", "stride: 1")
    user.press("Escape")
    assert (user.text, user.session.history.count()) == (NET, 0)


def test_one_drag_is_one_undo_step_and_keeps_the_spelling(user):
    user.open(NET).select_layer("norm")
    start = user.value_point("alpha")
    decade = QPoint(round(max(user.grid.parts_of(user.row("alpha"))[Part.VALUE].width(), 150) / 7) + 1, 0)
    user.drag(user.grid, start, start + decade * 2)
    dragged = user.text
    assert re.search(r"alpha: 1(\.\d)?e-2  # tuned", dragged)
    assert user.session.history.count() == 1
    user.hold(user.grid, start)
    user.move(user.grid, start - QPoint(400, 0))
    assert user.text == changed("1e-4", "1e-6")
    user.press("Escape").release(user.grid, start - QPoint(400, 0))
    assert user.text == dragged
    assert user.press("Ctrl+Z").text == NET


@pytest.mark.parametrize(
    ("layer", "field", "typed", "reason"),
    [
        ("pool", "stride", "0", "≥ 1"),
        ("pool", "pad", "-1", "negative"),
        ("pool", "stride", "1.5", "whole number"),
        ("norm", "alpha", "0,5", "decimal comma"),
        ("norm", "name", "pool", "already"),
        ("norm", "type", "Poolin", "Did you mean Pooling"),
    ],
)
def test_a_bad_value_is_refused_in_place(user, layer, field, typed, reason):
    user.open(NET).select_layer(layer).click_value(field).press("Ctrl+A").type(typed)
    user.press("Return")
    assert reason in user.widget("Why the value is refused").text()
    assert user.widget("Why the value is refused").isVisible()
    assert user.text == NET
    assert user.select_layer("in").text == NET


def test_flags_choices_and_reset(user, qtbot):
    user.open(NET).select_layer("pool").click_value("global_pooling")
    assert user.text == changed("kernel_size: 3\n    stride: 2\n", "global_pooling: true\n")
    click_button(user, Part.RESET, "global_pooling")
    assert user.text == NET
    user.click_value("pool")
    qtbot.waitUntil(user.grid.delegate.editor.view().isVisible)
    user.press("Down")
    assert "pool: AVE" in user.text
    user.press("Escape")
    qtbot.waitUntil(lambda: user.text == NET and user.grid.delegate.editor is None)
    user.click_value("pool")
    qtbot.waitUntil(user.grid.delegate.editor.view().isVisible)
    user.press("Down", "Return")
    assert user.session.committed.text == changed("stride: 2\n", "stride: 2\n    pool: AVE\n")


def test_lists_are_added_to_reordered_and_removed_from(user):
    user.open(NET).select_layer("conv").click_name("kernel_size", "[1]").press("Alt+Up")
    assert user.text == changed("kernel_size: 3 kernel_size: 1", "kernel_size: 1 kernel_size: 3")
    user.press("Del")
    assert user.text == changed("kernel_size: 3 kernel_size: 1", "kernel_size: 3")
    user.click_name("kernel_size").press("Ins")
    assert user.type("5").press("Return").text == changed("kernel_size: 1", "kernel_size: 5")
    user.select_layer("in").type_into("dim", "2×3×9")
    assert "shape { dim: 2 dim: 3 dim: 9 }" in user.text


def test_all_of_it_works_by_keyboard(user):
    user.open(NET).select_layer("pool").press("Ctrl+5", "Ctrl+F").type("stride")
    assert [row.label for row in user.grid.visible_rows()] == ["pooling_param", "stride", "global_pooling"]
    user.press("Return").type("4").press("Tab")
    assert (user.text, user.grid.current_row.label) == (changed("stride: 2", "stride: 4"), "global_pooling")
    assert user.press("Up", "Del").text == changed("    stride: 2\n", "")


def test_a_phase_rule_is_added_by_keyboard_and_no_choice_is_tried_unasked(user, qtbot):
    user.open(NET).select_layer("conv").widget("Filter fields").setFocus()
    user.type("include").press("Return", "Return")
    assert "include {" in (with_rule := user.text)
    user.click_value("include", "[0]", "phase")
    qtbot.waitUntil(user.grid.delegate.editor.view().isVisible)
    assert user.text == with_rule
    assert "phase: TEST" in user.press("Down", "Return").session.committed.text


def test_a_block_is_copied_between_layers(user):
    user.open(NET).select_layer("pool2").click_name("pooling_param").press("Ctrl+C")
    user.select_layer("pool").press("Ctrl+V")
    assert user.text == changed("kernel_size: 3\n", "kernel_size: 2\n")
    user.select_layer("conv").click_name("convolution_param").press("Ctrl+V")
    assert user.row("convolution_param").text == "4 × 2×2 / 2"


def test_several_layers_are_edited_at_once(user):
    user.open(NET).select_layer("pool").select_layer("pool2", CTRL)
    assert (user.row("kernel_size").text, user.row("stride").text) == ("(several values)", "2")
    user.type_into("stride", "1")
    assert (user.text, user.session.history.count()) == (NET.replace("stride: 2", "stride: 1"), 1)


def test_renaming_a_top_renames_its_uses(user):
    assert user.open(NET).select_layer("norm").type_into("top", "y").text == NET.replace(
        'top: "norm"', 'top: "y"'
    ).replace('bottom: "norm"', 'bottom: "y"')


def test_the_engine_row_says_which_and_why(user):
    user.open(NET).select_layer("pool")
    assert "never gives MAX pooling to cuDNN" in user.row("runs on").text
    assert user.click_value("runs on").grid.delegate.editor is None
    assert user.select_layer("norm").row("runs on").text.startswith("cuDNN")


def test_unknown_fields_show_and_are_edited_as_text(user):
    net = changed("stride: 2\n", 'stride: 2\n    mode: "<b>x</b>"\n')
    user.open(net).select_layer("pool").type_into("mode", "FAST")
    assert user.text == net.replace('"<b>x</b>"', "FAST")
    assert "is not a field" in user.widget("Description").toPlainText()


def test_an_untouched_editor_keeps_bytes_that_qt_cannot_hold(user):
    net = NET.encode().replace(b'name: "pool2"', b'name: "\xb3\xd8"')
    user.open(net).session.select([4])
    user.click_value("name").press("Return")
    assert user.session.history.count() == 0


def test_a_value_still_being_typed_is_saved(user):
    user.open(NET).select_layer("pool").click_value("stride").type("5").press("Ctrl+S")
    assert user.path.read_text() == changed("stride: 2", "stride: 5")


def test_solvers_label_maps_and_old_nets_open_in_the_same_grid(user):
    assert (
        user.open('net: "n"\nbase_lr: 0.01\n', "s").type_into("base_lr", "1e-3").text
        == 'net: "n"\nbase_lr: 1e-3\n'
    )
    assert (
        user.open('item { name: "a" label: 0 }', "m").type_into("item", "[0]", "label", "4").text
        == 'item { name: "a" label: 4 }'
    )
    v0 = 'layers { layer { name: "p" type: "pool" kernelsize: 2 } bottom: "x" top: "p" }'
    assert user.open(v0, "v0").select_layer("p").type_into("kernelsize", "3").text == v0.replace("2", "3")


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind not in (Kind.MESSAGE, Kind.BOOL)])
def test_every_kind_has_an_editor(user, kind):
    user.open(NET)
    fields = (*user.session.snapshot.schema.layer.fields, *message_of(LRNParameter, Dialect.CAFFE).fields)
    field = next(field for field in fields if field.kind is kind)
    text = field.options[0].name if field.options else "1"
    assert editor_for(GridRow(Role.VALUE, field.key, text, field=field), None, user.grid, {}).value() == text


@pytest.mark.parametrize(
    ("cls", "key", "text", "steps", "result"),
    [
        (LRNParameter, "alpha", "1e-4", 1, "2e-4"),
        (LRNParameter, "alpha", "1e-4", -1, "9e-5"),
        (LRNParameter, "alpha", "0.0001", 9, "0.001"),
        (LRNParameter, "beta", "0.75", 1, "0.80"),
        (LRNParameter, "k", "1", -11, "0.1"),
        (LRNParameter, "local_size", "5", -9, "1"),
        (DropoutParameter, "dropout_ratio", "0.5", 20, "1.00"),
        (SolverParameter, "max_iter", "200000", 1, "210000"),
        (SolverParameter, "max_iter", "1000", -1, "990"),
        (SolverParameter, "stepvalue", "1000, 5000", 1, "1100, 5100"),
        (PoolingParameter, "kernel_h", "", 1, "1"),
        (PoolingParameter, "pad", "0x10", 1, "17"),
    ],
)
def test_stepping(cls, key, text, steps, result):
    assert stepped(message_of(cls, Dialect.CAFFE).by_key[key], text, steps) == result
