"""The gate in integers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.model import Model
from ..c_text import Table, struct_table, table
from ..fixed_point import element_bits, pack_gain, padded

Array = NDArray[Any]


@dataclass(frozen=True)
class Regions:
    count: int
    rank: int
    bits: int  # of an element of the shortened deviation
    tables: list[Table]


def plan_regions(model: Model, feature_bits: Array) -> Regions:
    gate = model.gate
    count, features = gate.mean.shape
    gain = gate.scale * 2.0**-feature_bits
    exponent = np.frexp(gain.max(axis=1))[1]
    directions = gate.directions[:, np.abs(gate.directions).max(axis=(0, 2), initial=0) > 0]
    rank = directions.shape[1]
    tables = [
        struct_table(
            "regions",
            "Each region's class, and the power of two that a step of its deviations stands for",
            "gate_region",
            owner=(gate.owner, "i2"),
            exponent=(exponent, "i2"),
        ),
        table("region_means", "A row of features for each region", gate.mean * 2.0**feature_bits, "i4"),
        table("region_gains", "Likewise, for scaled()", pack_gain(np.ldexp(gain, -exponent[:, None])), "u2"),
    ]
    if rank:
        rows = np.pad(directions, [(0, 0), (0, 0), (0, padded(features, 4) - features)])
        about = f"The {rank} directions in which each region's records vary, Q15; rows are padded to fours"
        tables.append(table("region_directions", about, (rows * 2**15).clip(1 - 2**15, 2**15 - 1), "i2"))
    return Regions(count, rank, int(element_bits(features)), tables)
