"""The correction for a slow condition, as tables at its knots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...models.stages.compensation import Compensation
from ..c_text import Table, table
from ..fixed_point import multiplier
from .features import fixed_features

Array = NDArray[Any]

_MOST_STRETCH = 0.24


@dataclass(frozen=True)
class Correction:
    """Conditions are integers: the value times 2^bits."""

    name: str
    bits: int
    low: int
    high: int
    first_knot: int
    last_knot: int
    knots: int
    to_position: tuple[int, int]  # from a distance past the first knot to knots, Q16
    tables: list[Table]


def plan_correction(stage: Compensation, feature_bits: Array, stretched: bool) -> Correction:
    if stretched and np.abs(stage.stretch - 1).max() > _MOST_STRETCH:
        raise InputError(
            f"the model moves resonances by more than {_MOST_STRETCH:.0%} with {stage.name}, which a node "
            "cannot follow. Train it on a narrower range."
        )
    ends = np.array([stage.low, stage.high, stage.knots[0], stage.knots[-1]], np.float32)
    bits = 26 - int(np.frexp(np.abs(ends[np.isfinite(ends)]).max())[1])
    low, high, first, last = fixed_features(ends.astype(float), np.array(bits)).clip(-(2**28), 2**28).tolist()
    rows = np.arange(max(len(stage.knots), 2)).clip(max=len(stage.knots) - 1)
    about = "What the condition adds to each feature, a row for each knot"
    tables = [table("offsets", about, stage.offsets[rows] * 2.0**feature_bits, "i4")]
    if stretched:
        about = "The factor on each line's frequency, less 1, Q32, at each knot"
        tables.append(table("stretches", about, (stage.stretch[rows] - 1) * 2.0**32, "i4"))
    to_position = multiplier(2**16 * (len(rows) - 1) / max(last - first, 1))
    return Correction(stage.name, bits, low, high, first, last, len(rows), to_position, tables)
