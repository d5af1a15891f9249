"""Simulated accuracy on the wing: 100 training records of each state, and 1000 fresh ones to score."""

import tempfile
from pathlib import Path

import numpy as np
from real_data import in_words

from edgeshm.acquisition import DataSet, write_records
from edgeshm.acquisition.simulation.wing import GROUPS, PANELS, wing_records
from edgeshm.firmware_export import node_budget
from edgeshm.models import predict, summarise, train

SEASONS = (-10, 40)


def simulated(folder, repeats, seed, **options):
    write_records(folder, wing_records(repeats, seed=seed, **options))
    return DataSet(folder)


def only(data, keep):
    return data.select(index for index, label in enumerate(data.labels) if keep(label))


def fit(data, **options):
    return train(data, "healthy", **{"groups": GROUPS, "budget": node_budget(None), **options})


def under_alarm(predictions):
    healthy = [p.verdict for p in predictions if p.tags.label == "healthy"]
    alarmed, flagged = np.mean([(verdict.alarm, not verdict.healthy) for verdict in healthy], axis=0)
    return f"healthy records: {alarmed:.1%} under alarm, {flagged:.1%} not called healthy"


def constant_rows(work):
    known, fresh = simulated(work / "train", 100, 0), simulated(work / "fresh", 1000, 1001)
    model = fit(known)
    judged = predict(model, fresh)
    yield "wing, host", "at most 2% unknown", in_words(model, judged), under_alarm(judged)

    called, unknown = {}, []
    for panel in PANELS:
        without = fit(only(known, lambda label, panel=panel: label != panel))
        verdicts = [p.verdict for p in predict(without, only(fresh, panel.__eq__))]
        called[panel] = np.mean([verdict.healthy for verdict in verdicts])
        unknown.append(np.mean([verdict.verdict == "unknown" for verdict in verdicts]))
    each = ", ".join(f"{share:.1%}" for share in called.values())
    yield (
        "wing, panels 1 to 9 left out in turn",
        "at most 1% healthy; 90% unknown",
        f"called healthy: {each}",
        f"{np.mean(unknown):.1%} unknown on average",
    )


def temperature_rows(work):
    known = simulated(work / "train", 100, 2, temperature=SEASONS)
    fresh = simulated(work / "fresh", 1000, 1002, temperature=SEASONS)
    model, plain = fit(known), fit(known, condition="")
    steady = fit(simulated(work / "steady", 100, 0))
    runs = {
        "corrected, host": (model, predict(model, fresh)),
        "trained without the temperature": (plain, predict(plain, fresh)),
        "trained at 20 °C alone": (steady, predict(steady, fresh)),
    }
    for name, (trained, judged) in runs.items():
        goal = "within two points; 2% under alarm" if trained is model else ""
        yield f"wing, -10 to 40 °C, {name}", goal, in_words(trained, judged), under_alarm(judged)


def selection_rows(work):
    scores = {"genetic": [], "greedy": [], "random": []}
    for seed in range(5):
        known, fresh = (
            simulated(work / f"train{seed}", 100, 10 + seed),
            simulated(work / f"fresh{seed}", 200, 20 + seed),
        )
        for selector, found in scores.items():
            model = fit(known, study="wing", segment=512, selector=selector, seed=seed)
            found.append(summarise(model, predict(model, fresh))["accuracy"])
    found = ", ".join(
        f"{name} {np.mean(each):.1%} ± {np.std(each, ddof=1) / 5**0.5:.1%}" for name, each in scores.items()
    )
    yield "wing, the study's nine bands, five seeds", "genetic beats the others", found, ""


def rows() -> list[tuple[str, str, str, str]]:
    found = []
    for part in (constant_rows, temperature_rows, selection_rows):
        with tempfile.TemporaryDirectory() as folder:
            found += part(Path(folder))
    return found


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
