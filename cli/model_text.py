"""A model and its verdicts, as text."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

from ..models.model import Model
from ..models.model_file import model_hash
from ..models.prediction import Prediction, summarise
from ..models.verdict import SENSOR_FAULT, UNKNOWN
from .output import print_table

_LISTED_RECORDS = 40


def describe(model: Model) -> dict[str, Any]:
    inputs = model.inputs
    return {
        "type": "model",
        "hash": model_hash(model),
        "labels": model.labels,
        "healthy": list(compress(model.labels, model.healthy)),
        "inputs": {name: getattr(inputs, name) for name in ("kind", "channels", "units", "rate", "length")},
        "features": model.feature_names,
        "alarm_delay": model.alarm_delay,
        # A model that no node can run has infinite costs, which JSON cannot hold.
        **json.loads(json.dumps(model.training), parse_constant=lambda _: None),
    }


def print_training(model: Model) -> None:
    training, inputs = model.training, model.inputs
    if len(training.get("ranking", ())) > 1:
        _print_ranking(training["ranking"], model)
    if training.get("sensor_loss"):
        losses = ", ".join(
            f"{name} {100 * max(loss, 0):.1f}" for name, loss in training["sensor_loss"].items()
        )
        print(f"Points of accuracy lost without each sensor: {losses}\n")
    if "held_out" in training:
        _print_held_out(model, training["held_out"])
        print(f"Model: {training['recipe']}.")
    if training.get("scratch"):
        transfer, scratch = (training[name]["training"] for name in ("history", "scratch"))
        print(
            f"Training loss: {transfer[-1]:.3g} after {len(transfer) - 1} iterations; "
            f"from scratch, {scratch[-1]:.3g} after {len(scratch) - 1}."
        )
    size = f", {inputs.length} samples at {inputs.rate:g} S/s" if inputs.kind == "time" else ""
    print(f"Reads {', '.join(inputs.channels[:16])}{' and more' * (len(inputs.channels) > 16)}{size}.")
    if (corrected := model.compensation) is not None:
        print(f"Corrects for {corrected.name} from {corrected.low:.4g} to {corrected.high:.4g}.")
    print(f"The alarm is raised after {model.alarm_delay} records in a row that are not healthy.")


def print_predictions(model: Model, predictions: Sequence[Prediction]) -> None:
    if len(predictions) <= _LISTED_RECORDS:
        rows = [
            [
                f"{p.tags.source}{f' @{p.tags.offset}' * bool(p.tags.offset)}",
                p.verdict.verdict,
                f"{p.verdict.confidence:.2f}",
                f"{p.verdict.novelty:.3g}",
                "ALARM" * p.verdict.alarm,
                p.verdict.explanation,
            ]
            for p in predictions
        ]
        print_table(["record", "verdict", "confidence", "novelty", "alarm", "why"], rows)
        print()
    counts = Counter((p.tags.label or "(no label)", p.verdict.verdict) for p in predictions)
    actual = sorted({label for label, _ in counts})
    _print_counts(
        actual, model.labels, [[counts[a, v] for v in (*model.labels, UNKNOWN, SENSOR_FAULT)] for a in actual]
    )
    summary = summarise(model, predictions)
    if summary["accuracy"] is not None and len(model.labels) > 1:
        print(
            f"Among records of trained states, {summary['accuracy']:.1%} have the right nearest class "
            f"and {summary['right_verdicts']:.1%} the right verdict."
        )
    alarmed = [p for p in predictions if p.verdict.alarm]
    print(f"{len(alarmed)} of {len(predictions)} records are under alarm.")
    if drivers := Counter(p.verdict.drivers[0] for p in alarmed if p.verdict.drivers):
        print(f"Furthest from healthy: {', '.join(name for name, _ in drivers.most_common(3))}.")


def _print_ranking(ranking: list[dict[str, Any]], model: Model) -> None:
    scores = {"accuracy": "{accuracy:.1%}"} if len(model.labels) > 1 else {}
    scores |= {"sensitivity": "{margin:.2f}"} if model.healthy.all() else {"stressed": "{margin:.1%}"}
    rows = [
        [
            ("* " if place == 0 else "  ") + row["recipe"],
            *(score.format_map(row) for score in scores.values()),
            *(f"{row[part] / 1024:.1f}" for part in ("flash", "ram")),
            f"{row['cycles'] / 1000:.0f}",
        ]
        for place, row in enumerate(ranking)
    ]
    print_table(["  recipe, by cross-validation", *scores, "flash kB", "RAM kB", "k cycles"], rows)
    print("* Chosen. Its cost is that of the final fit, whose gate may be wider than those compared.\n")


def _print_held_out(model: Model, held: dict[str, Any]) -> None:
    records, healthy = held["records"], held["healthy_records"]
    if len(model.labels) > 1:
        _print_counts(model.labels, model.labels, held["confusion"])
        low, high = held["interval"]
        print(
            f"Held-out accuracy: {held['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) "
            f"on {records} records that no choice was made on.\n"
            f"Geometric accuracy: {held['geometric_accuracy']:.3f} (n-th root), "
            f"{held['square_root_accuracy']:.3f} (square root).\n"
            f"With the gate: {held['right_verdicts']} right, {held['unknown']} unknown, "
            f"{held['damage_called_healthy']} of {records - healthy} damaged called healthy."
        )
    print(
        f"Held-out healthy records not called healthy: {held['false_alarms']} of {healthy}.\n"
        f"The gate is set to flag {100 * model.training['false_alarms']:g}%"
        + ("; confusion with a damaged state comes on top." if not model.healthy.all() else ".")
    )


def _print_counts(actual: Sequence[str], labels: Sequence[str], counts: Sequence[Sequence[int]]) -> None:
    """Columns are numbered after the model's labels, which may be long."""
    numbers = {label: str(number) for number, label in enumerate(labels, 1)}
    header = [*numbers.values(), UNKNOWN, SENSOR_FAULT][: len(counts[0])]
    rows = [[numbers.get(label, ""), label, *row] for label, row in zip(actual, counts, strict=True)]
    print_table(["", "actual \\ predicted", *header], rows)
    if absent := [f"{number} {label}" for label, number in numbers.items() if label not in actual]:
        print(f"Other columns: {', '.join(absent)}")
    print()
