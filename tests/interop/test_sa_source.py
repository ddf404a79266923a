"""--source sa, and ports without QP0, against OpenSM and ibnetdiscover."""

import json
from pathlib import Path

import pytest

from iblab import IBX

MIXED = Path(__file__).parent / "data/mixed.topo"
NOTICE = "stale while nodes hang"


def records(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def fabric_of(result):
    return json.loads(result.stdout)["fabrics"][0]


def test_prints_the_records_of_the_stock_tool(lab):
    with lab.counting() as mads:
        result = lab.ibx("discover", "--source", "sa", "--strict").checked()
    assert records(result.stdout) == records(lab.output("ibnetdiscover"))
    assert NOTICE in result.stderr and mads.smp == 0


def test_mixed_hardware_with_an_lmc(make_lab):
    lab = make_lab("-p", f"mlx5_0:1={MIXED}", "--opensm", "-l 1")
    walked, told = (fabric_of(lab.ibx("discover", "--json", "--source", source)) for source in ("smp", "sa"))
    assert (walked["source"], told["source"], told["failures"]) == ("smp", "sa", [])
    assert len(told["links"]) == len(walked["links"])
    for ours, real in zip(told["links"], walked["links"]):
        if ours["speed"] is None:
            assert real["speed"] in ("QDR", "FDR10")
            real["speed"] = None
        assert ours == real


def test_without_an_sm_it_says_so(make_lab):
    lab = make_lab("--no-sm")
    found, checked = (lab.ibx(applet, "--source", "sa") for applet in ("discover", "check"))
    assert (found.status, found.stdout) == (255, "")
    assert "no SM has set up" in found.stderr and "local node" not in found.stderr
    assert checked.status == 3 and "no SM has set up" in checked.stdout


def test_a_virtual_function_needs_no_option(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00003")  # OpenSM is on the first
    via = ("--via", "mlx5_1")
    expected = records(lab.output("ibnetdiscover", "-C", "mlx5_1"))
    with lab.device_made("mlx5_1", "virtual"):
        found = lab.ibx("discover", *via).checked()
        assert records(found.stdout) == expected
        assert "has no QP0" in found.stderr and NOTICE in found.stderr
        assert fabric_of(lab.ibx("check", "--json", *via).checked())["source"] == "sa"
        exported = lab.ibx("exporter", "--once", *via).checked()
        assert "node00005" in exported.stdout and NOTICE in exported.stderr
        with lab.silenced("node00005"):
            hung = lab.ibx("check", "-t", "200", "-r", "1", *via)
        assert hung.status != 0 and "node00005" in hung.stdout


def test_a_host_in_another_partition_is_unknown(make_lab, tmp_path):
    partitions = tmp_path / "partitions.conf"
    partitions.write_text("Default=0x7fff : ALL=limited, ALL_SWITCHES=full;\n")
    lab = make_lab("--opensm", f"-P {partitions}")
    result = lab.ibx("check", "--source", "sa", "--json")
    assert result.status == 3, result.stdout
    assert fabric_of(result)["findings"] == [] and "hides other partitions" in result.stdout


@pytest.mark.parametrize("line", ["discover --source opensm", f"check --source sa --from {MIXED}",
                                  "perfquery --source sa 1 1"])
def test_refuses_what_cannot_be_meant(lab, line):
    result = lab.run(IBX, *line.split())
    assert result.status != 0 and "--source" in result.stderr.splitlines()[0]
