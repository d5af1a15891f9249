"""Spectra, transmissibilities and FRFs, averaged for each state, and the bands that a model reads in them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...acquisition.dataset import DataSet, open_data
from ...acquisition.record import Tags
from ...common.errors import InputError
from ...common.files import StrPath
from ...dsp.spectra import coherence
from ..model import Model
from ..prediction import readings_for
from ..stages.features import Bands
from ..stages.inputs import Inputs
from ..stages.spectra import NO_REFERENCE, Spectra
from .sample import LONGEST, Sample, comparable, spread

Array = NDArray[Any]
Span = tuple[float, float]  # Hz

_LONGEST_SEGMENT = 2048


@dataclass(frozen=True, eq=False)
class Curves:
    """One quantity against frequency in Hz: for each state its magnitude in `unit`, or complex values."""

    frequency: Array
    values: Mapping[str, Array]
    coherence: Mapping[str, Array] = field(default_factory=dict)
    name: str = ""
    quantity: str = "Magnitude"
    unit: str = ""
    bands: Sequence[Span] = ()


class BandsRead(NamedTuple):
    """In one curve: the bands that name the state, and those that are only watched for anything new."""

    name: str
    deciding: list[Span]
    watched: list[Span]
    features: int  # how many decide


def bands_read(model: Model) -> list[BandsRead]:
    """One for each of the model's curves. In a model of one state, every band decides."""
    if model.spectra is None:
        return []
    bands, frequency = (
        Bands.join([stage.bands for stage in model.bands]),
        model.spectra.frequency(model.inputs),
    )
    deciding = np.full(bands.size, model.projection is None)
    if model.projection is not None:
        deciding[model.projection.columns] = True
    found = []
    for curve, name in enumerate(model.spectra.names(model.inputs)):
        chosen, others = (bands.take((bands.curve == curve) & side) for side in (deciding, ~deciding))
        found.append(BandsRead(name, _spans(chosen, frequency), _spans(others, frequency), chosen.size))
    return found


def model_curves(model: Model, data: DataSet | StrPath, most: int = 3) -> list[Curves]:
    """The curves that the model relies on most, from a sample of `data`, with its bands."""
    batches = ((each.values, each.tags) for each in readings_for(model, sample_for(model, data)))
    if model.modal is not None:
        rows = np.array(spread(range(len(model.inputs.channels)), most))
        return _mean_curves(Spectra(0, rows, np.full(len(rows), NO_REFERENCE)), model.inputs, batches)
    if model.spectra is None:
        return []
    read = bands_read(model)
    chosen = np.argsort([-each.features for each in read], kind="stable")[:most]
    spectra = Spectra(model.spectra.segment, model.spectra.channel[chosen], model.spectra.reference[chosen])
    curves = _mean_curves(spectra, model.inputs, batches)
    return [replace(each, bands=read[index].deciding) for each, index in zip(curves, chosen, strict=True)]


def sample_for(model: Model, data: DataSet | StrPath) -> Sample:
    """A sample whose records are long enough for the model, also at the rig's rate."""
    inputs = model.inputs
    needed = inputs.length * (inputs.rig_rate / inputs.rate if inputs.rig_rate else 1)
    return Sample(open_data(data), longest=max(LONGEST, int(needed) + 1))


def data_curves(data: DataSet | StrPath, most: int = 3) -> list[Curves]:
    """From a sample: the spectra or FRFs of a few channels, then some transmissibilities to the first."""
    sample = Sample(comparable(open_data(data)))
    layout, shortest = sample.entries[0].layout, min(entry.length for entry in sample.entries)
    if layout.kind == "features":
        raise InputError(f"{sample.path}: holds ready-made features, which have no spectra.")
    rows = layout.rows("response") or list(range(len(layout.channels)))
    pairs = [(row, NO_REFERENCE) for row in spread(rows, most)]
    segment = 0
    if layout.kind == "time":
        segment = min(_LONGEST_SEGMENT, max(shortest // 4, min(shortest, 64)))
        pairs += [(row, rows[0]) for row in spread(rows[1:], most - 1)]
    units, lines = (
        tuple(each.unit for each in layout.channels),
        None if segment else np.array(layout.frequency),
    )
    inputs = Inputs(
        layout.kind, tuple(layout.names), units, shortest, np.empty(0), layout.rate, frequency=lines
    )
    batches = ((batch.values, batch.tags) for batch in sample.batches())
    return _mean_curves(Spectra(segment, *np.transpose(pairs)), inputs, batches)


def _mean_curves(
    spectra: Spectra, inputs: Inputs, batches: Iterable[tuple[Array, list[Tags]]]
) -> list[Curves]:
    """Root mean squares over the records, leaving out what a gap or a dead channel spoils."""
    sums: defaultdict[str, Any] = defaultdict(int)
    counts: defaultdict[str, Any] = defaultdict(int)
    for values, tags in batches:
        power = spectra(values, inputs.rate)
        both = np.stack([power, np.full_like(power, np.nan)], axis=1)
        for curve in np.flatnonzero(spectra.reference != NO_REFERENCE) if spectra.segment else ():
            pair = values[:, spectra.reference[curve]], values[:, spectra.channel[curve]]
            both[:, 1, curve] = coherence(*pair, inputs.rate, spectra.segment).values
        for each, record in zip(tags, both, strict=True):
            sound = np.isfinite(record)
            sums[each.label] += np.where(sound, record, 0).astype(float)
            counts[each.label] += sound.astype(int)
    with np.errstate(invalid="ignore"):
        means = {state: total / counts[state] for state, total in sums.items()}
    return [
        Curves(
            spectra.frequency(inputs),
            {state: np.sqrt(mean[0, curve]) for state, mean in means.items()},
            {state: mean[1, curve] for state, mean in means.items() if np.isfinite(mean[1, curve]).any()},
            name,
            *_quantity(inputs, spectra.channel[curve], spectra.reference[curve]),
        )
        for curve, name in enumerate(spectra.names(inputs))
    ]


def _quantity(inputs: Inputs, channel: int, reference: int) -> tuple[str, str]:
    unit = inputs.units[channel]
    if reference != NO_REFERENCE:
        base = inputs.units[reference]
        return "Transmissibility", "" if unit == base else f"({unit or '?'})/({base or '?'})"
    return ("FRF", unit) if inputs.kind == "frf" else ("Spectral density", f"{unit or 'unit'}/√Hz")


def _spans(bands: Bands, frequency: Array) -> list[Span]:
    """Bands that touch are merged. A line reaches half way to its neighbours."""
    read = np.zeros(len(frequency) + 2, bool)
    for first, width in zip(bands.first, bands.width, strict=True):
        read[first + 1 : first + width + 1] = True
    edges = np.interp(np.flatnonzero(np.diff(read)) - 0.5, np.arange(len(frequency)), frequency).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
