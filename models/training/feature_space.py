"""Choosing a recipe's features from some records, and giving their values for all."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...common.errors import InputError
from ..modal_features import ModalFeatures, fit_modal_features
from ..selection.genetic import GeneticSelector
from ..selection.greedy import class_contrasts, greedy_order
from ..stages.compensation import Compensation, knot_weights
from ..stages.features import BandLevels, Bands, NoveltyBands
from ..stages.spectra import NO_REFERENCE
from . import candidates
from .conditions import fit_offsets, fit_stretch
from .corpus import Corpus
from .options import Family, Options, Recipe

Array = NDArray[Any]
Kept = TypeVar("Kept")

_TILES = {"time": 400, "frf": 2000}
_BANKS_KEPT = 2
_MODAL_ROWS, _MODAL_RECORDS = 3, 300
_NEED_STATES = ("novelty", "spectrum", "pca")  # families that serve only to tell states apart


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """`values` has a row for every row of the corpus; `inputs` are the columns that the classifier reads."""

    values: Array
    inputs: Array
    bands: tuple[BandLevels | NoveltyBands, ...] = ()
    modal: ModalFeatures | None = None
    compensation: Compensation | None = None
    probes: Array | None = None


@dataclass(frozen=True, eq=False)
class _Bank:
    levels: BandLevels
    values: Array
    probes: Array


class FeatureSpace:
    """Whatever needs no labels (floors, the effect of temperature) is learned once, from `known` rows."""

    def __init__(self, corpus: Corpus, known: Array, options: Options) -> None:
        self.corpus, self.known, self.options = corpus, known, options
        self._stretch = fit_stretch(corpus, known)
        self._kept: dict[str, dict[Hashable, Any]] = {}

    def choose(self, recipe: Recipe, rows: Array, *, longest: int = 0) -> FeatureSet:
        """`longest` is the largest size that will be asked for with these rows: one search serves all."""
        if recipe.family == "table":
            return self._table(recipe, rows)
        if recipe.family == "modal":
            modal, values = self._modal
            return self._finish(values, np.arange(modal.size), modal=modal)
        curves = self._curves(recipe.segment)
        if recipe.family in ("spectrum", "pca"):
            levels, values = self._keep("tiles", recipe.segment, 1, lambda: self._tiles(recipe.segment))
            return self._finish(values, np.arange(levels.size), bands=(levels,))

        key = (replace(recipe, size=0, coverage=0, rank=0, classifier="lda"), rows.tobytes())
        count = max(recipe.size, longest) if recipe.selector == "greedy" else recipe.size
        bands, values = self._keep("orders", (key, count), 200, lambda: self._order(recipe, rows, count))
        bands, values = bands.take(np.arange(min(recipe.size, bands.size))), values[:, : recipe.size]
        stages: list[BandLevels | NoveltyBands] = []
        levels, probes = bands, None
        if recipe.family == "novelty":
            healthy = self.corpus.healthy_among(rows)
            stages.append(candidates.fit_novelty(bands, curves, healthy, self._logarithmic))
            levels = bands.take(np.arange(0))
        if recipe.coverage:
            extra, extra_values, probes = self._cover(recipe, rows, bands, levels, values[:, : levels.size])
            levels, values = Bands.join([levels, extra]), np.hstack([values, extra_values])
        if levels.size:
            stages.append(candidates.fit_levels(levels, curves, self.known))
        return self._finish(values, np.arange(bands.size), bands=tuple(stages), probes=probes)

    def _order(self, recipe: Recipe, rows: Array, count: int) -> tuple[Bands, Array]:
        if recipe.family == "novelty":
            curves, healthy = self._curves(recipe.segment), self.corpus.healthy_among(rows)
            bands = candidates.novelty_bands(
                self._curve_numbers(recipe), self._lines(recipe.segment), len(curves)
            )
            values = self._keep(
                "novelty",
                (recipe.segment, rows.tobytes()),
                1,
                lambda: candidates.novelty_of(bands, curves, healthy, self._logarithmic),
            )
        else:
            bank = self._bank(recipe)
            bands, values = bank.levels.bands, bank.values
        sensors = self._sensors(bands, recipe.segment)
        allowed = (sensors != recipe.without).all(axis=1)
        x, classes = self._compensated(values, rows), self.corpus.classes[rows]
        # Coordinates in which a step is about four lines sideways, or half a doubling of the width.
        places = np.c_[1e6 * bands.curve, (bands.first + bands.width / 2) / 4, 2 * np.log2(bands.width)]
        chosen = self._select(recipe, x, classes, count, allowed, sensors, places) if count else np.arange(0)
        return bands.take(chosen), values[:, chosen]

    def _select(
        self,
        recipe: Recipe,
        x: Array,
        classes: Array,
        count: int,
        allowed: Array,
        sensors: Array,
        places: Array,
    ) -> Array:
        limits = {"allowed": allowed, "sensors": sensors, "most_sensors": recipe.sensors}
        chosen = greedy_order(*class_contrasts(x, classes), count, **limits)
        if recipe.selector == "greedy" or len(chosen) < count:
            return chosen
        # The other selectors keep to the greedy choice of sensors, if their number is limited.
        pool = np.flatnonzero(
            allowed & (np.isin(sensors, sensors[chosen]).all(axis=1) | (not recipe.sensors))
        )
        if recipe.selector == "random":
            return np.random.default_rng(self.options.seed).choice(pool, count, replace=False)
        selector = GeneticSelector(count, places=places[pool], random_state=self.options.seed)
        return pool[selector.fit(x[:, pool], classes).chosen_]

    def _cover(
        self, recipe: Recipe, rows: Array, read: Bands, given: Bands, given_values: Array
    ) -> tuple[Bands, Array, Array]:
        """Further bands through which the gate would notice changes that no recorded state shows."""
        # Powers follow the excitation, which hides small changes; transmissibilities do not.
        widen = recipe.family == "power" and self.options.family is None
        bank = self._bank(replace(recipe, family="mixed") if widen else recipe)
        pool = Bands.join([given, bank.levels.bands])
        values = np.hstack([given_values, bank.values])
        probes = np.hstack([self._probes(given, recipe.segment), bank.probes]) if given.size else bank.probes
        sensors = self._sensors(pool, recipe.segment)
        allowed = (sensors != recipe.without).all(axis=1) & ~np.isin(_codes(pool), _codes(given))
        # Other damage may show on a sensor that no recorded state needs, so only a budget leaves one out.
        if read.size and recipe.sensors:
            allowed &= np.isin(sensors, self._sensors(read, recipe.segment)).all(axis=1)
        residuals = class_contrasts(self._compensated(values, rows), self.corpus.classes[rows])[0]
        visible = probes[np.abs(probes[:, allowed]).max(axis=1, initial=0) > 1e-4]
        limits = {"allowed": allowed, "sensors": sensors, "most_sensors": 0 if read.size else recipe.sensors}
        extra = greedy_order(residuals, visible, recipe.coverage, chosen=np.arange(given.size), **limits)
        return pool.take(extra), values[:, extra], visible[:, [*range(given.size), *extra]]

    def _probes(self, bands: Bands, segment: int) -> Array:
        curves, spectra = self._curves(segment), self.corpus.plan.spectra[segment]
        healthy = self.corpus.healthy_among(self.known)
        typical = self._keep("typical", segment, 9, lambda: np.median(curves[healthy[:200]], axis=0))
        levels = candidates.fit_levels(bands, curves, self.known)
        frequency = spectra.frequency(self.corpus.plan.inputs)
        return candidates.probes(levels, spectra, typical, frequency, self._lines(segment))

    def _table(self, recipe: Recipe, rows: Array) -> FeatureSet:
        assert self.corpus.values is not None
        values = self.corpus.values[:, :, 0].astype(float)
        inputs = np.arange(values.shape[1])
        if 0 < recipe.size < len(inputs):
            x, classes = self._compensated(values, rows), self.corpus.classes[rows]
            sensors = np.c_[inputs, inputs]
            inputs = self._select(recipe, x, classes, recipe.size, inputs >= 0, sensors, inputs[:, None])
        return self._finish(values, inputs)

    @cached_property
    def _modal(self) -> tuple[ModalFeatures, Array]:
        frfs, inputs = self.corpus.values, self.corpus.plan.inputs
        assert frfs is not None and inputs.frequency is not None
        healthy = self.corpus.healthy_classes[self.corpus.classes[self.known]]
        count, plan = self.options.modes, self.corpus.plan
        modal = fit_modal_features(
            inputs.frequency, frfs[self.known], healthy, count=count, decay=plan.decay, kind=plan.frf_kind
        )
        return modal, modal(frfs)

    def _tiles(self, segment: int) -> tuple[BandLevels, Array]:
        powers = np.flatnonzero(self.corpus.plan.spectra[segment].reference == NO_REFERENCE)
        bands = candidates.tiles(powers, self._lines(segment), _TILES[self.corpus.plan.inputs.kind])
        levels = candidates.fit_levels(bands, self._curves(segment), self.known)
        return levels, candidates.levels_of(levels, self._curves(segment))

    def _bank(self, recipe: Recipe) -> _Bank:
        def build() -> _Bank:
            curves, lines = self._curves(recipe.segment), self._lines(recipe.segment)
            bands = candidates.level_bands(self._curve_numbers(recipe), lines, len(curves))
            levels = candidates.fit_levels(bands, curves, self.known)
            return _Bank(levels, candidates.levels_of(levels, curves), self._probes(bands, recipe.segment))

        return self._keep(
            "banks", (self._curve_numbers(recipe).tobytes(), recipe.segment), _BANKS_KEPT, build
        )

    def _curves(self, segment: int) -> Array:
        curves, stretch = self.corpus.curves[segment], self._stretch
        if stretch is None:
            return curves
        frequency = self.corpus.plan.spectra[segment].frequency(self.corpus.plan.inputs)
        return self._keep(
            "curves", segment, 1, lambda: stretch.unstretch(curves, frequency, self.corpus.condition)
        )

    def _curve_numbers(self, recipe: Recipe) -> Array:
        powers = self.corpus.plan.spectra[recipe.segment].reference == NO_REFERENCE
        return np.flatnonzero((powers == (recipe.family == "power")) | (recipe.family == "mixed"))

    def _lines(self, segment: int) -> candidates.Lines:
        frequency = self.corpus.plan.spectra[segment].frequency(self.corpus.plan.inputs)
        stretch = np.ones(1) if self._stretch is None else self._stretch.stretch
        low, high = self.options.band or (0, np.inf)
        inside = (frequency * stretch.min() >= frequency[1]) & (frequency * stretch.max() <= frequency[-2])
        usable = np.flatnonzero(inside & (frequency >= low) & (frequency <= high))
        if not len(usable):
            raise InputError(f"no spectral line lies between {low:g} and {high:g} Hz. Widen --band.")
        return candidates.Lines(usable[0], usable[-1] + 1)

    def _sensors(self, bands: Bands, segment: int) -> Array:
        spectra = self.corpus.plan.spectra[segment]
        channel, reference = spectra.channel[bands.curve], spectra.reference[bands.curve]
        return np.c_[channel, np.where(reference == NO_REFERENCE, channel, reference)]

    def _offsets(self, values: Array) -> tuple[Array, Array]:
        assert self._stretch is not None
        weights = knot_weights(self._stretch.knots, self.corpus.condition)
        offsets = fit_offsets(values[self.known], weights[self.known], self.corpus.classes[self.known])
        return weights.astype(values.dtype), offsets

    def _compensated(self, values: Array, rows: Array) -> Array:
        own = values[rows]
        if self._stretch is not None:
            weights, offsets = self._offsets(values)
            own -= weights[rows] @ offsets
        return own

    def _finish(self, values: Array, inputs: Array, **stages: Any) -> FeatureSet:
        values = values.astype(float)
        if self._stretch is None:
            return FeatureSet(values, inputs, **stages)
        compensation = replace(self._stretch, offsets=self._offsets(values)[1])
        return FeatureSet(
            compensation.subtract(values, self.corpus.condition), inputs, compensation=compensation, **stages
        )

    @property
    def _logarithmic(self) -> bool:
        return self.options.study != "wing"

    def _keep(self, shelf: str, key: Hashable, most: int, build: Callable[[], Kept]) -> Kept:
        kept = self._kept.setdefault(shelf, {})
        if key not in kept:
            while len(kept) >= most:
                del kept[next(iter(kept))]
            kept[key] = build()
        return kept[key]


def _codes(bands: Bands) -> Array:
    """One number for each distinct band."""
    return (bands.curve << 48) + (bands.first << 24) + bands.width


def families(corpus: Corpus, options: Options) -> list[Family]:
    """Those that suit the data, or the one asked for."""
    kind, spectra = corpus.plan.inputs.kind, corpus.plan.spectra
    possible: list[Family] = ["table"] if kind == "features" else ["power", "spectrum", "pca"]
    if any((each.reference != NO_REFERENCE).any() for each in spectra.values()):
        possible[1:1] = ["transmissibility", "novelty", "mixed"]
    if kind == "frf":
        possible.append("modal")
    if len(corpus.plan.labels) == 1:
        possible = [family for family in possible if family not in _NEED_STATES]
    if options.family is None:
        # Modal analysis takes up to seconds for each record, and has no shapes to offer with few rows.
        if len(corpus.plan.inputs.channels) < _MODAL_ROWS or len(corpus.classes) > _MODAL_RECORDS:
            possible = [family for family in possible if family != "modal"]
        # With no damage to learn from, there is no telling which kind of band could be spared.
        if corpus.healthy_classes.all():
            return ["mixed"] if "mixed" in possible else [f for f in possible if f not in _NEED_STATES]
        return possible
    if options.family not in possible:
        raise InputError(
            f"the {options.family} family does not suit these records. Choose from {', '.join(possible)}."
        )
    return [options.family]
