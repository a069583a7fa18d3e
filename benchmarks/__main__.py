"""Times Netwright and its peers in one run, and prints the ratios.

    python -m benchmarks [PART...] [--googlenet deploy.prototxt] [--alexnet deploy.prototxt] [--caffe FOLDER]

A peer that is not installed is marked as absent. Without a display the window is painted off screen.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PARTS = ("window", "dragging", "features", "commands", "scripting", "stalls", "kernels")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all unless given")
    parser.add_argument("--googlenet", type=Path, help="BVLC's deploy.prototxt of GoogLeNet")
    parser.add_argument("--alexnet", type=Path, help="BVLC's deploy.prototxt of AlexNet")
    parser.add_argument("--photo", type=Path, help="the input while a value is dragged")
    parser.add_argument(
        "--caffe", type=Path, help="an installation of BVLC Caffe, whose Python is bin/python"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with TemporaryDirectory() as folder:
        os.environ["NETWRIGHT_HOME"] = folder
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program starts from compiled modules
        _run(options, Path(folder))


def _run(options: argparse.Namespace, folder: Path) -> None:
    from benchmarks import commands, dragging, features, scripting, stalls, window
    from benchmarks.samples import Sample
    from benchmarks.timing import machine
    from editor.collector import tune_collector

    tune_collector()
    small, large = Sample(folder, 1_000), Sample(folder, 10_000)
    real_nets = {"AlexNet": options.alexnet, "GoogLeNet": options.googlenet}
    given = [
        f"--{name}={value}" for name in ("googlenet", "caffe", "rounds") if (value := getattr(options, name))
    ]
    parts = {
        "window": lambda: window.run(large.net, options.googlenet, options.rounds),
        "dragging": lambda: dragging.run(
            {name: net for name, net in real_nets.items() if net}, options.photo
        ),
        "features": lambda: features.run(small, large, options.rounds),
        "commands": lambda: commands.run(small, large),
        "scripting": lambda: scripting.run(small, large),
        "stalls": lambda: stalls.run(large.net, options.googlenet),
        "kernels": lambda: subprocess.run([sys.executable, "-m", "benchmarks.kernels", *given], check=True),
    }
    print(machine())
    for part in options.parts or PARTS:
        print(flush=True)
        parts[part]()


if __name__ == "__main__":
    main()
