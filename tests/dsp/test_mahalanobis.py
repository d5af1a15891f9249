import numpy as np
import pytest
from scipy.spatial.distance import cdist

from edgeshm import dsp
from edgeshm.common.errors import InputError


def smooth_lines(rng, records, lines):
    return 5 + rng.standard_normal((records, lines)).cumsum(axis=1) * np.geomspace(0.1, 10, lines)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-5)])
def test_distances_match_scipy(dtype, tolerance):
    rng = np.random.default_rng(0)
    baseline, x = smooth_lines(rng, 300, 40).astype(dtype), smooth_lines(rng, 150, 40).astype(dtype)
    bands = [(first, width) for width in (1, 2, 7, 20) for first in range(0, 41 - width, 3)]
    distances = dsp.band_distances(baseline, x, bands, shrinkage=0)
    assert distances.dtype == dtype
    for column, (first, width) in enumerate(bands):
        part = baseline[:, first : first + width].astype(float)
        inverse = np.linalg.inv(np.atleast_2d(np.cov(part.T)))
        expected = cdist(x[:, first : first + width], [part.mean(axis=0)], "mahalanobis", VI=inverse)
        np.testing.assert_allclose(distances[:, column], expected[:, 0] ** 2, rtol=tolerance)


def test_triangle_is_the_whitening_that_distances_use():
    rng = np.random.default_rng(1)
    fitted, x = dsp.fit_bands(smooth_lines(rng, 20, 12), [(0, 3), (4, 8)]), smooth_lines(rng, 1, 12)[0]
    whitened = fitted.triangle(1) @ (x - fitted.mean)[4:]
    assert fitted.distances(x)[1] == pytest.approx(whitened @ whitened)


def test_few_records_and_degenerate_lines_stay_sensible():
    records = np.random.default_rng(2).standard_normal((1012, 32))
    records[:, 3], records[:, 5] = 0.1, records[:, 6]
    fitted = dsp.fit_bands(records[:12], [(0, 32)])
    fresh = fitted.distances(records[12:])
    assert 20 < np.median(fresh) < 64
    assert np.median(fitted.distances(records[12:] + 3)) > fresh.max()


def test_a_band_outside_the_lines_is_shown():
    with pytest.raises(InputError, match=r"band \[8, 4\] does not lie within 10 lines"):
        dsp.fit_bands(np.ones((5, 10)), [(8, 4)])
