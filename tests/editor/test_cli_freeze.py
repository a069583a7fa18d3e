from click.testing import CliRunner

from editor.cli import netwright
from params.net.frozen import is_frozen
from params.net.snapshot import Snapshot
from tests.shared import ROOT


def frozen_after(path, *arguments):
    result = CliRunner().invoke(netwright, [*arguments, "-o", str(path)])
    assert result.exit_code == 0, result.stderr
    net = Snapshot.open(path)
    return [layer.name for index, layer in enumerate(net.layers) if is_frozen(net, index)]


def test_layers_are_frozen_and_unfrozen_by_pattern(tmp_path):
    source, path = ROOT / "resources" / "examples" / "shapes_train.prototxt", tmp_path / "net.prototxt"
    assert frozen_after(path, "freeze", str(source), "*1", "conv2") == ["conv1", "bn1", "scale1", "conv2"]
    assert frozen_after(path, "unfreeze", str(path), "type:Convolution") == ["bn1", "scale1"]
