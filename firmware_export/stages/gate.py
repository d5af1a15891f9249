"""The gate in integers. Its directions are often most of a model's flash, so many of them go to int8."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.model import Model
from ..c_text import Table, struct_table, table
from ..fixed_point import element_bits, pack_gain, padded

Array = NDArray[Any]

_FEW_DIRECTIONS = 2048  # numbers: up to here int16 costs little
_MOST_ERROR = 0.0075  # of the examples' novelty by int8 directions, on average
_EXAMPLES_TRIED = 64


@dataclass(frozen=True)
class Regions:
    count: int
    rank: int  # padded to a multiple of `rows`
    rows: int  # directions that one pass over the features serves
    direction_bits: int
    shared_bits: int  # fraction bits of the part of a deviation that lies along the directions
    bits: int  # of an element of the shortened deviation
    tables: list[Table]


def plan_regions(model: Model, feature_bits: Array, simd: bool, weight_bits: int | None) -> Regions:
    gate = model.gate
    count, features = gate.mean.shape
    gain = gate.scale * 2.0**-feature_bits
    exponent = np.frexp(gain.max(axis=1))[1]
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
    directions = gate.directions[:, np.abs(gate.directions).max(axis=(0, 2), initial=0) > 0]
    rank = directions.shape[1]
    rows = next(
        n for n in ((6, 5, 4, 3, 2, 1) if simd else (3, 2, 1)) if rank % n == 0 or (n == 3 and rank > 10)
    )
    direction_bits = 8 if weight_bits != 16 and _int8_will_do(model, directions) else 16
    whole, weights, shared_bits = _rounded(directions, direction_bits)
    if rank:
        whole = np.pad(whole, [(0, 0), (0, padded(rank, rows) - rank), (0, padded(features, 4) - features)])
        rank = whole.shape[1]
        fours = whole.reshape(count, rank, -1, 4).swapaxes(1, 2)
        about = f"Each region's {rank} directions of scatter, four features of each at a time"
        if not simd:
            fours, about = fours + 2 ** (direction_bits - 1), f"{about}, plus {2 ** (direction_bits - 1)}"
        elif direction_bits == 8:
            fours, about = fours[..., [0, 2, 1, 3]], f"{about}, ordered 0, 2, 1, 3"
        weights = np.pad(weights, [(0, 0), (0, rank - weights.shape[1])])
        tables += [
            table(
                "directions", about, fours.reshape(count, -1), f"{'i' if simd else 'u'}{direction_bits // 8}"
            ),
            table("direction_weights", f"The square of each one's step, Q{16 + shared_bits}", weights, "u2"),
        ]
    return Regions(count, rank, rows, direction_bits, shared_bits, int(element_bits(features)), tables)


def _rounded(directions: Array, bits: int) -> tuple[Array, Array, int]:
    """Integer directions; each one's step, squared; and the fraction bits of that, less 16."""
    shared_bits, largest = 13 if bits == 8 else 15, 2 ** (bits - 1) - 1
    unit = 2.0 ** (16 + shared_bits)
    weights = np.ceil((np.abs(directions).max(axis=2) / largest) ** 2 * unit).clip(2)
    return np.rint(directions / np.sqrt(weights / unit)[:, :, None]), weights, shared_bits


def _int8_will_do(model: Model, directions: Array) -> bool:
    if directions.size <= _FEW_DIRECTIONS or model.examples is None or model.example_classes is None:
        return False
    whole, weights, shared_bits = _rounded(directions, 8)
    rounded = replace(model.gate, directions=whole * np.sqrt(weights / 2.0 ** (16 + shared_bits))[:, :, None])
    some = slice(None, None, -(-len(model.examples) // _EXAMPLES_TRIED))
    ours, exact = (
        gate.novelty(model.examples[some], model.example_classes[some]) for gate in (rounded, model.gate)
    )
    return bool(np.abs(ours - exact).mean() <= _MOST_ERROR * exact.mean())
