import json
import threading
from dataclasses import replace

import pytest

from edgeshm.common.errors import EdgeshmError, InputError
from edgeshm.models.monitoring import Heard, Journal, Monitor, Source
from edgeshm.models.verdict import Verdict

HEALTHY = Verdict("sound", True, "sound", 0.99, 0.4, False)


def source(*verdicts, name="pier"):
    def connect(stop):
        yield from (Heard(verdict, "hash", 1.0) for verdict in verdicts)
        stop.wait()

    return Source(name, connect)


def entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_verdict_expires_even_if_nobody_calls_wait(tmp_path):
    heard = threading.Event()
    on_entry = lambda entry: entry["healthy"] and heard.set()  # noqa: E731
    with Monitor([source(HEALTHY)], tmp_path / "log", silent_after=0.01, on_entry=on_entry) as monitor:
        assert heard.wait(60)
        threading.Event().wait(0.05)
        assert [(state.word, state.records) for state in monitor.states()] == [("silent", 1)]
        monitor.wait(0)
    logged = entries(tmp_path / "log")
    assert [each["reason"] for each in logged] == [
        "no verdict yet",
        "",
        "no verdict for over 0.01 s",
        "the monitor has stopped",
    ]
    assert logged[1]["time"] <= logged[1]["valid_until"] <= logged[2]["time"]


def test_half_a_line_spoils_no_other_and_infinity_stays_json(tmp_path):
    log = tmp_path / "log"
    log.write_text('{"time": "2020')
    with Monitor([source(replace(HEALTHY, novelty=float("inf")))], log, records=1) as monitor:
        while monitor.wait(0.01):
            pass
    torn, *rest = log.read_text().splitlines()
    assert torn == '{"time": "2020'
    assert [json.loads(line).get("novelty", 0) for line in rest] == [0, None, 0]


def test_another_file_is_never_added_to(tmp_path):
    (tmp_path / "model").write_bytes(b"PK\3\4")
    with pytest.raises(InputError, match="not a monitor's log"):
        Journal(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == b"PK\3\4"


def test_a_log_that_cannot_be_written_stops_the_monitor_before_the_verdict_is_shown(tmp_path, monkeypatch):
    def add(journal, entry):
        if entry["healthy"]:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Journal, "add", add)
    with pytest.raises(OSError, match="No space"), Monitor([source(HEALTHY)], tmp_path / "log") as monitor:
        while monitor.wait(0.01):
            pass
    assert monitor.states()[0].records == 0


def test_one_failing_source_does_not_hold_up_another():
    def broken(stop):
        raise EdgeshmError("deck: unplugged")

    with Monitor([Source("deck", broken), source(HEALTHY, HEALTHY)], silent_after=600) as monitor:
        while [(state.explanation, state.records) for state in monitor.states()] != [
            ("unplugged", 0),
            ("", 2),
        ]:
            assert monitor.wait(0.01)
        assert [state.word for state in monitor.states()] == ["silent", "sound"]


def test_two_sources_cannot_share_a_name():
    with pytest.raises(InputError, match="only once"):
        Monitor([source(), source()])
