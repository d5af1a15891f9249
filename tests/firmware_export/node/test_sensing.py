"""Nodes in QEMU with a sensor hook."""

import time
from collections import Counter

import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.common.errors import EdgeshmError
from edgeshm.firmware_export.node import messages
from edgeshm.firmware_export.node.board import find_board
from edgeshm.firmware_export.node.link import Link
from edgeshm.firmware_export.node.messages import NodeError
from edgeshm.firmware_export.node.playback import write_playback
from edgeshm.firmware_export.node.serial_node import verify_node
from edgeshm.models.prediction import predict

only_microbit = pytest.mark.parametrize("board", [find_board("microbit")], ids=["microbit"])

RAMP = """
#include "edgeshm_sensor.h"
static const sensor_channel channels[] = {{"up", "g", 1000, FULL}, {"down", "N", 4, FULL}};
const sensor_description sensor = {500, 250, 2, channels};
bool sensor_start(void) { return true; }
void sensor_tick(void) {
    static int32_t count;
    for (int i = 0; i < 2; i++, count = (count + 1) % 20000)
        node_sample((int32_t[]){count, -count * (FULL / 30000)});
}
"""


def verdicts(port, count):
    heard, deadline = [], time.monotonic() + 90
    with Link(port) as link:
        while len(heard) < count:
            assert time.monotonic() < deadline
            told = [frame.payload for frame in link.listen() if frame.type == messages.TELL_VERDICT]
            heard += [messages.decode_verdict(payload).verdict for payload in told]
    return heard[:count]


@pytest.fixture
def hook(export, project, tmp_path):
    def write(state, *changes):
        path = write_playback(export, project[state], tmp_path / "hook.c")
        text = path.read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        path.write_text(text)
        return path

    return write


def test_a_node_judges_its_own_sensor_before_and_after_a_replay(flash_node, export, project, hook):
    node = flash_node(export, sensor=hook("cracked"), compiler="gcc")
    heard = verdicts(node.port, 8)
    on_host = Counter(each.verdict.verdict for each in predict(export.model, project["cracked"]))
    assert Counter(each.verdict for each in heard) == on_host + on_host
    assert on_host["cracked"] >= 3
    assert heard[-1].alarm

    assert not verify_node(export, project["healthy"], node.port).failure()
    assert {each.nearest for each in verdicts(node.port, 2)} == {"cracked"}


@only_microbit
def test_a_sensor_one_percent_slow_is_a_fault(flash_node, qemu_node, export, hook):
    slower = (
        ("node_sample(sample);", "++due % 100 == 0 || node_sample(sample);"),
        ("size_t played;", "size_t played, due;"),
    )
    with pytest.raises(NodeError, match=r"gives 2027\.\d samples a second, but its hook states 2048"):
        flash_node(export, sensor=hook("healthy", *slower), compiler="gcc")
    assert {(each.verdict, each.reason) for each in verdicts(qemu_node.port, 3)} == {
        ("sensor-fault", "sample rate outside the model's tolerance")
    }


def test_a_hook_that_outlasts_its_tick_never_gives_healthy(flash_node, export, hook, board):
    stall = f"static int n; if (++n % 10 == 0) for (volatile int i = 0; i < {board.clock_hz // 250}; i++);"
    node = flash_node(
        export, sensor=hook("healthy", ("static size_t played;", f"static size_t played; {stall}"))
    )
    assert {each.verdict for each in verdicts(node.port, 3)} == {"sensor-fault"}


@only_microbit
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('{ "', '{ "other ', r"lacks a channel that the model reads\. The model reads \w+ \(m/s\^2\)"),
        ('"g"', '"V"', "another unit"),
        ("32767", "8388607", "--count-bits 24"),
        ("{ 2048.0f,", "{ 2000.0f,", "states a rate outside"),
        ("32767", "0", "must state a rate"),
        ("return true;", "return false;", "did not start"),
        ("return true;", "return yes;", "does not build with"),
    ],
)
def test_a_hook_that_does_not_suit_the_model_is_named(flash_node, export, hook, old, new, message):
    with pytest.raises(EdgeshmError, match=message):
        flash_node(export, sensor=hook("healthy", (old, new)), compiler="gcc")


def test_raw_samples_stream_to_acquire(flash_node, board, tmp_path):
    full_scale = 30000 if board.name == "microbit" else 3_000_000  # int16 and int32 frames
    (tmp_path / "ramp.c").write_text(RAMP.replace("FULL", str(full_scale)))
    node = flash_node(None, sensor=tmp_path / "ramp.c", compiler="gcc")
    rig = parse_rig(f'device = "serial"\nsamples = 200\nserial = {{ port = "{node.port}", timeout = 60 }}')

    assert acquire(rig, tmp_path / "data", "ramp", repeats=2) == 2

    batch = next(DataSet(tmp_path / "data").batches())
    assert (batch.layout.rate, [channel.unit for channel in batch.layout.channels]) == (500, ["m/s^2", "N"])
    counts = np.rint(batch.values[:, 0] / 9.80665 * 1000)
    assert (np.diff(counts) % 20000 == 1).all()
    assert (batch.values[:, 1] == -counts * (full_scale // 30000) / 4).all()
