"""The thumbnails in the graph: what is computed, and when."""

from threading import Event

import pytest
from PySide6.QtCore import QRectF

from compute.errors import Cancelled
from compute.preview import thumbnails
from compute.preview.previewer import Previewer
from params.syntax.edits import TextEdit

HEAD = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 32, 32] } } }
layer { name: "pool" type: "Pooling" bottom: "data" top: "b0" pooling_param { kernel_size: 2 stride: 2 } }
"""
NET = HEAD + "".join(
    f'layer {{ name: "abs{i}" type: "AbsVal" bottom: "b{i}" top: "b{i + 1}" }}\n' for i in range(60)
)


def settle(user):
    user.qtbot.waitUntil(lambda: user.window.thumbnails.is_current, timeout=60_000)
    return user.widget("Graph").thumbnails


@pytest.fixture
def viewer(user):
    return user.open(NET).choose("view.thumbnails")


def test_only_those_in_view_are_computed(viewer):
    pictures = settle(viewer)
    assert (pictures[0].width(), pictures[1].width(), pictures[40]) == (32, 16, None)
    assert settle(viewer.select_layer("abs38"))[40].width() == 16
    assert pictures[20] is None


def test_they_follow_an_edit(viewer):
    settle(viewer)
    viewer.select_layer("pool").type_into("kernel_size", "18")
    assert settle(viewer)[2].width() == 8


def test_a_hidden_graph_computes_none(user):
    user.open(NET).press("Ctrl+3").choose("view.thumbnails")
    assert settle(user)[0] is None
    assert settle(user.press("Ctrl+2"))[0].width() == 32


def test_the_preview_does_not_wait_for_a_thumbnail_and_cancels_it(user, monkeypatch):
    started, gave_way, finish = Event(), Event(), Event()

    def stuck(request, runner, memo, cancelled):
        started.set()
        while not finish.wait(0.001):
            if cancelled():
                gave_way.set()
        raise Cancelled

    def long_preview(*arguments, preview=Previewer.preview):
        gave_way.wait(30)  # a short one can end before the thumbnail has looked
        return preview(*arguments)

    monkeypatch.setattr(thumbnails, "compute_thumbnail", stuck)
    monkeypatch.setattr(Previewer, "preview", long_preview)
    preview = user.open(NET).choose("view.thumbnails").window.panes.preview
    try:
        user.qtbot.waitUntil(started.is_set, timeout=60_000)
        user.select_layer("pool")
        user.qtbot.waitUntil(lambda: preview.is_current and bool(preview.preview.cards), timeout=60_000)
        assert gave_way.is_set()
    finally:
        finish.set()


def test_an_edit_cancels_a_thumbnail_before_the_panes_follow_it(user, monkeypatch):
    checks, finish, seen = [], Event(), []

    def stuck(request, runner, memo, cancelled):
        checks.append(cancelled)
        finish.wait(30)
        raise Cancelled

    monkeypatch.setattr(thumbnails, "compute_thumbnail", stuck)
    session = user.open(NET).choose("view.thumbnails").window.session
    try:
        user.qtbot.waitUntil(lambda: bool(checks) and not checks[0](), timeout=60_000)
        session.about_to_change.connect(lambda: seen.append((checks[0](), session.snapshot.text)))
        session.apply("Comment", [TextEdit(0, 0, "# a comment")])
        assert seen == [(True, NET)]
    finally:
        finish.set()


def test_a_click_on_one_selects_its_layer_and_the_switch_is_remembered(viewer):
    view = viewer.widget("Graph")
    viewer.click(view, view.to_screen(QRectF(*view.graph.thumbnail_box(1)).center()).toPoint())
    assert viewer.selected == ["pool"]
    assert viewer.open(HEAD, "other.prototxt").widget("Graph").graph.with_thumbnails
