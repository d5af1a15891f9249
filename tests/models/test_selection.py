import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from edgeshm.models import GeneticSelector, GreedySelector
from edgeshm.models.selection.greedy import class_contrasts, greedy_order
from edgeshm.models.training import candidates


@pytest.mark.parametrize("selector", [GreedySelector(2), GeneticSelector(2, population=8, generations=3)])
def test_selectors_are_scikit_learn_estimators(selector):
    check_estimator(selector, on_skip=None)


def test_greedy_selection_serves_the_hardest_pair_and_skips_copies():
    rng = np.random.default_rng(0)
    classes, x = np.repeat([0, 1, 2], 200), rng.standard_normal((600, 3000))
    x[:, 10] += 9 * (classes == 0)
    x[:, 11:20] = x[:, [10]] + 0.01 * x[:, 11:20]
    x[:, 2500] += 2 * (classes == 2)
    first, second = sorted(GreedySelector(2).fit(x, classes).chosen_)
    assert 10 <= first < 20 and second == 2500


def test_the_genetic_search_finds_a_pair_that_is_useless_apart():
    rng = np.random.default_rng(1)
    classes, x = np.repeat([0, 1], 300), rng.standard_normal((600, 12))
    x[:, :4] += 0.7 * classes[:, None]
    x[:, [8, 9]] += 6 * rng.standard_normal((600, 1)) + 1.5 * np.outer(classes, [1, -1])
    assert max(GreedySelector(2).fit(x, classes).chosen_) < 4
    assert sorted(GeneticSelector(2).fit(x, classes).chosen_) == [8, 9]


def test_a_limit_on_sensors_is_kept():
    rng = np.random.default_rng(2)
    classes, sensors = np.repeat([0, 1], 50), rng.integers(8, size=(400, 2))
    x = rng.standard_normal((100, 400)) + np.outer(classes, rng.random(400))
    chosen = greedy_order(*class_contrasts(x, classes), 12, sensors=sensors, most_sensors=3)
    assert len(set(chosen)) == 12 and len(np.unique(sensors[chosen])) == 3


def test_candidate_levels_equal_plain_band_means():
    curves = np.random.default_rng(3).lognormal(0, 6, (70, 3, 50)).astype(np.float32)
    bands = candidates.level_bands(np.array([0, 2]), candidates.Lines(1, 48), 70)
    levels = candidates.fit_levels(bands, curves, np.arange(70))
    means = [
        curves[:, c, f : f + w].mean(axis=1)
        for c, f, w in zip(bands.curve, bands.first, bands.width, strict=True)
    ]
    expected = np.log(np.transpose(means) + levels.floor)
    np.testing.assert_allclose(candidates.levels_of(levels, curves), expected, atol=1e-5)
    np.testing.assert_allclose(levels(curves), expected, atol=1e-5)
