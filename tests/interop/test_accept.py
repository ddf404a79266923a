"""ibx accept, and what check, trace and the exporter then hold the fabric to."""

import json
import subprocess

import pytest

from iblab.exporter import Page


def findings(result):
    return [(one["kind"], sorted({end["name"] for end in one["ends"]}))
            for fabric in result.json()["fabrics"] for one in fabric["findings"]]


@pytest.fixture
def offline(ibx, tmp_path):
    """Runs ibx with no fabric, and with a state folder of its own."""
    def run(*arguments, state=tmp_path / "state"):
        return subprocess.run([ibx, *map(str, arguments)], env={"IBX_STATE": str(state)} if state else {}, cwd=tmp_path,
                              capture_output=True, text=True, check=False)
    return run


def test_the_fabric_is_held_to_what_was_accepted_until_a_part_is_accepted_anew(fresh_lab):
    lab, stored = fresh_lab, fresh_lab.state / "ibx/accepted"
    assert "ibx accept" in lab.ibx("check").checked().stdout
    lab.ibx("accept").checked()
    assert "ibx accept" not in lab.ibx("check").checked().stdout
    accepted = stored.read_bytes()

    lab.console('Unlink "node00007"', 'Unlink "core1-1"')
    lab.resweep()
    spine, host = ("missing_node", ["agg0-1", "agg1-1", "agg2-1", "agg3-1", "core1-1"]), \
        ("missing_node", ["leaf1-1", "node00007 mlx5_0"])
    assert findings(lab.ibx("check", "--json")) == [spine, host]
    assert findings(lab.ibx("trace", "--json", "node00001", "node00007")) == [host]
    assert Page(lab.ibx("exporter", "--once").stdout).samples("exporter_finding_info", hosts="node00007")
    refused = lab.ibx("accept", "--json")
    assert refused.status == 1 and stored.read_bytes() == accepted
    assert [one["change"] for one in refused.json()["fabrics"][0]["changes"]] == ["removed", "removed"]

    lab.ibx("accept", "--only", "node00007").checked()
    assert findings(lab.ibx("check", "--json")) == [spine]
    lab.ibx("accept", "--force").checked()
    assert findings(lab.ibx("check", "--json")) == []

    lab.console('ReLink "node00007"', 'ReLink "core1-1"')
    lab.resweep()
    lab.ibx("accept", "--only", "core1-1").checked()
    assert findings(lab.ibx("check", "--json")) == [("new_node", ["leaf1-1", "node00007 mlx5_0"])]
    lab.console('Unlink "leaf2-0"[3]')
    lab.resweep()
    assert [lab.ibx("accept", "--only", names).status for names in ("leaf2-0", "leaf2-0,agg2-0")] == [1, 0]
    lab.ibx("accept", "--forget").checked()
    assert lab.ibx("accept", "--show", "--json").json()["fabrics"] == []


def test_a_fabric_is_known_by_its_switches_and_via_all_must_reach_each(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00005")
    lab.ibx("accept", "--via", "mlx5_0").checked()
    assert lab.ibx("check", "--via", "mlx5_1", "--json").checked().json()["fabrics"][0]["accepted"]
    (lab.scratch / "other.csv").write_text("node,port,node,port\nfar-leaf,7,far-host,1\n")
    lab.ibx("accept", "other.csv").checked()
    lab.ibx("check").checked()
    assert findings(lab.ibx("check", "--via", "all", "--json")) == [("missing_fabric", [])]
    page = Page("\n" + lab.ibx("exporter", "--once", "--via", "all").stdout)
    reached = {labels["fabric"]: up for labels, up in page.samples("exporter_accepted_up")}
    assert reached == {"mlx5_0:1": 1, "other.csv": 0}
    lab.ibx("accept", "--forget", "far-leaf").checked()
    lab.ibx("check", "--via", "all").checked()


def test_a_plan_is_accepted_with_no_fabric_and_a_part_of_the_fabric_joins_it(offline, tmp_path):
    def kinds():
        return [one["kind"] for one in json.loads(offline("check", *via, "--json").stdout)["fabrics"][0]["findings"]]

    via = ("--via", "sim:fattree:4")
    rows = offline("discover", *via, "--format", "csv").stdout.splitlines(keepends=True)
    (tmp_path / "plan.csv").write_text("".join(row for row in rows if "node00003" not in row))
    assert offline("accept", "plan.csv").returncode == 0
    assert kinds() == ["new_node"]
    assert offline("accept", *via, "--only", "node00003").returncode == 0
    assert kinds() == []
    assert len(json.loads(offline("accept", "--show", "--json").stdout)["fabrics"][0]["links"]) == 48


def test_a_file_that_lacks_the_subnet_managers_takes_none_away(offline):
    def managers():
        return json.loads(offline("accept", "--show", "--json").stdout)["fabrics"][0]["managers"]

    assert offline("accept", "--via", "sim:fattree:4").returncode == 0
    before = managers()
    offline("discover", "--via", "sim:fattree:4", "fabric.topo")
    assert offline("accept", "fabric.topo").returncode == 0
    assert len(before) == 1 and managers() == before


def test_a_file_with_errors_needs_force_and_a_damaged_state_is_not_passed_over(offline, tmp_path):
    offline("snapshot", "--via", "sim", "sick.ibx")
    assert offline("accept", "sick.ibx").returncode == 1
    assert offline("accept", "sick.ibx", "--force").returncode == 0
    stored = tmp_path / "state/accepted"
    stored.write_text("".join(stored.read_text().splitlines(keepends=True)[:-3]))
    result = offline("check", "--via", "sim")
    assert result.returncode == 3 and str(stored) in result.stderr
    assert offline("accept", "sick.ibx", "--force").returncode == 0
    assert offline("accept", "--via", "sim", state=None).returncode == 2
