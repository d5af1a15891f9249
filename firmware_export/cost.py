"""What a model will cost on a node, without compiling it.

Tables and state are counted exactly. Code, stack and cycles are sums of `cost_terms`, whose weights are
fitted to images from both compilers by benchmarks/node_cost.py, with a margin that makes them upper bounds.
"""

import math
import tomllib
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..common.errors import InputError
from ..models.budget import Budget, Cost, CostFunction
from ..models.model import Model
from .cost_terms import Terms, code_terms, data_bytes, stack_arrays, state_bytes, work_terms
from .plan import Plan, make_plan
from .targets import Target, find_target

WEIGHTS_FILE = Path(__file__).with_name("cost_weights.toml")


def cost_function(target: Target | str) -> CostFunction:
    """Flash, RAM and cycles of a default export, as `verify` measures them. Infinite if it cannot export."""
    return partial(_cost, find_target(target))


def node_budget(
    target: Target | str | None,
    *,
    flash: float | None = None,
    ram: float | None = None,
    clock: float | None = None,
    load: float = 0.8,
) -> Budget:
    """Limits in bytes and Hz. The clock is by default that of a usual chip, and the core a Cortex-M4F."""
    if target is None and (flash, ram, clock) == (None, None, None):
        return Budget(cost_function("cortex-m4f"))
    core = find_target(target or "cortex-m4f")
    flash, ram = (math.inf if limit is None else limit for limit in (flash, ram))
    return Budget(cost_function(core), flash, ram, core.clock_hz if clock is None else clock, load)


def plan_cost(plan: Plan) -> Cost:
    # Nothing is measured on the host, so it is reckoned as the core that it is most like.
    weights = _weights()["cortex-m4f" if plan.target.architecture == "native" else plan.target.name]
    code = _weighted(code_terms(plan), weights["code"])
    transform, judging = weights["stack"]["samples" if plan.front else "features"]
    return Cost(
        flash=math.ceil(data_bytes(plan) + code + weights["code_margin"] * math.sqrt(code)),
        ram=state_bytes(plan) + max(transform, judging + stack_arrays(plan)),
        cycles=math.ceil(
            _weighted(work_terms(plan), weights["work"]) * weights["work_margin"] * plan.target.cpi
        ),
    )


def _cost(target: Target, model: Model) -> Cost:
    try:
        return plan_cost(make_plan(model, target))
    except InputError:
        return Cost()


def _weighted(terms: Terms, weights: dict[str, float]) -> float:
    return sum(weights.get(name, 0) * count for name, count in terms.items())


@cache
def _weights() -> dict[str, Any]:
    return tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
