"""The benchmark's proofs that do not depend on the machine's speed."""

import runpy
import subprocess
import sys
from pathlib import Path

BENCHMARK = str(Path(__file__).parents[3] / "benchmarks" / "acquisition.py")


def test_kill_9_loses_no_saved_record_and_the_run_resumes():
    script = "import runpy, sys; print(runpy.run_path(sys.argv[1])['kill_row'](6))"
    said = subprocess.run([sys.executable, "-c", script, BENCHMARK], capture_output=True, text=True)
    assert "'met'" in said.stdout, said.stdout + said.stderr


def test_a_thousand_seeded_hits_are_told_apart():
    bad, good, _ = runpy.run_path(BENCHMARK)["hit_rows"]()
    assert (bad[3], good[3]) == ("met", "met"), (bad, good)
