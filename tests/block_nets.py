"""Nets that are made of blocks."""

from collections import Counter
from string import ascii_lowercase


class Builder:
    """Writes layers one by one. With `anonymous`, they are called Convolution1, Convolution2 and so on."""

    def __init__(self, anonymous=False):
        self.text = (
            'layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 4, 16, 16] } } }\n'
        )
        self._anonymous, self._counts = anonymous, Counter()

    def add(self, name, kind, bottoms, settings="", in_place=False):
        self._counts[kind] += 1
        name = f"{kind}{self._counts[kind]}" if self._anonymous else name
        top = bottoms[0] if in_place else name
        wires = "".join(f' bottom: "{bottom}"' for bottom in bottoms)
        self.text += f'layer {{ name: "{name}" type: "{kind}"{wires} top: "{top}" {settings} }}\n'
        return top

    def convolve(self, name, blob, stride=1):
        settings = f"convolution_param {{ num_output: 4 kernel_size: 1 stride: {stride} }}"
        return self.add(
            f"{name}_relu", "ReLU", [self.add(name, "Convolution", [blob], settings)], in_place=True
        )


def resnet(*stages, anonymous=False):
    """`stages` gives the number of residual blocks in each."""
    net = Builder(anonymous)
    blob = net.add("pool", "Pooling", [net.convolve("stem", "data")], "pooling_param { kernel_size: 1 }")
    for stage, count in enumerate(stages, 1):
        for number in range(count):
            name = f"res{stage}{ascii_lowercase[number]}"
            stride = 2 if stage > 1 and number == 0 else 1
            shortcut = net.convolve(f"{name}_skip", blob, stride) if stride > 1 else blob
            branch = net.convolve(f"{name}_two", net.convolve(f"{name}_one", blob, stride))
            blob = net.add(
                f"{name}_relu", "ReLU", [net.add(name, "Eltwise", [shortcut, branch])], in_place=True
            )
    blob = net.add("average", "Pooling", [blob], "pooling_param { pool: AVE global_pooling: true }")
    net.add(
        "prob", "Softmax", [net.add("fc", "InnerProduct", [blob], "inner_product_param { num_output: 3 }")]
    )
    return net.text
