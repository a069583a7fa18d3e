"""The phase, level and stages that decide which layers are part of the net."""

from msgspec import Struct

from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.state import NetStateRule, Phase


class State(Struct, frozen=True):
    """Caffe's NetState: what each layer's include and exclude rules are compared with."""

    phase: Phase = Phase.TEST
    level: int = 0
    stages: tuple[str, ...] = ()

    def admits(self, layer: LayerParameter) -> bool:
        """Whether the layer is part of the net in this state."""
        if layer.include:
            return any(map(self.meets, layer.include))
        return not any(map(self.meets, layer.exclude))

    def meets(self, rule: NetStateRule) -> bool:
        return rule.phase is Phase.ALL or (  # MyCaffe then looks at neither levels nor stages
            rule.phase in (None, self.phase, Phase.NONE)
            and (rule.min_level is None or self.level >= rule.min_level)
            and (rule.max_level is None or self.level <= rule.max_level)
            and all(stage in self.stages for stage in rule.stage)
            and not any(stage in self.stages for stage in rule.not_stage)
        )
