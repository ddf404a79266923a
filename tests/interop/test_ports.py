"""ibx ports, as a list and as a gate."""

import json
import re
import time

import pytest


def test_lists_what_ibstat_does(two_fabrics):
    ports = json.loads(two_fabrics.ibx("ports", "--json").checked().stdout)["ports"]
    rows = [line.split() for line in two_fabrics.ibx("ports").checked().stdout.splitlines()[1:]]
    assert [port["via"] for port in ports] == ["mlx5_0:1", "mlx5_0:2"]
    for port, row in zip(ports, rows):
        stock = dict(re.findall(r"^\s*([^:\n]+): (.*)", two_fabrics.output("ibstat", *port["via"].split(":")), re.M))
        wanted = [stock[name] for name in ("State", "Physical state", "Base lid", "SM lid", "Port GUID")]
        assert [str(port[name]) for name in ("state", "physical_state", "lid", "sm_lid", "guid")] == wanted
        assert row == [port["via"], *wanted[:2], port["rate"], *wanted[2:]]


def test_the_gate_follows_a_port_through_every_stage(make_lab):
    lab = make_lab("--no-sm")
    device, hidden = lab.sysfs / "infiniband", lab.sysfs / "hidden"

    def not_reached(*options):
        result = lab.ibx("ports", "--json", *options)
        (obstacle,) = json.loads(result.stdout)["not_reached"]
        assert result.status == 1 and f": {obstacle['stage']}: {obstacle['message']}\n" in result.stderr
        return obstacle["stage"]

    lab.console('Unlink "node00000"')
    device.rename(hidden)
    with lab.start("ibx", "ports", "--wait") as waiting:
        assert not_reached("--wait", "0") == "driver"
        hidden.rename(device)
        assert not_reached("--wait", "0") == "cable"
        lab.console('ReLink "node00000"')
        began = time.monotonic()
        assert not_reached("--wait", "0.3") == "subnet manager"
        assert time.monotonic() - began >= 0.3
        lab.start_sm()
        assert "Active" in waiting.wait(30).checked().stdout
    assert not_reached("--expect", "12xXDR") == "rate"


def test_a_port_at_its_rate_passes(lab):
    rate = json.loads(lab.ibx("ports", "--json").stdout)["ports"][0]["rate"]
    result = lab.ibx("ports", "-q", "--via", "all", "--wait", "--expect", rate.lower())
    assert (result.status, result.stdout, result.stderr) == (0, "", "")


def test_the_embedded_fabric_has_a_port_too(lab):
    assert lab.ibx("ports", "--via", "sim", "--expect", "SDR").status == 0
    assert ": rate: " in lab.ibx("ports", "--via", "sim", "--expect", "12xXDR").stderr


def test_an_unknown_name_gets_the_real_ones(lab):
    result = lab.ibx("ports", "--via", "mlx9")
    assert (result.status, result.stdout) == (1, "") and "mlx5_0:1" in result.stderr


@pytest.mark.parametrize("options", [["--wait", "soon"], ["--wait=-1"], ["--expect", "fast"], ["mlx5_0"]])
def test_bad_options_are_usage_errors(lab, options):
    result = lab.ibx("ports", *options)
    assert result.status == 2 and options[-1].split("=")[-1] in result.stderr
