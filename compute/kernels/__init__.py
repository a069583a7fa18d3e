"""Compiled kernels: pooling and LRN for both devices, and convolutions and dense layers for the CPU."""
