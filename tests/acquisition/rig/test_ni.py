import itertools
import signal

import nidaqmx
import numpy as np
import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.devices.base import DeviceError
from edgeshm.acquisition.mock.driver import Driver
from edgeshm.acquisition.record import Record
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.acquisition.rig.file import parse_rig
from edgeshm.acquisition.rig.observer import Observer
from edgeshm.acquisition.rig.stream import Dropped, stream_records
from edgeshm.acquisition.writer import write_records


def first(count, rig, **options):
    stream = stream_records(rig, **options)
    try:
        return list(itertools.islice(stream, count))
    finally:
        stream.close()


def tone(frequency, size=10.0):
    return lambda t: size * np.sin(2 * np.pi * frequency * t)


def test_records_are_in_si_and_follow_one_another_without_a_gap(mock_daq, wired):
    rig = wired(seconds=0.37)
    mock_daq.connect("cDAQ1Mod1/ai1", tone(33.3), "100 mV/g", iepe=True)
    records = first(5, rig)
    joined = np.hstack([record.values[1] for record in records])
    t = 3 + np.arange(len(joined)) / 2560  # after the settling time
    assert joined == pytest.approx(tone(33.3)(t), abs=0.12)
    assert [r.tags.offset for r in records] == [947 * n for n in range(5)]
    force, a2, a3 = records[0].layout.channels
    assert (force.role, force.unit, a2.role, a2.unit, a2.point, a2.direction) == (
        "force", "N", "response", "m/s^2", "2", "+Z",
    )  # fmt: skip
    assert [c.full_scale for c in (force, a2, a3)] == pytest.approx([5 / 2.25e-3, 490.3325, 490.3325])


@pytest.mark.parametrize("typed", ["10.2 mV/(m/s²)", "0.1 V/g", "10.197mV/ms^-2", "teds"])
def test_a_sensitivity_in_any_unit_gives_the_same_data(mock_daq, wired, typed):
    rig = wired(sensitivity=typed)
    mock_daq.connect("cDAQ1Mod1/ai1", tone(40), "100 mV/g", teds=True)
    assert first(1, rig)[0].values[1].std() * np.sqrt(2) == pytest.approx(10, rel=5e-4)


def test_the_rate_that_the_module_really_has_is_stored(mock_daq, wired):
    rig = wired(rate=8000)
    mock_daq.connect("cDAQ1Mod1/ai1", tone(1000), "100 mV/g", iepe=True)
    (record,) = first(1, rig)
    assert record.layout.rate == pytest.approx(51200 / 6)
    frequency = np.fft.rfftfreq(record.values.shape[1], 1 / record.layout.rate)
    assert frequency[np.abs(np.fft.rfft(record.values[1])).argmax()] == pytest.approx(1000, abs=0.3)


def test_a_slow_channel_becomes_a_condition(mock_daq, wired):
    slow = '{ name = "temperature", type = "condition", input = "cDAQ1Mod6/ai0", '
    slow += 'sensitivity = "10 mV/degC", offset = -50 }'
    rig = wired(extra=slow)
    mock_daq.connect("cDAQ1Mod6/ai0", lambda t: np.full_like(t, 0.715))
    (record,) = first(1, rig, conditions={"load": 3})
    assert record.layout.names == ["force", "a2", "a3"]
    assert record.tags.conditions == pytest.approx({"load": 3, "temperature": 21.5}, abs=0.01)


@pytest.mark.parametrize(("fault", "cause"), [("overflow", "buffer overflow"), ("timeout", "read time-out")])
def test_a_fault_drops_only_the_record_in_flight(mock_daq, wired, fault, cause):
    rig = wired()
    mock_daq.connect("cDAQ1Mod1/ai1", lambda t: 10 * t, "100 mV/g", iepe=True)
    mock_daq.inject(fault, after=3 + 2.9)
    before, dropped, after = first(3, rig)
    assert isinstance(dropped, Dropped) and cause in dropped.cause
    assert before.tags.source != after.tags.source
    for record in (before, after):
        assert np.abs(np.diff(record.values[1])).max() < 0.06


def test_an_unplugged_chassis_ends_the_run_which_later_resumes(mock_daq, wired, tmp_path):
    rig = wired()
    mock_daq.inject("unplug", after=3 + 5)
    with pytest.raises(DeviceError, match="no longer connected"):
        acquire(rig, tmp_path, "healthy", repeats=4)
    assert len(DataSet(tmp_path)) == 2
    mock_daq.plug_in()
    assert acquire(rig, tmp_path, "healthy", repeats=4) == len(DataSet(tmp_path)) == 4


@pytest.mark.parametrize("clips_at", [np.inf, 0.5])
def test_a_clipped_converter_or_sensor_is_never_saved(mock_daq, wired, tmp_path, clips_at):
    rig = wired()
    mock_daq.connect(
        "cDAQ1Mod1/ai1", tone(37.7, 70 if clips_at < 5 else 700), "100 mV/g", iepe=True, clips_at=clips_at
    )
    with pytest.raises(DeviceError, match="overload on a2"):
        acquire(rig, tmp_path, "healthy")
    assert not list(tmp_path.glob("*.h5"))


@pytest.mark.parametrize("error", [KeyboardInterrupt(), RuntimeError("a bug"), "overflow"])
def test_the_shaker_ends_at_zero_and_the_device_is_free(mock_daq, wired, tmp_path, error):
    rig = wired("random")
    for number in range(5):
        mock_daq.inject(error, after=4 + number if error == "overflow" else 4 + 1e6 * number)
    with pytest.raises(DeviceError if error == "overflow" else type(error)):
        acquire(rig, tmp_path, "healthy", repeats=1)
    assert 0.5 < mock_daq.output_peak <= 1
    assert (mock_daq.outputs, mock_daq.open_tasks) == ({"cDAQ1Mod5/ao0": 0}, 0)
    assert acquire(rig, tmp_path, "healthy", repeats=1) == 1


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_termination_and_a_second_ctrl_c_still_leave_zero(mock_daq, wired, tmp_path, monkeypatch):
    clear_task = Driver.clear_task

    def impatient(self, task):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        clear_task(self, task)

    class Terminate(Observer):
        def samples(self, block, layout):
            if mock_daq.outputs["cDAQ1Mod5/ao0"]:
                monkeypatch.setattr(Driver, "clear_task", impatient)
                assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
                signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt):
        acquire(wired("random"), tmp_path, "healthy", observer=Terminate())
    assert (mock_daq.outputs, mock_daq.open_tasks) == ({"cDAQ1Mod5/ao0": 0}, 0)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize("test", ["random", "burst", "sweep"])
def test_the_output_is_finite_ramped_and_zeroed_before_it_starts(mock_daq, wired, monkeypatch, test):
    rig = wired(test)
    with nidaqmx.Task() as killed_run:
        killed_run.ao_channels.add_ao_voltage_chan("cDAQ1Mod5/ao0")
        killed_run.write(0.7)
    written, write = [], Driver.write_analog_f64

    def spy(self, task, *arguments):
        assert task.finite_length == len(arguments[-1])
        written.append(arguments[-1])
        return write(self, task, *arguments)

    monkeypatch.setattr(Driver, "write_analog_f64", spy)
    assert first(1, rig)[0].layout.excitation == test
    before, drive, after = written
    assert not before.any() and not after.any()
    sounding = np.trim_zeros(drive)
    assert drive[0] == drive[-1] == 0 and np.abs(np.r_[sounding[:8], sounding[-8:]]).max() < 0.02
    assert np.abs(drive).max() <= 1 and sounding.std() == pytest.approx(0.22, rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"third": "cDAQ9Mod1/ai0"}, "cDAQ9Mod1/ai0: no such device"),
        ({"third": "cDAQ1Mod2/ai7"}, "cDAQ1Mod2/ai7: no such channel"),
        ({"third": "cDAQ1Mod2/ai1"}, "cDAQ1Mod2/ai1: the sensor has no TEDS"),
        ({"rate": 60000}, "no sample rate of 60000"),
        ({"extra": '{ name = "x", input = "cDAQ1Mod6/ai0", sensitivity = "1 V/g" }'}, "iepe = false"),
        ({"extra": '{ name = "x", input = "cDAQ1Mod1/ai1", sensitivity = "1 V/g" }'}, "two channels"),
        ({"extra": '{ name = "x", input = "cDAQ1Mod3/ai0:1", sensitivity = "1 V/g" }'}, "one input"),
    ],
)
def test_a_rig_that_the_hardware_cannot_be_is_explained(wired, rig_text, changes, message):
    wired()
    with pytest.raises(DeviceError, match=message):
        first(1, parse_rig(rig_text(**changes)))


def test_a_busy_device_and_a_missing_driver_are_explained(mock_daq, wired):
    rig = wired("random")
    mock_daq.occupy()
    with pytest.raises(DeviceError, match="another task holds the device"):
        first(1, rig)
    mock_daq.remove_driver()
    with pytest.raises(DeviceError, match="installdriver"):
        first(1, rig)


def test_the_mock_replays_a_data_set(mock_daq, tmp_path):
    values = np.random.default_rng(0).standard_normal((1, 5120))
    write_records(tmp_path, [Record.from_samples(values, 2560, names=["tip"], unit="g")])
    rig = parse_rig(
        'device = "ni"\nrate = 2560\nseconds = 2\nni.settle = 4\n'
        'channels = [{ name = "tip", input = "cDAQ1Mod1/ai0", sensitivity = "100 mV/g" }]'
    )
    mock_daq.wire(rig)
    mock_daq.replay(tmp_path)
    (record,) = first(1, rig)
    assert record.values == pytest.approx(9.80665 * values, abs=0.03)
