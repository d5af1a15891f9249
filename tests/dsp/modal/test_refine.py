import numpy as np
import pytest
from scipy.optimize import least_squares

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.dsp.modal.refine import Fit, Problem, refine

TRUE = Structure.from_modes([100, 104, 170], 0.02, np.random.default_rng(0).uniform(0.5, 1.5, (3, 3)))
LINES = np.linspace(50, 250, 1300)
FRFS = TRUE.frf(LINES, 0, range(3)) + 0.1 * np.random.default_rng(1).normal(size=(3, 1300, 2)) @ [1, 1j]
PROBLEM = Problem(2j * np.pi * LINES, FRFS, np.linspace(5, 9, 1300))


def plain_misfit(parameters):
    poles = parameters.view(complex)[:, None]
    direct, mirror = 1 / (PROBLEM.s - poles), 1 / (PROBLEM.s - poles.conj())
    powers = np.vander(LINES / 250, 4).T
    terms = np.vstack([direct + mirror, 1j * (direct - mirror), powers, 1j * powers]) * PROBLEM.weight
    basis, target = np.hstack([terms.real, terms.imag]).T, FRFS * PROBLEM.weight
    target = np.hstack([target.real, target.imag]).T
    return (target - basis @ np.linalg.lstsq(basis, target)[0]).ravel()


def test_refinement_reaches_the_minimum_that_scipy_finds():
    start = TRUE.poles + np.array([3 - 8j, -4 + 6j, 5j])
    expected = least_squares(plain_misfit, start.view(float))
    fit = refine(Fit(PROBLEM, start), 30, 1e-6)
    np.testing.assert_allclose(fit.poles, expected.x.view(complex), atol=0.01)
    assert fit.cost == pytest.approx(2 * expected.cost, rel=1e-5)


def test_worth_is_the_cost_of_doing_without_a_pole():
    fit = refine(Fit(PROBLEM, TRUE.poles), 30, 1e-6)
    fit = Fit(PROBLEM, np.append(fit.poles, -20 + 2j * np.pi * 210))
    for pole in (2, 3):
        without = refine(Fit(PROBLEM, np.delete(fit.poles, pole)), 2, 1e-6)
        assert fit.worth()[pole] == pytest.approx(without.cost - fit.cost, rel=0.25)  # linearised
