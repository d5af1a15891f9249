import contextlib
import json
import socket
import struct
import subprocess
import sys
import threading
import time

import pytest

from edgeshm.acquisition import frames
from edgeshm.acquisition.mock.fixtures import daq_modules, mock_daq  # noqa: F401
from edgeshm.firmware_export.node import messages, monitor_sources
from edgeshm.firmware_export.node.flashing import flash
from edgeshm.firmware_export.node.monitor_sources import node_source, rig_source
from edgeshm.firmware_export.node.playback import write_playback
from edgeshm.firmware_export.node.qemu import qemu_board
from edgeshm.firmware_export.replay import VERDICT_FORMAT
from edgeshm.models import monitoring
from edgeshm.models.monitoring import Monitor


@pytest.fixture(autouse=True)
def quick_reconnection(monkeypatch):
    monkeypatch.setattr(monitoring, "_RECONNECT_SECONDS", 0.05)


def entries(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def words(monitor):
    return [state.word for state in monitor.states()]


def healthy(number):
    verdict = struct.pack(VERDICT_FORMAT, 1, number, -1, -1, 0, 0, 0, True, False, False)
    return frames.encode(
        messages.TELL_VERDICT, number, b"f" * 16 + struct.pack("<I", number) + verdict + b"ok\0ok\0\0\0"
    )


def status(self_test=True, hook=messages.Hook.RUNNING, model=b"f" * 16):
    payload = struct.pack("<4I2f16sf2IB??B", 0, 1, 0, 0, 200, 200, model, 1, 0, 0, 2, self_test, False, hook)
    return frames.encode(messages.TELL_STATUS, 0, payload)


@pytest.fixture
def scripted():
    """A port whose node, on each connection in turn, sends the next script and is then unplugged."""
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve(scripts):
            with contextlib.suppress(OSError):
                for script in scripts:
                    with server.accept()[0] as connection:
                        connection.recv(16)  # the first poll: the port is open
                        for part in script:
                            connection.sendall(part)
                        connection.recv(16)  # the next: all has been read

        def play(*scripts):
            threading.Thread(target=serve, args=(scripts,), daemon=True).start()
            return f"socket://127.0.0.1:{server.getsockname()[1]}"

        yield play


def test_two_nodes_one_of_which_hangs_resets_and_is_unplugged(export_for, project, tmp_path, until):
    log = tmp_path / "log.jsonl"
    with qemu_board("microbit") as left, qemu_board("netduinoplus2") as right:
        for node, state in ((left, "healthy"), (right, "loose")):
            export = export_for(node.board.target.name)
            hook = write_playback(export, project[state], tmp_path / f"{state}.c")
            flash(export, node.board, gdb=node.gdb, port=node.port, sensor=hook, compiler="gcc")
        sources = [node_source(left.port, name="left"), node_source(right.port, name="right")]
        with Monitor(sources, log, silent_after=1.5) as monitor:
            until(lambda: words(monitor) == ["healthy", "loose"] and monitor.states()[1].alarm, monitor)
            left.pause()
            until(lambda: words(monitor) == ["silent", "loose"], monitor)
            left.resume()
            until(lambda: words(monitor) == ["healthy", "loose"], monitor)
            left.reset()
            until(lambda: "was reset" in log.read_text() and words(monitor)[0] == "healthy", monitor)
            right.unplug()
            until(lambda: words(monitor) == ["healthy", "silent"], monitor)
            assert monitor.states()[1].alarm

    for state in monitor.states():
        own = [each for each in entries(log) if each["source"] == state.source]
        assert sum(each["verdict"] != "silent" for each in own) == state.records
        assert (own[-1]["verdict"], own[-1]["healthy"]) == ("silent", False)


def test_it_reconnects_and_logs_each_sound_verdict_once(scripted, tmp_path, until):
    corrupt = healthy(3).replace(b"ok", b"no", 1)
    port = scripted([healthy(1), healthy(2), healthy(2), corrupt, healthy(4)[:30], healthy(5)], [healthy(6)])
    with Monitor([node_source(port)], tmp_path / "log", records=4) as monitor:
        until(lambda: not monitor.wait(0.02))
    logged = [each.get("novelty") or each["reason"] for each in entries(tmp_path / "log")]
    unplugged = "the port was unplugged or failed. Check its cable."
    assert logged == ["no verdict yet", 1, 2, 5, unplugged, 6, "the monitor has stopped"]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        (status(self_test=False), "failed its self-test"),
        (status(hook=messages.Hook.ABSENT), "has no sensor"),
        (2 * status(hook=messages.Hook.OFF_PACE), "gives no samples"),
        (status(model=b""), "streams raw samples"),
        (frames.encode(messages.TELL_STATUS, 0, b"short"), "another version"),
    ],
    ids=["self-test", "no sensor", "stopped sensor", "streaming", "version"],
)
def test_a_node_in_trouble_is_silent_and_says_why(scripted, until, said, reason):
    heard = []
    with Monitor([node_source(scripted([healthy(0), said]))], on_entry=heard.append) as monitor:
        until(lambda: len(heard) > 2, monitor)
    assert [each["verdict"] for each in heard[1:3]] == ["ok", "silent"]
    assert reason in heard[2]["reason"]


def test_a_port_on_which_nothing_answers_is_opened_afresh(monkeypatch, until):
    monkeypatch.setattr(monitor_sources, "_POLL_SECONDS", 0.05)
    with Monitor([node_source("loop://")]) as monitor:
        until(lambda: "no answer" in monitor.states()[0].explanation, monitor)


def test_killing_it_loses_no_verdict_that_it_has_shown(scripted, tmp_path):
    def endless():
        for number in range(1, 10**6):
            time.sleep(0.001)
            yield healthy(number)

    log = tmp_path / "log.jsonl"
    for _ in range(2):
        before = log.read_text().splitlines() if log.exists() else []
        arguments = ["monitor", "--port", f"node={scripted(endless())}", "-o", log, "--json"]
        program = [sys.executable, "-c", "from edgeshm.cli.main import main; main()", *arguments]
        with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
            shown = [process.stdout.readline() for _ in range(300)]
            process.kill()
            shown = [json.loads(line) for line in [*shown, *process.stdout] if line.endswith("\n")]
        # A kill can cut short the line that was being written, which had not been shown yet.
        lines = log.read_text().splitlines()
        assert lines[: len(before)] == before
        assert [json.loads(line) for line in lines[len(before) :][: len(shown)]] == shown
        assert [each["novelty"] for each in shown[1:]] == list(range(1, len(shown)))


def test_a_rig_that_overflows_and_is_unplugged_is_silent_meanwhile(mock_daq, project, until):  # noqa: F811
    heard = []
    mock_daq.wire(project["cracked.toml"])
    mock_daq.inject("overflow", after=6)
    mock_daq.inject("unplug", after=8)
    with Monitor([rig_source(project.model, project["cracked.toml"])], on_entry=heard.append) as monitor:
        until(lambda: sum(each["verdict"] == "silent" for each in heard) > 2, monitor)
        (state,) = monitor.states()
        assert (state.word, state.alarm) == ("silent", True)
        mock_daq.plug_in()
        until(lambda: monitor.states()[0].records > state.records + 1, monitor)

    reasons = [each["reason"] for each in heard if each["verdict"] == "silent"]
    assert "a record was dropped" in reasons[1]
    judged = [each for each in heard if each["verdict"] != "silent"]
    assert {each["nearest"] for each in judged} == {"cracked"}
    assert judged[state.records]["alarm"]


def test_the_command_runs_a_model_on_a_rig(cli, mock_daq, project, tmp_path):  # noqa: F811
    mock_daq.wire(project["loose.toml"])
    done = cli("monitor", project.model, project["loose.toml"], "--records", 5, "-o", tmp_path / "log")
    assert done.code == 0, done.err
    assert done.out.splitlines()[-1].split()[2:4] == ["ALARM", "5"]
    assert [each.get("nearest") for each in entries(tmp_path / "log")] == [None, *["loose"] * 5, None]


def test_a_rig_that_does_not_suit_the_model_ends_the_command(cli, project, tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text(project["healthy.toml"].read_text().replace('"ni"', '"simulated"').replace("2048", "4096"))
    done = cli("monitor", project.model, rig, "--records", 1)
    assert (done.code, "the model needs 2048 S/s" in done.err) == (1, True)


def test_a_node_that_was_never_heard_fails_the_command(cli, tmp_path):
    done = cli("monitor", "--port", f"pier={tmp_path / 'missing'}", "--seconds", 0.3)
    assert (done.code, "pier gave no verdict" in done.err) == (1, True)
    assert done.out.splitlines()[-1].split()[:2] == ["pier", "silent"]
    assert "give a model and a rig file" in cli("monitor").err
