"""Where the selected layers differ, a step or a drag moves each from its own value."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from tests.editor.user import NO_KEYS


def net(kind, block, *settings):
    return "".join(
        f'layer {{ name: "l{number}" type: "{kind}" {block} {{ {text} }} }}\n'
        for number, text in enumerate(settings)
    )


def convs(*settings):
    return net("Convolution", "convolution_param", *settings)


def outputs(*counts):
    return convs(*(f"num_output: {count}" for count in counts))


def select_all(user, text):
    return user.open(text).select_layer("l0").press("Ctrl+A")


def by_keys(user, labels, steps):
    user.click_value(*labels).press(*["Up"] * steps, "Return")


def by_wheel(user, labels, steps):
    user.click_value(*labels)
    turn = QPoint(0, 120 * steps)
    event = QWheelEvent(
        QPointF(),
        QPointF(),
        QPoint(),
        turn,
        Qt.MouseButton.NoButton,
        NO_KEYS,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(user.grid.delegate.editor, event)
    user.press("Return")


def by_drag(user, labels, steps):
    start = user.value_point(*labels)
    user.drag(user.grid, start, start + QPoint(10 * steps, 0))


@pytest.mark.parametrize("gesture", [by_keys, by_wheel, by_drag])
@pytest.mark.parametrize(
    ("labels", "before", "after"),
    [
        (["group"], convs("group: 2", "group: 4", "group: 2"), convs("group: 4", "group: 6", "group: 4")),
        (
            ["base"],
            net("Exp", "exp_param", "base: 1e-4", "base: 0.5"),
            net("Exp", "exp_param", "base: 3e-4", "base: 0.7"),
        ),
        (
            ["kernel_size", "[1]"],
            convs("kernel_size: [1, 3]", "kernel_size: 1 kernel_size: 7"),
            convs("kernel_size: [1, 5]", "kernel_size: 1 kernel_size: 9"),
        ),
        (["stride"], convs("stride: 4", "group: 1"), convs("stride: 6", "group: 1 stride: 3")),
        (["kernel_size"], convs("kernel_size: 4", "group: 1"), convs("kernel_size: 6", "group: 1")),
    ],
    ids=["integers", "floats", "list items", "a default", "no default"],
)
def test_each_moves_from_its_own_value_in_one_undo_step(user, gesture, labels, before, after):
    gesture(select_all(user, before), labels, 2)
    assert user.session.committed.text == after
    assert user.press("Ctrl+Z").text == before


def test_one_at_the_end_of_its_range_does_not_hold_back_the_others(user):
    select_all(user, outputs(2, 256)).click_value("num_output").press("PgDown", "Return")
    assert user.text == outputs(1, 246)


def test_a_slider_moves_each_by_the_same_factor(user):
    start = select_all(user, outputs(64, 256)).value_point("num_output")
    user.drag(user.grid, start, start + QPoint(20, 0))
    small, large = (layer.parameter.convolution_param.num_output for layer in user.session.snapshot.layers)
    assert small > 64
    assert large == 4 * small


def test_a_typed_factor_scales_each(user):
    assert select_all(user, outputs(96, 256)).type_into("num_output", "/2").text == outputs(48, 128)


def test_a_typed_number_is_for_all(user):
    select_all(user, outputs(96, 256)).click_value("num_output").press("Up").type("8").press("Up", "Return")
    assert user.text == outputs(9, 9)


@pytest.mark.parametrize("keys", [["Return"], ["Tab"], ["Esc"], ["Up", "Esc"], ["Up", "Down", "Return"]])
@pytest.mark.parametrize("label", ["stride", "pool"])
def test_opening_and_leaving_changes_nothing(user, qtbot, label, keys):
    text = net("Pooling", "pooling_param", "pool: AVE stride: 2", "pool: STOCHASTIC")
    select_all(user, text).click_value(label)
    if label == "pool":
        qtbot.waitUntil(lambda: QApplication.activePopupWidget() is not None)
        keys = [{"Up": "Down", "Down": "Up"}.get(key, key) for key in keys]
    user.press(*keys).session.commit_requested.emit()
    assert (user.text, user.session.history.count()) == (text, 0)
