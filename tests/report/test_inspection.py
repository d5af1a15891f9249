from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from sklearn.decomposition import PCA

from edgeshm.acquisition.record import Record, Tags
from edgeshm.models.inspection.components import principal_components
from edgeshm.models.inspection.curves import bands_read, data_curves
from edgeshm.models.inspection.outcomes import confusions, outcomes, overlaps_training
from edgeshm.models.inspection.sample import LONGEST, Sample, comparable
from edgeshm.models.prediction import Prediction
from edgeshm.models.stages.features import BandLevels, Bands
from edgeshm.models.verdict import Verdict


def test_mean_curves_match_scipy(fresh_data):
    base, _, ratio = data_curves(fresh_data)
    x, y = np.stack([each.values for each in fresh_data if each.tags.label == "loose"], axis=1)
    power, cross = signal.welch(x, 1000, nperseg=128)[1], signal.csd(x, y, 1000, nperseg=128)[1]
    assert (base.unit, ratio.name, ratio.unit) == ("g/√Hz", "tip/base", "")
    assert base.values["loose"] ** 2 == pytest.approx(power.mean(axis=0), rel=1e-4)
    assert ratio.values["loose"] ** 2 == pytest.approx((np.abs(cross / power) ** 2).mean(axis=0), rel=1e-4)
    coherence = signal.coherence(x, y, nperseg=128)[1].mean(axis=0)
    assert ratio.coherence["loose"] == pytest.approx(coherence, rel=1e-4)


def test_bands_are_merged_and_split_by_use(model):
    bands = Bands(curve=np.zeros(3, int), first=np.array([2, 4, 10]), width=np.array([2, 1, 3]))
    projection = replace(model.projection, columns=np.array([0, 1]))
    first = bands_read(replace(model, bands=(BandLevels(bands, np.zeros(3)),), projection=projection))[0]
    line = 1000 / 64
    assert first.deciding == [(1.5 * line, 4.5 * line)]
    assert first.watched == [(9.5 * line, 12.5 * line)]


def test_components_match_scikit_learn():
    values = np.random.default_rng(0).standard_normal((40, 5)) * [1, 5, 2, 1, 1] + 3
    ours, theirs = principal_components(values, ["a"] * 40), PCA(2).fit(values)
    assert np.abs(ours.scores) == pytest.approx(np.abs(theirs.transform(values)))
    assert ours.shares == pytest.approx(theirs.explained_variance_ratio_)
    assert principal_components(values[:, :1], ["a"] * 40).shares.tolist() == [1, 0]


def test_outcomes_count_each_kind_of_mistake(model):
    pairs = [
        *[("intact", "intact"), ("intact", "unknown"), ("loose", "cracked"), ("cracked", "cracked")],
        *[("cracked", "intact"), ("new", "unknown"), ("new", "intact"), ("", "intact")],
    ]
    found = outcomes(
        model, [Prediction(Tags(a), Verdict(v, v == "intact", v, 1, 0, False)) for a, v in pairs]
    )
    assert (found.right, found.missed) == ((2, 5), (1, 3))
    assert (found.false_alarms, found.untrained_healthy) == ((1, 2), (1, 2))
    assert [each.tags.label for each in found.mistakes] == ["cracked", "new", "intact", "loose"]
    assert (found.counts.sum(), found.counts[~found.expected].sum()) == (8, 4)


def test_damage_taken_for_healthy_is_listed_first(model):
    assert model.labels == ("cracked", "intact", "loose")
    assert confusions(model, [[5, 0, 4], [2, 8, 0], [0, 1, 9]]) == [
        ("loose", "intact", (1, 10)),
        ("cracked", "loose", (4, 9)),
        ("intact", "cracked", (2, 10)),
    ]


def test_training_records_are_recognised(model, training_data, fresh_data):
    assert overlaps_training(model, training_data)
    assert not overlaps_training(model, fresh_data)


def test_a_sample_is_bounded_and_spans_each_state(training_data, store):
    sources = [each.tags.source for each in Sample(training_data, each=2)]
    assert sources == [f"{state}/{n}" for state in ("intact", "cracked", "loose") for n in (0, 49)]
    (start,) = Sample(store([Record.from_samples(np.arange(3 * LONGEST), 100)]))
    assert np.array_equal(start.values[0], np.arange(LONGEST))


def test_only_records_that_agree_are_compared(store):
    data = store(Record.from_samples(np.ones(64), rate) for rate in (100, 200, 200))
    assert [entry.layout.rate for entry in comparable(data).entries] == [200, 200]
