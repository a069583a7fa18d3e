"""Run nets in real Caffe. This file runs under Caffe's own Python 3.6.

    caffe_forward.py FOLDER...       writes each folder's blobs.npz, unless Caffe aborts on its net
    caffe_forward.py --time FOLDER   does that, then answers each line of input with the seconds of a pass

A folder holds net.prototxt, weights.caffemodel and inputs.npz.
"""

import os
import sys
import time
from pathlib import Path

import caffe
import numpy


def run(folder: Path) -> caffe.Net:
    net = caffe.Net(str(folder / "net.prototxt"), caffe.TEST, weights=str(folder / "weights.caffemodel"))
    for name, values in numpy.load(str(folder / "inputs.npz")).items():
        net.blobs[name].reshape(*values.shape)
        net.blobs[name].data[...] = values
    net._forward(0, len(net.layers) - 1)
    numpy.savez(str(folder / "blobs.npz"), **{name: blob.data for name, blob in net.blobs.items()})
    return net


def serve_timings(net: caffe.Net) -> None:
    print("ready", flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        net._forward(0, len(net.layers) - 1)
        print(time.perf_counter() - start, flush=True)


def run_apart(folder: Path) -> None:
    """Caffe aborts the process on a net that it dislikes."""
    if os.fork() == 0:
        try:
            run(folder)
        finally:
            os._exit(0)
    os.wait()


if __name__ == "__main__":
    if sys.argv[1] == "--time":
        serve_timings(run(Path(sys.argv[2])))
    else:
        for argument in sys.argv[1:]:
            run_apart(Path(argument))
