import base64
import html
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import signal

from edgeshm.acquisition.record import Record
from edgeshm.models.training.train import train
from edgeshm.report.page import write_report

RATE = 1000.0
STATES = {"intact": (110, 230), "cracked": (110, 205), "loose": (95, 230)}


@dataclass
class Page:
    source: str

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.source.partition("<body>")[2])).split())

    @property
    def summary(self):
        return Page(self.source.partition("<nav>")[0]).text

    @property
    def drawn(self):
        """Every piece of text in the pictures."""
        pictures = map(base64.b64decode, re.findall(r'base64,([^"]+)"', self.source))
        texts = (each for svg in pictures for each in ElementTree.fromstring(svg).findall(".//{*}text"))
        return ["".join(each.itertext()).lstrip("\u200b") for each in texts]


@pytest.fixture
def report(tmp_path):
    def write(path, data=None, **options):
        return Page(write_report(path, tmp_path / "report.html", data, **options).read_text(encoding="utf-8"))

    return write


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="session")
def shaken():
    def make(count, seed, states=STATES, names=("base", "tip"), samples=512, warm=False):
        """Each state gives each sensor one resonance, in Hz."""
        rng = np.random.default_rng(seed)
        for label, resonances in states.items():
            for number in range(count):
                degrees, force = rng.uniform(0, 30) * warm, rng.standard_normal(samples)
                filters = (signal.iirpeak(hertz * (1 - 0.003 * degrees), 12, RATE) for hertz in resonances)
                values = np.array([signal.lfilter(*each, force) + 0.2 * force for each in filters])
                values += 0.02 * rng.standard_normal(values.shape)
                tags = {"source": f"{label}/{number}", "conditions": {"temperature": degrees} if warm else {}}
                yield Record.from_samples(values, RATE, names=names, unit="g", label=label, **tags)

    return make


@pytest.fixture(scope="session")
def training_data(store, shaken):
    return store(shaken(50, seed=0))


@pytest.fixture(scope="session")
def fresh_data(store, shaken):
    return store(shaken(20, seed=1))


@pytest.fixture(scope="session")
def model(training_data):
    return train(training_data, "intact", family="mixed", segment=64, classifier="lda")
