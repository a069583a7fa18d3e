"""The graph: its layout, and editing the net in it."""

from itertools import combinations, pairwise

import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication

from editor.graph.arrangement import LARGE_STACK
from editor.graph.column_layout import ColumnLayout
from editor.graph.drawing import Drawing, edge_path
from editor.graph.fonts import Fonts
from editor.graph.layout import GraphLayout
from editor.graph.node_painter import Decoration
from editor.theme import LIGHT
from params.files import read_text
from params.net.diff.comparison import ChangeKind
from params.net.snapshot import Snapshot
from params.rewrites.connecting import delete
from tests.editor.user import filling, naming
from tests.shared import CORPUS, CORPUS_FILES, DATA, ROOT, needs_shared

EXAMPLES = ROOT / "resources" / "examples"
NET = read_text(EXAMPLES / "pooling_and_lrn.prototxt")


def check_layout(snapshot):
    for layout in (GraphLayout(snapshot), GraphLayout(snapshot, True), ColumnLayout(snapshot, True)):
        check_drawing(snapshot, layout)


def check_drawing(snapshot, layout):
    drawing = Drawing(layout, Fonts())
    assert sorted(layout.node_of) == snapshot.wiring.active
    boxes = [QRectF(*layout.box(node)) for node in range(len(layout.stacks))]
    parts = [[box] for box in boxes]
    if layout.with_thumbnails:
        parts = [[box, QRectF(*layout.thumbnail_box(node))] for node, box in enumerate(boxes)]
    for row in layout.rows:
        assert not any(a.intersects(b) for a, b in combinations([p for node in row for p in parts[node]], 2))
    assert all(QRectF(*layout.bounds).contains(part) for own in parts for part in own)
    for node, slot in drawing.edges(range(len(layout.rows)), range(len(layout.stacks))):
        for stretch in pairwise(layout.route(node, slot) or ()):
            reach = edge_path(stretch).boundingRect().adjusted(-0.5, 0.5, 0.5, -0.5)
            near = (
                other
                for row in layout.rows_between(reach.top(), reach.bottom())
                for other in layout.rows[row]
            )
            assert not any(reach.intersects(part) for other in near for part in parts[other])
    image = QImage(300, 300, QImage.Format.Format_RGB32)
    for scale in (1, 0.01):
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            drawing.paint(painter, QRectF(-150, 0, 300 / scale, 300 / scale), snapshot, LIGHT, Decoration())


def test_broken_nets_draw_without_overlap(qapp):
    for path in (*(DATA / "verdicts").glob("*.prototxt"), *EXAMPLES.glob("*.prototxt")):
        check_layout(Snapshot.open(path))


@needs_shared
def test_every_corpus_net_draws_and_no_edge_runs_through_a_node(qapp):
    for row in (row for row in CORPUS_FILES if row["kind"] == "net"):
        check_layout(Snapshot.open(CORPUS / row["file"]))


def test_two_long_towers_do_not_overflow_the_layout_library():
    towers = (
        f'layer {{ type: "TanH" bottom: "{side}{n}" top: "{side}{n + 1}" }}'
        for n in range(6000)
        for side in "ab"
    )
    layout = GraphLayout(Snapshot.parse('layer { type: "Input" top: "a0" top: "b0" }' + "".join(towers)))
    assert len(layout.rows) == 6001
    assert LARGE_STACK < 2**28, "Windows refuses a larger stack"


@pytest.fixture
def graph(user):
    return user.open(NET).widget("Graph")


def click_layer(user, name):
    view = user.widget("Graph")
    view.setFocus()
    view.ensure_visible(QRectF(*view.graph.layer_box(user.index_of(name))))
    return user.click(view, view.screen_point(user.index_of(name)))


def output_port(user, name, slot=0):
    view = user.widget("Graph")
    return view.to_screen(
        QPointF(*view.graph.output_port(view.graph.node_of[user.index_of(name)], slot))
    ).toPoint()


def connect(user, source, target, slot=0):
    view = user.widget("Graph")
    view.fit()
    user.drag(view, output_port(user, source, slot), view.screen_point(user.index_of(target)))


def test_stacked_layers_are_selected_each_and_the_selection_is_shared(user, graph):
    assert graph.graph.node_of[user.index_of("relu1")] == graph.graph.node_of[user.index_of("conv1")]
    assert click_layer(user, "relu1").selected == ["relu1"]
    assert user.widget("Layers").currentIndex().data() == "relu1"
    assert user.row("type").text == "ReLU"


def test_arrow_keys_walk_the_edges_and_find_finds(user, graph):
    click_layer(user, "conv1")
    assert user.press("Down", "Down", "Down", "Down").selected == ["near"]
    assert user.press("Right").selected == ["far"]
    assert user.press("Up").selected == ["pool1"]
    assert user.press("Ctrl+F").type("softm").selected == ["prob"]
    assert graph.viewport().rect().contains(graph.screen_point(user.index_of("prob")))
    count = user.window.panes.graph.found
    assert count.text() == "1 of 1"
    user.press("Escape")
    assert count.text() == ""


def test_zoom_keeps_the_point_under_the_pointer(graph):
    pointer = QPointF(graph.screen_point(1))
    wheel = QWheelEvent(
        pointer,
        pointer,
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.ControlModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(graph.viewport(), wheel)
    assert graph.scale > 1.3
    assert (graph.screen_point(1) - pointer.toPoint()).manhattanLength() <= 2


def test_the_picture_stays_put(user, graph):
    click_layer(user, "pool1")
    places = [graph.screen_point(index) for index in graph.graph.node_of]
    user.type_into("kernel_size", "11")
    assert [graph.screen_point(index) for index in graph.graph.node_of] == places
    place = graph.screen_point(user.index_of("pool1"))
    user.session.rewrite(delete(user.session.snapshot, [user.index_of("norm1")]))
    assert graph.screen_point(user.index_of("pool1")) == place


def test_an_edge_takes_a_layer_and_can_be_disconnected(user, graph):
    user.click(graph, output_port(user, "norm1") + QPoint(0, 18)).add_layer("power")
    assert user.session.snapshot.layers[user.index_of("pool1")].bottoms == ("power1",)
    user.click(graph, output_port(user, "norm1") + QPoint(0, 18)).press("Del")
    assert user.session.snapshot.layers[user.index_of("power1")].bottoms == ()
    assert user.press("Ctrl+Z", "Ctrl+Z").text == NET


def test_an_edge_is_not_selected_once_the_graph_is_hidden(user, graph):
    user.click(graph, output_port(user, "norm1") + QPoint(0, 18))
    assert graph.edge
    user.press("Ctrl+2").choose("view.close_pane").select_layer("prob").choose("layer.delete")
    assert not graph.isVisible()
    assert user.session.snapshot.layers[user.index_of("pool1")].bottoms == ("norm1",)
    assert '"prob"' not in user.text


def test_a_cycle_is_refused(user, graph):
    user.will("OK")
    connect(user, "pool1", "conv1")
    assert "cycle" in user.last_dialog
    assert user.text == NET


def test_layers_are_cut_and_pasted_between_windows_with_their_comments(user, graph):
    click_layer(user, "near").press("Ctrl+X")
    assert "Two branches" not in user.text
    user.open(NET, "other").select_layer("far").press("Ctrl+V")
    assert len(user.editor.windows) == 2
    assert (user.selected, user.text.count("# Two branches")) == (["near2"], 2)


def test_renaming_switching_in_place_and_duplicating_are_one_step_each(user, graph):
    click_layer(user, "pool1").will(filling(Name="p")).press("F2").face(user.window)
    assert user.text == NET.replace('"pool1"', '"p"')
    click_layer(user, "relu1").press("Ctrl+I")
    assert 'bottom: "relu1"' in user.text
    assert user.press("Ctrl+D").selected == ["relu3"]
    assert user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z").text == NET


def test_the_graph_follows_the_phase(user):
    graph = user.open(EXAMPLES / "digits_train.prototxt").widget("Graph")
    assert user.index_of("accuracy") in graph.graph.node_of
    user.choose("net.phase.train")
    assert user.index_of("accuracy") not in graph.graph.node_of
    assert user.widget("Phase").currentText() == "TRAIN"


def build_lenet(user):
    user.face(user.editor.new_net()).add_layer("input").type_into("dim", "1 1 28 28")
    for outputs in ("20", "50"):
        user.add_layer("convolution").type_into("num_output", outputs).type_into("kernel_size", "5")
        user.click_name("pad").press("Del").add_layer("pooling")
    user.add_layer("innerproduct").type_into("num_output", "500").add_layer("relu")
    user.add_layer("innerproduct").type_into("num_output", "10")
    user.click(user.widget("Graph"), QPoint(5, 5)).add_layer("softmax")
    connect(user, "fc2", "prob")


def test_lenet_is_built_from_an_empty_file(user):
    build_lenet(user)
    net = user.session.snapshot
    assert not net.problems
    assert [outcome.tops[0] for outcome in net.outcomes] == [
        (1, 1, 28, 28),
        (1, 20, 24, 24),
        (1, 20, 12, 12),
        (1, 50, 8, 8),
        (1, 50, 4, 4),
        (1, 500),
        (1, 500),
        (1, 10),
        (1, 10),
    ]
    user.will(naming(user.folder / "lenet.prototxt")).press("Ctrl+S")
    assert read_text(user.folder / "lenet.prototxt") == net.text


def test_in_a_narrow_pane_every_branch_is_in_sight_and_within_reach_of_the_keys(user):
    view = user.open(NET).choose("view.layout.preview").widget("Graph")
    layout, area = view.graph, view.visible_area
    assert layout.is_single_column
    assert area.left() <= layout.left < layout.right <= area.right()
    visited = []
    user.press("Ctrl+2")
    for _ in user.session.snapshot.layers:
        visited.append(user.press("Down").session.current)
    assert visited == list(range(len(visited)))
    assert not user.press("Ctrl+M").widget("Graph").graph.is_single_column
    assert view.viewport().rect().contains(view.screen_point(visited[-1]))


def test_two_blobs_never_share_a_lane():
    sources = "".join(f'layer {{ type: "Input" top: "in{i}" }}' for i in range(5))
    bottoms = " ".join(f'bottom: "in{i}"' for i in range(5))
    layout = ColumnLayout(Snapshot.parse(f'{sources} layer {{ type: "Concat" {bottoms} top: "all" }}'))
    lanes = [layout.route(5, slot)[2][0] for slot in range(4)]
    assert len(set(lanes)) == 4
    assert max(lanes) < layout.box(0)[0]


def test_a_frozen_layer_is_marked(user):
    net = """
    layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 4] } } }
    layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc" inner_product_param { num_output: 2 }
      param { lr_mult: %d } param { lr_mult: 0 } }
    """
    pictures = []
    for rate in (0, 1):
        view = user.open(net % rate, f"rate{rate}.prototxt").widget("Graph")
        assert ("Frozen" in user.hover(view, view.screen_point(1))) == (rate == 0)
        pictures.append(view.grab().toImage())
    assert pictures[0] != pictures[1]


def test_each_kind_of_change_has_its_own_mark(graph):
    pictures = []
    for changes in ({}, *({1: kind} for kind in ChangeKind)):
        graph.show_changes(changes)
        pictures.append(graph.grab().toImage())
    assert all(one != other for one, other in combinations(pictures, 2))
