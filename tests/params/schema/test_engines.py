"""Which layers MyCaffe hands to cuDNN, and what becomes of settings that cuDNN refuses."""

import pytest

from params.net.snapshot import Snapshot
from params.schema.declarations.index import all_classes
from params.schema.dialect import Dialect
from tests.params.rewrites.porting_support import INPUT, layer

CLASSES = {cls.__name__.removesuffix("Parameter"): cls for cls in all_classes()}
ALWAYS, NEVER, ON_REQUEST = {"DEFAULT", "CUDNN"}, set(), {"CUDNN"}


@pytest.mark.parametrize(
    ("name", "settings", "engines"),
    [
        *((name, "", ALWAYS) for name in ("BatchNorm", "Convolution", "ELU", "LRN", "Pooling", "ReLU")),
        *((name, "", ALWAYS) for name in ("Sigmoid", "Softmax", "Swish", "TanH")),
        *((name, "", NEVER) for name in ("Clip", "Mish", "Serf")),
        *((name, "", ON_REQUEST) for name in ("Dropout", "Recurrent")),
        ("ELU", "alpha: 2", NEVER),
        ("ReLU", "negative_slope: 0.1", NEVER),
        ("Pooling", "pool: STOCHASTIC", NEVER),
        ("LRN", "norm_region: WITHIN_CHANNEL", NEVER),
        ("LRN", "local_size: 17 k: 0 beta: 0", ALWAYS),
    ],
)
def test_the_engines_under_which_mycaffe_uses_cudnn(name, settings, engines):
    for engine in ("DEFAULT", "CAFFE", "CUDNN"):
        parameter = CLASSES[name].parse(f"{settings} engine: {engine}", Dialect.MYCAFFE)
        assert parameter.use_cudnn(Dialect.MYCAFFE) == (engine in engines)
        assert bool(parameter.use_caffe_reason(Dialect.MYCAFFE)) == (engine not in engines)


def test_z_score_never_uses_cudnn():
    assert not CLASSES["ZScore"]().use_cudnn(Dialect.MYCAFFE)


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ("local_size: 17", ["cudnn-limit"]),
        ("k: 0", ["cudnn-limit"]),
        ("local_size: 17 engine: CAFFE", []),
        ("local_size: 17 engine: CUDNN norm_region: WITHIN_CHANNEL", []),
    ],
)
def test_a_limit_of_cudnn_is_a_problem_only_where_cudnn_runs(settings, codes):
    net = Snapshot.parse(
        INPUT + layer("n", "LRN", "data", more=f"lrn_param {{ {settings} }}"), Dialect.MYCAFFE
    )
    assert [problem.code for problem in net.problems] == codes
