"""Make weights files with real Caffe. This file runs under Caffe's own Python 3.6.

    caffe_weights.py FOLDER...

Each folder holds a net.prototxt, and gets a weights.caffemodel of random values, unless Caffe aborts on the
net. For a V0 or V1 net the file is in that format, with blobs of four axes, as Caffe once wrote them.
"""

import os
import sys
from pathlib import Path

import caffe
import numpy
from caffe.proto import caffe_pb2
from google.protobuf import text_format


def randomize(net: caffe.Net) -> None:
    random = numpy.random.RandomState(0)
    for layer in net.layers:
        for blob in layer.blobs:
            blob.data[...] = random.normal(0, 0.5, blob.data.shape)
        if layer.type == "BatchNorm":
            layer.blobs[1].data[...] = numpy.abs(layer.blobs[1].data) + 0.1
            layer.blobs[2].data[...] = random.choice([0, 1, 1, 3.5, 999.98])


def in_old_format(definition: caffe_pb2.NetParameter, net: caffe.Net) -> bytes:
    for outer in definition.layers:
        layer = outer.layer if outer.HasField("layer") else outer
        for blob in net.params.get(layer.name, ()):
            stored = layer.blobs.add(data=blob.data.flat)
            if blob.data.ndim > 4:
                stored.shape.dim.extend(blob.data.shape)
            else:
                stored.num, stored.channels, stored.height, stored.width = ((1,) * 4 + blob.data.shape)[-4:]
    return definition.SerializeToString()


def write_weights(folder: Path) -> None:
    text, output = folder / "net.prototxt", folder / "weights.caffemodel"
    net = caffe.Net(str(text), caffe.TEST)
    randomize(net)
    definition = text_format.Merge(text.read_text(), caffe_pb2.NetParameter())
    if definition.layers:
        output.write_bytes(in_old_format(definition, net))
    else:
        net.save(str(output))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        if os.fork() == 0:  # Caffe aborts the process on a net that it dislikes
            try:
                write_weights(Path(argument))
            finally:
                os._exit(0)
        os.wait()
