"""packaging/compare-with-stock, which strangers run on real fabrics."""

import re
import shutil

import pytest

from iblab import IBX, ROOT
from iblab.paths import SEARCH_PATH

SCRIPT = ROOT / "packaging/compare-with-stock"
GET, GET_TABLE = 0x01, 0x12
METHOD = 64 + 3  # after the header of a umad write


def compare(lab, *options):
    return lab.run(SCRIPT, "--ibx", IBX, *options)


def verdicts(result):
    rows = re.findall(r"^(\w+|both failed) +[\d.]+ s +[\d.]+ s  (.*)", result.stdout, re.M)
    return {command: verdict for verdict, command in rows}


def plant(folder, tool, script):
    """A stock tool that runs `script`, in which `real` is the installed one and $n counts the runs."""
    file = folder / tool
    file.write_text(f'#!/bin/sh\nreal() {{ {shutil.which(tool, path=SEARCH_PATH)} "$@"; }}\n'
                    f'[ "$1" = -V ] && exit\necho >>"$0.runs"\nn=$(wc -l <"$0.runs")\n{script}\n')
    file.chmod(0o755)


def test_all_agree_and_nothing_is_set(lab, require, tmp_path):
    require("strace")
    trace = tmp_path / "trace"
    with lab.counting() as mads:
        result = lab.run("strace", "-ff", "-o", trace, "-e", "trace=write", "-xx", "-s", METHOD + 1, SCRIPT,
                         "--ibx", IBX, "-C", "mlx5_0", "-P", 1)
    assert result.status == 0 and result.stderr == "", result.stdout
    assert result.stdout.endswith("\n28 same, 0 different, 0 not compared\n"), result.stdout
    assert "20 switches, 16 adapter ports" in result.stdout
    calls = "".join(file.read_text() for file in tmp_path.glob("trace.*"))
    methods = [bytes.fromhex(data.replace("\\x", ""))[METHOD]
               for fd, data in re.findall(r'^write\((\d+), "(.*)"', calls, re.M) if int(fd) >= 896]
    assert len(methods) >= mads.smp + mads.perf > 1000
    assert set(methods) == {GET, GET_TABLE}


def test_a_planted_difference_is_shown(lab, tmp_path):
    plant(tmp_path, "iblinkinfo", 'real "$@" | sed "/node00007/s/4X/1X/"')
    result = compare(lab, "--stock", tmp_path)
    assert result.status == 1 and verdicts(result) == {"iblinkinfo -l": "DIFFERENT"}
    assert re.search(r"stock: .*node00007.* 1X .*\n +ibx: .*node00007.* 4X ", result.stdout, re.S)
    assert "no stock saquery is installed" in result.stdout


@pytest.mark.parametrize("script, verdict", [
    ('real "$@" | sed "s/count [0-9]*/count $(((n - 1) * 99999999))/"', "same"),
    ('real "$@" | sed "s/count [0-9]*/count 99999999/"', "DIFFERENT"),
    ('real "$@" | sed "s/priority 0/priority $n/"', "unsteady"),
    ("exit 255", "DIFFERENT"),
])
def test_what_moves_is_told_from_what_differs(lab, tmp_path, script, verdict):
    plant(tmp_path, "sminfo", script)
    assert verdicts(compare(lab, "--stock", tmp_path)) == {"sminfo": verdict}


def test_keys_and_escapes_stay_out_of_the_report(lab, tmp_path):
    plant(tmp_path, "ibaddr", r"printf 'Mkey:....0x5ec2e7\n\033[2J\n'; echo 'm_key=0x5ec2e7' >&2; exit 1")
    result = compare(lab, "--stock", tmp_path)
    assert result.stdout.count("<hidden>") == 2 and "5ec2e7" not in result.stdout and "\033" not in result.stdout


def test_ibx_is_not_compared_with_itself(lab, tmp_path):
    (tmp_path / "ibnetdiscover").symlink_to(IBX)
    shutil.copy(IBX, tmp_path / "saquery")
    result = compare(lab, "--stock", tmp_path)
    assert result.status == 2 and verdicts(result) == {}
    assert "ibnetdiscover is ibx itself" in result.stdout and "saquery is ibx itself" in result.stdout


def test_two_failures_are_no_agreement(lab):
    result = compare(lab, "-C", "absent0")
    assert verdicts(result)["ibnetdiscover"] == "both failed" and "exit status" in result.stdout
    assert [command for command, verdict in verdicts(result).items() if verdict == "same"] == ["ibstat"]
