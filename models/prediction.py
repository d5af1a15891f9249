"""Running a model over a data set."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition.dataset import Batch, DataSet, open_data
from ..acquisition.record import Record, Tags
from ..common.files import StrPath
from .model import Model
from .model_file import open_model
from .parts import map_parts
from .reading import Readings, check_fit, conform, read
from .stages.alarm import Alarm
from .stages.trend import Trend
from .verdict import UNKNOWN, Reason, Verdict

Array = NDArray[Any]


@dataclass(frozen=True)
class Prediction:
    tags: Tags
    verdict: Verdict

    def as_dict(self) -> dict[str, Any]:
        tags = self.tags
        where = {"label": tags.label, "source": tags.source, "offset": tags.offset, "time": tags.time}
        return {**where, "specimen": tags.specimen, **vars(self.verdict)}


class Judge:
    """Judges records in the order they come, keeping each specimen's trend and alarm."""

    def __init__(self, model: Model | StrPath) -> None:
        self.model = open_model(model)
        self._alarms: dict[str, Alarm] = defaultdict(
            lambda: Alarm(self.model.alarm_delay, self.model.alarm_weight)
        )
        self._trends: dict[str, Trend] = defaultdict(lambda: Trend(self.model.trend_limit or np.inf))

    def __call__(self, record: Record) -> list[Prediction]:
        """One prediction, or several if the record is several of the model's records long."""
        batch = Batch(record.values[None], record.layout, [record.tags])
        origin = record.tags.source or "the record"
        readings = conform(batch, self.model.inputs, condition_name(self.model), origin)
        return [self.follow(*each) for each in _judge_each(self.model, readings)]

    def follow(self, tags: Tags, verdict: Verdict, departure: Array) -> Prediction:
        """Take the next record's own verdict, and add what the records before it say."""
        trend, alarm = self._trends[tags.specimen], self._alarms[tags.specimen]
        if verdict.healthy and not trend.passes(departure):
            drivers = self.model.drivers(np.asarray(trend.average))
            verdict = replace(
                verdict, verdict=UNKNOWN, healthy=False, reason=Reason.LASTING.text, drivers=drivers
            )
        if Reason.from_text(verdict.reason).is_evidence:
            alarm.update(verdict.healthy)
        return Prediction(tags, replace(verdict, alarm=True) if alarm.raised else verdict)


def condition_name(model: Model) -> str | None:
    return None if model.compensation is None else model.compensation.name


def readings_for(model: Model, data: DataSet | StrPath) -> Iterator[Readings]:
    return read(open_data(data), model.inputs, condition_name(model))


def predict(
    model: Model | StrPath, data: DataSet | StrPath, *, scheduler: str | None = None
) -> list[Prediction]:
    """A verdict for each record, in the data set's order. `scheduler` is a Dask scheduler's address."""
    judge, data = Judge(model), open_data(data)
    check_fit(data, judge.model.inputs)
    # Workers have no use for the examples, which are most of a model's size.
    work = partial(_judge_part, replace(judge.model, examples=None, example_classes=None, training={}))
    return [judge.follow(*each) for part in map_parts(work, data, scheduler) for each in part]


def summarise(model: Model, predictions: Sequence[Prediction]) -> dict[str, Any]:
    """`accuracy` (of the nearest class) and `right_verdicts` are shares of the records of trained states."""
    known = [each for each in predictions if each.tags.label in model.labels]
    nearest = sum(each.verdict.nearest == each.tags.label for each in known)
    right = sum(each.verdict.verdict == each.tags.label for each in known)
    return {
        "verdicts": dict(Counter(each.verdict.verdict for each in predictions)),
        "alarms": sum(each.verdict.alarm for each in predictions),
        "accuracy": nearest / len(known) if known else None,
        "right_verdicts": right / len(known) if known else None,
    }


def _judge_part(model: Model, part: DataSet) -> list[tuple[Tags, Verdict, Array]]:
    return [each for readings in readings_for(model, part) for each in _judge_each(model, readings)]


def _judge_each(model: Model, readings: Readings) -> Iterator[tuple[Tags, Verdict, Array]]:
    return zip(readings.tags, *model.verdicts(readings.values, readings.condition), strict=True)
