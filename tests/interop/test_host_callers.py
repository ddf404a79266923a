"""Those who run `ibx host` or read the same files: Slurm, NHC, node-problem-detector and node_exporter."""

import http.client
import json
import os
import re
import socket
import subprocess

import pytest

from iblab import IBX, ROOT
from iblab.sysfs_tree import COUNTERS, SysfsTree, write

SHIPPED = ROOT / "packaging/host"
DOWN = {"state": "1: DOWN", "phys_state": "2: Polling"}


@pytest.fixture
def tree(tmp_path):
    return SysfsTree(tmp_path / "sys", 2)


@pytest.fixture
def env(tree, tmp_path):
    """In it, `ibx` reads the tree."""
    write(tmp_path, {"bin/ibx": f'#!/bin/sh\nexec {IBX} "$@" --sysfs {tree.root}',
                     "bin/logger": '#!/bin/sh\necho "$@"'})
    for program in (tmp_path / "bin").iterdir():
        program.chmod(0o755)
    return {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "IBX_STATE": str(tmp_path / "state"),
            "IBX_HOST_SETTINGS": str(tmp_path / "settings")}


def run(env, *command):
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=60)


def test_the_slurm_scripts_drain_with_the_line(make_slurm, tree, env, tmp_path):
    slurm = make_slurm(["n1", "n2", "n3", "n4"])

    def status(script, node, settings=""):
        (tmp_path / "settings").write_text(settings)
        return slurm.run(SHIPPED / script, env=env | {"SLURMD_NODENAME": node}).returncode

    assert status("slurm-prolog", "n1") == status("slurm-health-check", "n1") == 0
    write(tree.port("mlx5_0"), {"hw_counters/rnr_nak_retry_err": 7})
    assert status("slurm-prolog", "n1") == 0
    assert status("slurm-prolog", "n1", "IBX_HOST_OPTIONS=--mistake") == 0
    (tree.port("mlx5_0") / "rate").unlink()
    assert status("slurm-prolog", "n1") == 0 and slurm.drained() == {}
    assert status("slurm-health-check", "n4", "IBX_DRAIN_UNCHECKED=yes") == 1
    assert slurm.drained()["n4"].startswith("IB unknown")

    write(tree.port("mlx5_1"), DOWN)
    slurm.start_job(["n1"])
    slurm.output("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=new memory")
    assert [status("slurm-prolog", "n1"), status("slurm-health-check", "n2"), status("slurm-prolog", "n3")] == [1] * 3
    line = run(env, tmp_path / "bin/ibx", "host", "-q").stdout.strip()
    assert [slurm.drained()[node] for node in ("n1", "n2", "n3")] == [line, line, "new memory"]
    assert "mlx5_1:1 down" in slurm.output("sinfo", "--list-reasons")


def test_the_line_for_nhc_dies_with_the_reason(tree, env):
    """NHC is not packaged. It evaluates what follows the target in bash, as this does."""
    [check] = re.findall(r"^\* \|\| (.*)", (SHIPPED / "nhc.conf").read_text(), re.M)
    command = ["bash", "-c", 'die() { echo "$2"; }; eval $0', check]
    assert run(env, *command).returncode == 0
    write(tree.port("mlx5_1"), DOWN)
    result = run(env, *command)
    assert result.returncode == 1 and result.stdout.startswith("mlx5_1:1 down")


def test_the_rule_for_node_problem_detector_has_its_statuses(tree, env, tmp_path):
    monitor = json.loads((SHIPPED / "node-problem-detector.json").read_text())
    [rule], [condition] = monitor["rules"], monitor["conditions"]
    assert rule["condition"] == condition["type"]
    assert run(env, tmp_path / "bin/ibx", *rule["args"]).returncode == 0
    write(tree.port("mlx5_1"), DOWN)
    result = run(env, tmp_path / "bin/ibx", *rule["args"])
    assert result.returncode == 1 and len(result.stdout) <= monitor["pluginConfig"]["max_output_length"]


def scrape_node_exporter(*options):
    """It is handed a listening socket, as by systemd."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null', "sh", "prometheus-node-exporter",
                   "--web.systemd-socket", "--collector.disable-defaults", *options]
        with subprocess.Popen(command, stdin=listener.fileno(), stderr=subprocess.DEVNULL) as exporter:
            try:
                connection = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
                connection.request("GET", "/metrics")
                page = connection.getresponse().read().decode()
            finally:
                exporter.kill()
    return {series: float(value) for series, value in re.findall(r"^([^#].*) (\S+)$", page, re.M)}


def test_node_exporter_reads_the_same_counters_and_takes_the_metrics(require, tree, env, tmp_path):
    require("prometheus-node-exporter", "promtool")
    theirs = {"link_downed": "link_downed", "link_error_recovery": "link_error_recovery",
              "symbol_error": "symbol_error", "port_rcv_errors": "port_errors_received",
              "local_link_integrity_errors": "local_link_integrity_errors",
              "excessive_buffer_overrun_errors": "excessive_buffer_overrun_errors"}
    for index, device in enumerate(["mlx5_0", "mlx5_1"]):
        write(tree.port(device), {f"counters/{name}": 100 * index + at for at, name in enumerate(COUNTERS)})
    assert run(env, tmp_path / "bin/ibx", "host", "-q", "--metrics", tmp_path / "ibx.prom").returncode == 1
    subprocess.run(["promtool", "check", "metrics"], input=(tmp_path / "ibx.prom").read_bytes(), check=True)
    page = scrape_node_exporter(f"--path.sysfs={tree.root}", "--collector.infiniband", "--collector.textfile",
                                f"--collector.textfile.directory={tmp_path}")
    assert page["node_textfile_scrape_error"] == 0 and page["infiniband_host_status"] == 1
    assert page['infiniband_host_findings{device="mlx5_1",kind="error_counters",port="1",severity="warning"}'] == 1
    for device in ("mlx5_0", "mlx5_1"):
        for file, name in theirs.items():
            labels = f'device="{device}",port="1"'
            assert (page[f'infiniband_host_port_errors_total{{counter="{file}",{labels}}}']
                    == page[f"node_infiniband_{name}_total{{{labels}}}"]), file
