"""The kinds of cost by which layers can be ranked or coloured."""

from enum import Enum

from params.net.costs import format_bytes, format_count


class Measure(Enum):
    """The value is the attribute of `Costs`."""

    PARAMETERS = "parameters"
    MULTIPLY_ADDS = "multiply_adds"
    MEMORY = "memory"

    @property
    def title(self) -> str:
        return self.value.replace("_", "-").capitalize()

    def format(self, amount: int) -> str:
        return format_bytes(amount) if self is Measure.MEMORY else format_count(amount)
