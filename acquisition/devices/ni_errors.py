"""NI-DAQmx's errors, as one line with a way out."""

from collections.abc import Iterator
from contextlib import contextmanager

from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqError, DaqNotFoundError, DaqNotSupportedError

from .base import DeviceError, GapError

_GAPS = {
    Code.SAMPLES_NO_LONGER_AVAILABLE: "buffer overflow: the computer fell behind the device",
    Code.INPUT_FIFO_OVERFLOW: "buffer overflow: the link fell behind the device",
    Code.SAMPLES_NOT_YET_AVAILABLE: "read time-out: the device stopped sending samples",
}
_UNPLUGGED = "the device is no longer connected. Check its cable and its power"
_CAUSES = {
    Code.PAL_RESOURCE_RESERVED: "another task holds the device. Close the program that has it, often NI MAX",
    Code.INVALID_DEVICE_ID: "no such device. `edgeshm devices` lists those that are connected",
    Code.PHYSICAL_CHAN_DOES_NOT_EXIST: "no such channel. `edgeshm devices` lists them",
    Code.CHAN_ALREADY_IN_TASK: "two channels of the rig file have this input",
    Code.TEDS_SENSOR_NOT_DETECTED: "the sensor has no TEDS. Give its sensitivity in the rig file",
    Code.TEDS_NOT_SUPPORTED: "the module cannot read TEDS. Give the sensitivity in the rig file",
    Code.DEV_CANNOT_BE_ACCESSED: _UNPLUGGED,
    Code.RUNTIME_ABORTED_ROUTING: _UNPLUGGED,
    Code.DRIVER_DEVICE_GUID_NOT_FOUND_ROUTING: _UNPLUGGED,
}


@contextmanager
def explained(subject: str) -> Iterator[None]:
    try:
        yield
    except DaqNotFoundError as error:
        raise DeviceError(
            "The NI-DAQmx driver is not installed. Run: python -m nidaqmx installdriver"
        ) from error
    except DaqNotSupportedError as error:
        raise DeviceError("NI-DAQmx runs only on Windows and Linux.") from error
    except DaqError as error:
        code = error.error_type
        if code in _GAPS:
            raise GapError(f"{_GAPS[code]} (NI-DAQmx {error.error_code})") from error
        cause = _CAUSES.get(code) or " ".join(str(error).split("Status Code")[0].split()).rstrip(".")
        raise DeviceError(f"{subject}: {cause} (NI-DAQmx {error.error_code}).") from error
