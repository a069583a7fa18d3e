"""Rows that have left the grid keep no snapshot alive until the next collection of garbage."""

import gc
import weakref

from PySide6.QtCore import QEvent
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication
from shiboken6 import getAllValidWrappers

NET = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: 1 dim: 3 dim: 8 dim: 8 } } }
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
        convolution_param { num_output: 2 kernel_size: 3 } }
layer { name: "relu" type: "ReLU" bottom: "conv" top: "relu" }
"""


def test_removed_rows_are_freed_without_the_collector(user):
    user.open(NET)
    user.select_layer("conv")
    block = weakref.ref(user.row("convolution_param", "num_output").parent)
    gc.disable()
    try:
        user.select_layer("relu")
        user.select_layer("data")
        assert block() is None
    finally:
        gc.enable()


def test_describing_rows_leaves_no_documents_behind(user):
    def documents_after_selecting():
        for name in ("conv", "relu", "data"):
            user.select_layer(name)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return sum(isinstance(wrapper, QTextDocument) for wrapper in getAllValidWrappers())

    user.open(NET)
    assert documents_after_selecting() >= documents_after_selecting()
