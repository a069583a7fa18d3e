"""Comparisons of Netwright with real Caffe, OpenCV and onnxruntime. docs/accuracy.md has their results.

Each `compare_*` module is a command. The `caffe_*` files run under Caffe's own Python. The tests and
benchmarks borrow `random_nets` and `peers`.
"""
