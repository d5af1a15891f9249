"""Band levels and novelty bands from the cells' sums, and the fixed-point format of every feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.model import Model
from ...models.stages.features import BandLevels, Bands, NoveltyBands
from ..c_text import Table, struct_table, table
from ..fixed_point import FEATURE_LIMIT, LOG_BITS, element_bits, log2_fixed, padded
from .intake import Intake
from .spectra import Sums, lines_of

Array = NDArray[Any]
Field = tuple[Any, str] | None

NO_BASE = 0xFFFF
_USUAL_BITS = 26  # of the largest feature seen in training, which leaves room for eight times that
_DEVIATION_UNIT = 2.0**9  # steps in a standard deviation of a line's magnitude
_LARGEST_MEAN = 2.0**24


def fraction_bits(model: Model, from_samples: bool) -> Array:
    """The node holds feature i as an integer: its value times 2^bits[i]."""
    gate = model.gate
    reach = (np.abs(gate.mean) + 1 / np.where(gate.scale > 0, gate.scale, np.inf)).max(axis=0)
    for values in (model.examples, model.compensation.offsets if model.compensation else None):
        if values is not None and len(values):
            reach = np.maximum(reach, np.maximum(values.max(axis=0), -values.min(axis=0)))
    bits = (_USUAL_BITS - np.frexp(reach)[1]).clip(-100, 100)
    if from_samples:
        logarithmic = [isinstance(stage, BandLevels) or stage.logarithmic for stage in model.bands]
        bits[np.repeat(logarithmic, [stage.size for stage in model.bands])] = LOG_BITS
    return bits


def fixed_features(features: Array, bits: Array) -> Array:
    return np.trunc(features * 2.0**bits).clip(-FEATURE_LIMIT, FEATURE_LIMIT).astype(np.int64)


@dataclass(frozen=True)
class Group:
    """The features of one stage: `count` of them from `feature` on, described from `entry` on."""

    kind: str
    feature: int
    entry: int
    count: int


@dataclass(frozen=True)
class Features:
    groups: list[Group]
    widest: int  # novelty band
    tables: list[Table]

    def count(self, *kinds: str) -> int:
        return sum(group.count for group in self.groups if group.kind in kinds)


def plan_features(model: Model, intake: Intake, sums: Sums, fpu: bool) -> Features:
    levels = [stage for stage in model.bands if isinstance(stage, BandLevels) and stage.size]
    novelties = [stage for stage in model.bands if isinstance(stage, NoveltyBands) and stage.size]
    groups, feature, entries = [], 0, {BandLevels: 0, NoveltyBands: 0}
    for stage in model.bands:
        kind = "level" if isinstance(stage, BandLevels) else "log_novelty" if stage.logarithmic else "novelty"
        if stage.size:
            groups.append(Group(kind, feature, entries[type(stage)], stage.size))
        feature += stage.size
        entries[type(stage)] += stage.size

    # The node's window is four times Hann's, whose squares sum to 3/8 of its length.
    window_power = (4 * sums.transform.gain) ** 2 * 3 / 8 * sums.transform.segment
    layout = _Layout(sums, fpu, 2 / (model.inputs.rate * window_power * intake.segments))
    sweeps = list(sums.curves.values())
    tables = [
        struct_table(
            "curves",
            "The channels whose scales make each curve's gain",
            "curve_channels",
            channel=([sweep.channel for sweep in sweeps], "i2"),
            reference=([s.base.channel if s.base else -1 for s in sweeps], "i2")
            if sums.cross_cells
            else None,
        )
    ]
    if levels:
        tables.append(_level_table(levels, layout))
    if novelties:
        tables += _novelty_tables(novelties, layout)
    return Features(groups, max((int(stage.bands.width.max()) for stage in novelties), default=0), tables)


@dataclass(frozen=True)
class _Layout:
    sums: Sums
    fpu: bool
    density: float  # from a power cell to a spectral density, in counts

    def factor(self, values: Array) -> Field:
        return (values, "f4") if self.fpu else (log2_fixed(values), "i4")

    def gain(self, bands: Bands) -> Array:
        return np.array([1 if self.sums.curves[curve].base else self.density for curve in bands.curve])

    def place(self, bands: Bands) -> dict[str, Field]:
        sums, rows = self.sums, []
        number = {curve: index for index, curve in enumerate(sums.curves)}
        lowest = lines_of(bands, sums.stretch, sums.transform.segment)[0]
        for curve, line, width in zip(bands.curve.tolist(), lowest, bands.width, strict=True):
            sweep = sums.curves[curve]
            cell = sweep.cell[line]
            cells = width if sums.stretched else sweep.cell[line + width - 1] - cell + 1
            rows.append((number[curve], cell, cells, sweep.base.cell[line] if sweep.base else NO_BASE))
        curve, cell, cells, base = np.array(rows).T
        return {
            "curve": (curve, "u2"),
            "cell": (cell, "u2"),
            "cells": (cells, "u2"),
            "base": (base, "u2") if sums.cross_cells else None,
            "line": (bands.first, "u2") if sums.stretched else None,
            "lowest": (lowest, "u2") if sums.stretched else None,
        }


def _level_table(stages: list[BandLevels], layout: _Layout) -> Table:
    bands = Bands.join([stage.bands for stage in stages])
    floor = np.concatenate([np.broadcast_to(stage.floor, stage.size) for stage in stages])
    return struct_table(
        "level_bands",
        "Each band's cells, the gain from their total to the curve's mean, and the floor",
        "level_band",
        **layout.place(bands),
        gain=layout.factor(layout.gain(bands) / bands.width),
        floor=layout.factor(floor.astype(float)),
    )


def _novelty_tables(stages: list[NoveltyBands], layout: _Layout) -> list[Table]:
    bands = Bands.join([stage.bands for stage in stages])
    units, means, rows, gains = [], [], [], []
    for baseline in (stage.baseline for stage in stages):
        for band, (first, width) in enumerate(zip(baseline.first, baseline.width, strict=True)):
            whitening, mean = baseline.triangle(band), baseline.mean[first : first + width]
            unit = np.linalg.norm(whitening, axis=0) * _DEVIATION_UNIT
            unit /= np.maximum(1, unit * np.abs(mean) / _LARGEST_MEAN)
            whitening = np.pad(whitening / unit, [(0, 0), (0, 3)])
            gain = np.linalg.norm(whitening, axis=1).max() / (2**15 - 1)
            rows.append(whitening[np.arange(width + 3) < padded(np.arange(width) + 1, 4)[:, None]] / gain)
            units.append(unit)
            means.append(mean * unit)
            gains.append(gain)
    lengths = np.array([len(row) for row in rows])
    return [
        struct_table(
            "novelty_bands",
            "Each band's cells, where its lines and its triangle start, and log2 of its distance's gain",
            "novelty_band",
            **layout.place(bands),
            bits=(element_bits(bands.width), "u2"),
            baseline=(np.cumsum(bands.width) - bands.width, "u2"),
            triangle=(np.cumsum(lengths) - lengths, "u4"),
            gain=(log2_fixed(np.square(gains)), "i4"),
        ),
        struct_table(
            "baseline",
            "For each line: the gain under the root that makes its magnitude whole, and the healthy mean",
            "baseline_line",
            gain=layout.factor(np.concatenate(units) ** 2 * np.repeat(layout.gain(bands), bands.width)),
            mean=(np.concatenate(means), "i4"),
        ),
        table(
            "whitening",
            "A lower triangle for each band; rows are padded to fours",
            np.concatenate(rows),
            "i2",
        ),
    ]
