"""Selecting, freezing and joining several layers in the window."""

from PySide6.QtCore import Qt

from tests.editor.user import filling, picking
from tests.shared import ROOT

NET = (ROOT / "resources/examples/digits_train.prototxt").read_text()
CONTROL = Qt.KeyboardModifier.ControlModifier


def test_freezing_is_one_undo_step(user):
    user.open(NET).select_layer("conv1").press("Shift+End").choose("layer.freeze")
    learned = [layer for layer in user.session.snapshot.layers if layer.traits.has_weights]
    assert {tuple(spec.lr_mult for spec in layer.parameter.param) for layer in learned} == {(0, 0)}
    frozen = user.text
    user.choose("layer.unfreeze")
    assert "lr_mult: 0" not in user.text
    user.choose("edit.undo")
    assert user.text == frozen


def test_selecting_by_type_and_by_pattern(user):
    user.open(NET).select_layer("conv1").choose("layer.select_same_type")
    assert user.selected == ["conv2", "conv1"]
    user.will(filling(Layers="relu*")).choose("layer.select_matching")
    assert user.selected == ["relu1", "relu2", "relu3"]


def test_the_filter_takes_a_type_and_escape_returns_to_the_list(user):
    user.open(NET).select_layer("conv1").press("Ctrl+F").type("type:ReLU")
    assert user.widget("Layers").layers == [user.index_of(name) for name in ("relu1", "relu2", "relu3")]
    user.press("Escape", "End")
    assert user.session.selection == (len(user.session.snapshot.layers) - 1,)
    user.press("Home")
    assert user.session.selection == (0,)
    user.type("sc")
    assert user.selected == ["scores"]


def test_the_selection_becomes_the_bottoms_in_the_order_of_the_clicks(user):
    user.open(NET).select_layer("pool1").select_layer("conv2", CONTROL).select_layer("conv1", CONTROL)
    user.add_layer("cat")
    assert user.session.snapshot.layers[user.session.current].bottoms == ("pool1", "conv2", "conv1")


def test_a_preset_brings_its_values(user):
    user.open(NET).select_layer("conv1").add_layer("avg pool")
    assert user.session.snapshot.layers[user.session.current].parameter.pooling_param.pool.name == "AVE"


def test_changing_to_a_preset_keeps_the_other_values(user):
    net = NET.replace("kernel_size: 2", "kernel_size: 3")
    user.open(net).select_layer("pool1").will(picking("avg pool")).choose("layer.change_type")
    assert user.text == net.replace("pool: MAX", "pool: AVE", 1)
