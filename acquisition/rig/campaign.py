"""Recording one label into a data set. Each record is on the disk before it is reported."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.files import StrPath
from ...dsp.spectra import cross_spectra
from ..dataset import DataSet
from ..devices.base import DeviceError
from ..devices.interrupts import exit_on_termination, uninterrupted
from ..devices.opening import open_device
from ..frf_estimate import FrfAverage
from ..record import Record, Tags
from ..writer import DataWriter
from .file import open_rig
from .hammer import HammerTest, RedoRequest
from .observer import Coherence, Observer
from .recorder import Recorder
from .runs import Run, Runs
from .settings import Rig
from .stream import attempt, steady_test

log = logging.getLogger(__name__)

DEFAULT_REPEATS = 10
_DROPS_IN_A_ROW = 5
_LIVE_SEGMENT = 1024


def acquire(
    rig: Rig | StrPath,
    output: StrPath,
    label: str,
    *,
    repeats: int | None = None,
    specimen: str = "",
    conditions: Mapping[str, float] | None = None,
    redo: Sequence[str] = (),
    observer: Observer | None = None,
) -> int:
    """Add `repeats` records, or with a hammer as many hits at each point. Returns how many the run holds.

    The same call after an interruption finishes that run; after a finished one, it starts another.
    `redo` names hammer points at which the label's latest hits are replaced.
    """
    rig, observer = open_rig(rig), observer or Observer()
    repeats = (rig.hammer.hits if rig.hammer else DEFAULT_REPEATS) if repeats is None else repeats
    points = rig.hammer.points if rig.hammer else []
    if repeats < 1 or not label.strip():
        raise InputError(f"a run needs a label and one repeat or more, not {label!r} and {repeats}")
    if unknown := [point for point in redo if point not in points]:
        raise InputError(f"cannot redo {unknown[0]!r}: the rig's hammer points are {points}")
    tags = Tags(label, specimen=specimen, conditions=conditions or {})
    runs = Runs(Path(output))
    redone = runs.latest(tags) if redo else None
    if redo and not redone:
        raise InputError(
            f"{output}: no hits with the label {label!r} to redo. Leave out --redo to record them."
        )

    if rig.hammer:
        # The first use compiles the kernels, which would outlast the device's buffer between two hits.
        cross_spectra(np.eye(2, 16), 1.0, 0, 16).transfer()
    draw = len(runs.entries)
    with exit_on_termination(), closing(open_device(rig, label, conditions, draw)) as device:
        recorder = Recorder(rig, device, tags, observer)
        if rig.hammer:
            test = HammerTest(rig.hammer, recorder, runs.hammer_decay(device.rate, recorder.length))
            takers = {point: partial(test.take, point) for point in redo or points}
        else:
            takers = {"": steady_test(rig, recorder, draw)}
        run = redone or runs.resume_or_start(tags, recorder.layout, recorder.length, [repeats, points])
        recorder.tags = replace(tags, source=run.name)
        band = rig.shaker.band if rig.shaker else (0, rig.hammer.band if rig.hammer else device.rate)
        with DataWriter(output, run.name) as writer:
            return _Campaign(run, takers, repeats, writer, observer, band, replacing=bool(redo)).finish()


class _Campaign:
    """Takes what a run still lacks. A test without a hammer has the one point ""."""

    def __init__(
        self,
        run: Run,
        takers: Mapping[str, Callable[[], Record]],
        repeats: int,
        writer: DataWriter,
        observer: Observer,
        band: tuple[float, float],
        replacing: bool,
    ) -> None:
        self._run, self._takers, self._repeats = run, takers, repeats
        self._writer, self._observer, self._band = writer, observer, band
        self._total = repeats * len(takers)
        kept: dict[str, list[Path]] = {point: [] for point in takers}
        for entry in run.kept:
            force = entry.layout.rows("force")
            point = entry.layout.channels[force[0]].point if entry.layout.excitation == "hammer" else ""
            kept.get(point, []).append(entry.file)
        # Hits that are redone stay until their replacements are all saved.
        self._outdated = kept if replacing else {}
        self._files = {point: [] for point in takers} if replacing else kept
        self._averages: dict[str, FrfAverage] = {}
        self._taken: list[str] = [point for point, files in self._files.items() for _ in files]

    def finish(self) -> int:
        if self._taken:
            log.info("Resuming: %d of %d records are already saved.", len(self._taken), self._total)
        drops = 0
        while lacking := [point for point, files in self._files.items() if len(files) < self._repeats]:
            point = lacking[0]
            self._observer.progress(len(self._taken), self._total)
            if point:
                log.info("Hit point %s (%d of %d)", point, len(self._files[point]) + 1, self._repeats)
            try:
                outcome = attempt(self._takers[point])
            except RedoRequest:
                self._take_back()
                continue
            if isinstance(outcome, Record):
                drops = 0
                self._save(point, outcome)
                continue
            log.warning("Dropped: %s.", outcome.cause)
            self._observer.rejected(outcome.cause)
            drops += not (point and outcome.record)  # an operator may miss as often as they like
            if drops == _DROPS_IN_A_ROW:
                raise DeviceError(
                    f"Stopped after {drops} dropped records in a row: {outcome.cause}. "
                    f"{len(self._taken)} of {self._total} are saved; the same command takes the rest."
                )
        self._observer.progress(self._total, self._total)
        if self._run.marker:
            self._run.marker.unlink(missing_ok=True)
        return len(self._taken)

    def _save(self, point: str, record: Record) -> None:
        with uninterrupted():
            self._writer.add(record)
            (file,) = self._writer.commit()
            self._files[point].append(file)
            self._taken.append(point)
            if len(self._files[point]) == self._repeats:
                for outdated in self._outdated.pop(point, []):
                    self._writer.withdraw(outdated)
            log.info("Saved %d of %d: %s", len(self._taken), self._total, file.name)
        layout = record.layout
        if len(layout.rows("force")) != 1 or not layout.excitation:
            return self._observer.saved(record, None)
        if point in self._averages:
            self._averages[point].add(record)
        else:
            segment = min(_LIVE_SEGMENT, record.values.shape[1]) if layout.excitation == "random" else None
            earlier = self._stored(self._files[point][:-1])
            self._averages = {point: FrfAverage([*earlier, record], segment)}
        estimate = self._averages[point].result()
        frequency = np.array(estimate.record.layout.frequency)
        inside = (frequency > self._band[0]) & (frequency <= self._band[1])
        coherence = Coherence(frequency[inside], estimate.coherence[:, inside], estimate.record.layout.names)
        self._observer.saved(record, coherence)

    def _take_back(self) -> None:
        if not self._taken:
            return log.info("There is no hit to redo yet.")
        point = self._taken.pop()
        self._writer.withdraw(self._files[point].pop())
        self._averages = {}
        log.info("The last hit at point %s is withdrawn.", point)

    def _stored(self, files: list[Path]) -> list[Record]:
        """The few hits that a point already has. A long shaker run starts its live average afresh."""
        if not files or "" in self._takers:
            return []
        data = DataSet(self._writer.path)
        return list(data.select(index for index, entry in enumerate(data.entries) if entry.file in files))
