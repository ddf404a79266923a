"""ibx perfquery against the stock perfquery, on both ports of a two-fabric adapter."""

import json
import re
import signal

import pytest

from iblab import IBX, wait_until

# ibsim counts MADs as traffic, so every query changes these.
TRAFFIC = re.compile(r"^(Port(?:Unicast)?(?:Xmit|Rcv)(?:Data|Pkts):\.+)\d+$", re.M)
PRESETS = [
    (1, "PortCounters.SymbolErrorCounter", 40000), (2, "PortCounters.SymbolErrorCounter", 40000),
    (2, "PortCounters.PortRcvErrors", 7), (3, "PortCounters.PortRcvErrors", 11), (2, "PortCounters.PortXmitWait", 99),
    (2, "PortCounters.LinkErrorRecoveryCounter", 255), (2, "PortCountersExtended.PortMultiCastRcvPkts", 2**30),
    (2, "PortRcvErrorDetails.PortLoopingErrors", 5), (2, "PortXmitDiscardDetails.PortInactiveDiscards", 6),
    (2, "PortOpRcvCounters.PortOpRcvData", 8), (2, "PortFlowCtlCounters.PortRcvFlowPkts", 9),
]
EVERYWHERE = [
    "", "-x", "-a", "-l", "-a -l", "{leaf}", "{leaf} 2", "-L {leaf} 0x2", "-x {leaf} 2", "{host}", "{host} 1",
    "-G {leaf_guid} 2", "-G {host_guid} 1", "-s 1 -G {leaf_guid} 2", "-l -x -G {leaf_guid} 1,2,4",
    "-a {leaf}", "-a -x {leaf}", "-a {host}", "{leaf} 255", "-l {leaf} 255", "-a -l {leaf}", "-a {leaf} 2",
    "-a {leaf} 1-3", "-a -x {leaf} 2,3", "{leaf} 3,1", "-l {leaf} 1-3", "-a -l {leaf} 1-2", "--ext {leaf} 2",
    "--extended --loop {leaf} 1-2", "-E {leaf} 2", "-D {leaf} 2", "-E -a {leaf}", "-E {leaf} 2,3", "-x -E -D {leaf} 2",
    *(f"--{group} {{leaf}} 2" for group in (
        "oprcvcounters", "flowctlcounters", "vloppackets", "vlopdata", "vlxmitflowctlerrors", "vlxmitcounters")),
    "{leaf} 99", "{leaf} 3-1", "-G 0x1234 1", "0 1", "-Z",
]
NOT_IN_IBSIM = ["-X", "-S", "-T", "-c", "--swportvlcong", "--rcvcc", "--slrcvfecn", "--slrcvbecn", "--xmitcc",
                "--vlxmittimecc"]
RESETS = ["-R {leaf} 2", "-r {leaf} 2", "-R {leaf} 2 0x0001", "-R {leaf} 2 0xf000", "-R {leaf} 2 0x10000",
          "-R -a {leaf}", "-r -a -l {leaf}", "-r -a {leaf} 1-2", "-R {leaf} 1,3", "-x -r {leaf} 2",
          "-x -R {leaf} 2 0x80", "-E -r {leaf} 2", "-D -R {leaf} 2 0x2"]


class Side:
    """One port of the adapter, and the fabric behind it."""

    def __init__(self, lab, port):
        self.lab, self.port = lab, port
        listing = lab.output("ibnetdiscover", "-p", "-P", port)
        self.linked = {(int(guid, 16), int(number)) for number, guid in
                       re.findall(r"^\w\w +\d+ +(\d+) (0x\w+) .* - \w\w ", listing, re.M)}
        self.names = {}
        for key, name in ("leaf", "leaf1-0"), ("host", "node00003 mlx5_0"):
            self.names[key], self.names[f"{key}_guid"] = re.search(
                rf"^\w\w +(\d+) +\d+ (0x\w+) .*\( '{name}' -", listing, re.M).groups()
        self.preset()

    def set(self, *counters, node="leaf1-0"):
        self.lab.console(*(f'PerformanceSet "{node}"[{port}] {name}={value}' for port, name, value in counters),
                         fabric=self.port - 1)

    def preset(self):
        self.set(*PRESETS)

    def run(self, program, arguments):
        return self.lab.run(program, "-C", "mlx5_0", "-P", self.port, *arguments.format(**self.names).split())

    def outcome(self, program, arguments):
        """The stock tool prints its fatal errors on stdout, so there only the status is compared."""
        result = self.run(program, arguments)
        return result.status, "" if result.status else TRAFFIC.sub(r"\1", result.stdout)


@pytest.fixture(scope="module")
def own_lab(make_module_lab):
    return make_module_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_0:2=fattree:6")


@pytest.fixture(scope="module")
def sides(own_lab):
    return {port: Side(own_lab, port) for port in (1, 2)}


@pytest.fixture
def perfquery(ibx_as):
    return ibx_as("perfquery")


@pytest.mark.parametrize("port", [1, 2])
@pytest.mark.parametrize("arguments", EVERYWHERE)
def test_prints_what_the_stock_tool_prints(sides, perfquery, port, arguments):
    assert sides[port].outcome(perfquery, arguments) == sides[port].outcome("perfquery", arguments)


@pytest.mark.parametrize("option", NOT_IN_IBSIM)
def test_a_group_that_ibsim_lacks_fails_there_and_works_on_the_embedded_fabric(sides, perfquery, option):
    arguments = f"-t 30 {option} {{leaf}} 2"
    assert sides[1].outcome(perfquery, arguments) == sides[1].outcome("perfquery", arguments) == (255, "")
    simulated = sides[1].lab.output(perfquery, "--via", "sim", option, "leaf1", 3)
    assert re.match(r"# \w+.*: Lid \d+ port 3\n(.*\n)?PortSelect:\.+3\n", simulated)


@pytest.mark.parametrize("arguments", RESETS)
def test_clears_what_the_stock_tool_clears(sides, perfquery, arguments):
    side = sides[2]

    def effect(program):
        printed = side.outcome(program, arguments)
        left = [side.outcome("perfquery", f"{group} {{leaf}} {ports}") for group, ports in
                [("", "1-3"), ("-x", 2), ("-E", 2), ("-D", 2)]]
        side.preset()
        return printed, left

    ours = effect(perfquery)
    assert ours == effect("perfquery") and ours[0][0] == 0


def test_a_mask_of_zero_clears_nothing(sides, perfquery):
    assert "resets nothing" in sides[1].run(perfquery, "-R {leaf} 2 0").checked().stderr
    assert re.search(r"PortRcvErrors:\.+7\n", sides[1].run("perfquery", "{leaf} 2").stdout)


def test_qp1_dropped_is_not_a_copy_of_vl15_dropped_as_in_the_stock_tool(sides, perfquery):
    sides[1].set((4, "PortCounters.VL15Dropped", 3))
    ours, stock = (re.findall(r"(?:QP1|VL15)Dropped:\.+(\d+)", sides[1].run(program, "{leaf} 4").stdout)
                   for program in (perfquery, "perfquery"))
    sides[1].set((4, "PortCounters.VL15Dropped", 0))
    assert (ours, stock) == (["0", "3"], ["3", "3"])


def test_takes_a_name_and_gives_json(sides):
    fabric, = sides[2].lab.ibx("perfquery", "--via", "mlx5_0:2", "--json", "leaf1-0", 2).checked().json()["fabrics"]
    port, = fabric["ports"]
    assert (fabric["via"], port["lid"], port["port"]) == ("mlx5_0:2", int(sides[2].names["leaf"]), 2)
    assert port["counters"]["PortRcvErrors"] == 7 and port["saturated"] == ["LinkErrorRecoveryCounter"]


@pytest.mark.parametrize("arguments", ["--fabric -R", "--fabric 1", "--fabric -X", "--count 2", "--interval 0",
                                       "--interval 1 -r", "--sample 5 -x", "1 one", "-R 1 1 all", "--via all 1 1"])
def test_refuses_what_makes_no_sense_before_asking_for_counters(own_lab, arguments):
    with own_lab.counting() as mads:
        result = own_lab.ibx("perfquery", *arguments.split())
    assert (result.status, result.stdout, mads.perf) == (2, "", 0) and result.stderr


def test_fabric_reads_every_port_that_the_stock_tools_find_on_both_fabrics(own_lab, sides):
    with own_lab.counting() as mads:
        result = own_lab.ibx("perfquery", "--fabric", "--via", "all", "--json").checked()
    assert (mads.overflowed, result.stderr) == (0, "")
    fabrics = result.json()["fabrics"]
    assert [fabric["via"] for fabric in fabrics] == ["mlx5_0:1", "mlx5_0:2"]
    for side, fabric in zip(sides.values(), fabrics):
        assert {(int(port["port_guid"], 16), port["port"]) for port in fabric["ports"]} == side.linked
        assert fabric["complete"] and fabric["failures"] == []
        port, = (port for port in fabric["ports"] if (port["node"], port["port"]) == ("leaf1-0", 2))
        assert port["peer"]["node"].startswith("node000") and port["saturated"] == ["LinkErrorRecoveryCounter"]
        stock = side.run("perfquery", "{leaf} 2").stdout + side.run("perfquery", "-x {leaf} 2").stdout
        steady = {name: int(value) for name, value in re.findall(r"(\w+):\.+(\d+)\n", TRAFFIC.sub("", stock))
                  if name not in ("PortSelect", "QP1Dropped")}
        assert steady.items() <= port["counters"].items() and len(steady) == 15


def test_the_table_names_both_ends_and_the_errors(own_lab, sides, tmp_path):
    names = tmp_path / "names"
    names.write_text(f'{sides[1].names["leaf_guid"]} "rack 7"\n')
    table = own_lab.output(IBX, "perfquery", "--fabric", "--node-name-map", names)
    assert table.startswith("# mlx5_0:1: 96 of 96 linked ports read\n") and len(table.splitlines()) == 98
    assert re.search(r"^rack 7 +2 +node00005 mlx5_0\[1\] .* LinkErrorRecoveryCounter=255\(full\) PortRcvErrors=7$",
                     table, re.M)


def test_silent_nodes_are_named_and_the_rest_is_read(own_lab):
    own_lab.console('Error "node00009" 100 0x1d')  # it answers discovery, but not for PortCountersExtended
    with own_lab.silenced("node00007"):
        result = own_lab.ibx("perfquery", "--fabric", "--json", "-t", 300)
    own_lab.console('Error "node00009" 0')
    fabric, = result.json()["fabrics"]
    unknown, known = fabric["failures"]
    assert (result.status, fabric["complete"], len(fabric["ports"])) == (1, False, 94)
    assert (unknown["behind"]["node"], unknown["behind"]["port"]) == ("leaf1-1", 2)
    assert (known["node"], known["kind"]) == ("node00009 mlx5_0", "no_answer") and known["message"] in result.stderr


@pytest.mark.parametrize("target", ["--fabric", "leaf2-0 1"])
def test_intervals_give_deltas_and_outlive_a_reset(sides, target):
    side = sides[1]
    lid = side.lab.ibx("perfquery", "--json", "leaf2-0", 1).json()["fabrics"][0]["ports"][0]["lid"]

    def readings():
        documents = [json.loads(line) for line in watcher.stdout.split("\n")[:-1]]
        return [port for document in documents for port in document["fabrics"][0]["ports"]
                if (port["lid"], port["port"]) == (lid, 1)]

    with side.lab.start(IBX, "perfquery", "--interval", 0.1, "--json", *target.split()) as watcher:
        wait_until(readings)
        side.set((1, "PortCounters.PortRcvErrors", 30), node="leaf2-0")
        wait_until(lambda: readings()[-1]["counters"]["PortRcvErrors"] == 30)
        side.run("perfquery", f"-R {lid} 1 0x8").checked()
        wait_until(lambda: readings()[-1]["counters"]["PortRcvErrors"] == 0)
        assert watcher.stop(signal.SIGINT).status == 0
    seen = readings()
    assert sum(port["deltas"]["PortRcvErrors"] for port in seen) == 30
    assert [port["reset"] for port in seen if port["reset"]] == [["PortRcvErrors"]]


def test_rates_are_in_bytes(own_lab):
    lines = own_lab.output(IBX, "perfquery", "--interval", 0.05, "--count", 2, "--json", "node00003").splitlines()
    first, second = (json.loads(line)["fabrics"][0]["ports"][0] for line in lines)
    sent = 4 * (second["counters"]["PortXmitData"] - first["counters"]["PortXmitData"])
    assert second["deltas"]["PortXmitData"] == sent > 0
    assert second["rates"]["PortXmitData"] == pytest.approx(sent / second["seconds"])


def test_lost_output_is_a_failure(own_lab):
    with open("/dev/full", "w") as full:
        result = own_lab.ibx("perfquery", "--fabric", "--interval", 0.05, streams={1: full.fileno()})
    assert result.status == 255 and "No space left" in result.stderr


def test_with_no_sm_it_says_so_and_fails(make_lab):
    lab = make_lab("--no-sm")
    for arguments in [], ["--fabric"], ["--fabric", "--interval", 1]:
        result = lab.ibx("perfquery", *arguments)
        assert (result.status, result.stdout) == (255, "") and "no subnet manager" in result.stderr
    fabric, = lab.ibx("perfquery", "--fabric", "--json").json()["fabrics"]
    assert not fabric["complete"] and fabric["failures"][0]["kind"] == "not_run"
