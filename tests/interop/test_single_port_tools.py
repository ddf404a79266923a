"""sminfo, ibaddr and ibportstate beside the stock ones."""

import re
import signal
from pathlib import Path

import pytest

MIXED = Path(__file__).parent / "data/mixed.topo"


@pytest.fixture(scope="module")
def mixed(make_module_lab):
    return make_module_lab("--opensm", "-l 1", "-p", f"mlx5_0:1={MIXED}")


@pytest.fixture(params=["lab", "mixed"])
def either(request):
    return request.getfixturevalue(request.param)


def field(lab, route, port, name):
    return re.search(rf"^{name}:\.*(.*)", lab.output("smpquery", "-D", "pi", route, port), re.M)[1]


def port_guid(lab, route):
    return re.search(r"PortGuid:\.*(.*)", lab.output("smpquery", "-D", "ni", route))[1]


def steady(text):
    return re.sub(r"activity count \d+", "activity count", text)


def assert_same(lab, command):
    ours, stock = lab.ibx(*command.split()), lab.run(*command.split()).checked()
    assert (ours.status, steady(ours.stdout)) == (0, steady(stock.stdout)), (command, ours.stderr)
    assert stock.stderr or not ours.stderr, command


def test_sminfo(either):
    lid = field(either, "0", 1, "Lid")
    for arguments in "", lid, f"{lid} 0", "-D 0", f"-G {port_guid(either, '0')}", f"--s 1 -p 3 -a 4 -L {lid}":
        assert_same(either, f"sminfo {arguments}")


def test_ibaddr(either):
    lid, guid = field(either, "0,1,2", 1, "Lid"), port_guid(either, "0,1,2")
    for arguments in ("", "-g", "-l", "-L", "-L -l -g", "--Lid", lid, f"{lid} 1", f"-G {guid}", "-D 0,1", "-D 0,1 2",
                      field(either, "0,1", 0, "Lid")):
        assert_same(either, f"ibaddr {arguments}")


def test_ibportstate_shows_every_port_of_two_switches(either):
    for route in "0,1", "0,1,3":
        count = re.search(r"NumPorts:\.*(\d+)", either.output("smpquery", "-D", "ni", route))[1]
        for port in range(int(count) + 1):
            assert_same(either, f"ibportstate -D {route} {port}")
    lid, guid = field(either, "0,1,2", 1, "Lid"), port_guid(either, "0,1,2")
    for arguments in "-D 0 1", "-K -D 0 1 query", "-D 0 0", f"{lid} 1", f"-G {guid} 1":
        assert_same(either, f"ibportstate {arguments}")


def test_names_are_addresses(lab):
    lid = field(lab, "0,1,2", 1, "Lid")
    assert lab.ibx("ibaddr", "node00001").stdout == lab.output("ibaddr", lid)
    assert lab.ibx("ibportstate", "node00001", 1).stdout == lab.output("ibportstate", lid, 1)
    assert steady(lab.ibx("sminfo", "node00000").stdout) == steady(lab.output("sminfo"))
    # ibsim has no combined routes, so the stock tool cannot show this peer.
    peer = lab.ibx("ibportstate", "-t", 300, "leaf0-0", 3).checked().stdout.split("Peer")[1]
    assert peer == lab.output("ibportstate", "-D", "0,1", 3).split("Peer")[1]


@pytest.mark.parametrize("command, cause", [
    ("sminfo -t 100 -D 0,1,2", "SMInfo at route 0,1,2"), ("ibaddr -t 100 999", "LID 999"),
    ("ibportstate -D 0,1 9", "no port 9"), ("ibportstate -D 0,1 2 sleep", "'sleep'"),
    ("ibportstate -D 0,1 2 speed", "needs a value"), ("ibportstate -D 0,1 2 speed 16", "0 to 15"),
    ("ibportstate -D 0,1 2 width 32", "255"), ("ibportstate -D 0,1 2 lid 0xc000", "1 to 49151"),
    ("ibportstate -D 0,1 2 enable reset", "not both"), ("ibportstate -D 0,1 2 mkey 1", "port 0")])
def test_fails_where_the_stock_tool_does(lab, command, cause):
    ours = lab.ibx(*command.split())
    assert (ours.status, ours.stdout) == (lab.run(*command.split()).status, "") and cause in ours.stderr


def test_changes_print_and_do_what_the_stock_tools_do(make_lab):
    ours, stock = (make_lab("-p", f"mlx5_0:1={MIXED}") for _ in range(2))
    for each in ours, stock:
        each.kill_sm()
    for change in ("0,1,2 1 speed 1 width 1", "0,1,2 1 espeed 30 vls 2 mtu 3", "0,1,2 1 fdr10 0", "0,1,2 1 on",
                   "0,1,2 1 lid 77 smlid 78 lmc 0", "0,1,2 1 mkeylease 9 mkeyprot 0 mkey 0", "0,1 0 smlid 9",
                   "0,1 4 width 255 lid 5 smlid 5", "0,1 4 down", "0,1 4 arm", "0,1 4 active", "0,1 4 off", "0,1 4 on",
                   "0,1 4 disable", "0,1 4 enable", "0,1 4 reset", "0 1 reset"):
        words = change.split()
        mine, theirs = ours.ibx("ibportstate", "-D", *words), stock.run("ibportstate", "-D", *words)
        assert mine.status == theirs.status, (change, mine.stderr)
        assert mine.stdout == re.sub(r"ibportstate: iberror: .*\n", "", theirs.stdout), change
        if "reset" not in change:
            witness = "smpquery", "-D", "pi", *words[:2]
            assert ours.output(*witness) == stock.output(*witness), change


def test_with_no_sm(make_lab):
    lab = make_lab("--no-sm")
    assert_same(lab, "ibaddr")
    assert_same(lab, "ibportstate -D 0,1 2")
    ours = lab.ibx("sminfo")
    assert ours.status == lab.run("sminfo", "-t", 100).status and "no subnet manager" in ours.stderr
    assert "not set" in lab.ibx("ibportstate", "-D", "0,1,2", 1, "on", "mtu", 3).checked().stderr
    lab.ibx("ibportstate", "-D", "0,1,2", 1, "mtu", 3).checked()
    assert field(lab, "0,1,2", 1, "Lid") == field(lab, "0,1,2", 1, "SMLid") == "0"


def test_sminfo_with_a_hung_manager_and_with_a_modifier(make_lab):
    lab = make_lab()
    lid = field(lab, "0", 1, "Lid")
    # A master takes a handover from another master, and will not be told to discover.
    assert_same(lab, f"sminfo -s 3 {lid} 1")
    refused = lab.ibx("sminfo", "-s", 3, lid, 5)
    assert refused.status == lab.run("sminfo", "-s", 3, lid, 5).status == 255 and "modifier" in refused.stderr
    lab.signal_sm(signal.SIGSTOP)
    ours, stock = lab.ibx("sminfo", "-t", 100), lab.run("sminfo", "-t", 100)
    lab.signal_sm(signal.SIGCONT)
    assert (ours.status, ours.stdout) == (stock.status, "") and "hangs" in ours.stderr


def test_ibportstate_cuts_its_route_only_by_force(make_lab):
    lab = make_lab()
    for address in ["-D", "0,1"], ["leaf0-0"]:
        for operation in "disable", "off", "reset", "enable", "down":
            refused = lab.ibx("ibportstate", *address, 1, operation)
            assert (refused.status, refused.stdout) == (255, "") and "--force" in refused.stderr
    assert lab.ibx("ibportstate", "node00001", 1, "disable").status == 255
    assert field(lab, "0,1", 1, "PhysLinkState") == field(lab, "0,1", 2, "PhysLinkState") == "LinkUp"
    with lab.silenced("agg0-0"):
        blind = lab.ibx("ibportstate", "-t", 300, "-D", "0,1", 3)
    assert blind.status == 255 and "Switch PortInfo" in blind.stdout and "other end" in blind.stderr
    lab.ibx("ibportstate", "--force", "-t", 300, "-D", "0,1,3", 1, "disable")
    assert field(lab, "0,1,4,2,3", 1, "PhysLinkState") == "Disabled"
    assert "subnet manager" in lab.ibx("ibportstate", "-D", "0", 1, "disable").stderr
    lab.kill_sm()
    assert "Disabled" in lab.ibx("ibportstate", "-D", "0", 1, "disable").checked().stdout
