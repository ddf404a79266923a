"""Debian's slurmctld judges the topology.conf that ibx writes."""

import re
import subprocess

import pytest

NODES = "n[1-4]"
LONG = "Acme 99000-1800 GUID=0x0200aa000000ffff0 rev B "


def topology_text(cables):
    """In ibsim's short form. The second end of each cable is a switch."""
    ports = {}
    for near, far in cables:
        near_port, far_port = len(ports.setdefault(near, [])) + 1, len(ports.setdefault(far, [])) + 1
        ports[near].append(f'[{near_port}] "{far}"[{far_port}]\n')
        ports[far].append(f'[{far_port}] "{near}"[{near_port}]\n')
    switches = {far for _, far in cables}
    return "\n".join(f'{"Switch" if name in switches else "Hca"} {len(lines)} "{name}"\n' + "".join(lines)
                     for name, lines in ports.items())


def tree(hosts, leaves=("leaf1", "leaf2"), spine="spine"):
    return [(host, leaves[place // 2]) for place, host in enumerate(hosts)] + [(leaf, spine) for leaf in leaves] + [
        (spine, leaves[0])]


@pytest.fixture
def judged(ibx, make_slurm, tmp_path):
    """judged(cables, *options) gives the hosts of each switch as slurmctld understood them, and what ibx said."""

    def judge(cables, *options):
        (tmp_path / "fabric.topo").write_text(topology_text(cables))
        written = subprocess.run([ibx, "discover", "--strict", "--from", "fabric.topo", "--format", "slurm", *options,
                                  "topology.conf"], cwd=tmp_path, capture_output=True, text=True, check=True)
        slurm = make_slurm(["n1", "n2", "n3", "n4"], "TopologyPlugin=topology/tree")
        assert not re.search(r"fatal|Invalid hostnames|lack access|no switch can reach", slurm.log), slurm.log
        answer = slurm.output("scontrol", "show", "topology")
        return dict(re.findall(r"SwitchName=(\S+) .*?Nodes=(\S+)", answer)), written.stderr

    return judge


PLAIN = {"leaf1": "n[1-2]", "leaf2": "n[3-4]", "spine": "n[1-4]"}
STORAGE_RAIL = tree([f"n{n} mlx5_2" for n in range(1, 5)]) + [
    (f"n{n} mlx5_0", "store") for n in range(1, 5)] + [("store", "spine")]


def test_hosts_have_their_short_names(judged):
    hosts = ["n1.cluster.example", "n2.cluster.example HCA-1", "Intel Infiniband HCA n3", "n4 qib0"]
    assert judged(tree(hosts))[0] == PLAIN


def test_hosts_are_under_their_compute_leaves(judged):
    switches, said = judged(STORAGE_RAIL)
    assert switches == PLAIN
    assert "left out 1 switch with hosts (store)" in said


def test_an_option_chooses_the_adapter(judged):
    assert judged(STORAGE_RAIL, "--adapter", "mlx5_0")[0] == {"store": NODES}


def test_long_switch_names_keep_what_differs(judged):
    switches, _ = judged(tree(["n1", "n2", "n3", "n4"], (LONG + "L101", LONG + "L102"), LONG + "S201A"))
    assert {name.split("_")[-1]: hosts for name, hosts in switches.items()} == {
        "L101": "n[1-2]", "L102": "n[3-4]", "S201A": NODES}
