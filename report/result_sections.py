"""What a report says about how well a model does, and where it errs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..acquisition.dataset import DataSet
from ..acquisition.summary import summarise
from ..models.inspection.outcomes import Outcomes, Share, confusions, outcomes, overlaps_training
from ..models.model import Model
from ..models.prediction import Prediction
from .data_sections import data_facts
from .document import Block, Caution, Facts, Headline, Picture, Section, Table, figure
from .model_plots import plot_confusion
from .novelty_plot import plot_novelty
from .wording import count, listed, of, percent

_FEW_RECORDS = 30
_SET_ASIDE = {
    "blocks": "The last fifth of each state's records",
    "specimen": "About a fifth of the specimens",
}
_CAVEATS = {
    "blocks": "These records come from the same test as the training records, which flatters any method: "
    "expect less on another day, in other weather or after remounting a sensor.",
    "specimen": "The figures hold for specimens and conditions like those tested.",
}


def result_sections(model: Model, predictions: Sequence[Prediction], data: DataSet | None) -> list[Section]:
    """The top of the page shows the results on `data`, unless the model was trained on it."""
    held = _held_out(model)
    if not predictions:
        return held
    seen = data is not None and overlaps_training(model, data)
    scored = _scored(model, predictions, data, seen)
    if seen:
        scored = [replace(each, headlines=()) for each in scored]
    elif any(each.tags.label in model.labels for each in predictions):
        held = [replace(each, headlines=()) for each in held]
    return held + scored


def record_name(prediction: Prediction) -> str:
    tags = prediction.tags
    return tags.source + f" at {tags.offset:,}" * bool(tags.offset)


def _held_out(model: Model) -> list[Section]:
    if "held_out" not in model.training:
        return []
    held, validation = model.training["held_out"], model.training["validation"]
    records, healthy = held["records"], held["healthy_records"]
    false_alarms = of(held["false_alarms"], healthy)
    missed = of(held["damage_called_healthy"], records - healthy)
    facts: dict[str, object] = {}
    headlines = [Headline(false_alarms, "healthy held-out records not called healthy")]
    if several := len(model.labels) > 1:
        low, high = map(percent, held["interval"])
        facts = {
            "Likeliest state is right": f"{percent(held['accuracy'])} (95% interval {low} to {high})",
            "Verdict is right": of(held["right_verdicts"], records),
            "Called unknown": of(held["unknown"], records),
            "Damage called healthy": records > healthy and missed,
        }
        headlines.insert(
            0,
            Headline(
                percent(held["accuracy"]), f"of {records:,} held-out records are closest to their true state"
            ),
        )
    if records > healthy:
        headlines.insert(1, Headline(missed, "damaged held-out records called healthy"))
    aim = f"{100 * model.training['false_alarms']:g}%"
    facts["Healthy records flagged"] = f"{false_alarms}; the threshold is set for {aim}"
    blocks: list[Block] = [
        f"{_SET_ASIDE[validation]}, {count(records, 'record')} in all, took no part in any choice. The "
        "chosen recipe was trained without them and scored on them once; they then joined the final "
        f"training. {_CAVEATS[validation]}",
        Facts(facts),
    ]
    if records < _FEW_RECORDS:
        blocks.append(
            Caution(f"With only {count(records, 'held-out record')}, the held-out figures are rough.")
        )
    if records == healthy:
        blocks.append("No damaged record was among them, so they do not show how much damage would be found.")
    if several:
        caption = (
            "The likeliest state of each held-out record, before any is called unknown. Orange is wrong."
        )
        blocks += [_matrix(caption, held["confusion"], model.labels, model.labels), *_confusions(model, held)]
    return [Section("How well it does on held-out records", blocks, headlines=headlines)]


def _scored(
    model: Model, predictions: Sequence[Prediction], data: DataSet | None, seen: bool
) -> list[Section]:
    found, name = (
        outcomes(model, predictions),
        "the test records" if data is None else data.path.resolve().name,
    )
    alarms = of(sum(each.verdict.alarm for each in predictions), len(predictions))
    shares = {
        "Verdict is right": found.right if len(model.labels) > 1 else Share(0, 0),
        "Damage called healthy": found.missed,
        "Untrained states called healthy": found.untrained_healthy,
        "Healthy records flagged": found.false_alarms,
    }
    facts = {} if data is None else data_facts(summarise(data))
    facts |= {
        key: f"{of(*each)} ({percent(each.part / each.whole)})" for key, each in shares.items() if each.whole
    }
    blocks: list[Block] = [Facts({**facts, "Under alarm": alarms})]
    if seen:
        blocks.append(
            Caution(f"The model was trained on records in {name}, so its results there flatter it.")
        )

    page = figure(2.9, slanted=found.states)
    plot_novelty(predictions, ax=page.subplots())
    caption = (
        "Novelty is how far a record is from the closest trained state: above the threshold it is unknown. "
        "Known damage has a low novelty too, and raises the alarm by name."
    )
    blocks.append(Picture(page, caption if not model.healthy.all() else caption.partition(" Known")[0]))
    if labelled := any(found.states):
        caption = "Verdicts by labelled state. Orange is wrong; an untrained state should read unknown."
        blocks.append(_matrix(caption, found.counts, found.states, found.verdicts, found.expected))
    else:
        rows = [(verdict, f"{n:,}") for verdict, n in zip(found.verdicts, found.counts[0], strict=True) if n]
        blocks.append(Table(["Verdict", "Records"], rows, "lr"))
    alarmed = (each.verdict for each in predictions if each.verdict.alarm)
    if drivers := Counter(each.drivers[0] for each in alarmed if each.drivers):
        blocks.append(
            f"Furthest from healthy under alarm: {listed(name for name, _ in drivers.most_common(3))}."
        )

    headlines = [*_headlines(model, found, name)]
    if len(headlines) < 3:
        headlines.append(Headline(alarms, "records under alarm"))
    sections = [Section(f"Results on {name}", blocks, headlines=headlines)]
    return [*sections, Section("Where it errs", [*_mistakes(found)])] if labelled else sections


def _headlines(model: Model, found: Outcomes, name: str) -> Iterator[Headline]:
    if len(model.labels) > 1 and found.right.whole:
        share = percent(found.right.part / found.right.whole)
        yield Headline(share, f"right verdicts on {count(found.right.whole, 'record')} of {name}")
    for share, meaning in (
        (found.missed, "damaged records called healthy"),
        (found.untrained_healthy, "records of untrained states called healthy"),
        (found.false_alarms, "healthy records not called healthy"),
    ):
        if share.whole:
            yield Headline(of(*share), meaning)


def _matrix(
    caption: str, counts: Any, rows: Sequence[str], columns: Sequence[str], expected: Any = None
) -> Picture:
    page = figure(min(0.7 + 0.26 * max(len(rows), 2), 7.5), slanted=columns)
    plot_confusion(counts, rows, columns, expected=expected, ax=page.subplots())
    return Picture(page, caption)


def _confusions(model: Model, held: dict[str, Any]) -> Iterator[Block]:
    if pairs := confusions(model, held["confusion"]):
        yield "Where the likeliest state is wrong, with damage that looks healthy first:"
        rows = [(actual, taken, of(*share)) for actual, taken, share in pairs]
        yield Table(["Actual state", "Likeliest state", "Records"], rows, "llr", most=10)
    else:
        yield "No held-out record was taken for another state."


def _mistakes(found: Outcomes) -> Iterator[Block]:
    if not found.mistakes:
        yield "Every labelled record got the expected verdict."
        return
    yield (
        f"Not the expected verdict: {count(len(found.mistakes), 'record')}. Wrongly healthy ones come first, "
        "as they matter most."
    )
    # One example of each kind of mistake says more than many of the commonest.
    kinds: dict[tuple[str, str, str], list[Prediction]] = {}
    for each in found.mistakes:
        kinds.setdefault((each.tags.label, each.verdict.verdict, each.verdict.reason), []).append(each)
    rows = [(*kind, f"{len(alike):,}", record_name(alike[0])) for kind, alike in kinds.items()]
    yield Table(["Actual state", "Verdict", "Why", "Records", "The first"], rows, "lllrl", most=20)
