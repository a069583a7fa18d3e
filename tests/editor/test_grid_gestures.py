"""The grid does what the hand meant: window rows, modes, the keyboard, finding, and many layers."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from editor.grid.layout import Part
from editor.storage.settings import Settings
from editor.theme import DARK, LIGHT, apply_theme
from params.schema.dialect import Dialect
from tests.editor.test_grid import CTRL, NET, changed, click_button, part_point
from tests.editor.user import push

INPUT = 'layer { name: "in" type: "Input" top: "x" input_param { shape { dim: 1 dim: 4 dim: 9 dim: 9 } } }\n'


def layer(kind, settings="", name="l"):
    return f'layer {{ name: "{name}" type: "{kind}" bottom: "x" top: "{name}" {settings}}}\n'


def pooling(settings):
    return INPUT + layer("Pooling", f"pooling_param {{ {settings} }} ")


def convolution(settings, more="", name="l"):
    return layer("Convolution", f"{more}convolution_param {{ num_output: 2 {settings} }} ", name)


def description(user):
    return user.widget("Description").toPlainText()


def labels(user):
    return [row.label for row in user.grid.visible_rows()]


@pytest.mark.parametrize(
    ("before", "typed", "after"),
    [
        ("kernel_size: 3 stride: 1", "3,5", "kernel_h: 3 kernel_w: 5 stride: 1"),
        ("kernel_h: 3 kernel_w: 5", "2", "kernel_h: 2 kernel_w: 2"),
        ("kernel_size: 3 kernel_size: 5", "1x7", "kernel_size: 1 kernel_size: 7"),
        ("kernel_size: 3 kernel_size: 5", "4", "kernel_size: 4"),
        ("kernel_size: 3 kernel_h: 1", "2", "kernel_size: 2"),
    ],
)
def test_a_window_is_written_in_the_form_that_the_file_needs(user, before, typed, after):
    user.open(INPUT + convolution(before)).select_layer("l").click_name("kernel_size").type(typed)
    assert user.press("Return").text == INPUT + convolution(after)


def test_mycaffes_pooling_gets_a_pair_since_it_ignores_a_second_value(user):
    user.open(pooling("kernel_size: 3")).session.view(dialect=Dialect.MYCAFFE)
    assert user.select_layer("l").type_into("kernel_size", "3,5").text == pooling("kernel_h: 3 kernel_w: 5")
    assert user.row("dilation").unused == "in MyCaffe"


def test_a_volume_gets_a_list(user):
    volume = INPUT.replace("dim: 9", "dim: 9 dim: 9", 1)
    user.open(volume + convolution("kernel_size: 3")).select_layer("l").type_into("kernel_size", "1,3,3")
    assert user.text == volume + convolution("kernel_size: 1 kernel_size: 3 kernel_size: 3")


def test_the_link_parts_and_joins_the_sides(user):
    text = pooling("kernel_size: 3 stride: 2")
    user.open(text).select_layer("l")
    click_button(user, Part.LINK, "kernel_size")
    assert user.text == text
    start = part_point(user, Part.WIDTH, "kernel_size")
    user.drag(user.grid, start, start + QPoint(20, 0))
    assert user.text == pooling("kernel_h: 3 kernel_w: 5 stride: 2")
    click_button(user, Part.HEIGHT, "kernel_size").type("2").press("Tab").type("4").press("Return")
    assert user.text == pooling("kernel_h: 2 kernel_w: 4 stride: 2")
    assert click_button(user, Part.LINK, "kernel_size").text == pooling("kernel_size: 2 stride: 2")


def test_reset_removes_either_form(user):
    user.open(pooling("kernel_size: 3 pad_h: 1 pad_w: 0")).select_layer("l")
    assert click_button(user, Part.RESET, "pad").text == pooling("kernel_size: 3")


def test_a_switch_of_mode_settles_its_conflicts_in_one_step(user):
    text = pooling("kernel_h: 3 kernel_w: 2 stride: 2 pad: 1")
    user.open(text).select_layer("l").click_value("global_pooling")
    assert (user.text, user.session.problems) == (pooling("global_pooling: true"), [])
    assert "No effect while global_pooling is true" in description(user.click_name("stride"))
    assert user.press("Ctrl+Z").text == text


def test_leaving_a_mode_gives_back_what_it_needs(user):
    user.open(pooling("global_pooling: true")).select_layer("l").click_value("global_pooling")
    assert (user.text, user.session.problems) == (pooling("global_pooling: false kernel_size: 2"), [])


def test_fields_without_effect_say_why(user):
    user.open(NET).select_layer("conv")
    assert (user.row("weight_filler", "min").unused, user.row("std").unused) == ("unless type is uniform", "")
    user.open('lr_policy: "inv"\nbase_lr: 0.1\n', "solver")
    assert (user.row("stepsize").unused, user.row("power").unused) == (
        "unless lr_policy is step or sigmoid",
        "",
    )
    assert "stepvalue: 1000\nstepvalue: 5000\n" in user.type_into("stepvalue", "1000, 5000").text


@pytest.mark.parametrize("flag", ["", "global_pooling: False "])
@pytest.mark.parametrize("edit_between", [False, True])
def test_ticking_twice_leaves_the_file_as_it_was(user, flag, edit_between):
    text = pooling(f"{flag}kernel_size: 3 stride: 2")
    user.open(text).select_layer("l").click_value("global_pooling")
    if edit_between:
        user.type_into("name", "m").type_into("name", "l")
        user.select_layer("in").select_layer("l").grid.commands.commit(user.row("round_mode"), "FLOOR")
        user.grid.commands.commit(user.row("round_mode"), "CEIL")
    assert user.click_value("global_pooling").text == text


def test_a_flag_without_a_default_is_chosen_rather_than_ticked(user):
    user.open(NET).select_layer("pool").click_value("Training", "propagate_down")
    assert user.text == NET
    assert "propagate_down: false" in user.press("Return").session.committed.text


def test_choices_and_flags_are_typed_and_tab_goes_through_them(user):
    user.open(pooling("kernel_size: 3")).select_layer("l").click_name("pool").type("ave").press("Tab")
    assert user.text == pooling("kernel_size: 3 pool: AVE")
    user.face(user.window).press("Tab", "Tab", "Tab", "Tab")
    assert user.grid.current_row.label == "round_mode"
    user.press("Shift+Backtab").type("true").press("Return")
    assert user.text == pooling("pool: AVE global_pooling: true")


def test_a_word_that_is_no_choice_changes_nothing(user):
    user.open(NET).select_layer("pool").click_name("pool").type("sum").press("Return")
    assert "not one of MAX, AVE" in user.widget("Why the value is refused").text()
    assert user.select_layer("in").text == NET


def test_bottom_offers_the_blobs_in_reach(user):
    click_button(user.open(NET).select_layer("pool"), Part.DROP_DOWN, "bottom")
    model = QApplication.activePopupWidget().model()
    assert [model.index(row, 0).data() for row in range(model.rowCount())] == ["norm", "conv", "x"]
    assert user.press("Down", "Down", "Return").text == changed('bottom: "norm"', 'bottom: "conv"')


def test_wiring_has_no_reset_and_a_second_click_on_plus_adds_again(user):
    user.open(NET).select_layer("conv")
    assert Part.RESET not in user.grid.parts_of(user.row("convolution_param"))
    assert not any(
        Part.RESET in user.grid.parts_of(user.row(key)) for key in ("name", "type", "bottom", "top")
    )
    assert user.click_name("type").press("Del").text == NET
    plus = part_point(user, Part.ADD, "Phase rules", "include")
    assert user.click(user.grid, plus).click(user.grid, plus).text.count("include {") == 2


def test_a_block_of_default_values_is_not_called_defaults(user):
    user.open(INPUT + layer("Softmax", "softmax_param { axis: 1 } ")).select_layer("l")
    assert user.row("softmax_param").text == "axis: 1"


def test_the_engine_row_says_when_cudnn_aborts(user):
    user.open(pooling("pool: STOCHASTIC kernel_size: 2")).select_layer("l")
    assert user.row("runs on").text == "aborts: cuDNN has no STOCHASTIC pooling"


def test_the_filter_finds_descriptions_and_escape_leaves_it(user):
    user.open(NET).select_layer("conv").type_into("num_output", "8").press("Ctrl+F").type("depthwise")
    assert labels(user) == ["convolution_param", "group"]
    assert user.press("Escape", "Ctrl+Z").text == NET
    assert "num_output" in labels(user)


def test_set_fields_only(user):
    push(user.open(NET).select_layer("pool").window, "Set only")
    assert labels(user) == [
        "Layer",
        "name",
        "type",
        "bottom",
        "top",
        "pooling_param",
        "kernel_size",
        "stride",
    ]


def test_a_change_is_marked_with_its_old_value_until_it_is_saved(user):
    user.open(NET).select_layer("pool").type_into("stride", "3").type_into("pad", "1")
    old_text = user.grid.rows.changes.old_text
    assert [old_text(user.row(key)) for key in ("kernel_size", "stride", "pad")] == [None, "2", "not set"]
    assert "was 2" in description(user.click_name("stride"))
    user.grid.revert()
    assert user.text == changed("stride: 2\n", "stride: 2\n    pad: 1\n")
    assert old_text(user.press("Ctrl+S").row("pad")) is None


def test_the_divider_is_dragged(user):
    user.open(NET).select_layer("pool")
    start = QPoint(user.grid.columnWidth(0), user.value_point("stride").y())
    user.drag(user.grid, start, start + QPoint(30, 0))
    assert (user.grid.columnWidth(0), user.text) == (start.x() + 30, NET)


def test_the_divider_is_where_it_was_left_in_the_next_window(user):
    user.open(NET).select_layer("pool")
    start = QPoint(user.grid.columnWidth(0), user.value_point("stride").y())
    user.drag(user.grid, start, start - QPoint(30, 0))
    first = user.grid
    assert user.open(NET, "other.prototxt").grid is not first
    assert user.grid.columnWidth(0) / user.grid.width() == pytest.approx(
        (start.x() - 30) / first.width(), 0.02
    )


@pytest.mark.parametrize("stored", [float("nan"), 7.0, "wide"])
def test_a_damaged_place_of_the_divider_is_ignored(user, stored):
    Settings().set("grid_divider", stored)
    assert 0.4 < user.open(NET).grid.columnWidth(0) / user.grid.width() < 0.5


def test_the_description_grows_to_hold_its_text(user):
    user.open(NET).select_layer("pool").click_name("pool")
    QApplication.processEvents()
    assert "STOCHASTIC" in description(user)
    assert user.widget("Description").verticalScrollBar().maximum() == 0


@pytest.mark.parametrize("key", ["type", "lr_policy"])
def test_the_longest_help_needs_no_scrolling_on_a_laptop(user, key):
    user.open('lr_policy: "inv"\ntype: "Adam"\nbase_lr: 0.1\n', "solver").window.resize(1366, 700)
    QApplication.processEvents()
    user.click_name(key)
    QApplication.processEvents()
    assert user.widget("Description").verticalScrollBar().maximum() == 0
    assert user.grid.viewport().rect().contains(user.grid.visualRect(user.grid.currentIndex()).center())


def test_a_param_is_set_in_the_layers_that_have_such_a_blob(user):
    def net(first, second):
        others = convolution("kernel_size: 1 bias_term: false", name="c") + layer("ReLU", name="r")
        return INPUT + layer("Scale", first, "a") + layer("Scale", second, "b") + others

    biased = "scale_param { bias_term: true } "
    user.open(net(f"param {{ lr_mult: 1 }} param {{ lr_mult: 2 }} {biased}", biased))
    user.select_layer("a").select_layer("b", CTRL).select_layer("c", CTRL).select_layer("r", CTRL)
    user.type_into("Training", "param", "[1]", "lr_mult", "5")
    rates = [[spec.lr_mult for spec in each.parameter.param] for each in user.session.snapshot.layers[1:]]
    assert rates == [[1, 5], [None, 5], [], []]


@pytest.mark.parametrize("keys", [None, "Ctrl+Return"])
def test_layers_that_share_weights_are_offered_the_same_edit(user, keys):
    def net(first, second):
        shared = 'param { name: "w" } '
        twins = convolution(first, shared, "a") + convolution(second, shared, "b")
        return INPUT + twins + convolution("kernel_size: 3", name="c")

    user.open(net("kernel_size: 3", "kernel_size: 3")).select_layer("a").type_into("kernel_size", "5")
    notice = user.widget("Shared weights")
    assert user.text == net("kernel_size: 5", "kernel_size: 3")
    if keys:
        user.press(keys)
    else:
        push(notice, "Change too")
    assert user.text == net("kernel_size: 5", "kernel_size: 5")
    assert not notice.isVisible()


def test_the_rows_follow_a_change_of_theme(user, qapp):
    user.open(NET).select_layer("pool")
    beside_a_name = QPoint(5, user.value_point("stride").y())
    apply_theme(qapp, DARK)
    try:
        QApplication.processEvents()
        assert user.grid.viewport().grab().toImage().pixelColor(beside_a_name).name() == DARK.base
    finally:
        apply_theme(qapp, LIGHT)
