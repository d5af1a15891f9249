"""The export as an embedded engineer uses it: from C, beside another model, and in a CMake project."""

import json
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from edgeshm.firmware_export.emulated_node import emulated_node
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.targets import TARGETS
from edgeshm.models.model_file import model_hash
from edgeshm.models.stages.sensor_checks import SensorChecks

from .seeded import SANITISED, WARNINGS, make_case

STREAMING = r"""
#include <assert.h>
#include <math.h>
#include <string.h>
#include "rig.h"

static const rig_count record[] = {COUNTS};
static rig_count stream[3 * sizeof record / sizeof *record];
static rig_state state;
static rig_verdict said[8];
static const rig_sensor sensor = {1000, {SCALE, SCALE, SCALE}};

/* Plays frames from..to in blocks, and returns how many verdicts there have been. */
static int play(int count, size_t from, size_t to, size_t block) {
    for (; from < to; from += block) {
        assert(rig_room(&state) >= RIG_MAX_BLOCK);
        assert(rig_push(&state, stream + from * RIG_CHANNELS, to - from < block ? to - from : block));
        while (rig_process(&state, &said[count])) count++;
    }
    return count;
}

int main(void) {
    const size_t n = RIG_RECORD_FRAMES;
    for (int i = 0; i < 3; i++) memcpy((char *)stream + i * sizeof record, record, sizeof record);

    assert(play(0, 0, n, 8) == 1 && said[0].reason == RIG_REASON_RATE); /* never initialised */
    assert(rig_init(&state, &sensor) && play(0, 0, n, 8) == 1 && said[0].healthy);
    const float novelty = said[0].novelty;
    for (size_t block = 1; block <= RIG_MAX_BLOCK; block++) {
        assert(play(0, 0, 3 * n, block) == 3);
        for (int i = 0; i < 3; i++) assert(said[i].healthy && said[i].novelty == novelty);
    }

    for (size_t at = 0; at < n; at++) {
        play(0, 0, at, 7);
        rig_mark_gap(&state);
        assert(play(0, at, 2 * n, 7) == 2 && said[1].healthy);
        assert(said[0].label == RIG_SENSOR_FAULT && said[0].reason == RIG_REASON_GAP && !said[0].alarm);
    }

    /* The record that lost samples is a fault, and the one after it is sound again. */
    const size_t room = rig_room(&state);
    assert(!rig_push(&state, stream, room + 1) && rig_room(&state) == 0);
    int count = 0;
    while (rig_process(&state, &said[count])) count++;
    assert(play(count, room, 3 * n, 5) == 3);
    assert(said[room / n].reason == RIG_REASON_OVERRUN && said[2].healthy);

    assert(rig_set_rate(&state, 1009.9f) && play(0, 0, n, 9) == 1 && said[0].healthy);
    const float rates[] = {1011, 989, 0, -1000, NAN, INFINITY}, scales[] = {0, -SCALE, NAN, INFINITY};
    for (int i = 0; i < 10; i++) {
        rig_sensor wrong = sensor;
        if (i < 6) wrong.rate_hz = rates[i];
        else wrong.counts_per_g[2] = scales[i - 6];
        assert(!rig_init(&state, &wrong) && play(0, 0, n, 9) == 1 && said[0].label == RIG_SENSOR_FAULT);
    }
    return 0;
}
"""


def run_c(folder, text, *arguments):
    (folder / "main.c").write_text(text, encoding="utf-8")
    subprocess.run(
        ["gcc", "-std=c99", *SANITISED, *arguments, "main.c", "-o", "main"], cwd=folder, check=True
    )
    return subprocess.run([folder / "main"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.mark.parametrize(
    ("target", "segment", "length", "max_block", "checks_tail"),
    [("cortex-m0", 64, 200, None, False), ("cortex-m4f", 16, 50, None, True), ("host", 64, 130, 100, True)],
)
def test_any_block_size_gaps_overruns_rates_and_scales(
    tmp_path, target, segment, length, max_block, checks_tail
):
    case = make_case(segment=segment, length=length, classes=1)
    model = replace(case.model, gate=replace(case.model.gate, scale=case.model.gate.scale / 2))
    if checks_tail:
        none, many = np.zeros(3), np.full(3, 9)
        model = replace(
            model, checks=SensorChecks(length // 2, 2, none, none, many, many, none, many, -many, many)
        )
    export_model(model, target, tmp_path / "rig", max_block=max_block)
    counts = ",".join(map(str, np.rint(case.values[0].T.ravel() * 4096 / 9.80665).astype(int)))
    run_c(tmp_path, STREAMING.replace("COUNTS", counts), "-DSCALE=4096", "-Irig", "rig/rig.c")


def test_two_models_link_together_and_labels_stay_text(tmp_path):
    labels = ('*/ 50% "crack"', "Riß ??/ \\", "{{ 1 }}\n#error /*")
    first = make_case(condition=True).model
    inputs, condition = replace(first.inputs, channels=labels), replace(first.compensation, name=labels[0])
    export_model(
        replace(first, labels=labels, inputs=inputs, compensation=condition), "cortex-m0", tmp_path / "left"
    )
    export_model(make_case(ratios=True, seed=1).model, "cortex-m0", tmp_path / "right")
    main = """
        #include <stdio.h>
        #include "left/left.h"
        #include "right/right.h"
        static left_state a;
        static right_state b;
        int main(void) {
            for (int i = 0; i < LEFT_CLASSES + 2; i++) printf("%s|", left_labels[i]);
            printf("%s", left_channel_names[1]);
            return !(left_self_test(&a) && right_self_test(&b));
        }
    """
    printed = run_c(tmp_path, main, "left/left.c", "right/right.c")
    assert printed.split("|") == [*labels, "unknown", "sensor-fault", labels[1]]


@pytest.mark.parametrize("segment", [0, 64])
def test_the_readme_example_builds_in_a_cmake_project(tmp_path, segment):
    model = make_case(segment=segment).model
    folder = export_model(model, "host", tmp_path / "pump").folder
    example = re.search(r"```c\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    start = "start(1000, 4096)" if segment else "start()"
    (tmp_path / "main.cpp").write_text(f"{example}\nint main() {{ return !{start}; }}\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(firmware CXX)\nadd_subdirectory(pump)\n"
        "add_executable(firmware main.cpp)\ntarget_link_libraries(firmware PRIVATE pump)\n"
    )
    for command in (["cmake", "-B", "build"], ["cmake", "--build", "build"], [tmp_path / "build/firmware"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert json.loads((folder / "library.json").read_text())["headers"] == "pump.h"
    assert "includes=pump.h" in (folder / "library.properties").read_text()
    assert model_hash(model) in (folder / "pump.h").read_text()


def test_an_integer_core_needs_no_heap_no_libc_and_no_floating_point(tmp_path):
    model = make_case(ratios=True, novelties=2, condition=True, trend=True).model
    source = export_model(model, "cortex-m0", tmp_path / "m").source
    flags = ["-mcpu=cortex-m0", "-mthumb", "-Os", *WARNINGS]
    subprocess.run(["arm-none-eabi-gcc", *flags, "-c", source, "-o", tmp_path / "m.o"], check=True)
    listed = subprocess.run(
        ["arm-none-eabi-nm", "-g", tmp_path / "m.o"], check=True, capture_output=True, text=True
    )
    foreign = {line.split()[-1] for line in listed.stdout.splitlines() if " m_" not in line}
    # A compiler may call memcpy for a struct, and every toolchain has it.
    assert foreign <= {"__aeabi_lmul", "__aeabi_idiv", "__aeabi_uidiv", "memcpy"}


def test_the_self_test_covers_every_table(tmp_path):
    export = export_model(
        make_case(ratios=True, novelties=2, condition=True).model, "cortex-m0", tmp_path / "m"
    )
    names = re.findall(r"^static const \w+ (\w+)\[", (export.folder / "m_tables.h").read_text(), re.MULTILINE)
    assert len(names) > 20
    for name in ("m_tables.h", "m.c"):
        file = export.folder / name
        text = re.sub(r"^static const (?!char)", "static ", file.read_text(), flags=re.MULTILINE)
        file.write_text(text)
    flips = "".join(f"FLIP({name}) if (m_self_test(&state)) return 1; FLIP({name})\n" for name in names)
    main = f"""
        #include "m/m.c"
        #define FLIP(table) ((uint8_t *)table)[sizeof table - 1] ^= 1;
        static m_state state;
        int main(void) {{ {flips} return !m_self_test(&state); }}
    """
    run_c(tmp_path, main, "-Wno-misleading-indentation")


@pytest.mark.parametrize(("right", "wrong"), [("0.70710678", "0.5"), ("2 * exponent", "3 * exponent")])
def test_the_self_test_notices_wrong_code(tmp_path, right, wrong):
    export = export_model(make_case().model, "host", tmp_path / "m")
    export.source.write_text(export.source.read_text().replace(right, wrong))
    with emulated_node(export, "gcc", target=TARGETS["host"], flags=["-O0"]) as node:
        assert not node.self_test()
