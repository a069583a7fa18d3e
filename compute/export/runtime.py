"""Running some nodes of a graph in onnxruntime."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from compute.cancellation import check_cancelled
from compute.errors import ComputeError
from compute.export.encoding import Sizes, is_large, model_of
from compute.export.graph import Node, Value, constants_of

Tensors = dict[Value, NDArray[Any]]
_POLL_SECONDS = 0.05
_FATAL_ONLY = 4  # failures are raised, and need not be logged too


class RuntimeFailure(ComputeError):
    """onnxruntime refused the nodes, or failed while it ran them."""


def load_runtime() -> ModuleType:
    try:
        import onnxruntime
    except ImportError as error:
        raise ComputeError(
            "An export is checked with onnxruntime before it is written, but that cannot be loaded "
            f"({error}). Install it with `pip install onnxruntime`. "
            "On an Intel Mac it needs Python 3.13 or older."
        ) from error
    module: ModuleType = onnxruntime
    return module


def run_nodes(
    nodes: Sequence[Node], given: Mapping[Value, NDArray[Any]], wanted: Sequence[Value], sizes: Sizes
) -> Tensors:
    """The `wanted` outputs of these nodes, which read only each other, constants and `given` values."""
    if not wanted:
        return {}
    runtime = load_runtime()
    feeds = {value: given[value] for node in nodes for value in node.inputs if value and value in given}
    # Fed as inputs, the weights are not copied.
    feeds.update((v, v.array) for v in constants_of(nodes) if v.array is not None and is_large(v))
    model = model_of(nodes, feeds, wanted, wanted[0].graph.opset, sizes)
    settings, control = runtime.SessionOptions(), runtime.RunOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.enable_cpu_mem_arena = False
    settings.log_severity_level = control.log_severity_level = _FATAL_ONLY
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")

    def run() -> Tensors:
        try:
            session = runtime.InferenceSession(model.SerializeToString(), settings, ["CPUExecutionProvider"])
            results = session.run(None, {value.name: array for value, array in feeds.items()}, control)
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise RuntimeFailure(f"onnxruntime cannot run it: {str(error).strip()}") from error
        return dict(zip(wanted, results, strict=True))

    # It runs on another thread, so that this one can notice Cancel and Ctrl+C.
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            while not wait([running], _POLL_SECONDS).done:
                check_cancelled()
        finally:
            control.terminate = True
    return running.result()
