"""Rewriting a net together with its trained weights, and making sure that the numbers stay the same."""

from compute.porting.carrying import carry_weights
from compute.porting.verifying import Model, rewrite_model

__all__ = ["Model", "carry_weights", "rewrite_model"]
