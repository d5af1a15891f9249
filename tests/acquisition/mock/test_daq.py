"""The mock under plain nidaqmx calls: it has to misbehave as the hardware does."""

import inspect
from dataclasses import replace

import nidaqmx
import numpy as np
import pytest
from nidaqmx._base_interpreter import BaseInterpreter
from nidaqmx.constants import AcquisitionType, Coupling
from nidaqmx.errors import DaqError, DaqNotFoundError, DaqReadError
from nidaqmx.stream_readers import AnalogMultiChannelReader

from edgeshm.acquisition.mock.daq import MockDaq
from edgeshm.acquisition.mock.driver import Driver
from edgeshm.acquisition.mock.fixtures import daq_modules, mock_daq  # noqa: F401
from edgeshm.acquisition.mock.modules import NI_9215, NI_9234

pytestmark = pytest.mark.usefixtures("mock_daq")


@pytest.fixture
def daq(mock_daq):  # noqa: F811
    return mock_daq


@pytest.fixture
def task(daq):
    with nidaqmx.Task() as task:
        yield task


def accelerometers(task, rate=5120, **changes):
    settings = {"sensitivity": 100, "current_excit_val": 0.002, "min_val": -50, "max_val": 50} | changes
    task.ai_channels.add_ai_accel_chan("cDAQ1Mod1/ai0:1", **settings)
    if rate:
        task.timing.cfg_samp_clk_timing(rate, sample_mode=AcquisitionType.CONTINUOUS)


def code_of(call):
    with pytest.raises(DaqError) as raised:
        call()
    return raised.value.error_code


def test_the_private_seam_of_nidaqmx_has_not_moved(task):
    assert isinstance(task._interpreter, Driver), "nidaqmx no longer asks utils._select_interpreter"
    for name, method in inspect.getmembers(Driver, inspect.isfunction):
        if not name.startswith("_") and name not in ("module", "terminals"):
            theirs = inspect.signature(getattr(BaseInterpreter, name)).parameters.values()
            inspect.signature(method).bind(*(each for each in theirs if each.default is each.empty))


@pytest.mark.parametrize(
    ("changes", "code"),
    [({"current_excit_val": 0.004}, -200077), ({"max_val": 51}, -200077), ({"rate": None}, -201087)],
)
def test_settings_that_the_module_refuses(task, changes, code):
    accelerometers(task, **changes)
    assert code_of(lambda: task.ai_channels[0].ai_max) == code


def test_rates_are_rounded_up_in_silence(task):
    accelerometers(task, 8000)
    assert task.timing.samp_clk_rate == pytest.approx(8533.33, abs=0.01)


def test_iepe_inputs_settle_then_clip_without_an_error(daq, task):
    daq.connect("cDAQ1Mod1/ai0", lambda t: 1000 * np.sin(100 * t), "100 mV/g", iepe=True)
    accelerometers(task)
    loud, idle = np.array(task.read(4 * 5120))
    assert idle[2000] > 10 and abs(idle[-5120:]).max() < 0.02 and loud[-5120:].max() == pytest.approx(50)
    task.ai_channels[1].ai_coupling = Coupling.DC
    assert min(task.read(10)[1]) == pytest.approx(50)


def test_a_time_out_packs_what_arrived_at_the_front(daq, task):
    for number in (0, 1):
        daq.connect(f"cDAQ1Mod6/ai{number}", lambda t, volts=number + 1: np.full_like(t, volts))
    task.ai_channels.add_ai_voltage_chan("cDAQ1Mod6/ai0:1")
    task.timing.cfg_samp_clk_timing(1000, sample_mode=AcquisitionType.CONTINUOUS)
    daq.inject("timeout")
    into = np.zeros((2, 4))
    with pytest.raises(DaqReadError) as raised:
        AnalogMultiChannelReader(task.in_stream).read_many_sample(into, 4)
    assert (raised.value.error_code, raised.value.samps_per_chan_read) == (-200284, 2)
    assert into.round().tolist() == [[1, 1, 2, 2], [0, 0, 0, 0]]


def test_an_overflow_lasts_until_the_task_is_restarted(daq, task):
    accelerometers(task)
    daq.inject("overflow")
    assert [code_of(lambda: task.read(10)) for _ in range(2)] == [-200279] * 2
    task.stop()
    assert len(task.read(10)) == 2


def test_a_running_task_holds_its_module(task):
    accelerometers(task)
    task.start()
    with nidaqmx.Task() as second:
        accelerometers(second)
        assert code_of(second.start) == -50103


def test_an_output_waits_for_its_trigger_and_keeps_its_last_value():
    with MockDaq() as daq, nidaqmx.Task() as inputs:
        accelerometers(inputs, 2048)
        with nidaqmx.Task() as output:
            output.ao_channels.add_ao_voltage_chan("cDAQ1Mod5/ao0")
            output.timing.cfg_samp_clk_timing(2048, samps_per_chan=100)
            output.triggers.start_trigger.cfg_dig_edge_start_trig("/cDAQ1/ai/StartTrigger")
            output.write(np.arange(100) / 100, auto_start=True)
            assert code_of(output.wait_until_done) == -200560
            inputs.read(50)
        assert daq.outputs == {"cDAQ1Mod5/ao0": 0.49}


def test_a_delta_sigma_module_lags_one_that_is_not():
    with MockDaq({"a": NI_9234, "b": replace(NI_9215, noise=0)}) as daq, nidaqmx.Task() as task:
        for module in "ab":
            daq.connect(f"{module}/ai0", lambda t: np.sin(300 * t))
            task.ai_channels.add_ai_voltage_chan(f"{module}/ai0")
        task.timing.cfg_samp_clk_timing(5120, samps_per_chan=500)
        late, prompt = task.read(nidaqmx.constants.READ_ALL_AVAILABLE)
        assert late[40:] == pytest.approx(prompt[:-40], abs=1e-3)


def test_no_driver_is_not_a_daq_error(daq):
    daq.remove_driver()
    with pytest.raises(DaqNotFoundError):
        nidaqmx.Task()
