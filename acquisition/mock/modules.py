"""The modules that a mock chassis can hold."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Module:
    product: str
    inputs: int = 0
    outputs: int = 0
    volts: float = 10.0
    max_rate: float = 100_000.0
    divisors: int = 0  # a delta-sigma module runs only at max_rate / n, for n up to this
    currents: tuple[float, ...] = ()  # of IEPE excitation, in amperes
    delay: float = 0.0  # of its filter, in samples
    reports_delay: bool = False
    noise: float = 50e-6  # V rms

    def true_rate(self, asked: float) -> float:
        """The driver rounds up to a rate that the module has, and says nothing."""
        if not self.divisors:
            return asked
        return self.max_rate / min(self.divisors, math.floor(self.max_rate / asked + 1e-9))


NI_9234 = Module(
    "NI 9234", inputs=4, volts=5.0, max_rate=51_200.0, divisors=31, currents=(0.002,), delay=40.0
)
NI_9215 = Module("NI 9215", inputs=4, noise=400e-6)
NI_9263 = Module("NI 9263", outputs=4)

DEFAULT_CHASSIS = {
    "cDAQ1Mod1": NI_9234,
    "cDAQ1Mod2": NI_9234,
    "cDAQ1Mod3": NI_9234,
    "cDAQ1Mod4": NI_9234,
    "cDAQ1Mod5": NI_9263,
    "cDAQ1Mod6": NI_9215,
}
