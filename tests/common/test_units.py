import pytest
from scipy import constants

from edgeshm.common import units
from edgeshm.common.errors import InputError


@pytest.mark.parametrize("spelling", ["m/s^2", "m/s²", "m/s2", "M/S**2", "m / sec^2", "m/s/s", "m·s⁻²"])
def test_spellings_of_acceleration(spelling):
    assert units.factor("g", spelling) == constants.g


@pytest.mark.parametrize(
    ("source", "target", "size"),
    [("lbf", "N", constants.lbf), ("in/s", "mm/s", 25.4), ("mV", "Volts", 1e-3), ("µm", "m", 1e-6)],
)
def test_factors(source, target, size):
    assert units.factor(source, target) == pytest.approx(size)


def test_an_unknown_unit_converts_only_to_itself():
    assert units.factor("counts", "counts") == 1
    for source, target in (("counts", "g"), ("", "g"), ("N", "g")):
        with pytest.raises(InputError, match="cannot be converted"):
            units.factor(source, target)
