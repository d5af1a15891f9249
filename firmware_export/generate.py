"""From a plan to the text of each file."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ..models.model_file import model_hash
from ..models.stages.sensor_checks import LONE_FAULT_SLACK
from ..models.stages.trend import MEMORY
from ..models.verdict import SENSOR_FAULT, UNKNOWN, Reason
from . import c_text
from .fixed_point import log2_fixed, padded
from .plan import Plan, scale_unit
from .stages.classifiers import softmax_gain
from .stages.self_test import known_answers

MODEL_FILE = "model.edgeshm"
_PACKAGING = ("CMakeLists.txt", "library.properties", "library.json", "README.md")


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # A zero byte stands for a space at which a line must not be wrapped.
    environment.filters |= {
        "number": c_text.number,
        "string": c_text.string,
        "comment": c_text.comment,
        "prefixed": lambda value, prefix: f"{prefix}{value}",
        "table_extent": lambda name: f"{{{name},\0sizeof\0{name}}}",
    }
    return environment


def summary(plan: Plan, name: str) -> str:
    model, inputs = plan.model, plan.model.inputs
    classes = f"{len(model.labels)} class{'es' * (len(model.labels) > 1)}"
    if plan.front is None:
        return f"{name}: {len(plan.feature_bits)} features made elsewhere, {classes}."
    channels = f"{len(inputs.channels)} channel{'s' * (len(inputs.channels) > 1)}"
    return f"{name}: {channels} at {inputs.rate:g} S/s, {classes}, a verdict every {inputs.length} samples."


def generate(plan: Plan, name: str) -> dict[str, str]:
    """File name -> text."""
    context = _context(plan, name)
    files = {
        f"{name}.h": "model.h",
        f"{name}.c": "model.c",
        f"{name}_tables.h": "tables.h",
        f"{name}_arithmetic.h": "arithmetic.h",
        **{each: each for each in _PACKAGING},
    }
    return {file: templates().get_template(f"{source}.j2").render(context) for file, source in files.items()}


def _context(plan: Plan, name: str) -> dict[str, Any]:
    model, front, answers = plan.model, plan.front, known_answers(plan)
    context = {
        "p": name,
        "P": name.upper(),
        "plan": plan,
        "model": model,
        "target": plan.target,
        "front": front,
        "correction": plan.correction,
        "summary": summary(plan, name),
        "hash": model_hash(model),
        "model_file": MODEL_FILE,
        "labels": [*model.labels, UNKNOWN, SENSOR_FAULT],
        "reasons": list(Reason),
        "features": len(plan.feature_bits),
        "padded_features": padded(len(plan.feature_bits), 4),
        "trend_memory": MEMORY,
        "softmax_gain": softmax_gain,
        "answers": answers,
        "tables": answers.tables,
    }
    if front is None:
        return context
    inputs, unit = model.inputs, scale_unit(model)
    slack = inputs.rate_tolerance + 2 * float(np.finfo(np.float32).eps)
    return context | {
        "intake": front.intake,
        "checks": front.checks,
        "lone_fault_slack": int(log2_fixed(LONE_FAULT_SLACK)),
        "sums": front.sums,
        "transform": front.sums.transform,
        "channels": len(inputs.channels),
        "rates": (inputs.rate * (1 - slack), inputs.rate * (1 + slack)),
        "scale_field": "counts_per_unit" if unit == 1 else "counts_per_g",
        "log_of_unit": int(log2_fixed(unit)),
    }
