from dataclasses import replace

import numpy as np
import pytest

from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.common.errors import InputError
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.verification import verify
from edgeshm.models.model_file import save_model
from edgeshm.models.prediction import predict
from edgeshm.models.training.train import train


@pytest.fixture(scope="module")
def verification(model, fresh_data, tmp_path_factory):
    return verify(export_model(model, "cortex-m4f", tmp_path_factory.mktemp("node")), fresh_data)


def relabelled(record, label):
    return replace(record, tags=replace(record.tags, label=label))


def test_a_model_alone_gives_held_out_figures_and_estimates(report, model):
    errors = {
        "accuracy": 0.9996,
        "confusion": [[9, 1, 0], [0, 10, 0], [0, 0, 10]],
        "damage_called_healthy": 1,
    }
    page = report(replace(model, training=model.training | {"held_out": model.training["held_out"] | errors}))
    assert "99.9% of 30 held-out records" in page.summary
    assert "1 of 20 damaged held-out records called healthy" in page.summary
    assert "cracked intact 1 of 10" in page.text and "These figures are estimates" in page.text
    assert {"Class scores", "Flash (kB)", "Actual state"} <= set(page.drawn)


def test_damage_called_healthy_leads_the_report(report, model, fresh_data, store):
    data = store(relabelled(each, "loose") if n < 5 else each for n, each in enumerate(fresh_data))
    missed = sum(each.verdict.healthy for each in predict(model, data)[:5])
    page = report(model, data)
    assert missed and f"{missed} of 45 damaged records called healthy" in page.summary
    assert f"The first loose intact {missed} intact/" in page.text
    assert "flatter it" not in page.summary
    assert {"chosen bands", "under alarm", "threshold"} <= set(page.drawn)


def test_results_on_training_records_are_no_headline(report, model, training_data):
    summary = report(model, training_data).summary
    assert "flatter it" in summary and "held-out records" in summary and "right verdicts" not in summary


def test_a_detector_that_corrects_for_temperature_on_unlabelled_records(report, store, shaken):
    healthy = store(shaken(120, seed=0, states={"intact": (110, 230)}, warm=True))
    detector = train(healthy, family="power", segment=64, condition="temperature")
    page = report(detector, store(relabelled(each, "") for each in shaken(8, seed=1, warm=True)))
    assert "It cannot say what has changed" in page.summary and "of 24 records under alarm" in page.summary
    assert "removes the effect of temperature" in page.text and "how much damage would be found" in page.text
    assert "Where it errs" not in page.text


def test_transfer_on_a_table_of_features(report, store):
    layout, rng = Layout("features", tuple(map(Channel, "xyz"))), np.random.default_rng(0)
    data = store(Record(rng.normal(4 * (n % 2), 1, (3, 1)), layout, Tags("ab"[n % 2])) for n in range(80))
    page = report(train(data, source=train(data, "a", classifier="mlp")))
    assert {"After the hidden layer", "transfer, training", "from scratch, training"} <= set(page.drawn)
    assert "The node is given ready-made features" in page.text


@pytest.mark.parametrize("family, says", [("modal", "shape of 2 modes"), ("power", "frequency bands")])
def test_models_of_frfs(report, store, family, says):
    rng, hertz = np.random.default_rng(0), np.arange(2.0, 400, 2)
    layout = Layout("frf", (Channel("a", "(m/s^2)/N"), Channel("b", "(m/s^2)/N")), frequency=tuple(hertz))

    def measure(label, stiffness):
        natural = np.array([80, 250]) * rng.normal(stiffness, 0.003, 2)
        beam = Structure.from_modes(natural, [0.03, 0.02], [[0.3, -0.4], [0.6, 0.6]], ["a", "b"])
        values = beam.frf(hertz, "a", ["a", "b"])
        return Record(values * rng.normal(1, 0.005, values.shape), layout, Tags(label))

    data = store(measure(*state) for state in [("whole", 1), ("cut", 0.95)] for _ in range(12))
    page = report(train(data, "whole", family=family, classifier="lda"), data)
    assert says in page.text and "(dB re 1 (m/s²)/N)" in page.drawn


def test_an_export_is_verified_and_measured(cli, verification, fresh_data, tmp_path):
    assert cli("report", verification.export.folder, fresh_data.path, "-o", tmp_path / "r.html").code == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"({verification.footprint['flash_bytes']:,} bytes)" in page
    assert "on an emulated Cortex-M4F. No physical board was used" in page
    assert "estimates" not in page and "fails verification" not in page


def test_a_verification_that_is_passed_in_is_the_one_reported(report, verification, model):
    node = [*verification.node[:-3], *verification.node[:3]]
    page = report(verification.export, verification=replace(verification, node=node))
    assert (
        "The export fails verification" in page.summary and "57 of 60 verdicts are the same" in page.summary
    )
    with pytest.raises(InputError, match="another model"):
        report(replace(model, alarm_delay=99), verification=verification)


def test_bad_requests_get_one_message_and_lose_nothing(cli, model, fresh_data, store, tmp_path):
    file, page = tmp_path / "beam.model", tmp_path / "page.html"
    save_model(model, file)
    before, other = file.read_bytes(), store([Record.from_samples(np.ones(512), 1000)])
    for arguments, message in [
        ((file, "-o", file), "is not a report"),
        ((file, "-o", tmp_path), "is not a report"),
        ((tmp_path / "absent", "-o", page), "no data set, model or export"),
        ((fresh_data.path, file, "-o", page), "Name the model first"),
        ((file, other.path, "-o", page), "the model reads channel"),
    ]:
        outcome = cli("report", *arguments)
        assert outcome.code == 1 and message in outcome.err
    assert file.read_bytes() == before and not page.exists()


def test_a_report_replaces_an_earlier_one(report, store):
    data = store([Record.from_samples(np.arange(64), 100)])
    assert [name in report(data, note=name).summary for name in ("first", "second")] == [True, True]
