"""The kernel's window: the lab has it, and ibx stays inside it."""

import re

import pytest

HUNG = [f"node{number:05d}" for number in range(8, 48)]


@pytest.fixture(scope="module")
def pod(make_module_lab):
    """54 hosts, of which 40 neighbours hang."""
    lab = make_module_lab("-p", "mlx5_0:1=fattree:6", "--no-sm", "-w", "timed")
    lab.console(*(f'Error "{node}" 100' for node in HUNG))
    return lab


def hosts_in(topology):
    return set(re.findall(r'^Ca\t.*# "(node\d+)', topology, re.M))


def test_hung_neighbours_cost_no_healthy_host_and_a_late_one_is_found(pod):
    pod.wire("timed")
    guid = re.findall(r'^Ca\t\d+ "H-(\w+)"\s+# "node00048', pod.output("ibnetdiscover", "-o", 64, "-t", 100), re.M)[0]
    pod.wire(f"timed kernel-window 96 late {guid} 700000")
    with pod.counting() as mads:
        result = pod.ibx("discover")
    assert hosts_in(result.stdout) == {f"node{number:05d}" for number in range(54)} - set(HUNG)
    assert result.stderr.count("no answer") == len(HUNG)
    assert mads.held_back == 0


def test_the_lab_holds_back_what_overruns_the_window_and_sends_it_later(pod):
    pod.wire("timed kernel-window 16")
    with pod.counting() as mads:
        topology = pod.output("ibnetdiscover", "-o", 64, "-t", 100)
    assert mads.held_back > 0
    assert len(hosts_in(topology)) == 54 - len(HUNG)
