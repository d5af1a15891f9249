"""What a report says about a test with a measured force: the hits, the FRFs and the modes."""

import logging
from collections.abc import Sequence
from logging.handlers import BufferingHandler

from ..acquisition import frf_estimate
from ..acquisition.dataset import DataSet
from ..acquisition.frf_estimate import FrfEstimate
from ..common.errors import InputError
from ..models.inspection.frfs import frf_curves
from ..models.inspection.hits import Hit, hits
from ..models.inspection.sample import Sample, first_specimens
from ..models.modal_survey import modes_of
from .document import Block, Caution, Picture, Section, Table, figure
from .modal_plots import plot_mode_shapes, plot_stabilisation
from .pictures import curve_pictures
from .signal_plots import plot_hits
from .wording import count, listed, of, span

_MOST_CAUTIONS = 3


def dynamics_sections(data: DataSet) -> list[Section]:
    """Records that give no FRF or no modes are still worth a report, which then says why."""
    sections, timed = [], data.entries[0].layout.kind == "time"
    found = hits(Sample(data)) if timed else []
    if found:
        sections.append(_hits(found, len(data)))
    try:
        # The peaks of ready-made FRFs move a little between repeats, and an average would split them.
        estimates, cautions = _estimates(Sample(first_specimens(data), each=32 if timed else 1))
        if timed:
            intro = "Response over force, averaged over a sample of repeats on one specimen of each state."
            pictures = curve_pictures(frf_curves(estimates))
            sections.append(Section("Frequency response", [intro, *cautions, *pictures]))
        return [*sections, _modes(estimates[0])]
    except InputError as error:
        return [*sections, Section("Modes", [f"No modes were fitted: {error}"])]


def _estimates(data: DataSet) -> tuple[list[FrfEstimate], list[Caution]]:
    """Whoever reads the report did not see the warnings that estimating gave."""
    log, heard = logging.getLogger(frf_estimate.__name__), BufferingHandler(10_000)
    heard.setLevel(logging.WARNING)
    log.addHandler(heard)
    try:
        estimates = frf_estimate.estimate_frfs_with_coherence(data)
    finally:
        log.removeHandler(heard)
    return estimates, [Caution(each.getMessage()) for each in heard.buffer[:_MOST_CAUTIONS]]


def _hits(found: Sequence[Hit], records: int) -> Section:
    page, faulty = figure(2.8), [hit for hit in found if not hit.check.ok]
    plot_hits(found, ax=page.subplots())
    blocks: list[Block] = [
        f"Checked for double, weak and clipped hits: {of(len(found), records)} records.",
        Picture(page, "The hammer's force. A good hit is one clean pulse."),
    ]
    if faulty:
        rows = [(hit.tags.source, hit.tags.label, hit.check.reason) for hit in faulty]
        blocks += [
            Caution(f"Faulty hits: {of(len(faulty), len(found))}. They distort the FRFs and the modes."),
            Table(["Record", "State", "Fault"], rows, "lll", most=12),
        ]
    return Section("The hits", blocks)


def _modes(estimate: FrfEstimate) -> Section:
    layout, tags = estimate.record.layout, estimate.record.tags
    modes = modes_of(estimate)
    whose = listed([tags.label, *filter(None, [tags.specimen])])
    page = figure(3.8)
    plot_stabilisation(modes, ax=page.subplots())
    blocks: list[Block] = [
        f"An automatic fit to the first state ({whose}) finds {count(len(modes), 'mode')} from "
        f"{span(modes.lines[[0, -1]], '.5g')} Hz. Check them against the diagram.",
        Picture(
            page, "Stabilisation diagram. A true mode stays put as the fit grows, and so forms a column."
        ),
    ]
    if len(modes):
        each = enumerate(zip(modes.frequency, modes.damping, modes.share, strict=True), 1)
        rows = [(n, f"{hertz:.2f}", f"{ratio:.3%}", f"{share:.0%}") for n, (hertz, ratio, share) in each]
        blocks += [
            "Damping is a percentage of critical. Share is how much of its peak a mode alone explains: one "
            "with a small share is weak at these points, or only trims the fit.",
            Table(["Mode", "Frequency (Hz)", "Damping", "Share"], rows, "rrrr", most=100),
        ]
    if len(modes) and len(layout.channels) > 1:
        page = figure(1.2 + 0.45 * min(max(len(modes), 3), 10))
        plot_mode_shapes(modes, layout.names, most=10, ax=page.subplots())
        blocks.append(Picture(page, "The lowest modes' shapes, each scaled to its largest motion."))
    return Section("Modes", blocks)
