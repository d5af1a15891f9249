"""Deciding from a data set's index, before any values are read, what training will compute."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from ...acquisition.dataset import DataSet
from ...acquisition.record import Layout
from ...common import units
from ...common.errors import InputError
from ...common.limits import MAX_CLASSES, check_limit
from ...dsp.modal.fit import FrfKind
from ..modal_survey import frf_kind
from ..stages.inputs import Inputs
from ..stages.spectra import NO_REFERENCE, Spectra
from ..verdict import SENSOR_FAULT, UNKNOWN
from .options import NodeSensor, Options

log = logging.getLogger(__name__)

LEAST_RECORDS = 5
SHORTEST_SEGMENT = 16
_LONGEST_SEGMENT = 4096
_FEW_LINES_SEGMENT = 256
_SEGMENTS_TRIED = 4
# What a crystal and a rounded time column can be trusted to.
_RATE_TOLERANCE = 0.001


@dataclass(frozen=True, eq=False)
class Plan:
    labels: tuple[str, ...]
    healthy: tuple[str, ...]
    inputs: Inputs
    spectra: dict[int, Spectra]  # by segment
    condition: str | None
    sensor: NodeSensor
    seed: int
    keep_values: bool  # FRFs, for modal analysis, and ready-made features
    decay: float = 0.0  # of the FRFs' exponential window
    frf_kind: FrfKind = "accelerance"


def select_records(
    data: DataSet, healthy: Sequence[str], options: Options
) -> tuple[DataSet, tuple[str, ...]]:
    """The records to train on, and the healthy labels."""
    counts = Counter(data.labels)
    healthy = tuple(dict.fromkeys(healthy))
    for label in healthy:
        if label not in counts:
            close = get_close_matches(label, counts, 1)
            hint = f"Did you mean {close[0]!r}? " if close else ""
            raise InputError(
                f"{data.path}: no record is labelled {label!r}. {hint}The labels are {_listed(counts)}."
            )
    if options.healthy_only:
        data = data.select(index for index, label in enumerate(data.labels) if label in healthy)
        counts = Counter(data.labels)
    check_limit(data.path, "labels", len(counts), MAX_CLASSES, "Give records of one state one label.")
    for label, count in counts.items():
        if label in ("", UNKNOWN, SENSOR_FAULT):
            problem = f"are labelled {label!r}, which is a verdict" if label else "have no label"
            raise InputError(
                f"{data.path}: {count} records {problem}. Import them again with another --label."
            )
        if count < LEAST_RECORDS:
            raise InputError(
                f"{data.path}: {label!r} has only {count} record{'s' * (count > 1)}; training needs "
                f"{LEAST_RECORDS} of each state. Add more, or cut long ones with `import --record-length`."
            )
    return data, healthy


def make_plan(data: DataSet, healthy: tuple[str, ...], options: Options, *, tight: bool) -> Plan:
    """`tight` adds the short segments that a small node may need."""
    layout = data.entries[0].layout
    inputs = _inputs(data, options)
    channel, reference = _curves(inputs, options, data)
    segments = (
        _segments(inputs, options, data, tight) if layout.kind == "time" else [0] * (layout.kind == "frf")
    )
    return Plan(
        labels=tuple(sorted(set(data.labels))),
        healthy=healthy,
        inputs=inputs,
        spectra={segment: Spectra(segment, channel, reference) for segment in segments},
        condition=_condition(data, options),
        sensor=options.sensor,
        seed=options.seed,
        keep_values=layout.kind != "time",
        decay=layout.window.decay,
        frf_kind=frf_kind(layout),
    )


def _inputs(data: DataSet, options: Options) -> Inputs:
    layout = data.entries[0].layout
    wanted = [*options.channels, *(name for group in options.groups for name in group)]
    for name in wanted:
        if name not in layout.names:
            raise InputError(f"{data.path}: no channel is named {name!r}. They are {_listed(layout.names)}.")
    rows = sorted({layout.names.index(name) for name in wanted}) or layout.rows("response")
    if not rows:
        raise InputError(f"{data.path}: has no response channel. Name those to use with --channel.")
    _refuse_roving(data)
    channels = [layout.channels[row] for row in rows]
    length, rate = _common_length(data), options.sensor.rate or layout.rate
    if layout.kind != "time" and options.sensor != NodeSensor():
        raise InputError(f"{data.path}: holds no time records, so the node's sensor options do not apply.")
    if not 0 <= rate <= layout.rate:
        raise InputError(f"{data.path}: was sampled at {layout.rate:g} S/s, so --rate cannot be {rate:g}.")
    resampled = rate != layout.rate
    return Inputs(
        kind=layout.kind,
        channels=tuple(channel.name for channel in channels),
        units=tuple(units.to_si(channel.unit)[0] for channel in channels),
        length=int(length * rate / layout.rate) if resampled else length,
        peak=np.zeros(len(channels)),
        rate=rate,
        rate_tolerance=max(options.sensor.clock_tolerance, _RATE_TOLERANCE),
        rig_rate=layout.rate if resampled else 0.0,
        frequency=_frequency(layout),
    )


def _refuse_roving(data: DataSet) -> None:
    layouts = {id(entry.layout): entry.layout for entry in data.entries}.values()
    points = {layout.channels[row].point for layout in layouts for row in layout.rows("force")}
    if len(points) > 1:
        raise InputError(
            f"{data.path}: its records were excited at {len(points)} points, so they are not repeats of one "
            "measurement. Make FRFs with `edgeshm frf`, import those, and train on them."
        )


def _frequency(layout: Layout) -> np.ndarray | None:
    return np.array(layout.frequency) if layout.kind == "frf" else None


def _common_length(data: DataSet) -> int:
    shortest = min(data.entries, key=lambda entry: entry.length)
    usual = int(np.median([entry.length for entry in data.entries]))
    if shortest.length < 0.75 * usual:
        raise InputError(
            f"{data.path}: {shortest.tags.source or 'a record'} has {shortest.length} samples, but most have "
            f"{usual}. Leave it out, or import with --record-length to make the records equal."
        )
    return shortest.length


def _curves(inputs: Inputs, options: Options, data: DataSet) -> tuple[np.ndarray, np.ndarray]:
    """Every channel's power, then its transmissibility to its group's reference or to the first channel."""
    names = inputs.channels
    pairs = [(row, NO_REFERENCE) for row in range(len(names))]
    for reference, *others in options.groups or [names]:
        pairs += [(names.index(name), names.index(reference)) for name in others if name != reference]
    if len(pairs) == len(names) and options.family in ("transmissibility", "mixed", "novelty"):
        raise InputError(f"{data.path}: the {options.family} family needs two or more channels.")
    channel, reference = np.array(list(dict.fromkeys(pairs))).T
    return channel, reference


def _segments(inputs: Inputs, options: Options, data: DataSet, tight: bool) -> list[int]:
    needed = options.segment or SHORTEST_SEGMENT
    if inputs.length < needed:
        raise InputError(
            f"{data.path}: its records have {inputs.length} samples, fewer than a segment of {needed}. "
            "Use longer records or a shorter --segment."
        )
    if options.segment:
        return [options.segment]
    # Five averages or more; but down to two, where five would leave few lines.
    averaged, resolved = (2 ** int(np.log2(inputs.length / span)) for span in (3, 1.5))
    longest = max(SHORTEST_SEGMENT, min(_LONGEST_SEGMENT, averaged), min(_FEW_LINES_SEGMENT, resolved))
    segments = [longest >> halvings for halvings in range(_SEGMENTS_TRIED + 3 * tight)]
    return [segment for segment in segments if segment >= SHORTEST_SEGMENT]


def _condition(data: DataSet, options: Options) -> str | None:
    if options.condition is not None:
        return options.condition or None
    shared = set.intersection(*(set(entry.tags.conditions) for entry in data.entries))
    varying = sorted(name for name in shared if np.ptp([e.tags.conditions[name] for e in data.entries]) > 0)
    chosen = "temperature" if "temperature" in varying else next(iter(varying), None)
    if chosen:
        log.info("Correcting for %s.", chosen)
    return chosen


def _listed(names: Sequence[str] | Counter[str]) -> str:
    return ", ".join(repr(name) for name in list(names)[:30])
