"""Dask on loopback gives what one process gives."""

import threading
import time

import pytest
from distributed import Client, LocalCluster

from edgeshm.common.errors import EdgeshmError
from edgeshm.models import parts, predict, train
from edgeshm.models.model_file import model_hash


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as running:
        yield running


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "BATCH_BYTES", 2**15)


def test_training_gives_the_same_model(cluster, training_data):
    options = {"segment": 64, "family": "mixed", "classifier": "lda"}
    there = train(training_data, "intact", scheduler=cluster.scheduler_address, **options)
    assert model_hash(there) == model_hash(train(training_data, "intact", **options))


def test_verdicts_are_the_same_though_a_worker_is_killed_midway(cluster, model, fresh_data):
    waiting_at_the_kill = []

    def kill_one():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            states = [task.state for task in list(cluster.scheduler.tasks.values())]
            if 0 < states.count("memory") < len(states):
                waiting_at_the_kill.append(len(states) - states.count("memory"))
                cluster.workers[0].process.process._process.kill()
                return
            time.sleep(0.002)

    with Client(cluster) as client:
        client.wait_for_workers(2)
    killer = threading.Thread(target=kill_one)
    killer.start()
    there = predict(model, fresh_data, scheduler=cluster.scheduler_address)
    killer.join()
    assert waiting_at_the_kill
    assert there == predict(model, fresh_data)


def test_a_scheduler_without_workers_is_refused(model, fresh_data):
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty,
        pytest.raises(EdgeshmError, match="has no workers"),
    ):
        predict(model, fresh_data, scheduler=empty.scheduler_address)
