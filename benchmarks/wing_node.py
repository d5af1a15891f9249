"""The simulated wing on emulated cores, scored on the same fresh records as in wing.py."""

import tempfile
from pathlib import Path

from real_data import in_words, node_row, on_node
from wing import SEASONS, fit, simulated, under_alarm

from edgeshm.firmware_export import node_budget


def rows() -> list[tuple[str, str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        model = fit(simulated(work / "train", 100, 0), budget=node_budget("cortex-m0", ram=13 * 1024))
        fresh, goal = simulated(work / "fresh", 1000, 1001), "within a point of the unconstrained model"
        small = node_row("wing, `--ram 13k` at 16 MHz", work, model, fresh, "cortex-m0", goal)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        model = fit(simulated(work / "train", 100, 2, temperature=SEASONS))
        fresh = simulated(work / "fresh", 1000, 1002, temperature=SEASONS)
        run = on_node(work, model, fresh, "cortex-m4f")
    job, result = (
        "wing, -10 to 40 °C, emulated cortex-m4f",
        f"{run.agreement:.1%} agreement; {under_alarm(run.node)}",
    )
    return [small, (job, "within two points; 2% under alarm", in_words(model, run.node), result)]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
