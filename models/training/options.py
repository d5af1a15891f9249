"""What a user may ask of training, and the recipes that the search tries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from ...common.errors import InputError

Family = Literal["power", "transmissibility", "mixed", "novelty", "spectrum", "pca", "modal", "table"]
BANDED = ("power", "transmissibility", "mixed", "novelty")
ClassifierName = Literal["lda", "mlp", "svm", "gmm", "split"]
SelectorName = Literal["greedy", "genetic", "random"]
Validation = Literal["blocks", "specimen"]
Study = Literal["wing", "cylinders"]

MOST_RANK = 24  # directions of scatter that a region of the gate may learn


@dataclass(frozen=True)
class NodeSensor:
    """How the node's sensor differs from the rig's. Accelerations are in g, other channels in SI units."""

    rate: float | None = None
    clock_tolerance: float = 0.0
    resolution: float = 0.0  # one count
    noise: float = 0.0  # RMS


@dataclass(frozen=True)
class Options:
    """Whatever is left at None is chosen by validation."""

    family: Family | None = None
    segment: int | None = None
    features: int | None = None
    modes: int | None = None  # of the modal family; all that every healthy record shows if None
    selector: SelectorName | None = None
    classifier: ClassifierName | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # passed to the classifier's constructor
    study: Study | None = None
    channels: Sequence[str] = ()  # all responses if empty
    groups: Sequence[Sequence[str]] = ()  # of sensors, each with its reference first
    band: tuple[float, float] | None = None  # Hz
    condition: str | None = None  # "" corrects for none
    validation: Validation | None = None
    false_alarms: float = 0.01
    healthy_only: bool = False
    sensor: NodeSensor = NodeSensor()
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in [
            *[("family", Family), ("classifier", ClassifierName), ("selector", SelectorName)],
            *[("validation", Validation), ("study", Study)],
        ]:
            if (value := getattr(self, name)) not in (None, *get_args(choices)):
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(get_args(choices))}")
        if self.segment is not None and (self.segment < 16 or self.segment & (self.segment - 1)):
            raise InputError(f"the segment must be a power of two from 16 up, not {self.segment}")
        if self.features is not None and self.features < 1:
            raise InputError(f"the number of features must be at least 1, not {self.features}")
        if not 0 < self.false_alarms < 0.5:
            raise InputError(f"the false-alarm rate is a fraction below 0.5, not {self.false_alarms:g}")
        if not 0 <= self.sensor.clock_tolerance <= 0.2:
            raise InputError(
                f"the clock tolerance is a fraction up to 0.2 (20%), not {self.sensor.clock_tolerance:g}"
            )


@dataclass(frozen=True)
class Recipe:
    """One way to build a model. `size` counts the classifier's inputs (0: all), `coverage` the gate's."""

    family: Family
    segment: int
    size: int
    classifier: ClassifierName | Literal["transfer", "none"] = "lda"
    selector: SelectorName = "greedy"
    coverage: int = 0
    rank: int = MOST_RANK
    sensors: int = 0  # the most channels it may read; 0 is all
    without: int = -1  # a channel that it must not read

    def __str__(self) -> str:
        parts = [self.family, f"segment {self.segment}" if self.segment else ""]
        parts += [f"{count} features" if (count := self.size or self.coverage) else ""]
        parts += ["" if self.selector == "greedy" else self.selector]
        parts += [f"at most {self.sensors} channels" if self.sensors else ""]
        parts += ["" if self.classifier == "none" else self.classifier]
        return ", ".join(filter(None, parts))
