"""Captioned pictures that reports on data sets and on models share."""

from collections.abc import Iterator, Sequence

from ..acquisition.dataset import DataSet
from ..models.inspection.curves import Curves
from ..models.inspection.sample import Sample
from .document import Block, Picture, figure
from .signal_plots import plot_coherence, plot_curves, plot_record

_MOST_CHANNELS_DRAWN = 12
_MEANINGS = {
    "Spectral density": "This is how strongly the point vibrates at each frequency.",
    "Transmissibility": "This is the first sensor's motion over the second's. It depends on the structure "
    "more than on how hard it is shaken.",
    "FRF": "This is the response to a unit force at each frequency. Each peak is a resonance.",
}
_COHERENCE = "Where the coherence is far below 1, noise or other sources blur the curve."
_BANDS = "The model decides on the shaded bands."


def example_record(data: DataSet) -> list[Block]:
    """The first record, if it is a time record."""
    if data.entries[0].layout.kind != "time":
        return []
    record = next(iter(Sample(data.select([0]))))
    page = figure(0.6 + 0.2 * max(6, min(len(record.values), _MOST_CHANNELS_DRAWN)))
    plot_record(record, most=_MOST_CHANNELS_DRAWN, ax=page.subplots())
    what = (
        "The first record" if record.values.shape[1] == data.entries[0].length else "The first record's start"
    )
    state = f" ({record.tags.label})" * bool(record.tags.label)
    return [Picture(page, f"{what}{state}. Each channel is scaled to its own peak, given at the left.")]


def curve_pictures(several: Sequence[Curves], order: Sequence[str] = ()) -> Iterator[Picture]:
    """Each thing is explained under the first picture that shows it."""
    explained = {""}
    for curves in several:
        page = figure(2.7, legend=len(curves.values) + 1)
        if curves.coherence:
            page.set_figheight(1.3 * page.get_figheight())
            above, below = page.subplots(2, sharex=True, height_ratios=(3, 1))
            plot_curves(curves, order=order, ax=above).set_xlabel("")
            plot_coherence(curves, order=order, ax=below)
        else:
            plot_curves(curves, order=order, ax=page.subplots())
        notes = [_MEANINGS[curves.quantity], _COHERENCE * bool(curves.coherence), _BANDS * bool(curves.bands)]
        new = [note for note in notes if note not in explained]
        explained.update(new)
        yield Picture(page, " ".join([f"{curves.quantity} of {curves.name}.", *new]))
