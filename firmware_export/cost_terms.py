"""What a plan's code size, cycles and stack depend on. Each is a sum of these terms, weighted for the core.

A term's name starts with its stage, so that each stage's weights can be fitted to its own functions.
"""

from collections import Counter

import numpy as np

from ..models.stages.classifiers import Mixture
from .fixed_point import padded
from .plan import FrontEnd, Plan
from .stages.classifiers import Floating, Routed
from .stages.network import Dense
from .stages.spectra import CROSS, POWER, REFERENCE

Terms = dict[str, float]


def code_terms(plan: Plan) -> Terms:
    regions = plan.regions
    terms: Counter[str] = Counter()
    terms.update(
        {
            "rest.always": 1,
            "rest.classifier": plan.scorer is not None,
            "rest.trend": bool(plan.model.trend_limit),
            "rest.condition": plan.correction is not None,
            "features.always": 1,
            "gate.always": 1,
            "gate.directions": regions.rank > 0,
            "gate.rows": regions.rows * (regions.rank > 0),
            "classifier.networks": bool(plan.networks),
            "classifier.floating": bool(plan.floating),
            "library.floating": bool(plan.floating),
            "library.samples": plan.front is not None,
        }
    )
    for scorer in plan.scorers:
        if isinstance(scorer, Routed):
            terms.update({"classifier.routes": len(scorer.groups), "classifier.routed": scorer.classes})
        elif isinstance(scorer, Floating):
            terms[f"classifier.{scorer.template}"] += 1
        else:
            for layer in scorer.layers:
                shape, bits = layer.shape, scorer.reference.weight_bits
                terms[f"classifier.products{bits}"] += shape.rows * shape.chunk
                terms[f"classifier.{layer.activation}_rows"] += shape.rows
                terms.update({"classifier.layers": 1, "classifier.inputs": shape.chunk})
    if front := plan.front:
        sums, transform, count = front.sums, front.sums.transform, front.features.count
        ratios, levels, novelties = (
            sums.cross_cells > 0,
            count("level") > 0,
            count("novelty", "log_novelty") > 0,
        )
        terms.update(
            {
                "rest.samples": 1,
                "rest.ratios": ratios,
                "rest.novelties": novelties,
                f"transform.first{transform.first}": 1,
                "transform.passes": len(transform.passes),
                "transform.far": transform.segment * len(plan.model.inputs.channels) > 2048,
                "sums.always": 1,
                "sums.ratios": ratios,
                "sums.powers": sums.has_power_curves,
                "sums.ends": sums.reads_ends,
                "features.levels": levels,
                "features.novelties": novelties,
                "features.ratios": ratios * (levels + novelties),
                "features.stretch": sums.stretched * (levels + novelties),
            }
        )
    return dict(terms)


def work_terms(plan: Plan) -> Terms:
    """For one record, at its worst: the class with the most regions is the nearest."""
    model, regions, features = plan.model, plan.regions, len(plan.feature_bits)
    owned = np.bincount(model.gate.owner, minlength=len(model.labels))
    tried = int(owned[model.healthy].sum() + owned[~model.healthy].max(initial=0))
    terms: Counter[str] = Counter()
    terms.update(
        {
            "rest.always": 1,
            "rest.features": features,
            "rest.converted": features * (plan.front is None),
            "rest.corrected": features * (plan.correction is not None),
            "rest.averaged": features * bool(model.trend_limit),
            "rest.classes": len(model.labels),
            "features.classes": len(model.labels),
            "gate.features": tried * features,
            "gate.directions": tried * regions.rank,
            "gate.products": tried * regions.rank * features,
            "gate.turns": tried * regions.rank * features // regions.rows,
        }
    )
    for scorer in plan.scorers:
        if isinstance(scorer, Dense):
            terms["classifier.columns"] += scorer.layers[0].shape.inputs
            for shape in (layer.shape for layer in scorer.layers):
                terms["classifier.products"] += shape.padded_inputs * shape.padded_outputs
                terms["classifier.outputs"] += shape.padded_outputs
        elif isinstance(scorer, Floating):
            stage, projection = scorer.stage, scorer.projection
            columns = projection.columns.size * (1 if projection.components is None else scorer.inputs)
            if isinstance(stage, Mixture):
                counts = {"products": stage.whitening.size, "differences": stage.mean.size, "pairs": 0}
            else:
                differences = stage.vectors.size * (stage.kernel in ("rbf", "exponential"))
                products = stage.vectors.size + stage.weights.size
                counts = {"products": products, "differences": differences, "pairs": len(stage.bias)}
            counts["products"] += columns
            counts["decays"] = len(stage.owner) * bool(counts["differences"])
            for part in ("classifier", "library", "rest"):
                terms.update({f"{part}.float_{name}": count for name, count in counts.items()})
    if plan.front:
        terms.update(_front_work(plan, plan.front))
    return dict(terms)


def _front_work(plan: Plan, front: FrontEnd) -> dict[str, int]:
    sums, transform, model = front.sums, front.sums.transform, plan.model
    segments, channels = front.intake.segments, len(model.inputs.channels)
    order = [sweep.channel for sweep in sums.sweeps]
    transforms = segments * (1 + int(np.count_nonzero(np.diff(order))))
    butterflies = sum(
        (1 + each.stop - each.start) * transform.segment // each.length for each in transform.passes
    )
    lines = {
        kind: sum(int(s.read.sum()) for s in sums.sweeps if s.kind == kind)
        for kind in (POWER, REFERENCE, CROSS)
    }
    tables = {table.name: table.values for table in (*sums.tables, *front.features.tables)}
    bands = [tables[name] for name in ("level_bands", "novelty_bands") if name in tables]
    cells = sum(int(each["cells"].sum()) for each in bands) * (1 + sums.stretched)
    ratio_cells = (
        sum(int(each["cells"][each["base"] < 2**16 - 1].sum()) for each in bands) if sums.cross_cells else 0
    )
    widths = tables["novelty_bands"]["cells"].astype(int) if "novelty_bands" in tables else np.zeros(1, int)
    return {
        "rest.counts": channels * model.inputs.length,
        "rest.blocks": channels * front.checks.blocks,
        "library.blocks": channels * front.checks.blocks,
        "rest.cells": sums.power_cells + 2 * sums.cross_cells,
        f"transform.first{transform.first}": transforms * transform.segment,
        "transform.butterflies": transforms * butterflies,
        "transform.passes": transforms * (1 + len(transform.passes)),
        "sums.runs": segments * len(tables["runs"]),
        "sums.power_lines": segments * (lines[POWER] + lines[REFERENCE]),
        "sums.power_cells": segments * sums.power_cells,
        "sums.cross_lines": segments * lines[CROSS],
        "features.bands": len(plan.feature_bits),
        "features.cells": cells,
        "features.stretched": cells * sums.stretched,
        "features.ratios": ratio_cells * (1 + sums.stretched),
        "features.magnitudes": int(widths.sum()),
        "features.whitening": int((widths**2).sum()),
    }


def stack_arrays(plan: Plan) -> int:
    """Bytes of the local arrays that are on the stack together, at most."""
    width = 2 if plan.target.simd else 4

    def depth(scorer: Dense | Floating | Routed | None) -> int:
        if isinstance(scorer, Dense):
            return sum(padded(width * room, 4) for room in scorer.rooms)
        if isinstance(scorer, Floating):
            pairs = scorer.inputs if isinstance(scorer.stage, Mixture) else len(scorer.stage.bias)
            return 4 * (scorer.inputs + scorer.classes + pairs) + 48
        if scorer is None:
            return 0
        parts = [scorer.router, *filter(None, scorer.specialists)]
        return sum(4 * part.score_room for part in parts) + max(map(depth, parts)) + 48

    return max(4 * plan.regions.rank, depth(plan.scorer) + (4 * plan.scorer.score_room if plan.scorer else 0))


def state_bytes(plan: Plan) -> int:
    """The size of the state struct, rounded up where it may be padded."""
    features = len(plan.feature_bits)
    size = 24 + 2 * padded(features, 4) * bool(plan.model.trend_limit)
    work = 4 * features + 8 * plan.vector_room
    if front := plan.front:
        sums, intake, fpu = front.sums, front.intake, plan.target.fpu
        size += 52 + intake.slots + 4 * len(sums.curves)
        size += len(plan.model.inputs.channels) * (68 + intake.slots * intake.hop * intake.count_bytes)
        size += (5 - fpu) * sums.power_cells + (9 - fpu) * sums.cross_cells
        work = max(work, 8 * (intake.hop + 3) + (8 if fpu else 4) * sums.held)
    return size + work


def data_bytes(plan: Plan) -> int:
    """Of tables and labels in flash, with the self-test's list of them."""
    tables = sum(padded(table.values.nbytes, 4) + 8 for table in plan.tables)
    labels = sum(padded(len(label.encode(errors="replace")) + 5, 4) for label in plan.model.labels)
    return tables + labels + (4 * len(plan.model.inputs.channels) if plan.front else 0)
