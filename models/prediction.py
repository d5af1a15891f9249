"""Running a model over a data set."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ..acquisition.dataset import Batch, DataSet, open_data
from ..acquisition.record import Record, Tags
from ..common.files import StrPath
from .model import Model
from .model_file import open_model
from .reading import Readings, conform, read
from .stages.alarm import Alarm
from .verdict import Verdict


@dataclass(frozen=True)
class Prediction:
    tags: Tags
    verdict: Verdict

    def as_dict(self) -> dict[str, Any]:
        tags = self.tags
        where = {"label": tags.label, "source": tags.source, "offset": tags.offset, "time": tags.time}
        return {**where, "specimen": tags.specimen, **vars(self.verdict)}


class Judge:
    """Judges records in the order they come, keeping each specimen's alarm."""

    def __init__(self, model: Model | StrPath) -> None:
        self.model = open_model(model)
        self._alarms: dict[str, Alarm] = defaultdict(lambda: Alarm(self.model.alarm_delay))

    def __call__(self, record: Record) -> list[Prediction]:
        """One prediction, or several if the record is several of the model's records long."""
        batch = Batch(record.values[None], record.layout, [record.tags])
        origin = record.tags.source or "the record"
        return self.judge(conform(batch, self.model.inputs, condition_name(self.model), origin))

    def judge(self, readings: Readings) -> list[Prediction]:
        verdicts: list[Verdict] = []
        for specimen, run in groupby(tags.specimen for tags in readings.tags):
            part = slice(len(verdicts), len(verdicts) + len(list(run)))
            verdicts += self.model.verdicts(
                readings.values[part], readings.condition[part], self._alarms[specimen]
            )
        return [Prediction(*pair) for pair in zip(readings.tags, verdicts, strict=True)]


def condition_name(model: Model) -> str | None:
    return None if model.compensation is None else model.compensation.name


def readings_for(model: Model, data: DataSet | StrPath) -> Iterator[Readings]:
    return read(open_data(data), model.inputs, condition_name(model))


def predict(model: Model | StrPath, data: DataSet | StrPath) -> list[Prediction]:
    """A verdict for each record, in the data set's order."""
    judge = Judge(model)
    return [each for readings in readings_for(judge.model, data) for each in judge.judge(readings)]
