"""acmd with the kernel's IPoIB and RDMA netlink."""

import pytest

from iblab import IBX, wait_until
from ibvm.ipoib import ipoib_host


@pytest.fixture
def acmd(machine):
    with machine.start(IBX, "acmd", "-P") as daemon:
        for device in machine.devices():
            daemon.wait_for_output(f"{device}:1 is active")
        yield daemon
        assert daemon.stop().status == 0


def counters(machine):
    return machine.ibx("acme", "-P", "--json").checked().json()["services"][0]["counters"][0]


def test_answers_the_kernel_while_opensm_is_stopped(machine, acmd):
    with (ipoib_host(machine, "mlx5_0", "10.9.0.1", apart=False) as here,
          ipoib_host(machine, "mlx5_1", "10.9.0.2") as known, ipoib_host(machine, "mlx5_2", "10.9.0.3") as unknown):
        ends = machine.gid_of(here.device), machine.gid_of(known.device)
        for source, destination in (ends, reversed(ends)):
            machine.output(IBX, "acme", "-f", "g", "-s", source, "-d", destination)
        before = counters(machine)
        with machine.sm_stopped():
            machine.output("ping", "-c", 1, "-w", 30, known.address)
            after = counters(machine)
            # Without a path in acmd's cache, the kernel has none.
            assert machine.run("ping", "-c", 1, "-w", 2, unknown.address).status == 1
        assert after["route_cache_hits"] >= before["route_cache_hits"] + 2
        assert after["route_queries"] == before["route_queries"]
        wait_until(lambda: machine.run("ping", "-c", 1, "-w", 2, unknown.address).status == 0, "the SA's path")


def test_finds_an_ip_address_through_ipoib(machine, acmd):
    with ipoib_host(machine, "mlx5_1", "10.9.1.1", apart=False), ipoib_host(machine, "mlx5_2", "10.9.1.2") as peer:
        wait_until(lambda: "10.9.1.1" in machine.output(IBX, "acme", "-e"), "acmd to see the address")
        answer = machine.ibx("acme", "-f", "i", "-d", peer.address, "-v", "--json").checked().json()
        (found,) = answer["services"][0]["paths"]
        assert found["verified"]
        assert [found["path"][key] for key in ("sgid", "dgid", "dlid")] == [
            machine.gid_of("mlx5_1"), machine.gid_of("mlx5_2"), machine.lid_of("mlx5_2")]
