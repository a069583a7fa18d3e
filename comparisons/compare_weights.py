"""Hold the weights that rewrites write against real Caffe.

    python -m comparisons.compare_weights CAFFE_FOLDER [NETS]

Caffe saves random weights for seeded random nets. Each rewrite's pair of files must then load in Caffe and
give the outputs of the original, and an upgrade must give the bytes of `upgrade_net_proto_binary`.
"""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import netwright
from comparisons.peers import run_in_caffe
from comparisons.random_layers import Dice
from comparisons.random_nets import random_net
from compute.results.comparing import difference
from params.net.change import Rewrite
from params.net.snapshot import Snapshot

_HEADS = {
    "Convolution": "convolution_param {{ num_output: 4 kernel_size: 3 pad: 1 group: {group} {bias} }}",
    "Deconvolution": "convolution_param {{ num_output: 4 kernel_size: 3 pad: 1 group: {group} {bias} }}",
    "InnerProduct": "inner_product_param {{ num_output: 4 {bias} {layout} }}",
    "TanH": "",
}
_FOLLOWERS = {
    "BatchNorm": ("", "batch_norm_param { eps: 0.01 }", "batch_norm_param { use_global_stats: false }"),
    "Scale": tuple(
        f"scale_param {{ {settings} }}"
        for settings in ("", "bias_term: true", "num_axes: 0", "axis: -1", "num_axes: -1 bias_term: true")
    ),
    "Bias": ("", "bias_param { axis: -1 }", "bias_param { num_axes: 0 }"),
    "ReLU": ("",),
}


def chain_net(dice: Dice) -> str:
    """Branches of a learned layer and its followers, in place or not, some shared or read twice."""
    text = (
        'layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 2 dim: 4 dim: 4 dim: 4 } } }\n'
    )
    images = ["x"]
    for branch in range(dice.randint(1, 4)):
        kind, top = dice.choice(list(_HEADS)), f"head{branch}"
        settings = _HEADS[kind].format(
            group=dice.choice((1, 2, 4)),
            bias=dice.maybe(bias_term="false"),
            layout=dice.maybe(transpose="true") + dice.maybe(0.2, axis=[2, -1]),
        )
        if kind != "TanH" and dice.chance(0.15):
            settings += ' param { name: "shared" }'
        text += _layer(top, kind, dice.choice(images), top, settings)
        for step in range(dice.randint(0, 4)):
            follower, name = dice.choice([*_FOLLOWERS, "BatchNorm"]), f"step{branch}_{step}"
            bottom, top = top, dice.choice((top, name))
            text += _layer(name, follower, bottom, top, dice.choice(_FOLLOWERS[follower]))
            if top != bottom and dice.chance(0.2):
                text += _layer(f"{name}_tap", "AbsVal", bottom, f"{name}_tap", "")
        if kind != "InnerProduct":
            images.append(top)
    return text


def _layer(name: str, kind: str, bottom: str, top: str, settings: str) -> str:
    return f'layer {{ name: "{name}" type: "{kind}" bottom: "{bottom}" top: "{top}" {settings} }}\n'


def rewrites(net: Snapshot, dice: Dice) -> Iterator[tuple[str, Rewrite]]:
    computing = [index for index in net.wiring.active if net.layers[index].bottoms]
    learning = [index for index in computing if net.layers[index].traits.has_weights]
    calls = {
        "upgrade": lambda: netwright.upgrade(net),
        "fold": lambda: netwright.fold(net),
        "deploy": lambda: netwright.deploy(net),
        "rename": lambda: netwright.rename_layer(net, dice.choice(learning or computing), "renamed"),
        "cut": lambda: netwright.cut(net, dice.sample(computing, min(2, len(computing)))),
    }
    if not computing:
        return
    if "use_global_stats: false" in net.text:
        del calls["deploy"]  # it switches to the stored statistics, on purpose
    for name, call in calls.items():
        try:
            yield name, call()
        except netwright.EditError:
            continue  # the text alone is refused


def write_inputs(folder: Path, net: Snapshot) -> None:
    inputs = {
        blob: np.random.default_rng(list(blob.encode())).uniform(0.1, 0.9, shape)
        for layer, outcome in zip(net.layers, net.outcomes, strict=True)
        if outcome and layer.traits.is_input
        for blob, shape in zip(layer.tops, outcome.tops, strict=True)
    }
    np.savez(folder / "inputs.npz", **inputs)


def verdict(caffe: Path, original: Path, result: Path) -> str:
    if not (result / "blobs.npz").exists():
        return "WRONG: Caffe refuses it"
    if result.name == "upgrade":
        tool = [caffe / "bin/upgrade_net_proto_binary", original / "weights.caffemodel", result / "caffe"]
        subprocess.run(tool, capture_output=True, check=False)
        if (result / "caffe").read_bytes() != (result / "weights.caffemodel").read_bytes():
            return "WRONG: other bytes than Caffe's"
    net, source = netwright.open(result / "net.prototxt"), netwright.open(original / "net.prototxt")
    old, new = np.load(original / "blobs.npz"), np.load(result / "blobs.npz")
    # A blob that has lost a layer which changed it in place is not comparable, unless that was folded.
    tops = {layer.name: layer.tops for layer in net.layers}
    lost = [layer for layer in source.layers if layer.in_place and tops.get(layer.name) != layer.tops]
    overwritten = {layer.tops[0] for layer in lost if result.name != "fold" or layer.name in tops}
    blobs = set(old.files) & set(new.files) - overwritten
    return "WRONG: other numbers" if any(difference(new[blob], old[blob], 1e-3) for blob in blobs) else "same"


def compare(caffe: Path, root: Path, count: int) -> Counter[tuple[str, str]]:
    originals = []
    for seed in range(count):
        net = netwright.parse((chain_net if seed % 2 else random_net)(Dice(seed)), "caffe")
        is_random = any(layer.traits.generates_data for layer in net.layers)
        if not is_random and all(
            problem.severity is not netwright.Severity.ERROR for problem in net.problems
        ):
            originals.append(folder := root / str(seed))
            folder.mkdir()
            net.save(folder / "net.prototxt")
            write_inputs(folder, net)
    run_in_caffe(caffe, originals, "caffe_weights.py")
    run_in_caffe(caffe, originals)
    tally, results = Counter[tuple[str, str]](), []
    for folder in (folder for folder in originals if (folder / "blobs.npz").exists()):
        net = netwright.open(folder / "net.prototxt", "caffe")
        for name, rewrite in rewrites(net, Dice(folder.name)):
            try:
                model = netwright.rewrite_model(net, rewrite, folder / "weights.caffemodel")
            except netwright.EditError as error:
                print(f"{folder.name}/{name} is refused: {error}")
                tally[name, "refused"] += 1
                continue
            results.append(result := folder / name)
            result.mkdir()
            model.save(result / "net.prototxt", result / "weights.caffemodel")
            write_inputs(result, model.net)
    run_in_caffe(caffe, results)
    for result in results:
        if (found := verdict(caffe, result.parent, result)) != "same":
            print(f"{result.relative_to(root)}: {found}")
        tally[result.name, found] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("caffe", type=Path, help="the folder that holds bin/python and Caffe's tools")
    parser.add_argument("nets", type=int, nargs="?", default=400, help="how many random nets to draw")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        counts = compare(options.caffe, Path(scratch), options.nets)
    for (rewrite, outcome), nets in sorted(counts.items()):
        print(f"{rewrite:8} {nets:5} {outcome}")
    return any(outcome.startswith("WRONG") for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
