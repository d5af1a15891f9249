"""What a model costs on a node, and what it may cost."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass

import numpy as np

from ..common.errors import InputError
from .model import Model
from .stages.inputs import Inputs


@dataclass(frozen=True)
class Cost:
    flash: float = math.inf  # bytes
    ram: float = math.inf  # bytes, with the stack and the input buffer
    cycles: float = math.inf  # for one record

    @property
    def size(self) -> float:
        return self.flash + self.ram

    def share_of(self, limit: "Cost") -> float:
        """The largest fraction that it takes of any limit: it fits if this is at most 1."""
        return max(self.flash / limit.flash, self.ram / limit.ram, self.cycles / limit.cycles)


CostFunction = Callable[[Model], Cost]


def stored_numbers(model: Model) -> Cost:
    """A cost for when no target is named: two bytes for each number in the model's tables."""

    def count(part: object) -> int:
        if is_dataclass(part):
            return sum(count(getattr(part, field.name)) for field in fields(part))
        return (
            sum(map(count, part))
            if isinstance(part, tuple)
            else part.size
            if isinstance(part, np.ndarray)
            else 0
        )

    return Cost(2 * count((model.bands, model.projection, model.classifier, model.gate)), 0, 0)


@dataclass(frozen=True)
class Budget:
    """Limits for one target. With a `clock`, a record may take at most `load` of the time that it lasts."""

    cost: CostFunction = stored_numbers
    flash: float = math.inf
    ram: float = math.inf
    clock: float = math.inf  # Hz
    load: float = 0.8

    @property
    def binding(self) -> bool:
        return min(self.flash, self.ram, self.clock) < math.inf

    def limit(self, inputs: Inputs) -> Cost:
        seconds = inputs.length / inputs.rate if inputs.kind == "time" else math.inf
        return Cost(self.flash, self.ram, self.load * self.clock * seconds)

    def refusal(self, smallest: Cost, inputs: Inputs) -> InputError:
        # The final fit sees more records than the trials, so it may come out a little larger.
        flash, ram = (math.ceil(1.05 * size / 256) / 4 for size in (smallest.flash, smallest.ram))
        needs = f"--flash {flash:g}k --ram {ram:g}k"
        if (share := 1.05 * smallest.cycles / self.limit(inputs).cycles) > 1:
            needs += f" --clock {math.ceil(share * self.clock / 1e5) / 10:g}M"
        return InputError(f"no model fits this budget. The smallest that works is {needs}.")
