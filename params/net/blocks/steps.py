"""The net as a graph of steps, which is what blocks are made of."""

from params.net.layer import Layer
from params.net.snapshot import Snapshot


class Steps:
    """A step is a layer with the normalization and activation that directly follow it.

    Steps are numbered in file order, and each table here is by that number.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.heads: list[Layer] = []  # the first layer of each
        self.first: list[int] = []  # the index of that layer
        self.last: list[int] = []
        self.parents: list[set[int]] = []  # the steps whose values it reads
        self.last_reader: list[int] = []
        self.depth: list[int] = []  # the length of the longest path to it
        layers, previous = snapshot.layers, -1
        step_of: dict[int, int] = {}
        reads = [0] * len(layers)
        for sources in snapshot.wiring.sources:
            for source in sources or ():
                if source:
                    reads[source[0]] += 1
        for index, sources in enumerate(snapshot.wiring.sources):
            if sources is None:
                continue
            layer = layers[index]
            if sources == ((previous, 0),) and reads[previous] == 1 and self._continues(layer):
                self.last[-1] = index
            else:
                ignored = layer.traits.shape_only_bottoms
                parents = {step_of[s[0]] for slot, s in enumerate(sources) if s and slot not in ignored}
                self._add(index, layer, parents)
            step_of[index], previous = len(self.heads) - 1, index

    def _continues(self, layer: Layer) -> bool:
        """Whether the only reader of the last step is a part of it."""
        if not self.parents[-1] or layer.traits.gives_probabilities:
            return False
        if layer.parameter.top == layer.parameter.bottom or layer.traits.is_activation:
            return True
        # After a join, a normalization prepares the input of the next unit.
        return layer.traits.normalizes and len(self.parents[-1]) == 1

    def _add(self, index: int, layer: Layer, parents: set[int]) -> None:
        step, depth = len(self.heads), 0
        for parent in parents:
            self.last_reader[parent] = step
            depth = max(depth, self.depth[parent] + 1)
        self.heads.append(layer)
        self.first.append(index)
        self.last.append(index)
        self.parents.append(parents)
        self.last_reader.append(step)
        self.depth.append(depth)

    def __len__(self) -> int:
        return len(self.heads)

    def only_prepares(self, step: int) -> bool:
        """Whether a step is just normalization and activation."""
        traits = self.heads[step].traits
        return traits.is_activation or traits.normalizes

    def has_stride(self, step: int) -> bool:
        """Told from the settings, since sizes may be unknown."""
        parameter = self.heads[step].parameter
        window = parameter.convolution_param or parameter.pooling_param
        if window is None:
            return False
        strides = window.stride if isinstance(window.stride, tuple) else (window.stride,)
        return any(stride and stride > 1 for stride in (*strides, window.stride_h))
