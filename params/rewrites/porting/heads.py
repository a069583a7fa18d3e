"""Which layers of a training net make its predictions, and which only serve to train and evaluate it."""

from collections.abc import Iterable

from msgspec.structs import replace

from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.state import State
from params.net.wiring import Port, find_ancestors
from params.schema.declarations.state import Phase
from params.syntax.patch import EditError

_DEPLOY_STAGE = "deploy"


def inference_state(snapshot: Snapshot) -> State:
    """The state to deploy: TEST, or RUN if a MyCaffe net has rules for it, in any stage named deploy."""
    rules = [rule for layer in snapshot.layers for rule in layer.parameter.include + layer.parameter.exclude]
    state = snapshot.analysis.state
    named = {stage for rule in rules for stage in rule.stage + rule.not_stage}
    default_stages = (_DEPLOY_STAGE,) if _DEPLOY_STAGE in named else ()
    return State(
        Phase.RUN if any(rule.phase is Phase.RUN for rule in rules) else Phase.TEST,
        state.level,
        state.stages or default_stages,
    )


def bottoms_when_run(layer: Layer) -> tuple[str, ...]:
    limits = (limit.count for limit in layer.parameter.max_bottom_count if limit.phase is Phase.RUN)
    return layer.bottoms[: next(limits, 1 if layer.traits.label_bottom_only_in_training else None)]


class Heads:
    """Splits a training net into what an inference net keeps and what it drops.

    All attributes hold indices into `layers`, or ports. Unlike in `Wiring`, a bottom's source can be a
    layer of another phase, since a data layer or a loss that only TRAIN has still describes the net.
    """

    def __init__(self, layers: list[Layer], state: State) -> None:
        self.layers = layers
        self.state = state
        self.active = {i for i, layer in enumerate(layers) if state.admits(layer.parameter)}
        self.sources: list[list[Port | None]] = []
        self._wire()
        self._depth = self._depths()
        # What only arranges training data into pairs or triplets gives way to an Input, as in MyCaffe.
        self._test_only -= {i for i in self._test_only if self.arranges_training_data(i)}
        self.losses = [i for i in range(len(layers)) if self._is_loss(i) and self._evaluates_this_net(i)]
        metrics = [i for i in range(len(layers)) if self._is_metric(i) and self._evaluates_this_net(i)]
        self._evaluators = {*self.losses, *metrics}
        self._read = {port[0] for i in self.active | self._evaluators for port in self.sources[i] if port}
        self.labels = self._find_labels()
        self._needs_labels = self._find_layers_needing_labels()
        self.auxiliary = self._find_auxiliary()
        self.kept = self._ancestors(self._outputs())
        self.activations = self._find_activations()

    def predictions(self, index: int) -> list[Port]:
        """The bottoms that a loss or a metric evaluates."""
        ports = self.sources[index]
        if len(ports) == 2 and self._is_learned(ports[1]) and not self._is_learned(ports[0]):
            ports = ports[::-1]  # a symmetric loss can take its target first
        return [port for port in ports[: self.layers[index].traits.prediction_bottoms] if port]

    def _wire(self) -> None:
        testing = replace(self.state, phase=Phase.TEST)
        best: dict[str, tuple[int, Port]] = {}
        self._test_only: set[int] = set()  # TEST layers outside RUN, used where RUN has no writer
        for index, layer in enumerate(self.layers):
            self.sources.append([best[blob][1] if blob in best else None for blob in bottoms_when_run(layer)])
            if index not in self.active and testing.admits(layer.parameter):
                self._test_only.add(index)
            rank = self._writer_rank(index)
            for slot, blob in enumerate(layer.tops):
                if rank >= best.get(blob, (0,))[0] and (rank > 1 or blob not in layer.bottoms):
                    best[blob] = rank, (index, slot)

    def arranges_training_data(self, index: int) -> bool:
        """Whether RUN excludes a layer that lies between the data and the first learned layer."""
        excluded = any(rule.phase is Phase.RUN for rule in self.layers[index].parameter.exclude)
        return excluded and bool(self.sources[index]) and not self._is_learned((index, 0))

    def _writer_rank(self, index: int) -> int:
        """Where several layers write one blob, the one of the highest rank is taken as its source."""
        if index in self.active:
            return 3
        if index in self._test_only:
            return 2
        return 1 if _could_test(self.layers[index]) else 0

    def computes(self, index: int) -> bool:
        """Whether the layer can be part of the inference net as it is."""
        return index in self.active or index in self._test_only

    def _depths(self) -> list[tuple[int, int]]:
        """The longest path to each layer, in learned layers and then in all."""
        depths: list[tuple[int, int]] = []
        for layer, ports in zip(self.layers, self.sources, strict=True):
            learned, length = max((depths[port[0]] for port in ports if port), default=(0, 0))
            depths.append((learned + layer.traits.is_projection, length + 1))
        return depths

    def _is_learned(self, port: Port | None) -> bool:
        return port is not None and self._depth[port[0]][0] > 0

    def _is_loss(self, index: int) -> bool:
        layer = self.layers[index]
        if layer.type and not layer.type.runs_user_code:
            return layer.type.is_loss
        return any(layer.parameter.loss_weight) or "loss" in _custom_name(layer)

    def _is_metric(self, index: int) -> bool:
        layer = self.layers[index]
        if layer.type and not layer.type.runs_user_code:
            return layer.type.is_metric
        return "accuracy" in _custom_name(layer)

    def _evaluates_this_net(self, index: int) -> bool:
        """Whether a loss or a metric is active, or reads predictions from a layer that is."""
        return index in self.active or any(port[0] in self.active for port in self.predictions(index))

    def _ancestors(self, indices: Iterable[int]) -> set[int]:
        return find_ancestors(indices, self._parents)

    def _parents(self, index: int) -> list[int]:
        return [port[0] for port in self.sources[index] if port] if self.computes(index) else []

    def _data_tops_behind(self, ports: list[Port]) -> set[Port]:
        """The tops of layers without bottoms from which these ports are computed."""
        above = self._ancestors(port[0] for port in ports)
        read = {*ports, *(port for index in above for port in self.sources[index] if port)}
        return {port for port in read if not self.layers[port[0]].bottoms}

    def _find_labels(self) -> set[Port]:
        """The data tops that are only compared with predictions, and take no part in computing them."""
        predicted = [port for index in self._evaluators for port in self.predictions(index)]
        predicted += [
            (i, 0) for i in self.active if self.layers[i].bottoms and self.layers[i].traits.is_projection
        ]
        comparing = self._evaluators | {
            index
            for index in self.active
            if any(self.layers[index].parameter.loss_weight) or self.layers[index].traits.records_bottoms
        }
        compared = [port for index in comparing for port in self.sources[index] if port]
        # A loader's later tops are labels even where nothing is left to compare them with.
        loaded = {
            (index, slot)
            for index, layer in enumerate(self.layers)
            if layer.traits.has_label_tops
            for slot in range(1, len(layer.tops))
        }
        if not predicted:
            return loaded
        return (self._data_tops_behind(compared) | loaded) - self._data_tops_behind(predicted)

    def _find_layers_needing_labels(self) -> set[int]:
        """The losses and metrics, and every layer that is computed from them or from labels."""
        found = set(self._evaluators)
        for index, ports in enumerate(self.sources):
            if not self.layers[index].traits.discards_bottoms and any(
                port and (port in self.labels or port[0] in found) for port in ports
            ):
                found.add(index)
        return found

    def _find_auxiliary(self) -> list[int]:
        """The losses for which a deeper one has the same type and label, unless only theirs is tested."""
        groups: dict[object, list[tuple[tuple[int, int], int, bool]]] = {}
        tested = {port for index in self._evaluators & self.active for port in self.predictions(index)}
        for index in self.losses:
            ports = self.predictions(index)
            targets = tuple(self._before_splits(port) for port in self.sources[index] if port not in ports)
            if ports and targets:
                head = max(self._depth[port[0]] for port in ports), index, not tested.isdisjoint(ports)
                groups.setdefault((self.layers[index].type_name, targets), []).append(head)
        found = []
        for group in groups.values():
            deepest = max(group)[0]
            deepest_tested = max((depth for depth, _, is_tested in group if is_tested), default=deepest)
            found += [
                i for depth, i, is_tested in group if depth < (deepest_tested if is_tested else deepest)
            ]
        return sorted(found)

    def _before_splits(self, port: Port | None) -> Port | None:
        while port and self.layers[port[0]].traits.copies_bottom and self.sources[port[0]]:
            port = self.sources[port[0]][0]
        return port

    def _only_auxiliary(self) -> set[int]:
        """The layers of auxiliary heads, with what merely post-processes their scores."""
        auxiliary = set(self.auxiliary)
        main = self._ancestors(p[0] for i in self.losses if i not in auxiliary for p in self.predictions(i))
        found = self._ancestors(port[0] for i in auxiliary for port in self.predictions(i)) - main
        for index, ports in enumerate(self.sources if found else ()):
            parents = [port[0] for port in ports if port and port not in self.labels]
            if (
                parents
                and not self.layers[index].traits.is_projection
                and all(parent in found for parent in parents)
            ):
                found.add(index)
        return found

    def _outputs(self) -> set[int]:
        unwanted = self._needs_labels | self._only_auxiliary()
        outputs = {
            source
            for index in self._evaluators
            for source, _ in self.predictions(index)
            if index in self.active or source in self.active
        }
        for index in self.active - self._evaluators:
            layer, ports = self.layers[index], self.sources[index]
            weighted = any(layer.parameter.loss_weight)
            is_sink = layer.traits.discards_bottoms or layer.traits.records_bottoms
            if index in self._needs_labels or is_sink or weighted:
                outputs.update(port[0] for port in ports if port and self._is_learned(port))
                if weighted and layer.traits.is_projection:
                    outputs.add(index)
            elif index not in self._read and layer.bottoms:
                outputs.add(index)
        if not (outputs := {index for index in outputs - unwanted if self.layers[index].bottoms}):
            raise EditError("No layer makes a prediction in this phase and with these stages.")
        return outputs

    def _find_activations(self) -> dict[int, str]:
        """By loss, the type of activation that replaces it. Those that the net already has are left out."""
        present = {
            (self.layers[i].type_name, class_axis(self.layers[i]), *self.sources[i][:1]) for i in self.kept
        }
        activations, auxiliary = {}, set(self.auxiliary)
        for index in sorted(self.losses, key=lambda index: index not in self.active):
            kind, ports = self.layers[index].traits.deploys_as, self.predictions(index)
            if kind and ports and ports[0][0] in self.kept and index not in auxiliary:
                wanted = kind, class_axis(self.layers[index]), ports[0]
                if wanted not in present and ports[0] == self.sources[index][0]:
                    activations[index] = kind
                present.add(wanted)
        return activations


def class_axis(layer: Layer) -> int:
    """The axis along which a loss or a softmax has its classes."""
    settings = getattr(layer.parameter, layer.traits.class_axis_block)
    return int(settings.axis) if settings else 1


def _could_test(layer: Layer) -> bool:
    """Whether some stage or level would bring the layer into TEST."""
    return any(rule.phase is not Phase.TRAIN for rule in layer.parameter.include)


def _custom_name(layer: Layer) -> str:
    """A Python layer's class or an unknown type's name, in lower case: the only hint of what it does."""
    python = layer.parameter.python_param
    return (python.layer if python else layer.type_name).lower()
