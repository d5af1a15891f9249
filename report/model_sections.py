"""What a report says about a model: what it learnt from, what it reads, and how it was chosen."""

from collections.abc import Iterator
from itertools import compress

from matplotlib.figure import Figure

from ..acquisition.dataset import DataSet
from ..models.inspection.components import model_components
from ..models.inspection.curves import bands_read, model_curves
from ..models.model import Model
from ..models.model_file import model_hash
from ..models.stages.classifiers import KernelMachine, Mixture, Network
from ..models.stages.features import NoveltyBands
from .document import Block, Facts, Picture, Section, Table, figure
from .model_plots import plot_components, plot_cost, plot_loss
from .pictures import curve_pictures, example_record
from .signal_plots import plot_bands
from .style import unit_name
from .wording import count, kilobytes, listed, percent, span

_MOST_CURVES_MAPPED = 40


def state_order(model: Model) -> list[str]:
    """Healthy states first, so that every plot draws the first of them in black."""
    return [*compress(model.labels, model.healthy), *compress(model.labels, ~model.healthy)]


def purpose(model: Model) -> str:
    source = {
        "time": "vibration channel",
        "frf": "frequency response function",
        "features": "measured feature",
    }
    reads = count(len(model.inputs.channels), source[model.inputs.kind])
    if len(model.labels) == 1:
        task = "says whether the structure still behaves as when healthy. It cannot say what has changed"
    else:
        task = f"says which of {len(model.labels)} known states the structure is in, or that it is in none"
    return f"This model reads {reads} and {task}."


def measured(model: Model, data: DataSet | None) -> Section:
    inputs, records = model.inputs, model.training.get("records")
    if inputs.kind == "time":
        record = f"{inputs.length / inputs.rate:.4g} s: {inputs.length:,} samples at {inputs.rate:g} a second"
    elif inputs.frequency is not None:
        record = (
            f"FRFs of {inputs.length:,} lines, from {inputs.frequency[0]:g} to {inputs.frequency[-1]:g} Hz"
        )
    else:
        record = f"one row of {count(len(inputs.channels), 'feature')}"
    facts = {
        "Trained on": records and count(records, "record"),
        "Healthy": listed(compress(model.labels, model.healthy)),
        "Damaged": listed(compress(model.labels, ~model.healthy)) or "none were shown to the model",
        "Features" if inputs.kind == "features" else "Channels": listed(inputs.channels),
        "Units": listed(dict.fromkeys(unit_name(unit) or "not stated" for unit in inputs.units)),
        "A record": record,
        "Model fingerprint": model_hash(model),
    }
    return Section("What was measured", [Facts(facts), *([] if data is None else example_record(data))])


def reading(model: Model, data: DataSet | None) -> Section:
    blocks: list[Block] = [*_steps(model)]
    if read := bands_read(model):
        shown = read[:_MOST_CURVES_MAPPED]
        page = figure(0.7 + 0.16 * max(len(shown), 3))
        plot_bands(shown, ax=page.subplots())
        ratios = " A row such as A/B is the ratio of two sensors." * any("/" in each.name for each in shown)
        rest = f" Not shown: {count(len(read) - len(shown), 'more row')}." * (len(read) > len(shown))
        blocks.append(Picture(page, f"The frequencies that the model reads.{ratios}{rest}"))
    if data is not None and (curves := model_curves(model, data)):
        blocks.append(f"Some of the curves it relies on, from a sample of {data.path.resolve().name}.")
        blocks += curve_pictures(curves, state_order(model))
    if losses := model.training.get("sensor_loss"):
        worst = sorted(losses.items(), key=lambda pair: -pair[1])
        points = listed(f"{name} {100 * max(loss, 0):.1f}" for name, loss in worst)
        blocks.append(f"Percentage points of accuracy lost by training without one sensor: {points}.")
    return Section("What the model reads", blocks)


def training(model: Model) -> Section:
    recipe = model.training.get("recipe")
    blocks: list[Block] = [f"Recipe: {recipe}."] if recipe else []
    if components := model_components(model):
        page = figure(3.5, legend=len(model.labels))
        panels = page.subplots(1, len(components), squeeze=False)[0]
        for each, ax in zip(components, panels, strict=True):
            plot_components(each, order=state_order(model), ax=ax)
        _keep_last_legend(page)
        caption = (
            "Training records, seen along the two directions in which they vary most (principal components). "
            "States that overlap here may still be apart in other directions."
        )
        blocks.append(Picture(page, caption if len(model.labels) > 1 else caption.partition(" States")[0]))
    if history := model.training.get("history"):
        page, scratch = figure(2.8), model.training.get("scratch")
        plot_loss(history, scratch, ax=page.subplots())
        caption = "The network's error as it learnt. The marker shows where training was stopped."
        compared = " Transfer keeps an earlier model's hidden layer; the other network starts afresh."
        blocks.append(Picture(page, caption + compared * bool(scratch)))
    if len(model.labels) > 1 and len(model.training.get("ranking", ())) > 1:
        blocks += _ranking(model)
    return Section("How the model was chosen", blocks)


def _steps(model: Model) -> Iterator[str]:
    features = len(model.feature_names)
    if model.modal is not None:
        modes = model.modal.mode_frequency
        within = span(modes[[0, -1]], ".5g")
        yield f"The model finds the frequency and shape of {count(len(modes), 'mode')}, from {within} Hz."
    elif model.spectra is not None:
        distances = any(isinstance(stage, NoveltyBands) for stage in model.bands)
        what = "how far the spectrum is from healthy" if distances else "the level of vibration"
        yield f"From each record the model measures {what} in {count(features, 'frequency band')}."
    else:
        yield f"The model reads these features as they are given: {listed(model.feature_names)}."
    if (corrected := model.compensation) is not None:
        yield (
            f"It removes the effect of {corrected.name} from {corrected.low:.4g} to {corrected.high:.4g}. "
            "Outside that range it answers “unknown”."
        )
    sentences = []
    if model.projection is not None:
        used = len(model.projection.columns)
        share = f"{used:,} of the {features:,}" if used < features else f"the {features:,}"
        sentences.append(f"{_classifier_name(model)} names the likeliest state from {share} values.")
    sentences.append("A record that is too unlike the training records is called “unknown”.")
    if model.checks is not None:
        sentences.append("A dead, stuck or clipped sensor gives “sensor-fault”.")
    sentences.append(
        f"The alarm is raised after {count(model.alarm_delay, 'record')} in a row that are not healthy, "
        "or more if healthy ones come between."
    )
    yield " ".join(sentences)


def _classifier_name(model: Model) -> str:
    match model.classifier:
        case Network(layers=(_,)):
            return "A linear classifier"
        case Network(layers=layers):
            return f"A neural network with {sum(len(layer.bias) for layer in layers[:-1])} hidden units"
        case Mixture():
            return "A Gaussian mixture"
        case KernelMachine():
            return "A support vector machine"
    return "A two-stage classifier"


def _ranking(model: Model) -> Iterator[Block]:
    ranking = model.training["ranking"]
    # Without a target, training counts only the model's tables.
    on_node = all(row["ram"] for row in ranking)
    memories = ("flash", "ram") if on_node else ("flash",)
    yield (
        "These recipes were compared on the same records, without the held-out ones. Among those about as "
        "accurate, the smaller or the more robust wins. "
        + ("Memory is estimated." if on_node else "No node was named, so only tables are counted.")
    )
    page = figure(2.9)
    for memory, ax in zip(memories, page.subplots(1, len(memories), squeeze=False)[0], strict=True):
        plot_cost(ranking, memory, ax=ax)
    _keep_last_legend(page)
    yield Picture(page, "Accuracy against memory. The numbers are those of the table.")
    rows = [
        (place, row["recipe"], percent(row["accuracy"]), *(kilobytes(row[memory]) for memory in memories))
        for place, row in enumerate(ranking, 1)
    ]
    yield Table(["", "Recipe", "Accuracy", "Flash", "RAM"][: len(rows[0])], rows, "rlrrr")


def _keep_last_legend(page: Figure) -> None:
    for ax in page.axes[:-1]:
        ax.legend_ = None
