"""A target's limits, in the form that training takes."""

import math

from ..models.budget import Budget


def node_budget(
    target: str | None = None,
    *,
    flash: float | None = None,
    ram: float | None = None,
    clock: float | None = None,
    load: float = 0.8,
) -> Budget:
    return Budget(flash=flash or math.inf, ram=ram or math.inf, clock=clock or math.inf, load=load)
