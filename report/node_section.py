"""What a report says about a model on a microcontroller. Estimates are never passed off as measured."""

import math
from collections.abc import Iterator

from ..firmware_export.cost import cost_function
from ..firmware_export.export import Export
from ..firmware_export.plan import takes_samples
from ..firmware_export.targets import TARGETS, Target
from ..firmware_export.verification import Verification
from ..models.model import Model
from .document import Block, Caution, Facts, Headline, Section, Table
from .result_sections import record_name
from .wording import count, kilobytes, of, percent

_TITLE = "What it costs on the node"


def estimated(model: Model, export: Export | None) -> Section:
    """For the export's target, or without one for each microcontroller."""
    targets = [each for each in TARGETS.values() if each.architecture != "native"]
    rows = []
    for target in targets if export is None else [export.target]:
        if math.isfinite((cost := cost_function(target)(model)).size):
            rows.append(
                (target.title, kilobytes(cost.flash), kilobytes(cost.ram), _time(model, target, cost.cycles))
            )
    blocks = [*_what_runs(model, export)]
    if rows:
        blocks += [
            "These figures are estimates. To measure them, and to check that the node gives the same "
            "verdicts, report on an export together with a data set.",
            Table(["Core", "Flash", "RAM", "Time for a record"], rows, "lrrr"),
        ]
    else:
        blocks.append("This model cannot be exported to a microcontroller; `edgeshm export` says why.")
    return Section(_TITLE, blocks)


def verified(verification: Verification) -> Section:
    export, footprint, records = verification.export, verification.footprint, len(verification.node)
    flash, ram, instructions = (footprint.get(key) for key in ("flash_bytes", "ram_bytes", "instructions"))
    agreeing = of(records - len(verification.disagreements), records)
    # Only an emulated core has its instructions counted.
    core = f"an emulated {export.target.title}" if instructions else export.target.title
    headlines = [Headline(agreeing, f"verdicts are the same on {core} as on the PC")]
    if flash and ram:
        headlines += [Headline(kilobytes(flash), "of flash"), Headline(kilobytes(ram), "of RAM")]
    facts = {
        "Same verdict as the PC": f"{agreeing} ({percent(verification.agreement)})",
        "Healthy on the node only": count(len(verification.falsely_healthy), "record"),
        "Self-test": "passed" if verification.self_test else "FAILED",
        "Flash": flash and f"{kilobytes(flash)} ({flash:,} bytes)",
        "RAM": ram and f"{kilobytes(ram)} ({ram:,} bytes), with the stack and the input buffer",
        "Instructions for a record": instructions and f"{instructions:,}",
        "Time for a record": instructions
        and f"about {_time(export.model, export.target, instructions)}, at one instruction a cycle; "
        "a real chip takes somewhat longer",
        "Out of range": verification.clipped + verification.saturated
        and f"{verification.clipped:,} records clipped, {verification.saturated:,} saturated",
    }
    blocks: list[Block] = [
        *_what_runs(export.model, export),
        f"The exported C was compiled, and every record was run through it on {core}."
        + " No physical board was used." * bool(instructions),
        Facts(facts),
    ]
    if failure := verification.failure():
        blocks.append(Caution(f"The export fails verification: {failure}"))
    if differing := list(dict.fromkeys(verification.falsely_healthy + verification.disagreements)):
        pairs = [(verification.node[index], verification.host[index]) for index in differing]
        rows = [
            (record_name(node), node.tags.label, node.verdict.verdict, host.verdict.verdict)
            for node, host in pairs
        ]
        blocks.append("Where the node and the PC differ:")
        blocks.append(Table(["Record", "Actual state", "On the node", "On the PC"], rows, "llll", most=12))
    return Section(_TITLE, blocks, headlines=headlines)


def _what_runs(model: Model, export: Export | None) -> Iterator[Block]:
    if export is not None:
        weights = f", with {export.weight_bits}-bit weights" if export.weight_bits else ""
        yield f"The model is exported as C for {export.target.title}{weights}."
    if not takes_samples(model):
        yield "The node is given ready-made features, so these figures leave out the work of computing them."


def _time(model: Model, target: Target, cycles: float) -> str:
    seconds, inputs = cycles / target.clock_hz, model.inputs
    text = f"{1000 * seconds:,.{0 if seconds > 0.1 else 2}f} ms at {target.clock_hz / 1e6:g} MHz"
    if takes_samples(model):
        text += f" ({seconds * inputs.rate / inputs.length:.1%} of the record's length)"
    return text
