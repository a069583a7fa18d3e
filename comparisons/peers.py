"""Handing a net, its weights and its inputs to real Caffe and to OpenCV 4."""

import io
import os
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.proto import serialize_length_prefixed
from google.protobuf.wrappers_pb2 import BytesValue

from compute.arrays import FLT_MAX, HostArray
from compute.device import Device
from compute.job import Job
from compute.runner import Runner
from compute.weights import StoredBlob, Weights
from compute.weights.messages import LEGACY_SIZES, message_classes
from params.files import encode
from params.net.snapshot import Snapshot

Blobs = Mapping[str, HostArray]
_LAYER_TAG = b"\xa2\x06"  # NetParameter's field 100, with a length
_DATA_TAG = b"\x2a"  # BlobProto's field 5, likewise; protobuf takes packed floats far faster than numbers


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    inputs: Blobs
    weights: Weights

    @classmethod
    def seeded(cls, snapshot: Snapshot, inputs: Blobs, seed: int = 0) -> "Case":
        """With generated weights, made uneven so that no bias is 0 and no statistic is 1."""
        random = np.random.default_rng(seed)

        def uneven(values: HostArray) -> StoredBlob:
            change = random.uniform(0, 0.1, values.shape) if np.ptp(values) == 0 else 0
            return StoredBlob(np.asarray(values + change, np.float32))

        results = Runner(Device()).run_each(Job(snapshot, inputs, seed=seed))
        layers = {
            result.layer.name: tuple(map(uneven, result.weights)) for result in results if result.weights
        }
        return cls(snapshot, inputs, Weights(layers))

    @property
    def job(self) -> Job:
        return Job(self.snapshot, self.inputs, self.weights)

    def blobs(self) -> dict[str, HostArray]:
        """Netwright's: the last value of each."""
        results = Runner(Device()).run_each(self.job)
        return {
            n: top for r in results for n, top in zip(r.layer.tops, r.tops, strict=True) if top is not None
        }

    def caffemodel(self) -> bytes:
        stream = io.BytesIO()
        for name, blobs in self.weights.layers.items():
            layer = message_classes()["Layer"](name=encode(name))
            for blob in blobs:
                # OpenCV cannot read a blob without axes; Caffe takes the old form for one.
                shape = (
                    {"shape": {"dim": blob.values.shape}}
                    if blob.values.ndim
                    else dict.fromkeys(LEGACY_SIZES, 1)
                )
                values = BytesValue(value=blob.values.astype("<f4").tobytes()).SerializeToString()
                layer.blobs.add(**shape).MergeFromString(_DATA_TAG + values[1:])
            stream.write(_LAYER_TAG)
            serialize_length_prefixed(layer, stream)
        return stream.getvalue()

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        self.snapshot.save(folder / "net.prototxt")
        (folder / "weights.caffemodel").write_bytes(self.caffemodel())
        np.savez(folder / "inputs.npz", allow_pickle=False, **self.inputs)
        return folder


def _caffe_command(caffe: Path, script: str, *arguments: Path | str) -> list[Path | str]:
    return [caffe / "bin" / "python", Path(__file__).with_name(script), *arguments]


def caffe_blobs(folder: Path) -> Blobs | None:
    """None if Caffe refused the net."""
    if not (folder / "blobs.npz").exists():
        return None
    with np.load(folder / "blobs.npz") as blobs:
        return dict(blobs)


def run_in_caffe(caffe: Path, folders: Sequence[Path], script: str = "caffe_forward.py") -> None:
    """Run one of the `caffe_*` scripts on these folders. `caffe` is an installation with pycaffe."""
    subprocess.run(_caffe_command(caffe, script, *folders), check=True, stderr=subprocess.DEVNULL)


@contextmanager
def caffe_timer(caffe: Path, folder: Path, threads: int) -> Iterator[Callable[[], float]]:
    """Gives a function that has Caffe run the folder's net once, and returns the seconds that it took."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": str(threads), "GLOG_minloglevel": "2"}
    command = _caffe_command(caffe, "caffe_forward.py", "--time", folder)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        requests, answers = process.stdin, process.stdout
        assert requests and answers

        def once() -> float:
            requests.write(b"\n")
            requests.flush()
            return float(answers.readline())

        answers.readline()
        yield once


def opencv_net(case: Case, caffemodel: bytes | None = None) -> Any:
    import cv2

    files = encode(case.snapshot.text), caffemodel or case.caffemodel()
    net = cv2.dnn.readNetFromCaffe(*(np.frombuffer(data, np.uint8) for data in files if data))
    for name, values in case.inputs.items():
        net.setInput(values, name)
    return net


def relative_error(got: HostArray, wanted: HostArray, least: float = 1e-30) -> float:
    """The largest difference, over the largest value or `least`. Infinite if shapes or NaNs differ."""
    finite = np.abs(wanted) < FLT_MAX
    if got.shape != wanted.shape or not np.array_equal(got[~finite], wanted[~finite], equal_nan=True):
        return np.inf
    difference = np.abs(got[finite].astype(float) - wanted[finite]).max(initial=0)
    return float(np.nan_to_num(difference / np.abs(wanted[finite]).max(initial=least), nan=np.inf))
