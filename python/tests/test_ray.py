"""The BOP example on a Ray cluster of two nodes, on the loopback interface."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

OPTIONS = ["--scenes", "8", "--images", "6", "--size", "160", "120"]
LOOPBACK = "127.0.0.1"


@pytest.fixture
def cluster(environment, tmp_path, monkeypatch):
    variables = {
        "HOME": str(tmp_path),
        "PYTHONPATH": environment["PYTHONPATH"],
        "RAY_USAGE_STATS_ENABLED": "0",
        # At Ray's default priority, the workers hardly run on a busy machine.
        "RAY_worker_niceness": "0",
        # Otherwise Ray replaces the loopback address with the machine's own.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage reports off, Ray starts a process that queries the cloud providers' metadata
    # addresses and sends one report. The tests must reach no other host, so that process is not started.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *args, **kwargs: None)
    node = {"num_cpus": 1, "node_ip_address": LOOPBACK}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False, "no_monitor": True})
    try:
        cluster.add_node(**node)
        assert cluster.address.startswith(LOOPBACK)
        yield cluster
    finally:
        cluster.shutdown()


def busy_workers(cluster):
    """For each node that is rendering a scene, the process id of its worker. Ray puts the task in the process's title."""
    workers = []
    for node in cluster.list_all_nodes():
        raylet = node.all_processes["raylet"][0].process.pid
        for children in Path(f"/proc/{raylet}/task").glob("*/children"):
            try:
                titles = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children.read_text().split()}
            except OSError:
                continue
            workers += [int(pid) for pid, title in titles.items() if title.startswith(b"ray::render_scene")]
    return workers


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_a_cluster_writes_the_same_bytes_also_when_a_worker_is_killed(cluster, python, root, tmp_path):
    python(root / "examples/python/bop_dataset.py", "alone", *OPTIONS)
    expected = files_in(tmp_path / "alone")
    assert len(expected) == 5 + 8 * (3 + 6 * 14)

    for folder in ("undisturbed", "disturbed"):
        script = root / "examples/python/bop_on_ray.py"
        command = [sys.executable, script, tmp_path / folder, *OPTIONS, "--address", cluster.address]
        driver = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        try:
            if folder == "disturbed":
                while len(workers := busy_workers(cluster)) < 2:
                    assert driver.poll() is None, "the two nodes were never busy together"
                    time.sleep(0.01)
                os.kill(workers[-1], signal.SIGKILL)
            messages = driver.communicate(timeout=300)[1]
        finally:
            driver.kill()
        assert driver.returncode == 0, messages
        assert files_in(tmp_path / folder) == expected
