"""Faults injected into healthy fan records, on each channel that the model reads, on host and node."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from real_data import FAN_HEALTHY, imported, on_node

from edgeshm.acquisition import write_records
from edgeshm.firmware_export import node_budget
from edgeshm.models import train

rng = np.random.default_rng(0)


def held(x, start, stop):
    return np.r_[x[:start], np.full(stop - start, x[start]), x[stop:]]


def clipped(x, share):
    limit = share * np.abs(x - x.mean()).max()
    return x.clip(x.mean() - limit, x.mean() + limit)


FAULTS = {
    "dead": np.zeros_like,
    "stuck from midway": lambda x: held(x, 100, 200),
    "gap of 20 samples, held": lambda x: held(x, 60, 80),
    "clipped at half its peak": lambda x: clipped(x, 0.5),
    "clipped at 70% of its peak": lambda x: clipped(x, 0.7),
    "unplugged: noise at a tenth of its level": lambda x: 0.1 * x.std() * rng.standard_normal(len(x)),
    "unplugged: hum": lambda x: 3 * x.std() * np.sin(np.pi / 2 * np.arange(len(x)) + rng.random()),
    "loose: half the gain": lambda x: 0.5 * x,
    "loose: high frequencies lost": lambda x: np.convolve(x - x.mean(), [0.5, 0.5], "same"),
    "loose: rattling": lambda x: x + 8 * x.std() * (rng.random(len(x)) < 0.05) * rng.standard_normal(len(x)),
}


def injected(records, channels, fault):
    for record in records:
        for row in map(record.layout.names.index, channels):
            values = record.values.copy()
            values[row] = fault(values[row])
            yield replace(record, values=values)


def rows() -> list[tuple[str, str, str, str]]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        known, test = imported(work, "fan", rate=200, unit="g")
        model = train(known, FAN_HEALTHY, budget=node_budget(None))
        healthy = [record for record in test if record.tags.label == FAN_HEALTHY]
        for number, (name, fault) in enumerate(FAULTS.items()):
            faulty = list(injected(healthy, model.inputs.channels, fault))
            write_records(work / str(number), faulty)
            run = on_node(work, model, work / str(number), "cortex-m0")
            host, node = (sum(p.verdict.healthy for p in side) for side in (run.host, run.node))
            faults = np.mean([p.verdict.verdict == "sensor-fault" for p in run.node])
            called = f"{host} on the host, {node} on the emulated cortex-m0, of {len(run.node)}"
            result = f"{faults:.0%} `sensor-fault`"
            if missed := [
                (faulty[row].values != healthy[row // len(model.inputs.channels)].values).sum()
                for row, sides in enumerate(zip(run.host, run.node, strict=True))
                if any(p.verdict.healthy for p in sides)
            ]:
                result += (
                    f"; samples changed in those missed: median {np.median(missed):.0f}, most {max(missed)}"
                )
            found.append((f"fan, {name}", "none healthy", called, result))
    return found


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
