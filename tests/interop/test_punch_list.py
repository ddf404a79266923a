"""check --csv: the jobs for an installer."""

import csv
import io
import subprocess

import pytest

from iblab import IBX
from iblab.pod import Cable, Pod


def ibx(*arguments):
    return subprocess.run([IBX, *map(str, arguments)], capture_output=True, text=True, timeout=60)


@pytest.fixture
def pod():
    return Pod(2, 6, 2, 4)


@pytest.fixture
def plan(pod, tmp_path):
    ibx("discover", "--from", pod.save(tmp_path / "good.topo"), "--format", "csv", tmp_path / "plan.csv")
    return tmp_path / "plan.csv"


@pytest.fixture
def punch(pod, plan, tmp_path):
    def run(*options):
        result = ibx("check", "--via", f"sim:{pod.save(tmp_path / 'now.topo')}", "--baseline", plan, "--csv", *options)
        rows = list(csv.DictReader(io.StringIO(result.stdout)))
        assert result.stdout.startswith("Fabric,") and result.returncode == (1 if rows else 0), result.stderr
        return rows

    return run


def end(row, node, port):
    return row[node], int(row[port] or 0)


def test_an_installer_who_follows_it_gets_the_planned_fabric(pod, punch):
    assert punch() == []
    pod.swap("gpu002 mlx5_0", "gpu002 mlx5_1")
    pod.cable("su2-leaf0", "gpu009 mlx5_0").a = ("su2-leaf0", 30)
    pod.cable("su1-leaf1", "spine3").b = ("spine4", 20)
    pod.cables.remove(pod.cable("su2-leaf1", "spine1"))
    pod.cables.append(Cable(("su1-leaf0", 40), ("spine2", 40)))
    pod.remove("gpu011 mlx5_1")
    rows = punch()
    assert sorted(row["Action"] for row in rows) == ["connect"] * 2 + ["move"] * 4 + ["unplug"]
    assert (places := [end(row, "Switch", "Port") for row in rows]) == sorted(places)
    pod.cables = [cable for cable in pod.cables if cable.a not in places]
    pod.cables += [Cable(end(row, "Planned switch", "Planned port"), end(row, "Planned node", "Planned node port"))
                   for row in rows if row["Action"] != "unplug"]
    assert punch() == []


def test_a_move_names_the_plug_that_is_wrong(pod, punch):
    pod.cable("su1-leaf1", "spine3").b = ("spine4", 20)
    pod.cable("su2-leaf0", "gpu009 mlx5_0").a = ("su2-leaf0", 30)
    first, second = (row["What to do"] for row in punch())
    assert '"spine4" port 20 to "spine3" port 2' in first
    assert '"su2-leaf0" port 30 to "su2-leaf0" port 3' in second


def test_the_cables_of_an_absent_switch_are_listed_under_it(pod, punch):
    pod.remove("spine2")
    assert [(row["Action"], *end(row, "Switch", "Port")) for row in punch()] == [
        ("connect", "spine2", port) for port in range(1, 5)]


def test_what_is_ignored_or_out_of_scope_is_no_job(pod, punch, tmp_path):
    pod.cable("su1-leaf0", "gpu003 mlx5_0").a = ("su1-leaf0", 30)
    pod.cable("su2-leaf0", "gpu009 mlx5_0").a = ("su2-leaf0", 30)
    (tmp_path / "known").write_text('moved_link "su1-leaf0" port 30\n')
    for options in ["--ignore", tmp_path / "known"], ["--only", "gpu009"]:
        assert [row["Node"] for row in punch(*options)] == ["gpu009 mlx5_0"]


def test_other_findings_and_gaps_are_rows_too_and_no_name_is_a_formula(pod, tmp_path):
    pod.cable("su1-leaf0", "spine1").rate = "1xHDR"
    pod.descriptions["su1-leaf0"] = "=1+1,x"
    result = ibx("check", "--from", pod.save(tmp_path / "now.topo"), "--csv")
    first, *rest = csv.DictReader(io.StringIO(result.stdout))
    assert (first["Action"], first["Finding"], first["Switch"], first["Node"]) == (
        "inspect", "narrow_link", "'=1+1,x", "spine1")
    assert {row["Action"] for row in rest} == {"unchecked"} and result.returncode == 1


@pytest.mark.parametrize("other", ["--json", "--hosts"])
def test_it_goes_with_no_other_format(other):
    assert ibx("check", "--via", "sim", "--csv", other).returncode == 2
