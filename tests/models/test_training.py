import re
from dataclasses import replace

import numpy as np
import pytest

from edgeshm.acquisition import Channel, Layout, Record, Tags
from edgeshm.acquisition.simulation.cylinders import BOUNDARIES, Case, cylinder_frfs
from edgeshm.common.errors import InputError
from edgeshm.models import Budget, NodeSensor, predict, summarise, train
from edgeshm.models.budget import stored_numbers
from edgeshm.models.model_file import model_hash
from edgeshm.models.training.corpus import gather
from edgeshm.models.training.folds import Folds
from edgeshm.models.training.options import Options
from edgeshm.models.training.plan import make_plan

QUICK = {"segment": 128, "family": "mixed", "classifier": "lda"}


def relabelled(records, **tags):
    columns = [dict(zip(tags, values, strict=True)) for values in zip(*tags.values(), strict=True)]
    return [
        replace(record, tags=replace(record.tags, **new))
        for record, new in zip(records, columns, strict=True)
    ]


def test_fresh_records_get_their_own_state(model, fresh_data):
    predictions = predict(model, fresh_data)
    assert summarise(model, predictions)["right_verdicts"] >= 0.97
    assert not any(p.verdict.healthy for p in predictions if p.tags.label != "intact")


@pytest.mark.parametrize("family", ["power", "transmissibility", "novelty", "spectrum", "pca"])
def test_each_family_learns(family, training_data, fresh_data):
    model = train(training_data, "intact", **{**QUICK, "family": family})
    assert model.training["recipe"].startswith(family)
    assert summarise(model, predict(model, fresh_data))["right_verdicts"] >= 0.9


@pytest.mark.parametrize("classifier", ["mlp", "svm", "gmm", "split"])
def test_each_classifier_learns(classifier, training_data, fresh_data):
    model = train(training_data, "intact", **{**QUICK, "classifier": classifier, "features": 8})
    assert summarise(model, predict(model, fresh_data))["accuracy"] >= 0.97


def test_training_sees_the_features_that_the_model_computes(store, make_records):
    data = store(make_records(30, seed=2, warm=(0, 20)))
    model = train(data, "intact", **QUICK)
    values = np.array([r.values[[r.layout.names.index(n) for n in model.inputs.channels]] for r in data])
    warmth = np.array([record.tags.conditions["temperature"] for record in data])
    np.testing.assert_allclose(model.features(values * 9.80665, warmth), model.examples, atol=1e-4)


def test_the_same_seed_gives_the_same_model(training_data):
    options = {**QUICK, "classifier": "mlp", "features": 4, "selector": "genetic"}
    first, again, other = (train(training_data, "intact", seed=seed, **options) for seed in (1, 1, 2))
    assert model_hash(first) == model_hash(again) != model_hash(other)


def test_shuffled_labels_score_at_chance(store, fresh_data):
    labels = np.random.default_rng(0).permutation(fresh_data.labels).tolist()
    model = train(
        store(relabelled(fresh_data, label=labels)),
        "intact",
        segment=128,
        selector="greedy",
        classifier="lda",
    )
    low, high = model.training["held_out"]["interval"]
    assert low < 1 / 3 < high


def test_folds_are_contiguous_and_specimens_stay_whole(store, training_data):
    data = store(relabelled(training_data, specimen=[f"s{n % 10}" for n in range(len(training_data))]))
    corpus = gather(data, make_plan(data, ("intact",), Options(segment=16), tight=False))
    rows = np.arange(len(data))
    kept = Folds(corpus, by_specimen=False).hold_out(rows)[1]
    assert kept.tolist() == [row for row in rows if row % 60 >= 48]
    for _, test in Folds(corpus, by_specimen=False).split(rows):
        assert np.ptp(test % 60) == 11
    folds = Folds.of(corpus, None, "")
    for known, test in [folds.hold_out(rows), *folds.split(rows)]:
        assert not set(corpus.specimen[known]) & set(corpus.specimen[test])
        assert len(test) == len(rows) / 5


def test_a_budget_is_kept_or_refused_with_one_that_works(training_data):
    options = {"family": "power", "segment": 64, "classifier": "lda"}
    with pytest.raises(InputError, match="no model fits") as refusal:
        train(training_data, "intact", budget=Budget(flash=20), **options)
    smallest = 1024 * float(re.search(r"--flash ([\d.]+)k", str(refusal.value))[1])
    model = train(training_data, "intact", budget=Budget(flash=smallest), **options)
    assert stored_numbers(model).flash <= smallest
    assert set(model.training["sensor_loss"]) == set(model.inputs.channels)


def test_a_clock_tolerance_is_allowed_for(store, make_records, training_data):
    states = {"intact": np.array((110, 230, 340)) * 1.02}
    fast = store(make_records(100, seed=3, states=states))
    plain = train(training_data, "intact", **QUICK)
    tolerant = train(training_data, "intact", sensor=NodeSensor(clock_tolerance=0.02), **QUICK)
    plain_right, tolerant_right = (
        summarise(m, predict(m, fast))["right_verdicts"] for m in (plain, tolerant)
    )
    assert plain_right < 0.5
    assert tolerant_right > 0.85


def test_rig_records_are_resampled_to_the_nodes_rate(training_data, fresh_data):
    model = train(
        training_data, "intact", sensor=NodeSensor(rate=800, resolution=0.004, noise=0.002), **QUICK
    )
    assert (model.inputs.rate, model.inputs.length) == (800, 819)
    assert summarise(model, predict(model, fresh_data))["right_verdicts"] >= 0.95


def test_transfer_keeps_the_hidden_layer(store, make_records, training_data, model):
    source = train(training_data, "intact", **{**QUICK, "classifier": "mlp", "settings": {"hidden": 8}})
    sister = {"intact": (110, 228, 338), "both": (110, 214, 322)}
    moved = train(store(make_records(8, seed=4, states=sister)), source=source)
    assert moved.labels == ("both", "intact") and moved.healthy.tolist() == [False, True]
    np.testing.assert_array_equal(moved.classifier.layers[0].weights, source.classifier.layers[0].weights)
    assert (
        summarise(moved, predict(moved, store(make_records(50, seed=5, states=sister))))["accuracy"] >= 0.97
    )
    assert moved.training["history"]["training"] and moved.training["scratch"]["training"]
    with pytest.raises(InputError, match="no hidden layer"):
        train(training_data, source=model)


def test_a_table_of_features_trains(store):
    rng = np.random.default_rng(6)
    layout = Layout("features", tuple(Channel(f"f{n}") for n in range(20)))

    def rows(count):
        for shift, label in enumerate(["good", "bad"]):
            for _ in range(count):
                yield Record(
                    (rng.standard_normal(20) + 8 * shift * (np.arange(20) == 7))[:, None], layout, Tags(label)
                )

    model = train(store(rows(40)), "good", classifier="lda")
    predictions = predict(model, store(rows(100)))
    assert summarise(model, predictions)["accuracy"] >= 0.99
    assert predictions[-1].verdict.drivers[0] == "f7"


def test_a_record_with_a_failed_sensor_is_left_out(store, training_data):
    records = list(training_data)
    records[5].values[1, 300:] = 0
    assert train(store(records), "intact", **QUICK).training["records"] == len(records) - 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--healthy", "intakt"], "no record is labelled 'intakt'. Did you mean 'intact'"),
        ([], "say which state is healthy"),
        (["--healthy", "intact", "--channel", "top"], "no channel is named 'top'"),
        (["--healthy", "intact", "--family", "modal"], "modal family does not suit"),
        (["--healthy", "intact", "--segment", "100"], "power of two"),
        (["--healthy", "intact", "--segment", "4096"], "fewer than a segment of 4096"),
        (["--healthy", "intact", "--band", "600", "700"], "no spectral line lies between 600 and 700 Hz"),
        (["--healthy", "intact", "--rate", "2000"], "--rate cannot be 2000"),
        (["--healthy", "intact", "--condition", "wind"], "has no wind"),
        (["--healthy", "intact", "--classifier", "lda", "--set", "depth=3"], "LDA has no setting 'depth'"),
        (["--healthy", "intact", "--validation", "specimen"], "at least 4 specimens"),
    ],
)
def test_a_bad_request_gets_one_message_and_writes_nothing(cli, training_data, tmp_path, arguments, message):
    outcome = cli("train", training_data.path, "-o", tmp_path / "model", *arguments)
    assert outcome.code == 1 and message in outcome.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_too_few_records_are_refused(store, make_records):
    with pytest.raises(InputError, match="has only 3 records; training needs 5"):
        train(store(make_records(3, seed=0)), "intact")


def test_a_model_is_never_written_over_another_kind_of_file(cli, training_data, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("1,2,3")
    assert "is not a model file" in cli("train", training_data.path, "--healthy", "intact", "-o", notes).err
    assert notes.read_text() == "1,2,3"


def test_the_modal_family_follows_the_cylinder_study(store):
    cases = [
        Case(specimen, boundary, label)
        for label in ("000", "111")
        for specimen in (1, 2)
        for boundary in BOUNDARIES
    ]
    data = store(cylinder_frfs(cases))
    model = train(data, "000", study="cylinders", classifier="mlp")
    assert len(model.feature_names) == 17 + 17 * 19
    assert [layer.weights.shape for layer in model.classifier.layers] == [(8, 10), (2, 8)]
    assert summarise(model, predict(model, data))["accuracy"] == 1
