"""Test inputs for normalisation layers."""

from math import sqrt

import numpy as np

from compute.inputs.hooks import Range, input_range
from params.net.layer import Layer
from params.schema.declarations.lrn import LRNParameter


@input_range("LRN")
def lrn_range(layer: Layer) -> Range:
    lrn = layer.settings(LRNParameter)
    # The sum of squares must be comparable to k. That takes 255 with AlexNet's alpha, and 2.55 with Caffe's.
    ratio = lrn.k / lrn.alpha if lrn.alpha > 0 and lrn.k > 0 else 1e4
    return 0, 255 * 10.0 ** round(np.log10(sqrt(min(max(ratio, 1e-8), 1e16))) - 2)
