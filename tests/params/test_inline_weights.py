"""Long runs of numbers are parsed and read all at once, with the same result as one by one."""

import pytest

from params.net.snapshot import Snapshot
from params.schema.reading import clear_block_cache

NUMBERS = [f"{(-1) ** n * n / 7:.3g}" for n in range(700)]


def read(text):
    clear_block_cache()
    net = Snapshot.parse(text, "caffe")
    return net.document.items[0].entry, net.layers[0].parameter, [(p.code, p.start) for p in net.problems]


@pytest.mark.parametrize(
    "odd", ["1e-3", "007", "1.5f", "inf", "1.2.3", "- 4", "0,5", '"x"', "1 # note\n", "{ }", ""]
)
@pytest.mark.parametrize(
    "form", [("data: ", "\r\n  data: ", ""), ("data: ", " data: ", " diff: 1"), ("data: [", ", ", "]")]
)
def test_the_result_is_that_of_reading_one_by_one(monkeypatch, form, odd):
    opening, between, closing = form
    values = between.join([*NUMBERS, odd, *NUMBERS])
    text = (
        f'layer {{ name: "w" type: "Parameter" blobs {{ shape {{ dim: 2 }} {opening}{values}{closing} }} }}'
    )
    at_once = read(text)
    monkeypatch.setattr("params.syntax.parser.RUN_CHECK_INTERVAL", 10**6)
    monkeypatch.setattr("params.schema.number_blocks.MIN_RUN_LENGTH", 10**6)
    assert at_once == read(text)
    assert len(at_once[1].blobs[0].data) >= len(NUMBERS)
