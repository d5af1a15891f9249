"""The wing study's comparisons on the simulated wing: selection, splitting and transfer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...acquisition.dataset import DataSet
from ...acquisition.simulation.wing import GROUPS, PANELS
from ...models.model import Model
from ...models.prediction import readings_for
from ...models.training.train import train
from ..output import print_table
from .steps import quietly

_SMALL = ["panel-3", "panel-6"]
_LARGE = [panel for panel in PANELS if panel not in _SMALL]
_RECIPE = {"study": "wing", "groups": GROUPS, "segment": 512, "band": (1000, 2000)}


def compare(folder: Path, seed: int) -> None:
    training, test = DataSet(folder / "wing-train"), DataSet(folder / "wing-test")

    def fit(doing: str, data: DataSet, **options: Any) -> Model:
        with quietly(f"The study's recipe: {doing}."):
            return train(data, "healthy", seed=seed, **_RECIPE, **options)

    selected = {
        name: fit(f"{name} selection", training, selector=name) for name in ("genetic", "greedy", "random")
    }
    split = fit("splitting", training, classifier="split", settings={"class_groups": [_SMALL]})
    source = fit("the large panels alone", _only(training, ["healthy", *_LARGE]))
    with quietly("The study's recipe: transfer to the small panels."):
        moved = train(_only(training, _SMALL), source=source, seed=seed)

    rows = [
        ("9 bands by genetic selection", "98.14%", _accuracy(selected["genetic"], test, [[*PANELS]])),
        ("9 bands by greedy selection", "", _accuracy(selected["greedy"], test, [[*PANELS]])),
        ("9 bands at random", "", _accuracy(selected["random"], test, [[*PANELS]])),
        ("split, routing by itself", "", _accuracy(split, test, [[*PANELS]])),
        ("split, told the route (no node is)", "98.82%", _accuracy(split, test, [_LARGE, _SMALL])),
        ("panels 3 and 6 by transfer", "96.96%", _accuracy(moved, test, [_SMALL])),
    ]
    print()
    print_table(["which panel is off?", "the study, measured", "ours, simulated"], rows)
    transfer, scratch = (moved.training[name]["stopped"] for name in ("history", "scratch"))
    print(f"Transfer stopped after {transfer} iterations; training from scratch, after {scratch}.")


def _only(data: DataSet, labels: Sequence[str]) -> DataSet:
    return data.select(index for index, label in enumerate(data.labels) if label in labels)


def _accuracy(model: Model, data: DataSet, routes: list[list[str]]) -> str:
    """Each record chooses only among the labels on its own route; the study had no healthy class."""
    right = []
    for route in routes:
        columns = [model.labels.index(label) for label in route]
        for readings in readings_for(model, _only(data, route)):
            chosen = model.scores(model.features(readings.values, readings.condition))[:, columns].argmax(
                axis=1
            )
            right += [route[choice] == tags.label for choice, tags in zip(chosen, readings.tags, strict=True)]
    return f"{np.mean(right):.2%}"
