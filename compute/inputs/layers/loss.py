"""Test inputs for losses."""

from math import isqrt, prod

import numpy as np
from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.loss import InfogainLossParameter
from params.schema.declarations.mycaffe.loss import NLLLossParameter


@valid_values("SoftmaxWithLoss", "SoftmaxCrossEntropy2Loss", bottom=1)
def softmax_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(SoftmaxParameter).axis])


@valid_values("InfogainLoss", bottom=1)
def infogain_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(InfogainLossParameter).axis])


@valid_values("InfogainLoss", bottom=2)
def identity_matrix(bottom: BottomContext) -> ArrayLike:
    return np.resize(np.eye(isqrt(prod(bottom.shape))), bottom.shape)


@valid_values("HingeLoss", "MultinomialLogisticLoss", bottom=1)
def flat_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(prod(bottom.bottom_shapes[0][1:]))


@valid_values("MultinomialLogisticLoss", bottom=0, default_shape=lambda first: first)
def probabilities(bottom: BottomContext) -> ArrayLike:
    return bottom.random.dirichlet(np.ones(prod(bottom.shape[1:])), bottom.shape[0])


@valid_values("ContrastiveLoss", bottom=2)
@valid_values("SigmoidCrossEntropyLoss", bottom=1, default_shape=lambda first: first)
def zeros_and_ones(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(2)


@valid_values("NLLLoss", bottom=1)
def likelihood_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(NLLLossParameter).axis])
