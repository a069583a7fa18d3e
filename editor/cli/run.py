"""netwright run"""

from collections.abc import Mapping
from pathlib import Path

import click
from msgspec.structs import replace
from numpy.lib.format import write_array

from compute.arrays import HostArray
from compute.device import Preference, choose_device
from compute.errors import ComputeError
from compute.forward_context import DEFAULT_BUDGET
from compute.forward_pass import ForwardPass, Keep, run_forward_pass
from compute.inputs.arrays import member_name, read_arrays, write_arrays
from compute.results.comparing import DEFAULT_TOLERANCE, compare_run
from compute.results.labels import Naming, read_labels
from compute.results.reporting import labels_for, report, shown_blobs
from compute.weights import load_weights
from editor.cli.feeding import chosen_preprocessing, input_file, running_the_net
from editor.cli.messages import failing_on, print_note, reading_files
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import OUTPUT, guard_output
from params.files import Content, descriptor_named, open_atomically
from params.syntax.literals import printable
from params.wording import listed

_FORMATS = {".npz": Content.ARRAY, ".npy": Content.ARRAY, ".png": Content.IMAGE}
_BLOBS_NEEDED: dict[str, Keep] = {"": "outputs", ".npz": "all", ".npy": "last", ".png": "last"}


@click.command()
@click.argument("file", type=FILE)
@click.option("--weights", type=FILE, help="A .caffemodel. Without one, weights are generated.")
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="[BLOB=]FILE",
    help="An image, an .npy, or an .npz that names its blobs. Repeatable.",
)
@click.option(
    "--mean",
    metavar="V[,V,V]|FILE",
    help="Subtract these values, in the blob's order, or this .binaryproto or .npy. 0 is none.",
)
@click.option("--scale", metavar="S", help="Then multiply by this, such as 0.017 or 1/255.")
@click.option("--rgb", is_flag=True, help="Feed an image as RGB, not as Caffe's BGR.")
@click.option(
    "--labels",
    type=FILE,
    help="Class names: one a line, or a label map. Default: a file in the net's folder.",
)
@click.option("--overlay", is_flag=True, help="In a .png, lay a per-pixel output over the image.")
@click.option("--layer", metavar="NAME", help="Run only this layer and its dependencies.")
@click.option("--device", type=click.Choice(["auto", "cpu", "gpu"]), default="auto", show_default=True)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    help="The seed for generated weights and other random values.",
)
@click.option(
    "--memory",
    type=click.IntRange(1),
    default=DEFAULT_BUDGET // 10**6,
    show_default=True,
    metavar="MB",
    help="The size limit for one tensor.",
)
@click.option(
    "-o", "--output", type=OUTPUT, help=".npz for every blob, .npy for the last, .png for its picture."
)
@click.option(
    "--compare", type=FILE, metavar="REF.npz", help="Report the first blob that differs from these."
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=DEFAULT_TOLERANCE,
    show_default=True,
    help="The relative tolerance for --compare.",
)
@net_options
def run_command(
    file: Path,
    weights: Path | None,
    inputs: tuple[str, ...],
    mean: str | None,
    scale: str | None,
    rgb: bool,
    labels: Path | None,
    overlay: bool,
    layer: str | None,
    device: Preference,
    seed: int,
    memory: int,
    output: Path | None,
    compare: Path | None,
    tolerance: float,
    options: NetOptions,
) -> None:
    """Run the net, or the net up to a layer. Without -o or --compare it prints the result.

    An input that is not given gets a test pattern. An image is prepared as --mean, --scale and --rgb say
    or, without any of them, as the net or its weights say.
    """
    files = list(map(input_file, inputs))
    preprocessing = chosen_preprocessing(mean, scale, rgb)
    suffix = _format_of(output) if output else ""
    if overlay and suffix != ".png":
        raise click.UsageError("--overlay needs -o with a .png file.")
    if output:
        guard_output(output, _FORMATS[suffix], [path for _, path in files])
    snapshot = options.open(file)
    target = None if layer is None else options.layer(snapshot, layer)
    with reading_files(), running_the_net():
        naming = Naming(read_labels(labels) if labels else None, (file.parent, (weights or file).parent))
        references = read_arrays(compare) if compare else None
        result = run_forward_pass(
            snapshot,
            choose_device(device),
            layer=target,
            files=files,
            weights=load_weights(weights) if weights else None,
            image_options=preprocessing,
            folder=file.parent,
            seed=seed,
            budget=memory * 10**6,
            keep="all" if compare else _BLOBS_NEEDED[suffix],
        )
    for note in result.notes:
        print_note(f"Note: {note}.")
    if output:
        guard_output(output, _FORMATS[suffix], [s.mean_file for s in result.feed.preprocessing.values()])
        _write(output, suffix, result, naming, overlay)
    if references is not None:
        _print_comparison(result, references, tolerance)
    if not (output or compare):
        _print_outputs(result, naming)


def _format_of(output: Path) -> str:
    if descriptor_named(output) is not None:
        return ".npy"
    if output.suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"it must end in {', '.join(_FORMATS)}.", param_hint="-o")
    return output.suffix.lower()


def _write(output: Path, suffix: str, result: ForwardPass, naming: Naming, overlay: bool) -> None:
    with open_atomically(output) as file:
        if suffix == ".png":
            file.write(_picture(result, naming, overlay))
        elif suffix == ".npy":
            write_array(file, result.blobs[result.last_top], allow_pickle=False)
        else:
            write_arrays(file, result.blobs)


def _picture(result: ForwardPass, naming: Naming, overlay: bool) -> bytes:
    from compute.preview.answer_cards import with_answer
    from compute.preview.previewer import compose
    from compute.preview.request import ViewOptions
    from editor.preview.drawing import png_bytes

    with failing_on(ComputeError):
        preview = replace(compose(result.last, ViewOptions()), notes=result.notes)
        return png_bytes(with_answer(preview, result.last, result.feed, naming, overlay=overlay))


def _print_outputs(result: ForwardPass, naming: Naming) -> None:
    for blob in shown_blobs(result):
        labels, note = labels_for(result, blob, naming)
        if note:
            print_note(f"Note: {note}.")
        for line in report(result, blob, labels):
            click.echo(printable(line))


def _print_comparison(result: ForwardPass, references: Mapping[str, HostArray], tolerance: float) -> None:
    with failing_on(ComputeError):
        comparison = compare_run(result, references, tolerance)
    if comparison.not_computed:
        print_note(f"Note: this run gave no {listed(comparison.not_computed)} to compare.")
    if comparison.first_difference:
        blob, how = comparison.first_difference
        click.echo(printable(f"{member_name(blob)} is the first blob that differs: {how}."))
        raise SystemExit(1)
    count = len(comparison.compared)
    click.echo(f"Every blob agrees with the reference ({count} compared, tolerance {tolerance:g}).")
