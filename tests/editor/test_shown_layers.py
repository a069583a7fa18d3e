"""Commands act on what is shown, and leave alone what a filter or the phase hides."""

import pytest
from PySide6.QtCore import Qt

from editor.clipboard import pasted_text
from tests.editor.test_grid import NET, changed

PHASED = NET + 'layer { name: "drop" type: "Dropout" bottom: "pool2" top: "d" include { phase: TRAIN } }\n'


def names(user):
    return [layer.name for layer in user.session.snapshot.layers]


def filtered(user, text):
    user.widget("Filter layers").setText(text)
    user.widget("Layers").setFocus()
    return user


def test_select_all_and_delete_in_a_filtered_list(user, qtbot):
    filtered(user.open(NET), "pool").press("Ctrl+A")
    qtbot.waitUntil(lambda: user.widget("Status").text().endswith("2 selected"))
    user.press("Del")
    assert names(user) == ["in", "conv", "norm"]


def test_a_range_skips_hidden_layers(user):
    filtered(user.open(NET), "p").select_layer("in").select_layer("pool", Qt.KeyboardModifier.ShiftModifier)
    assert user.selected == ["in", "pool"]


def test_filtering_deselects_what_it_hides(user):
    user.open(NET).select_layer("conv").press("Ctrl+A")
    assert filtered(user, "pool").selected == ["pool", "pool2"]


@pytest.mark.parametrize(
    ("keys", "count", "copied"), [("Del", 3, 0), ("Ctrl+X", 3, 2), ("Ctrl+C", 5, 2), ("Ctrl+D", 7, 0)]
)
def test_layers_selected_elsewhere_are_spared_where_the_list_hides_them(user, qapp, keys, count, copied):
    qapp.clipboard().clear()
    filtered(user.open(NET), "pool").session.select(range(5))
    user.press(keys)
    assert (len(names(user)), pasted_text().count("layer {")) == (count, copied)


@pytest.mark.parametrize("pane", ["graph", "summary"])
def test_select_all_leaves_out_the_other_phase(user, pane):
    panes = user.open(PHASED).window.panes
    panes.show_pane(getattr(panes, pane))
    user.press("Ctrl+A", "Del")
    assert names(user) == ["drop"]


def test_a_selected_layer_that_left_the_graph_with_the_phase_is_spared(user):
    user.open(PHASED).choose("net.phase.train")
    user.select_layer("drop").widget("Graph").setFocus()
    user.choose("net.phase.test")
    assert user.press("Del").text == PHASED
    user.select_layer("drop").press("Del")  # the list does show it
    assert user.text == NET


def test_a_field_that_the_filter_hides_takes_no_keys(user):
    user.open(NET).select_layer("pool").click_name("stride")
    user.widget("Filter fields").setText("kernel")
    assert user.press("Del").text == NET


def test_cutting_a_filtered_block_takes_only_the_fields_shown(user):
    user.open(NET).select_layer("pool").widget("Filter fields").setText("stride")
    user.grid.go_to(user.row("pooling_param"))
    user.grid.setFocus()
    user.press("Ctrl+X")
    assert user.text == changed("    stride: 2\n", "")
    assert pasted_text().split() == ["pooling_param", "{", "stride:", "2", "}"]
