"""The force pulses of a hammer test."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...acquisition.frf_estimate import is_hit
from ...acquisition.record import Record, Tags
from ...dsp.hits import HitCheck, check_hit

Array = NDArray[Any]

_SHORTEST_RECORD = 64


@dataclass(frozen=True, eq=False)
class Hit:
    """The force around its peak, at `seconds` from it."""

    seconds: Array
    force: Array
    unit: str
    check: HitCheck
    tags: Tags


def hits(records: Iterable[Record]) -> list[Hit]:
    """Of those records that are hammer hits."""
    found = []
    for record in records:
        layout = record.layout
        if layout.kind != "time" or len(layout.rows("force")) != 1:
            continue
        row = layout.rows("force")[0]
        force, channel = record.values[row] - np.median(record.values[row]), layout.channels[row]
        if len(force) < _SHORTEST_RECORD or not np.isfinite(force).all() or not is_hit(record):
            continue
        top = int(np.abs(force).argmax())
        check = check_hit(record.values[row], layout.rate, full_scale=channel.full_scale)
        width = max(check.end - check.start, 4)
        near = np.arange(max(0, top - 2 * width), min(len(force), top + 8 * width))
        found.append(Hit((near - top) / layout.rate, force[near], channel.unit, check, record.tags))
    return found
