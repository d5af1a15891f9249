import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def script(name):
        monkeypatch.setattr(sys, "argv", [name, str(tmp_path)])
        monkeypatch.setattr("logging.basicConfig", lambda **settings: None)
        runpy.run_path(str(EXAMPLES / name))
        return [line.split() for line in capsys.readouterr().out.splitlines()]

    return script


def test_the_shaker_script_sees_the_missing_panel(run):
    lines = run("shaker.py")
    assert [words[0] for words in lines] == ["BR:", "B1:"]
    assert all(int(words[-1][:-1]) > 15 for words in lines)


def test_the_hammer_script_finds_the_third_mode(run):
    lines = run("hammer.py")
    assert len(lines) == 3 and all(abs(float(words[-2]) - 870) <= 1 for words in lines)
    assert float(lines[2][1]) == pytest.approx(0.6**2 / (2 * 0.004), rel=0.01)
