"""The one pass over the records: training keeps their spectra and statistics, not their samples."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...acquisition.dataset import DataSet
from ...common.errors import InputError
from ..parts import map_parts
from ..reading import Readings, read
from ..stages.sensor_checks import SignalStatistics, signal_statistics
from .node_sensor import as_the_node_sees
from .plan import Plan

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Corpus:
    """One row for each record, and more for the copies that stand for the node's clock error."""

    plan: Plan
    record: Array  # copies share this number, which counts records in the data set's order
    classes: Array
    specimen: Array
    condition: Array
    curves: dict[int, Array]  # by segment: rows x curves x lines
    statistics: dict[int, SignalStatistics]  # by segment, for time records
    values: Array | None

    @property
    def healthy_classes(self) -> Array:
        return np.isin(self.plan.labels, self.plan.healthy)

    def healthy_among(self, rows: Array) -> Array:
        return rows[self.healthy_classes[self.classes[rows]]]


def gather(data: DataSet, plan: Plan, scheduler: str | None = None) -> Corpus:
    columns: dict[Any, list[Array]] = {}
    for part in map_parts(partial(_measure_part, plan), data, scheduler):
        for measured in part:
            for key, column in measured.items():
                columns.setdefault(key, []).append(column)
    # Joined one at a time, so that the largest is never held twice beside the rest.
    joined = {key: np.concatenate(columns.pop(key)) for key in list(columns)}
    return Corpus(
        plan=replace(plan, inputs=replace(plan.inputs, peak=joined["peak"].max(axis=0).astype(float))),
        record=np.cumsum(joined["first"]) - 1,
        classes=np.searchsorted(plan.labels, joined["label"]),
        specimen=joined["specimen"],
        condition=joined["condition"],
        curves={segment: joined["curves", segment] for segment in plan.spectra},
        statistics={s: SignalStatistics(*joined["statistics", s].swapaxes(0, 1)) for s in plan.spectra if s},
        values=joined.get("values"),
    )


def check_blocks(length: int, segment: int) -> tuple[int, int]:
    """The sensor checks' block, and how many of them the segments of a record span."""
    return segment // 2, length // (segment // 2)


def _measure_part(plan: Plan, part: DataSet) -> list[dict[Any, Array]]:
    return list(_measure_all(plan, part))


def _measure_all(plan: Plan, part: DataSet) -> Iterator[dict[Any, Array]]:
    for readings in read(part, plan.inputs, plan.condition):
        finite = np.isfinite(readings.values).all(axis=(1, 2))
        if not finite.all():
            source = readings.tags[int(finite.argmin())].source or "a record"
            raise InputError(f"{part.path}: {source} holds NaN or infinity. Leave it out of the data set.")
        yield _measure(plan, readings)


def _measure(plan: Plan, readings: Readings) -> dict[Any, Array]:
    # Seeded by the content, so that the result does not depend on which worker reads it.
    rng = np.random.default_rng([plan.seed, zlib.crc32(readings.values[0].tobytes())])
    values = as_the_node_sees(readings.values, plan.inputs, plan.sensor, rng)
    copies = len(values) // len(readings.values)
    measured: dict[Any, Array] = {
        "first": np.arange(len(values)) % copies == 0,
        "label": np.repeat([tags.label for tags in readings.tags], copies),
        "specimen": np.repeat([tags.specimen for tags in readings.tags], copies),
        "condition": np.repeat(readings.condition, copies),
        "peak": np.abs(values).max(axis=(0, 2))[None],
    }
    for segment, spectra in plan.spectra.items():
        measured["curves", segment] = np.nan_to_num(
            spectra(values, plan.inputs.rate).astype(np.float32), posinf=0
        )
        if segment:
            found = signal_statistics(values, *check_blocks(plan.inputs.length, segment))
            measured["statistics", segment] = np.stack(found, axis=1)
    if plan.keep_values:
        measured["values"] = values
    return measured
