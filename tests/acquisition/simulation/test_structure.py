import numpy as np
import pytest

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.common.errors import InputError

MASS = np.diag([1.0, 2.0, 0.5])
STIFFNESS = 4e5 * np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 1]])


@pytest.mark.parametrize("dashpot", [30.0, 5000.0], ids=["complex modes", "overdamped"])
def test_frf_is_the_inverse_of_the_dynamic_stiffness(dashpot):
    damping = np.diag([dashpot, 0, 1])
    structure = Structure.from_matrices(MASS, damping, STIFFNESS, ["a", "b", "c"])
    frequency = np.linspace(1, 400, 50)
    s = 2j * np.pi * frequency
    direct = np.array([np.linalg.inv(MASS * x**2 + damping * x + STIFFNESS)[:, 1] for x in s]).T
    for power, kind in enumerate(["receptance", "mobility", "accelerance"]):
        np.testing.assert_allclose(structure.frf(frequency, "b", "abc", kind), direct * s**power, rtol=1e-8)


def test_one_mode_peaks_at_its_quality_factor():
    structure = Structure.from_modes([100], [0.01], [[0.5]])
    assert structure.frequency == pytest.approx([100])
    assert structure.damping == pytest.approx([0.01])
    assert structure.frf([100], "1", [0])[0, 0] == pytest.approx(0.25j / 0.02)


def ten_modes(rate):
    frequency = rate * np.array([0.01, 0.05, 0.13, 0.25, 0.33, 0.4, 0.47, 0.52, 0.9, 3])
    return Structure.from_modes(frequency, 0.01, np.random.default_rng(0).normal(size=(3, 10)))


def test_sampled_response_has_the_continuous_frf():
    rate, samples = 5000, 2**15
    structure = ten_modes(rate)
    respond = structure.responder(rate, 0, [0, 1, 2])
    impulse_response = respond(np.eye(1, samples)[0])
    frequency = np.fft.rfftfreq(samples, 1 / rate)
    sampled = np.fft.rfft(np.roll(impulse_response, -respond.latency, axis=1))
    exact = structure.frf(frequency, 0, [0, 1, 2])
    band = (frequency > 0.005 * rate) & (frequency <= 0.405 * rate)
    np.testing.assert_allclose(sampled[:, band], exact[:, band], rtol=1e-3, atol=5e-4)
    assert np.abs(sampled).max() < 1.5 * np.abs(exact).max()


def test_block_size_does_not_matter():
    structure, force = ten_modes(1000), np.random.default_rng(1).normal(size=500)
    whole = structure.responder(1000, 0, [1, 2])(force)
    respond = structure.responder(1000, 0, [1, 2])
    pieces = [respond(block) for block in np.split(force, [0, 1, 4, 40, 41, 300])]
    np.testing.assert_array_equal(np.hstack(pieces), whole)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Structure.from_modes([0], [0.01], [[1]]), "above 0 Hz"),
        (lambda: Structure.from_modes([1, 2], [0.01], [[1]]), "column of shapes"),
        (lambda: Structure.from_matrices(np.eye(2), np.eye(2), np.ones((2, 2))), "soft springs"),
        (lambda: ten_modes(1).frf([1], "tip", [0]), "no point 'tip'"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()
