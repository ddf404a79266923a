"""Choosing and opening the local port, in the shipped binary."""

import re
import shutil
import signal
from urllib.request import ProxyHandler, build_opener

import pytest

from iblab import IBX
from iblab.exporter import Exporter, Page
from iblab.waiting import wait_until

ALL_PORTS = ["mlx5_0:1", "mlx5_0:2", "mlx5_1:1"]
PORTS = ["-p", "mlx5_0:1=fattree:2", "-p", "mlx5_0:2=fattree:4", "-p", "mlx5_1:1=fattree:4@node00005"]


@pytest.fixture(scope="module")
def shared_host(make_module_lab):
    """mlx5_0:1 is on one fabric; mlx5_0:2 and mlx5_1:1 are on another, with the same LIDs and prefix."""
    return make_module_lab(*PORTS)


@pytest.fixture
def host(shared_host, tmp_path):
    """Its sysfs is put back after the test."""
    folders = [shared_host.sysfs / "infiniband", shared_host.sysfs / "infiniband_mad"]
    for folder in folders:
        shutil.copytree(folder, tmp_path / folder.name)
    yield shared_host
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(tmp_path / folder.name, folder)


def port_folder(lab, port):
    device, number = port.split(":")
    return lab.sysfs / "infiniband" / device / "ports" / number


def edit(lab, port, **files):
    for name, text in files.items():
        (port_folder(lab, port) / name.replace("__", "/")).write_text(text + "\n")


def vias(lab, *arguments, applet="discover", **how):
    return [fabric["via"] for fabric in lab.ibx(applet, "--json", *arguments, **how).checked().json()["fabrics"]]


def complaint(lab, *arguments):
    result = lab.ibx(*arguments)
    assert result.status != 0 and result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("applet", ["discover", "saquery"])
@pytest.mark.parametrize("line, expected", [
    ("", ["mlx5_0:1"]),
    ("--via mlx5_1", ["mlx5_1:1"]),
    ("--via mlx5_0:2", ["mlx5_0:2"]),
    ("-C mlx5_1", ["mlx5_1:1"]),
    ("-P 2", ["mlx5_0:2"]),
    ("--Ca mlx5_0 --Port 2", ["mlx5_0:2"]),
    ("--via mlx5_1 --via mlx5_0:1", ["mlx5_1:1", "mlx5_0:1"]),
    ("--via mlx5_1,mlx5_0:1", ["mlx5_1:1", "mlx5_0:1"]),
    ("--via mlx5_1 --via mlx5_0:2", ["mlx5_1:1"]),
    ("--via all", ["mlx5_0:1", "mlx5_0:2"]),
    ("--via mlx5_1 --via sim:fattree:2", ["mlx5_1:1", "sim:fattree:2"]),
])
def test_ways_to_choose(host, applet, line, expected):
    assert vias(host, *line.split(), applet=applet) == expected


@pytest.mark.parametrize("port", ALL_PORTS)
def test_a_port_guid_leads_where_the_stock_options_do(host, port):
    device, number = port.split(":")
    guid = re.findall(r"Port GUID: (\w+)", host.output("ibstat", device, number))[0]
    ours = host.output(IBX, "discover", "-p", "--via", guid)
    assert ours == host.output("ibnetdiscover", "-p", "-C", device, "-P", number)


def test_the_environment_chooses_unless_the_command_line_does(host):
    env = {"IBX_VIA": "mlx5_1, mlx5_0:1"}
    assert vias(host, env=env) == ["mlx5_1:1", "mlx5_0:1"]
    assert vias(host, "--via", "mlx5_0:2", env=env) == vias(host, "-P", 2, env=env) == ["mlx5_0:2"]


@pytest.mark.parametrize("line", ["saquery NR 1", "perfquery 2 1", "discover --cache saved"])
def test_an_address_or_a_cache_needs_exactly_one_fabric(host, line):
    assert "mlx5_0:1 and mlx5_0:2 are separate fabrics" in complaint(host, *line.split(), "--via", "all")
    assert not (host.scratch / "saved").exists()
    host.ibx(*line.split(), "--via", "mlx5_0:2", "--via", "mlx5_1").checked()
    (host.scratch / "saved").unlink(missing_ok=True)


def test_fabrics_are_worked_at_the_same_time(host):
    host.signal_sm(signal.SIGSTOP, fabric=0)
    try:
        result = host.ibx("saquery", "--via", "all", "-d", "-t", 100, "--json", "SMIR")
    finally:
        host.signal_sm(signal.SIGCONT, fabric=0)
    first, second = result.json()["fabrics"]
    assert first["error"]["kind"] == "timeout" and len(second["records"]) == 1
    trace = [line for line in result.stderr.splitlines() if "attribute 0x0018" in line]
    assert "mlx5_0:2" in trace[1] and "mlx5_0:1" in trace[-1], trace


def test_with_no_sm_ports_with_a_link_are_taken_and_told_apart(make_lab):
    lab = make_lab("--no-sm", *PORTS)
    assert vias(lab) == ["mlx5_0:1"]
    assert vias(lab, "--via", "all") == ["mlx5_0:1", "mlx5_0:2"]
    lab.start_sm(fabric=1)
    assert vias(lab) == ["mlx5_0:2"]
    assert vias(lab, "--via", "all") == ["mlx5_0:2", "mlx5_0:1"]


def test_ethernet_ports_and_broken_devices_are_passed_over(host):
    (host.sysfs / "infiniband/a_broken0").mkdir()
    edit(host, "mlx5_0:1", link_layer="Ethernet")
    edit(host, "mlx5_0:2", lid="")
    assert vias(host) == vias(host, "--via", "all") == ["mlx5_1:1"]
    assert "mlx5_0:1 is an Ethernet port" in complaint(host, "discover", "--via", "mlx5_0:1")
    assert "a_broken0 is broken" in complaint(host, "discover", "--via", "a_broken0")


@pytest.mark.parametrize("via", [[], ["--via", "all"]])
def test_a_port_that_went_down_makes_the_result_incomplete(host, via):
    edit(host, "mlx5_0:1", state="1: DOWN", phys_state="2: Polling")
    checked = host.ibx("check", "--nagios", *via)
    assert checked.status == 3 and "mlx5_0:1" in checked.stdout
    exported = host.ibx("exporter", "--once", *via)
    assert exported.status == 1 and Page(exported.stdout).value("exporter_fabric_up", fabric="mlx5_0:1") == 0
    assert "mlx5_0:1" in complaint(host, "portstate", *via, "leaf0-0", 2, "reset")

    edit(host, "mlx5_0:1", lid="0xffff", sm_lid="0x0")  # as if it had never been cabled
    assert "mlx5_0:1" not in host.ibx("check", *via).checked().stderr


def wait_for_fabrics(exporter, expected):
    exporter.scrape_when(lambda page: {labels["fabric"]: up for labels, up in page.samples("exporter_fabric_up")}
                         == expected, f"fabric_up to be {expected}")


def test_the_exporter_follows_ports_that_come_and_go(make_lab):
    lab = make_lab(*PORTS)
    lids = {port: (port_folder(lab, port) / "lid").read_text().strip() for port in ALL_PORTS}
    for port in ALL_PORTS:
        edit(lab, port, state="1: DOWN", lid="0x0", sm_lid="0x0")
    with Exporter(lab, "--via", "all", "--interval", 0.2) as exporter:
        edit(lab, "mlx5_0:2", lid=lids["mlx5_0:2"], sm_lid="0x1", state="4: ACTIVE")
        wait_for_fabrics(exporter, {"mlx5_0:2": 1})
        for port in "mlx5_1:1", "mlx5_0:1":
            edit(lab, port, lid=lids[port], sm_lid="0x1", state="4: ACTIVE")
        wait_for_fabrics(exporter, {"mlx5_0:1": 1, "mlx5_0:2": 1})
        edit(lab, "mlx5_0:2", state="1: DOWN")
        wait_for_fabrics(exporter, {"mlx5_0:1": 1, "mlx5_0:2": 0, "mlx5_1:1": 1})
        edit(lab, "mlx5_0:2", state="4: ACTIVE")
        wait_for_fabrics(exporter, {"mlx5_0:1": 1, "mlx5_0:2": 1})


@pytest.mark.parametrize("via, at_first", [([], {}), (["--via", "mlx5_0:1,mlx5_0:2"], {"mlx5_0:1": 0, "mlx5_0:2": 0})])
def test_the_exporter_may_start_before_its_ports_which_come_in_any_order(make_lab, via, at_first):
    lab = make_lab(*PORTS)
    lids = {port: (port_folder(lab, port) / "lid").read_text().strip() for port in ALL_PORTS}
    for port in ALL_PORTS:
        edit(lab, port, state="1: DOWN", lid="0x0", sm_lid="0x0")
    expected = dict(at_first)
    with Exporter(lab, *via, "--interval", 0.2) as exporter:
        for port in "mlx5_0:2", "mlx5_0:1":
            edit(lab, port, lid=lids[port], sm_lid="0x1", state="4: ACTIVE")
            expected[port] = 1
            wait_for_fabrics(exporter, expected)


def test_a_port_that_cannot_be_opened_is_passed_over_unless_it_was_named(host):
    with host.device_made("mlx5_0", "forbidden"):
        for arguments in [], ["--via", "all"]:
            result = host.ibx("discover", "--json", *arguments)
            assert [fabric["via"] for fabric in result.json()["fabrics"]] == ["mlx5_1:1"]
            assert "passing over mlx5_0:1: no permission" in result.stderr
        assert "no permission to open /dev/infiniband/umad0; run as root" in complaint(host, "discover", "-C", "mlx5_0")
        with host.device_made("mlx5_1", "forbidden"):
            assert "mlx5_0:1: no permission" in complaint(host, "discover")


def test_each_other_fault_has_its_own_advice(host):
    assert "this host has " + ", ".join(ALL_PORTS) in complaint(host, "discover", "--via", "mlx5_7")
    edit(host, "mlx5_1:1", state="1: DOWN", phys_state="2: Polling")
    assert "mlx5_1:1 is down (Polling); check its cable" in complaint(host, "discover", "--via", "mlx5_1")
    shutil.rmtree(host.sysfs / "infiniband_mad")
    assert "run 'modprobe ib_umad'" in complaint(host, "discover")
    assert host.output(IBX, "ports").count("mlx5_") == len(ALL_PORTS)
    shutil.rmtree(host.sysfs / "infiniband")
    assert "no InfiniBand device: load the adapter's driver" in complaint(host, "discover")


def test_ports_lists_what_ibstat_does(host):
    listed = host.ibx("ports", "--json").json()["ports"]
    assert [port["via"] for port in listed] == ALL_PORTS
    for port in listed:
        stock = dict(re.findall(r"^\s*(.+?): (.*)", host.output("ibstat", *port["via"].split(":")), re.M))
        assert [str(port[key]) for key in ("state", "physical_state", "lid", "sm_lid", "guid")] == [
            stock[key] for key in ("State", "Physical state", "Base lid", "SM lid", "Port GUID")]


def test_a_separate_smi_device_takes_the_smps_and_only_those(host):
    """mlx5_0:2 plays the SMI device of mlx5_1."""
    edit(host, "mlx5_1:1", cap_mask="0x400")
    edit(host, "mlx5_0:2", gids__0=(port_folder(host, "mlx5_1:1") / "gids/0").read_text().strip())
    log = host.state / "mads.log"
    host.settle()
    log.write_text("")
    host.ibx("discover", "--via", "mlx5_0:2").checked()
    host.ibx("perfquery", "--via", "mlx5_0:2", 2, 1).checked()
    host.settle()
    used = re.findall(r"ibx (\S+) smp=(\d+) perf=(\d+)", log.read_text())
    assert [(port, smps != "0", others != "0") for port, smps, others in used] == [
        ("mlx5_0:2", True, False), ("mlx5_1:1", False, True)]

    with host.device_made("mlx5_0", "forbidden"):
        host.ibx("perfquery", "--via", "mlx5_1", 2, 1).checked()
    shutil.rmtree(host.sysfs / "infiniband/mlx5_0")
    host.ibx("saquery").checked()
    assert "has no QP0" in complaint(host, "discover", "--source", "smp")


def test_the_index_of_the_default_partition_is_used(host):
    """The lab drops what is sent with an index whose real entry is empty, as all but the first are."""
    edit(host, "mlx5_1:1", pkeys__0="0xffff", pkeys__1="0x7fff")
    assert host.ibx("saquery", "--via", "mlx5_1", "-t", 1000).status == 0
    edit(host, "mlx5_1:1", pkeys__0="0x7fff", pkeys__1="0xffff")
    assert "no answer" in complaint(host, "saquery", "--via", "mlx5_1", "-t", 40)


def test_a_virtual_function_reaches_the_sa_and_says_what_it_cannot_do(host):
    expected = host.output("saquery", "-C", "mlx5_1")
    with host.device_made("mlx5_1", "virtual"):
        assert host.output(IBX, "saquery", "--via", "mlx5_1") == expected
        assert vias(host, "--via", "mlx5_1", "--via", "mlx5_0:2", applet="saquery") == ["mlx5_1:1"]
        assert "has no QP0" in complaint(host, "discover", "--via", "mlx5_1", "--source", "smp")
        assert "use the physical function" in complaint(host, "perfquery", "--via", "mlx5_1", 2, 1)


@pytest.mark.parametrize("removal", ["removed", "removed-quietly"])
@pytest.mark.parametrize("line, cue", [("discover", "route 0,1"), ("saquery", "to LID"), ("perfquery 2 1", "to LID"),
                                       ("perfquery --fabric", "route 0,1")])
def test_the_device_vanishes_in_mid_run(host, line, cue, removal):
    host.wire("latency 300000")
    try:
        with host.start(IBX, *line.split(), "-d", "--via", "mlx5_1") as command:
            command.wait_for_output(cue)
            with host.device_made("mlx5_1", removal):
                result = command.wait(20)
    finally:
        host.wire("ideal")
    assert result.status > 0 and result.stdout == ""
    assert "mlx5_1:1 is gone: its device was removed" in result.stderr.splitlines()[-1]
    assert vias(host, "--via", "mlx5_1") == ["mlx5_1:1"]


@pytest.mark.parametrize("removal", ["removed", "removed-quietly"])
def test_a_daemon_opens_a_device_again_when_it_returns(host, removal):
    def is_up():
        metrics = build_opener(ProxyHandler({})).open(url).read().decode()
        return re.findall(r"^\w+_fabric_up\{.*\} (\d)", metrics, re.M) == ["1"]

    with host.start(IBX, "exporter", "--via", "mlx5_1", "--listen", "127.0.0.1:0", "--interval", 0.1) as exporter:
        exporter.wait_for_output("/metrics")
        url = re.findall(r"http://\S+", exporter.stderr)[0]
        wait_until(is_up, "the first sweep")
        with host.device_made("mlx5_1", removal):
            wait_until(lambda: not is_up(), "the loss to be noticed")
        wait_until(is_up, "the port to be opened again")
