"""What a report says about a data set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..acquisition.dataset import DataSet
from ..acquisition.summary import summarise
from ..models.inspection.components import table_components, table_sample
from ..models.inspection.curves import data_curves
from ..models.inspection.sample import MOST_STATES, comparable
from .document import Block, Facts, Headline, Picture, Section, Table, figure
from .model_plots import plot_components
from .pictures import curve_pictures, example_record
from .signal_plots import plot_feature
from .style import NO_LABEL, unit_name
from .wording import count, listed, of, span

_MOST_SETUPS = 3
_MOST_FEATURES_DRAWN = 4
_CHANNEL_FIELDS = {
    "name": "Channel",
    "role": "Role",
    "unit": "Unit",
    "point": "Point",
    "direction": "Direction",
    "reference_point": "Force at",
}
_EXCITATIONS = {
    "random": "steady random",
    "burst": "random bursts",
    "sweep": "sine sweeps",
    "hammer": "hammer",
}


def data_sections(data: DataSet) -> list[Section]:
    summary, alike = summarise(data), comparable(data)
    layout = alike.entries[0].layout
    sizes = {
        "record": len(data),
        "state": len(summary["labels"]),
        "feature" if layout.kind == "features" else "channel": len(layout.channels),
    }
    headlines = [Headline(*count(number, noun).split()) for noun, number in sizes.items()]
    blocks = [*_description(summary)]
    if len(alike) < len(data):
        blocks.append(
            f"The records differ in their channels, units or rate. The pictures show the largest group that "
            f"agrees, {of(len(alike), len(data))} records."
        )
    if len(summary["labels"]) > MOST_STATES:
        blocks.append(f"The pictures show the first {MOST_STATES} states.")
    sections = [Section("What was measured", [*blocks, *example_record(alike)], headlines=headlines)]
    if layout.kind == "features":
        return sections + _features(alike)
    forced = bool(layout.rows("force") or layout.rows("drive"))
    if not (forced and layout.rows("response")):
        intro = "Each curve is the average of a sample of that state's records, spread over the whole test."
        sections.append(Section("How the states compare", [intro, *curve_pictures(data_curves(alike))]))
    if forced or layout.kind == "frf":
        from .dynamics_sections import dynamics_sections  # slow to import, and only needed here

        sections += dynamics_sections(alike)
    return sections


def data_facts(summary: dict[str, Any]) -> dict[str, object]:
    """Of `acquisition.summary.summarise`."""
    cut = summary["recordings"] < summary["records"]
    return {
        "Records": f"{summary['records']:,}" + f", from {count(summary['recordings'], 'recording')}" * cut,
        "Taken": summary["time"] and span(summary["time"]).replace("T", " ").replace("+00:00", " UTC"),
        "Specimens": listed(summary["specimens"]),
        **{f"Condition: {name}": span(ends, ".4g") for name, ends in summary["conditions"].items()},
    }


def _description(summary: dict[str, Any]) -> Iterator[Block]:
    yield Facts(data_facts(summary))
    yield Table(["State", "Records"], [(k or NO_LABEL, f"{n:,}") for k, n in summary["labels"].items()], "lr")
    # A roving hammer or sensor makes a layout for each point, which a reader takes as one set-up.
    setups: defaultdict[tuple[object, ...], list[dict[str, Any]]] = defaultdict(list)
    for layout in summary["layouts"]:
        channels = ((each["name"], each["unit"]) for each in layout["channels"])
        setups[layout["kind"], layout["rate"], str(layout["band"]), layout["excitation"], *channels].append(
            layout
        )
    for layouts in list(setups.values())[:_MOST_SETUPS]:
        yield from _setup(layouts)
    if len(setups) > _MOST_SETUPS:
        yield f"Not listed: {count(len(setups) - _MOST_SETUPS, 'more set-up')}."


def _setup(layouts: list[dict[str, Any]]) -> Iterator[Block]:
    first, records = layouts[0], sum(each["records"] for each in layouts)
    if first["kind"] == "features":
        yield f"{count(records, 'row')} of features: {listed(each['name'] for each in first['channels'])}."
        return
    lengths = [length for each in layouts for length in each["length"]]
    yield _shape(first | {"records": records, "length": [min(lengths), max(lengths)]})
    fields = [field for field in _CHANNEL_FIELDS if any(each[field] for each in first["channels"])]
    rows = [
        [_cell(field, channel) for field in fields]
        for channel in zip(*(each["channels"] for each in layouts), strict=True)
    ]
    yield Table([_CHANNEL_FIELDS[field] for field in fields], rows, "l" * len(fields), most=24)


def _cell(field: str, channel: Sequence[dict[str, Any]]) -> str:
    text = listed(dict.fromkeys(each[field] for each in channel if each[field]))
    return unit_name(text) if field == "unit" else text


def _shape(layout: dict[str, Any]) -> str:
    length = span(layout["length"], ",")
    if layout["kind"] == "frf":
        records = count(layout["records"], "frequency response function")
        return f"{records} (FRF) of {length} lines, from {span(layout['band'], 'g')} Hz."
    seconds = span([each / layout["rate"] for each in layout["length"]], ".4g")
    excited = f" Excitation: {_EXCITATIONS[layout['excitation']]}." if layout["excitation"] else ""
    records = count(layout["records"], "record")
    return f"{records} of {seconds} s: {length} samples at {layout['rate']:g} a second.{excited}"


def _features(data: DataSet) -> list[Section]:
    values, labels = table_sample(data)
    if not labels:
        return []
    channels, blocks = data.entries[0].layout.channels, []
    page = figure(1 + 0.3 * max(3, len(set(labels))))
    shown = channels[:_MOST_FEATURES_DRAWN]
    for column, ax in enumerate(page.subplots(1, len(shown), sharey=True, squeeze=False)[0]):
        plot_feature(values[:, column], labels, shown[column], ax=ax)
    caption = "A sample of the rows, by state. A box holds the middle half of them, and the line all."
    blocks.append(
        Picture(page, caption + f" These are the first {len(shown)} features." * (shown != channels))
    )
    if len(channels) > 1:
        page = figure(3.8, legend=len(set(labels)))
        plot_components(table_components(values, labels), ax=page.subplots())
        blocks.append(Picture(page, "The same rows, along the two directions in which they vary most."))
    return [Section("How the states compare", blocks)]
