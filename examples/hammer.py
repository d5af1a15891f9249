"""A guided roving-hammer test, then the strongest peak of each FRF: python hammer.py DATA"""

import logging
import sys
from pathlib import Path

import numpy as np

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.rig.campaign import acquire
from edgeshm.cli.terminal import Terminal

logging.basicConfig(level=logging.INFO, format="%(message)s")  # names each point, and why a hit is rejected
with Terminal(keyboard=True) as terminal:  # meters, coherence and the beep
    acquire(Path(__file__).with_suffix(".toml"), sys.argv[1], "healthy", observer=terminal)

(frf,) = estimate_frfs(DataSet(sys.argv[1]))
frequency = np.array(frf.layout.frequency)
for channel, size in zip(frf.layout.channels, np.abs(frf.values[:, frequency <= 1000]), strict=True):
    print(f"{channel.name}: {size.max():.3g} {channel.unit} at {frequency[size.argmax()]:g} Hz")
