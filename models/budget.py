"""What a model costs on a node, and what it may cost."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .model import Model


@dataclass(frozen=True)
class Cost:
    flash: float = math.inf  # bytes
    ram: float = math.inf  # bytes, with the stack and the input buffer
    cycles: float = math.inf  # for one record

    def share_of(self, limit: "Cost") -> float:
        """The largest fraction that it takes of any limit: it fits if this is at most 1."""
        return max(self.flash / limit.flash, self.ram / limit.ram, self.cycles / limit.cycles)


CostFunction = Callable[[Model], Cost]
