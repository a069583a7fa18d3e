"""The title, the status bar and the descriptions say what holds now."""

from PySide6.QtCore import Qt

NET = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 8, 8] } } }
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { kernel_size: 2 } }
layer { name: "relu" type: "ReLU" bottom: "pool" top: "relu" }
"""


def test_the_title_tells_nets_of_one_name_apart(user):
    (user.folder / "alexnet").mkdir()
    user.open(NET, "alexnet/deploy.prototxt")
    assert user.window.windowHandle().title() == "deploy.prototxt — alexnet — Netwright"


def test_undo_takes_back_the_last_message(user):
    status = (
        user.open(NET).select_layer("pool").type_into("name", "small").choose("file.save").window.statusBar()
    )
    assert status.currentMessage() == "Saved net.prototxt"
    user.choose("edit.undo")
    assert status.currentMessage() == ""


def test_layers_of_several_types_are_not_described_as_one_of_them(user):
    description = user.open(NET).select_layer("pool").window.panes.properties.description
    assert "Pooling" in description.toPlainText()
    user.select_layer("relu", Qt.KeyboardModifier.ControlModifier)
    assert description.toPlainText().startswith("Click a value")
