import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edgeshm.acquisition import Record
from edgeshm.common.errors import InputError
from edgeshm.models import Judge, load_model, predict, reading, save_model


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_gives_the_same_verdicts(cli, model, saved, training_data):
    records = cli("predict", saved, training_data.path, "--json").json["records"]
    expected = predict(model, training_data)
    assert [(r["label"], r["verdict"], r["nearest"], r["novelty"]) for r in records] == [
        (p.tags.label, p.verdict.verdict, p.verdict.nearest, p.verdict.novelty) for p in expected
    ]


def test_a_damaged_model_file_is_refused_or_harmless(cli, model, saved, fresh_data):
    whole, rng, record = saved.read_bytes(), np.random.default_rng(0), fresh_data[0]
    refused = 0
    for position in rng.integers(len(whole), size=150):
        saved.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            assert Judge(saved)(record) == Judge(model)(record)
        except InputError:
            refused += 1
    assert refused > 100
    saved.write_bytes(whole[: len(whole) // 2])
    outcome = cli("predict", saved, fresh_data.path)
    assert outcome.code == 1 and f"{saved}: damaged" in outcome.err


def test_a_model_file_cannot_hold_a_pickle(saved, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "other", "w") as other:
        for name in source.namelist():
            swapped = name == "model/healthy.npy"
            other.writestr(name, (tmp_path / "objects.npy").read_bytes() if swapped else source.read(name))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "other")


def test_channels_are_matched_by_name_and_units_converted(model, fresh_data):
    record = fresh_data[250]
    names = [name.upper() for name in reversed(record.layout.names)]
    other = Record.from_samples(record.values[::-1] * 9806.65, 1000, names=names, unit="mm/s²")
    same, changed = (Judge(model)(each)[0].verdict for each in (record, other))
    assert changed.verdict == same.verdict and changed.novelty == pytest.approx(same.novelty)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 1024}, "sampled at 1024 S/s, but the model needs 1000"),
        ({"names": ["x", "y", "z"]}, "the model reads channel"),
        ({"unit": "V"}, "has 'V', but the model was trained on"),
        ({"unit": ""}, "has no stated unit"),
        ({"samples": np.ones((3, 500))}, "500 samples, but the model needs 1024"),
    ],
)
def test_data_that_does_not_fit_is_refused(cli, saved, store, fresh_data, change, message):
    fitting = {
        "samples": fresh_data[0].values,
        "rate": 1000,
        "names": fresh_data[0].layout.names,
        "unit": "g",
    }
    data = store([Record.from_samples(**{**fitting, **change})])
    outcome = cli("predict", saved, data.path)
    assert outcome.code == 1 and message in outcome.err and str(data.path) in outcome.err


def test_a_long_recording_is_judged_all_through(model, store, fresh_data, monkeypatch):
    pieces = [fresh_data[index] for index in (0, 1, 2, 3, 200, 201, 400)]
    joined = np.hstack([*(piece.values for piece in pieces), np.ones((3, 100))])
    data = store([pieces[0], replace(pieces[0], values=joined), pieces[-1]])
    whole = predict(model, data)
    assert [p.verdict.nearest for p in whole[1:-1]] == [piece.tags.label for piece in pieces]
    assert [p.tags.offset for p in whole[1:-1]] == list(range(0, 7 * 1024, 1024))
    monkeypatch.setattr(reading, "BATCH_BYTES", 8 * 3 * 2500)
    assert [(p.tags, p.verdict.verdict) for p in predict(model, data)] == [
        (p.tags, p.verdict.verdict) for p in whole
    ]


def test_predicting_loads_no_training_library(saved, training_data):
    script = (
        "import sys; from edgeshm.cli.main import main\n"
        "try: main(sys.argv[1:])\n"
        "finally: print(sorted({'torch', 'sklearn', 'pandas', 'matplotlib'} & set(sys.modules)))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, "predict", saved, training_data.path], capture_output=True, text=True
    )
    assert run.returncode == 0 and run.stdout.splitlines()[-1] == "[]"


def test_nowhere_to_keep_compiled_code_is_one_message():
    stored = Path(__file__).parents[1] / "stored" / "version1"
    # Only NUMBA_CACHE_DIR may hold the cache, and it is not set.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    program = [sys.executable, "-c", "from edgeshm.cli.main import main; main()"]
    command = [*program, "predict", stored / "model", stored / "data"]
    done = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("error:") and "NUMBA_CACHE_DIR" in done.stderr
