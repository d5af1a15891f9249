import numpy as np
import pytest

from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.dsp.modal.lscf import _roots_by_order, cluster, stabilisation


def test_roots_match_numpy_at_every_order():
    coefficients = np.tril(np.random.default_rng(0).normal(size=(40, 40, 2)) @ [1, 1j])
    for order, roots in enumerate(_roots_by_order(coefficients), 1):
        expected = np.roots([*coefficients[order - 1, :order][::-1], 1])
        assert np.abs(roots[:order, None] / expected - 1).min(axis=0).max() < 1e-8


@pytest.mark.parametrize("low", [0, 20_000])
def test_stable_columns_stand_at_the_modes_wherever_the_band_starts(low):
    rng, lines = np.random.default_rng(0), low + np.arange(1.0, 2000)
    frequency = low + np.array([300, 700, 1500])
    true = Structure.from_modes(frequency, 8 / frequency, rng.uniform(0.5, 1.5, (4, 3)))
    frfs = true.frf(lines, 0, range(4))
    diagram = stabilisation(lines, frfs * (1 + 0.003 * rng.normal(size=frfs.shape)), 30)
    for pole in true.poles:
        assert (
            len(set(diagram.order[diagram.stable & (np.abs(diagram.poles - pole) < -0.1 * pole.real)])) > 20
        )
        assert np.abs(cluster(diagram, 1.0) - pole).min() < -0.05 * pole.real
