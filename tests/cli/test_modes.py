from pathlib import Path

import numpy as np
import pytest

from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.acquisition.writer import DataWriter
from edgeshm.models.modal_survey import frf_kind

SHAPES = np.sin(np.outer(np.arange(1, 5), np.arange(1, 4)) * np.pi / 5)
FREQUENCY = np.array([60.0, 170, 330])


def saved(folder, records):
    with DataWriter(folder) as writer:
        for record in records:
            writer.add(record)
    return folder


def frf_record(label, frequency, shapes, rows=(0, 1, 2, 3)):
    lines = np.arange(0, 400, 0.5)
    values = Structure.from_modes(frequency, 0.01, shapes).frf(lines, 0, rows, "mobility")
    channels = tuple(Channel(f"p{row}", "(m/s)/N") for row in rows)
    return Record(values, Layout("frf", channels, frequency=tuple(lines)), Tags(label))


@pytest.fixture
def two_states(tmp_path):
    cracked = frf_record("cracked", 0.98 * FREQUENCY[::2], SHAPES[:, ::2], rows=(3, 1, 0, 2))
    return saved(tmp_path / "data", [frf_record("new", FREQUENCY, SHAPES), cracked])


def test_states_are_paired_and_a_missing_mode_is_named(cli, two_states):
    result = cli("modes", two_states, "--json").json
    cracked = [mode for mode in result["modes"] if mode["label"] == "cracked"]
    assert [mode["frequency"] for mode in result["modes"]] == pytest.approx([60, 170, 330, 58.8, 323.4], 1e-4)
    assert [mode["baseline_frequency"] for mode in cracked] == pytest.approx([60, 330], 1e-4)
    assert min(mode["mac"] for mode in cracked) > 0.999
    assert [fit["missing"] for fit in result["fits"]] == [[], [pytest.approx(170, 1e-4)]]
    table = cli("modes", two_states).out
    assert "-2.00" in table
    assert "Not found here: 170.00 Hz" in table


def test_label_and_band_narrow_the_fit(cli, two_states):
    (mode,) = cli("modes", two_states, "--label", "new", "--band", 100, 250, "--json").json["modes"]
    assert (mode["frequency"], mode["damping"]) == pytest.approx((170, 0.01), 1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--label", "old"], "'new', 'cracked'"), (["--band", 900, 950], "Widen the band")],
)
def test_bad_options_get_one_message(cli, two_states, options, message):
    outcome = cli("modes", two_states, *options)
    assert outcome.code != 0
    assert message in outcome.err


def test_shaker_records_give_the_structures_modes(cli, tmp_path):
    respond = Structure.from_modes(FREQUENCY, 0.02, SHAPES).responder(1024, 0, [0, 3])
    force = np.random.default_rng(0).normal(size=2**17)
    channels = (Channel("force", "N", "force"), Channel("a", "m/s^2"), Channel("b", "m/s^2"))
    record = Record(
        np.vstack([np.roll(force, respond.latency), respond(force)]), Layout("time", channels, 1024)
    )
    modes = cli("modes", saved(tmp_path / "data", [record]), "--json").json["modes"]
    assert [mode["frequency"] for mode in modes] == pytest.approx(FREQUENCY, rel=1e-3)
    assert [mode["damping"] for mode in modes] == pytest.approx([0.02] * 3, rel=0.1)


@pytest.mark.parametrize(
    ("unit", "kind"),
    [("mm/N", "receptance"), ("(m/s)/N", "mobility"), ("m/s/N", "mobility"), ("g/lbf", "accelerance")],
)
def test_kind_follows_the_unit(unit, kind):
    assert frf_kind(Layout("frf", (Channel("a", unit),))) == kind


def test_real_hammer_test_has_the_modes_that_sdypy_ema_finds(cli, real_data, tmp_path):
    assert cli("import", real_data / "hammer", "-o", tmp_path / "data", "--force", 1).code == 0
    found = np.array([mode["frequency"] for mode in cli("modes", tmp_path / "data", "--json").json["modes"]])
    for listed in (810.4, 850.8, 900.0, 2640.2, 3035.0, 3668.8):
        assert np.abs(found / listed - 1).min() < 1e-3


def test_no_mode_is_found_where_the_hammer_had_no_force(cli, tmp_path):
    rig = Path(__file__).parents[2] / "examples" / "hammer.toml"
    assert cli("acquire", rig, "-o", tmp_path / "hits", "--label", "beam", "--seed", 0).code == 0
    # A UFF file does not say where there was force.
    assert cli("frf", tmp_path / "hits", "-o", tmp_path / "beam.uff").code == 0
    assert cli("import", tmp_path / "beam.uff", "-o", tmp_path / "frfs").code == 0
    for data in ("hits", "frfs"):
        found = [mode["frequency"] for mode in cli("modes", tmp_path / data, "--json").json["modes"]]
        assert found == pytest.approx([62.0, 388.5, 870.0], rel=1e-3)
