"""iblinkinfo, the node lists and ibqueryerrors beside the stock tools."""

import json
import re
from pathlib import Path

import pytest

from iblab import IBX

MIXED = Path(__file__).parent / "data/mixed.topo"
EDGE_1, EDGE_2 = "S-0002c90400000010", "S-0002c90400000020"
HOST, QUIET_HOST = "H-0002c90400000110", "H-0002c90400000160"
NODE_LISTS = ["ibhosts", "ibswitches", "ibrouters", "ibnodes"]


def steady(text):
    """ibsim's traffic counters count the MADs that read them."""
    return re.sub(r"(Data|Pkts) == \d+ \([^)]*\)", r"\1", text)


def agree(lab, tool, *options, quiet=True):
    stock, ours = lab.run(tool, *options), lab.ibx(tool, *options)
    assert steady(ours.stdout) == steady(stock.stdout)
    assert ours.status == stock.status
    assert not quiet or ours.stderr == ""
    return ours


def count_errors(lab, *settings):
    lab.console(*(f'PerformanceSet "{node}"[{port}] {counter}' for node, port, counter in settings))


@pytest.fixture(scope="module")
def mixed(make_module_lab):
    """With errors on a switch, on an idle port of another, and on a host."""
    lab = make_module_lab("-p", f"mlx5_0:1={MIXED}")
    count_errors(lab, (EDGE_1, 4, "PortCounters.SymbolErrorCounter=40000"), (EDGE_1, 4, "PortCounters.PortXmitWait=9"),
                 (EDGE_1, 5, "PortCounters.SymbolErrorCounter=40000"), (EDGE_2, 8, "PortCounters.LinkDownedCounter=3"),
                 (EDGE_2, 6, "PortCounters.PortRcvSwitchRelayErrors=2"), (HOST, 1, "PortCounters.PortXmitDiscards=7"))
    return lab


@pytest.fixture(params=["lab", "mixed"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("options", [
    "", "-l", "-d", "-p", "-lp", "--switches-only -l", "--cas-only", "-n 2", "-D 0", "-D 0,1", "-D 0,1 -l",
    "-D 0,1 -a", "-D 0,1,3 -a", "-D 0,1,3 -a -n 2", "-o 4 -t 500"])
def test_iblinkinfo(either, options):
    agree(either, "iblinkinfo", *options.split())


@pytest.mark.parametrize("tool", NODE_LISTS)
def test_node_lists_live_and_from_a_file(either, tool, tmp_path):
    agree(either, tool)
    agree(either, tool, "-C", "mlx5_0", "-P", "1")
    (tmp_path / "topology").write_text(either.output("ibnetdiscover"))
    agree(either, tool, tmp_path / "topology")
    assert either.ibx(tool, tmp_path / "absent").status != 0


def test_ibnodes_walks_once(lab):
    with lab.counting() as once:
        lab.ibx("ibhosts").checked()
    with lab.counting() as both:
        lab.ibx("ibnodes").checked()
    assert both.smp < once.smp * 1.5


def test_iblinkinfo_on_caches_and_after_changes(make_lab, tmp_path):
    lab = make_lab("-p", f"mlx5_0:1={MIXED}")
    before, after, names = tmp_path / "before", tmp_path / "after", tmp_path / "names"
    lab.output("ibnetdiscover", "--cache", before)
    names.write_text('0x0002c90400000010 "first edge"\n')
    for options in ([], ["--switches-only"], ["-S", "0x0002c90400000010"], ["--node-name-map", names]):
        agree(lab, "iblinkinfo", "--load-cache", before, *options)
    assert agree(lab, "iblinkinfo", "--diff", before).stdout == ""

    lab.console(f'Unlink "{EDGE_1}"[4]', f'Unlink "{EDGE_1}"[5]', f'Unlink "{EDGE_2}"[6]',
                f'Link "{EDGE_1}"[5] "{QUIET_HOST}"[1]')
    lab.resweep()
    lab.output("ibnetdiscover", "--cache", after)
    for options in (["--diff", before], ["--diff", before, "-l"], ["--diff", before, "--diffcheck", "state"],
                    ["--diff", after, "--load-cache", before], ["--diff", before, "--cas-only"],
                    ["--filterdownports", before], ["--filterdownports", before, "-d"]):
        assert agree(lab, "iblinkinfo", *options).stdout

    # The stock tool crashes on this.
    after.write_bytes(after.read_bytes().replace(b"edge #2", b"edge #3"))
    renamed = lab.output(IBX, "iblinkinfo", "--diff", after, "--diffcheck", "nodedesc")
    assert re.fullmatch(r"< Switch: \w+ edge #3.*\n> Switch: \w+ edge #2.*\n", renamed)


def test_a_node_is_chosen_by_guid_or_name(lab):
    by_route = lab.output("iblinkinfo", "-D", "0,1")
    assert lab.output(IBX, "iblinkinfo", "-S", by_route.split()[1]) == by_route
    assert lab.output(IBX, "iblinkinfo", "-S", "leaf0-0") == by_route
    for tool in ("iblinkinfo", "ibqueryerrors"):
        unknown = lab.ibx(tool, "-G", "0x1234")
        assert unknown.status == lab.run(tool, "-G", "0x1234").status == 0 and "0x0000000000001234" in unknown.stderr
        assert lab.ibx(tool, "-D", "0,1,99").status != 0 and lab.ibx(tool, "-G", "nobody").status != 0


def test_a_silent_host_leaves_its_port_unavailable(fresh_lab):
    lab = fresh_lab
    with lab.silenced("node00007"):
        result = agree(lab, "iblinkinfo", "-t", 100, quiet=False)
        assert "Port not available" in result.stdout and '"leaf1-1" port 2' in result.stderr
        assert lab.ibx("iblinkinfo", "-t", 100, "-D", "0,1").stderr == ""
        agree(lab, "ibhosts", "-t", 100, quiet=False)


@pytest.mark.parametrize("options", [
    "", "-r", "--data", "-c", "-s SymbolErrorCounter,PortXmitWait", "--switch", "--ca --router", "--counters",
    "--counters -r --ca", "--skip-sl -R", "-D 0,1", "--verbose --details -c --data --report-port --switch --ca"])
def test_ibqueryerrors(either, options):
    agree(either, "ibqueryerrors", *options.split())


def test_ibqueryerrors_with_thresholds_and_a_cache(mixed, tmp_path):
    (tmp_path / "limits").write_text("PortXmitWait=9\n# a comment\nSymbolErrorCounter=0x9c40\nPortXmitDiscards=6\n")
    result = agree(mixed, "ibqueryerrors", "--threshold-file", tmp_path / "limits")
    assert "[SymbolErrorCounter == 65535]" in result.stdout and result.status == 1
    mixed.output("ibnetdiscover", "--cache", tmp_path / "cache")
    with mixed.counting() as mads:
        ours = mixed.ibx("ibqueryerrors", "--load-cache", tmp_path / "cache")
    assert ours.stdout == mixed.run("ibqueryerrors", "--load-cache", tmp_path / "cache").stdout and mads.smp < 20


def test_details_have_their_true_names_and_resets_are_asked_for(fresh_lab):
    lab = fresh_lab
    errors = [("leaf1-0", 3, "PortCounters.PortXmitDiscards=7"), ("node00003", 1, "PortCounters.PortRcvErrors=2"),
              ("leaf1-0", 3, "PortXmitDiscardDetails.PortInactiveDiscards=7"),
              ("node00003", 1, "PortRcvErrorDetails.PortLocalPhysicalErrors=2")]
    count_errors(lab, *errors)
    report = lab.ibx("ibqueryerrors", "--details").stdout
    assert "port 3: [PortXmitDiscards == 7] [PortInactiveDiscards == 7]" in report
    assert "port 1: [PortRcvErrors == 2] [PortLocalPhysicalErrors == 2]" in report

    def packets():
        return sum(map(int, re.findall(r"PortXmitPkts == (\d+)", lab.output("ibqueryerrors", "--counters"))))

    before = packets()
    assert lab.ibx("ibqueryerrors", "--details", "-k", "--ca").status == 1
    assert "node00003" not in lab.run("ibqueryerrors").stdout and "leaf1-0" in lab.run("ibqueryerrors").stdout
    assert lab.ibx("ibqueryerrors", "--details", "-k").status == 1
    assert lab.run("ibqueryerrors").status == 0 and packets() > before
    count_errors(lab, *errors[:2])
    assert "Inactive" not in lab.ibx("ibqueryerrors", "--details").stdout
    before = packets()
    assert lab.ibx("ibqueryerrors", "-K").status == 1
    assert packets() < before / 2 and lab.run("ibqueryerrors").status == 1


def test_a_silent_agent_is_counted_and_named(fresh_lab):
    fresh_lab.console('Error "node00007" 100 1', 'Error "node00007" 100 18')
    result = fresh_lab.ibx("ibqueryerrors", "-t", 100)
    assert "PMA query failures" in result.stdout and "node00007" in result.stderr and result.status == 0


def test_without_an_sm_ibqueryerrors_fails_and_says_why(make_lab):
    lab = make_lab("--no-sm")
    result = lab.ibx("ibqueryerrors")
    assert (result.status, result.stdout) == (255, "") and "no subnet manager" in result.stderr
    agree(lab, "iblinkinfo")


def test_json_and_a_snapshot(mixed, tmp_path):
    mixed.ibx("snapshot", tmp_path / "saved")
    for tool in ["iblinkinfo", *NODE_LISTS]:
        assert mixed.output(IBX, tool, "--from", tmp_path / "saved") == mixed.output(IBX, tool)

    def members(tool, name, *options):
        return json.loads(mixed.ibx(tool, "--json", *options).stdout)["fabrics"][0][name]

    assert len(members("iblinkinfo", "ports")) == len(mixed.output("iblinkinfo", "-l").splitlines())
    assert {port["state"] for port in members("iblinkinfo", "ports", "-d")} == {"Down"}
    assert len(members("ibswitches", "nodes")) == len(mixed.output("ibswitches").splitlines())
    for source in ([], ["--from", tmp_path / "saved"]):
        counted = [port["counters"] for port in members("ibqueryerrors", "ports", *source)]
        assert {"PortXmitDiscards": 7} in counted and {"SymbolErrorCounter": 40000} in counted
