"""Weights follow the edits in the window: through undo, saving, closing and a crash."""

import errno
import os
import shutil
from pathlib import Path
from threading import Event

import h5py
import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog

from compute.errors import Cancelled
from compute.weights import apply_operations, load_weights, weight_problems
from editor.app import Editor
from editor.panes.changes import ACTION
from editor.progress_window import ProgressWindow, run_with_progress
from params.net.snapshot import Snapshot
from params.net.weight_operations import RenameLayer
from params.syntax.edits import difference
from tests.editor.test_answer import EXAMPLES, notices, reopen
from tests.editor.test_changes import click
from tests.editor.test_files import recovery_files, recovery_records
from tests.editor.user import filling, naming, push
from tests.shared import DATA

SOURCE = EXAMPLES / "shapes.caffemodel"


def load(user, path):
    before = user.session.weights
    user.drop(path).qtbot.waitUntil(lambda: user.session.weights is not before, timeout=30_000)
    return user


def open_trained(user, name):
    for file in (EXAMPLES / name, SOURCE):
        shutil.copy(file, user.folder)
    return load(user.open(user.folder / name), user.folder / SOURCE.name)


@pytest.fixture
def trained(user):
    return open_trained(user, "shapes_deploy.prototxt")


@pytest.fixture
def renamed(trained):
    return trained.select_layer("conv1").type_into("name", "stem")


def replacing(path):
    """An answer to a file dialog that names a file which exists."""

    def name(dialog):
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        naming(path)(dialog)

    return name


def codes(user):
    return {problem.code for problem in user.session.problems} & {"no-weights", "weight-shape"}


def apply_fix(user, title):
    found = [(p, fix) for p in user.session.problems for fix in p.fixes if fix.title.startswith(title)]
    user.session.fix(*found[0])


def test_a_name_typed_in_the_grid_takes_its_weights_along_in_one_undo_step(trained):
    loaded, text = trained.session.weights, trained.text
    trained.select_layer("conv1").type_into("name", "stem")
    assert trained.session.weights.layers["stem"] == loaded.layers["conv1"]
    assert ("weights not saved" in trained.window.windowTitle(), codes(trained)) == (True, set())
    trained.choose("edit.undo")
    assert (trained.session.weights, trained.text, trained.window.isWindowModified()) == (loaded, text, False)
    assert "weights" not in trained.window.windowTitle()
    assert "stem" in trained.choose("edit.redo").session.weights.layers


@pytest.mark.parametrize("afresh", [False, True])
def test_the_rename_dialog_keeps_the_weights_or_starts_afresh(trained, afresh):
    def answer(form):
        (box,) = (each for each in form.findChildren(QCheckBox) if "afresh" in each.text())
        box.setChecked(afresh)
        filling(Name="stem")(form)

    layers = trained.select_layer("conv1").will(answer).choose("layer.rename").session.weights.layers
    assert ("conv1" in layers, "stem" in layers) == (False, not afresh)


def test_weights_that_are_dropped_with_a_net_go_to_its_window(trained):
    trained.drop(SOURCE, EXAMPLES / "shapes_train.prototxt")
    session = trained.editor.windows[1].session
    trained.qtbot.waitUntil(lambda: session.weights is not None)
    assert (session.weights.path, trained.session.weights.path.parent) == (SOURCE, trained.folder)


def test_messages_tell_changed_weights_from_the_file_that_was_loaded(renamed):
    renamed.select_layer("scores").type_into("num_output", "4")
    (misfit,) = (problem for problem in renamed.session.problems if problem.code == "weight-shape")
    assert "does not fit a changed copy of shapes.caffemodel" in misfit.message
    renamed.will(naming(renamed.folder / "new.caffemodel")).choose("file.save")
    assert any("does not fit new.caffemodel" in problem.message for problem in renamed.session.problems)


def test_the_caption_names_the_file_that_holds_the_weights(renamed):
    pane, file = renamed.window.panes.preview, renamed.folder / "new.caffemodel"

    def caption_says(note):
        renamed.qtbot.waitUntil(lambda: pane.is_current and note in pane.preview.notes, timeout=60_000)

    caption_says("weights from a changed copy of shapes.caffemodel")
    renamed.will(naming(file)).choose("file.save")
    caption_says("weights from new.caffemodel")
    renamed.type_into("name", "first")
    caption_says("weights from a changed copy of shapes.caffemodel")
    renamed.will(replacing(file)).choose("file.save").choose("edit.undo")
    assert renamed.session.weights.source == "a changed copy of shapes.caffemodel"


def test_all_layers_that_do_not_fit_are_renamed_in_one_step(trained):
    trained.select_layer("conv4").type_into("num_output", "40")
    text, pane = trained.text, trained.window.panes.problems
    pane.selectRow(0)
    pane.show_fixes()
    menu = QApplication.activePopupWidget()
    (rename_all,) = (each for each in menu.actions() if each.text() == "Rename all 4 layers that do not fit")
    rename_all.trigger()
    menu.close()
    dropped = {"conv4", "bn4", "scale4", "scores"}
    assert {f"{name}_new" for name in dropped} < {layer.name for layer in trained.session.committed.layers}
    assert (dropped.isdisjoint(trained.session.weights.layers), codes(trained)) == (True, {"no-weights"})
    assert trained.choose("edit.undo").text == text


def rename_afresh(user, layer, name):
    def answer(form):
        next(box for box in form.findChildren(QCheckBox) if "afresh" in box.text()).setChecked(True)
        filling(Name=name)(form)

    return user.select_layer(layer).will(answer).choose("layer.rename")


@pytest.mark.parametrize("way_back", ["Revert", "typing"])
def test_a_layer_that_started_afresh_gets_its_weights_back_with_its_name(trained, way_back):
    loaded = trained.session.weights
    rename_afresh(trained, "scores", "scores_new").choose("compare.saved")
    footer = trained.window.panes.changes.footer
    trained.qtbot.waitUntil(lambda: "weights have changes" in footer.text())
    if way_back == "Revert":
        click(trained, 0, ACTION)
    else:
        trained.type_into("name", "scores")
    assert (trained.session.weights is loaded, codes(trained)) == (True, set())
    assert "afresh" not in trained.widget("Description").toPlainText()


def test_weights_that_come_back_leave_other_changes_as_they_are(renamed):
    scores = renamed.session.weights.layers["scores"]
    rename_afresh(renamed, "scores", "scores_new")
    rename_afresh(renamed, "conv2", "second")
    layers = renamed.select_layer("scores_new").type_into("name", "scores").session.weights.layers
    assert (layers["scores"], "stem" in layers, "conv2" in layers) == (scores, True, False)


def test_reverting_a_name_takes_the_weights_back(renamed):
    renamed.grid.commands.revert(renamed.row("name"))
    assert (renamed.selected, codes(renamed)) == (["conv1"], set())


def test_renaming_a_layer_that_learns_nothing_leaves_no_weights_to_save(trained):
    trained.select_layer("pool1").type_into("name", "shrink").choose("file.save")
    assert 'name: "shrink"' in trained.path.read_text()


def test_a_rename_waits_for_weights_that_are_still_being_read(trained):
    user = reopen(trained, trained.path)
    user.window.weights.restore(user.folder / SOURCE.name)
    user.session.select([user.index_of("conv1")])
    user.grid.commands.commit(user.row("name"), "stem")
    assert "stem" in user.session.weights.layers


def test_a_new_class_count_starts_afresh_when_renamed(trained):
    trained.select_layer("scores").type_into("num_output", "11")
    assert codes(trained) == {"weight-shape"}
    trained.type_into("name", "mine")
    assert codes(trained) == {"no-weights"}
    assert "mine starts afresh, from its fillers." in [each.message for each in trained.session.problems]
    assert trained.session.weights.layers.keys().isdisjoint({"scores", "mine"})


@pytest.mark.parametrize("title", ["Rename to", "Drop its trained weights"])
def test_the_fixes_for_a_misfit_drop_the_weights(trained, title):
    apply_fix(trained.select_layer("scores").type_into("num_output", "11"), title)
    assert (codes(trained), "scores" in trained.session.weights.layers) == ({"no-weights"}, False)


def test_a_name_typed_in_the_source_gets_its_weights_by_a_fix(trained):
    typed = trained.text.replace('name: "conv1"', 'name: "stem"')
    trained.session.apply("Type", difference(trained.text, typed))
    assert (codes(trained), trained.session.has_unsaved_weights) == ({"no-weights"}, False)
    apply_fix(trained, "Give it the weights of conv1")
    assert (codes(trained), trained.text) == (set(), typed)


def test_undo_passes_back_through_unloading_and_loading(renamed):
    changed = renamed.session.weights
    load(renamed.choose("weights.unload"), SOURCE)
    assert renamed.choose("edit.undo").session.weights is None
    assert renamed.choose("edit.undo").session.weights is changed
    assert "conv1" in renamed.choose("edit.undo").session.weights.layers


def test_save_asks_for_a_place_that_is_not_the_loaded_file(renamed):
    source, target = renamed.folder / SOURCE.name, renamed.folder / "new.caffemodel"
    renamed.will(replacing(source), "OK", naming(target)).choose("file.save")
    assert source.read_bytes() == SOURCE.read_bytes()
    assert ("stem" in load_weights(target).layers, renamed.window.isWindowModified()) == (True, False)
    renamed.select_layer("pool1").type_into("name", "p")
    assert 'name: "p"' in renamed.choose("file.save").path.read_text()


def test_save_keeps_the_file_of_weights_that_undo_can_bring_back(renamed):
    source, target = renamed.folder / SOURCE.name, renamed.folder / "new.caffemodel"
    other = Path(shutil.copy(SOURCE, renamed.folder / "other.caffemodel"))
    load(renamed, other).select_layer("conv2").type_into("name", "second")
    renamed.will(replacing(source), "OK", naming(target)).choose("file.save")
    assert source.read_bytes() == SOURCE.read_bytes()
    assert "second" in load_weights(target).layers


@pytest.mark.parametrize("is_loaded", [True, False])
def test_save_keeps_the_weights_file_of_another_window(renamed, is_loaded):
    other = Path(shutil.copy(SOURCE, renamed.folder / "other.caffemodel"))
    session = renamed.editor.new_net().session
    if is_loaded:
        session.set_weights(load_weights(other))
    else:
        session.set_weights(apply_operations(load_weights(SOURCE), [RenameLayer("conv1", "first")]))
        session.note_weights_file(session.weights, other)
    renamed.will(replacing(other), "OK", naming(renamed.folder / "new.caffemodel")).choose("file.save")
    assert other.read_bytes() == SOURCE.read_bytes()


def test_the_remembered_weights_are_those_of_the_text_on_disk(renamed):
    target = renamed.folder / "new.caffemodel"
    renamed.will(naming(target)).choose("file.save").choose("edit.undo")
    assert renamed.session.weights_file.name == SOURCE.name
    assert reopen(renamed.will("Discard"), renamed.path).window.remembered_files.in_use.weights == str(target)


def test_weights_whose_file_was_replaced_are_unsaved_again(renamed):
    target = renamed.folder / "new.caffemodel"
    renamed.will(naming(target)).choose("file.save").type_into("name", "root")
    renamed.will(replacing(target)).choose("file.save").choose("edit.undo")
    assert renamed.session.has_unsaved_weights


def test_without_a_place_for_the_weights_nothing_is_saved_and_the_window_stays(renamed):
    renamed.will("Save", "Cancel").choose("file.close")
    assert (len(renamed.editor.windows), "stem" in renamed.path.read_text()) == (1, False)
    push(renamed.window.notices, "Unload Them and Save the Text")
    assert (renamed.session.weights, "stem" in renamed.path.read_text()) == (None, True)


def test_a_full_disk_replaces_neither_file(renamed, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in renamed.folder.iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        renamed.will(naming(renamed.folder / "new.caffemodel"), "OK").choose("file.save")
    assert {path: path.read_bytes() for path in renamed.folder.iterdir()} == before
    assert (renamed.session.has_unsaved_weights, renamed.window.isWindowModified()) == (True, True)


def test_a_reload_does_not_make_changed_weights_count_as_saved(renamed):
    renamed.path.write_text(renamed.text)
    renamed.window.files.check_disk()
    renamed.will("Cancel").choose("file.close")
    assert "and its weights" in renamed.last_dialog


def test_a_slow_job_can_be_cancelled(trained):
    def job(progress):
        while True:
            progress.report(1, 2)
            Event().wait(0.005)

    def cancel():
        if isinstance(window := QApplication.activeModalWidget(), ProgressWindow):
            push(window, "Cancel")

    timer = QTimer(interval=10)
    timer.timeout.connect(cancel)
    timer.start()
    with pytest.raises(Cancelled):
        run_with_progress(trained.window, "Working…", job)
    timer.stop()


def test_a_training_net_becomes_a_folded_deploy_pair(user):
    net, weights = user.folder / "out.prototxt", user.folder / "out.caffemodel"
    open_trained(user, "shapes_train.prototxt")
    user.will("Save As…", naming(net), naming(weights)).choose("net.deploy_folded")
    result = Snapshot.open(net)
    assert {"BatchNorm", "Scale", "ImageData"}.isdisjoint(layer.type_name for layer in result.layers)
    assert weight_problems(result, load_weights(weights)) == []
    assert [window.isWindowModified() for window in user.editor.windows] == [False, False]


def test_fold_asks_for_weights_and_reports_the_difference(trained):
    trained.choose("weights.unload").will(naming(SOURCE), "Apply").choose("net.fold")
    assert "largest difference" in trained.last_dialog
    assert ("BatchNorm" in trained.text.partition("layer {")[2], codes(trained)) == (False, set())
    assert trained.choose("edit.undo").session.weights.operations == ()


def test_weights_that_do_not_fit_stop_a_fold(trained):
    text = trained.select_layer("conv1").type_into("num_output", "11").text
    assert trained.will("OK").choose("net.fold").text == text
    assert "cannot follow" in trained.last_dialog


def test_a_cut_takes_only_the_weights_that_it_uses(trained):
    trained.select_layer("pool1").will("Open as New Net").choose("net.cut")
    source, new = (window.session for window in trained.editor.windows)
    assert weight_problems(new.snapshot, new.weights) == []
    assert (new.has_unsaved_weights, source.has_unsaved_weights) == (True, False)


def test_a_cut_keeps_several_branches(user):
    user.open((EXAMPLES / "pooling_and_lrn.prototxt").read_bytes())
    user.session.select([user.index_of("near"), user.index_of("far")])
    names = {layer.name for layer in user.will("Apply").choose("net.cut").session.snapshot.layers}
    assert ({"near", "far", "norm1"} <= names, "mixed" in names) == (True, False)


def test_a_conversion_changes_dialect_text_and_weights_in_one_step(trained):
    before = trained.session.committed.dialect, trained.text, trained.session.weights
    trained.will("Apply").choose("net.convert.mycaffe")
    assert (trained.session.has_unsaved_weights, codes(trained)) == (True, set())
    trained.choose("edit.undo")
    assert (trained.session.committed.dialect, trained.text, trained.session.weights) == before


def test_deploy_suggests_the_size_that_the_mean_values_settle(user):
    user.open("""
    layer { name: "d" type: "Data" top: "data" data_param { source: "db" batch_size: 4 }
            transform_param { mean_value: 1 mean_value: 2 mean_value: 3 } }
    layer { name: "relu" type: "ReLU" bottom: "data" top: "relu" }""")
    user.will("Cancel").choose("net.deploy")
    assert ("1,3,?,?" in user.last_dialog, "mean values" in user.last_dialog) == (True, True)
    assert "Input" in user.will(filling(data="1,3,5,5"), "Apply").choose("net.deploy").text


def test_a_lone_caffemodel_opens_as_the_net_that_it_holds(user):
    user.face(user.editor.open(DATA / "forward" / "ip_plain" / "weights.caffemodel"))
    assert ("InnerProduct" in user.text, user.session.path, codes(user)) == (True, None, set())
    assert user.window.files.name == "weights_extracted.prototxt"


def test_a_damaged_lone_caffemodel_leaves_no_window_behind(trained):
    (path := trained.folder / "bad.caffemodel").write_text("<html>")
    assert trained.will("OK").editor.open(path, trained.window) is None
    assert len(trained.editor.windows) == 1


def test_weights_of_another_net_offer_their_own(trained):
    load(trained, DATA / "forward" / "ip_plain" / "weights.caffemodel")
    push(trained.window.notices, "Open Its Own Net")
    assert [window.session.weights is None for window in trained.editor.windows] == [True, False]


def test_upgrade_rewrites_old_weights_even_if_the_text_is_modern(user):
    old, target = DATA / "weights", user.folder / "new.caffemodel"
    user.open((old / "v1.prototxt").read_bytes()).will("Apply").choose("net.upgrade")
    load(user, old / "v1.caffemodel").will("Apply").choose("net.upgrade")
    assert "The text stays as it is" in user.last_dialog
    user.will(naming(target)).choose("file.save")
    assert target.read_bytes() == (old / "v1_upgraded.caffemodel").read_bytes()


@pytest.mark.parametrize("name", ["w.caffemodel.h5", "w.mycaffemodel"])
def test_hdf5_and_mycaffe_files_can_be_dropped_and_saved_as_a_caffemodel(trained, name):
    path, target, layers = trained.folder / name, trained.folder / "o.caffemodel", load_weights(SOURCE).layers
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            for layer, blobs in layers.items():
                file.update({f"data/{layer}/{slot}": blob.values for slot, blob in enumerate(blobs)})
    else:
        shutil.copy(SOURCE, path)
    load(trained, path).select_layer("conv1").type_into("name", "stem")
    trained.will(naming(target)).choose("file.save")
    assert np.array_equal(load_weights(target).layers["stem"][0].values, layers["conv1"][0].values)


def crash(user):
    """Leave the recovery file behind as a killed editor would, and start another editor."""

    def is_complete():
        return any(each["text"] == user.text and each["weights"]["checksum"] for each in recovery_records())

    user.qtbot.waitUntil(is_complete)
    (file,) = recovery_files()
    kept = file.read_bytes()
    user.will("Discard").choose("file.close")
    file.write_bytes(kept)
    user.editor, user.window = Editor(), None
    return user


def recover(user):
    user.will("Recover").editor.offer_recovery()
    return user.face(user.editor.windows[0])


def test_recovery_brings_changed_weights_back_in_one_undo_step(renamed):
    renamed.will("Apply").choose("net.fold")
    text, folded = renamed.text, renamed.session.weights.layers["stem"][0].values
    user = recover(crash(renamed))
    assert (user.text, user.session.has_unsaved_weights, notices(user)) == (text, True, "")
    assert np.array_equal(user.session.weights.layers["stem"][0].values, folded)
    assert (codes(user.choose("edit.undo")), user.session.weights.operations) == (set(), ())


@pytest.mark.parametrize("fate", ["gone", "changed"])
def test_the_text_is_recovered_without_the_source_of_the_weights(renamed, fate):
    user, source = crash(renamed), renamed.folder / SOURCE.name
    values = load_weights(source).layers["conv1"][0].values.tobytes()
    source.write_bytes(source.read_bytes().replace(values, bytes(len(values))))
    if fate == "gone":
        source.unlink()
    assert ("stem" in recover(user).text, user.session.weights) == (True, None)
    assert "The text is recovered" in notices(user)
    push(user.will(naming(SOURCE)).window.notices, "Find the Original…")
    assert user.session.weights.layers["stem"][0].values.tobytes() == values
