"""What a report says about a test with a measured force: the hits, the FRFs and the modes."""

from ..acquisition.dataset import DataSet
from ..acquisition.frf_estimate import FrfEstimate, estimate_frfs_with_coherence
from ..common.errors import InputError
from ..dsp.modal.fit import fit_modes
from ..models.inspection.frfs import frf_curves
from ..models.inspection.hits import hits
from ..models.inspection.sample import Sample, first_specimens
from .document import Block, Caution, Picture, Section, Table, figure
from .modal_plots import plot_mode_shapes, plot_stabilisation
from .pictures import curve_pictures
from .signal_plots import plot_hits
from .wording import count, listed, of


def dynamics_sections(data: DataSet) -> list[Section]:
    """Records that give no FRF or no modes are still worth a report, which then says why."""
    sections, data = _hits(data), first_specimens(data)
    try:
        if data.entries[0].layout.kind == "time":
            estimates = estimate_frfs_with_coherence(Sample(data))
            intro = (
                "Response over force, averaged over a sample of the repeats on one specimen of each state."
            )
            sections.append(Section("Frequency response", [intro, *curve_pictures(frf_curves(estimates))]))
        else:
            # Peaks move a little between repeats, and an average would show each as several.
            estimates = estimate_frfs_with_coherence(Sample(data, each=1))
        return [*sections, _modes(estimates[0])]
    except InputError as error:
        return [*sections, Section("Modes", [f"No modes were fitted: {error}"])]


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
