"""Exporting a net to ONNX, and proving that the export computes the same.

    exporting     the whole job, from a net and its weights to a file; `options` are its choices
    building      turns a net into a `graph`, using
      layers/       for each type's exporter, which is given a `context`
      preparation   for the image preparation, in the metadata or in the graph
    batching      leaves the batch size open
    proof         runs the graph in onnxruntime (`runtime`) beside our own forward pass
    naming        names the nodes and values after layers and blobs
    encoding      writes the graph as an ONNX model

`api` is the form for scripts. It, `options` and `report` can be imported without loading onnx.
"""
