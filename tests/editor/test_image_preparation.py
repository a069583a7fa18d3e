"""A photo through trained weights, in the window."""

from PySide6.QtWidgets import QRadioButton

from compute.preview.cards import Role
from tests.compute.test_preprocessing import BLUE, GREEN, MEAN_AND_SCALE, RED, mean_image, write_model
from tests.editor.user import push


def show_photo(user):
    user.open(user.folder / "net.prototxt").select_layer("fc")
    user.window.weights.load(user.folder / "w.caffemodel")
    user.qtbot.waitUntil(lambda: user.session.weights is not None)
    pane = user.window.panes.preview
    pane.open_input(user.folder / "photo.png")
    return pane


def scores(user, pane):
    def shown():
        return pane.is_current and "photo.png" in "".join(pane.preview.notes)

    user.qtbot.waitUntil(shown, timeout=60_000)
    return pane.preview.kept.values()[0].tolist()


def test_the_weights_prepare_the_photo_and_the_caption_says_so(user):
    write_model(user.folder, stored=MEAN_AND_SCALE)
    (user.folder / "labels.txt").write_text("sky\ngrass\nrose\n")
    pane = show_photo(user)
    assert scores(user, pane) == [19, 8, 2]
    assert "minus 2, 4, 6, times 0.5 (from w.caffemodel)" in " ".join(pane.preview.notes)
    assert [row.name for row in pane.preview.card(Role.OUTPUT).rows] == ["sky", "grass", "rose"]


def test_the_user_is_asked_once_and_the_answer_is_remembered_for_the_file(user):
    write_model(user.folder)
    (user.folder / "train.binaryproto").write_bytes(mean_image(1, 2, 3))

    def take_the_mean_file(dialog):
        assert "train.binaryproto" in next(
            b.text() for b in dialog.findChildren(QRadioButton) if b.isChecked()
        )
        push(dialog, "OK")

    user.will(take_the_mean_file)
    wanted = [BLUE - 1, GREEN - 2, RED - 3]
    assert scores(user, show_photo(user)) == wanted
    user.window.close()
    user.window = None
    assert scores(user, show_photo(user)) == wanted


def test_without_an_answer_no_result_is_shown(user):
    write_model(user.folder)
    pane = show_photo(user.will("Cancel"))
    user.qtbot.waitUntil(lambda: "under Options" in pane.canvas.hint, timeout=60_000)
    user.qtbot.waitUntil(lambda: "wrong answer" in getattr(user, "last_dialog", ""))
    user.select_layer("data").select_layer("fc")
    user.qtbot.waitUntil(lambda: pane.is_current)
    assert pane.preview.kept is None
