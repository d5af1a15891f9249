import itertools
import os
import pty
import shutil
import subprocess
import threading
import time
import tty
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import serial

from edgeshm.acquisition import frames
from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.devices.base import DeviceError, GapError
from edgeshm.acquisition.devices.serial_port import FramedSamples
from edgeshm.acquisition.devices.text_lines import TextLines, find_probe
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.acquisition.rig.observer import Observer
from edgeshm.acquisition.rig.stream import Dropped, stream_records

G = 9.80665
COUNTS = (np.random.default_rng(0).standard_normal((2, 1000)) * 3000).astype(np.int16)
VALUES = COUNTS / 1000
STREAM = frames.Stream(250.0, [frames.StreamChannel(2.0**-10, 32767, "g")] * 2)


def text(template="{n},{x:.3f},{y:.3f}\r\n"):
    return "".join(
        template.format(n=n, x=x, y=y, ms=int(n * 1.25), byte=n % 256) for n, (x, y) in enumerate(VALUES.T)
    ).encode()


def framed():
    samples = (frames.encode_samples(n, 2**32 - 500 + n, COUNTS[:, n : n + 10]) for n in range(0, 1000, 10))
    return frames.encode_stream(0, STREAM) + b"".join(samples)


@pytest.fixture
def sensor(monkeypatch):
    """A pty that starts sending once it has been opened, as a board does that resets."""
    near, far = pty.openpty()
    tty.setraw(far)
    open_port, senders = serial.serial_for_url, []

    def start(data, more='rate = 200\nserial.scale = "1 g"'):
        def opened(*arguments, **options):
            port = open_port(*arguments, **options)
            senders.append(
                threading.Thread(target=lambda: (time.sleep(0.05), os.write(near, data)), daemon=True)
            )
            senders[-1].start()
            return port

        monkeypatch.setattr(serial, "serial_for_url", opened)
        return parse_rig(
            f'device = "serial"\nsamples = 100\nserial.port = "{os.ttyname(far)}"\n'
            f"serial.timeout = 1.5\n{more}"
        )

    def unplug():
        senders[-1].join()
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), near)

    start.unplug = unplug
    yield start
    os.close(near)
    os.close(far)


def first(count, rig):
    with closing(stream_records(rig)) as stream:
        return list(itertools.islice(stream, count))


def stretches(parser, data, step):
    """The unbroken runs of samples that a parser gives."""
    runs = [[]]
    for at in range(0, len(data), step):
        for item in parser.feed(data[at : at + step]):
            runs.append([]) if isinstance(item, GapError) else runs[-1].append(item)
    return [np.hstack(run) for run in runs if run and np.hstack(run).size]


def text_parser(data):
    probe, rest = find_probe(data)
    return TextLines(probe, None, 2), rest


def is_a_stretch_of(run, truth):
    starts = np.flatnonzero((truth == run[:, :1]).all(axis=0))
    return any(np.array_equal(truth[:, start : start + run.shape[1]], run) for start in starts)


def test_text_after_boot_noise_and_a_cut_line(sensor):
    boot = b"\xff\x00rst:0x1 (POWERON_RESET)\r\nload:0x3fff0018,len:4\r\n3 axes, 200 Hz\r\nn,x,y\r\n"
    records = first(9, sensor(b"3,0.5\r\n" + boot + text()))
    assert np.hstack([record.values for record in records]) == pytest.approx(G * VALUES[:, :900], rel=1e-6)
    assert (records[0].layout.rate, records[0].layout.names) == (200, ["ch1", "ch2"])


def test_frames_bring_their_rate_scale_and_range(sensor):
    records = first(9, sensor(framed()[-30:] + framed(), 'channels = [{ name = "y", column = 2 }]'))
    assert np.hstack([record.values for record in records]) == pytest.approx(G * COUNTS[1:, :900] / 1024)
    assert records[0].layout.rate == 250
    assert records[0].layout.channels[0].full_scale == pytest.approx(G * 32767 / 1024)


@pytest.mark.parametrize("data", [text(), framed()], ids=["text", "frames"])
def test_lost_bytes_drop_one_record_with_the_cause(sensor, data):
    at = len(data) // 4
    outcomes = first(5, sensor(data[:at] + data[at + 45 :]))
    assert [isinstance(each, Dropped) for each in outcomes] == [False, False, True, False, False]
    assert "samples were lost" in outcomes[2].cause


def test_a_rate_that_the_sensor_does_not_keep_is_noticed(sensor, monkeypatch, caplog):
    monkeypatch.setattr("edgeshm.acquisition.devices.serial_port._RATE_CHECK_SECONDS", 0.5)
    assert "read time-out" in first(1, sensor(text()[:1000]))[0].cause
    assert "samples a second arrive, not 200" in caplog.text


def test_an_unplugged_port_keeps_the_finished_records(sensor, tmp_path):
    class Unplug(Observer):
        def progress(self, done, total):
            if done == 9:
                sensor.unplug()

    with pytest.raises(DeviceError, match="unplugged"):
        acquire(sensor(text()), tmp_path, "healthy", repeats=20, observer=Unplug())
    assert len(list(DataSet(tmp_path))) == 9


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (b"\xf8\x80\x00" * 50, "", "no samples in 1.5 s.*baud"),
        (text()[:3000], 'serial.scale = "1 g"', "do not say their rate"),
        (text()[:3000], "rate = 200", 'scale = "1 g"'),
        (framed()[:3000], 'channels = [{ name = "x" }]', "sends 2 channels, but the rig file asks for 1"),
    ],
    ids=range(4),
)
def test_a_stream_that_does_not_fit_the_rig_is_explained(sensor, data, settings, message):
    with pytest.raises(DeviceError, match=message):
        first(1, sensor(data, settings))


@pytest.mark.parametrize(
    "template",
    [
        "{x},{y}\n",
        "{x:.3f}\t{y:.3f}\r\n",
        "{x:8.3f} {y:8.3f}\n",
        "{x:.3f}, {y:.3f},\r\n\r\n",
        "a1:{x:.3f},a2:{y:.3f}\n",
        "X = {x:+.4e} g  Y = {y:+.4e} g\n",
        "{ms};{x:.3f};{y:.3f}\n",
        "{byte},{x:.3f},{y:.3f}\n",
        "decimal commas {x:.3f};{y:.3f}\n",
    ],
)
def test_lines_as_sketches_print_them(template):
    data = text(template)[3:]
    parser, rest = text_parser(data.replace(b".", b",") if "commas" in template else data)
    (run,) = stretches(parser, rest, 333)
    assert np.array_equal(run, VALUES[:, 1:-1])


def test_no_loss_across_lines_ever_becomes_a_sample():
    data, rng = text()[:2500], np.random.default_rng(0)
    for _ in range(300):
        at, lost = rng.integers(1000, 2000), rng.integers(22, 100)
        parser, rest = text_parser(data[:at] + data[at + lost :])
        runs = stretches(parser, rest, rng.integers(20, 2000))
        assert len(runs) == 2 and all(is_a_stretch_of(run, VALUES) for run in runs)


@pytest.mark.parametrize(
    "damaged", ["1.23,4.567", "1.234", "1.2344.567", "1.234,4.5671.000,2.000", "ovf,4.567", "1234,4.567"]
)
def test_without_a_counter_a_line_of_another_shape_is_a_gap(damaged):
    lines = text("{x:.3f},{y:.3f}\n").split(b"\n")
    parser, rest = text_parser(b"\n".join([*lines[:500], damaged.encode(), *lines[501:]]))
    before, after = stretches(parser, rest, 1000)
    assert np.array_equal(before, VALUES[:, 1:499]) and np.array_equal(after, VALUES[:, 501:-1])


def test_no_lost_or_changed_byte_in_frames_ever_becomes_a_sample():
    data = framed()
    for at in range(2000, 2120):
        for damage in (b"", bytes([data[at] ^ 1])):
            runs = stretches(FramedSamples(STREAM), data[:at] + damage + data[at + 1 :], 999)
            assert len(runs) == 2 and all(is_a_stretch_of(run, COUNTS) for run in runs)


BOARD = """
#include <cstdint>
#include <cstdio>
enum { A0 = 14 };
static uint32_t clock_micros = 4294000000u;
static uint32_t micros() { return clock_micros += 10; }
static int analogRead(int pin) { static int n; return (n++ / 3 * 7 + 100 * (pin - A0)) % 1024; }
struct { void begin(long) {} void write(uint8_t byte) { putchar(byte); } } Serial;
#include "serial_sensor.ino"
int main() { for (setup(); sample < 500;) loop(); }
"""


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
def test_the_example_sketch_sends_what_the_host_reads(tmp_path):
    sketch = Path(__file__).parents[3] / "examples" / "serial_sensor"
    command = ["g++", "-Wall", "-Wextra", "-Werror", "-xc++", f"-I{sketch}", "-", "-o", tmp_path / "board"]
    subprocess.run(command, input=BOARD.encode(), check=True)
    sent = subprocess.run([tmp_path / "board"], capture_output=True, check=True).stdout
    stream = frames.decode_stream(frames.Decoder().feed(sent)[1])
    assert stream == (200, [(np.float32(0.01), 511, "g")] * 3)
    (run,) = stretches(FramedSamples(stream), sent, 64)
    assert np.array_equal(run, (7 * np.arange(500) + [[0], [100], [200]]) % 1024 - 512)
