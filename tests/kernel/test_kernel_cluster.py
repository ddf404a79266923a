"""Two hosts with acmd and two with the stock ibacm, which find each other by multicast.

This has a machine of its own, for the partitions and for an OpenSM that is restarted. The tests run in order.
"""

import contextlib
import ipaddress
import re

import pytest

from iblab import wait_until
from iblab.paths import LAB_SOURCE
from ibvm.acm_host import acm_host
from ibvm.ipoib import ipoib_host
from ibvm.virtual_machine import Machine

DEVICES = {"ours": "mlx5_1", "ours2": "mlx5_2", "stock": "mlx5_3", "stock2": "mlx5_4"}
DEFAULT, BLUE, MIXED = 0xffff, 0x8002, 0x8003
LIMITED = ("ours2", "stock2")  # in MIXED
IPOIB = {"ours": "10.9.0.1", "stock": "10.9.0.3"}
PAIRS = [("ours", "ours2"), ("ours", "stock"), ("stock", "ours"), ("stock", "stock2")]
KINDS = ("name", "ipv4", "ipv6")
# A question teaches the group its source, so hosts ask from one address and are asked for others.
SOURCE, TARGET, SPARE, LAST = range(1, 5)


def address_of(host, pkey, kind, role):
    number, partition = list(DEVICES).index(host) + 1, pkey & 0xff
    return {"name": f"{host}-{pkey:x}-{role}", "ipv4": f"172.{partition}.{role}.{number}",
            "ipv6": f"fd00:{partition:x}::{role}:{number}"}[kind]


def addresses_of(host):
    listed = [(pkey, kind, role) for pkey in (DEFAULT, BLUE) for kind in KINDS for role in (SOURCE, TARGET)]
    listed += [(MIXED, "name", SOURCE), (MIXED, "name", TARGET), (DEFAULT, "name", SPARE), (DEFAULT, "name", LAST)]
    return [(address_of(host, pkey, kind, role), pkey & 0x7fff if pkey == MIXED and host in LIMITED else pkey)
            for pkey, kind, role in listed]


class Cluster:
    def __init__(self, machine, parts):
        self.machine = machine
        self.gids = {host: machine.gid_of(device) for host, device in DEVICES.items()}
        members = ", ".join(f"{self.guid(host):#x}={'limited' if host in LIMITED else 'full'}" for host in DEVICES)
        machine.write("/run/partitions",
                      f"Default=0x7fff, ipoib: ALL=full;\nblue=2: ALL=full;\nmixed=3: SELF=full, {members};\n")
        machine.start_sm()
        self.read_lids()
        ipoib = {host: parts.enter_context(ipoib_host(machine, DEVICES[host], ip)) for host, ip in IPOIB.items()}
        self.hosts = {host: parts.enter_context(acm_host(machine, device, addresses_of(host), stock="stock" in host,
                                                         ipoib=ipoib.get(host)))
                      for host, device in DEVICES.items()}

    def guid(self, host):
        return int(ipaddress.IPv6Address(self.gids[host])) % 2**64

    def read_lids(self):
        self.lids = {host: self.machine.lid_of(device) for host, device in DEVICES.items()}

    def acme(self, host, *arguments):
        return self.machine.ibx("acme", "-S", self.hosts[host].socket, *arguments, "--json").json()["services"][0]

    def resolve(self, asker, owner, pkey=DEFAULT, kind="name", role=TARGET):
        (found,) = self.acme(asker, "-f", kind[0], "-s", address_of(asker, pkey, kind, SOURCE),
                             "-d", address_of(owner, pkey, kind, role))["paths"]
        return found

    def check(self, asker, owner, pkey=DEFAULT, **which):
        found = self.resolve(asker, owner, pkey, **which)
        assert "path" in found, (asker, owner, which, found)
        assert [found["path"][key] for key in ("sgid", "dgid", "dlid")] == [
            self.gids[asker], self.gids[owner], self.lids[owner]], (asker, owner, which)
        assert int(str(found["path"]["pkey"]), 0) | 0x8000 == pkey

    def groups_of(self, host):
        listing = self.machine.output("saquery", "-C", "mlx5_0", "--smkey", 1, "--gid", self.gids[host], "MCMR")
        return re.findall(r"ff15:4001:(\w+):", listing)


@pytest.fixture(scope="module")
def cluster(can_boot, require):
    require("ibacm", "saquery")
    ports = [f"-p{device}:1=fattree:4@node{3 * number:05d}" for number, device in enumerate(DEVICES.values(), 1)]
    with (Machine("-p", "mlx5_0:1=fattree:4", *ports, "--no-sm", "--opensm", "-P /run/partitions") as machine,
          contextlib.ExitStack() as parts):
        yield Cluster(machine, parts)
        machine.check_kernel_log()
        parts.pop_all()  # they end with the machine


@pytest.mark.parametrize("asker, owner", PAIRS)
def test_names_and_ip_addresses_resolve_in_two_partitions(cluster, asker, owner):
    def questions():
        return cluster.acme(asker, "-P")["counters"][0]["address_queries"]

    before = questions()
    for pkey in (DEFAULT, BLUE):
        for kind in KINDS:
            cluster.check(asker, owner, pkey, kind=kind)
    assert questions() >= before + 6


def test_a_limited_member_reaches_only_full_ones(cluster):
    for asker, owner in [("ours2", "ours"), ("ours2", "stock"), ("ours", "ours2"), ("stock", "ours2"),
                         ("stock2", "ours"), ("ours", "stock2")]:
        cluster.check(asker, owner, MIXED)
    assert "error" in cluster.resolve("ours2", "stock2", MIXED)


@pytest.mark.parametrize("asker, owner", [("stock", "ours"), ("ours", "stock")])
def test_rdma_getaddrinfo_gets_a_route(cluster, asker, owner):
    answer = cluster.machine.output(*cluster.hosts[asker].prefix, LAB_SOURCE / "rdma-resolve", stdin=IPOIB[owner])
    assert f"dgid {cluster.gids[owner]} dlid {cluster.lids[owner]} " in answer


def test_acmd_answers_and_learns_while_the_sa_is_away(cluster):
    with cluster.machine.sm_stopped():
        cluster.check("ours", "ours2", role=SPARE)
        cluster.check("ours", "stock", role=SOURCE)


def test_the_first_paths_after_a_restart_of_opensm_have_the_new_lids(cluster):
    """The SM and the asker keep their LIDs, so only ClientReregister tells."""
    machine, before = cluster.machine, cluster.lids
    table, kept = machine.state / "opensm0/guid2lid", (machine.lid_of("mlx5_0"), before["ours"])
    machine.kill_sm()
    rows = [[int(word, 0) for word in line.split()] for line in table.read_text().splitlines() if line]
    moved = [(guid, lid if lid in kept else lid + 100) for guid, lid, _ in rows]
    table.write_text("".join(f"{guid:#018x} {lid:#06x} {lid:#06x}\n\n" for guid, lid in moved))
    machine.start_sm()
    first = cluster.resolve("ours", "stock")
    cluster.read_lids()
    assert (cluster.lids["ours"], cluster.lids["stock"]) == (before["ours"], before["stock"] + 100)
    assert first["path"]["dlid"] == cluster.lids["stock"]
    cluster.check("ours", "ours2")

    for host in ("ours", "ours2"):
        wait_until(lambda: len(cluster.groups_of(host)) == 3, "acmd to join again")
    cluster.check("ours", "ours2", role=LAST)
    cluster.check("ours2", "ours", role=LAST)


def test_acmd_leaves_its_groups(cluster):
    assert sorted(cluster.groups_of("ours2")) == ["8002", "8003", "ffff"]
    assert cluster.hosts["ours2"].daemon.stop().status == 0
    wait_until(lambda: not cluster.groups_of("ours2"), "the SA to forget the member")


def test_route_prot_acm_gives_paths_without_the_sa(cluster):
    cluster.hosts["stock2"].daemon.stop()
    with contextlib.ExitStack() as parts:
        for host in ("ours2", "stock2"):
            cluster.hosts[host] = parts.enter_context(acm_host(
                cluster.machine, DEVICES[host], addresses_of(host)[:2], stock="stock" in host,
                options="route_prot acm\n"))
        with cluster.machine.sm_stopped():
            cluster.check("ours2", "stock2")
            cluster.check("stock2", "ours2")
