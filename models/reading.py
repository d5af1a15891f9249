"""Giving a model the values it expects: channels matched by name, units converted, long records cut."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition.dataset import BATCH_BYTES, Batch, DataSet
from ..acquisition.record import Layout, Tags
from ..common import units
from ..common.errors import InputError
from .stages.inputs import Inputs

Array = NDArray[Any]

_KINDS = {"time": "time records", "frf": "FRFs", "features": "ready-made features"}


@dataclass(frozen=True, eq=False)
class Readings:
    """`values` is records x channels x length, as `Inputs` describes; `condition` is NaN if none is read."""

    values: Array
    condition: Array
    tags: list[Tags]


def read(data: DataSet, inputs: Inputs, condition: str | None = None) -> Iterator[Readings]:
    """Every record in order. One that is several of the model's records long yields them all."""
    check_fit(data, inputs)
    for batch in _bounded_batches(data, inputs):
        yield conform(batch, inputs, condition, data.path)


def check_fit(data: DataSet, inputs: Inputs) -> None:
    """Refuse data that does not fit the model before any of it is read."""
    for entry in {(id(entry.layout), entry.length): entry for entry in data.entries}.values():
        _match(entry.layout, entry.length, inputs, data.path)


def conform(batch: Batch, inputs: Inputs, condition: str | None, origin: object) -> Readings:
    rows, factors, span = _match(batch.layout, batch.values.shape[2], inputs, origin)
    values = batch.values if rows == list(range(batch.values.shape[1])) else batch.values.take(rows, axis=1)
    if (factors != 1).any():
        values = values * factors[:, None].astype(np.real(values).dtype)
    pieces = values.shape[2] // span
    values = values[:, :, : pieces * span].reshape(len(values), len(rows), pieces, span).swapaxes(1, 2)
    values = values.reshape(-1, len(rows), span)
    if span != inputs.length:
        values = resample(values, inputs.rate / inputs.rig_rate)[:, :, : inputs.length]
    tags = [_later(tags, k * span, batch.layout.rate) for tags in batch.tags for k in range(pieces)]
    if condition is None:
        return Readings(values, np.full(len(tags), np.nan), tags)
    for each in tags:
        if condition not in each.conditions:
            raise InputError(
                f"{origin}: {each.source or 'a record'} has no {condition}, which the model corrects for. "
                "Import or acquire the records with it."
            )
    return Readings(values, np.array([each.conditions[condition] for each in tags], float), tags)


def resample(values: Array, ratio: float) -> Array:
    """To `ratio` times the rate, through an anti-aliasing filter."""
    from scipy.signal import resample_poly

    fraction = Fraction(ratio).limit_denominator(2000)
    return resample_poly(values, fraction.numerator, fraction.denominator, axis=-1, padtype="mean")


def _later(tags: Tags, samples: int, rate: float) -> Tags:
    if not samples:
        return tags
    time = None if tags.time is None else tags.time + samples / rate
    return replace(tags, offset=tags.offset + samples, time=time)


def _bounded_batches(data: DataSet, inputs: Inputs) -> Iterator[Batch]:
    """As `data.batches()`, but a record too long for memory comes in parts."""
    start = 0
    for index, entry in enumerate(data.entries):
        fits = BATCH_BYTES // (8 * len(entry.layout.channels))
        if entry.length > max(fits, 2 * inputs.length):
            yield from data.select(range(start, index)).batches()
            start, span = index + 1, _match(entry.layout, entry.length, inputs, data.path)[2]
            step = max(1, fits // span) * span
            for part, block in enumerate(data.blocks(index, step)):
                if block.shape[1] >= span:
                    yield Batch(
                        block[None], entry.layout, [_later(entry.tags, part * step, entry.layout.rate)]
                    )
    yield from data.select(range(start, len(data))).batches()


def _match(layout: Layout, length: int, inputs: Inputs, origin: object) -> tuple[list[int], Array, int]:
    """The rows to read, their factors, and how many of the data's samples make one of the model's records."""
    if layout.kind != inputs.kind:
        raise InputError(f"{origin}: holds {_KINDS[layout.kind]}, but the model reads {_KINDS[inputs.kind]}.")
    rows = _rows(layout, inputs, origin)
    factors = []
    for row, unit in zip(rows, inputs.units, strict=True):
        channel = layout.channels[row]
        try:
            factors.append(units.factor(channel.unit, unit))
        except InputError:
            raise InputError(
                f"{origin}: channel {channel.name!r} has {units.describe(channel.unit)}, but the model was "
                f"trained on {units.describe(unit)}. Import both sets of records with the right --unit."
            ) from None
    if inputs.frequency is not None and (
        length != inputs.length or not np.allclose(layout.frequency, inputs.frequency, rtol=1e-5)
    ):
        raise InputError(
            f"{origin}: its FRFs have {length} lines up to {layout.frequency[-1]:g} Hz, but the model reads "
            f"{inputs.length} lines up to {inputs.frequency[-1]:g} Hz. Measure with the training settings."
        )
    span = _span(layout.rate, inputs, origin) if layout.kind == "time" else length
    if length < span:
        raise InputError(
            f"{origin}: its records have {length} samples, but the model needs {span}. "
            f"Record for longer, or import with --record-length {span}."
        )
    return rows, np.array(factors), span


def _rows(layout: Layout, inputs: Inputs, origin: object) -> list[int]:
    names = layout.names
    exact = {name: row for row, name in enumerate(names)}
    loose = {name.casefold(): row for row, name in enumerate(names)}
    found = exact | loose if len(loose) == len(names) else exact
    rows = [exact.get(name, found.get(name.casefold(), -1)) for name in inputs.channels]
    if -1 in rows:
        raise InputError(
            f"{origin}: the model reads channel {inputs.channels[rows.index(-1)]!r}, but the data has only "
            f"{', '.join(names[:20])}. Name the channels as in training."
        )
    return rows


def _span(rate: float, inputs: Inputs, origin: object) -> int:
    if abs(rate / inputs.rate - 1) <= inputs.rate_tolerance + 1e-9:
        return inputs.length
    if inputs.rig_rate and abs(rate / inputs.rig_rate - 1) <= inputs.rate_tolerance + 1e-9:
        return int(np.ceil(inputs.length * inputs.rig_rate / inputs.rate - 1e-6))
    raise InputError(
        f"{origin}: sampled at {rate:g} S/s, but the model needs {inputs.rate:g} S/s within "
        f"{inputs.rate_tolerance:.2%}. Record at that rate, or train on data like this."
    )
