import math
from dataclasses import replace

import pytest

from edgeshm.firmware_export.cost import cost_function, node_budget
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.verification import verify

from .seeded import make_case, random_shape


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4f"])
@pytest.mark.parametrize("seed", [3, 4, 8])
def test_the_estimate_is_a_close_upper_bound_on_built_images(tmp_path, target, seed):
    case = make_case(random_shape(seed), seed)
    export, data = (
        export_model(case.model, target, tmp_path / "c"),
        case.write(tmp_path / "data", case.values[-1:]),
    )
    built = [verify(export, data, compiler=compiler).footprint for compiler in ("zig", "gcc")]
    flash, ram, work = (
        max(each[key] for each in built) for key in ("flash_bytes", "ram_bytes", "instructions")
    )
    estimate = cost_function(target)(case.model)
    assert flash <= estimate.flash <= 1.15 * flash + 300
    assert ram <= estimate.ram <= 1.15 * ram + 100
    assert work <= estimate.cycles / export.target.cpi <= 2 * work


def test_a_small_model_of_three_channels_fits_2k_of_ram_and_12k_of_flash():
    estimate = cost_function("cortex-m0")(make_case(levels=16, classes=7, classifier="lda", trend=True).model)
    assert estimate.ram <= 2048 and estimate.flash <= 12 * 1024


def test_a_model_that_cannot_export_fits_no_budget():
    model = make_case().model
    assert (
        cost_function("cortex-m0")(replace(model, spectra=replace(model.spectra, segment=48))).flash
        == math.inf
    )


def test_a_budget_takes_the_clock_of_its_target():
    assert node_budget("cortex-m0", ram=2048).clock == 16e6
    assert not node_budget(None).binding
    assert node_budget(None, ram=2048).ram == 2048
