"""A trained model: the chain of stages from a record to a verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .stages.classifiers import Classifier, log_softmax
from .stages.compensation import Compensation
from .stages.features import BandLevels, NoveltyBands
from .stages.gate import Gate
from .stages.inputs import Inputs
from .stages.projection import Projection
from .stages.sensor_checks import SensorChecks
from .stages.spectra import Spectra
from .verdict import SENSOR_FAULT, UNKNOWN, Reason, Verdict

if TYPE_CHECKING:
    from .modal_features import ModalFeatures

Array = NDArray[Any]

_DRIVERS_NAMED = 3
# Features of a dead channel can be infinite or NaN; they are held this far out, where no gate reaches.
_FAR_OUT = 1e30


class Judgement(NamedTuple):
    """One entry for each record. `reason` is `Reason.NONE` where `nearest` stands as the verdict."""

    nearest: Array
    confidence: Array
    novelty: Array
    reason: Array


@dataclass(frozen=True, eq=False)
class Model:
    """checks -> spectra -> bands -> compensation -> projection -> classifier -> gate -> trend -> alarm.

    The features are those of `bands` side by side; or `modal` ones; or, with neither, the input channels
    themselves. The gate reads all of them, the classifier those that the projection picks. A model of one
    class has no projection and no classifier.
    """

    labels: tuple[str, ...]
    healthy: Array  # true for each healthy label
    inputs: Inputs
    gate: Gate
    checks: SensorChecks | None = None
    spectra: Spectra | None = None
    bands: tuple[BandLevels | NoveltyBands, ...] = ()
    modal: "ModalFeatures | None" = None
    compensation: Compensation | None = None
    projection: Projection | None = None
    classifier: Classifier | None = None
    sharpness: float = 1.0  # calibration: probabilities are the softmax of this times the scores
    least_healthy: float = 0.5  # the healthy classes together must be this probable for a healthy verdict
    trend_limit: float | None = None  # see `Trend`; None if too few healthy records support one
    alarm_delay: int = 3
    alarm_weight: int = 4
    examples: Array | None = None  # features of training records, from which quantising takes its ranges
    example_classes: Array | None = None
    training: dict[str, Any] = field(default_factory=dict)  # how it was chosen and how it validated

    @cached_property
    def feature_names(self) -> list[str]:
        if self.spectra is None:
            return list(self.inputs.channels if self.modal is None else self.modal.names)
        curves, frequency = self.spectra.names(self.inputs), self.spectra.frequency(self.inputs)
        return [name for stage in self.bands for name in stage.bands.names(curves, frequency)]

    def features(self, values: Array, condition: Array) -> Array:
        """records x channels x length, as `inputs` describes them -> records x features."""
        if self.spectra is not None:
            return self.features_of_curves(self.spectra(values, self.inputs.rate), condition)
        return self._corrected(
            values[:, :, 0].astype(float) if self.modal is None else self.modal(values), condition
        )

    def features_of_curves(self, curves: Array, condition: Array) -> Array:
        if self.spectra is not None and self.compensation is not None:
            curves = self.compensation.unstretch(curves, self.spectra.frequency(self.inputs), condition)
        return self._corrected(np.hstack([stage(curves) for stage in self.bands]), condition)

    def _corrected(self, features: Array, condition: Array) -> Array:
        if self.compensation is not None:
            features = self.compensation.subtract(features, condition)
        return np.nan_to_num(features, nan=_FAR_OUT).clip(-_FAR_OUT, _FAR_OUT)

    def scores(self, features: Array) -> Array:
        if self.classifier is None or self.projection is None:
            return np.zeros((len(features), 1))
        return self.classifier(self.projection(features))

    def judge(self, features: Array) -> Judgement:
        scores = self.scores(features)
        probability = np.exp(log_softmax(self.sharpness * scores))
        nearest = scores.argmax(axis=1)
        novelty = self.gate.novelty(features, nearest)
        doubtful = self.healthy[nearest] & (probability[:, self.healthy].sum(axis=1) < self.least_healthy)
        reason = np.select([~(novelty <= 1), doubtful], [Reason.NOVEL, Reason.AMBIGUOUS], Reason.NONE)
        return Judgement(nearest, probability.max(axis=1), novelty, reason)

    def verdicts(self, values: Array, condition: Array) -> tuple[list[Verdict], Array]:
        """Each record by itself, and its departure from healthy.

        The trend and the alarm depend on the records' order, so `prediction.Judge` adds them.
        """
        with np.errstate(all="ignore"):
            features = self.features(values, condition)
            judged = self.judge(features)
            departures = self.gate.departures(features, np.flatnonzero(self.healthy))
        reasons, channels = judged.reason, np.full(len(values), -1)
        if self.compensation is not None:
            reasons = np.where(self.compensation.covers(condition), reasons, Reason.CONDITION)
        if self.checks is not None:
            found = self.checks.measure(values)
            (faults, channels), (doubts, doubted) = self.checks.judge(found), self.checks.doubt(found)
            reasons = np.maximum(reasons, faults)
            passing = (reasons == Reason.NONE) & self.healthy[judged.nearest]
            reasons, channels = np.where(passing, doubts, reasons), np.where(passing, doubted, channels)
        verdicts = []
        for row, nearest in enumerate(judged.nearest):
            reason = Reason(reasons[row])
            healthy = reason == Reason.NONE and bool(self.healthy[nearest])
            verdicts.append(
                Verdict(
                    verdict=self.verdict_label(nearest, reason),
                    healthy=healthy,
                    nearest=self.labels[nearest],
                    confidence=float(np.nan_to_num(judged.confidence[row])),
                    novelty=float(np.fmin(judged.novelty[row], _FAR_OUT)),
                    alarm=False,
                    reason=reason.text,
                    channel=self.inputs.channels[channels[row]] if channels[row] >= 0 else "",
                    drivers=self.drivers(departures[row]) if reason.is_evidence and not healthy else (),
                )
            )
        return verdicts, departures

    def drivers(self, departure: Array) -> tuple[str, ...]:
        return tuple(self.feature_names[each] for each in np.argsort(-np.abs(departure))[:_DRIVERS_NAMED])

    def verdict_label(self, nearest: int, reason: Reason) -> str:
        if reason == Reason.NONE:
            return self.labels[nearest]
        return SENSOR_FAULT if reason.is_fault else UNKNOWN
