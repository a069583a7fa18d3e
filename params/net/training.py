"""Whether a net trains, and which of its layers get gradients."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count

from params.net.analysis import Analysis
from params.net.roles import Role, Start
from params.schema.declarations.net import NetParameter
from params.schema.declarations.state import Phase

_BACKBONE_LAYERS = 5  # AlexNet's convolutions are the fewest that nets are fine-tuned from


class Training:
    """A net in one state with the roles of its layers, and the paths that gradients take through it."""

    def __init__(self, analysis: Analysis, roles: Sequence[Role]) -> None:
        """`roles` are those that `roles_of` gives for this analysis."""
        self.analysis = analysis
        self.layers = analysis.layers
        self.wiring = analysis.wiring
        self.roles = roles
        net = analysis.contents.top_level
        self.forces_backward = isinstance(net, NetParameter) and net.force_backward
        self._own_phase = net.state.phase if isinstance(net, NetParameter) and net.state else None

    def any_role(self, test: Callable[[Role], object]) -> bool:
        """Whether the role of some layer passes a test. Like layers are tested only once."""
        return any(test(self.roles[index]) for index in self.analysis.examples)

    def layers_where(self, test: Callable[[Role], object]) -> list[int]:
        """The layers whose role passes a test, in file order."""
        passing = {id(role) for index in self.analysis.examples if test(role := self.roles[index])}
        if not passing:
            return []
        return list(compress(count(), map(passing.__contains__, map(id, self.roles))))

    @cached_property
    def has_phases(self) -> bool:
        parameters = (self.layers[index].parameter for index in self.analysis.layer_index.with_rules)
        return any(rule.phase is not None for each in parameters for rule in (*each.include, *each.exclude))

    @cached_property
    def losses(self) -> list[int]:
        return self.layers_where(lambda role: role.is_loss)

    @cached_property
    def trains(self) -> bool:
        """Whether a solver can train this net. One without phases is the same whichever phase is chosen."""
        if self.wiring.missing:
            return False
        if self.has_phases:
            return self.analysis.state.phase is Phase.TRAIN and bool(self.losses)
        return bool(self.losses) and self._own_phase is not Phase.TEST

    @cached_property
    def only_infers(self) -> bool:
        """Whether this is a net for testing or deploying. A layer of unknown type could be a loss."""
        if self.has_phases:
            return self.analysis.state.phase is not Phase.TRAIN
        if self.forces_backward or self.losses:
            return self._own_phase is Phase.TEST
        fed_by_caller = any(layer.traits.is_input for layer in self.layers[:1])
        return fed_by_caller or not self.any_role(lambda role: not role.is_known)

    @cached_property
    def expects_weights(self) -> bool:
        """Whether it has a backbone without fillers, and signs that it is for fine-tuning or for testing."""
        projections = [role for role in self.roles if role.is_projection]
        unfilled = sum(role.weights is Start.ZERO for role in projections)
        return unfilled >= _BACKBONE_LAYERS and (
            unfilled < len(projections)
            or not all(role.weights_learn for role in projections)
            or self.any_role(lambda role: role.use_global_stats or (role.is_metric and not self.has_phases))
        )

    def gradient_sources(self, index: int) -> Iterator[tuple[int, int]]:
        """The layers that one hands its gradient to, each after the slot of the bottom."""
        blocked = self.roles[index].blocked_bottoms
        for slot, port in enumerate(self.wiring.sources[index] or ()):
            if port and slot not in blocked:
                yield slot, port[0]

    @cached_property
    def under_loss(self) -> set[int]:
        """The layers that a gradient comes to."""
        if self.forces_backward:
            return set(self.wiring.active)
        reached = set(self.losses if self.trains else ())
        roles, sources = self.roles, self.wiring.sources
        for index in range(max(reached, default=-1), -1, -1):
            if index not in reached:
                continue
            if roles[index].blocked_bottoms:
                reached.update(source for _, source in self.gradient_sources(index))
            else:  # the usual layer, for which this is several times quicker
                for port in sources[index] or ():
                    if port:
                        reached.add(port[0])
        return reached

    @cached_property
    def passing_gradients(self) -> set[int]:
        """The layers whose gradient is used, because something above them learns."""
        if self.forces_backward:
            return self.under_loss
        passing: set[int] = set()
        for index in sorted(self.under_loss):
            if any(i in passing or self.roles[i].learns for _, i in self.gradient_sources(index)):
                passing.add(index)
        return passing
