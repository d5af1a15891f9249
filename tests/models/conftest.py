import numpy as np
import pytest
from scipy import signal

from edgeshm.acquisition import Record
from edgeshm.models import train

RATE = 1000.0
NAMES = ["base", "middle", "tip"]
# The resonance that each sensor sees, in Hz.
STATES = {"intact": (110, 230, 340), "cracked": (110, 214, 340), "loose": (110, 230, 322)}


def shake(rng, resonances, samples=1024):
    force = rng.standard_normal(samples + 200) * rng.lognormal(0, 0.1)
    responses = [signal.lfilter(*signal.iirpeak(f, 12, RATE), force) + 0.2 * force for f in resonances]
    return np.array(responses)[:, 200:] + 0.02 * rng.standard_normal((3, samples))


@pytest.fixture(scope="session")
def make_records():
    def make(count, seed, states=STATES, warm=None, samples=1024):
        """`warm` is a range of temperatures; resonances fall by 0.3% a degree."""
        rng = np.random.default_rng(seed)
        for label in states:
            for number in range(count):
                conditions = {"temperature": rng.uniform(*warm)} if warm else {}
                resonances = np.array(states[label]) * (1 - 0.003 * conditions.get("temperature", 0))
                tags = {"label": label, "source": f"{label}/{number}", "conditions": conditions}
                yield Record.from_samples(
                    shake(rng, resonances, samples), RATE, names=NAMES, unit="g", **tags
                )

    return make


@pytest.fixture(scope="session")
def training_data(store, make_records):
    return store(make_records(60, seed=0))


@pytest.fixture(scope="session")
def fresh_data(store, make_records):
    return store(make_records(200, seed=1))


@pytest.fixture(scope="session")
def model(training_data):
    return train(training_data, "intact", classifier="lda")
