from dataclasses import replace

import numpy as np

from edgeshm.acquisition.record import Channel, Layout, Record, Tags
from edgeshm.acquisition.simulation.structure import Structure

RATE = 2048.0
POINTS = ["root", "middle", "tip"]
BEAM = Structure.from_modes([62, 300], [0.03, 0.01], [[0.1, -0.35], [0.33, -0.25], [0.6, 0.6]], POINTS)


def hit(point, seed, double=False):
    rng, force = np.random.default_rng(seed), np.zeros(2048)
    force[50:55] = 40 * np.sin(np.pi * np.arange(1, 6) / 6)
    force[90:95] = 0.5 * double * force[50:55]
    respond = BEAM.responder(RATE, point, ["tip"])
    values = np.vstack([np.roll(force, respond.latency), respond(force)])
    channels = Channel("hammer", "N", "force", point), Channel("sensor", "m/s^2", point="tip")
    layout = Layout("time", channels, RATE, excitation="hammer")
    return Record(
        values + 1e-3 * rng.standard_normal(values.shape), layout, Tags("new", source=f"hit {seed}")
    )


def test_time_records(report, fresh_data):
    page = report(fresh_data.path, note="Simulated data", title="Spring survey")
    assert "Spring survey Simulated data" in page.summary and "60 records 3 states 2 channels" in page.summary
    assert "60 records of 0.512 s: 512 samples at 1000 a second" in page.text
    assert {"intact", "cracked", "loose", "tip/base", "Coherence", "(dB re 1 g/√Hz)"} <= set(page.drawn)
    assert str(fresh_data.path.parent) not in page.source


def test_a_roving_hammer_gives_its_hits_and_only_true_modes(report, store):
    hits = [
        hit(point, 3 * place + n, double=place == n == 1)
        for place, point in enumerate(POINTS)
        for n in range(3)
    ]
    page = report(store(hits))
    assert "hammer force N root, middle, tip" in page.text
    assert "Faulty hits: 1 of 9" in page.summary and "hit 4 new double hit" in page.text
    assert "finds 2 modes" in page.text and "1 62.00 3.0" in page.text and "2 300.00 " in page.text
    assert {"faulty hit", "Coherence", "stable pole", "Measured point"} <= set(page.drawn)


def test_frfs_without_phase_say_why_there_are_no_modes(report, store):
    hertz = np.arange(1.0, 500)
    layout = Layout("frf", (Channel("tip", "m/N"),), frequency=tuple(hertz))
    page = report(store([Record(np.abs(BEAM.frf(hertz, "root", ["tip"])) + 0j, layout)]))
    assert "No modes were fitted" in page.text and "no phase" in page.text
    assert {"(no label)", "(dB re 1 m/N)"} <= set(page.drawn)


def test_a_table_of_features(report, store):
    layout, rng = Layout("features", (Channel("f1", "Hz"), Channel("fixed"))), np.random.default_rng(0)
    rows = [Record(np.array([[rng.normal(n % 2)], [1.0]]), layout, Tags("ab"[n % 2])) for n in range(30)]
    page = report(store([*rows, replace(rows[0], values=np.full((2, 1), np.nan))]))
    assert "31 rows of features: f1, fixed" in page.text
    assert {"f1 (Hz)", "Component 1 (100% of variance)"} <= set(page.drawn)


def test_dead_channels_gaps_many_states_and_an_odd_one_out(report, store):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((25, 2, 40)) * [[1], [0]]
    values[0, 0, 3] = np.nan
    records = [Record.from_samples(each, 100, label=f"state {n}") for n, each in enumerate(values)]
    page = report(store([*records, Record.from_samples(values[1], 50)]))
    assert "25 of 26 records" in page.text and "first 20 states" in page.text
    assert "state 19" in page.drawn and "state 20" not in page.drawn
