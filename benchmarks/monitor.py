"""The monitor over long runs: its memory, and its log when it is killed."""

import contextlib
import itertools
import json
import random
import socket
import struct
import subprocess
import tempfile
import threading
from pathlib import Path

from process import PROGRAM, timed

from edgeshm.acquisition import frames
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.firmware_export.node.messages import TELL_VERDICT
from edgeshm.firmware_export.replay import VERDICT_FORMAT
from edgeshm.models.model_file import save_model
from edgeshm.models.training.train import train

RECORDS, NODES, KILLS = 100_000, 4, 10
FLAT = 1.03
RIG = """
device = "simulated"
rate = 2560
samples = 256
[simulated]
seed = 0
points = ["tip"]
modes = { frequency = [300, 800], damping = [0.05, 0.05], shapes = [[1.0, 0.7]] }
"""


def monitor(*arguments):
    return [PROGRAM, "monitor", *map(str, arguments)]


@contextlib.contextmanager
def node():
    """A port that sends numbered verdicts as fast as they are read. The number is also the novelty."""

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as connection:
            connection.recv(16)
            for number in itertools.count(1):
                verdict = struct.pack(VERDICT_FORMAT, 1, number, -1, -1, 0, 0, 0, True, False, False)
                payload = struct.pack("<16sI", b"0" * 16, number) + verdict + b"healthy\0healthy\0\0\0"
                connection.sendall(frames.encode(TELL_VERDICT, number, payload))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}"


def verdicts(lines):
    return [entry for entry in map(json.loads, lines) if entry["verdict"] != "silent"]


def peak_megabytes(folder, records, sources):
    log = folder / "memory.jsonl"
    log.unlink(missing_ok=True)
    with contextlib.ExitStack() as exits:
        arguments, count = sources(exits)
        _, megabytes = timed(*monitor(*arguments, "--records", records // count, "-o", log))
    assert len(verdicts(log.read_text().splitlines())) == records
    return megabytes


def memory_row(job, folder, sources):
    peak_megabytes(folder, 100, sources)  # fills numba's cache
    short, long = (peak_megabytes(folder, records, sources) for records in (RECORDS // 10, RECORDS))
    ours = f"{long:.1f} MB after {RECORDS:,} records"
    return job, f"{short:.1f} MB after {RECORDS // 10:,}", ours, "flat" if long < FLAT * short else "GROWS"


def kill_row(folder):
    rng, shown, lost = random.Random(0), 0, 0
    for kill in range(KILLS):
        log = folder / f"killed-{kill}.jsonl"
        with node() as port:
            command = monitor("--port", port, "-o", log, "--json")
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                lines = [process.stdout.readline() for _ in range(rng.randrange(100, 5000))]
                process.kill()
                seen = verdicts(line for line in [*lines, *process.stdout] if line.endswith("\n"))
        logged = {entry["novelty"] for entry in verdicts(log.read_text().split("\n")[:-1])}
        shown, lost = shown + len(seen), lost + sum(entry["novelty"] not in logged for entry in seen)
    ours = f"{lost} of {shown:,} shown verdicts missing from the log"
    return f"monitor killed {KILLS} times", "none lost", ours, "MISSED" if lost else "met"


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rig, model = folder / "rig.toml", folder / "model.edgeshm"
        rig.write_text(RIG)
        acquire(rig, folder / "data", "healthy", repeats=300)
        save_model(train(folder / "data", ["healthy"], family="power"), model)

        def nodes(exits):
            return [f"--port={exits.enter_context(node())}" for _ in range(NODES)], NODES

        return [
            memory_row("monitor, a model on a simulated rig", folder, lambda _: ([model, rig], 1)),
            memory_row(f"monitor, {NODES} scripted nodes", folder, nodes),
            kill_row(folder),
        ]


if __name__ == "__main__":
    for row in rows():
        print(" | ".join(row))
