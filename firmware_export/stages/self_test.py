"""Known answers for the node's self-test, from the floating-point model."""

from dataclasses import dataclass
from itertools import accumulate, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.stages.classifiers import log_softmax
from ..c_text import Table, struct_table
from ..fixed_point import FEATURE_LIMIT
from ..plan import Plan, scale_unit

Array = NDArray[Any]

KNOWN_FEATURES = 8
_TOLERANCE = 0.03


@dataclass(frozen=True)
class Answers:
    tables: list[Table]  # all of the export's
    hash: int
    scales: list[float]
    condition: float
    regions: tuple[int, int]
    nudge: int
    nearest: int
    confidence: tuple[float, float]
    novelty: tuple[float, float]


def known_answers(plan: Plan) -> Answers:
    model, tables, scales = plan.model, plan.tables, []
    condition = float(np.float32(model.compensation.knots.mean())) if model.compensation else np.nan
    if plan.front:
        bits = plan.front.intake.bits
        scales = 2.0 ** (bits - 2) / np.where(model.inputs.peak > 0, model.inputs.peak, 1)
        values = _noise(model.inputs.length, len(scales), bits).T / scales[:, None]
        tables = [*tables, _known_features(plan, model.features(values[None], np.array([condition]))[0])]
        scales = (scales * scale_unit(model)).tolist()

    # Each region's centre, moved a little toward the next; the one whose class is clearest is kept.
    unit = 2.0**plan.feature_bits
    centres = np.rint(model.gate.mean * unit).astype(np.int64)
    nudge = int(np.clip(0.5 / np.sqrt(((model.gate.scale / unit) ** 2).sum(axis=1).max() + 1e-30), 1, 2**24))
    points = centres + (np.roll(centres, -1, axis=0) - centres >> 3) + nudge
    scores = plan.scorer.scores(points / unit, points) if plan.scorer else np.zeros((len(points), 1))
    probability = np.exp(log_softmax(model.sharpness * scores))
    region = int(probability.max(axis=1).argmax())
    nearest, confidence = int(scores[region].argmax()), float(probability[region].max())
    novelty = float(model.gate.novelty(points[[region]] / unit, np.array([nearest]))[0])
    return Answers(
        tables,
        _fnv(b"".join(table.values.tobytes() for table in tables)),
        scales,
        condition,
        (region, (region + 1) % len(points)),
        nudge,
        nearest,
        (confidence * (1 - _TOLERANCE), confidence * (1 + _TOLERANCE)),
        (max(novelty * (1 - _TOLERANCE) - _TOLERANCE, 0.0), novelty * (1 + _TOLERANCE) + _TOLERANCE),
    )


def _known_features(plan: Plan, features: Array) -> Table:
    chosen = np.linspace(0, len(features) - 1, min(KNOWN_FEATURES, len(features))).astype(int)
    value, unit = features[chosen], 2.0 ** plan.feature_bits[chosen]
    logarithmic, novelty = np.array([(kind != "novelty", kind != "level") for kind in _kinds(plan)])[chosen].T
    margin = np.where(logarithmic, _TOLERANCE, _TOLERANCE * (1 + np.abs(value)) + 2 / unit)
    # Noise can be so far from a healthy band that the node's distance saturates, far outside any gate.
    saturating = novelty & (value > np.where(logarithmic, 20, np.exp(20)))
    low = np.where(saturating, np.where(logarithmic, 10, np.exp(10)), value - margin)
    return struct_table(
        "known_features",
        "Some features of the self-test's noise",
        "known_feature",
        feature=(chosen, "i4"),
        low=((low * unit).clip(-FEATURE_LIMIT, FEATURE_LIMIT), "i4"),
        high=(((value + margin) * unit).clip(-FEATURE_LIMIT, FEATURE_LIMIT), "i4"),
    )


def _kinds(plan: Plan) -> list[str]:
    groups = plan.front.features.groups if plan.front else []
    return [group.kind for group in groups for _ in range(group.count)]


def _noise(frames: int, channels: int, bits: int) -> Array:
    """As the C makes it: half the range of a count."""
    states = accumulate(
        repeat(0, frames * channels), lambda x, _: (x * 1664525 + 1013904223) % 2**32, initial=1
    )
    return (np.fromiter(states, np.uint32)[1:].view(np.int32) >> 33 - bits).reshape(frames, channels)


def _fnv(content: bytes) -> int:
    value = 2166136261
    for byte in content:
        value = (value ^ byte) * 16777619 & 0xFFFFFFFF
    return value
