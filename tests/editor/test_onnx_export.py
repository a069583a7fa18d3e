"""File > Export to ONNX."""

from threading import Event

import numpy as np
import onnx
from PySide6.QtWidgets import QCheckBox, QProgressBar

from compute.export.context import exporter
from tests.compute.nets import input_layer, layer, noise
from tests.editor.user import filling, naming, push, words_in

NET = input_layer("data", 1, 3, 8, 8) + layer("ReLU", "relu", "data")
OPSET = "Opset (11 to 21)"


def notice(user):
    return user.window.notices.bars.get("onnx")


def test_the_options_are_used_and_the_difference_is_shown(user, qtbot, tmp_path):
    def choose_options(form):
        form.findChildren(QCheckBox)[0].setChecked(True)
        filling(**{OPSET: "99"})(form)
        assert "from 11 to 21" in words_in(form)
        filling(**{OPSET: "17"})(form)

    path = tmp_path / "out.onnx"
    user.open(NET).will(choose_options, naming(path)).choose("export.onnx")
    qtbot.waitUntil(
        lambda: bool(notice(user)) and "Exported out.onnx" in words_in(notice(user)), timeout=30_000
    )
    assert "The largest difference in an output is 0," in words_in(notice(user))
    assert onnx.load(path).opset_import[0].version == 17
    user.will("OK")
    push(notice(user), "Details")
    assert "input data: batch×3×8×8\noutput relu: batch×3×8×8" in user.last_dialog


def test_a_refusal_comes_before_any_question_and_selects_the_layer(user, qtbot):
    user.open(NET + layer("EuclideanLoss", "loss", "relu data")).will("Cancel").choose("export.onnx")
    qtbot.waitUntil(lambda: user.selected == ["loss"] and "Net > Deploy" in user.last_dialog, timeout=30_000)


def test_a_training_net_can_be_deployed_from_its_refusal(user, qtbot):
    user.open(NET + layer("EuclideanLoss", "loss", "relu data")).will("Deploy…", "Apply")
    user.choose("export.onnx")
    qtbot.waitUntil(lambda: "EuclideanLoss" not in user.text, timeout=30_000)


def test_a_long_export_shows_progress_and_can_be_cancelled(user, qtbot, tmp_path, monkeypatch):
    reached, released = Event(), Event()

    def slow(context):
        reached.set()
        released.wait(30)
        return [context.bottom.apply("Relu")]

    monkeypatch.setitem(exporter.functions, "ReLU", slow)
    path = tmp_path / "out.onnx"
    user.open(NET).will("OK", naming(path)).choose("export.onnx")
    qtbot.waitUntil(reached.is_set, timeout=30_000)
    qtbot.waitUntil(lambda: notice(user).findChild(QProgressBar).text() == "Building the graph: 0%")
    with qtbot.waitSignal(user.session.status_message, timeout=30_000) as said:
        push(notice(user), "Cancel")
        released.set()
    assert "cancelled" in said.args[0]
    assert not path.exists()


def test_the_previews_input_is_part_of_the_check(user, qtbot, tmp_path):
    np.save(array := tmp_path / "mine.npy", noise(1, 3, 8, 8))
    user.open(NET).drop(array).will("OK", naming(tmp_path / "out.onnx")).choose("export.onnx")
    qtbot.waitUntil(
        lambda: bool(notice(user)) and "and on mine.npy" in words_in(notice(user)), timeout=30_000
    )
