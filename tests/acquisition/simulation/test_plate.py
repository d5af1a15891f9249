import numpy as np
import pytest
import scipy.linalg

from edgeshm.acquisition.simulation.plate import Beam, Plate

CANTILEVER_ROOTS = np.array([1.8751041, 4.6940911, 7.8547574])


def modes(*parts):
    squares, vectors = scipy.linalg.eigh(*np.sum(parts, axis=0))
    return np.sqrt(squares), vectors


def test_square_cantilever_plate_has_the_tabulated_frequencies():
    omega, _ = modes(Plate(1, 1, (12, 12), 0.3).skin(1, 1))
    assert omega[:5] == pytest.approx([3.471, 8.507, 21.29, 27.20, 30.96], rel=1e-3)


def test_strip_with_a_spar_is_an_euler_beam():
    plate = Plate(2, 0.1, (10, 1), 0)
    omega, vectors = modes(plate.skin(300, 20), plate.spar(Beam(70, 5, 3), 0.05))
    bending, mass = 300 * 0.1 + 70, 20 * 0.1 + 3
    assert omega[:3] == pytest.approx((CANTILEVER_ROOTS / 2) ** 2 * np.sqrt(bending / mass), rel=1e-5)
    tip = plate.deflection([(2, 0.03)]) @ vectors[:, :3]
    assert np.abs(tip) == pytest.approx(2 / np.sqrt(mass * 2), rel=1e-3)


def test_heavy_rib_on_a_light_strip_is_a_tip_mass():
    plate = Plate(2, 0.1, (4, 1), 0)
    omega, _ = modes(plate.skin(300, 1e-4), plate.rib(Beam(0, 0, 50), 2))
    assert omega[0] == pytest.approx(np.sqrt(3 * 30 / 2**3 / 5), rel=1e-4)


def test_patches_add_up_to_the_plate():
    plate = Plate(2, 1, (5, 4), 0.3)
    patches = [plate.skin(3, 2, x, y) for x in [(0, 0.7), (0.7, 2)] for y in [(0, 0.2), (0.2, 1)]]
    np.testing.assert_allclose(np.sum(patches, axis=0), plate.skin(3, 2), atol=1e-12)
