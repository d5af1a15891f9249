"""Shake the wing whole and with a panel off, and see how far its FRFs move: python shaker.py DATA"""

import sys
from pathlib import Path

import numpy as np

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.frf_estimate import estimate_frfs
from edgeshm.acquisition.rig.campaign import acquire

rig, data = Path(__file__).with_suffix(".toml"), sys.argv[1]
for label in ("healthy", "panel-4"):
    acquire(rig, data, label, repeats=5, conditions={"temperature": 21.5})

healthy, damaged = estimate_frfs(DataSet(data))
band = slice(*np.searchsorted(healthy.layout.frequency, [100, 1700]))
for name, before, after in zip(healthy.layout.names, healthy.values, damaged.values, strict=True):
    print(
        f"{name}: changed by {np.linalg.norm(after[band] - before[band]) / np.linalg.norm(before[band]):.0%}"
    )
