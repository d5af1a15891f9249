"""What a model will cost on a node, without compiling it."""

import math
from functools import partial

from ..common.errors import InputError
from ..models.budget import Budget, Cost, CostFunction
from ..models.model import Model
from .plan import make_plan
from .targets import Target, find_target


def cost_function(target: Target | str) -> CostFunction:
    return partial(_cost, find_target(target))


def node_budget(
    target: Target | str | None,
    *,
    flash: float | None = None,
    ram: float | None = None,
    clock: float | None = None,
    load: float = 0.8,
) -> Budget:
    """Limits in bytes and Hz. The clock is by default that of a usual chip with this core."""
    if target is None:
        if (flash, ram, clock) == (None, None, None):
            return Budget()
        target = "cortex-m4f"
    core = find_target(target)
    limits = (math.inf if limit is None else limit for limit in (flash, ram))
    return Budget(cost_function(core), *limits, core.clock_hz if clock is None else clock, load)


def _cost(target: Target, model: Model) -> Cost:
    try:
        plan = make_plan(model, target, weight_bits=16)
    except InputError:
        return Cost()
    return Cost(6000 + sum(table.values.nbytes for table in plan.tables), 1000, 1)
