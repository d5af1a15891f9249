"""Draws overview.png from the wing demo's folder: `python docs/overview.py edgeshm-demo`."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from edgeshm import report
from edgeshm.acquisition import DataSet
from edgeshm.models import load_model
from edgeshm.models.inspection.curves import model_curves

folder = Path(sys.argv[1])
model, data = load_model(folder / "wing.model"), DataSet(folder / "wing-test")
data = data.select(n for n, label in enumerate(data.labels) if label in ("healthy", "panel-2", "panel-4"))
figure, (left, right) = plt.subplots(1, 2, width_ratios=(2, 1), figsize=(13, 4.2), layout="constrained")
report.plot_curves(model_curves(model, data)[0], ax=left)
report.plot_confusion(model.training["held_out"]["confusion"], model.labels, ax=right)
figure.suptitle("The simulated wing")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=90)
