import numpy as np
import pytest

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.common.errors import InputError
from edgeshm.models.modal_features import fit_modal_features

LINES = np.arange(1.0, 801)
SHAPES = np.sin(np.outer(np.arange(1, 6), np.arange(1, 5)) * np.pi / 6)
FREQUENCY = np.array([100.0, 300, 312, 600])


def frfs(frequency=FREQUENCY, shapes=SHAPES, seed=0):
    rng = np.random.default_rng(seed)
    scattered = frequency * rng.normal(1, 0.001, len(frequency))
    exact = Structure.from_modes(scattered, 0.01, shapes).frf(LINES, 0, range(5))
    return exact * rng.normal(1, 0.01, exact.shape)


HEALTHY = np.array([frfs(seed=seed) for seed in range(4)])


@pytest.fixture(scope="module")
def features():
    return fit_modal_features(LINES, HEALTHY, [True] * 4)


def test_features_are_frequencies_then_unit_shapes(features):
    (row,) = features([frfs(seed=9)])
    assert len(row) == features.size == len(set(features.names)) == 4 + 4 * 5
    assert row[:4] == pytest.approx(FREQUENCY, rel=0.005)
    np.testing.assert_allclose(np.abs(row[4:].reshape(4, 5)), np.abs(SHAPES.T) / 3**0.5, atol=0.01)


def test_sign_gain_and_swapped_order_leave_the_shapes_alone(features):
    plain, changed = features([frfs(), -7 * frfs(FREQUENCY[[0, 2, 1, 3]])])
    assert changed[:4] == pytest.approx(FREQUENCY[[0, 2, 1, 3]], rel=0.005)
    np.testing.assert_allclose(changed[4:], plain[4:], atol=0.02)


def test_missing_mode_is_far_from_every_healthy_record(features):
    kept = [0, 2, 3]
    rows = features([frfs(FREQUENCY[kept], SHAPES[:, kept]), 0 * frfs(), np.nan * frfs()])
    assert features.missing(rows).tolist() == [[False, True, False, False], [True] * 4, [True] * 4]
    healthy = features(HEALTHY)
    assert not features.missing(healthy).any()
    assert np.all(np.abs(rows[:, 1] - healthy[:, 1].mean()) > 50 * healthy[:, 1].std())


def test_baseline_holds_only_what_every_healthy_record_shows():
    lacking, damaged = frfs(FREQUENCY[1:], SHAPES[:, 1:]), frfs(0.9 * FREQUENCY)
    records, healthy = [damaged, *HEALTHY, lacking], [False, *[True] * 5]
    assert fit_modal_features(LINES, records, healthy).mode_frequency == pytest.approx(
        FREQUENCY[1:], rel=2e-3
    )
    assert fit_modal_features(LINES, records, healthy, count=2).size == 2 + 2 * 5
    with pytest.raises(InputError, match=r"need 4 modes .* there are 3"):
        fit_modal_features(LINES, records, healthy, count=4)


def test_other_lines_are_refused(features):
    with pytest.raises(InputError, match="modal features need"):
        features(HEALTHY[..., :500])
