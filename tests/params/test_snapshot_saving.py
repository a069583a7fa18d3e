import pytest

from params.files import FileError
from params.net.snapshot import Snapshot


def test_a_net_is_never_saved_over_weights(tmp_path):
    (path := tmp_path / "trained").write_bytes(weights := b"\x0a\x01n\x12\x00\x00\x00")
    with pytest.raises(FileError, match="holds weights"):
        Snapshot.parse('name: "n"').save(path)
    assert path.read_bytes() == weights
