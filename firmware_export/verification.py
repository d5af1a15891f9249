"""Proof that a node gives the host's verdicts."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..acquisition.dataset import DataSet, open_data
from ..common.errors import InputError
from ..common.files import StrPath
from ..models.prediction import Prediction, predict, summarise
from .emulated_node import emulated_node
from .export import Export, open_export
from .replay import Node, Sensor, replay_sensor, stimuli

log = logging.getLogger(__name__)

LEAST_AGREEMENT = 0.995
_ENOUGH_FOR_ONE_MISS = 20  # records


@dataclass(frozen=True, eq=False)
class Verification:
    export: Export
    sensor: Sensor | None
    node: list[Prediction]
    host: list[Prediction]
    self_test: bool
    clipped: int  # records that did not fit the range of a count
    saturated: int  # records in which anything on the node reached the end of its range
    footprint: dict[str, int | None] = field(default_factory=dict)

    @property
    def disagreements(self) -> list[int]:
        pairs = enumerate(zip(self.node, self.host, strict=True))
        return [index for index, (ours, theirs) in pairs if ours.verdict.verdict != theirs.verdict.verdict]

    @property
    def agreement(self) -> float:
        return 1 - len(self.disagreements) / len(self.node)

    @property
    def falsely_healthy(self) -> list[int]:
        """The records that the node calls healthy and the host does not."""
        return [i for i in self.disagreements if self.node[i].verdict.healthy > self.host[i].verdict.healthy]

    def failure(self, least_agreement: float | None = None) -> str:
        """Why it does not pass, or "".

        Rounding can tip a record that lies on a boundary, so by default a set too small for 99.5% to allow
        that may still have one disagreement, as long as it is not a false healthy.
        """
        if not self.self_test:
            return (
                "the self-test failed: the C or its tables are not what was exported. Export the model again."
            )
        misses = len(self.disagreements)
        if least_agreement is None:
            least_agreement = LEAST_AGREEMENT
            if misses == 1 and len(self.node) >= _ENOUGH_FOR_ONE_MISS and not self.falsely_healthy:
                return ""
        if self.agreement >= least_agreement - 1e-12:
            return ""
        advice = [
            f"{self.clipped} records clipped; state a smaller scale." * bool(self.clipped),
            "A larger scale, or --count-bits 24, rounds the samples less."
            * bool(self.sensor and not self.clipped),
            "Exporting with --weight-bits 16 rounds the model less.",
        ]
        return (
            f"node and host disagree on {misses} of {len(self.node)} records: {self.agreement:.2%} is "
            f"below {least_agreement:.2%}. {' '.join(filter(None, advice))}"
        )

    def as_dict(self) -> dict[str, Any]:
        model, pairs = self.export.model, zip(self.node, self.host, strict=True)
        return {
            "records": [ours.as_dict() | {"host_verdict": theirs.verdict.verdict} for ours, theirs in pairs],
            **summarise(model, self.node),
            "host_accuracy": summarise(model, self.host)["accuracy"],
            "target": self.export.target.name,
            "scales": self.sensor and self.sensor.scales,
            "self_test": self.self_test,
            "agreement": self.agreement,
            "disagreements": self.disagreements,
            "falsely_healthy": self.falsely_healthy,
            "clipped": self.clipped,
            "saturated": self.saturated,
            **self.footprint,
        }


def verify(
    folder: Export | StrPath,
    data: DataSet | StrPath,
    *,
    compiler: str = "zig",
    scales: float | Sequence[float] | None = None,
) -> Verification:
    """Build the C in `folder`, run every record through it on an emulated core, and compare with the host.

    `scales` are the real sensor's counts per g (or per unit): one for all channels, or one for each.
    """
    export, data = open_export(folder), open_data(data)
    log.info("Building for %s with %s.", export.target.title, compiler)
    with emulated_node(export, compiler) as node:
        return replace(compare(export, data, node, scales=scales), footprint=node.footprint)


def compare(
    folder: Export | StrPath,
    data: DataSet | StrPath,
    node: Node,
    *,
    scales: float | Sequence[float] | None = None,
) -> Verification:
    """Replay every record to `node`. The host judges the records as they are, in floating point."""
    export, data = open_export(folder), open_data(data)
    sensor = replay_sensor(export, scales)
    # A node that takes features never sees the samples, so it cannot check them.
    host = predict(export.model if sensor else replace(export.model, checks=None), data)
    log.info("Replaying %d records.", len(host))
    self_test = node.self_test()

    # A node watches one structure, so each specimen's records are played in a run of their own.
    places, entries = defaultdict(list), defaultdict(list)
    for index, prediction in enumerate(host):
        places[prediction.tags.specimen].append(index)
    for index, entry in enumerate(data.entries):
        entries[entry.tags.specimen].append(index)
    ours, clipped, saturated = list(host), 0, 0
    for specimen, indices in places.items():
        node.start(sensor)
        for index, stimulus in zip(
            indices, stimuli(export, data.select(entries[specimen]), sensor), strict=True
        ):
            verdict = node.judge(stimulus)
            try:
                ours[index] = Prediction(stimulus.tags, verdict.in_words(export.model))
            except (IndexError, ValueError) as error:
                raise InputError(f"{export.folder}: the node runs another model. Export it again.") from error
            clipped, saturated = clipped + bool(stimulus.clipped), saturated + verdict.saturated
    return Verification(export, sensor, ours, host, self_test, clipped, saturated)
