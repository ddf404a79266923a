"""ibx routes on OpenSM's routing engines, with ibdmchk on OpenSM's dumps as the judge."""

import json
import re
import signal
from pathlib import Path

import pytest

DATA = Path(__file__).with_name("data") / "routes"
RING = DATA / "ring5.topo"
UPDN = f"-R updn -a {DATA}/ring5.roots"
ONE_LANE = "qos_sl2vl " + ",".join("0" * 16)


@pytest.fixture
def routed(make_lab, require):
    require("ibdmchk")

    def start(fabric, arguments, *options):
        lab = make_lab("-p", f"mlx5_0:1={fabric}", "--opensm", f"-D 0x43 {arguments}", *options)
        # An engine that fails gives way to minhop.
        engine = re.search(r"-R (\S+)", arguments)[1]
        assert f"{engine} tables configured" in (lab.state / "opensm0/log").read_text()
        return lab

    return start


def judge(lab, *options, lanes=False):
    """What ibdmchk prints. It crashes after its verdict, so its status says nothing."""
    dumps = lab.state / "opensm0"
    if lanes:
        guids = dict(re.findall(r"\blid\.+(\d+).*?node_guid\.+(\w+)", lab.output("saquery", "NodeRecord"), re.S))
        paths = re.findall(r"dlid\.+(\d+)\s+slid\.+(\d+).*?\bsl\.+(\w+)", lab.output("saquery", "-p"), re.S)
        (dumps / "path-sl").write_text("".join(f"{guids[source]} {to} {int(sl, 0)}\n" for to, source, sl in paths))
        options += ("-c", dumps / "path-sl", "-d", dumps / "opensm-sl2vl.dump")
    return lab.run("stdbuf", "-oL", "ibdmchk", "-s", dumps / "opensm-subnet.lst", "-f", dumps / "opensm.fdbs",
                   "-m", dumps / "opensm.mcfdbs", *options).stdout


def judge_finds_loop(lab, *options, lanes=False):
    [verdict] = re.findall("-I- no credit loops found|-E- credit loops in routing", judge(lab, *options, lanes=lanes))
    return verdict.startswith("-E-")


def routes(lab):
    """The one fabric's report, which a snapshot must give too."""
    result = lab.ibx("routes", "--json")
    [fabric] = json.loads(result.stdout)["fabrics"]
    assert result.status == (1 if fabric["findings"] else 3 if fabric["unchecked"] else 0)
    lab.ibx("snapshot", "--credit-loops", "--force", "saved.ibx")
    [saved] = json.loads(lab.ibx("routes", "--json", "--from", "saved.ibx").stdout)["fabrics"]
    for finding in fabric["findings"] + saved["findings"]:
        del finding["advice"]
    assert saved == fabric
    return fabric


def places(fabric, kind):
    """For each finding, which must be of that kind, the ports by which packets leave."""
    assert {each["kind"] for each in fabric["findings"]} <= {kind}
    return sorted(sorted((end["name"], end["port"]) for end in each["ends"][::2]) for each in fabric["findings"])


def round_the_ring(port):
    return [(f"sw{number}", port) for number in range(5)]


def lengths(fabric):
    return {each["links"]: each["paths"] for each in fabric["lengths"]}


def test_shortest_paths_round_a_ring_are_two_credit_loops(routed):
    lab = routed(RING, "-R minhop")
    fabric = routes(lab)
    assert judge_finds_loop(lab)
    assert places(fabric, "credit_loop") == [round_the_ring(2), round_the_ring(3)]
    assert "unless" not in fabric["findings"][0]["message"]
    assert (fabric["pairs"], fabric["unreachable_pairs"], fabric["detours"]) == (20, 0, 0)
    assert lengths(fabric) == {3: 10, 4: 10}
    [tier] = fabric["balance"]
    assert [tier[key] for key in ("links", "min_paths", "max_paths", "min_lids", "max_lids")] == [10, 3, 3, 2, 2]
    assert lab.ibx("check").status == 0
    checked = lab.ibx("check", "--routes")
    assert checked.status == 1 and checked.stdout.count("a credit loop of") == 2


def test_a_snapshot_asks_the_sa_for_paths_only_on_request(routed):
    lab = routed(RING, "-Q -R lash")
    with lab.counting() as plain:
        lab.ibx("snapshot", "plain.ibx").checked()
    with lab.counting() as full:
        lab.ibx("snapshot", "--credit-loops", "full.ibx").checked()
    assert (plain.other, full.other) == (1, 7)  # each asks for IPoIB's group
    assert "--credit-loops" in lab.ibx("routes", "--from", "plain.ibx").stdout


def test_up_down_has_a_detour_and_no_loop(routed):
    lab = routed(RING, UPDN)
    fabric = routes(lab)
    assert not judge_finds_loop(lab)
    assert (fabric["status"], fabric["detours"], lengths(fabric)) == ("healthy", 2, {3: 10, 4: 8, 5: 2})
    assert [(bar["min_paths"], bar["links"]) for bar in fabric["balance"][0]["histogram"]] == [(2, 4), (4, 6)]


@pytest.mark.parametrize("topology, arguments, pairs", [
    (RING, "-R lash", 20), (RING, "-R dfsssp", 20), (RING, "-R nue --nue_max_num_vls 2", 20),
    (DATA / "torus5x3.topo", f"-R torus-2QoS --torus_config {DATA}/torus5x3.conf", 210)
], ids=["lash", "dfsssp", "nue", "torus"])
def test_lanes_separate_cycles(routed, topology, arguments, pairs):
    lab = routed(topology, f"-Q {arguments}")
    fabric = routes(lab)
    assert not judge_finds_loop(lab, lanes=True)
    assert (fabric["status"], fabric["pairs"]) == ("healthy", pairs)
    assert any("lanes separate" in note for note in fabric["notes"]) == judge_finds_loop(lab)


def test_sls_that_share_a_lane_separate_nothing(routed):
    lab = routed(RING, "-Q -R lash", "--sm-option", ONE_LANE)
    assert judge_finds_loop(lab, lanes=True)
    assert places(routes(lab), "credit_loop") == [round_the_ring(2), round_the_ring(3)]


@pytest.mark.parametrize("members, loops", [("all", False), ("three", True)])
def test_multicast_can_close_a_loop(routed, members, loops):
    lab = routed(RING, f"{UPDN} -S {DATA}/{members}.sadb")
    fabric = routes(lab)
    assert (judge_finds_loop(lab), judge_finds_loop(lab, "-M")) == (False, loops)
    assert fabric["multicast_groups"] == 1
    assert places(fabric, "credit_loop") == ([round_the_ring(2), round_the_ring(3)] if loops else [])
    assert all("that multicast closes" in each["message"] for each in fabric["findings"])


def test_three_dead_ends(routed):
    lab = routed(RING, f"-R file -U {DATA}/dead-end.lfts")
    fabric = routes(lab)
    assert "Found 7 missing paths" in judge(lab) and fabric["unreachable_pairs"] == 7
    assert {each["kind"] for each in fabric["findings"]} == {"dead_end"}
    assert [each["message"] for each in fabric["findings"]] == [
        '"sw1": its table has no entry for LID 3, which cuts off 3 host pairs',
        '"sw2" port 1: the table sends LID 2 to the wrong host, "host2 mlx5_0" port 1, which cuts off 2 host pairs',
        '"sw4" port 4: the table sends LID 4 out by this port, whose link is down, which cuts off 2 host pairs']


def test_a_forwarding_loop(routed):
    lab = routed(RING, f"-R file -U {DATA}/loop.lfts")
    fabric = routes(lab)
    assert "Found 3 missing paths" in judge(lab) and fabric["unreachable_pairs"] == 3
    assert places(fabric, "forwarding_loop") == [[("sw0", 2), ("sw1", 3)]]


@pytest.mark.parametrize("engine, missing", [("minhop", 0), ("ftree", 76)])
def test_routes_to_switches_are_counted_apart(routed, engine, missing):
    lab = routed("fattree:4", f"-R {engine}")
    fabric = routes(lab)
    assert not judge_finds_loop(lab)
    assert (f"Found {missing} missing paths" if missing else "credit loops in routing") in judge(lab, "-a")
    assert (fabric["status"], fabric["pairs"], fabric["unreachable_pairs"]) == ("healthy", 240, 0)
    assert (fabric["switch_pairs"], fabric["unreachable_switch_pairs"]) == (1260 - 240, missing)
    # The judge's histogram of LIDs for each port omits some unused ports, so compare those in use.
    rows = re.findall(r"(\d+) +(\d+)\n", judge(lab).split("NUM-SWITCH-PORTS")[1].split("---")[0])
    used = sum(int(ports) for lids, ports in rows if lids != "0")
    assert sum(tier["links"] - len(tier["unused"]) for tier in fabric["balance"]) == used


def test_stale_tables_point_at_a_dead_link(routed):
    lab = routed(RING, "-R minhop")
    lab.signal_sm(signal.SIGSTOP)
    lab.console('Unlink "sw2"[2]')
    fabric = routes(lab)
    assert fabric["unreachable_pairs"] == 6
    assert places(fabric, "dead_end") == [[("sw2", 2)], [("sw3", 3)]]


def test_a_snapshot_without_tables_is_not_called_healthy(lab, tmp_path):
    lab.ibx("snapshot", "--no-tables", tmp_path / "small.ibx").checked()
    result = lab.ibx("routes", "--from", tmp_path / "small.ibx")
    assert result.status == 3 and "the file has no forwarding tables" in result.stdout
