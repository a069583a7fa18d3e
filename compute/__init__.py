"""Running nets, and making the preview's content. Needs no Qt.

How a run flows:

    inputs/       arrays, images and test patterns become input tensors
    weights/      a .caffemodel, or fillers, give the learned blobs
    job           a Job is a net with those inputs and weights
    runner        a Runner runs it, and gives a LayerResult for each layer, using
      engine/       to find the layers that are needed, plan their run, and cache their tops
      layers/       for each type's forward function
      fusion        for the types that can be joined into one pass
      kernels/      for compiled convolutions, dense layers, softmax, pooling and LRN
      device        for the CPU or the GPU

What is built on a run:

    forward_pass  one pass from files to blobs on the host
    results/      class names, reports and comparisons
    preview/      one layer's result as cards to draw
"""
