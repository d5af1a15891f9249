"""The cost model against built images, over seeded models of every shape.

With --fit it builds other models instead, and writes the model's weights. Do that after changing a template.
"""

import bisect
import re
import runpy
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from edgeshm.acquisition.dataset import DataSet
from edgeshm.firmware_export import cost, cost_terms
from edgeshm.firmware_export.emulated_node import emulated_node
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.plan import make_plan
from edgeshm.firmware_export.replay import replay_sensor, stimuli
from edgeshm.firmware_export.targets import TARGETS

seeded = runpy.run_path(str(Path(__file__).parents[1] / "tests/firmware_export/seeded.py"))
COMPILERS = {"cortex-m0": ("zig", "gcc"), "cortex-m4f": ("zig", "gcc"), "rv32imc": ("zig",)}
CHECKED, FITTED = range(50, 100), [*range(50), *range(1000, 1070)]
STAGES = {
    "transform": "first_pass|join_to",
    "sums": "sum_|add_segment",
    "features": "band_|curve_at|log_of|log_add|fixed_from_log",
    "classifier": r"classifier|network_inputs|project\b|decay|fixed_scores",
    "gate": "residual_from|project_on|take_off|shorten|measure",
    "library": "_|compiler_rt",
}
# Beyond the worst seen: bytes of stack, and bytes of code for each of the square root of its size.
STACK_MARGIN, CODE_MARGIN = 48, 3


def stage_of(symbol):
    return next((stage for stage, pattern in STAGES.items() if re.match(pattern, symbol)), "rest")


def measure(seed):
    """For each target: the plan, and what each compiler's image measures."""
    case = seeded["make_case"](seeded["random_shape"](seed), seed)
    with tempfile.TemporaryDirectory() as folder:
        data = DataSet(case.write(Path(folder, "data")))
        for target, compilers in COMPILERS.items():
            export = export_model(case.model, target, Path(folder, "c"), name="model")
            sensor = replay_sensor(export)
            # The last record is of a class that is not healthy, which takes the most work.
            record = next(stimuli(export, data.select([-1]), sensor))
            images = [_image(export, compiler, sensor, record) for compiler in compilers]
            yield target, make_plan(case.model, TARGETS[target]), images


def _image(export, compiler, sensor, record):
    with emulated_node(export, compiler) as node:
        assert node.self_test()
        node.start(sensor)
        node.judge(record)
        image = node.machine.image
        functions = sorted(
            {(start & ~1, size): name for name, (start, size) in image.functions.items()}.items()
        )
        code, work = Counter(), Counter()
        for (_, size), name in functions:
            code[stage_of(name)] += size
        for address, count in node.profiles[0].items():
            work[stage_of(functions[bisect.bisect(functions, ((address, 2**32),)) - 1][1])] += count
        return node.footprint | {"code": code, "work": work, "static": image.static_bytes}


def _fit_stages(terms, measured, relative):
    """Weights, none negative, for each stage's terms against the larger compiler's figure for that stage."""
    weights = {}
    for stage in (*STAGES, "rest"):
        names = sorted({name for each in terms for name in each if name.startswith(f"{stage}.")})
        design = np.array([[each.get(name, 0) for name in names] for each in terms], float)
        found = np.array([each[stage] for each in measured], float)
        scale = np.array([each.total() if relative else 1 for each in measured])
        weights |= dict(
            zip(names, nnls(design / scale[:, None], found / scale)[0].round(2).tolist(), strict=True)
        )
    estimates = np.array([sum(weights[name] * count for name, count in each.items()) for each in terms])
    return weights, estimates


def fit(samples):
    lines = ["# Written by benchmarks/node_cost.py --fit. Code and stack are in bytes, work in instructions."]
    for target in COMPILERS:
        plans, images = zip(*[(plan, built) for name, plan, built in samples if name == target], strict=True)
        largest = [max(built, key=lambda image: image["flash_bytes"]) for built in images]
        slowest = [max(built, key=lambda image: image["instructions"]) for built in images]
        beyond_data = np.array([image["flash_bytes"] for image in largest]) - [
            *map(cost_terms.data_bytes, plans)
        ]
        sizes = [Counter(image["code"]) for image in largest]
        for size, whole in zip(sizes, beyond_data, strict=True):
            size["rest"] += whole - size.total()
        code, code_estimates = _fit_stages([*map(cost_terms.code_terms, plans)], sizes, False)
        work, work_estimates = _fit_stages(
            [*map(cost_terms.work_terms, plans)], [i["work"] for i in slowest], True
        )
        work_margin = 1.1 * max([image["instructions"] for image in slowest] / work_estimates)
        code_margin = CODE_MARGIN + max((beyond_data - code_estimates) / np.sqrt(code_estimates))
        lines += ["", f"[{target}]", f"code_margin = {code_margin:.1f}"]
        lines += [f"work_margin = {work_margin:.2f}"]
        for kind in ("samples", "features"):
            chosen = [
                (p, b)
                for p, b in zip(plans, images, strict=True)
                if (p.front is None) == (kind == "features")
            ]
            stack = np.array(
                [max(i["ram_bytes"] for i in built) - cost_terms.state_bytes(p) for p, built in chosen]
            )
            arrays = np.array([cost_terms.stack_arrays(plan) for plan, _ in chosen])
            # The deepest call is either in the transform or, with its arrays, in the classifier.
            pairs = [(floor, (stack - arrays)[stack > floor].max(initial=0)) for floor in (0, *stack)]
            best = min(pairs, key=lambda pair: np.maximum(pair[0], pair[1] + arrays).sum())
            lines += [f"stack.{kind} = {[int(part) + STACK_MARGIN for part in best]}"]
        for name, weights in (("code", code), ("work", work)):
            lines += [
                "",
                f"[{target}.{name}]",
                *(f'"{term}" = {weight}' for term, weight in weights.items() if weight),
            ]
    cost.WEIGHTS_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def check(samples):
    table = []
    for target in COMPILERS:
        ratios, seconds = [], []
        for plan, images in [(plan, built) for name, plan, built in samples if name == target]:
            started = time.process_time()
            estimate = cost.cost_function(target)(plan.model)
            seconds.append(time.process_time() - started)
            built = [
                max(image[key] for image in images) for key in ("flash_bytes", "ram_bytes", "instructions")
            ]
            ratios.append(np.divide([estimate.flash, estimate.ram, estimate.cycles / plan.target.cpi], built))
        for name, column in zip(("flash", "RAM", "instructions"), np.transpose(ratios), strict=True):
            table.append(
                (
                    f"Estimated over built {name}, {target}, {len(column)} models",
                    "never below 1",
                    f"{column.min():.3f} to {column.max():.3f}, median {np.median(column):.3f}",
                    "met" if column.min() >= 1 else "MISSED",
                )
            )
        table.append((f"One estimate, {target}", "a few ms", f"median {1e3 * np.median(seconds):.1f} ms", ""))
    return table


def rows():
    return check([sample for seed in CHECKED for sample in measure(seed)])


if __name__ == "__main__":
    if "--fit" in sys.argv:
        fit([sample for seed in FITTED for sample in measure(seed)])
    else:
        for row in rows():
            print(" | ".join(row))
