"""What the commands make of a fabric of four planes. Only the embedded fabric has one."""

import json
import re
import subprocess

import pytest

from iblab.exporter import Page

CABLES = 16 + 16  # to hosts, and between switches


@pytest.fixture(scope="module")
def run(ibx):
    def output(*arguments, via="sim:xdr"):
        command = [ibx, *map(str, arguments), "--via", via]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return output


def test_a_picture_has_whole_switches_and_cables(run):
    dot = run("discover", "--format", "dot")
    assert len(re.findall("leaf[1-4]|spine[12]", dot)) == 6 and "/RT" not in dot and "1xXDR" not in dot


def test_slurm_gets_one_tree(run):
    lines = [line for line in run("discover", "--format", "slurm").splitlines() if not line.startswith("#")]
    assert lines == ["SwitchName=leaf1 Nodes=gpu[01-04]", "SwitchName=leaf3 Nodes=gpu[05-08]",
                     "SwitchName=spine1 Switches=leaf[1,3]", "SwitchName=spine2 Switches=leaf[1,3]"]


def test_a_plan_has_a_row_for_each_cable_and_the_fabric_meets_it(run, tmp_path):
    plan = tmp_path / "plan.csv"
    plan.write_text(run("discover", "--format", "csv"))
    assert [line.split(",")[4] for line in plan.read_text().splitlines()[1:]] == ["4xXDR"] * CABLES
    fabric, = json.loads(run("check", "--baseline", plan, "--expect", "800G", "--routes", "--json"))["fabrics"]
    assert fabric["findings"] == fabric["unchecked"] == []


def test_trace_follows_each_plane(run):
    fabric, = json.loads(run("trace", "gpu01 mlx5_0", "gpu05 mlx5_0", "--json"))["fabrics"]
    planes = [{hop["to"]["name"][-2:] for hop in path["hops"][:-1]} for path in fabric["paths"]]
    assert planes == [{"U1"}, {"U2"}, {"U3"}, {"U4"}] * 2


def test_a_module_is_exported_once_for_each_end_of_a_cable(run):
    assert len(Page(run("exporter", "--once", "--cables")).samples("cable_module_info")) == 2 * CABLES


def test_naming_one_plane_reads_the_whole_cable(run):
    ports = json.loads(run("cables", "MF0;leaf2:Q3400_RA/U3", 73, "--json"))["fabrics"][0]["ports"]
    assert len(ports) == 8


def test_ibportstate_enables_xdr_with_the_bits_above_the_fifth(run):
    after = run("ibportstate", "MF0;leaf2:Q3400_RA/U1", 73, "espeed", 64 + 32 + 8).split("After")[1]
    enabled = dict(re.findall(r"LinkSpeedExt(Enabled2?):\.+(.*)", after))
    assert enabled == {"Enabled": "106.25 Gbps", "Enabled2": "212.5 Gbps or undefined (3)"}


def test_saquery_shows_xdr_only_where_a_port_has_it(run):
    assert re.search(r"LinkSpeedExtActive2:\.+212.5 Gbps", run("saquery", "PIR", "1/1"))
    assert "LinkSpeedExtActive2" not in run("saquery", "PIR", "1/1", via="sim")
