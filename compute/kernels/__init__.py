"""Compiled kernels: pooling and LRN for both devices; convolutions, dense layers and softmax for the CPU."""
