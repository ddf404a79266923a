"""ibx cables, ibx nodes and --cables elsewhere, against the lab's nvidia-agent, which shares no code with lib/."""

import csv
import io
import json
import re
import subprocess

import pytest

from iblab.exporter import Exporter, Page
from iblab.nvidia import NvidiaAgent

FADING = {"raw_ber": [2, 5], "effective_ber": [4, 9], "symbol_ber": [3, 11], "symbol_errors": 7650,
          "effective_errors": 1020000, "down_reason": 2, "rx_dbm": [0, -9, 1, 0], "serial": "FADING"}


@pytest.fixture(scope="module")
def guid(lab):
    nodes = re.findall(r'"[SH]-(\w+)"\s+# "([\w-]+)', lab.output("ibnetdiscover"))
    return {name: "0x" + number for number, name in nodes}


@pytest.fixture(scope="module")
def running_agent(lab):
    with NvidiaAgent(lab) as started:
        yield started


@pytest.fixture
def agent(running_agent):
    """Whatever a test has ibx do, none of its requests could change a device."""
    running_agent.set({})
    yield running_agent
    assert running_agent.harm() == ""


def fabric_of(lab, *arguments):
    return lab.ibx(*arguments, "--json").json()["fabrics"][0]


def kinds_of(fabric):
    return [finding["kind"] for finding in fabric["findings"]]


@pytest.mark.parametrize("firmware", [{}, {"takes_ib_port_numbers": False, "takes_microwatts": False}])
def test_the_worst_cable_comes_first(lab, agent, guid, firmware):
    agent.set({guid["leaf1-0"]: {"ports": {"3": FADING}} | firmware})
    ports = fabric_of(lab, "cables")["ports"]
    worst, module = ports[0], ports[0]["module"]
    assert len(ports) == 96 and sum(port["symbol_ber"] != 0 for port in ports) == 1
    assert (worst["guid"], worst["port"], worst["peer"]["name"]) == (guid["leaf1-0"], 3, "agg1-0")
    assert (worst["raw_ber"], worst["effective_ber"], worst["symbol_ber"]) == (2e-5, 4e-9, 3e-11)
    assert (worst["symbol_errors"], worst["last_down"]) == (7650, "high error rate")
    assert [module[key] for key in ("vendor", "part", "serial", "celsius", "metres")] == [
        "NVIDIA", "MMA4Z00-NS", "FADING", 58, 3]
    assert module["rx_dbm"] == pytest.approx([0, -9, 1, 0], abs=0.02)
    rows = lab.ibx("cables").checked().stdout.splitlines()
    assert len(rows) == 48 + 2 and "48 cables read, 1 outside a limit" in rows[0] and "FADING" in rows[2]


@pytest.mark.parametrize("dim", [3, 4])
def test_each_port_of_a_cage_has_its_own_light(lab, agent, guid, dim, tmp_path):
    agent.set({guid["leaf1-0"]: {"ports": {str(dim): {"rx_dbm": [0, -9, 1, 0]}}}})
    lab.ibx("snapshot", "--cables", tmp_path / "saved.ibx").checked()
    for source in [], ["--from", tmp_path / "saved.ibx"]:
        ports = fabric_of(lab, "cables", *source)["ports"]
        assert [(port["name"], port["port"]) for port in ports if port["troubles"]] == [("leaf1-0", dim)]


def test_naming_a_port_asks_only_its_ends(lab, agent):
    with lab.counting() as mads:
        text = lab.ibx("cables", "leaf1-0", 3).checked().stdout
    assert mads.other == 2 * 11 + 2  # and two to the SA
    assert "RS(544,514)" in text and "nothing is wrong" in text and re.search(r"\n +1 +100000 #{16}\n", text)
    assert lab.ibx("cables", "leaf1-0", 9).status == 2


def test_an_interval_divides_the_growth_of_errors_by_that_of_bits(lab, agent, guid):
    agent.set({guid["leaf1-0"]: {"ports": {"3": {"growth": {"bits": 10**12, "symbol_errors": 50}}}}})
    worst, *others = fabric_of(lab, "cables", "--interval", 0.01)["ports"]
    assert worst["symbol_ber"] == pytest.approx(5e-11) and worst["gained"]["symbol_errors"] == 50
    assert {port["symbol_ber"] for port in others} == {None}


def test_no_cell_becomes_a_formula(lab, agent, guid):
    hostile = {"vendor": "=1+1", "part": '@a","=b', "serial": "-2\x1b[2J\n"}
    agent.set({guid["leaf1-0"]: {"ports": {"1": FADING | hostile}}})
    rows = list(csv.DictReader(io.StringIO(lab.ibx("cables", "--csv").checked().stdout)))
    assert len(rows) == 48 and [rows[0][key] for key in hostile] == ["'=1+1", "'@a\",\"=b", "'-2?[2J"]
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert "\x1b" not in lab.ibx("cables").stdout + lab.ibx("check", "--cables").stdout


def test_a_node_without_the_class_is_one_line(lab, agent, guid):
    agent.set({guid["node00003"]: {"silent": True}, guid["leaf1-0"]: {"refuses": True}})
    result = lab.ibx("cables", "--json", "-t", 300).checked()
    assert len(result.json()["fabrics"][0]["ports"]) == 96 - 5
    assert [line.count("not supported") for line in result.stderr.splitlines()] == [1, 1]
    checked = lab.ibx("check", "--cables", "--json", "-t", 300)
    assert checked.status == 3 and checked.json()["fabrics"][0]["findings"] == []


def test_keys(lab, agent, guid, tmp_path):
    agent.set({guid["leaf1-0"]: {"key": 0xBEEF}, guid["leaf2-0"]: {"key": 7}})
    (tmp_path / "guid2vskey").write_text(f"{guid['leaf1-0']} 0x000000000000beef\n\n")
    assert len(fabric_of(lab, "cables", "--vs-key", 7, "--vs-key-file", tmp_path / "guid2vskey")["ports"]) == 96


def test_nodes_agree_with_vendstat(lab, agent, guid):
    agent.set({guid["leaf1-0"]: {"firmware": [31, 2010, 4], "psid": "MT_42", "celsius": 71, "watts": [140, 0]}})
    fabric = fabric_of(lab, "nodes")
    leaf, = (node for node in fabric["nodes"] if node["guid"] == guid["leaf1-0"])
    assert [leaf[key] for key in ("name", "firmware", "psid", "celsius", "serial")] == [
        "leaf1-0", "31.2010.4", "MT_42", 71, "MT2233X00001"]
    assert [fan["rpm"] for fan in leaf["fans"]] == [9000, 9100]
    assert [(one["dc_status"], one["watts"]) for one in leaf["power_supplies"]] == [("OK", 140), ("0x2", None)]
    assert sorted(entry["nodes"] for entry in fabric["firmware"]) == [1, 16, 19]
    stock = dict(re.findall(r"(\w+): +(\S+)", lab.output("vendstat", "-N", "-G", guid["leaf1-0"])))
    assert (stock["fw_psid"].strip("'"), int(stock["hw_uptime"], 16)) == (leaf["psid"], leaf["uptime_seconds"])


def test_only_cables_sends_vendor_mads(lab, agent, tmp_path):
    with lab.counting() as mads:
        lab.ibx("snapshot", tmp_path / "plain.ibx").checked()
        lab.ibx("check").checked()
    assert mads.other == 2  # each asks the SA for IPoIB's group
    assert "snapshot --cables" in lab.ibx("cables", "--from", tmp_path / "plain.ibx").stderr
    assert lab.ibx("check", "--cables", "--from", tmp_path / "plain.ibx").status == 3


def test_a_snapshot_gives_the_same_reports_and_serves_as_baseline(lab, agent, guid, tmp_path):
    saved = tmp_path / "good.ibx"
    lab.ibx("snapshot", "--cables", saved).checked()
    for applet in ("cables", "nodes"):
        assert fabric_of(lab, applet, "--from", saved) == fabric_of(lab, applet)
    assert lab.ibx("check", "--cables", "--baseline", saved).status == 0
    agent.set({guid["leaf1-0"]: {"ports": {"3": {"serial": "NEW"}}}, guid["leaf2-0"]: {"uptime": 100},
               guid["core0-0"]: {"celsius": 110, "slow_fans": [1], "firmware": [31, 2014, 1]}})
    assert kinds_of(fabric_of(lab, "check", "--cables", "--baseline", saved)) == [
        "hot_switch", "failed_fan", "restarted_switch", "replaced_cable", "changed_firmware", "mixed_firmware"]


def test_only_cables_finds_the_demonstrations_fading_cable(ibx):
    def kinds(*options):
        result = subprocess.run([ibx, "check", "--via", "sim", "--json", *options], capture_output=True)
        return kinds_of(json.loads(result.stdout)["fabrics"][0])

    assert sorted(kinds("--cables")) == sorted([*kinds(), "high_error_rate"])


def test_trace_shows_each_hops_cable(lab, agent, guid):
    agent.set({guid["leaf1-0"]: {"ports": {"1": FADING}}})
    result = lab.ibx("trace", "--cables", "node00000", "node00004")
    assert result.status == 1 and "symbol error rate 3e-11" in result.stdout and "FADING" in result.stdout
    assert lab.ibx("trace", "--cables", "node00000", "node00005").status == 0


def test_metrics(lab, agent, guid, require):
    require("promtool")
    leaf = guid["leaf1-0"]
    agent.set({leaf: {"ports": {"3": FADING | {"vendor": 'a"\\b'}}, "slow_fans": [0], "celsius": 71}})
    page = Page(lab.ibx("exporter", "--once", "--cables", "--sensors").checked().stdout)
    assert page.value("cable_symbol_ber", guid=leaf, port=3, uplink="agg1-0") == 3e-11
    assert page.value("cable_symbol_errors_total", guid=leaf, port=3) == 7650
    assert [labels["port"] for labels, value in page.samples("cable_module_alarm") if value] == ["3"]
    assert page.value("switch_temperature_celsius", guid=leaf) == 71
    assert page.value("switch_fan_rpm", guid=leaf, fan=1) == 9100
    assert page.value("switch_fan_status_info", guid=leaf, status="ERROR") == 1
    assert page.value("switch_power_supply_dc_power_status_info", guid=leaf, psu=0, status="OK") == 1
    assert page.value("switch_hardware_info", guid=leaf, firmware_version="31.2012.1068", switch="leaf1-0") == 1
    judged = subprocess.run(["promtool", "check", "metrics"], input=page.text, text=True, capture_output=True)
    # The one remark is about a released name. Under another, the alert rules that users installed would fall silent.
    remark = 'infiniband_cable_received_bits_total use base unit "bytes" instead of "bits"\n'
    assert (judged.returncode, judged.stdout + judged.stderr) == (3, remark)
    assert "infiniband_cable_" not in lab.ibx("exporter", "--once", "--sensors").stdout


def test_the_exporter_reads_hardware_on_a_beat_of_its_own(lab, agent, guid):
    leaf = guid["leaf1-0"]
    agent.set({leaf: {"key": 7}})
    with Exporter(lab, "--sensors", "--vs-key", 7, "--interval", 0.1, "--hardware-interval", 0.5) as exporter:
        exporter.scrape_when(lambda page: page.samples("switch_temperature_celsius", guid=leaf))
        agent.set({leaf: {"key": 7, "celsius": 80}})
        exporter.scrape_when(lambda page: page.value("switch_temperature_celsius", guid=leaf) == 80)
