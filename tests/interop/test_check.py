"""ibx check on ibsim and OpenSM, with faults that the stock tools confirm."""

import json
import os
import pty
import re
import signal
import time

import pytest

from iblab import IBX
from iblab.topology import fat_tree
from iblab.waiting import wait_until

PORT_COUNTERS = 0x12


def check(lab, *options):
    """The exit status and the one fabric's report."""
    result = lab.ibx("check", "--json", *options)
    [fabric] = json.loads(result.stdout)["fabrics"]
    return result.status, fabric


def findings(lab, *options):
    """Each finding's kind, with the names and ports of its ends."""
    status, fabric = check(lab, *options)
    assert status == (1 if fabric["findings"] else 3 if fabric["unchecked"] else 0)
    return [(each["kind"], set(map(place_of, each["ends"]))) for each in fabric["findings"]]


def place_of(end):
    return end["name"] and end["name"].removesuffix(" mlx5_0"), end["port"]


def host(number):
    return f"node{number:05d}", 1


def set_counter(lab, node, port, name, value):
    lab.console(f'PerformanceSet "{node}"[{port}] PortCounters.{name}={value}')


@pytest.fixture(scope="module")
def lab(make_module_lab):
    """Not the shared one: ibsim counts what a silenced node drops as receive errors, and they stay."""
    return make_module_lab()


@pytest.fixture(scope="module")
def baselines(lab, tmp_path_factory):
    """The healthy fabric as the stock tool saves it, and as a spreadsheet saves a plan of it."""
    folder = tmp_path_factory.mktemp("baselines")
    (folder / "topo").write_text(lab.output("ibnetdiscover", "--cache", folder / "cache"))
    cables = re.findall(r"^\w\w +\d+ +(\d+) .* - \w\w +\d+ +(\d+) .*\( '([^' ]+).*' - '([^' ]+).*' \)",
                        lab.output("ibnetdiscover", "-p"), re.M)
    assert len(cables) == 96
    rows = ["Cabling;;;", "From;Port;To;Port", *(f"{a};{a_port};{b};{b_port}" for a_port, b_port, a, b in cables)]
    (folder / "plan").write_text("\r\n".join(rows), encoding="utf-8-sig")
    return [folder / name for name in ("topo", "cache", "plan")]


def test_a_healthy_fabric(lab, baselines):
    result = lab.ibx("check")
    assert (result.status, result.stderr) == (0, "") and result.stdout.endswith("mlx5_0:1: healthy\n")
    status, fabric = check(lab, "--expect", "4xEDR", "--interval", "0.1")
    assert (status, fabric["node_count"], fabric["link_count"], fabric["ports_read"]) == (0, 36, 48, 96)
    assert f"sm lid {fabric['master_sm']['lid']} " in lab.output("sminfo")
    for baseline in baselines:
        assert check(lab, "--baseline", baseline)[0] == 0
    [(kind, ends)] = findings(lab, "--expect", "4xHDR")
    assert (kind, len(ends)) == ("slow_link", 96)


def test_silent_nodes(make_lab, baselines):
    lab = make_lab()
    with lab.silenced("node00007"):
        assert findings(lab, "-t", 300) == [("silent_node", {("leaf1-1", 2), host(7)})]
        for baseline in baselines:
            assert findings(lab, "-t", 300, "--baseline", baseline) == [("silent_node", {("leaf1-1", 2), host(7)})]
    lab = make_lab()
    with lab.silenced("leaf2-0"):
        assert findings(lab, "-t", 300) == [
            ("silent_node", {("agg2-0", 1), ("agg2-1", 1), ("leaf2-0", 3), ("leaf2-0", 4)})]
        text = lab.ibx("check", "-t", 300, "--baseline", baselines[0]).stdout
    assert '"leaf2-0": it does not answer' in text and 'hides 2 nodes: "node[00008-00009] mlx5_0"' in text


def test_counters(fresh_lab, tmp_path):
    lab = fresh_lab
    for name, value in (("PortXmitWait", 10**9), ("PortXmitDiscards", 200), ("LinkDownedCounter", 3)):
        set_counter(lab, "leaf2-0", 1, name, value)
    assert findings(lab) == []

    set_counter(lab, "leaf1-0", 3, "SymbolErrorCounter", 77)
    set_counter(lab, "agg1-0", 1, "PortRcvErrors", 300)
    assert findings(lab) == [("error_counters", {("leaf1-0", 3), ("agg1-0", 1)})]

    limits = tmp_path / "limits"
    limits.write_text("SymbolErrorCounter=77\nPortRcvErrors=299\nPortXmitDiscards=199\nLinkDownedCounter=3\n"
                      "PortXmitWait=2000000000\n")
    stock = lab.run("ibqueryerrors", "--threshold-file", limits).stdout
    ours = [counter for each in check(lab, "--threshold-file", limits)[1]["findings"] for counter in each["counters"]]
    assert {(each["name"], str(each["value"])) for each in ours} == set(re.findall(r"\[(\w+) == (\d+)", stock))
    assert len(ours) == 2

    [finding] = check(lab)[1]["findings"]
    for arguments in re.findall(r"'ibx (perfquery [^']*)'", finding["advice"]):
        lab.ibx(*arguments.split()).checked()
    assert findings(lab) == []

    lab.console(f'Error "node00007" 100 {PORT_COUNTERS}')
    status, fabric = check(lab, "-t", 300)
    assert (status, fabric["status"]) == (3, "incomplete") and "node00007" in fabric["unchecked"][0]["message"]


def test_what_happens_during_an_interval(fresh_lab):
    lab = fresh_lab
    # -d traces each MAD on stderr, which tells when the first look has ended.
    with (lab.scratch / "trace").open("w+") as trace:
        with lab.start(IBX, "check", "--json", "--interval", 3, "-d", streams={2: trace.fileno()}) as process:
            wait_until(lambda: has_gone_quiet(lab.scratch / "trace"), "the first look")
            set_counter(lab, "leaf1-0", 3, "SymbolErrorCounter", 2)
            set_counter(lab, "leaf2-0", 1, "LinkDownedCounter", 2)
            lab.console('Unlink "node00015"')
            [fabric] = json.loads(process.wait(60).stdout)["fabrics"]
    assert [(each["kind"], *map(place_of, each["ends"])) for each in fabric["findings"]] == [
        ("flapping_link", ("leaf2-0", 1), host(8)), ("flapping_link", ("leaf3-1", 2), host(15)),
        ("rising_errors", ("leaf1-0", 3), ("agg1-0", 1))]


def has_gone_quiet(trace):
    size = trace.stat().st_size
    time.sleep(0.5)
    return size > 10_000 and size == trace.stat().st_size


def test_degraded_links(make_lab, baselines, tmp_path):
    def degraded(topology, a, b, rate):
        for near, far in ((a, b), (b, a)):
            topology, count = re.subn(rf'(?s)(\d "{near}"\t.*?\t"{far}"\[.*?)4xEDR', rf"\g<1>{rate}", topology, 1)
            assert count == 1
        return topology

    topology = fat_tree(4, 0x0002c90300000000, 1)
    topology = degraded(topology, "leaf1-0", "agg1-1", "1xEDR")
    for pod in (1, 2, 3):
        topology = degraded(topology, f"leaf{pod}-0", host(4 * pod)[0], "4xQDR")
    (tmp_path / "topo").write_text(topology)
    lab = make_lab("-p", f"mlx5_0:1={tmp_path}/topo")
    expected = [("narrow_link", {("leaf1-0", 4), ("agg1-1", 1)}),
                *(("slow_link", {(f"leaf{pod}-0", 1), host(4 * pod)}) for pod in (1, 2, 3))]
    assert findings(lab) == findings(lab, "--expect", "4xedr") == findings(lab, "--baseline", baselines[2]) == expected
    assert findings(lab, "--via", f"sim:{tmp_path}/topo") == expected
    assert findings(lab, "--expect", "4xQDR") == expected[:1]


def test_recabling(fresh_lab, baselines):
    lab = fresh_lab
    lab.console('Unlink "node00015"', 'Unlink "node00005"', 'Link "leaf3-1"[2] "node00005"[1]', 'Unlink "agg2-0"[3]')
    lab.resweep()
    assert findings(lab) == [("missing_node", {("leaf1-0", 2)}), ("thin_trunk", {("agg2-0", 3), ("core0-0", 3)})]
    for baseline in baselines:
        assert findings(lab, "--baseline", baseline) == [("missing_node", {("leaf3-1", 2), host(15)}),
                                                         ("missing_link", {("agg2-0", 3), ("core0-0", 3)}),
                                                         ("moved_link", {("leaf3-1", 2), host(5)})]


def test_subnet_managers_and_their_work(make_lab):
    lab = make_lab("--no-sm")
    status, fabric = check(lab)
    assert (status, [each["kind"] for each in fabric["findings"]]) == (1, ["no_master_sm"])
    assert [each["what"] for each in fabric["unchecked"]] == ["counters"]

    lab.start_sm()
    assert findings(lab) == []
    lab.signal_sm(signal.SIGSTOP)
    assert findings(lab, "-t", 300) == [("no_master_sm", {host(0)})]
    lab.kill_sm()
    assert findings(lab) == [("no_master_sm", {host(0)})]

    taken = re.search(r"^Lid:\.+(\d+)", lab.output("smpquery", "-D", "PI", "0,1,2", "1"), re.M)[1]
    lab.console(f'Baselid "node00009"[1] {taken}', 'Guid "node00011" 0x2c903000000c0')
    assert [(kind, ends & {host(1), host(9), ("leaf2-1", 2)}) for kind, ends in findings(lab, "-t", 300)] == [
        ("no_master_sm", set()), ("duplicate_guid", {("leaf2-1", 2)}), ("duplicate_lid", {host(1), host(9)})]


def test_a_link_that_the_master_leaves_alone(make_lab):
    lab = make_lab("--sm-option", "sweep_on_trap FALSE")
    lab.console('Unlink "node00009"', 'ReLink "node00009"')
    assert "Initialize" in lab.output("iblinkinfo")
    assert findings(lab) == [("inactive_link", {("leaf2-0", 2), host(9)})]


@pytest.mark.parametrize("key, state, expected", [
    ("1", "STANDBY", []), ("0x55", "MASTER", [("several_master_sms", {host(0), host(1)})])])
def test_a_second_opensm(key, state, expected, make_lab):
    """With another SM_Key it does not give way."""
    lab = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_1:1=fattree:2@node00001")
    folders = {"OSM_CACHE_DIR": str(lab.scratch), "OSM_TMP_DIR": str(lab.scratch)}
    guid = lab.output("ibstat", "-p", "mlx5_1").strip()
    with lab.start("opensm", "-g", guid, "-k", key, "-f", lab.scratch / "log", env=folders):
        wait_until(lambda: state in lab.run("sminfo", "-C", "mlx5_1", "-D", "0").stdout, "the second OpenSM")
        assert [each for each in findings(lab) if each[0].endswith(("_sm", "_sms"))] == expected


def test_several_fabrics_and_the_baseline_of_one(make_lab, tmp_path):
    two_fabrics = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_0:2=fattree:4")
    (tmp_path / "topo").write_text(two_fabrics.output("ibnetdiscover", "-P", 2))
    assert two_fabrics.ibx("check", "--via", "all").checked().stdout.count(": healthy\n") == 2
    result = two_fabrics.ibx("check", "--via", "all", "--json", "--baseline", tmp_path / "topo")
    assert result.status == 3
    assert [(each["via"], each["status"]) for each in json.loads(result.stdout)["fabrics"]] == [
        ("mlx5_0:1", "incomplete"), ("mlx5_0:2", "healthy")]


def test_colour_shows_only_on_a_terminal(lab, tmp_path):
    (tmp_path / "names").write_text('0x0002c90300000010 "rack\x1b[2J two"\n')
    plain = lab.ibx("check", "--via", "sim", "--node-name-map", tmp_path / "names")
    assert plain.status == 1 and "\x1b" not in plain.stdout and '"rack?[2J two" port 3' in plain.stdout
    screen, terminal = pty.openpty()
    lab.ibx("check", streams={1: terminal}, env={"NO_COLOR": ""})
    assert b"\x1b[1;32mhealthy\x1b[0m" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("status, options", [
    (2, ["--expect", "fast"]), (2, ["--interval", "0"]), (2, ["--baseline", ""]), (2, ["extra"]),
    (3, ["--baseline", "absent"]), (3, ["--thresholds", "absent"]), (3, ["--via", "mlx9_9"]),
])
def test_bad_arguments(status, options, lab):
    result = lab.ibx("check", *options)
    assert (result.status, result.stdout) == (status, "") and options[-1] in result.stderr
