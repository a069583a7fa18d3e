"""Folding blocks, and getting about in a large net."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from editor.cli.draw import draw_command
from editor.graph.column_layout import ColumnLayout
from editor.graph.layout import LABEL_HEIGHT, GraphLayout
from editor.graph.node_painter import blob_label
from params.net.blocks.block import outline_of, walk
from params.net.blocks.finding import find_blocks
from params.net.diff.comparison import ChangeKind
from params.net.snapshot import Snapshot
from params.rewrites.connecting import delete
from params.rewrites.naming import rename_layer
from tests.block_nets import resnet
from tests.editor.test_graph import check_drawing
from tests.shared import CORPUS, CORPUS_FILES, needs_shared

NET = resnet(4, 5)
FOLDED = ["stem … pool", "res1a–1d ×4", "res2a–2e ×5", "average … prob"]
CTRL = Qt.KeyboardModifier.ControlModifier


def check_folding(snapshot, is_open):
    """Every layer is in one node, and every edge lies within a node or leads down from one to another."""
    blocks = find_blocks(snapshot)
    for siblings in (blocks, *(block.children for block, _ in walk(blocks))):
        assert all(one.layers.stop <= other.layers.start for one, other in combinations(siblings, 2))
    for kind in (GraphLayout, ColumnLayout):
        layout, wiring = kind(snapshot, True, outline_of(blocks, is_open)), snapshot.wiring
        held = [layer for node in range(len(layout.stacks)) for layer in layout.layers_of(node)]
        assert sorted(layer for layer in held if snapshot.outcomes[layer]) == wiring.active
        wired = {(layout.node_of[p], layout.node_of[i]) for i in wiring.active for p in wiring.parents(i)}
        drawn = {(top[0], node) for node, inputs in enumerate(layout.inputs) for top in inputs if top}
        assert drawn == {(start, end) for start, end in wired if start != end}
        assert all(layout.row_of[start] < layout.row_of[end] for start, end in drawn)
        check_drawing(snapshot, layout)


@st.composite
def tangled_nets(draw):
    blobs, text = ["data"], 'layer { name: "data" type: "Input" top: "data" }'
    for number in range(draw(st.integers(1, 40))):
        kind = draw(st.sampled_from(["Convolution", "Convolution", "ReLU", "BatchNorm", "Eltwise", "Concat"]))
        count = draw(st.integers(2, 3)) if kind in ("Eltwise", "Concat") else 1
        bottoms = [blobs[-1 - draw(st.integers(0, min(len(blobs) - 1, 3)))] for _ in range(count)]
        blobs.append(bottoms[0] if draw(st.integers(0, 4)) == 4 else f"blob{number}")
        name = draw(st.sampled_from(["", f"unit{number // 4}/{number}", f"{kind}{number}"]))
        rule = "include { phase: TRAIN }" if draw(st.integers(0, 9)) == 9 else ""
        wires = "".join(f' bottom: "{bottom}"' for bottom in bottoms)
        text += f'layer {{ name: "{name}" type: "{kind}"{wires} top: "{blobs[-1]}" {rule} }}'
    return text


@given(tangled_nets(), st.sets(st.integers(0, 40)))
def test_folding_makes_no_cycle_and_loses_no_layer_or_edge(qapp, text, opened):
    check_folding(Snapshot.parse(text), lambda block: block.output in opened)


@needs_shared
def test_every_corpus_net_folds(qapp):
    for row in (row for row in CORPUS_FILES if row["kind"] == "net"):
        check_folding(Snapshot.open(CORPUS / row["file"]), lambda block: block.output % 2)


@pytest.fixture(params=["structure", "preview"])
def graph(request, user):
    return user.open(NET).choose(f"view.layout.{request.param}").press("Ctrl+2").widget("Graph")


def folded(user):
    return [block.title for block in user.widget("Graph").graph.block_of.values()]


def click_block(user, title, *keys):
    view = user.widget("Graph")
    block = next(block for block in view.folding.folded if block.title == title)
    view.ensure_visible(QRectF(*view.graph.layer_box(block.output)))
    return user.click(view, view.screen_point(block.output), *keys)


def listed(view, column=0):
    return [view.model().index(row, column).data().strip() for row in range(view.model().rowCount())]


def test_a_large_net_opens_folded_and_a_click_opens_and_folds_a_block(user, graph):
    assert folded(user) == FOLDED
    assert "4 residual blocks" in user.hover(graph, graph.screen_point(user.index_of("res1b")))
    click_block(user, FOLDED[1])
    assert folded(user)[1:5] == ["res1a", "res1b", "res1c", "res1d"]
    [(_, header)] = graph.graph.header_boxes(graph.graph.node_of[user.index_of("res1a")])
    user.click(graph, graph.to_screen(QRectF(*header).center()).toPoint())
    assert folded(user) == FOLDED
    assert (user.text, user.session.history.count()) == (NET, 0)


def test_the_frame_of_an_open_block_just_holds_its_nodes_and_header(user, graph):
    user.choose("view.open_all")
    layout = graph.graph
    assert layout.headers
    for first in layout.headers:
        for block, header in layout.header_boxes(first):
            boxes = [QRectF(*layout.box(layout.node_of[index])) for index in block.layers]
            frame = QRectF(*layout.frame(block))
            assert frame.top() == header[1]
            assert frame.left() == min(box.left() for box in boxes)
            assert frame.bottom() == max(box.bottom() for box in boxes) + LABEL_HEIGHT


def test_a_large_net_pasted_into_an_empty_file_is_folded(user):
    QApplication.clipboard().setText(NET)
    user.open("").press("Ctrl+3").widget("Source").setFocus()
    user.press("Ctrl+V", "Ctrl+Home", "Ctrl+2")
    assert folded(user) == FOLDED


def test_the_list_scrolls_to_a_layer_whose_block_opens_for_it(user):
    layers = user.open(resnet(25, 25)).widget("Layers")
    layers.setFixedHeight(150)
    user.session.select([user.index_of("res2x_two")])
    assert listed(layers)[layers.currentIndex().row()] == "res2x_two"
    assert layers.viewport().rect().intersects(layers.visualRect(layers.currentIndex()))


def test_a_small_net_shows_no_blocks_until_asked(user):
    assert folded(user.open(resnet(2))) == []
    assert "res1a–1b ×2" in folded(user.choose("view.fold_all"))
    assert folded(user.choose("view.open_all")) == []
    assert "res1a–1b ×2" in listed(user.widget("Layers"))
    assert "res1a–1b ×2" not in listed(user.choose("view.show_blocks").widget("Layers"))


def test_the_list_and_the_summary_have_the_same_outline_with_totals(user):
    layers, summary = user.open(NET).widget("Layers"), user.press("Ctrl+4").widget("Summary")
    assert listed(layers) == ["data", *FOLDED]
    assert listed(summary) == ["data", *(f"▸ {title}" for title in FOLDED)]
    assert listed(summary, 4) == ["", "20", "160", "220", "15"]
    user.click(layers, QPoint(10, layers.visualRect(layers.model().index(2, 0)).center().y()))
    assert listed(summary)[2:4] == [f"▾ {FOLDED[1]}", "▸ res1a"]
    user.click(layers, layers.visualRect(layers.model().index(3, 0)).center())
    assert len(user.selected) == 6
    layers.setFocus()
    assert user.press("Right", "Down").selected == ["res1a_one"]
    assert len(user.press("Left").selected) == 6
    assert "res1a_one" not in listed(layers)


def test_finding_opens_what_hides_a_layer_and_zooms_in(user, graph):
    graph.scale = 0.1
    assert user.press("Ctrl+F").type("res2c").selected == ["res2c"]
    assert graph.scale >= 0.7
    assert graph.viewport().rect().contains(graph.screen_point(user.index_of("res2c")))
    assert folded(user) == [*FOLDED[:2], "res2a", "res2b", "res2d", "res2e", FOLDED[3]]


def test_enter_after_a_whole_name_stays_on_that_layer_once(user, graph):
    assert user.press("Ctrl+F").type("res2c").press("Return").selected == ["res2c"]
    assert user.press("Return").selected != ["res2c"]


def test_going_to_a_problem_opens_what_hides_it(user):
    user.open(
        NET.replace(
            'top: "res2c_two" convolution_param { num_output: 4',
            'top: "res2c_two" convolution_param { num_output: 5',
        )
    )
    assert folded(user) == FOLDED
    assert user.press("F8").selected == ["res2c"]
    assert "res2c" not in folded(user.press("Ctrl+2"))


def test_a_folded_block_is_duplicated_and_deleted_as_one(user, graph):
    click_block(click_block(user, FOLDED[1]), "res1b", CTRL)
    user.qtbot.waitUntil(lambda: "6 selected" in user.widget("Status").text())
    assert folded(user.press("Ctrl+D"))[1:6] == ["res1a", "res1b", "res1b2", "res1c", "res1d"]
    assert not user.session.problems
    assert user.press("Del").text == NET


def test_a_command_for_one_layer_does_not_reach_into_a_folded_block(user, graph):
    assert click_block(user, FOLDED[1], CTRL).press("F2", "Ctrl+I", "Ctrl+Shift+J").text == NET


def test_folding_deselects_what_it_hides(user, graph):
    user.session.select([0, user.index_of("res1b_one")])
    assert user.choose("view.fold_all").selected == ["data"]
    assert folded(user) == FOLDED


def test_the_keys_walk_over_blocks_and_into_them(user, graph):
    assert len(user.press("Down", "Down", "Down").selected) == 24
    assert user.press("Return").choose("view.open_block").selected == ["res1a_one"]
    assert len(user.choose("view.fold_block").selected) == 6
    assert folded(user.choose("view.fold_block")) == FOLDED


@pytest.mark.parametrize("huge_net", [1000, 10])
def test_what_is_folded_survives_edits_and_undo(user, monkeypatch, huge_net):
    monkeypatch.setattr("editor.folding.HUGE_NET", huge_net)
    before = folded(click_block(click_block(user.open(NET), FOLDED[2]), "res2b"))
    user.session.rewrite(rename_layer(user.session.snapshot, "res2b_one", "other"))
    assert folded(user) == before
    assert folded(user.select_layer("res2b_two").add_layer("power")) == before
    user.session.rewrite(delete(user.session.snapshot, user.widget("Graph").folding.folded[3].layers))
    user.qtbot.waitUntil(lambda: folded(user) == [title for title in before if title != "res2c"])
    assert user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z").text == NET
    user.qtbot.waitUntil(lambda: folded(user) == before)


def test_a_folded_block_shows_the_marks_and_the_thumbnail_of_what_it_hides(user, graph):
    plain = graph.grab().toImage()
    graph.show_changes({user.index_of("res1b_one"): ChangeKind.CHANGED})
    assert graph.grab().toImage() != plain
    graph.show_thumbnails(True)
    assert user.index_of("res1d_relu") in graph.thumbnails_in_view()


def test_the_minimap_shows_when_needed_and_goes_where_it_is_clicked(user, graph):
    minimap = user.widget("Minimap")
    graph.grab()
    assert not minimap.isVisible()
    user.choose("view.open_all").qtbot.waitUntil(minimap.isVisible)
    QTest.mouseClick(minimap, Qt.MouseButton.LeftButton, pos=QPoint(20, minimap.height() - 6))
    assert graph.viewport().rect().contains(graph.screen_point(user.index_of("prob")))
    user.choose("view.minimap").qtbot.waitUntil(minimap.isHidden)


def test_the_graph_is_coloured_by_each_cost(user, graph):
    highest = []
    for action in ("view.colour.parameters", "view.colour.multiply_adds", "view.colour.memory"):
        user.choose(action).widget("Graph").grab()
        highest.append(graph.drawing.heat.highest)
    assert highest == [220, 8 * 16 * 256, 12 * 4 * 256 * 4]
    user.choose("view.colour.type").widget("Graph").grab()
    assert graph.drawing.heat is None


def test_nodes_widen_for_a_long_name_and_name_a_blob_that_differs(user):
    graph = user.open(resnet(1)).widget("Graph")
    narrow = graph.graph.node_width
    user.session.rewrite(
        rename_layer(user.session.snapshot, "pool", "the_first_pooling_layer_of_this_net", with_top=False)
    )
    assert graph.graph.node_width > narrow
    assert [blob_label(user.session.snapshot, graph.graph, node, 0) for node in (1, 2)] == ["", "pool"]


def test_a_crowd_of_bottoms_is_drawn_as_a_sample(user):
    graph = user.open(
        'layer { type: "Input" top: "a" } layer { type: "Concat" top: "b"' + ' bottom: "a"' * 2000 + "}"
    ).widget("Graph")
    assert 20 < len(list(graph.drawing.edges(range(2), range(2)))) < 60


def test_a_hidden_list_does_no_work(user):
    layers = user.open(resnet(1)).choose("view.layout.preview").widget("Layers")
    rows = layers.rows
    user.session.rewrite(delete(user.session.snapshot, ["prob"]))
    assert layers.rows is rows
    assert user.choose("view.layers").widget("Layers").rows == rows[:-1]


def test_draw_folds(qapp, tmp_path):
    def drawn(*options):
        draw_command(
            [str(tmp_path / "net.prototxt"), "-o", str(tmp_path / "net.svg"), *options], standalone_mode=False
        )
        return (tmp_path / "net.svg").read_text("utf-8")

    (tmp_path / "net.prototxt").write_text(NET)
    assert "res1b_one" in drawn()
    assert FOLDED[1] in drawn("--fold")
    assert "res1b_one" not in drawn("--fold")
    assert {name for name in ("res1b_one", "res1c_one") if name in drawn("--unfold", "res1b")} == {
        "res1b_one"
    }
    assert "Memory: 0 to" in drawn("--colour-by", "memory")


def test_the_minimap_makes_way_for_the_thumbnails_of_a_single_column(user, graph):
    minimap = user.widget("Minimap")
    user.choose("view.layout.preview").choose("view.open_all").qtbot.waitUntil(minimap.isVisible)
    user.choose("view.thumbnails").qtbot.waitUntil(minimap.isHidden)
