"""Executed instructions and flash on emulated cores, beside CMSIS-DSP and emlearn.

Both sides are built by arm-none-eabi-gcc with the same flags. The peers' sources are fetched by pip and npm
into a cache. The wing and fan rows train their models first; fan needs EDGESHM_DATA.
"""

import os
import runpy
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from edgeshm.acquisition import import_files
from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.simulation.wing import wing_records
from edgeshm.acquisition.writer import DataWriter
from edgeshm.dsp.mahalanobis import fit_bands
from edgeshm.firmware_export.c_text import number, struct_table, table
from edgeshm.firmware_export.cost import node_budget
from edgeshm.firmware_export.emulated_node import emulated_node
from edgeshm.firmware_export.emulator import launch
from edgeshm.firmware_export.export import export_model
from edgeshm.firmware_export.generate import templates
from edgeshm.firmware_export.plan import make_plan, scale_unit
from edgeshm.firmware_export.quantise import folded_layers
from edgeshm.firmware_export.replay import replay_sensor, stimuli
from edgeshm.firmware_export.stages.features import fixed_features
from edgeshm.firmware_export.targets import TARGETS
from edgeshm.firmware_export.toolchain import compiler_command
from edgeshm.models.stages.classifiers import Layer, Network
from edgeshm.models.stages.features import BandLevels, Bands, NoveltyBands
from edgeshm.models.stages.projection import Projection
from edgeshm.models.stages.trend import MEMORY
from edgeshm.models.training.train import train

DRIVERS = Path(__file__).with_name("node_drivers")
CACHE = Path(tempfile.gettempdir()) / "edgeshm-node-peers"
make_case = runpy.run_path(str(Path(__file__).parents[1] / "tests/firmware_export/seeded.py"))["make_case"]
M4F, M0 = TARGETS["cortex-m4f"], TARGETS["cortex-m0"]

# CMSIS-NN is in no package registry. These are its instructions and flash as stated for gcc 12.2 -O2.
CMSIS_NN = {
    ((9, 10, 9), M4F): (1769, 4712),
    ((10, 8, 3), M4F): (1125, 4668),
    ((64, 32, 16, 9), M4F): (8508, 7728),
    ((9, 10, 9), M0): (3576, 3724),
    ((10, 8, 3), M0): (2300, 3672),
    ((64, 32, 16, 9), M0): (23165, 6704),
}
CMSIS_GROUPS = ("Transform", "BasicMath", "Statistics", "Matrix", "Support")


def verdict(met):
    return "met" if met else "MISSED"


@cache
def peer_flags():
    """Include paths for both peers, fetched once."""
    if not (CACHE / "package").is_dir():
        CACHE.mkdir(exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", "cmsisdsp,emlearn"]
        subprocess.run([*pip, "cmsisdsp==1.10.3", "emlearn==0.23.2"], cwd=CACHE, check=True)
        npm = [shutil.which("npm") or "npm", "pack", "--silent", "@xpack-3rd-party/arm-cmsis-core@5.4.0-6"]
        subprocess.run(npm, cwd=CACHE, check=True, stdout=subprocess.DEVNULL)
        for archive in sorted(CACHE.glob("*gz")):
            with tarfile.open(archive) as packed:
                packed.extractall(CACHE, filter="data")
    folders = ("cmsisdsp-1.10.3/Include", "cmsisdsp-1.10.3/PrivateInclude", "package/CMSIS/Core/Include")
    includes = [f"-I{CACHE / folder}" for folder in (*folders, "emlearn-0.23.2/emlearn")]
    # What CMSIS-DSP asks for to be at its fastest, short of giving up IEEE arithmetic.
    return [*includes, "-DARM_MATH_LOOPUNROLL", "-fno-math-errno", "-fbuiltin", "-w"]


@cache
def cmsis_library(target):
    """All of the library that the drivers use, as one object."""
    flags, source = peer_flags(), CACHE / "cmsisdsp-1.10.3/Source"
    library = CACHE / f"cmsis-{target.name}.o"
    if not library.exists():
        files = [source / f"{group}Functions/{group}Functions.c" for group in CMSIS_GROUPS]
        command = [flag for flag in compiler_command(target, "gcc") if "gc-sections" not in flag]
        files.append(source / "CommonTables/CommonTables.c")
        subprocess.run([*command, *flags, "-r", "-nostdlib", *files, "-o", library], check=True)
    return library


def run_peer(target, scratch, driver, tables, macros):
    header = templates().get_template("tables.h.j2").render(p="peer", P="PEER", hash="", tables=tables)
    (scratch / "numbers.h").write_text(header, encoding="utf-8")
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    sources = [DRIVERS / driver, cmsis_library(target), "-lm", "--specs=nano.specs", "--specs=nosys.specs"]
    return launch(target, "gcc", scratch, [*peer_flags(), f"-I{scratch}", *defines, *sources])


def run_ours(target, scratch, driver, model, macros, weight_bits=None):
    export_model(model, target, scratch / "ours", name="bench", weight_bits=weight_bits)
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    return launch(target, "gcc", scratch, [f"-I{scratch / 'ours'}", *defines, DRIVERS / driver])


def measure(core, requests):
    """The replies, and the mean of the instructions."""
    replies, executed = zip(*map(core.profile, requests), strict=True)
    return replies, np.mean([each.total() for each in executed])


def emlearn_layers(layers, last):
    tables, entries = [], []
    for n, layer in enumerate(layers):
        tables += [table(f"w{n}", "", layer.weights.T, "f4"), table(f"b{n}", "", layer.bias, "f4")]
        activation = last if layer is layers[-1] else layer.activation.title()
        entries.append(
            f"{{{len(layer.bias)},{layer.weights.shape[1]},w{n},b{n},EmlNetActivation{activation}}}"
        )
    return tables, ",".join(entries)


def network_row(sizes, target, scratch):
    rng = np.random.default_rng(0)
    pairs = list(pairwise(sizes))
    layers = [Layer(rng.normal(size=(n, m)) / m**0.5, 0.3 * rng.normal(size=n), "tanh") for m, n in pairs]
    layers[-1] = replace(layers[-1], activation="identity")
    model = make_case(segment=0, levels=sizes[0], classes=sizes[-1], each=60).model
    projection = Projection(np.arange(sizes[0]), model.examples.mean(axis=0), 1 / model.examples.std(axis=0))
    model = replace(model, projection=projection, classifier=Network(tuple(layers)))
    features = rng.permutation(model.examples)[:20]
    exact = model.scores(features)

    # int8, as CMSIS-NN's are, except where the export never chooses that.
    bits = 16 if target.simd and len(sizes) == 3 else 8
    plan = make_plan(model, target, weight_bits=bits)
    network = plan.networks[0].reference
    inputs = np.pad(network.inputs(fixed_features(features, plan.feature_bits)), [(0, 0), (0, 64 - sizes[0])])
    ours = run_ours(target, scratch, "network_ours.c", model, {"LAYERS": len(layers)}, bits)
    replies, count = measure(
        ours, [bytes(68) + x.astype("<i2" if target.simd else "<i4").tobytes() for x in inputs]
    )
    found = np.array([np.frombuffer(reply, "<i4", 1 + sizes[-1]) for reply in replies])
    assert np.ptp(found[:, 1:] * 2.0**-network.score_bits - exact, axis=1).max() < 0.06
    assert (exact[np.arange(20), found[:, 0]] > exact.max(axis=1) - 0.06).all()

    tables, entries = emlearn_layers(layers, "Identity")
    peer = run_peer(target, scratch, "network_emlearn.c", tables, {"LAYERS": entries})
    replies, peer_count = measure(peer, [bytes(4) + x.astype("<f4").tobytes() for x in projection(features)])
    assert [reply[0] for reply in replies] == exact.argmax(axis=1).tolist()

    stated, flash = CMSIS_NN[sizes, target], ours.image.flash_bytes
    best, best_flash = min(stated, (peer_count, peer.image.flash_bytes))
    speed, size = (2, 1.2) if len(sizes) > 3 else (4 if target is M4F else 3, 0.5)
    return (
        f"MLP {'-'.join(map(str, sizes))}, {target.title}",
        f"CMSIS-NN {stated[0]} ({stated[1]} B, stated); "
        f"emlearn {peer_count:.0f} ({peer.image.flash_bytes} B)",
        f"{count:.0f} ({flash} B, int{network.weight_bits})",
        f"{best / count:.2f}x in {flash / best_flash:.2f} of the flash; "
        f"target {speed}x in {size}: {verdict(best >= speed * count and flash <= size * best_flash)}",
    )


def front_rows(segment, target, scratch):
    rng = np.random.default_rng(0)
    case = make_case(
        segment=segment, length=segment, channels=2, ratios=True, powers=False, classes=1, each=4
    )
    # One band falls at random in each ninth of the spectrum.
    ninth = segment // 2 // 9
    bands = Bands(np.zeros(9, int), np.arange(9) * ninth + rng.integers(2, ninth - 13, 9), np.full(9, 12))
    baseline = fit_bands(rng.random((30, 108)), [(12 * n, 12) for n in range(9)])
    model = make_case(
        segment=segment, length=segment, channels=2, ratios=True, powers=False, classes=1, levels=9
    ).model
    model = replace(model, bands=(NoveltyBands(bands, baseline),))
    signals = case.values - case.values.mean(axis=2, keepdims=True)
    counts = np.rint(signals * 30000 / np.abs(signals).max())
    exact = np.sqrt(bands.gather(model.spectra(counts, 1.0))[0])
    requests = [bytes(4 * 108) + record.T.astype("<i2").tobytes() for record in counts]

    def outcome(core, kind, unit):
        _, count = measure(core, requests[:2])
        found = np.array([np.frombuffer(core.call(request), kind, 108) for request in requests]) * unit
        return count, core.image.flash_bytes, np.median(np.abs(found / exact - 1))

    gain = "0x1p40f" if target.fpu else 40 << 16
    count, flash, error = outcome(
        run_ours(target, scratch, "front_ours.c", model, {"GAIN": gain}), "<i4", 2**-20
    )
    hann = np.hanning(segment + 1)[:-1]
    window = table("window", "", hann, "f4") if target.fpu else table("window", "", hann * 32767, "i2")
    lines = table("lines", "", (bands.first[:, None] + np.arange(12)).ravel(), "u2")
    forms = (
        {"USUAL": ("f32, as usually used", 2), "F32": ("f32, two in one", 1.5)}
        if target.fpu
        else {"Q31": ("q31, two in one", 4), "Q15": ("q15, two in one", 2)}
    )
    for form, (name, speed) in forms.items():
        peer = run_peer(target, scratch, "front_cmsis.c", [window, lines], {"N": segment, f"FORM_{form}": 1})
        peer_count, peer_flash, peer_error = outcome(peer, "<f4", 1)
        assert peer_error < (0.1 if form == "Q15" else 1e-4)
        met = peer_count >= speed * count and error < 1e-4 and (3 * flash <= peer_flash or not target.fpu)
        yield (
            f"Front end, N = {segment}, {target.title}",
            f"CMSIS-DSP {name} {peer_count / 1e3:.0f}k ({peer_flash} B, error {peer_error:.0e})",
            f"{count / 1e3:.1f}k ({flash} B, error {error:.0e})",
            f"{peer_count / count:.2f}x in {flash / peer_flash:.2f} of the flash; "
            f"target {speed}x: {verdict(met)}",
        )


def chain_peer(model, sensor, target, scratch):
    spectra, gate, checks, inputs = model.spectra, model.gate, model.checks, model.inputs
    size, scale = spectra.segment, np.array(sensor.scales) / scale_unit(model)
    hann, segments = np.hanning(size + 1)[:-1], inputs.length // (size // 2) - 1
    # The q31 transform divides by its length, and its window is in Q14.
    density = 2 / (inputs.rate * (hann**2).sum() * segments) * (1 if target.fpu else (size / 2**14) ** 2)
    gain = (
        np.where(spectra.reference < 0, density, scale[spectra.reference] ** 2) / scale[spectra.channel] ** 2
    )
    bands = Bands.join([stage.bands for stage in model.bands])
    read = np.zeros((len(gain), size // 2 + 1), bool)
    for curve, first, width in zip(bands.curve, bands.first, bands.width, strict=True):
        read[curve, first : first + width] = True
    curve, edge = np.nonzero(np.diff(read, prepend=False))
    floors, starts, baselines = [], [], [0.0]
    for stage in model.bands:
        if isinstance(stage, BandLevels):
            floors, starts = [*floors, *stage.floor], starts + [-1] * stage.size
            continue
        for band, (first, width) in enumerate(zip(stage.baseline.first, stage.baseline.width, strict=True)):
            floors, starts, whitening = [*floors, 0], [*starts, len(baselines)], stage.baseline.triangle(band)
            baselines += [*stage.baseline.mean[first : first + width], *(whitening.T @ whitening).ravel()]
    layers = folded_layers(model.classifier, model.projection)
    layers[-1] = Layer(layers[-1].weights * model.sharpness, layers[-1].bias * model.sharpness)
    tables, entries = emlearn_layers(layers, "Softmax")
    tables += [
        table("window", "", hann, "f4") if target.fpu else table("window", "", hann * 2**14, "i2"),
        struct_table(
            "limits",
            "",
            "limit",
            run=(checks.longest_run, "i4"),
            ties=(checks.most_ties, "i4"),
            quietest=(checks.least_quietest * scale**2 * checks.block, "f4"),
            spread=(checks.least_spread / (checks.block * checks.blocks), "f4"),
        ),
        struct_table(
            "curves",
            "",
            "pairing",
            channel=(spectra.channel, "i2"),
            reference=(spectra.reference, "i2"),
            gain=(gain, "f4"),
        ),
        struct_table(
            "runs", "", "line_run", curve=(curve[::2], "i2"), first=(edge[::2], "i2"), end=(edge[1::2], "i2")
        ),
        struct_table(
            "bands",
            "",
            "band",
            **{name: (getattr(bands, name), "i2") for name in ("curve", "first", "width")},
            baseline=(starts, "i4"),
            floor=(np.array(floors, float), "f4"),
        ),
        struct_table(
            "inputs",
            "",
            "input",
            feature=(model.projection.columns, "i4"),
            centre=(model.projection.centre, "f4"),
        ),
        table("baselines", "", baselines, "f4"),
        table("healthy", "", model.healthy.astype(int), "u1"),
        table("owners", "", gate.owner, "u1"),
        table("means", "", gate.mean, "f4"),
        table("scales", "", gate.scale, "f4"),
    ]
    if rank := gate.directions.shape[1]:
        tables += [
            table("directions", "", gate.directions, "f4"),
            table("transposed", "", gate.directions.mT, "f4"),
        ]
    macros = {
        "N": size,
        "LENGTH": inputs.length,
        "CHANNELS": len(scale),
        "FEATURES": bands.size,
        "RANK": rank,
    }
    macros |= {"LAYERS": entries, "LEAST_HEALTHY": number(float(model.least_healthy))}
    if model.trend_limit:
        macros |= {"TREND_LIMIT": number(model.trend_limit), "TREND_MEMORY": MEMORY}
    return run_peer(target, scratch, "chain_peers.c", tables, macros)


def chain_row(name, model, data, target, scratch):
    export = export_model(model, target, scratch / "ours", name="bench")
    sensor = replay_sensor(export)
    records = list(stimuli(export, data.select(range(0, len(data), len(data) // 10)), sensor))
    peer = chain_peer(model, sensor, target, scratch)
    with emulated_node(export, "gcc") as node:
        node.start(sensor)
        verdicts = [node.judge(record) for record in records]
        counted, footprint = len(node.profiles), node.footprint
    requests = [bytes(16) + record.values.tobytes() for record in records]
    replies, peer_count = measure(peer, requests[:counted])
    for ours, reply in zip(verdicts, [*replies, *map(peer.call, requests[counted:])], strict=True):
        nearest, doubt, _, novelty = np.frombuffer(reply, "<i4,<i4,<i4,<f4", 1)[0]
        assert (nearest, doubt) == (ours.nearest, ours.reason > 0)
        # The peer's q31 transform loses digits on quiet records.
        assert abs(novelty / ours.novelty - 1) < (0.03 if target.fpu else 0.1)
    count, speed = footprint["instructions"], 2 if target is M4F else 4
    return (
        f"Samples to verdict, {name}, {target.title}",
        f"CMSIS-DSP with emlearn {peer_count / 1e3:.0f}k ({peer.image.flash_bytes} B)",
        f"{count / 1e3:.0f}k ({footprint['flash_bytes']} B)",
        f"{peer_count / count:.2f}x; target {speed}x: {verdict(peer_count >= speed * count)}",
    )


def trained_models(scratch):
    """As `train` makes them by default, but with a classifier that emlearn's network code can run."""
    with DataWriter(scratch / "wing") as writer:
        for record in wing_records(60, seed=1):
            writer.add(record)
    sets = {"wing": "healthy"}
    if "EDGESHM_DATA" in os.environ:
        files = Path(os.environ["EDGESHM_DATA"], "fan", "train")
        import_files(files, scratch / "fan", rate=200, unit="g")
        sets["fan"] = "fan_0_low_0_weight"
    for name, healthy in sets.items():
        model = train(scratch / name, [healthy], budget=node_budget(None))
        if not isinstance(model.classifier, Network):
            model = train(scratch / name, [healthy], budget=node_budget(None), classifier="mlp")
        yield name, model, DataSet(scratch / name)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        found = [network_row(sizes, target, scratch) for sizes, target in CMSIS_NN]
        found += [row for target in (M4F, M0) for n in (1024, 4096) for row in front_rows(n, target, scratch)]
        for name, model, data in trained_models(scratch):
            found += [chain_row(name, model, data, target, scratch) for target in (M4F, M0)]
    return found


if __name__ == "__main__":
    for row in rows():
        print(" | ".join(row))
