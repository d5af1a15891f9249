from collections import Counter

import numpy as np
import pytest

from edgeshm.acquisition.simulation import cylinders
from edgeshm.acquisition.simulation.cylinders import Case, cylinder_structure
from edgeshm.acquisition.simulation.shell import Material, Shell
from edgeshm.common.errors import InputError
from edgeshm.dsp.hits import check_hit
from edgeshm.dsp.modal.fit import fit_modes
from edgeshm.dsp.modal.pairing import mac


def test_free_shell_has_rayleighs_and_loves_inextensional_modes():
    radius, length, thickness, nu = 0.05, 0.2, 2e-4, 0.3
    shell = Shell(radius, length, thickness, Material(2e11, nu, 7800), highest=300)
    scale = thickness / radius**2 * np.sqrt(2e11 / (12 * 7800 * (1 - nu**2))) / (2 * np.pi)
    assert shell.frequency[shell.waves == 1].max() < 0.05  # rigid motion strains nothing
    for n in (2, 3):
        rayleigh = scale * n * (n**2 - 1) / np.sqrt(n**2 + 1)
        slender = (radius / (n * length)) ** 2
        love = rayleigh * np.sqrt((1 + 24 * (1 - nu) * slender) / (1 + 12 * slender / (n**2 + 1)))
        assert shell.frequency[shell.waves == n][:4] == pytest.approx([rayleigh] * 2 + [love] * 2, rel=0.01)


def test_population_has_the_stated_cases():
    cases = cylinders.cylinder_cases()
    assert len(set(cases)) == 264
    assert sorted(Counter(case.label for case in cases).values()) == [24] * 6 + [60] * 2
    assert {case.specimen for case in cases} == set(range(1, 21))
    with pytest.raises(InputError, match="three bits"):
        Case(1, label="2")


def test_modes_come_in_close_pairs_that_holes_lower():
    healthy, drilled, sister = (
        cylinder_structure(case).frequency[4:22] for case in (Case(1), Case(1, label="111"), Case(2))
    )
    split = healthy[1::2] / healthy[::2] - 1
    assert 0 < split.min() < 0.01 < split.max() < 0.06
    assert -0.02 < (drilled / healthy - 1).mean() < -0.001
    assert not np.allclose(sister, healthy, rtol=1e-3)


def test_hits_lead_back_to_the_structure():
    case = Case(3, "lying", "010")
    assert all(check_hit(hit.values[0], cylinders.RATE).ok for hit in cylinders.cylinder_hits(case))
    (record,) = cylinders.cylinder_frfs([case])
    assert (record.tags.label, record.tags.specimen, len(record.values)) == ("010", "cylinder-03", 19)
    modes = fit_modes(
        record.layout.frequency, record.values, band=(200, 5600), decay=record.layout.window.decay
    )
    true = cylinder_structure(case)
    assert modes.frequency == pytest.approx(true.frequency[4:22], rel=1e-3)
    assert modes.damping == pytest.approx(true.damping[4:22], rel=0.1)
    assert np.diag(mac(modes.shapes, true.shapes[:19, 4:22])).min() > 0.99
