"""A real FFT, pruned to the lines that are read.

A spectrum of m real samples takes m/2 complex slots, the first holding 0 Hz and the Nyquist line. A first
pass makes short spectra straight from the samples. Each later pass joins four into one, in place, which
leaves the lines in a scrambled order that is worked out here; a butterfly that feeds no line is left out.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..c_text import Table, struct_table, table

Array = NDArray[Any]

_VALUE_BITS = 29  # integer lines stay below this, which leaves room for the window
_LEAST_GUARD = 4  # bits kept below a count, if there is room


@dataclass(frozen=True)
class Pass:
    length: int  # of the spectra that it makes
    start: int  # its butterflies in the table
    stop: int
    shift: int  # integers only: bits dropped to make room


@dataclass(frozen=True)
class Transform:
    segment: int
    first: int  # length of the first pass's spectra
    passes: list[Pass]
    guard: int  # integers only: bits put below a count
    gain: float
    tables: list[Table]


@cache
def slot_lines(length: int) -> Array:
    """The line that each slot holds."""
    if length <= 4:
        return np.arange(length // 2)
    m = length // 4
    j = slot_lines(m)[1:]
    return np.concatenate([[0], j, [m], m + j, [m // 2], 2 * m - j, [3 * m // 2], m - j]).astype(int)


def plan_transform(segment: int, lines: Array, fpu: bool, count_bits: int) -> Transform:
    levels = segment.bit_length() - 1
    first = 16 if levels % 2 == 0 else 32 if fpu else 8
    lengths = [first << shift for shift in range(2, levels - first.bit_length() + 2, 2)]

    spare = _VALUE_BITS - (count_bits - 1) - levels
    shifted = 0 if fpu else min(len(lengths), max(0, -(-(_LEAST_GUARD - spare) // 2)))
    guard = 0 if fpu else spare + 2 * shifted

    passes: list[Pass] = []
    slots, angles = [], []
    for index, length in enumerate(lengths):
        m = length // 4
        wanted = np.zeros(m // 2 + 1, bool)
        wanted[np.minimum(lines % m, -lines % m)] = True
        used = 1 + np.flatnonzero(wanted[slot_lines(m)[1:]])
        start = passes[-1].stop if passes else 0
        passes.append(Pass(length, start, start + len(used), 2 * (index >= len(lengths) - shifted)))
        slots.append(used)
        angles.append(2 * np.pi * slot_lines(m)[used] / length)

    tables = []
    if first > 8:
        inner = slot_lines(first // 4)[1:]
        tables.append(
            _butterflies("first_butterflies", np.arange(len(inner)) + 1, 2 * np.pi * inner / first, fpu)
        )
    if passes:
        about = "Where the first pass puts the spectrum that starts at each sample"
        tables.append(table("first_slots", about, _digit_reversal(len(passes)) * (first // 2), "u2"))
        tables.append(_butterflies("butterflies", np.concatenate(slots), np.concatenate(angles), fpu))
    return Transform(segment, first, passes, guard, 2.0 ** (guard - 2 * shifted), tables)


def _digit_reversal(digits: int) -> Array:
    return np.arange(4**digits).reshape((4,) * digits).T.ravel()


def _butterflies(name: str, slots: Array, angle: Array, fpu: bool) -> Table:
    fields: dict[str, tuple[Array, str]] = {"slot": (slots, "u2")}
    if fpu:
        about = "Butterflies, pass by pass: a slot, and the angle to turn by"
        fields |= {"cos": (np.cos(angle), "f4"), "sin": (np.sin(angle), "f4")}
    else:
        about = "Butterflies, pass by pass: a slot, then tan(a/2) and sin(a), Q16, of each angle a"
        beyond = 3 * angle >= np.pi / 2
        fields["quarter_turn"] = (beyond.astype(int), "u2")
        for k, turn in enumerate((angle, 2 * angle, 3 * angle - beyond * np.pi / 2), 1):
            fields[f"tan{k}"] = (np.minimum(np.tan(turn / 2) * 2**16, 2**16 - 1), "u2")
            fields[f"sin{k}"] = (np.minimum(np.sin(turn) * 2**16, 2**16 - 1), "u2")
    return struct_table(name, about, "butterfly", **fields)
