"""Welch sums of only the lines that the bands read.

A cell is one running sum. A transmissibility has a cross cell for each line, and its reference a power cell.
On a power curve, neighbouring lines that are only ever read added together share a cell.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ...models.model import Model
from ...models.stages.features import Bands, NoveltyBands
from ...models.stages.spectra import NO_REFERENCE, Spectra
from ..c_text import Table, struct_table, table
from .transform import Transform, plan_transform, slot_lines

Array = NDArray[Any]

POWER, REFERENCE, CROSS = range(3)
_SEGMENTS = (16, 2**16)
_ROUNDING = 1e-3  # lines, by which the node's stretched position may differ from the exact one


@dataclass(frozen=True, eq=False)
class Sweep:
    """One pass over some lines of a channel's spectrum, into consecutive cells."""

    kind: int
    channel: int
    read: Array  # true for each line
    opens: Array  # true for each line that starts a cell
    cell: Array  # of each line that is read
    base: "Sweep | None"  # of the reference


@dataclass(frozen=True, eq=False)
class Sums:
    transform: Transform
    sweeps: list[Sweep]
    curves: dict[int, Sweep]  # by the model's number, for the curves that a band reads
    stretch: Array
    power_cells: int
    cross_cells: int
    held: int  # the most lines of one reference
    shared_cells: bool
    reads_ends: bool  # 0 Hz or the Nyquist line, which only stretching reaches
    tables: list[Table]

    @property
    def stretched(self) -> bool:
        return bool((self.stretch != 1).any())

    @property
    def end_slots(self) -> list[int]:
        """Of the lines next to the two ends."""
        return np.argsort(slot_lines(self.transform.segment))[[1, -1]].tolist()

    @property
    def has_power_curves(self) -> bool:
        return any(sweep.kind == POWER for sweep in self.sweeps)


def plan_sums(model: Model, spectra: Spectra, fpu: bool, count_bits: int) -> Sums:
    segment = spectra.segment
    if not _SEGMENTS[0] <= segment <= _SEGMENTS[1] or segment & (segment - 1):
        raise InputError(
            f"the model's segments have {segment} samples; a node takes powers of two from "
            f"{_SEGMENTS[0]} to {_SEGMENTS[1]}. Train again with such a segment."
        )
    stretch = np.ones(1) if model.compensation is None else model.compensation.stretch
    read, opens = _lines_read(model, spectra, stretch)
    sweeps, curves = _sweeps(spectra, read, opens)

    # The window reads each line's neighbours. Entry i stands for line i - 1.
    anywhere = read.sum(axis=0) > 0
    tapped = np.convolve(anywhere, np.ones(3)) > 0
    tap_of_line_below = np.cumsum(tapped) - 1
    half = segment // 2
    slots = np.concatenate([[half + 1], np.argsort(slot_lines(segment)), [half, half + 2]])
    transform = plan_transform(segment, np.flatnonzero(tapped) - 1, fpu, count_bits)

    runs = [_runs(sweep, tap_of_line_below) for sweep in sweeps]
    taps, cells, bases = np.concatenate(runs, axis=1)
    widths = [np.bincount(s.cell[s.read] - s.cell[s.read][0]) for s in sweeps if s.kind == POWER]
    shared = any(width.max() > 1 for width in widths)
    sizes = {
        kind: [int(s.opens.sum()) for s in sweeps if s.kind == kind] for kind in (POWER, REFERENCE, CROSS)
    }
    tables = [
        *transform.tables,
        table("tap_slots", "Where the transform leaves each line that the window reads", slots[tapped], "u2"),
        struct_table(
            "runs",
            "Neighbouring lines: the tap below the first, their cells, and the reference's first cell",
            "line_run",
            tap=(taps, "u2"),
            cells=(cells, "u2"),
            base=(bases, "u2") if sizes[CROSS] else None,
        ),
        struct_table(
            "sweeps",
            "In order, each segment: a channel, its runs, and what is summed (0 power, 1 reference, 2 cross)",
            "channel_sweep",
            channel=([sweep.channel for sweep in sweeps], "u2"),
            runs=([run.shape[1] for run in runs], "u2"),
            kind=([sweep.kind for sweep in sweeps], "u2") if sizes[CROSS] else None,
        ),
    ]
    if shared:
        tables.append(
            table("cell_widths", "Lines in each cell of a power curve", np.concatenate(widths), "u2")
        )
    return Sums(
        transform,
        sweeps,
        curves,
        stretch,
        power_cells=sum(sizes[POWER] + sizes[REFERENCE]),
        cross_cells=sum(sizes[CROSS]),
        held=max(sizes[REFERENCE], default=0),
        shared_cells=shared,
        reads_ends=bool(anywhere[0] or anywhere[-1]),
        tables=tables,
    )


def lines_of(bands: Bands, stretch: Array, segment: int) -> tuple[Array, Array]:
    """The first line that each band can read under any of these stretches, and the line after its last."""
    first, stop = bands.first, bands.first + bands.width
    if (stretch == 1).all():
        return first, stop
    ends = np.floor([first * stretch.min() - _ROUNDING, (stop - 1) * stretch.max() + _ROUNDING])
    lowest, highest = ends.astype(int).clip(0, segment // 2 - 1)
    return lowest, highest + 2


def _lines_read(model: Model, spectra: Spectra, stretch: Array) -> tuple[Array, Array]:
    """curves x lines: whether a line is read, and whether it starts a cell."""
    half = spectra.segment // 2
    read = np.zeros((len(spectra.channel), half + 2), bool)
    opens = np.zeros_like(read)
    stretched = (stretch != 1).any()
    for stage in model.bands:
        first, stop = lines_of(stage.bands, stretch, spectra.segment)
        opens[stage.bands.curve, first] = opens[stage.bands.curve, stop] = True
        for curve, start, end in zip(stage.bands.curve, first, stop, strict=True):
            read[curve, start:end] = True
            if stretched or isinstance(stage, NoveltyBands):
                opens[curve, start:end] = True
    # Sharing cells is slower, so it must save at least half of them.
    powers = spectra.reference == NO_REFERENCE
    opens[~powers | (2 * (opens & read)[powers].sum() > read[powers].sum())] = True
    return read[:, :-1], (opens & read)[:, :-1]


def _sweeps(spectra: Spectra, read: Array, opens: Array) -> tuple[list[Sweep], dict[int, Sweep]]:
    """Ordered so that a reference comes before its responses, and a channel's sweeps come together."""
    sweeps: list[Sweep] = []
    curves: dict[int, Sweep] = {}
    used = read.any(axis=1)
    powers = used & (spectra.reference == NO_REFERENCE)
    cells = {False: 0, True: 0}

    def add(kind: int, channel: int, lines: Array, starts: Array, base: Sweep | None = None) -> Sweep:
        sweeps.append(Sweep(kind, channel, lines, starts, cells[kind == CROSS] + np.cumsum(starts) - 1, base))
        cells[kind == CROSS] += int(starts.sum())
        return sweeps[-1]

    def add_powers(channel: int) -> None:
        for curve in np.flatnonzero(powers & (spectra.channel == channel)).tolist():
            curves[curve], powers[curve] = add(POWER, channel, read[curve], opens[curve]), False

    for reference in np.unique(spectra.reference[used & ~powers]).tolist():
        group = np.flatnonzero(used & (spectra.reference == reference))
        lines = read[group].sum(axis=0) > 0
        base = add(REFERENCE, reference, lines, lines)
        add_powers(reference)
        for curve in group.tolist():
            curves[curve] = add(CROSS, int(spectra.channel[curve]), read[curve], read[curve], base)
            add_powers(curves[curve].channel)
    for channel in np.unique(spectra.channel[powers]).tolist():
        add_powers(channel)
    return sweeps, curves


def _runs(sweep: Sweep, tap_of_line_below: Array) -> Array:
    edges = np.flatnonzero(np.diff(sweep.read, prepend=False, append=False))
    first, last = edges[::2], edges[1::2] - 1
    bases = np.zeros_like(first) if sweep.base is None else sweep.base.cell[first]
    return np.stack([tap_of_line_below[first], sweep.cell[last] - sweep.cell[first] + 1, bases])
