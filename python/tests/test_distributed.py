"""Sweeps and batches on a cluster of real worker processes."""

import os
import signal
import threading
import time

import networkx as nx
import pytest
from distributed import Client, LocalCluster

import squarecert
import squarecert.distributed

GRID = {"arity": 2, "n": [50, 200], "m": "4..32n", "seeds": 3, "fraction": 0.3, "threads": 1}


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def local():
    return squarecert.sweep("xor", **GRID)


def untimed(sweep):
    return [row | {"seconds": None} for row in sweep.rows]


def test_a_sweep_equals_the_single_process_one(client, local, tmp_path):
    files = {"output": tmp_path / "table.csv", "plot": tmp_path / "plot.svg"}
    spread = squarecert.distributed.sweep("xor", client=client, **GRID, **files)
    assert untimed(spread) == untimed(local) and len(local.rows) == 24
    assert spread.exponent == local.exponent and 0.8 < local.exponent < 1.3
    assert files["plot"].read_text() == spread.svg
    resumed = squarecert.sweep("xor", **GRID, **files)
    assert resumed.rows == spread.rows


def test_a_sweep_survives_the_loss_of_a_worker(client, local):
    address, process = next(iter(client.run(os.getpid).items()))
    killed = threading.Event()

    def kill_once_it_has_work():
        # A stopped worker cannot finish, so the sweep is sure to be waiting for it.
        while not client.processing().get(address):
            time.sleep(0.01)
        os.kill(process, signal.SIGKILL)
        killed.set()

    while any(client.processing().values()):
        time.sleep(0.01)
    os.kill(process, signal.SIGSTOP)
    threading.Thread(target=kill_once_it_has_work, daemon=True).start()
    assert untimed(squarecert.distributed.sweep("xor", client=client, **GRID)) == untimed(local)
    assert killed.wait(60)


def test_a_batch_keeps_its_order_and_outlives_a_bad_file(client, tmp_path):
    (tmp_path / "a.cnf").write_text("p cnf 1 2\n1 0\n-1 0\n")
    (tmp_path / "bad.cnf").write_text("p cnf 1 2\n")
    problems = [tmp_path / "a.cnf", tmp_path / "bad.cnf", nx.petersen_graph()]
    formula, bad, graph = squarecert.distributed.bound_many(problems, client=client)
    assert squarecert.check(problems[0], formula.proof).bound == 1 and graph.bound == 12
    assert isinstance(bad, squarecert.InputError) and "bad.cnf:1" in str(bad)


def test_without_a_client_a_local_cluster_starts():
    problem = squarecert.generate("cut", n=10, m=30, planted=0.0)
    assert [result.best for result in squarecert.distributed.bound_many([problem])] == [0]
