"""A tensor for each input of a net: from an array, an image or a test pattern."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import prod
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import HostArray, Sizes
from compute.engine.dependencies import fed_ports, net_inputs
from compute.errors import ComputeError
from compute.forward_context import require_room
from compute.inputs.arrays import UNNAMED, by_blob, holds_arrays, member_name, read_arrays
from compute.inputs.axes import apply_axis_mapping, find_axis_mapping
from compute.inputs.hooks import PIXEL_RANGE, UNIT_RANGE, fixed_values
from compute.inputs.images import (
    MAX_INPUT_BYTES,
    image_blob,
    image_shape,
    read_mean,
    resized_image,
    size_before_crop,
)
from compute.inputs.memo import Memo, file_version
from compute.inputs.options import Fit, ImageOptions, Preprocessing, TestPattern
from compute.inputs.patterns import pattern_name
from compute.inputs.preprocessing import describe, find_preprocessing, require_known, uses_weights
from compute.inputs.sizes import Misfits, complete_shape, expected_shape, shape_at, with_input_sizes
from compute.inputs.sources import Source
from compute.inputs.test_tensors import pattern_tensor, reader_needing_valid_values, valid_values_tensor
from compute.weights.stored import Weights
from params.files import FileError
from params.net.shapes import Shape, format_shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port

InputFile = tuple[str | None, Source]  # with its blob; None goes by an .npz's names, or else by order


class Feed(Struct, frozen=True):
    """The input tensors of a run, and where each came from."""

    snapshot: Snapshot  # with the sizes of these tensors
    tensors: dict[str, HostArray]
    origins: dict[str, str]  # by blob: the file's name, or the kind of test tensor
    notes: tuple[str, ...]  # what was assumed
    arrays: frozenset[str]  # the blobs that were given as arrays
    preprocessing: dict[str, Preprocessing]  # by blob, for those that were given an image
    images: dict[str, Source]  # likewise

    def preprocessing_notes(self) -> list[str]:
        """For each image, how it was prepared and where those settings come from."""
        return [
            describe(self.origins[blob], preprocessing, self.tensors[blob].shape)
            for blob, preprocessing in self.preprocessing.items()
        ]


def feed_net(
    snapshot: Snapshot,
    layer: int | None = None,
    files: Sequence[InputFile] = (),
    *,
    test_pattern: TestPattern = TestPattern(),  # noqa: B008 (frozen)
    options: ImageOptions | None = None,
    weights: Weights | None = None,
    folder: Path | None = None,
    batch: int | None = 1,
    misfits: Misfits = lambda snapshot: 0,
    memo: Memo | None = None,
) -> Feed:
    """Inputs for the net, or the net up to a layer. An input without a file gets a test tensor.

    An array sets its input's size. An image is prepared as `find_preprocessing` says; `folder` is where the
    net lies. Raises FileError, UnknownPreprocessing, or ComputeError for too large an input.
    """
    memo = memo or Memo()
    ports = net_inputs(snapshot, layer)
    _require_one_writer(snapshot, ports)
    notes: list[str] = []
    arrays, images, origins = _assign(snapshot, files, notes, memo)
    tensors = {}
    for blob in filter(arrays.__contains__, ports):
        tensors[blob] = _array(
            origins[blob], arrays[blob], blob, shape_at(snapshot, ports[blob]), notes, memo
        )
    fixed: dict[str, Sizes] = {blob: tensor.shape for blob, tensor in tensors.items()}
    if options and options.fit is Fit.OWN_SIZE:
        for blob in filter(images.__contains__, ports):
            size = memo.read(image_shape, images[blob])[1:]
            fixed[blob] = (batch or 1, *complete_shape(expected_shape(snapshot, ports[blob]))[1:2], *size)
    unsized = [port for blob, port in ports.items() if blob not in fixed]
    sides = _mean_sides(snapshot, unsized, options, weights, folder, memo)
    snapshot, assumed = with_input_sizes(snapshot, layer, fixed, batch, misfits, sides)
    notes += assumed
    prepared = {}
    for blob, port in ports.items():
        if blob in tensors:
            continue
        shape = checked_size(blob, complete_shape(shape_at(snapshot, port)))
        preprocessing = find_preprocessing(snapshot, port, shape, options, weights, folder)
        if blob in images:
            _require_image_shape(blob, images[blob], shape)
            if uses_weights(snapshot, layer, weights):
                require_known(preprocessing, images[blob])
            tensors[blob], prepared[blob] = prepared_image(images[blob], shape, preprocessing, notes, memo)
        else:
            tensors[blob], origins[blob] = _test_input(
                snapshot, port, shape, test_pattern, preprocessing, memo
            )
    origins = {blob: origins[blob] for blob in ports}
    return Feed(snapshot, tensors, origins, tuple(notes), frozenset(arrays), prepared, images)


def file_array(path: Source, blob: str, shape: Sizes, memo: Memo) -> HostArray:
    """An array file as one layer's bottom. It keeps its own shape."""
    held = by_blob(memo.read(read_arrays, path), [blob])
    return _array(path.name, held.get(blob, next(iter(held.values()))), blob, shape, [], memo)


def checked_size(blob: str, shape: Sizes) -> Sizes:
    require_room(f"The input {blob}", shape, MAX_INPUT_BYTES)
    return shape


def _mean_sides(
    snapshot: Snapshot,
    ports: Sequence[Port],
    options: ImageOptions | None,
    weights: Weights | None,
    folder: Path | None,
    memo: Memo,
) -> list[int]:
    """The widths of the mean images of inputs whose size is open. Caffe wants images of their mean's size."""
    sides = []
    for port in ports:
        shape = shape_at(snapshot, port)
        is_open = shape is not None and len(shape) == 4 and shape[-1] is None
        if is_open and (
            file := find_preprocessing(snapshot, port, shape, options, weights, folder).mean_file
        ):
            with suppress(FileError):  # it is reported if an image needs it
                sides.append(memo.read(read_mean, file).shape[-1])
    return [side for side in sides if side > 1]  # a mean for each channel tells no size


def _require_one_writer(snapshot: Snapshot, ports: Mapping[str, Port]) -> None:
    """An input goes by its blob's name, so two data layers with a top of one name cannot both be fed."""
    for (index, _), blob in fed_ports(snapshot, ports).items():
        if index != ports[blob][0]:
            raise ComputeError(f"Two layers of this phase write {blob}. Remove one, or rename its top.")


def _assign(
    snapshot: Snapshot, files: Sequence[InputFile], notes: list[str], memo: Memo
) -> tuple[dict[str, HostArray], dict[str, Source], dict[str, str]]:
    """The arrays, the images and the files' names, each by blob."""
    inputs = net_inputs(snapshot)
    spellings = {member_name(blob): blob for blob in inputs}
    input_names = f"The net's inputs are {', '.join(spellings)}." if inputs else "The net has no inputs."
    arrays: dict[str, HostArray] = {}
    images: dict[str, Source] = {}
    origins: dict[str, str] = {}
    claims = []
    for written, path in files:
        named = written if written is None or written in inputs else spellings.get(written, written)
        if named is not None and named not in inputs:
            raise FileError(f"{path} is given for {named}, which is no input. {input_names}")
        held = by_blob(memo.read(read_arrays, path), inputs) if holds_arrays(path) else {}
        blobs = [name for name in held if name in inputs and named in (None, name)]
        if not blobs and (len(held) > 1 or (named is None and _names_a_blob(snapshot, held))):
            raise FileError(
                f"{path} holds {', '.join(held)}, but nothing named {named or 'like an input'}. {input_names}"
            )
        claims.append((named, blobs if named is None else [named], path, held))
    # Files that say nothing of their blob come last, and take the inputs that are left.
    for _, blobs, path, held in sorted(claims, key=lambda claim: (claim[0] is None, not claim[1])):
        if not (wanted := blobs or [blob for blob in inputs if blob not in origins][:1]):
            raise FileError(f"No input is left for {path}. {input_names}")
        if all(blob in origins for blob in wanted):
            raise FileError(f"{wanted[0]} is given twice: by {origins[wanted[0]]} and by {path.name}.")
        for blob in wanted:
            if blob in origins:
                notes.append(f"{blob} is taken from {origins[blob]}, not from {path.name}")
            elif held:
                arrays[blob], origins[blob] = held.get(blob, next(iter(held.values()))), path.name
            else:
                images[blob], origins[blob] = path, path.name
    return arrays, images, origins


def _names_a_blob(snapshot: Snapshot, held: dict[str, HostArray]) -> bool:
    if not held.keys() - {UNNAMED}:
        return False
    tops = {top for layer in snapshot.layers for top in layer.tops}
    return not tops.isdisjoint(by_blob(held, tops))


def _array(file: str, array: HostArray, blob: str, stated: Shape, notes: list[str], memo: Memo) -> HostArray:
    layout = find_axis_mapping(file, array.shape, blob, stated)
    if layout.note:
        notes.append(layout.note)
    return memo.derive(apply_axis_mapping, array, layout)


def is_image_shape(shape: Sizes) -> bool:
    return len(shape) == 4 and shape[1] in (1, 3)


def _require_image_shape(blob: str, path: Source, shape: Sizes) -> None:
    if not is_image_shape(shape):
        image_shape(path)  # a file that is no image is the first thing to report
        raise FileError(
            f"{path} is an image, but {blob} is {format_shape(shape)}: "
            "an image needs 4 axes and 1 or 3 channels."
        )


def prepared_image(
    path: Source, shape: Sizes, preprocessing: Preprocessing, notes: list[str], memo: Memo
) -> tuple[HostArray, Preprocessing]:
    """The blob, and the steps that were really taken."""
    if preprocessing.mean_file and file_version(preprocessing.mean_file) is None:
        instead = "only the mean values are" if preprocessing.mean else "no mean is"
        notes.append(f"{preprocessing.mean_file.name} is not found, so {instead} subtracted")
        preprocessing = replace(preprocessing, mean_file=None)
    if preprocessing.fit is Fit.CROP and preprocessing.mean_file and not preprocessing.uncropped:
        # A mean image has the size of a database's images before they are cropped.
        _, height, width = memo.read(read_mean, preprocessing.mean_file).shape
        preprocessing = replace(preprocessing, uncropped=(height, width))
    own_size = memo.read(image_shape, path)[1:]
    uncropped = size_before_crop(own_size, shape, preprocessing)
    if preprocessing.fit is Fit.CROP and own_size != shape[2:] and not uncropped:
        notes.append(f"{path.name} is scaled to fill the crop, as the net gives no size to cut it from")
    # Only the resized image is kept, since a photo can be a thousand times as large.
    planes = memo.read(resized_image, path, shape[1:], preprocessing.fit, uncropped)
    return memo.derive(image_blob, planes, shape, preprocessing), preprocessing


def fixed_values_for(snapshot: Snapshot, top: Port, shape: Sizes, memo: Memo) -> HostArray | None:
    """The values of a data layer's top that no data decide, such as positions. None for any other top."""
    hook = fixed_values.of(snapshot.layers[top[0]])
    return memo.call(hook, top[1], shape) if hook else None


def valid_values_for(snapshot: Snapshot, top: Port, shape: Sizes, seed: int, memo: Memo) -> HostArray | None:
    """Values for a top that a later layer reads as labels, indices or flags. None for any other top."""
    if (reader := reader_needing_valid_values(snapshot, top)) is None:
        return None
    index, slot = reader
    layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
    assert outcome is not None
    shapes = tuple(map(complete_shape, outcome.bottoms))
    if prod(shapes[slot]) != prod(shape) or outcome.findings:
        return None

    def make() -> HostArray:
        return valid_values_tensor(layer, slot, shapes, seed).reshape(shape)

    return memo.get((layer.signature, slot, shapes, shape, seed), make)


def _test_input(
    snapshot: Snapshot,
    port: Port,
    shape: Sizes,
    test_pattern: TestPattern,
    preprocessing: Preprocessing,
    memo: Memo,
) -> tuple[HostArray, str]:
    if (fixed := fixed_values_for(snapshot, port, shape, memo)) is not None:
        return fixed, "its real values"
    if (valid := valid_values_for(snapshot, port, shape, test_pattern.seed, memo)) is not None:
        return valid, "valid values"
    value_range = UNIT_RANGE
    if reader_needing_valid_values(snapshot, port):
        value_range = 0, 0  # without scores to go by, zeros are the only labels sure to be valid
    elif is_image_shape(shape) or (len(shape) == 4 and preprocessing.origin and not port[1]):
        centre = sum(preprocessing.mean) / max(len(preprocessing.mean), 1)
        low, high = ((end - centre) * preprocessing.scale for end in PIXEL_RANGE)
        value_range = low, high
    tensor = memo.call(pattern_tensor, test_pattern, shape, value_range, port[1])
    return tensor, pattern_name(test_pattern.pattern, shape)
