import itertools
import socket
from collections import Counter

import numpy as np
import pytest
import serial

from edgeshm.acquisition import frames
from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.writer import DataWriter
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.node import messages
from edgeshm.firmware_export.node.board import find_board
from edgeshm.firmware_export.node.flashing import flash
from edgeshm.firmware_export.node.link import Link
from edgeshm.firmware_export.node.messages import NodeError
from edgeshm.firmware_export.node.qemu import qemu_board
from edgeshm.firmware_export.node.serial_node import serial_node, verify_node
from edgeshm.firmware_export.replay import replay_sensor, stimuli
from edgeshm.models.training.train import train


@pytest.fixture(scope="module")
def export(export_for):
    return export_for("cortex-m0")


@pytest.fixture(scope="module")
def node(export):
    with qemu_board("microbit") as emulated:
        flash(export, "microbit", gdb=emulated.gdb, port=emulated.port, compiler="gcc")
        yield emulated


class Line:
    """A serial port on which `outward` and `inward` turn each frame into what arrives."""

    def __init__(self, port, outward, inward):
        self._port, self._outward, self._inward, self._decoder = port, outward, inward, frames.Decoder()

    def __getattr__(self, name):
        return getattr(self._port, name)

    def write(self, frame):
        self._port.write(self._outward(frame))

    def read(self, count):
        return b"".join(
            self._inward(frames.encode(*each)) for each in self._decoder.feed(self._port.read(count))
        )


@pytest.fixture
def meddle(monkeypatch):
    def install(outward, inward=bytes):
        real = serial.serial_for_url
        monkeypatch.setattr(serial, "serial_for_url", lambda *a, **k: Line(real(*a, **k), outward, inward))

    return install


def mishaps(seed, happened):
    """Every third frame meets the next of these."""
    rng, earlier = np.random.default_rng(seed), []

    def corrupt(frame):
        damaged = bytearray(frame)
        damaged[rng.integers(8, len(frame))] ^= 1 << rng.integers(8)
        return bytes(damaged)

    kinds = {
        "corrupt": corrupt,
        "repeated": lambda frame: 2 * frame,
        "cut": lambda frame: frame[: len(frame) // 2],
        "old ones again": lambda frame: earlier[1] + earlier[-3] + frame,
        "lost": lambda frame: b"",
        "after noise": lambda frame: rng.bytes(9) + frames.SYNC + frame,
    }
    turns = itertools.cycle(kinds)

    def carry(frame):
        earlier.append(frame)
        if len(earlier) % 3 or sum(happened.values()) >= len(kinds):
            return frame
        happened[kind := next(turns)] += 1
        return kinds[kind](frame)

    return carry


def test_corrupt_cut_lost_and_repeated_frames_change_no_verdict(node, export, project, meddle):
    clean = verify_node(export, project["cracked"], node.port)
    outward, inward = Counter(), Counter()
    meddle(mishaps(0, outward), mishaps(1, inward))

    rough = verify_node(export, project["cracked"], node.port)

    assert len(outward) == len(inward) == 6
    assert [each.verdict for each in rough.node] == [each.verdict for each in clean.node]
    assert not rough.failure()


def test_a_reset_in_mid_record_gives_an_error_and_no_verdict(node, export, project, meddle):
    takes = set()

    def reset_once(frame):
        if frame[2] == messages.ASK_TAKE and frame not in takes:
            takes.add(frame)
            if len(takes) == 2:
                node.reset()
        return frame

    meddle(reset_once)
    with pytest.raises(NodeError, match="lost its place"):
        verify_node(export, project["cracked"], node.port)
    assert not verify_node(export, project["cracked"], node.port).failure()


def test_a_host_that_leaves_in_mid_record_spoils_nothing_for_the_next(node, export, project):
    with Link(node.port) as link:
        link.ask(
            messages.ASK_START,
            np.float32([2048, 1, 1][: 1 + len(export.model.inputs.channels)]).tobytes(),
            bytes,
        )
        link.ask(messages.ASK_TAKE, messages.TAKE.pack(0, 0) + bytes(40), bytes)
        assert link.status().replaying
    with Link(node.port) as link:
        assert not link.status().replaying
    assert not verify_node(export, project["healthy"], node.port).failure()


def test_a_gap_reaches_the_node(node, export, project):
    sensor = replay_sensor(export)
    record = next(stimuli(export, DataSet(project["healthy"]), sensor))
    with serial_node(export, node.port) as linked:
        linked.start(sensor)
        verdict = linked.judge(type(record)(record.tags, record.values, record.condition, gap=True))
    assert verdict.in_words(export.model).reason == "gap in the samples"


def test_a_node_that_hangs_does_not_hang_the_host(node, export):
    node.pause()
    try:
        with pytest.raises(NodeError, match="no answer in 1 s"), serial_node(export, node.port, patience=1):
            pass
    finally:
        node.resume()


def test_a_port_that_goes_away_is_one_message():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = f"socket://127.0.0.1:{server.getsockname()[1]}"
        with Link(port) as link, pytest.raises(NodeError, match="unplugged"):
            server.accept()[0].close()
            link.status()


def test_a_model_of_ready_made_features_runs_too_and_is_told_from_another(node, tmp_path):
    rng, layout = np.random.default_rng(0), Layout("features", tuple(Channel(f"f{n}") for n in range(150)))
    for data, count in (("train", 80), ("test", 6)):
        with DataWriter(tmp_path / data) as writer:
            for state in np.arange(count) % 2:
                writer.add(Record(rng.normal(3 * state, 1, (150, 1)), layout, Tags(("good", "bad")[state])))
    model = train(tmp_path / "train", ["good"], classifier="lda", features=150)
    export = export_model(model, find_board("microbit").target, tmp_path / "table")

    with pytest.raises(NodeError, match="the node runs model"):
        verify_node(export, tmp_path / "test", node.port)
    with qemu_board("microbit") as other:
        flash(export, "microbit", gdb=other.gdb, port=other.port, compiler="gcc")
        proof = verify_node(export, tmp_path / "test", other.port)
    assert proof.agreement == 1
    assert [each.verdict.nearest for each in proof.node] == ["good", "bad"] * 3
