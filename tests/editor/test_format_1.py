"""Settings and recovery files that the first release wrote still open whole."""

import json
import shutil

import pytest

from editor.app import Editor
from editor.storage.settings import home
from editor.window.layouts import stored_layout
from params.schema.dialect import Dialect
from tests.editor.test_files import recovery_records
from tests.shared import DATA

OLD = DATA / "format_1"


@pytest.fixture
def net(user):
    """The net that the old files speak of. They are installed, and `user` has a new editor."""
    (home() / "recovery").mkdir()
    in_json = json.dumps(str(user.folder / "net.prototxt"))[1:-1]
    for file in (OLD / "settings.ini", *OLD.glob("recovery/*.json")):
        path = in_json.replace("\\", "\\\\") if file.suffix == ".ini" else in_json  # Qt escapes once more
        text = file.read_text().replace("/tmp/nets/net.prototxt", path)
        (home() / file.relative_to(OLD)).write_text(text)
    user.editor = Editor()
    return shutil.copy(OLD / "net.prototxt", user.folder / "net.prototxt")


def test_settings_keep_recent_files_dialect_sizes_and_panes(user, net):
    settings = user.editor.settings
    assert settings.recent_files == [net]
    assert [column.share for column in stored_layout(settings, "Structure").columns] == [127, 428, 203]
    snapshot = user.editor.open(net).session.snapshot
    assert (snapshot.dialect, snapshot.shapes) == (Dialect.MYCAFFE, {"data": (1, 3, 8, 8)})


def test_recovery_files_are_recovered_and_written_anew(user, net):
    user.will("Recover", "Recover").editor.offer_recovery()
    nets = {window.session.path: window.session.committed for window in user.editor.windows}
    edited = net.read_text().replace("num_output: 2", "num_output: 5")
    assert nets[None].text == '# \udcb2 unsaved\r\nname: "new"\r\n'
    assert (nets[net].text, nets[net].dialect) == (edited, Dialect.MYCAFFE)
    assert nets[net].shapes == {"data": (1, 3, 8, 8)}
    user.qtbot.waitUntil(lambda: [record["format"] for record in recovery_records()] == [2, 2])
    user.face(user.editor.window_of(net)).choose("file.save")
    assert net.read_text() == edited
