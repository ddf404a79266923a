"""ibx beside the stock tools on the kernel's own MAD layer, with its timeouts, RMPP and permissions."""

import functools
import re

import pytest

from iblab import IBX, wait_until

NODES, LINKS = 208, 384
# Not OpenSM's port, so that the SA's answers cross the cable.
PORT = ("-C", "mlx5_1", "-P", 1)
# Emulation on a busy host is slower than any fabric.
PATIENT = ("-t", 20000)
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def steady(text):
    return re.sub(r"# Topology file: generated on .*", "", text).splitlines()


@pytest.fixture(scope="module")
def stock(machine):
    """What a stock tool prints while no packet is lost."""
    return functools.cache(lambda tool, *arguments: steady(machine.output(tool, *PORT, *PATIENT, *arguments)))


def ours(machine, applet, *arguments):
    return steady(machine.output(IBX, applet, *PORT, *arguments))


def test_lists_the_ports_that_the_kernel_has(machine):
    listing = machine.output(IBX, "ports")
    assert re.findall(r"^(mlx5_\d):1 .*\bActive\b", listing, re.M | re.I) == ["mlx5_0", "mlx5_1", "mlx5_2"], listing


def test_discovers_what_the_stock_tool_does(machine, stock):
    found = ours(machine, "discover")
    assert found == stock("ibnetdiscover")
    assert sum(line.startswith(("Switch", "Ca")) for line in found) == NODES


@pytest.mark.parametrize("table, at_least", [("NR", NODES), ("LR", 2 * LINKS), ("PIR", 2 * LINKS), ("LFTR", 80)])
def test_a_table_of_many_segments_is_the_stock_tools(machine, stock, table, at_least):
    records = ours(machine, "saquery", *PATIENT, table)
    assert records == stock("saquery", table)
    assert sum(line.endswith("Record dump:") for line in records) >= at_least


def test_check_finds_the_fabric_healthy_and_then_names_a_silent_host(machine):
    healthy = machine.ibx("check", "--via", "mlx5_1")
    assert healthy.status == 0 and f"{NODES} nodes, {LINKS} links" in healthy.stdout, healthy
    with machine.silenced("node00007"):
        sick = machine.ibx("check", "--via", "mlx5_1")
    assert sick.status != 0 and re.findall(r'^error: ("\S+" port \d+)', sick.stdout, re.M) == ['"leaf0-1" port 4'], sick


def test_discovery_is_whole_when_packets_are_lost(machine, stock):
    expected = stock("ibnetdiscover")
    with machine.losing(0.01) as lost:
        found = ours(machine, "discover")
    assert found == expected and lost.packets > 0


def test_a_table_is_whole_when_segments_are_lost(machine, stock):
    expected = stock("saquery", "NR")

    def packets_lost():
        with machine.losing(0.005) as lost:
            assert ours(machine, "saquery", *PATIENT, "NR") == expected
        return lost.packets

    # The table has about 120 segments, and the kernel waits 2 s after each loss, so the share must be small.
    wait_until(packets_lost, "a packet to be lost")


def test_a_user_needs_only_access_to_the_device(machine, stock):
    machine.output("install", IBX, "/run/ibx")  # the checkout may be closed to other users

    def as_nobody(*arguments):
        return machine.run(*NOBODY, "/run/ibx", *arguments, cwd="/")

    assert "mlx5_1" in as_nobody("ports").checked().stdout
    refused = as_nobody("discover", *PORT)
    assert refused.status != 0 and refused.stdout == "" and "no permission" in refused.stderr, refused
    machine.output("sh", "-c", "chown 65534 /dev/infiniband/umad*")
    try:
        assert steady(as_nobody("discover", *PORT).checked().stdout) == stock("ibnetdiscover")
        assert steady(as_nobody("saquery", *PORT, *PATIENT, "NR").checked().stdout) == stock("saquery", "NR")
    finally:
        machine.output("sh", "-c", "chown 0 /dev/infiniband/umad*")
