"""Running an optimiser over a batch of problems until each one stops improving."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..stages.classifiers import Array
from .optimisers import Optimiser

# Single steps are uneven, so the fall in loss is averaged over this many.
WINDOW = 5


@dataclass(frozen=True, eq=False)
class History:
    """Mean loss, without the weight penalty, at the start and after each iteration."""

    training: Array
    validation: Array  # empty if no record was held out
    stopped: int  # the iteration whose weights were kept

    @property
    def iterations(self) -> int:
        return len(self.training) - 1


def descend(
    optimiser: Optimiser, observe: Callable[[Optimiser], Array], tolerance: float, max_iter: int
) -> tuple[Array, list[Array]]:
    """Each problem's last point, and what `observe` gave for it at each iteration.

    A problem stops once an iteration lowers its value, on average, by less than `tolerance` of that value.
    """
    points = optimiser.point.copy()
    seen = [[row] for row in observe(optimiser)]
    recent = np.full((WINDOW, len(points)), np.inf)
    for iteration in range(1, max_iter + 1):
        problems = optimiser.problems
        recent[iteration % WINDOW, problems] = optimiser.value
        optimiser.step()
        points[problems] = optimiser.point
        for problem, row in zip(problems, observe(optimiser), strict=True):
            seen[problem].append(row)
        fall = (recent[(iteration + 1) % WINDOW, problems] - optimiser.value) / WINDOW
        # The constant ends the descent of a loss that heads for zero, as on separable classes without decay.
        falling = fall > tolerance * (optimiser.value + 1e-3)
        if not falling.any():
            break
        if not falling.all():
            optimiser.keep(falling)
    return points, [np.array(rows) for rows in seen]
