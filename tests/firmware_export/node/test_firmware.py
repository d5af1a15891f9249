"""The firmware's portable C, run on this machine under ASan and UBSan."""

import itertools
from collections import Counter

import numpy as np

from edgeshm.acquisition import frames
from edgeshm.firmware_export.node import messages
from edgeshm.firmware_export.node.image import FIRMWARE, model_flags


def test_the_parser_survives_a_million_inputs_and_finds_exactly_the_sound_frames(native):
    whole, found = map(int, native("fuzz_parser.c", FIRMWARE / "link.c").split())
    assert found == whole > 190_000


def test_c_and_python_read_and_write_the_same_frames(native):
    rng = np.random.default_rng(0)
    sound, line = [], b""
    for counter in range(400):
        frame = frames.Frame(
            int(rng.integers(256)), counter, rng.bytes(rng.integers(messages.MAX_REQUEST + 1))
        )
        sent = frames.encode(*frame)
        if rng.random() < 0.3:
            sent = sent[: rng.integers(len(sent) - 4)]
        else:
            sound.append(frame._replace(counter=len(sound)))
        line += sent
    assert frames.Decoder().feed(native("echo_frames.c", FIRMWARE / "link.c", given=line)) == sound


def test_senseless_requests_are_survived_and_never_judged_healthy(native, export_for):
    export = export_for("host")
    sources = [FIRMWARE / name for name in ("judge.c", "sensing.c", "link.c", "no_sensor.c")]
    sent = native(*model_flags(export), "-DCLOCK_HZ=16000000", *sources, export.source, "fuzz_requests.c")
    answers = [each.payload for each in frames.Decoder().feed(sent) if each.type == messages.TELL_OUTCOME]
    outcomes = list(map(messages.decode_outcome, answers))
    assert min(Counter(outcome for outcome, _ in outcomes)[each] for each in messages.Outcome) > 200
    assert not any(verdict.healthy for _, verdict in outcomes)


def test_a_rate_is_trusted_inside_the_tolerance_and_never_outside(native):
    errors = [-1000, -30, -3, -1.1, -0.9, -0.3, 0, 0.3, 0.9, 1.1, 3, 30]  # in tolerances
    cases = list(itertools.product([1 / 16, 0.25, 0.7, 1, 1.3, 25.6], [0.001, 0.02], errors))
    given = "".join(f"{usual} {limit} {max(error * limit, -1)}\n" for usual, limit, error in cases)
    trusted = map(float, native("time_sensor.c", given=given.encode()).split())
    assert dict(zip(cases, trusted, strict=True)) == {case: abs(case[2]) < 1 for case in cases}
