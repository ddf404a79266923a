"""ibx trace, ibtracert, ibroute and dump_fts against the stock tools, on tables that OpenSM wrote."""

import re
import signal
import time

import pytest

import routed
from iblab import IBX

FATAL = re.compile(r"^\S+: iberror: .*\n", re.M)  # which ibx writes to stderr
# host1 to host3: no entry. host3 to host4: an empty port. host3 to host1: the wrong host. host4 to host2: a loop.
SPOILT = {(1, 4): None, (3, 5): 4, (2, 2): 1, (4, 3): 2, (0, 3): 3}


@pytest.fixture(scope="module")
def ring(make_module_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    return make_module_lab(*routed.ring(folder), "--opensm", f"-S {routed.group(folder, [0, 2, 3])}")


@pytest.fixture(scope="module")
def broken(make_module_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    return make_module_lab(*routed.ring(folder), "--opensm", f"-R file -U {routed.tables(folder, SPOILT)}")


@pytest.fixture(scope="module")
def lmc(make_module_lab):
    return make_module_lab("--opensm", "-l 1")


def same(lab, tool, *arguments):
    ours, theirs = lab.ibx(tool, *arguments), lab.run(tool, *arguments)
    assert (ours.stdout, ours.status) == (FATAL.sub("", theirs.stdout), theirs.status), arguments
    assert bool(ours.stderr) == (ours.status != 0), ours.stderr
    return ours


def traced(lab, *arguments, status=0):
    result = lab.ibx("trace", "--json", *arguments)
    assert result.status == status, result.stdout + result.stderr
    fabric, = result.json()["fabrics"]
    return fabric


def ports_of(path):
    return [(hop["from"]["port"], hop["to"]["port"]) for hop in path["hops"]]


def stock_ports(lab, source, lid):
    text = lab.output("ibtracert", "-n", source, lid)
    return [(int(a), int(b)) for a, b in re.findall(r"^\[(\d+)\] -> .*\[(\d+)\]$", text, re.M)]


# The stock tools

@pytest.mark.parametrize("arguments", ["", "-a", "-n", "-a -n", "5", "3 0x11", "9 4", "-M", "-M -n", "-M -v",
                                       "-M -a 0xc000 0xc025", "-M -a -n 0xc001 0xc002"])
def test_tables_are_printed_alike(lab, ring, broken, arguments):
    for each in lab, ring, broken:
        same(each, "dump_fts", *arguments.split())
        same(each, "ibroute", "-D", "0,1", *arguments.split())


def test_tables_with_an_lmc(lmc):
    switch = routed.lids(lmc)["agg1-0"]
    for arguments in [], ["-a"], [5, 30], [6, 30]:
        same(lmc, "dump_fts", *arguments)
        assert "path #2 out of 2" in same(lmc, "ibroute", switch, *arguments).stdout


def test_ibroute_addresses_and_failures(ring, tmp_path):
    (tmp_path / "map").write_text('0x201 "second"\n0x110 "its host"\n')
    by_lid = same(ring, "ibroute", 12).stdout
    same(ring, "ibroute", "-G", "0x201")
    assert ring.ibx("ibroute", "--via", "mlx5_0:1", "sw1").stdout == by_lid
    assert "'its host'" in same(ring, "ibroute", "--node-name-map", tmp_path / "map", 12).stdout
    assert "(second)" in same(ring, "dump_fts", "--node-name-map", tmp_path / "map").stdout
    assert "not a switch" in same(ring, "ibroute", 2).stderr
    assert same(ring, "ibroute", "-t", 50, 40).status == 255
    assert ring.ibx("ibroute", 12, "ten").status == 2


def test_the_scripts(ring):
    same(ring, "dump_lfts", "-n")
    assert "0xc001" in same(ring, "dump_mfts").stdout


def test_a_last_lid_that_is_a_multiple_of_64_is_kept(two_fabrics):
    for command in ["ibroute", "-D", "0,2"], ["dump_fts"]:
        stock = two_fabrics.output(*command, "-P", 2, 64, 65)
        ours = two_fabrics.ibx(*command, "-P", 2, 64, 64).checked().stdout
        assert re.findall("^0x.*", ours, re.M) == re.findall("^0x0040.*", stock, re.M) != []


def test_an_unread_block_is_not_printed_as_data(ring):
    ring.console('Error "sw2" 100 25')  # LinearForwardingTable
    try:
        dump, one = ring.ibx("dump_fts", "-t", 200), ring.ibx("ibroute", "-t", 200, 13)
        fabric = traced(ring, "-t", 200, "host1", "host2", status=3)
    finally:
        ring.console('Error "sw2" 0')
    assert "(sw2):\n  Lid  Out   Destination\n       Port     Info \n0 valid" in dump.stdout and "sw2" in dump.stderr
    assert one.stdout.endswith("Info \n") and "cut short" in one.stderr
    assert [(path["delivered"], path["end"]) for path in fabric["paths"]] == [(None, "unread_table")] * 2
    assert fabric["findings"] == []


def test_opensm_loads_our_dump(broken, make_lab, tmp_path):
    dump = broken.ibx("dump_fts").checked().stdout
    (tmp_path / "dump").write_text(dump)
    loaded = make_lab(*routed.ring(tmp_path), "--opensm", f"-R file -U {tmp_path / 'dump'}")
    assert loaded.output("dump_fts") == dump


def test_a_snapshot_gives_the_same(ring):
    ring.ibx("snapshot", "ring.ibx").checked()
    for arguments in [], ["-M"]:
        assert ring.ibx("dump_fts", "--from", "ring.ibx", *arguments).stdout == ring.output("dump_fts", *arguments)
    assert traced(ring, "--from", "ring.ibx", "host1", "host4")["paths"] == traced(ring, "host1", "host4")["paths"]
    ring.ibx("discover", "ring.topo").checked()
    for command in ["dump_fts"], ["trace", 1, 2]:
        result = ring.ibx(*command, "--from", "ring.topo")
        assert result.status != 0 and "no forwarding tables" in result.stderr


def test_ibtracert_between_all_kinds_of_port(lab, lmc):
    for each in lab, lmc:
        lids = routed.lids(each)
        ends = [lids[name] for name in ("node00000", "node00001", "node00013", "leaf0-0", "core1-1")]
        for source in ends:
            for lid in ends:
                same(each, "ibtracert", source, lid)
        for option in "-n", "-v", "-f":
            same(each, "ibtracert", option, ends[2], ends[1])
    same(lmc, "ibtracert", ends[1] + 1, ends[2] + 1)


def test_ibtracert_addresses_and_files(ring, tmp_path):
    by_guid = same(ring, "ibtracert", "-G", "0x111", "0x131").stdout
    assert ring.ibx("ibtracert", "host1", "host3").stdout == by_guid
    pairs = tmp_path / "pairs"
    pairs.write_text("# a job\n2 4\n\n  5 1\n")
    whole = same(ring, "ibtracert", "--ports-file", pairs).stdout
    pairs.write_bytes(b"2 40\r\n2 4\r\n5 1")
    result = ring.ibx("ibtracert", "--ports-file", pairs)
    assert result.status == 255 and "pairs:1: no route" in result.stderr
    assert result.stdout.endswith(whole.replace("2 lid/guid", "3 lid/guid"))


@pytest.mark.parametrize("ends", ["1 3", "4 1", "3 4", "-n 3 1", "13 4", "1 13", "1 2", "2 3", "3 3"])
def test_ibtracert_follows_a_group(ring, ends):
    if ring.run("ibtracert", "-m", routed.GROUP, *ends.split()).status == -signal.SIGSEGV:
        pytest.skip("this version of the stock ibtracert crashes with -m")
    same(ring, "ibtracert", "-m", routed.GROUP, *ends.split())


@pytest.mark.parametrize("source, lid, why", [(2, 4, "no entry"), (4, 5, "is down"), (4, 2, "wrong host")])
def test_ibtracert_on_broken_tables(broken, source, lid, why):
    assert why in same(broken, "ibtracert", source, lid).stderr


def test_ibtracert_names_a_loop(broken):
    result = broken.ibx("ibtracert", 5, 3)
    assert result.status == 255 and 'loop: "sw4" port 2 -> "sw0" port 3 -> "sw4"' in result.stderr


def test_ibtracert_goes_on_when_the_destination_is_silent(ring):
    with ring.silenced("host3"):
        ours, forced = ring.ibx("ibtracert", "-t", 200, 2, 4), ring.run("ibtracert", "-f", "-t", 50, 2, 4)
    assert ours.status == 255 and ours.stdout == FATAL.sub("", forced.stdout) and '"sw3"' in ours.stdout


# trace

def test_trace_takes_the_stock_path_there_and_back(lab):
    lids = routed.lids(lab)
    a, b = lids["node00002"], lids["node00015"]
    there, back = traced(lab, "node00002", "node00015")["paths"]
    assert (there["from"]["lid"], there["to"]["lid"], there["delivered"], back["delivered"]) == (a, b, True, True)
    assert (ports_of(there), ports_of(back)) == (stock_ports(lab, a, b), stock_ports(lab, b, a))
    assert traced(lab, a, "0,1")["paths"][0]["to"]["name"] == "leaf0-0"
    assert lab.ibx("trace", a, b).stdout.count("delivered over 6 cables") == 2


def test_trace_follows_each_lid_of_an_lmc(lmc):
    paths = traced(lmc, "node00001", "node00014")["paths"]
    assert len({path["to"]["lid"] for path in paths}) == 4
    for path in paths:
        assert ports_of(path) == stock_ports(lmc, path["from"]["lid"], path["to"]["lid"])


def test_trace_gives_a_rail_in_each_fabric(two_fabrics):
    fabrics = two_fabrics.ibx("trace", "--via", "all", "--json", "node00001", "node00009").checked().json()["fabrics"]
    assert [len(fabric["paths"]) for fabric in fabrics] == [2, 2]
    result = two_fabrics.ibx("trace", "--via", "all", "node00001", "node00050")
    assert result.status == 3 and "could not check 'node00050' in this fabric" in result.stdout
    assert two_fabrics.ibx("trace", "--via", "all", 1, 2).status == 2


@pytest.mark.parametrize("a, b, end, at", [(1, 3, "no_entry", "sw1"), (3, 4, "dead_port", "sw3"),
                                           (3, 1, "wrong_host", "host2 mlx5_0"), (4, 2, "loop", "sw4")])
def test_trace_says_where_a_path_ends(broken, a, b, end, at):
    there = traced(broken, "-t", 200, f"host{a}", f"host{b}", status=1)["paths"][0]
    assert (there["delivered"], there["end"], there["ends_at"]["name"]) == (False, end, at)


def test_trace_counts_the_routes_on_each_link(ring):
    fabric = traced(ring, "host[0-4]")
    assert fabric["routes"] == 20 and [link["routes"] for link in fabric["shared_links"]] == [3] * 10
    assert "5 hosts, 20 routes, all delivered" in ring.ibx("trace", "host[0-4]").stdout
    assert "host5" in traced(ring, "host[3-5]", status=3)["unchecked"][0]["message"]


def test_trace_holds_a_job_to_a_baseline(fresh_lab):
    fresh_lab.ibx("snapshot", "good.ibx").checked()
    job = "--baseline", "good.ibx", "node0000[0-3]"
    assert traced(fresh_lab, *job)["findings"] == []
    fresh_lab.console('Unlink "node00003"', 'Unlink "node00012"', 'Unlink "leaf0-1"[4]')
    fresh_lab.resweep()
    findings = traced(fresh_lab, *job, status=1)["findings"]
    assert [finding["hosts"] for finding in findings if finding["kind"] == "missing_node"] == [["node00003"]]


def test_trace_finds_the_root_of_a_jam_beside_its_routes(fresh_lab):
    """ibsim carries no traffic, so the counters are raised by hand, as fast as a stalled port would."""
    stalled = '"node00002"[1]', '"leaf0-1"[3]', '"leaf0-1"[4]', '"agg0-0"[1]', '"agg0-1"[1]', '"leaf0-0"[2]'
    with fresh_lab.start(IBX, "trace", "--json", "--interval", 1, "node00002", "node00000") as trace:
        began = time.monotonic()
        while trace.running():
            ticks = int((time.monotonic() - began) * 3e8) % 2**32
            fresh_lab.console(*(f"PerformanceSet {port} PortCounters.PortXmitWait={ticks}" for port in stalled))
        [finding] = trace.wait().json()["fabrics"][0]["findings"]
    assert (finding["kind"], finding["root"], finding["hosts"]) == ("congestion", "slow_host", ["node00001"])
    assert finding["held_back"] == ["node00002"]


def test_trace_refuses_what_names_no_two_hosts(ring):
    assert [ring.ibx("trace", *words).status for words in ([], ["host1"], ["host1", 2])] == [2, 2, 2]
    result = ring.ibx("trace", "host1", "hots2")
    assert result.status == 3 and "did you mean 'host2'" in result.stderr


def test_trace_finds_a_silent_host_through_the_sa(ring):
    with ring.silenced("host3"):
        fabric = traced(ring, "-t", 200, "host1", "host3", status=1)
    there, back = fabric["paths"]
    assert there["to"]["name"] == "host3 mlx5_0" and len(there["hops"]) == len(back["hops"]) == 4
    assert there["hops"][-1]["worst"] and [finding["kind"] for finding in fabric["findings"]] == ["silent_node"]


def test_trace_on_a_fabric_that_goes_bad(make_lab, tmp_path):
    (tmp_path / "partitions").write_text("Default=0x7fff : ALL=limited, SELF=full ;\n")
    lab = make_lab(*routed.ring(tmp_path), "--opensm", f"-P {tmp_path / 'partitions'}")
    limited = traced(lab, "host1", "host2", status=1)["paths"][0]
    assert limited["end"] == "no_partition" and "limited members" in limited["reason"]

    lab.console('PerformanceSet "sw1"[3] PortCounters.SymbolErrorCounter=77')
    there, back = traced(lab, "host0", "host2", status=1)["paths"]
    assert [(hop["errors"], hop["worst"]) for hop in there["hops"]] == [(0, False), (77, True), (0, False), (0, False)]
    assert traced(lab, "host0", "host3")["status"] == "healthy"

    lab.signal_sm(signal.SIGSTOP)
    lab.console('Unlink "sw4"[3]')
    there = traced(lab, "-t", 200, "host0", "host3", status=1)["paths"][0]
    assert (there["end"], there["ends_at"]["name"], there["ends_at"]["port"]) == ("dead_port", "sw4", 3)

    lab.console('Unlink "sw1"[1]')
    assert lab.ibx("trace", "-t", 200, "host0", "host1").status == 3  # nobody can say who that was


def test_trace_finds_a_host_whose_link_went_down_through_the_sa(make_lab, tmp_path):
    lab = make_lab(*routed.ring(tmp_path), "--sm-option", "sweep_on_trap FALSE")
    lab.console('Error "sw2" 100 2', 'Unlink "sw2"[1]')  # its trap is lost
    there, back = traced(lab, "host1", "host2", status=1)["paths"]
    assert (there["end"], there["ends_at"]["name"], back["end"]) == ("dead_port", "sw2", "dead_port")


def test_without_a_subnet_manager(make_lab):
    lab = make_lab("--no-sm")
    for arguments in [], ["-a"], ["-M"]:
        same(lab, "dump_fts", *arguments)
    assert [path["delivered"] for path in traced(lab, "node00001", "node00009", status=1)["paths"]] == [False] * 2
