import numpy as np
import pytest
from scipy.signal import welch

from edgeshm.acquisition.simulation import wing
from edgeshm.common.errors import InputError


def largest_shift(changed, original):
    return np.abs(changed.frequency / original.frequency - 1)[:33].max()


def test_panels_3_and_6_are_the_smallest_and_matter_least():
    areas = {name: np.ptp(x) * np.ptp(y) for name, (x, y) in wing.PANELS.items()}
    shifts = {name: largest_shift(wing.wing_structure(name), wing.wing_structure()) for name in areas}
    assert (min(areas.values()), max(areas.values())) == pytest.approx((0.008, 0.08))
    for size in (areas, shifts):
        assert set(sorted(size, key=size.get)[:2]) == {"panel-3", "panel-6"}


def test_seasons_shift_frequencies_more_than_a_small_panel_and_unevenly():
    shift = wing.wing_structure(temperature=-10).frequency / wing.wing_structure(temperature=40).frequency - 1
    assert shift.min() > 5 * largest_shift(wing.wing_structure("panel-3"), wing.wing_structure())
    assert shift.max() > 1.1 * shift.min()


def test_records_have_the_spectrum_of_the_structure():
    values = np.array([record.values for record in wing.wing_records(40, states=["healthy"])])
    frequency, density = welch(values, wing.RATE, nperseg=2048)
    band = (frequency > 450) & (frequency < 1750)
    frf = wing.wing_structure().frf(frequency[band], wing.SHAKER_POINT, wing.SENSORS)
    expected = np.abs(frf) ** 2 * 1.0**2 / 1750 + 0.125**2 / (wing.RATE / 2)
    assert np.abs(10 * np.log10(density.mean(0)[:, band] / expected)).mean() < 0.5


def test_a_record_depends_on_its_seed_state_and_number_alone():
    records = list(wing.wing_records(2, temperature=(-10, 40)))
    again, fresh = (
        next(wing.wing_records(1, states=["panel-9"], seed=seed, temperature=(-10, 40))) for seed in (0, 1)
    )
    np.testing.assert_array_equal(again.values, records[-2].values)
    assert again.values.dtype == np.float32
    assert not np.allclose(fresh.values, again.values)
    assert len({record.tags.source for record in [*records, fresh]}) == 21
    assert all(-10 <= record.tags.conditions["temperature"] <= 40 for record in records)


def test_unknown_state_is_refused():
    with pytest.raises(InputError, match="no state 'panel-10'"):
        wing.wing_structure("panel-10")
