"""The bands that selection may choose from, and their values for every record."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dsp.mahalanobis import fit_bands
from ..stages.compensation import stretched
from ..stages.features import BandLevels, Bands, NoveltyBands
from ..stages.spectra import NO_REFERENCE, Spectra

Array = NDArray[Any]

# Candidates are thinned, narrowest first, until there are no more than this many, or this many values.
_MOST_CANDIDATES = 16_000
_MOST_VALUES = 60_000_000
_NOVELTY_WIDTHS = (4, 8, 16, 32)
_FLOOR = 0.2
_ROWS_AT_ONCE = 64
_PROBE_STRETCH = 0.005
_PROBE_GAIN = 1.3
_STRETCH_ZONES = 8
_GAIN_ZONES = 3


@dataclass(frozen=True)
class Lines:
    """The lines that bands may use."""

    first: int
    stop: int

    @property
    def count(self) -> int:
        return self.stop - self.first


def level_bands(curves: Array, lines: Lines, records: int) -> Bands:
    """Half-overlapping bands of every power-of-two width, and the whole range."""
    widths = [2**power for power in range(int(np.log2(lines.count)) + 1)]
    return _thinned(curves, lines, records, sorted({*widths, lines.count}))


def novelty_bands(curves: Array, lines: Lines, records: int) -> Bands:
    return _thinned(curves, lines, 4 * records, sorted({min(w, lines.count) for w in _NOVELTY_WIDTHS}))


def tiles(curves: Array, lines: Lines, most: int) -> Bands:
    """Equal bands side by side, as narrow as `most` of them allow."""
    width = min(lines.count, -(-lines.count * len(curves) // most))
    return _on_each(curves, np.arange(lines.first, lines.stop - width + 1, width), width)


def fit_levels(bands: Bands, curves: Array, rows: Array) -> BandLevels:
    sample = _band_means(bands, curves[rows[:: -(-len(rows) // 200)]])
    return BandLevels(bands, np.maximum(_FLOOR * np.quantile(sample, 0.2, axis=0), 1e-30).astype(float))


def levels_of(levels: BandLevels, curves: Array) -> Array:
    """The same as `levels(curves)`, in time that does not grow with the bands' overlap."""
    means = _band_means(levels.bands, curves)
    means += levels.floor.astype(np.float32)
    return np.log(means, out=means)


def fit_novelty(bands: Bands, curves: Array, healthy: Array, logarithmic: bool) -> NoveltyBands:
    lines, starts = bands.gather(curves[healthy])
    return NoveltyBands(bands, fit_bands(np.sqrt(lines), np.c_[starts, bands.width]), logarithmic)


def novelty_of(bands: Bands, curves: Array, healthy: Array, logarithmic: bool) -> Array:
    """records x bands. A baseline's own records look too close to it, so each is scored without its block."""
    used, position = np.unique(bands.curve, return_inverse=True)
    magnitudes = np.sqrt(curves[:, used]).reshape(len(curves), -1)
    table = np.c_[position * curves.shape[2] + bands.first, bands.width]
    distances = fit_bands(magnitudes[healthy], table).distances(magnitudes)
    for block in np.array_split(healthy, min(4, len(healthy))):
        others = np.setdiff1d(healthy, block)
        if len(others) > 1:
            distances[block] = fit_bands(magnitudes[others], table).distances(magnitudes[block])
    return np.log1p(distances) if logarithmic else distances


def probes(levels: BandLevels, spectra: Spectra, typical: Array, frequency: Array, lines: Lines) -> Array:
    """changes x bands: what kinds of damage that nobody recorded would do to the `typical` healthy curves.

    Resonances drop a little in one part of the spectrum; one sensor, or all, read more in one part.
    """
    lowered = stretched(typical[None], frequency, np.array([1 + _PROBE_STRETCH]))[0]
    changed = []
    for zone in np.array_split(np.arange(lines.first, lines.stop), _STRETCH_ZONES):
        changed.append(typical.copy())
        changed[-1][:, zone] = lowered[:, zone]
    exponents = [(spectra.channel == c) * 1 - (spectra.reference == c) for c in np.unique(spectra.channel)]
    for exponent in [*exponents, (spectra.reference == NO_REFERENCE) * 1]:
        for zone in np.array_split(np.arange(lines.first, lines.stop), _GAIN_ZONES):
            changed.append(typical.copy())
            changed[-1][:, zone] *= _PROBE_GAIN ** exponent[:, None]
    return levels_of(levels, np.array(changed)) - levels_of(levels, typical[None])


def _band_means(bands: Bands, curves: Array) -> Array:
    """From sums over every power-of-two width in turn; a running sum would lose quiet lines after loud."""
    used, curve = np.unique(bands.curve, return_inverse=True)
    means = np.zeros((len(curves), bands.size), np.float32)
    for start in range(0, len(curves), _ROWS_AT_ONCE):
        sums, out = curves[start : start + _ROWS_AT_ONCE][:, used], means[start : start + _ROWS_AT_ONCE]
        for power in range(int(bands.width.max()).bit_length()):
            step = 1 << power
            has = np.flatnonzero(bands.width & step)
            out[:, has] += sums[:, curve[has], bands.first[has] + (bands.width[has] & (step - 1))]
            sums = sums[:, :, :-step] + sums[:, :, step:]
    means /= bands.width.astype(np.float32)
    return means


def _thinned(curves: Array, lines: Lines, records: int, widths: list[int]) -> Bands:
    room = min(_MOST_CANDIDATES, _MOST_VALUES // records)
    parts: list[Bands] = []
    for width in reversed(widths):
        hop = max(1, width // 2)
        while not parts and len(curves) * lines.count // hop > room and hop < lines.count:
            hop *= 2
        last = lines.stop - width
        part = _on_each(curves, np.unique([*range(lines.first, last, hop), last]), width)
        if parts and part.size > room:
            break
        parts.append(part)
        room -= part.size
    return Bands.join(parts)


def _on_each(curves: Array, firsts: Array, width: int) -> Bands:
    return Bands(
        np.repeat(curves, len(firsts)),
        np.tile(firsts, len(curves)),
        np.full(len(curves) * len(firsts), width),
    )
