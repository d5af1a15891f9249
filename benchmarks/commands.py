"""Whole commands on tiny, usual and large inputs, and Dask's scaling. Linux only."""

import os
import tempfile
from pathlib import Path

import numpy as np
from process import PROGRAM, timed
from scipy import signal

from edgeshm.acquisition import Record, import_files, write_records


def row(job, goal, *arguments, **environment):
    seconds, megabytes = timed(PROGRAM, *arguments, **environment)
    return job, goal, f"{seconds:.2f} s", f"{megabytes:.0f} MB"


def made(folder, classes, each, channels, samples):
    """Resonances that drop a little from class to class."""
    rng = np.random.default_rng(0)

    def record(label):
        filtered = signal.lfilter(
            *signal.iirpeak(0.5 - 0.012 * label, 15), rng.standard_normal((channels, samples))
        )
        values = filtered + 0.1 * rng.standard_normal((channels, samples))
        return Record.from_samples(values.astype(np.float32), 1000, label=f"state{label}")

    write_records(folder, (record(label) for label in range(classes) for _ in range(each)))
    return folder


def shape_rows(work):
    shapes = {
        "2 classes, 20 records of 1 x 333": (2, 10, 1, 333),
        "5 classes, 500 records of 4 x 3001": (5, 100, 4, 3001),
        "5 classes, 5,000 records of 4 x 3001": (5, 1000, 4, 3001),
        "30 classes, 900 records of 2 x 1999": (30, 30, 2, 1999),
        "3 classes, 150 records of 64 x 5000": (3, 50, 64, 5000),
    }
    for number, (name, shape) in enumerate(shapes.items()):
        data, model = made(work / f"data{number}", *shape), work / f"model{number}"
        yield row(f"`train`, {name}", "", "train", data, "--healthy", "state0", "-o", model)
        yield row("`predict`, the same", "under 1 GB", "predict", model, data, "--json")


def start_up_rows(work):
    one, model = made(work / "one", 1, 1, 4, 3001), work / "model1"
    yield row("`--help`", "0.3 s", "--help")
    cache = {"NUMBA_CACHE_DIR": str(work / "cache")}
    yield row("`predict`, one record, first run", "compiles in 20 s", "predict", model, one, **cache)
    yield row("`predict`, one record", "1.5 s", "predict", model, one, **cache)
    yield row("`export`", "", "export", model, "--target", "cortex-m0", "-o", work / "c")
    yield row("`verify`, 500 records", "", "verify", work / "c", work / "data1")
    yield row("`report`, 500 records", "", "report", model, work / "data1", "-o", work / "report.html")


def archive_rows(work):
    from distributed import Client, LocalCluster

    rng, model = np.random.default_rng(1), work / "model1"
    archive = work / "archive"
    write_records(archive, (Record.from_samples(rng.standard_normal((4, 2**20)), 1000) for _ in range(64)))
    alone = {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    yield row("`predict`, 2 GB, one thread", "under 1 GB", "predict", model, archive, "--json", **alone)
    os.environ.update(alone)
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            client.wait_for_workers(workers)
            command = "predict", model, archive, "--json", "--scheduler", cluster.scheduler_address
            timed(PROGRAM, *command)
            yield row(f"The same on {workers} warm Dask worker{'s' * (workers > 1)}", "", *command)


def rows() -> list[tuple[str, str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        found = [*shape_rows(work), *start_up_rows(work)]
        if data := os.environ.get("EDGESHM_DATA"):
            import_files(Path(data, "fan", "train"), work / "fan", rate=200, unit="g")
            healthy = "--healthy", "fan_0_low_0_weight"
            found.append(
                row("`train`, fan", "60 s, 2 GB", "train", work / "fan", *healthy, "-o", work / "fan.model")
            )
        for demo, goal in (["wing"], "90 s"), (["wing", "--compare"], "180 s"), (["cylinders"], "180 s"):
            found.append(row(f"`demo {' '.join(demo)}`", f"{goal}, 2 GB", "demo", *demo, "-o", work / "demo"))
        return [*found, *archive_rows(work)]


if __name__ == "__main__":
    for each in rows():
        print(*each, sep=" | ")
