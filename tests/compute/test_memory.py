"""What is kept of earlier runs, and what is let go."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

from compute.device import Device
from compute.engine.cache import VERSIONS, Budget, Cache
from compute.job import Job
from compute.runner import Runner
from params.net.snapshot import Snapshot
from tests.compute.nets import input_layer, layer, noise
from tests.shared import DATA


def test_a_drag_keeps_only_its_last_few_results():
    text = (DATA / "cases" / "lrn_vgg.prototxt").read_text()
    runner, data = Runner(Device()), noise(1, 64, 224, 224)

    def top(alpha):
        return runner.run_to(Job(Snapshot.parse(text.replace("0.0001", str(alpha))), {"data": data}), 1).tops[
            0
        ]

    for alpha in range(1, 9):
        top(alpha)
    before_the_last_edit = top(9)
    top(10)
    assert runner.store.cache.size < (VERSIONS + 2) * data.nbytes
    assert top(9) is before_the_last_edit


def test_a_drag_keeps_only_its_last_few_weights():
    runner, data = Runner(Device()), noise(1, 1000)
    for outputs in range(100, 120):
        dense = layer("InnerProduct", "y", "x", f"inner_product_param {{ num_output: {outputs} }}")
        weights = runner.run_to(
            Job(Snapshot.parse(input_layer("x", 1, 1000) + dense), {"x": data}), 1
        ).weights
    assert runner.store.cache.size < (VERSIONS + 1) * weights[0].nbytes


def test_caches_on_several_threads_stay_within_one_budget():
    budget = Budget(100_000)
    caches = [Cache(budget) for _ in range(4)]

    def churn(cache):
        for key in range(3000):
            cache.put(key, key, 5000, key % 7)
            assert cache.get(key - 1) in (None, key - 1)

    with ThreadPoolExecutor(len(caches)) as pool:
        list(pool.map(churn, caches))
    assert 0 < sum(cache.size for cache in caches) == budget.size <= budget.limit
    for cache in caches:
        cache.clear()
    assert budget.size == 0 and not budget.by_age


def test_a_pass_over_the_whole_net_holds_only_live_tensors():
    data = noise(1, 250_000)
    text = input_layer("b0", *data.shape) + "".join(layer("TanH", f"b{n + 1}", f"b{n}") for n in range(100))
    job = Job(Snapshot.parse(text), {"b0": data})
    tracemalloc.start()
    try:
        layers = sum(1 for _ in Runner(Device()).run_each(job))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert layers == 100 and peak < 8 * data.nbytes
