"""Class names are dropped on the window, unloaded and chosen, and the answer is one click away."""

from compute.preview.cards import Role
from compute.preview.photo_cards import ClassList
from tests.compute.test_preprocessing import MEAN_AND_SCALE, write_model
from tests.editor.user import naming


def answer(user):
    pane = user.window.panes.preview

    def is_shown():
        is_trained = user.session.weights is not None and pane.is_current
        return is_trained and any(isinstance(card, ClassList) for card in pane.preview.cards)

    user.qtbot.waitUntil(is_shown, timeout=90_000)
    return pane.preview.card(Role.OUTPUT)


def best_class(user):
    return answer(user).rows[0].name


def test_class_names_are_dropped_unloaded_and_chosen(user):
    write_model(user.folder, stored=MEAN_AND_SCALE)
    (names := user.folder / "mine.txt").write_text("sky\ngrass\nrose\n")
    user.open(user.folder / "net.prototxt").select_layer("data")
    user.drop(user.folder / "w.caffemodel", user.folder / "photo.png", names)
    assert best_class(user.choose("answer.show")) == "sky"
    assert best_class(user.choose("labels.unload")) == "class 0"
    assert best_class(user.will(naming(names)).choose("labels.load")) == "sky"
    (user.folder / "empty.txt").write_text("\n")
    user.will("OK").drop(user.folder / "empty.txt")
    assert "no class names" in user.last_dialog
