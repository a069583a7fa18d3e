"""Small nets for tests, and real Caffe's results."""

import numpy as np

from compute.job import Job
from compute.runner import Runner
from compute.weights import StoredBlob, Weights
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from params.syntax.edits import TextEdit
from tests.shared import DATA

CASES = sorted(path for path in (DATA / "forward").iterdir() if path.is_dir())


def assert_close(got, wanted, name=""):
    assert np.shape(got) == np.shape(wanted), name
    np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, equal_nan=True, err_msg=name)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def layer(kind, name, bottoms, settings="", tops=None):
    ports = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in (tops or name).split()]
    return f'layer {{ name: "{name}" type: "{kind}" {" ".join(ports)} {settings} }}\n'


def input_layer(name, *shape):
    return layer("Input", name, "", f"input_param {{ shape {{ {' '.join(f'dim: {n}' for n in shape)} }} }}")


def replaced(snapshot, old, new):
    """The snapshot after an edit of the first place that holds `old`."""
    at = snapshot.text.index(old)
    return snapshot.edited([TextEdit(at, at + len(old), new)])


def stored(**layers):
    return Weights({name: tuple(StoredBlob(np.float32(b)) for b in blobs) for name, blobs in layers.items()})


def run_one(
    device, kind, settings, *bottoms, tops=1, weights=None, dialect=None, phase=Phase.TEST, **options
):
    """The result of a net of one layer, which is named it."""
    inputs = {f"in{slot}": np.float32(bottom) for slot, bottom in enumerate(bottoms)}
    text = "".join(input_layer(name, *values.shape) for name, values in inputs.items())
    text += layer(kind, "it", " ".join(inputs), settings, " ".join(f"out{slot}" for slot in range(tops)))
    snapshot = Snapshot.parse(text, dialect, State(phase))
    job = Job(snapshot, inputs, stored(it=weights) if weights else None, **options)
    return Runner(device).run_to(job, len(bottoms))


def top_of(device, *arguments, **options):
    return device.to_host(run_one(device, *arguments, **options).tops[0])


def blobs_of(device, job):
    results = Runner(device).run_each(job)
    return {
        name: device.to_host(top)
        for result in results
        for name, top in zip(result.layer.tops, result.tops, strict=True)
        if top is not None
    }
