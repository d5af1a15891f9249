"""Sensor checks on raw counts. Variances are compared as logarithms, so a sensor's scale is an addition."""

import math
from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError
from ...models.model import Model
from ...models.stages.sensor_checks import SensorChecks
from ..c_text import Table, struct_table
from ..fixed_point import log2_fixed
from .intake import Intake

_MOST = 2**32 - 1
_LONGEST_BLOCK = 2**16  # the sums of a longer one could overflow


@dataclass(frozen=True)
class Checks:
    block: int
    blocks: int
    unrolled: int  # counts taken in one turn of the loop
    tables: list[Table]


def plan_checks(model: Model, intake: Intake, fpu: bool) -> Checks:
    checks = model.checks or _no_limits(len(model.inputs.channels), intake)
    if checks.block > _LONGEST_BLOCK:
        raise InputError(f"the model checks blocks of {checks.block} samples; a node takes {_LONGEST_BLOCK}")
    samples = checks.block * checks.blocks
    limits = struct_table(
        "limits",
        "For each channel. Levels and balances are log2, Q16, of sums of squared deviations",
        "channel_limits",
        usual=(log2_fixed(checks.usual_variance * samples), "i4"),
        least_quietest=(log2_fixed(np.maximum(checks.least_quietest, 0) * checks.block), "i4"),
        least_spread=(log2_fixed(np.maximum(checks.least_spread, 0) / samples), "i4"),
        longest_run=(np.floor(np.minimum(checks.longest_run, float(_MOST))), "u4"),
        most_ties=(np.floor(np.minimum(checks.most_ties, float(_MOST))), "u4"),
        healthy_ties=(np.floor(np.minimum(checks.healthy_ties, float(_MOST))), "u4"),
        least_balance=(log2_fixed(np.exp(checks.least_balance.clip(-50, 50))), "i4"),
        most_balance=(log2_fixed(np.exp(checks.most_balance.clip(-50, 50)) * checks.blocks), "i4"),
    )
    return Checks(checks.block, checks.blocks, math.gcd(checks.block, 4 if fpu else 2), [limits])


def _no_limits(channels: int, intake: Intake) -> SensorChecks:
    """A model without checks still needs the extremes, to see counts at the end of their range."""
    none, most = np.zeros(channels), np.full(channels, _MOST)
    return SensorChecks(intake.hop, intake.segments + 1, none, none, most, most, none, most, -most, most)
