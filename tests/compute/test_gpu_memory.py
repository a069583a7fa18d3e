"""Running on a card that other programs have nearly filled."""

import gc

import numpy as np
import pytest

from compute import gpu_memory
from compute.errors import ComputeError
from compute.job import Job
from compute.runner import Runner
from params.net.snapshot import Snapshot
from tests.compute.nets import input_layer, layer

MEGABYTE = 2**20


@pytest.fixture
def leave_free(emulated_card, gpu):
    """Sets how many megabytes the card has for this test."""
    gpu_memory.shrink_caches(0)
    gc.collect()
    gpu.release()
    used = emulated_card.used_bytes

    def leave(megabytes):
        emulated_card.total_bytes = used + int(megabytes * MEGABYTE)

    return leave


def run_chain(runner, layers, megabytes=1, value=1):
    """The mean of an input of this size and value, after layers that each add 1 to it."""
    values = np.full((megabytes, MEGABYTE // 4), value, np.float32)
    chain = (layer("Power", f"b{n + 1}", f"b{n}", "power_param { shift: 1 }") for n in range(layers))
    net = Snapshot.parse(input_layer("b0", *values.shape) + "".join(chain))
    return runner.device.to_host(runner.run_to(Job(net, {"b0": values}), layers).tops[0]).mean()


def test_the_cache_takes_half_of_what_is_free_and_follows_it(gpu, leave_free):
    runner = Runner(gpu)
    for megabytes in (16, 10, 20):
        leave_free(megabytes)
        assert run_chain(runner, 11, value=megabytes) == megabytes + 11
        assert megabytes / 2 - 2 <= runner.store.cache.size / MEGABYTE <= megabytes / 2 + 1


def test_a_net_larger_than_the_card_evicts_as_it_runs(gpu, leave_free):
    leave_free(6)
    assert run_chain(Runner(gpu), 8) == 9


def test_an_upload_evicts_what_another_runner_holds(gpu, leave_free):
    leave_free(20)
    idle, busy = Runner(gpu), Runner(gpu)
    run_chain(idle, 8)
    assert idle.store.cache.size > 8 * MEGABYTE
    assert busy.store.input_tensor("x", np.ones(16 * MEGABYTE // 4)).tensor.nbytes == 16 * MEGABYTE


def test_what_cannot_fit_is_refused_and_the_next_run_works(gpu, leave_free):
    leave_free(6)
    runner = Runner(gpu)
    for too_many in (7, 4):  # for the upload, and for the layer
        with pytest.raises(ComputeError, match=r"The GPU \(Emulated card\) has run out of memory"):
            run_chain(runner, 1, too_many)
        assert run_chain(runner, 2) == 3
    leave_free(40)
    assert run_chain(runner, 1, 7) == 2


def test_when_cublas_has_no_room_the_pool_is_handed_back(gpu, emulated_card, leave_free):
    runner, before = Runner(gpu), emulated_card.used_bytes
    run_chain(runner, 3)
    with pytest.raises(ComputeError, match="out of memory"), gpu.guarded():
        raise gpu.xp.cuda.runtime.CUDARuntimeError(2)
    assert emulated_card.used_bytes <= before
