"""A model laid out for a core: all that the templates and the cost model read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ..common.units import STANDARD_GRAVITY
from ..models.model import Model
from .c_text import Table, table
from .fixed_point import LOG_TABLES, padded
from .stages.classifiers import Floating, Scorer, parts, plan_scorer, projection_tables
from .stages.compensation import Correction, plan_correction
from .stages.features import Features, fraction_bits, plan_features
from .stages.gate import Regions, plan_regions
from .stages.intake import Intake, plan_intake
from .stages.network import TANH, Dense
from .stages.sensor_checks import Checks, plan_checks
from .stages.spectra import Sums, plan_sums
from .targets import Target

Array = NDArray[Any]


def takes_samples(model: Model) -> bool:
    """FRF, modal and feature-table models run on a node from their features onward."""
    return model.inputs.kind == "time" and model.spectra is not None


def scale_unit(model: Model) -> float:
    """A sensor's scale is stated in counts per this many of the model's units: per g if it can be."""
    return STANDARD_GRAVITY if set(model.inputs.units) == {"m/s^2"} else 1.0


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """From counts to features."""

    intake: Intake
    checks: Checks
    sums: Sums
    features: Features


@dataclass(frozen=True, eq=False)
class Plan:
    model: Model
    target: Target
    feature_bits: Array
    front: FrontEnd | None
    correction: Correction | None
    scorer: Scorer | None
    regions: Regions

    @property
    def scorers(self) -> list[Scorer]:
        return list(parts(self.scorer))

    @property
    def networks(self) -> list[Dense]:
        return [scorer for scorer in self.scorers if isinstance(scorer, Dense)]

    @property
    def floating(self) -> list[Floating]:
        return [scorer for scorer in self.scorers if isinstance(scorer, Floating)]

    @property
    def activations(self) -> set[str]:
        return {layer.activation for network in self.networks for layer in network.layers}

    @property
    def vector_room(self) -> int:
        """The longest vector whose distance from a mean is taken."""
        return padded(max(len(self.feature_bits), self.front.features.widest if self.front else 0), 4)

    @cached_property
    def tables(self) -> list[Table]:
        tables = list(LOG_TABLES)
        if self.front:
            tables += self.front.checks.tables + self.front.sums.tables + self.front.features.tables
        about = "A feature is held as an integer: its value times 2 to this power"
        tables.append(table("feature_bits", about, self.feature_bits, "i1"))
        if self.correction:
            tables += self.correction.tables
        if self.floating:
            tables += projection_tables(self.floating[0].projection, self.feature_bits)
        if "tanh" in self.activations:
            tables.append(TANH)
        tables += [each for scorer in self.scorers for each in scorer.tables]
        tables.append(
            table("healthy_classes", "1 for each healthy class", self.model.healthy.astype(int), "u1")
        )
        return tables + self.regions.tables


def make_plan(
    model: Model,
    target: Target,
    *,
    count_bits: int = 16,
    max_block: int | None = None,
    weight_bits: int | None = None,
) -> Plan:
    front = None
    if model.spectra is not None and takes_samples(model):
        intake = plan_intake(model, model.spectra, count_bits, max_block)
        sums = plan_sums(model, model.spectra, target.fpu, count_bits)
        front = FrontEnd(
            intake,
            plan_checks(model, intake, target.fpu),
            sums,
            plan_features(model, intake, sums, target.fpu),
        )
    bits = fraction_bits(model, front is not None)
    correction = None
    if model.compensation is not None:
        correction = plan_correction(model.compensation, bits, front is not None and front.sums.stretched)
    scorer = plan_scorer(model, bits, target, weight_bits)
    return Plan(
        model, target, bits, front, correction, scorer, plan_regions(model, bits, target.simd, weight_bits)
    )
