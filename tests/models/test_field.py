"""Healthy-only training, unknown damage, temperature, sensor faults and the alarm."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from edgeshm.models import Judge, NoveltyDetector, predict, summarise, train
from edgeshm.models.stages.alarm import Alarm
from edgeshm.models.training.calibration import alarm_settings, sharpness
from edgeshm.models.training.regions import fit_regions

INTACT = {"intact": (110, 230, 340)}
QUICK = {"segment": 128, "classifier": "lda", "family": "mixed"}


def share(predictions, test):
    return np.mean([test(p.verdict) for p in predictions])


@pytest.fixture(scope="module")
def detector(store, make_records):
    return train(store(make_records(150, seed=7, states=INTACT)))


def test_healthy_records_alone_give_a_detector(detector, store, make_records):
    healthy = predict(detector, store(make_records(1000, seed=8, states=INTACT)))
    assert share(healthy, lambda v: not v.healthy) <= 0.02
    assert share(healthy, lambda v: v.alarm) <= 0.01
    cracked = predict(detector, store(make_records(50, seed=9, states={"cracked": (110, 214, 340)})))
    assert all(p.verdict.verdict == "unknown" and "middle" in p.verdict.drivers[0] for p in cracked)
    assert [p.verdict.alarm for p in cracked[:4]] == [False, False, True, True]


def test_a_change_too_small_for_one_record_shows_over_many(detector, store, make_records):
    slight = store(make_records(200, seed=10, states={"slight": (110, 229.4, 340)}))
    assert share(predict(replace(detector, trend_limit=None), slight), lambda v: v.healthy) > 0.8
    assert share(predict(detector, slight)[100:], lambda v: v.healthy) < 0.05


@pytest.mark.parametrize("healthy", [["empty"], ["empty", "full"]])
def test_every_sensor_is_watched_though_the_states_need_one(store, make_records, healthy):
    """One sensor tells these states apart, and the damage shows on another."""
    loads = {"empty": (110, 230, 340), "full": (60, 230, 340)}
    watching = train(store(make_records(80, seed=14, states=loads)), healthy, features=1)
    assert watching.inputs.channels == ("base", "middle", "tip")
    damaged = store(make_records(50, seed=15, states={"new": (110, 230, 332)}))
    assert share(predict(replace(watching, trend_limit=None), damaged), lambda v: v.healthy) <= 0.02


def test_a_state_borrows_scatter_only_from_states_that_are_like_it():
    rng, classes = np.random.default_rng(0), np.repeat([0, 1], 200)
    features = rng.standard_normal((400, 40)) * np.where(classes, 10, 1)[:, None]
    gate = fit_regions(features, classes, np.zeros(2, bool), rank=4, seed=0)
    assert gate.novelty(rng.standard_normal((500, 40)), np.zeros(500, int)).mean() > 0.9


def test_damage_never_seen_is_unknown(model, store, make_records):
    unseen = predict(model, store(make_records(100, seed=11, states={"new": (102, 230, 340)})))
    assert share(unseen, lambda v: v.verdict == "unknown") == 1


def test_temperature_is_corrected_for_within_the_trained_range(store, make_records):
    data, fresh = (store(make_records(count, seed=count, warm=(-10, 20))) for count in (80, 150))
    corrected, plain = (train(data, "intact", condition=name, **QUICK) for name in (None, ""))
    assert summarise(corrected, predict(corrected, fresh))["right_verdicts"] >= 0.97
    assert np.ptp(corrected.compensation.stretch) == pytest.approx(0.09, rel=0.15)
    # This damage moves two resonances as a few degrees would.
    slight = store(make_records(100, seed=12, states={"new": (108, 226, 334)}, warm=(-10, 10)))
    assert share(predict(corrected, slight), lambda v: v.healthy) <= 0.02
    assert share(predict(plain, slight), lambda v: v.healthy) > 0.5
    for outside in predict(corrected, store(make_records(5, seed=13, states=INTACT, warm=(25, 30)))):
        assert (outside.verdict.verdict, outside.verdict.reason) == (
            "unknown",
            "conditions outside the trained range",
        )


def overwrite(x, part, value):
    x[part] = value
    return x


FAULTS = {
    "dead": lambda x, rng: 0 * x,
    "stuck": lambda x, rng: overwrite(x, slice(600, None), x[600]),
    "clipped": lambda x, rng: x.clip(-1.5 * x.std(), 1.5 * x.std()),
    "clipped, with noise": lambda x, rng: x.clip(-x.std(), x.std()) + 0.01 * rng.standard_normal(len(x)),
    "unplugged": lambda x, rng: 0.02 * rng.standard_normal(len(x)),
    "unplugged late": lambda x, rng: overwrite(x, slice(700, None), 0.02 * rng.standard_normal(324)),
    "gap of zeros": lambda x, rng: overwrite(x, slice(400, 420), 0),
    "gap of NaN": lambda x, rng: overwrite(x, 400, np.nan),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_sensor_is_named_and_never_healthy(model, fresh_data, fault):
    rng, named = np.random.default_rng(0), []
    for record in fresh_data.select(range(20)):
        for name in model.inputs.channels:
            values, row = record.values.copy(), record.layout.names.index(name)
            values[row] = FAULTS[fault](values[row], rng)
            verdict = Judge(model)(replace(record, values=values))[0].verdict
            assert not verdict.healthy and not verdict.alarm
            named.append((verdict.verdict, verdict.channel) == ("sensor-fault", name))
    assert np.mean(named) >= 0.95


def test_a_loose_sensor_or_too_little_excitation_is_never_healthy(training_data, fresh_data):
    model = train(training_data, "intact", **{**QUICK, "family": "transmissibility"})
    for record in fresh_data.select(range(20)):
        assert (
            Judge(model)(replace(record, values=record.values / 10))[0].verdict.reason
            == "too little excitation"
        )
        for name in model.inputs.channels:
            for mounting in ([0.6, 0.3], [0.5]):
                values, row = record.values.copy(), record.layout.names.index(name)
                values[row] = np.convolve(values[row], mounting, "same")
                assert not Judge(model)(replace(record, values=values))[0].verdict.healthy


def test_the_alarm_needs_sustained_evidence_to_rise_and_to_clear():
    alarm, states = Alarm(3, 4), []
    for healthy in [False, *[True] * 4, False, False, False, True, False, *[True] * 12]:
        alarm.update(healthy)
        states.append(alarm.raised)
    assert states == [False] * 7 + [True] * 14 + [False]


@pytest.mark.parametrize("flagged", [0.01, 0.08, 0.2])
def test_the_alarm_stays_quiet_however_often_healthy_records_are_flagged(flagged):
    rng = np.random.default_rng(1)
    alarm, raised = Alarm(*alarm_settings(rng.random(400) > flagged, 0.01)), []
    for healthy in [*(rng.random(20_000) > flagged), *(rng.random(1000) > 0.8)]:
        alarm.update(healthy)
        raised.append(alarm.raised)
    assert np.mean(raised[:20_000]) <= 0.015
    assert np.mean(raised[20_000:]) >= 0.98


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    log_odds = 2 * rng.standard_normal((5000, 4))
    classes = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    assert sharpness(5 * log_odds, classes) == pytest.approx(1 / 5, rel=0.13)


@pytest.mark.parametrize("records", [12, 200])
def test_the_stated_false_alarm_rate_holds_for_degenerate_lines(records):
    rates = []
    for seed in range(20):
        lines = np.random.default_rng(seed).standard_normal((records + 500, 32))
        lines[:, 3], lines[:, 5] = 0.1, lines[:, 6]
        detector = NoveltyDetector(false_alarms=0.02).fit(lines[:records])
        rates.append(np.mean(detector.predict(lines[records:]) == -1))
        assert (detector.predict(lines[records:] + 3) == -1).all()
    assert np.mean(rates) <= 0.02


def test_regimes_leave_the_space_between_them_novel():
    rng = np.random.default_rng(1)
    seasons = rng.standard_normal((1000, 3)) + 12 * (np.arange(1000) // 125 % 2)[:, None]
    assert NoveltyDetector().fit(seasons).predict([[0, 0, 0], [6, 6, 6], [12, 12, 12]]).tolist() == [1, -1, 1]


def test_the_detector_is_a_scikit_learn_estimator():
    check_estimator(NoveltyDetector(false_alarms=0.2), on_skip=None)


def test_damage_recorded_on_another_day_is_not_taken_for_the_weather(store, make_records):
    cracked = {"cracked": (110, 214, 340)}
    data = store(
        [*make_records(20, 14, INTACT, warm=(20, 20.5)), *make_records(20, 15, cracked, warm=(23, 23.5))]
    )
    model = train(data, "intact", **QUICK)
    later = predict(model, store(make_records(20, 16, cracked, warm=(23, 23.5))))
    assert summarise(model, later)["right_verdicts"] >= 0.9 and later[-1].verdict.alarm
