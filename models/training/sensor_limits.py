"""Learning what working sensors look like."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...acquisition.dataset import DataSet
from ...common.errors import InputError
from ..stages.sensor_checks import SensorChecks, SignalStatistics
from ..verdict import Reason
from .corpus import Corpus, check_blocks
from .plan import LEAST_RECORDS

log = logging.getLogger(__name__)

Array = NDArray[Any]

# A node's converter repeats values now and then even where the rig's never did.
_LEAST_RUN = 8
_LEAST_TIES = 5
_LEAST_IMBALANCE = 0.3
# A third of the amplitude of the quietest usual block.
_QUIET = 1 / 9
_MOST_FAULTY = 0.05


def fit_checks(corpus: Corpus, rows: Array, segment: int, channels: Array) -> SensorChecks:
    """Wide enough for every state. Limits come from quantiles, so a few bad records do not loosen them."""
    found = corpus.statistics[segment]
    states = [rows[corpus.classes[rows] == label] for label in np.unique(corpus.classes[rows])]

    def each_state(statistic: Array) -> list[Array]:
        return [np.nan_to_num(statistic[state][:, channels]) for state in states]

    def high(statistic: Array) -> Array:
        return np.max([np.quantile(x, 0.9, axis=0) for x in each_state(statistic)], axis=0)

    def low(statistic: Array, share: float) -> Array:
        return np.min([_far_below(x, share) for x in each_state(statistic)], axis=0)

    read = SignalStatistics(*(statistic[:, channels] for statistic in found))
    healthy = [state for state in states if corpus.healthy_classes[corpus.classes[state[0]]]] or states
    lower, upper = read.balance
    ties = np.max([np.quantile(read.ties[state], 0.9, axis=0) for state in healthy], axis=0)
    return SensorChecks(
        *check_blocks(corpus.plan.inputs.length, segment),
        usual_variance=np.min([np.quantile(x, 0.25, axis=0) for x in each_state(found.variance)], axis=0),
        least_quietest=low(found.quietest, _QUIET),
        longest_run=np.maximum(_LEAST_RUN, 3 * high(found.run)).astype(int),
        most_ties=np.maximum(_LEAST_TIES, 4 * high(found.ties)).astype(int),
        least_spread=low(found.spread, 0.7),
        healthy_ties=np.maximum(_LEAST_TIES, 2 * ties + 1).astype(int),
        least_balance=np.min([_usual_range(lower[state])[0] for state in healthy], axis=0),
        most_balance=np.max([_usual_range(upper[state])[1] for state in healthy], axis=0),
    )


def _usual_range(values: Array) -> Array:
    """About five standard deviations each way, and more for few records."""
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9], axis=0)
    reach = np.maximum((high - low) * (2 + 20 / len(values)), _LEAST_IMBALANCE)
    return np.array([median - reach, median + reach])


def _far_below(values: Array, share: float) -> Array:
    """`share` of the lower decile, or further down if the values scatter widely."""
    decile, median = np.quantile(np.maximum(values, 1e-300), [0.1, 0.5], axis=0)
    return decile * np.minimum(share, (decile / median) ** (2.5 + 20 / len(values)))


def sound_rows(corpus: Corpus, data: DataSet) -> Array:
    """Leave out records in which a sensor had failed: the gate would learn to accept them."""
    rows = np.arange(len(corpus.classes))
    if not corpus.statistics:
        return rows
    segment, names = min(corpus.statistics), corpus.plan.inputs.channels
    found = corpus.statistics[segment]
    constant = found.variance == 0
    if (share := constant.mean(axis=0)).max() > _MOST_FAULTY:
        raise InputError(
            f"{data.path}: channel {names[share.argmax()]!r} is constant in {share.max():.0%} of the "
            "records. Name the working channels with --channel."
        )
    reasons = fit_checks(corpus, rows, segment, np.arange(len(names))).judge(found)[0]
    faulty = np.isin(corpus.record, corpus.record[(reasons >= Reason.DEAD) | constant.any(axis=1)])
    left = (
        np.bincount(corpus.classes[~faulty], minlength=len(corpus.plan.labels))
        // np.bincount(corpus.record)[0]
    )
    if left.min() < LEAST_RECORDS:
        raise InputError(
            f"{data.path}: sensor faults leave {corpus.plan.labels[left.argmin()]!r} with {left.min()} "
            f"records; training needs {LEAST_RECORDS}. Check the sensors and record more."
        )
    if faulty.any():
        log.info("Leaving out %d records with a sensor fault.", len(np.unique(corpus.record[faulty])))
    return rows[~faulty]
