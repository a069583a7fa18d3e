"""Checking a plain Caffe net loads nothing that only MyCaffe or unusual text needs."""

import subprocess
import sys

from tests.shared import ROOT

PROGRAM = '''
import re, sys
from params.net.snapshot import Snapshot
from params.syntax import parser

compiled, compile = [], re.compile
re.compile = lambda pattern, *flags: compiled.append(pattern) or compile(pattern, *flags)
net = Snapshot.parse("""name: "n"  # a comment
layer { name: "data" type: "Input" top: "data" input_param { shape: { dim: 1 dim: 3 } } }
layer { name: 'relu' type: "ReLU" bottom: "data" top: "data" relu_param {negative_slope:-1e-2} }
""")
assert not net.problems
assert parser._TOKEN not in compiled
print(*sys.modules)
'''


def test_a_plain_caffe_net_needs_neither_mycaffes_classes_nor_the_full_token_pattern():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=ROOT, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    package = "params.schema.declarations.mycaffe."
    loaded = {name.removeprefix(package) for name in done.stdout.split() if name.startswith(package)}
    assert loaded == {"blocks", "shape"}  # the forks have Transpose too
