"""Running only the stream on show. The streams of a recurrent net are independent, and each is slow."""

from collections.abc import Mapping, Sequence

from compute.arrays import HostArray
from compute.engine.dependencies import obstacle
from compute.inputs.hooks import stacks_streams
from compute.inputs.memo import Memo
from compute.inputs.sizes import problem_count, sequence_sizes, time_axis
from compute.preview.bottoms import infer_on
from compute.preview.request import Request
from params.net.snapshot import Snapshot


def bottoms_of_one_stream(
    request: Request, bottoms: Sequence[HostArray], memo: Memo
) -> tuple[Sequence[HostArray], int]:
    """The bottoms to run on, and how many streams they were chosen from: 1 where they stay whole."""
    layer, steps = request.snapshot.layers[request.layer], time_axis(request.snapshot)
    sizes = bottoms[0].shape[:2]
    if steps is None or len(sizes) < 2 or stacks_streams.of(layer):
        return bottoms, 1
    if not layer.traits.takes_sequences and sizes != sequence_sizes(request.snapshot):
        return bottoms, 1
    streams = sizes[1 - steps]
    chosen = []
    for slot, bottom in enumerate(bottoms):
        # A first state is layers × streams × units, whichever way round the sequences are.
        is_state = layer.traits.states > 0 and slot > 1 and bottom.ndim > 2
        chosen.append(_stream(request, bottom, 1 if is_state else 1 - steps, streams, memo))
    if streams == 1 or obstacle(layer, infer_on(request, [bottom.shape for bottom in chosen])):
        return bottoms, 1
    return chosen, streams


def inputs_of_one_stream(
    request: Request, snapshot: Snapshot, inputs: Mapping[str, HostArray], memo: Memo
) -> tuple[Snapshot, Mapping[str, HostArray], int]:
    """The same for a net's inputs. They stay whole in a net that fixes the number, as with a Reshape."""
    steps, sizes = time_axis(snapshot), sequence_sizes(snapshot)
    if steps is None or sizes is None or (streams := sizes[1 - steps]) == 1:
        return snapshot, inputs, 1
    chosen = {blob: _stream(request, tensor, 1 - steps, streams, memo) for blob, tensor in inputs.items()}
    trial = snapshot.viewed(shapes={**snapshot.shapes, **{blob: each.shape for blob, each in chosen.items()}})
    left = sequence_sizes(trial)
    if left is None or left[1 - steps] != 1 or left[steps] != sizes[steps]:
        return snapshot, inputs, 1
    if problem_count(trial, request.layer) > problem_count(snapshot, request.layer):
        return snapshot, inputs, 1
    return trial, chosen, streams


def _stream(request: Request, tensor: HostArray, axis: int, streams: int, memo: Memo) -> HostArray:
    """A tensor without steps, such as a static input, has its streams first."""
    for candidate in (axis, 0):
        if streams > 1 and tensor.shape[candidate : candidate + 1] == (streams,):
            return memo.derive(_take, tensor, min(request.view_options.item, streams - 1), candidate)
    return tensor


def _take(tensor: HostArray, index: int, axis: int) -> HostArray:
    return tensor.take([index], axis)
