"""Import of many small files and of one long recording, beside the loops that people write for it.

Each side runs in a fresh process, reads the text and leaves it in HDF5; start-up counts.
`python benchmarks/importing.py 2000` makes the long recording 2000 MB.
"""

import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from process import PROGRAM, timed

from edgeshm.acquisition.dataset import DataSet

SMALL_FILES = 20_000
MEMORY_TARGET = 1024  # MB

SMALL_PEER = """
import pathlib, sys, h5py, numpy as np
{setup}
files = sorted(pathlib.Path(sys.argv[1]).glob("*/*.csv"))
with h5py.File(sys.argv[2], "w") as stored:
    stored["values"] = np.stack([{read}.T for file in files])
"""
LONG_PEER = """
import sys, h5py, pandas as pd
with h5py.File(sys.argv[2], "w") as stored:
    stored.create_dataset("values", (8, 0), "f8", maxshape=(8, None), chunks=(8, 8192))
    for chunk in pd.read_csv(sys.argv[1], header=None, chunksize=2**17):
        stored["values"].resize(stored["values"].shape[1] + len(chunk), axis=1)
        stored["values"][:, -len(chunk) :] = chunk.to_numpy().T
"""


def run(script, *arguments):
    return timed(sys.executable, "-c", script, *arguments)


def run_ours(source, output, *options):
    return timed(PROGRAM, "import", source, "-o", output, "--rate", 200, *options)


def text_rows(count, channels, seed):
    values = np.random.default_rng(seed).normal(size=(count, channels))
    return [",".join(f"{value:.6f}" for value in row) + "\n" for row in values]


def small_files(folder, count):
    pool = text_rows(count + 200, 3, 0)
    for number in range(count):
        state = folder / "small" / f"state{4 * number // count}"
        state.mkdir(parents=True, exist_ok=True)
        (state / f"{number:05d}.csv").write_text("".join(pool[number : number + 200]), encoding="ascii")
    run_ours(state / f"{count - 1:05d}.csv", folder / "compiled")
    ours, peak = run_ours(folder / "small", folder / "small-set")
    values = np.concatenate([batch.values for batch in DataSet(folder / "small-set").batches()])
    job = f"import, {count:,} files of 200 x 3"
    for name, setup, read in (
        ("np.loadtxt", "", "np.loadtxt(file, delimiter=',')"),
        ("pandas", "import pandas as pd", "pd.read_csv(file, header=None).to_numpy()"),
    ):
        peer, _ = run(SMALL_PEER.format(setup=setup, read=read), folder / "small", folder / "peer.h5")
        with h5py.File(folder / "peer.h5") as stored:
            np.testing.assert_allclose(values, stored["values"][()], rtol=1e-14)
        yield job, f"{name} loop {peer:.1f} s", f"{ours:.1f} s", f"{peer / ours:.1f}x"
    yield memory_row(job, peak)


def long_recording(folder, megabytes):
    chunk, file = "".join(text_rows(13_001, 8, 1)), folder / "long.csv"
    with file.open("w", encoding="ascii") as stream:
        for _ in range(megabytes * 10**6 // len(chunk)):
            stream.write(chunk)
    peer, _ = run(LONG_PEER, file, folder / "peer.h5")
    for name, options in (("whole", []), ("cut", ["--record-length", 4096])):
        ours, peak = run_ours(file, folder / name, *options)
        data, start = DataSet(folder / name), 0
        with h5py.File(folder / "peer.h5") as stored:
            for block in (record.values for record in data) if options else data.blocks(0, 2**18):
                np.testing.assert_allclose(
                    block, stored["values"][:, start : start + block.shape[1]], rtol=1e-14
                )
                start += block.shape[1]
            assert 0 <= stored["values"].shape[1] - start < (4096 if options else 1)
        job = f"import, one CSV of {megabytes} MB, {name}"
        yield job, f"pandas in chunks {peer:.1f} s", f"{ours:.1f} s", f"{peer / ours:.1f}x"
        yield memory_row(job, peak)


def memory_row(job, peak):
    verdict = "met" if peak < MEMORY_TARGET else "missed"
    return f"{job}: peak memory", "under 1 GB", f"{peak:.0f} MB", verdict


def rows(megabytes=500) -> list[tuple[str, str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        return [*small_files(Path(folder), SMALL_FILES), *long_recording(Path(folder), megabytes)]


if __name__ == "__main__":
    for row in rows(*map(int, sys.argv[1:])):
        print(" | ".join(row))
