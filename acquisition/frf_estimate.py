"""From the records of a data set to averaged FRFs, for shaker and hammer tests alike."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common import units
from ..common.errors import InputError
from ..dsp import signals
from ..dsp.hits import check_hit
from ..dsp.resolution import excited_band, narrowest_peak
from ..dsp.spectra import CrossSpectra, cross_spectra
from .dataset import DataSet
from .record import Channel, Layout, Record, Tags, Window

Array = NDArray[Any]

log = logging.getLogger(__name__)

_LINES_WANTED = 12  # across a peak's half-power width: a Hann window then lowers the peak by 1%
_LINES_NEEDED = 4  # ... by 7%
_AVERAGES_WANTED = 8
_SHORTEST_SEGMENT, _LONGEST_SEGMENT = 256, 2**18


@dataclass(frozen=True, eq=False)
class FrfEstimate:
    """`coherence` has the record's shape; it is NaN after one average, and for FRFs that were imported."""

    record: Record
    coherence: Array
    averages: list[int]  # for each row
    band: tuple[float, float] | None = None  # Hz: where there was force; None if that is not known


def estimate_frfs(data: DataSet, *, segment: int | None = None, estimator: str = "H1") -> list[Record]:
    """The records of `estimate_frfs_with_coherence`."""
    return [each.record for each in estimate_frfs_with_coherence(data, segment=segment, estimator=estimator)]


def estimate_frfs_with_coherence(
    data: DataSet, *, segment: int | None = None, estimator: str = "H1"
) -> list[FrfEstimate]:
    """One FRF for each label and specimen, averaged over repeats: a row for each response and force point.

    Hits, bursts and sweeps use the whole record. Steady excitation uses Hann segments, by default just
    long enough to resolve the peaks. Records of one label that differ in their lines stay apart.
    """
    usable = data.select(n for n, entry in enumerate(data.entries) if _gives_frf(entry.layout))
    if not len(usable):
        raise InputError(
            f"{data.path}: no record holds an FRF, or a force and a response. "
            "Name the force when importing (--force CHANNEL), or in the rig file."
        )
    if len(usable) < len(data):
        log.warning("%d records have no force and response, and are left out", len(data) - len(usable))

    averages: dict[tuple[Any, ...], FrfAverage] = {}
    steady: dict[tuple[str, str, float], list[int]] = defaultdict(list)
    decays: dict[tuple[float, int], float] = {}
    still_ringing: dict[str, float] = {}
    for index, record in enumerate(usable):
        layout, tags, length = record.layout, record.tags, record.values.shape[1]
        if layout.kind == "time" and not _is_transient(record):
            steady[tags.label, tags.specimen, layout.rate].append(index)
            continue
        if layout.kind == "time":
            record = _with_window(record, decays)
            if (left := _ringing_left(record)) > 3 * signals.DIED_AWAY:
                still_ringing[tags.label] = max(left, still_ringing.get(tags.label, 0))
        key = (tags.label, tags.specimen, layout.rate, layout.frequency, length, record.layout.window.decay)
        averages.setdefault(key, FrfAverage()).add(record)
    for label, left in still_ringing.items():
        log.warning(
            "%r: the record is too short to resolve the peaks, which read low: the response is still at "
            "%.0f%% at its end. Record for longer.", label, 100 * left,
        )  # fmt: skip
    if segment is not None and not steady:
        log.info("segment is not used: only steady excitation is cut into segments")

    groups = {key: usable.select(indices) for key, indices in steady.items()}
    segments = _choose_segments(groups) if segment is None else {}
    results = [average.result(estimator) for average in averages.values()]
    for (_, _, rate), group in groups.items():
        results.append(FrfAverage(group, segments.get(rate, segment)).result(estimator))
    order = {label: place for place, label in enumerate(dict.fromkeys(usable.labels))}
    return sorted(results, key=lambda result: order[result.record.tags.label])


class FrfAverage:
    """Sums over records with the same lines. Without a `segment`, each record is one whole transient."""

    def __init__(self, records: Iterable[Record] = (), segment: int | None = None) -> None:
        self._segment = segment
        self._sums: dict[Channel, Array] = {}  # force power, response power, cross spectrum
        self._counts: dict[Channel, int] = defaultdict(int)
        self._tags: Tags | None = None
        self._conditions: dict[str, Array] = {}  # sum and count
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        layout = record.layout
        if layout.kind == "frf":
            rows, count = list(layout.channels), 1
            terms = record.values[:, None].astype(complex)
            self._frequency = np.array(layout.frequency)
        else:
            force, responses = _force_row(layout), layout.rows("response")
            pairs = [_frf_channel(layout.channels[row], layout.channels[force]) for row in responses]
            rows, scale = [row for row, _ in pairs], np.array([[factor] for _, factor in pairs])
            spectra = self._spectra(record, force)
            count, self._frequency = spectra.averages, spectra.frequency
            parts = spectra.auto[force], spectra.auto[responses] * scale**2, spectra.cross[responses] * scale
            terms = count * np.stack(np.broadcast_arrays(*parts), axis=1)
        for row, term in zip(rows, terms, strict=True):
            self._sums[row] = self._sums.get(row, 0) + term
            self._counts[row] += count
        self._layout = layout
        self._tags = self._tags or record.tags
        for name, value in record.tags.conditions.items():
            self._conditions[name] = self._conditions.get(name, 0) + np.array([value, 1])

    def result(self, estimator: str = "H1") -> FrfEstimate:
        rows = list(self._sums) if self._layout.kind == "frf" else sorted(self._sums, key=_force_place)
        sums, counts = (np.array([totals[row] for row in rows]) for totals in (self._sums, self._counts))
        if self._layout.kind == "frf":
            values = sums[:, 0] / counts[:, None]
            coherence, band = np.full(values.shape, np.nan), None
        else:
            # Each row is a record of two channels, the force and one response.
            pairs = CrossSpectra(
                self._frequency, np.real(sums[:, :2]), sums[:, ::2], np.zeros(2, np.int64), 2
            )
            transfer = pairs.transfer(estimator)
            values = np.nan_to_num(transfer.values[:, 1], nan=0, posinf=0, neginf=0)
            coherence = np.where(counts[:, None] > 1, transfer.coherence[:, 1], np.nan)
            band = excited_band(self._frequency, np.real(sums[:, 0]).sum(axis=0))
        channels, frequency = _named_apart(rows), tuple(self._frequency.tolist())
        layout = replace(self._layout, kind="frf", channels=channels, frequency=frequency)
        conditions = {name: float(total / count) for name, (total, count) in self._conditions.items()}
        tags = replace(self._tags or Tags(), conditions=conditions, digest="", offset=0)
        return FrfEstimate(Record(values, layout, tags), coherence, counts.tolist(), band)

    def _spectra(self, record: Record, force: int) -> CrossSpectra:
        rate, window, length = record.layout.rate, record.layout.window, record.values.shape[1]
        values = record.values.astype(float)
        if self._segment is not None:
            return cross_spectra(values, rate, force, self._segment)
        values -= np.median(values, axis=1, keepdims=True)
        values *= signals.exponential_window(length, rate, window.decay)
        if window.force_seconds:
            values[force] *= signals.force_window(length, rate, window.force_seconds)
        return cross_spectra(values, rate, force, length, window="rectangular", detrend=False)


def _gives_frf(layout: Layout) -> bool:
    excited = layout.rows("force") or layout.rows("drive")
    return layout.kind == "frf" or bool(layout.kind == "time" and excited and layout.rows("response"))


def _force_row(layout: Layout) -> int:
    rows = layout.rows("force") or layout.rows("drive")
    if len(rows) > 1:
        names = ", ".join(layout.names[row] for row in rows)
        raise InputError(f"an FRF is estimated from one force at a time, but a record has several: {names}")
    return rows[0]


def _frf_channel(response: Channel, force: Channel) -> tuple[Channel, float]:
    (above, above_size), (below, below_size) = units.to_si(response.unit), units.to_si(force.unit)
    unit = (
        "/".join(f"({part})" if "/" in part else part for part in (above, below)) if above and below else ""
    )
    row = replace(response, unit=unit, reference_point=force.point, reference_direction=force.direction)
    return replace(row, full_scale=None), above_size / below_size


def _force_place(row: Channel) -> str:
    """Rows go by force point, 2 before 10, whatever the order in which the points were hit."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), row.reference_point + row.reference_direction)


def _named_apart(rows: list[Channel]) -> tuple[Channel, ...]:
    """A sensor that gives several rows is told apart by where it, or the force, was."""
    if len({row.name for row in rows}) == len(rows):
        return tuple(rows)
    roving_sensor = len({(row.name, row.point, row.direction) for row in rows}) > len({r.name for r in rows})

    def name(row: Channel) -> str:
        place = f"@{row.point}{row.direction}" if roving_sensor else ""
        return f"{row.name}{place}/{row.reference_point}{row.reference_direction}".rstrip("/")

    return tuple(replace(row, name=name(row)) for row in rows)


def _is_transient(record: Record) -> bool:
    if record.layout.excitation:
        return record.layout.excitation != "random"
    power = [part.var() for part in np.array_split(record.values[_force_row(record.layout)], 10)]
    return bool(power[-1] < 0.01 * max(power) or _spread(record) < 0.02)


def _spread(record: Record) -> float:
    """The share of a record's samples in which the force is above a tenth of its peak."""
    force = record.values[_force_row(record.layout)]
    size = np.abs(force - np.median(force))
    return float(np.mean(size > 0.1 * size.max()))


def is_hit(record: Record) -> bool:
    """Whether a time record's force is a hammer's. An import states no excitation, so its force tells."""
    return record.layout.excitation == "hammer" or (not record.layout.excitation and _spread(record) <= 0.05)


def _with_window(record: Record, decays: dict[tuple[float, int], float]) -> Record:
    """Imported hits get windows here. All of one length share a decay, so that they can be compared."""
    layout = record.layout
    if layout.excitation or layout.window != Window() or not is_hit(record):
        return record
    hit = check_hit(record.values[_force_row(layout)], layout.rate)
    if not hit.ok:
        log.warning("%s: %s", record.tags.source or record.tags.label, hit.reason)
    key = (layout.rate, record.values.shape[1])
    if key not in decays:
        decays[key] = signals.needed_decay(record.values[layout.rows("response")], layout.rate, hit.start)
        if decays[key]:
            log.info(
                "The response outlasts the record: an exponential window of %.3g/s is applied", decays[key]
            )
    window = Window(decays[key], hit.force_seconds(layout.rate) if hit.ok else 0.0)
    return replace(record, layout=replace(layout, excitation="hammer", window=window))


def _ringing_left(record: Record) -> float:
    layout, force = record.layout, record.values[_force_row(record.layout)]
    size = np.abs(force - np.median(force))
    start = int(np.argmax(size > 0.02 * size.max()))
    left = signals.ringing_left(record.values[layout.rows("response")], start)
    return left * np.exp(-layout.window.decay * (len(force) - start) / layout.rate)


def _choose_segments(groups: dict[tuple[str, str, float], DataSet]) -> dict[float, int]:
    """For each rate, one segment for all labels, so that their FRFs share their lines."""
    wanted: dict[float, int] = defaultdict(int)
    fitting: dict[float, int] = defaultdict(lambda: _LONGEST_SEGMENT)
    for (label, _, rate), group in groups.items():
        lengths = np.array([entry.length for entry in group.entries])
        longest = min(2 ** int(np.log2(lengths.min())), _LONGEST_SEGMENT)
        fitting[rate] = min(fitting[rate], longest)
        while longest > _SHORTEST_SEGMENT and (2 * lengths // longest - 1).sum() < _AVERAGES_WANTED:
            longest //= 2
        trial = FrfAverage(group, longest).result()
        line, width = narrowest_peak(trial.record.values, trial.coherence, min(trial.averages))
        if width < _LINES_NEEDED:
            log.warning(
                "%r: the record is too short to resolve the peak at %.4g Hz, which reads low. "
                "Its lines are %.3g Hz apart. Record for several times as long.",
                label, line * rate / longest, rate / longest,
            )  # fmt: skip
        enough = 2 ** int(np.ceil(np.log2(max(longest * _LINES_WANTED / width, 1024))))
        wanted[rate] = max(wanted[rate], min(enough, longest))
    return {rate: min(segment, fitting[rate]) for rate, segment in wanted.items()}
