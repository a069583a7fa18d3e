"""The window's features at 1,000 and at 10,000 layers, from the gesture until the window is painted."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from statistics import median_low

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QAbstractScrollArea

from benchmarks import growth
from benchmarks.samples import Sample
from benchmarks.stage import Stage
from benchmarks.timing import timed
from compute.weights import load_weights
from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.rewrites import adding, connecting, copying, naming
from params.rewrites.fold import fold
from params.rewrites.values import set_fields
from params.syntax.paths import as_path

Step = Callable[[], object]
Gesture = tuple[str, Step, Step]  # a title, what is timed, and what takes it back
_LAYER = "res50a"
_SLOW_SECONDS = 0.25  # a gesture that takes longer is timed twice only


def _nothing() -> None:
    pass


class _Gestures:
    """Each group sets the stage when it is started, and yields its gestures in the order to time them."""

    def __init__(self, stage: Stage, sample: Sample) -> None:
        self._stage, self._sample = stage, sample
        self._session, self._panes = stage.session, stage.panes
        self._graph = stage.panes.graph.view
        self._undo = stage.session.history.undo

    def __iter__(self) -> Iterator[Gesture]:
        stage = self._stage
        stage.panes.switch_layout("Preview")
        stage.clear()
        for title, path in (("Open a fork's net", self._sample.fork), ("Open", self._sample.net)):
            yield title, partial(stage.open, path), stage.clear
        stage.open(self._sample.net)
        stage.select(_LAYER)
        yield from self._edits("")
        yield from self._previews()
        yield (
            "Switch the layout",
            self._command("view.layout.structure"),
            self._command("view.layout.preview"),
        )
        stage.panes.switch_layout("Structure")
        yield from self._edits(", in Structure")
        yield from self._navigation()
        yield from self._other_panes()
        yield "Save", stage.window.commands["file.save"].trigger, _nothing
        yield from self._weights()
        yield from self._training()

    def _painted(self, act: Step, view: QAbstractScrollArea | None = None) -> Step:
        return partial(self._stage.repainted, view or self._graph, act)

    def _command(self, action: str, view: QAbstractScrollArea | None = None) -> Step:
        return self._painted(partial(self._stage.window.commands.run, action), view)

    def _rewrite(self, make: Callable[[Snapshot, int], Rewrite]) -> Step:
        session = self._session
        return self._painted(
            lambda: session.rewrite(make(session.committed, session.committed.find_layer(_LAYER)))
        )

    def _rename(self) -> Step:
        return self._rewrite(lambda net, at: naming.rename_layer(net, at, "renamed", with_top=True))

    def _add(self) -> Step:
        return self._rewrite(lambda net, at: adding.add_layer(net, "LRN", at))

    def _edits(self, where: str) -> Iterator[Gesture]:
        def paste(net: Snapshot, at: int) -> Rewrite:
            return copying.paste_layers(net, copying.copy_layers(net, range(at, at + 9)), at + 8)

        yield f"Rename a layer and its top{where}", self._rename(), self._undo
        yield f"Add a layer{where}", self._add(), self._undo
        delete = self._rewrite(lambda net, at: connecting.delete(net, [at + 1]))
        yield f"Delete a layer{where}", delete, self._undo
        yield f"Paste nine layers{where}", self._rewrite(paste), self._undo
        self._session.history.redo()
        yield f"Undo a paste{where}", self._painted(self._undo), self._session.history.redo
        self._undo()

    def _previews(self) -> Iterator[Gesture]:
        stage, session, compare = self._stage, self._session, self._panes.preview.controls.compare
        weights = count(1)

        def vary() -> None:
            """A setting that is new each time, so that no result comes from the cache."""
            session.rewrite(set_fields(session.committed, "conv0", {"loss_weight": next(weights)}))

        def redraw_thumbnails() -> None:
            vary()
            stage.wait_until(lambda: stage.window.thumbnails.is_current)

        def stop_comparing() -> None:
            compare.compare(())
            vary()

        stage.previewed(partial(stage.select, "conv0"))
        yield "Redraw the thumbnails after an edit", redraw_thumbnails, _nothing
        stride = as_path("convolution_param.stride")
        yield (
            "Compare the values of a field",
            partial(stage.previewed, partial(compare.compare, stride)),
            stop_comparing,
        )
        session.history.setIndex(0)
        stage.select(_LAYER)

    def _navigation(self) -> Iterator[Gesture]:
        stage, panes, graph = self._stage, self._panes, self._graph
        reselect = partial(stage.select, _LAYER)

        def find() -> None:
            panes.graph.search.setText("res77b")
            panes.graph.find_next()

        yield "Select a layer", self._painted(partial(stage.select, "res90b")), reselect
        yield "Select all", self._painted(stage.window.layer_commands.select_all), reselect
        filtering = self._painted(partial(panes.layers.filter.setText, "0b_"), panes.layers.view)
        yield "Filter the layer list", filtering, panes.layers.filter.clear
        yield "Find in the graph", self._painted(find), reselect
        yield "Pan", self._painted(partial(graph.pan, QPointF(0, -300))), _nothing
        yield "Open all blocks", self._command("view.open_all"), self._command("view.fold_all")
        self._command("view.open_all")()
        reselect()
        yield "Add a layer, with all blocks open", self._add(), self._undo
        yield "Fit the whole graph", self._painted(graph.fit), graph.actual_size
        yield "Fold all blocks", self._command("view.fold_all"), self._command("view.open_all")
        self._command("view.fold_all")()
        reselect()
        yield "Colour by memory", self._command("view.colour.memory"), self._command("view.colour.type")

    def _other_panes(self) -> Iterator[Gesture]:
        stage, panes = self._stage, self._panes

        def edit_in_graph() -> None:
            panes.show_pane(panes.graph)
            self._rename()()
            self._undo()

        for name, pane, view in (
            ("summary", panes.summary, panes.summary.view),
            ("source", panes.source, panes.source.text),
        ):
            yield (
                f"Show the {name} after an edit",
                self._painted(partial(panes.show_pane, pane), view),
                edit_in_graph,
            )

        def compare() -> None:
            stage.window.commands.run("compare.saved")
            stage.wait_until(lambda: self._graph.changes)

        self._rename()()
        yield "Show the changes since the last save", compare, partial(panes.close_pane, "Changes")
        self._undo()

    def _weights(self) -> Iterator[Gesture]:
        session = self._session
        load = self._painted(lambda: session.set_weights(load_weights(self._sample.weights)))
        yield "Load weights", load, partial(session.set_weights, None)
        load()
        yield "Add a layer, with weights", self._add(), self._undo
        yield "Rename a layer, with weights", self._rename(), self._undo
        yield "Fold BatchNorm, with weights", self._rewrite(lambda net, _: fold(net)), self._undo

    def _training(self) -> Iterator[Gesture]:
        stage = self._stage
        stage.clear()
        stage.open(self._sample.training)
        stage.select(_LAYER)
        yield "Add a layer to a training net", self._add(), self._undo
        yield "Freeze a layer", self._command("layer.freeze"), self._undo
        slope = {"relu_param.negative_slope": 0.1}
        yield (
            "Set a field of every ReLU",
            self._rewrite(lambda net, _: set_fields(net, "type:ReLU", slope)),
            self._undo,
        )


def _time_gestures(stage: Stage, sample: Sample, rounds: int) -> dict[str, float]:
    seconds = {}
    for title, act, back in _Gestures(stage, sample):
        turns: list[float] = []
        while len(turns) < (2 if turns and turns[-1] > _SLOW_SECONDS else rounds):
            stage.settle(0.02)
            turns.append(timed(act)())
            back()
        seconds[title] = median_low(turns)
    return seconds


def run(small: Sample, large: Sample, rounds: int) -> None:
    stage = Stage()
    on_small, on_large = (_time_gestures(stage, sample, rounds) for sample in (small, large))
    growth.print_head("In the window, until painted")
    for title in on_small:
        growth.print_row(title, on_small[title], on_large[title])
    stage.close()
