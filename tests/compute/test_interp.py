"""Interp in MyCaffe and in the forks, and carried from one to the other."""

import pytest

from compute.job import Job
from params.net.snapshot import Snapshot
from params.rewrites.convert import convert
from params.schema.dialect import Dialect
from params.syntax.patch import EditError
from tests.compute.nets import assert_close, blobs_of, input_layer, layer, noise, top_of
from tests.params.rewrites.porting_support import errors, result

FORKS, MYCAFFE = Dialect.FORKS, Dialect.MYCAFFE
BOTH_WAYS = [(MYCAFFE, FORKS), (FORKS, MYCAFFE)]


def interp(settings):
    return layer("Interp", "up", "data", f"interp_param {{ {settings} }}")


@pytest.mark.parametrize(
    ("bottom", "settings", "top"),
    [
        ((2, 4, 8, 8), "zoom_factor: 2", (2, 4, 16, 16)),
        ((2, 8, 192), "zoom_factor: 2", (2, 8, 384, 2)),
        ((4, 64), "zoom_factor: 2", (4, 64, 2, 2)),
        ((1, 1, 8, 6), "zoom_factor: 3 pad_beg: -1 pad_end: -2", (1, 1, 15, 9)),
        ((1, 1, 8, 6), "zoom_factor: 2 height: 5", (1, 1, 16, 12)),
        ((1, 1, 8, 7), "shrink_factor: 2", (1, 1, 4, 4)),
        ((1, 1, 8, 7), "height: 3 width: 9", (1, 1, 3, 9)),
    ],
)
def test_mycaffes_sizes(device, bottom, settings, top):
    settings = f"interp_param {{ {settings} }}"
    assert top_of(device, "Interp", settings, noise(*bottom), dialect=MYCAFFE).shape == top


def test_mycaffes_zoom_keeps_the_corners(device):
    top = top_of(device, "Interp", "interp_param { zoom_factor: 2 }", [[[[0, 3]]]], dialect=MYCAFFE)
    assert_close(top, [[[[0, 1, 2, 3]] * 2]])


@pytest.mark.parametrize("dialect", [FORKS, MYCAFFE])
def test_a_crop_must_leave_something(dialect):
    net = Snapshot.parse(input_layer("data", 1, 1, 4, 4) + interp("height: 2 width: 2 pad_end: -4"), dialect)
    assert errors(net) == ["pad_beg and pad_end leave nothing of data (1×1×4×4)."]


@pytest.mark.parametrize(
    ("source", "target", "settings"),
    [
        *((*way, "zoom_factor: 2") for way in BOTH_WAYS),
        *((*way, "pad_beg: -1 zoom_factor: 3") for way in BOTH_WAYS),
        *((*way, "shrink_factor: 2") for way in BOTH_WAYS),
        (FORKS, MYCAFFE, "shrink_factor: 2 zoom_factor: 3"),
    ],
)
def test_convert_keeps_the_numbers(device, source, target, settings):
    text, inputs = input_layer("data", 1, 2, 8, 5) + interp(settings), {"data": noise(1, 2, 8, 5)}
    converted, notes = result(convert, text, target, dialect=source)
    before = blobs_of(device, Job(Snapshot.parse(text, source), inputs))
    after = blobs_of(device, Job(Snapshot.parse(converted, target), inputs))
    assert_close(after["up"], before["up"])
    assert ("fixed size" in notes) == ("zoom" in settings)


@pytest.mark.parametrize(("source", "target"), BOTH_WAYS)
def test_convert_refuses_a_zoom_without_one_known_size(source, target):
    unknown = layer("HDF5Data", "data", "", 'hdf5_data_param { source: "list" batch_size: 1 }')
    by_phase = "".join(
        input_layer("data", 1, 1, size, size).replace(
            "input_param", f"include {{ phase: {phase} }} input_param"
        )
        for phase, size in (("TRAIN", 4), ("TEST", 6))
    )
    for data in (unknown, by_phase):
        with pytest.raises(EditError, match="size is unknown or differs by phase"):
            convert(Snapshot.parse(data + interp("zoom_factor: 2"), source), target)
