"""Real Caffe's answer for each net on standard input, one JSON value a line each way.

It runs under Caffe's own Python 3.6, in a scratch folder. Caffe aborts on a bad net, so each gets a child.
"""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import caffe
import h5py
import numpy
from PIL import Image

SECONDS, BYTES = 10, 3 * 2**30


def make_data_files() -> None:
    Image.new("RGB", (12, 10)).save("image.png")
    Path("images.txt").write_text("image.png 0\n" * 4)
    Path("windows.txt").write_text("# 0\nimage.png\n3\n10\n12\n2\n1 0.9 1 1 8 8\n0 0.1 1 1 8 8\n")
    with h5py.File("data.h5", "w") as file:
        for index in range(1, 100):
            file[f"b{index}"] = numpy.zeros((4, 3), "f")
    Path("hdf5.txt").write_text("data.h5\n")
    tool = Path(sys.executable).with_name("convert_imageset")
    subprocess.run([str(tool), "./", "images.txt", "images_lmdb"], check=True, stderr=subprocess.DEVNULL)


def build_and_run() -> None:
    net = caffe.Net("net.prototxt", caffe.TEST)
    blobs = [list(blob.shape) for blob in net._blobs]
    layers = [
        [name, [blobs[top] for top in net._top_ids(index)], [list(blob.shape) for blob in layer.blobs]]
        for index, (name, layer) in enumerate(zip(net._layer_names, net.layers))  # noqa: B905
    ]
    Path("shapes.json").write_text(json.dumps(layers))
    for index, layer in enumerate(net.layers):
        if layer.type == "MemoryData":
            return  # only a program can feed it
        os.write(2, f"\nRunning Layer {layers[index][0]}\n".encode())
        net._forward(index, index)


def judge(text: str) -> dict:
    Path("net.prototxt").write_bytes(text.encode("utf-8", "surrogateescape"))
    Path("shapes.json").write_text("null")
    if os.fork() == 0:
        try:
            os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
            signal.alarm(SECONDS)
            build_and_run()
            os._exit(0)
        except BaseException as error:
            os.write(2, f"\nException: {error!r}\n".encode())
        finally:
            os._exit(1)
    status = os.wait()[1]
    return {
        "accepted": status == 0,
        "signal": os.WTERMSIG(status),
        "log": Path("log").read_text("utf-8", "replace"),
        "layers": json.loads(Path("shapes.json").read_text() or "null"),
    }


if __name__ == "__main__":
    make_data_files()
    for line in sys.stdin:
        print(json.dumps(judge(json.loads(line))), flush=True)
