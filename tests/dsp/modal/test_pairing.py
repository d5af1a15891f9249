import numpy as np
import pytest

from edgeshm.dsp.modal.pairing import MISSING, mac, pair_modes

SHAPES = np.sin(np.outer(np.arange(1, 8), np.arange(1, 5)) * np.pi / 8)
FREQUENCY = np.array([100, 200, 202, 400])


def test_mac_ignores_sign_scale_and_phase():
    np.testing.assert_allclose(mac(SHAPES, SHAPES * [-1, 3, 2j, 1e-9]), np.eye(4), atol=1e-12)
    assert mac([1, 0], [1, 1]).item() == pytest.approx(0.5)


def test_swapped_modes_follow_their_shapes():
    assert pair_modes(FREQUENCY, SHAPES, FREQUENCY, SHAPES[:, [0, 2, 1, 3]]).tolist() == [0, 2, 1, 3]


def test_missing_mode_does_not_take_its_neighbour():
    kept = [0, 2, 3]
    assert pair_modes(FREQUENCY, SHAPES, FREQUENCY[kept], SHAPES[:, kept]).tolist() == [0, MISSING, 1, 2]
    assert pair_modes(FREQUENCY, SHAPES, [], np.zeros((7, 0))).tolist() == [MISSING] * 4


def test_same_shape_at_a_far_frequency_is_another_mode():
    assert pair_modes([100], SHAPES[:, :1], [150], SHAPES[:, :1]).tolist() == [MISSING]


def test_one_point_pairs_by_frequency_and_keeps_the_order():
    assert pair_modes(FREQUENCY, np.ones((1, 4)), FREQUENCY * 0.985, np.ones((1, 4))).tolist() == [0, 1, 2, 3]
