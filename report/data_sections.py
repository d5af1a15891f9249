"""What a report says about a data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..acquisition.dataset import DataSet
from ..acquisition.frf_estimate import FrfEstimate, estimate_frfs_with_coherence
from ..acquisition.summary import summarise
from ..common.errors import InputError
from ..dsp.modal.fit import fit_modes
from ..models.inspection.components import table_components
from ..models.inspection.curves import Curves, data_curves, frf_curves
from ..models.inspection.hits import hits
from ..models.inspection.sample import MOST_STATES, Sample, comparable, first_specimens
from .document import Block, Caution, Facts, Headline, Picture, Section, Table, figure
from .modal_plots import plot_mode_shapes, plot_stabilisation
from .model_plots import plot_components
from .signal_plots import plot_coherence, plot_curves, plot_hits, plot_record
from .style import NO_LABEL, unit_name
from .wording import count, listed, of, span

_MOST_LAYOUTS = 3
_MOST_CHANNELS_DRAWN = 12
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
_MEANINGS = {
    "Spectral density": "How strongly {} vibrates at each frequency.",
    "Transmissibility": "{}: the first sensor's motion over the second's. It depends on the structure between "
    "them more than on how hard it is shaken.",
    "FRF": "{}: the response to a unit force at each frequency. Each peak is a resonance.",
}


def data_sections(data: DataSet) -> list[Section]:
    summary, alike = summarise(data), comparable(data)
    layout = alike.entries[0].layout
    headlines = [
        Headline(f"{len(data):,}", "records"),
        Headline(f"{len(summary['labels']):,}", "states of the structure"),
        Headline(f"{len(layout.channels):,}", "features" if layout.kind == "features" else "channels"),
    ]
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
    sections += _hits(alike)
    curves = [curves_picture(each) for each in data_curves(alike)]
    intro = "Each curve is the average of a sample of that state's records, spread over the whole test."
    sections.append(Section("How the states compare", [intro, *curves]))
    if layout.kind == "frf" or layout.rows("force") or layout.rows("drive"):
        sections += _dynamics(first_specimens(alike))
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


def example_record(data: DataSet) -> list[Block]:
    """The first record, if it is a time record."""
    if data.entries[0].layout.kind != "time":
        return []
    record = next(iter(Sample(data.select([0]))))
    page = figure(0.9 + 0.28 * max(4, min(len(record.values), _MOST_CHANNELS_DRAWN)))
    plot_record(record, most=_MOST_CHANNELS_DRAWN, ax=page.subplots())
    what = (
        "The first record" if record.values.shape[1] == data.entries[0].length else "The first record's start"
    )
    state = f" ({record.tags.label})" * bool(record.tags.label)
    return [Picture(page, f"{what}{state}. Each channel is scaled to its own peak, given at the left.")]


def curves_picture(curves: Curves, order: Sequence[str] = ()) -> Picture:
    caption = _MEANINGS[curves.quantity].format(curves.name)
    if curves.coherence:
        page = figure(3.7)
        above, below = page.subplots(2, sharex=True, height_ratios=(3, 1))
        plot_curves(curves, order=order, ax=above).set_xlabel("")
        plot_coherence(curves, order=order, ax=below)
        caption += " Where the coherence is far below 1, noise or other sources blur the curve."
    else:
        page = figure(2.9)
        plot_curves(curves, order=order, ax=page.subplots())
    return Picture(page, caption + " The model decides on the shaded bands." * bool(curves.bands))


def _description(summary: dict[str, Any]) -> Iterator[Block]:
    yield Facts(data_facts(summary))
    yield Table(["State", "Records"], [(k or NO_LABEL, f"{n:,}") for k, n in summary["labels"].items()], "lr")
    layouts = summary["layouts"]
    for layout in layouts[:_MOST_LAYOUTS]:
        channels = [each | {"unit": unit_name(each["unit"]) or "not stated"} for each in layout["channels"]]
        if layout["kind"] == "features":
            yield f"{count(layout['records'], 'row')} of features: {listed(each['name'] for each in channels)}."
            continue
        yield _shape(layout)
        fields = [field for field in _CHANNEL_FIELDS if any(each[field] for each in channels)]
        rows = [[each[field] for field in fields] for each in channels]
        yield Table([_CHANNEL_FIELDS[field] for field in fields], rows, "l" * len(fields), most=24)
    if len(layouts) > _MOST_LAYOUTS:
        yield f"Not listed: {count(len(layouts) - _MOST_LAYOUTS, 'more set')} of points or settings."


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
    if (components := table_components(data)) is None:
        return []
    page = figure(4)
    plot_components(components, ax=page.subplots())
    caption = "A sample of the rows, seen along the two directions in which their features vary most."
    return [Section("How the states compare", [Picture(page, caption)])]


def _hits(data: DataSet) -> list[Section]:
    if not data.entries[0].layout.rows("force") or not (found := hits(Sample(data))):
        return []
    page, faulty = figure(2.8), [hit for hit in found if not hit.check.ok]
    plot_hits(found, ax=page.subplots())
    blocks: list[Block] = [
        f"Checked for double, weak and clipped hits: {of(len(found), len(data))} records.",
        Picture(page, "The hammer's force. A good hit is one clean pulse."),
    ]
    if faulty:
        rows = [(hit.tags.source, hit.tags.label, hit.check.reason) for hit in faulty]
        blocks += [
            Caution(f"Faulty hits: {of(len(faulty), len(found))}. They distort the FRFs and the modes."),
            Table(["Record", "State", "Fault"], rows, "lll", most=12),
        ]
    return [Section("The hits", blocks)]


def _dynamics(data: DataSet) -> list[Section]:
    """Records that give no FRF or no modes are still worth a report, which then says why."""
    sections = []
    try:
        estimates = estimate_frfs_with_coherence(Sample(data))
        if data.entries[0].layout.kind == "time":
            intro = (
                "Response over force, averaged over a sample of the repeats on each state's first specimen."
            )
            sections.append(
                Section("Frequency response", [intro, *map(curves_picture, frf_curves(estimates))])
            )
        return [*sections, _modes(estimates[0])]
    except InputError as error:
        return [*sections, Section("Modes", [f"No modes were fitted: {error}"])]


def _modes(estimate: FrfEstimate) -> Section:
    layout, tags = estimate.record.layout, estimate.record.tags
    modes = fit_modes(layout.frequency, estimate.record.values, decay=layout.window.decay)
    whose = listed([tags.label, *filter(None, [tags.specimen])])
    page = figure(3.8)
    plot_stabilisation(modes, ax=page.subplots())
    blocks: list[Block] = [
        f"An automatic fit to the first state ({whose}) finds {count(len(modes), 'mode')}.",
        Picture(
            page, "Stabilisation diagram. A true mode stays put as the fit grows, and so forms a column."
        ),
    ]
    if len(modes):
        pairs = enumerate(zip(modes.frequency, modes.damping, strict=True), 1)
        rows = [(number, f"{hertz:.2f}", f"{100 * ratio:.3f}") for number, (hertz, ratio) in pairs]
        blocks.append(Table(["Mode", "Frequency (Hz)", "Damping (% of critical)"], rows, "rrr"))
    if len(modes) and len(layout.channels) > 1:
        page = figure(1.2 + 0.45 * min(max(len(modes), 3), 10))
        plot_mode_shapes(modes, layout.names, most=10, ax=page.subplots())
        blocks.append(Picture(page, "The lowest modes' shapes, each scaled to its largest motion."))
    return Section("Modes", blocks)
