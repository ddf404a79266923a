"""The kernel's window: the lab has it, and ibx stays inside it."""

import re
import signal

import pytest

from iblab import IBX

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


def test_processes_on_one_port_share_one_budget(pod):
    """Each alone would keep 40 SMPs waiting."""
    pod.wire("timed kernel-window 112")
    with pod.counting() as mads:
        results = [each.wait() for each in [pod.start(IBX, "discover") for _ in range(5)]]
    assert [len(hosts_in(result.stdout)) for result in results] == [54 - len(HUNG)] * 5
    assert mads.held_back == 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_process_that_is_killed_or_stopped_does_not_keep_its_share(pod, ending):
    pod.wire("timed")
    first = pod.start(IBX, "discover", "-d")
    first.wait_for_output("route 0,1,4,4,6,1,3 ")
    first.send_signal(ending)
    with pod.counting() as mads:
        pod.ibx("discover").checked()
    first.stop(signal.SIGKILL)
    assert mads.peak >= len(HUNG) / 2


@pytest.mark.parametrize("applet", ["discover", "iblinkinfo"])
def test_the_users_limit_counts_smps_that_are_overdue(pod, applet):
    pod.wire("timed")
    with pod.counting() as mads:
        pod.ibx(applet, "-o", 8, "-r", 0, "-t", 100)
    assert mads.peak <= 8


def test_many_silent_hosts_are_named_from_two_tables_of_the_sa(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:6")
    with lab.silenced(*HUNG), lab.counting() as mads:
        report = lab.ibx("check", "--json", "-t", 300).stdout
    assert all(node in report for node in HUNG)
    assert mads.other <= 4
