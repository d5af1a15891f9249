"""Acquisition against its targets: speed, memory, kills, FRF accuracy and the hit check. POSIX only."""

import os
import pty
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
import tty
from contextlib import closing
from pathlib import Path

import numpy as np
import scipy.signal

from edgeshm.acquisition import frames
from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.devices.opening import open_device
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.mock.daq import MockDaq
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.acquisition.simulation.structure import Structure
from edgeshm.dsp.hits import check_hit

EXAMPLES = Path(__file__).parents[1] / "examples"


def verdict(met):
    return "met" if met else "MISSED"


def record_sixteen_channels(seconds):
    """Prints the time taken, the mock's own simulation and the settling included, and the peak memory."""
    channels = ", ".join(
        f'{{ name = "{n + 1}", input = "cDAQ1Mod{n // 4 + 1}/ai{n % 4}", sensitivity = "100 mV/g" }}'
        for n in range(16)
    )
    rig = parse_rig(f'device = "ni"\nrate = 51200\nseconds = 2\nchannels = [{channels}]\n')
    rng = np.random.default_rng(0)
    noise = 30 * rng.standard_normal(2**20)
    with MockDaq() as daq, tempfile.TemporaryDirectory() as folder:
        for channel in rig.channels:
            daq.connect(
                channel.input, lambda t: noise[rng.integers(2**19) :][: len(t)], "100 mV/g", iepe=True
            )
        began = time.perf_counter()
        acquire(rig, folder, "healthy", repeats=seconds // 2)
        taken, memory = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        assert sum(entry.length for entry in DataSet(folder).entries) == 51200 * seconds
    print(taken, memory / 1024)


def streaming_rows():
    (_, short), (taken, long) = (
        map(float, subprocess.check_output([sys.executable, __file__, str(seconds)]).split())
        for seconds in (60, 600)
    )
    return [
        (
            "16 channels at 51.2 kS/s, mock to disk",
            "10x real time",
            f"{600 / taken:.0f}x",
            verdict(taken <= 60),
        ),
        (
            "Peak memory, 1 and 10 minutes of that",
            "flat",
            f"{short:.0f} and {long:.0f} MB",
            verdict(long < 1.1 * short),
        ),
    ]


def serial_row(name, data, expected):
    near, far = pty.openpty()
    tty.setraw(far)
    rig = parse_rig(
        f'device = "serial"\nrate = 1000\nserial = {{ port = "{os.ttyname(far)}", scale = "1 m/s^2" }}'
    )
    began = []

    def send():
        time.sleep(0.3)  # opening a port empties it
        began.append(time.perf_counter())
        with os.fdopen(os.dup(near), "wb") as port:
            port.write(data)

    threading.Thread(target=send, daemon=True).start()
    blocks, count = [], 0
    with closing(open_device(rig)) as device:
        while count < expected.shape[1]:
            blocks.append(device.read(1000))
            count += blocks[-1].shape[1]
    speed = len(data) / (time.perf_counter() - began[0]) / 1e6
    os.close(near), os.close(far)
    assert np.allclose(np.hstack(blocks)[:, : expected.shape[1]], expected)
    return (f"Serial {name}, through a pty", "1 MB/s", f"{speed:.1f} MB/s", verdict(speed >= 1))


def serial_rows():
    counts = np.random.default_rng(0).integers(-30000, 30000, (3, 300_000), np.int16)
    lines = "".join(f"{n},{x:.3f},{y:.3f},{z:.3f}\r\n" for n, (x, y, z) in enumerate(counts.T / 1000))
    described = frames.encode_stream(0, frames.Stream(1000, [frames.StreamChannel(1, 0, "m/s^2")] * 3))
    sampled = (frames.encode_samples(n, n, counts[:, n : n + 8]) for n in range(0, counts.shape[1], 8))
    return [
        serial_row("text", lines.encode(), counts[:, 1:-1] / 1000),
        serial_row("frames of 8 samples", described + b"".join(sampled), counts),
    ]


def kill_row(kills=100):
    """Each child is forked with everything imported, so that the kills land in the recording itself."""
    rng, reported, mid_write = np.random.default_rng(0), set(), 0
    with tempfile.TemporaryDirectory() as folder:
        rig, data = Path(folder, "rig.toml"), Path(folder, "data")
        rig.write_text((EXAMPLES / "shaker.toml").read_text().replace("5120", "2048").replace("1800", "800"))
        acquire(rig, Path(folder, "warm-up"), "healthy", repeats=1)
        repeats = 12 * kills
        arguments = ["acquire", str(rig), "-o", str(data), "--label", "healthy", "--repeats", str(repeats)]
        for _ in range(kills):
            reported |= killed_run(arguments, rng.uniform(0, 0.05))
            mid_write += any(data.glob(".*.partial"))
        assert acquire(rig, data, "healthy", repeats=repeats) == repeats
        stored = DataSet(data)
        whole = {
            entry.file.name
            for entry, record in zip(stored.entries, stored, strict=True)
            if record.values[:, -1].all()
        }
        met = reported <= whole and len(whole) == repeats and not any(data.glob(".*"))
    ours = f"{len(reported & whole)} of {len(reported)} whole, resumed to {len(whole)} of {repeats}"
    return (f"{kills} kill -9s, {mid_write} in mid-write", "saved records whole", ours, verdict(met))


def killed_run(arguments, delay):
    from edgeshm.cli.main import main

    reading, writing = os.pipe()
    if not (child := os.fork()):
        sys.stderr = os.fdopen(writing, "w", buffering=1)
        try:
            main(arguments)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as messages:
        said = messages.readline()  # it has opened the data set and the device
        time.sleep(delay)
        os.kill(child, 9)
        said += messages.read()
    os.waitpid(child, 0)
    return set(re.findall(r"Saved \d+ of \d+: (\S+\.h5)", said))


def frf_row(test):
    text = (EXAMPLES / "hammer.toml").read_text().replace('"simulated"', '"ni"')
    if test != "hammer":
        shaker = (
            '[shaker]\noutput = "cDAQ1Mod5/ao0"\nsignal = "burst"\nband = [20, 1000]\nvolts = 1\nlimit = 5\n'
        )
        text = re.sub(r"(?s)\[hammer\].*?\n\n", shaker, text).replace("2.25 mV/N", "22.4 mV/N")
    rig = parse_rig(text)
    modes = rig.simulated.modes
    structure = Structure.from_modes(modes.frequency, modes.damping, modes.shapes, rig.simulated.points)
    with MockDaq() as daq, tempfile.TemporaryDirectory() as folder:
        daq.wire(rig)
        for point in np.repeat(rig.hammer.points, 5) if rig.hammer else ():
            daq.hit(str(point), 100)
        acquire(rig, folder, "healthy", repeats=5)
        (frf,) = estimate_frfs(DataSet(folder))
    frequency = np.array(frf.layout.frequency)
    peaks = np.abs(frequency[:, None] - structure.frequency).argmin(axis=0)
    exact = np.vstack(
        [structure.frf(frequency[peaks], c.reference_point or "1", [c.point]) for c in frf.layout.channels]
    )
    error = np.abs(frf.values[:, peaks] / exact - 1).max()
    return (
        f"FRF through the mock, {test}: worst peak",
        "1% of closed form",
        f"{error:.2%}",
        verdict(error < 0.01),
    )


def seeded_hit(rng, fault):
    """A pulse of 0.15 to 8 ms, made at 8 times the rate and brought down through an anti-alias filter."""
    rate = rng.choice([2560, 5120, 10240, 25600, 51200])
    width = np.exp(rng.uniform(np.log(max(1.5e-4, 3 / rate)), np.log(8e-3)))
    length, start = int(rate * rng.choice([0.25, 0.5, 1, 2, 4])), rng.uniform(0.012, 0.03)
    t = np.arange(int(8 * 0.2 * rate)) / (8 * rate)
    roundness = rng.uniform(1, 2)  # half-sine to haversine
    pulse = lambda at: np.sin(np.pi * np.clip((t - at) / width, 0, 1)).clip(0) ** roundness  # noqa: E731
    fine = pulse(start)
    if fault == "double":
        fine += rng.uniform(0.15, 1) * pulse(
            start + np.exp(rng.uniform(np.log(max(1.5 * width, 8 / rate)), np.log(0.15)))
        )
    force = np.zeros(length)
    force[: len(t) // 8] = scipy.signal.resample_poly(fine, 1, 8)[: len(t) // 8]
    if fault == "overload":
        force = np.minimum(force, rng.uniform(0.4, 0.9) * force.max())
    full_scale = force.max() if fault == "overload" else rng.uniform(1.2, 20)
    noise = rng.uniform(0.1, 0.5) if fault == "weak" else np.exp(rng.uniform(np.log(1e-4), np.log(1e-2)))
    force += noise * force.max() * rng.standard_normal(length)
    band = (
        rng.uniform(2.2, 4) / width if fault == "narrow" else min(0.4 * rate, rng.uniform(0.3, 1.1) / width)
    )
    return force, rate, {"full_scale": full_scale, "band": band}


def hit_rows(count=1000):
    rng = np.random.default_rng(0)
    faults = np.resize(["", "double", "", "overload", "", "weak", "", "narrow"], count)
    hits = [seeded_hit(rng, fault) for fault in faults]
    told = np.array([not check_hit(force, rate, **rig).ok for force, rate, rig in hits])
    blind = np.array([not check_hit(force, rate).ok for force, rate, _ in hits])
    bad, good, clipped = (
        told[faults != ""].mean(),
        told[faults == ""].mean(),
        blind[faults == "overload"].mean(),
    )
    return [
        (f"Of {count} seeded hits, bad ones rejected", "99% or more", f"{bad:.1%}", verdict(bad >= 0.99)),
        ("... good ones rejected", "1% or less", f"{good:.1%}", verdict(good <= 0.01)),
        ("... clipped ones rejected by shape, with no range given", "-", f"{clipped:.1%}", "-"),
    ]


def rows():
    return [
        *streaming_rows(),
        *serial_rows(),
        kill_row(),
        frf_row("burst random"),
        frf_row("hammer"),
        *hit_rows(),
    ]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        record_sixteen_channels(int(sys.argv[1]))
    else:
        for row in rows():
            print(*row, sep=" | ")
