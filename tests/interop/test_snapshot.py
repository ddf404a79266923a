"""ibx snapshot, and the reports that are made from its file."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from iblab import IBX

FORMAT_1_0 = Path(__file__).with_name("data") / "demo-1.0.ibx"


def run(*arguments):
    return subprocess.run([IBX, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def without_numbers(text):
    return re.sub(r" *\d[\d.,e+-]* ?[kMGT]?", "N", text)


def without_dates(text):
    return re.sub(r"generated on .*", "", text)


@pytest.fixture(scope="module")
def demo(ibx, tmp_path_factory):
    path = tmp_path_factory.mktemp("snapshot") / "demo.ibx"
    result = run("snapshot", "--via", "sim", "-t", 50, path)
    assert (result.returncode, result.stdout) == (3, "")
    assert "no answer" in result.stderr and "incomplete" in result.stderr.splitlines()[-1]
    return path


def live_and_saved(demo, *command):
    live, saved = run(*command, "--via", "sim", "-t", 50), run(*command, "--from", demo)
    assert live.stdout and saved.returncode == live.returncode
    return live.stdout, saved.stdout


@pytest.mark.parametrize("options", ["", "-s", "-m", "-p", "-l", "-g -f", "--format dot", "--format slurm", "--json"])
def test_discover_prints_what_it_printed_live(demo, options):
    live, saved = live_and_saved(demo, "discover", *options.split())
    assert without_dates(saved) == without_dates(live)


@pytest.mark.parametrize("command", ["check", "check --json", "perfquery --fabric", "perfquery --fabric --json",
                                     "exporter --once"])
def test_reports_differ_from_live_ones_only_in_numbers(demo, command):
    """The demonstration fabric's counters run with the clock. The unit tests compare values, on virtual time."""
    live, saved = live_and_saved(demo, *command.split())
    assert without_numbers(saved) == without_numbers(live)


def test_a_file_of_format_1_0_opens_whole(ibx, tmp_path):
    assert run("check", "--json", "--from", FORMAT_1_0).stdout.count('"advice"') == 5
    assert run("snapshot", "--cables", "--from", FORMAT_1_0, tmp_path / "again").returncode == 3
    held = {"check": "counters of 79 ports", "perfquery --fabric --json": "gpu07", "routes": "all 506 arrive",
            "cables": "SIM00001009", "nodes": "27.2012.1010"}
    for command, sign in held.items():
        report = run(*command.split(), "--from", FORMAT_1_0).stdout
        assert sign in report
        assert run(*command.split(), "--from", tmp_path / "again").stdout == report


def test_needs_no_root(demo):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [shutil.copy(IBX, folder), "check", "--from", shutil.copy(demo, folder)]
        result = subprocess.run(command, capture_output=True, text=True, user=65534 if os.getuid() == 0 else None)
    assert (result.returncode, result.stdout) == (1, run("check", "--from", demo).stdout)


def test_other_programs_can_unpack_and_pack_it(demo, tmp_path):
    payload = gzip.decompress(demo.read_bytes())
    assert payload.startswith(b"ibx snapshot\0\1\0")
    (tmp_path / "repacked").write_bytes(gzip.compress(payload, 1))
    assert run("check", "--from", tmp_path / "repacked").stdout == run("check", "--from", demo).stdout


def test_a_cut_file_is_refused(demo, tmp_path):
    (tmp_path / "cut").write_bytes(demo.read_bytes()[:-20])
    for arguments in (["--from", tmp_path / "cut"], ["--from", demo, "--baseline", tmp_path / "cut"]):
        result = run("check", *arguments)
        assert (result.returncode, result.stdout) == (3, "") and "it is cut off" in result.stderr


def test_a_result_with_no_cable_replaces_nothing(demo, tmp_path):
    (tmp_path / "lone").write_text('Switch 8 "S-0000000000000100"\n')
    kept = Path(shutil.copy(demo, tmp_path))
    result = run("snapshot", "--from", tmp_path / "lone", kept)
    assert result.returncode == 1 and "left as it was" in result.stderr
    assert kept.read_bytes() == demo.read_bytes()


def test_a_converted_topology_gains_nothing(lab, tmp_path):
    (tmp_path / "topo").write_text(lab.output("ibnetdiscover"))
    assert run("snapshot", "--from", tmp_path / "topo", tmp_path / "saved").returncode == 0
    assert run("check", "--from", tmp_path / "saved").returncode == 3


def test_two_fabrics_in_one_file(two_fabrics, tmp_path):
    saved = tmp_path / "both.ibx"
    result = two_fabrics.ibx("snapshot", "--via", "all", saved).checked()
    assert "2 fabrics" in result.stderr and "2 subnet managers, 135 P_Key tables" in result.stderr
    assert run("discover", "-p", "--from", saved).stdout == two_fabrics.ibx("discover", "-p", "--via", "all").stdout
    live = two_fabrics.ibx("check", "--via", "all", "--baseline", saved)
    assert live.status == 0 and two_fabrics.ibx("check", "--from", saved, "--baseline", saved).stdout == live.stdout


def test_pkeys_are_those_that_the_stock_tool_reads(lab, tmp_path):
    lab.ibx("snapshot", tmp_path / "saved").checked()
    part = gzip.decompress((tmp_path / "saved").read_bytes()).partition(b"\x0apartitions")[2]
    first_table = part[8 + 4 + 5:]  # after the part's size, the count of tables and the local port
    count = int.from_bytes(first_table[:4], "little")
    stock = [int(word, 16) for word in re.findall(r"0x\w{4}", lab.output("smpquery", "-D", "pkeys", "0"))]
    assert count > 0 and first_table[4:4 + 2 * count] == b"".join(each.to_bytes(2, "little") for each in stock[:count])
    assert not any(stock[count:])


def test_from_the_sa_and_with_no_qp0(make_lab, tmp_path):
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00003")  # OpenSM is on the first
    saved = tmp_path / "saved"
    assert "36 P_Key tables" in lab.ibx("snapshot", "--source", "sa", saved).checked().stderr
    with lab.device_made("mlx5_1", "virtual"):
        result = lab.ibx("snapshot", "--via", "mlx5_1", saved)
        live = lab.ibx("discover", "-p", "--via", "mlx5_1")
    assert result.status == 3 and "P_Key tables cannot be read, because mlx5_1:1 has no QP0" in result.stderr
    assert run("discover", "-p", "--from", saved).stdout == live.checked().stdout
