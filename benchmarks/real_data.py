"""Accuracy on the public measurements, with default settings unless a row says otherwise."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import signal

from edgeshm.acquisition import DataSet, import_files, write_records
from edgeshm.firmware_export import export_model, node_budget, verify
from edgeshm.models import NodeSensor, predict, summarise, train

FAN_HEALTHY = "fan_0_low_0_weight"
CORES = ("cortex-m4f", "cortex-m0")


def imported(work, name, **options):
    for part in ("train", "test"):
        import_files(Path(os.environ["EDGESHM_DATA"]) / name / part, work / f"{name}-{part}", **options)
    return DataSet(work / f"{name}-train"), DataSet(work / f"{name}-test")


def on_node(work, model, data, target):
    return verify(export_model(model, target, work / "c"), data)


def in_words(model, predictions):
    found = summarise(model, predictions)
    unknown = np.mean([p.verdict.verdict == "unknown" for p in predictions])
    wrong = sum(
        p.verdict.healthy and not model.healthy[model.labels.index(p.tags.label)] for p in predictions
    )
    right = f"{found['accuracy']:.1%} nearest, {found['right_verdicts']:.1%} verdicts"
    return f"{right}, {unknown:.1%} unknown, {wrong} wrongly healthy"


def node_row(job, work, model, data, target, goal):
    run = on_node(work, model, data, target)
    flash, ram, work_done = (run.footprint[part] for part in ("flash_bytes", "ram_bytes", "instructions"))
    cost = f"{flash / 1024:.1f} kB flash, {ram / 1024:.1f} kB RAM, {work_done / 1000:,.0f}k instructions"
    return (
        f"{job}, emulated {target}",
        goal,
        f"{in_words(model, run.node)}; {cost}",
        f"{run.agreement:.1%} agreement",
    )


def flagged(predictions, label):
    return sum(not p.verdict.healthy for p in predictions if p.tags.label == label)


def off_clock(data, errors):
    for record, error in zip(data, errors, strict=True):
        padded = np.pad(record.values, ((0, 0), (0, 800)), "reflect")
        yield replace(record, values=signal.resample(padded, round(1000 * (1 + error)), axis=1)[:, :200])


def fan_rows(work):
    known, test = imported(work, "fan", rate=200, unit="g")
    model = train(known, FAN_HEALTHY, budget=node_budget(None))
    yield (
        "fan, host",
        "97.5% nearest; best plain pipeline 98.6%",
        in_words(model, predict(model, test)),
        model.training["recipe"],
    )
    for core in CORES:
        yield node_row("fan", work, model, test, core, "97%, 24 kB, 8 kB")
    small = train(known, FAN_HEALTHY, budget=node_budget("cortex-m0", flash=12 * 1024, ram=2048))
    yield node_row("fan, `--ram 2k --flash 12k`", work, small, test, "cortex-m0", "95%, 12 kB, 2 kB")

    write_records(
        work / "off-clock", off_clock(test, np.random.default_rng(0).uniform(-0.02, 0.02, len(test)))
    )
    tolerant = train(known, FAN_HEALTHY, budget=node_budget(None), sensor=NodeSensor(clock_tolerance=0.02))
    plain = summarise(model, predict(model, work / "off-clock"))["accuracy"]
    found = in_words(tolerant, predict(tolerant, work / "off-clock"))
    yield (
        "fan, clock up to 2% off, `--clock-tolerance 2%`",
        "92% nearest",
        found,
        f"{plain:.1%} without the option",
    )

    detector = train(known, FAN_HEALTHY, budget=node_budget(None), healthy_only=True)
    others = sorted(set(test.labels) - {FAN_HEALTHY, "fan_0_low_1_weight"})
    runs = {"host": predict(detector, test)} | {
        f"emulated {c}": on_node(work, detector, test, c).node for c in CORES
    }
    for where, judged in runs.items():
        found = (
            f"{flagged(judged, FAN_HEALTHY)} false alarms, coin {flagged(judged, 'fan_0_low_1_weight')}, "
            f"other states at least {min(flagged(judged, label) for label in others)}"
        )
        yield f"fan, healthy only, {where}", "at most 4, 90 and 99, of 100", found, ""
    coin_free = sorted(label for label in set(known.labels) if "0_weight" in label)
    judged = predict(train(known, coin_free, budget=node_budget(None), healthy_only=True), test)
    coins = ", ".join(
        f"{speed} {flagged(judged, f'fan_0_{speed}_1_weight')}" for speed in ("low", "med", "high")
    )
    false = sum(flagged(judged, label) for label in coin_free)
    yield (
        "fan, all coin-free states healthy",
        "",
        f"coin flagged, of 100: {coins}",
        f"{false} of 400 false alarms",
    )

    labels = np.random.default_rng(0).permutation(known.labels)
    shuffled = (
        replace(r, tags=replace(r.tags, label=str(label))) for r, label in zip(known, labels, strict=True)
    )
    write_records(work / "shuffled", shuffled)
    held = train(work / "shuffled", FAN_HEALTHY, budget=node_budget(None)).training["held_out"]
    yield (
        "fan, labels shuffled",
        "chance, 14.3%",
        f"{held['accuracy']:.1%} reported",
        "{:.1%} to {:.1%}".format(*held["interval"]),
    )


def frame_rows(work):
    known, test = imported(work, "frame", rate=200, record_length=1024)
    model = train(known, "case1", budget=node_budget(None))
    for core in CORES:
        yield node_row("frame", work, model, test, core, "26 of 27, 24 kB, 8 kB")


def beam_rows(work):
    known, test = imported(work, "beam")
    model = train(known, "Beam_healthy", budget=node_budget(None))
    yield (
        "beam, host",
        "58 of 60; the ceiling is 59",
        in_words(model, predict(model, test)),
        model.training["recipe"],
    )


def z24_rows(work):
    file, columns = Path(os.environ["EDGESHM_DATA"]) / "z24" / "D_z24.mat", ["f1", "f2", "f3", "f4", "label"]
    import_files(file, work / "z24", columns=columns)
    data = DataSet(work / "z24")
    write_records(
        work / "z24-early",
        (replace(r, tags=replace(r.tags, label="healthy")) for r in data.select(range(2500))),
    )
    judged = predict(train(work / "z24-early", budget=node_budget(None)), data.select(range(2500, len(data))))
    damaged, sound = (
        np.mean([p.verdict.alarm for p in judged if (p.tags.label == "3") == side]) for side in (True, False)
    )
    yield (
        "z24, fitted on rows 0-2499",
        "95% and at most 2%",
        f"under alarm: {damaged:.1%} of damaged rows, {sound:.1%} of later undamaged",
        "",
    )


def rows() -> list[tuple[str, str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        return [row for part in (fan_rows, frame_rows, beam_rows, z24_rows) for row in part(Path(folder))]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
