"""The cross build for arm64, under qemu-user, must say what this machine's build says."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from iblab import BUILD, ROOT, wait_until

ARM64 = BUILD / "arm64/ibx"
DATA = ROOT / "tests/interop/data"
TREE = "--via sim:fattree:4"
CLOCK = re.compile(r"generated on .*|Written by ibx .*|sweep_age_seconds\{.*")

# A char has no sign on arm64, so bytes above 127 are where the two would differ.
ODD_NAMES = (b'Switch 4 "S-0000000000000010" # "l\xc3\xa9af \xe8\x91\x89 \xff\x1b[1m"\n[1] "H-0000000000000020"[1]\n\n'
             b'Ca 1 "H-0000000000000020" # "h\xc3\xb4te \xc2\x9b mlx5_0"\n[1] "S-0000000000000010"[1]\n')

COMMANDS = [
    "--help", "discover --via sim -f -g", "discover --via sim:xdr --json", f"discover {TREE} --format slurm",
    "check --via sim:xdr --json", f"check {TREE} --baseline plan.xlsx", f"routes {TREE} --json",
    "ports --via sim --json", "ibstat --via sim", "portstate --via sim --json leaf2 3 disable",
    "saquery --via sim PIR leaf1/3", "saquery --via sim --src-to-dst gpu01:gpu07", "saquery --via sim --json MCMR",
    "smpquery --via sim PI leaf2 3", "smpquery --via sim NI 999", "ibtracert --via sim 1 20", "ibaddr --via sim",
    f"partitions {TREE} --json", f"audit {TREE} --json", "impact --via sim:pod leaf6 --json",
    "discover --via sim:odd.topo", "discover --via sim:odd.topo --json", "discover --via sim:odd.topo --format dot",
    "iblinkinfo --via sim:odd.topo", "check --from demo-1.0.ibx --json", "discover --load-cache demo.cache --json",
]

# The embedded fabric's counters grow with the clock. Their exact values are compared in REPORTS.
COMMANDS_WITH_COUNTERS = [f"exporter {TREE} --once", f"perfquery {TREE} --fabric --json", "cables --via sim --json"]

REPORTS = [
    "check", "check --json", "discover --json", "routes --json", "cables", "cables --json", "nodes --json",
    "trace gpu01 gpu05 --json", "trace gpu[01-08]", "impact leaf2 --json", "perfquery --fabric --json",
    "ibqueryerrors", "dump_fts", "exporter --once", "report -",
]


@pytest.fixture(scope="module")
def programs(ibx, require):
    require("qemu-aarch64", ARM64)
    return {"native": [ibx], "arm64": ["qemu-aarch64", ARM64]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64")
    shutil.copytree(DATA / "released/0.1.0/files", folder, dirs_exist_ok=True)
    shutil.copy(DATA / "demo-1.0.ibx", folder)
    (folder / "odd.topo").write_bytes(ODD_NAMES)
    plan = openpyxl.Workbook()
    for row in ["Switch", "Port", "Node", "Port"], ["blätter", 1, "node00001", 1]:
        plan.active.append(row)
    plan.save(folder / "plan.xlsx")
    return folder


@pytest.fixture(scope="module")
def run(programs, folder):
    """run(COMMAND) gives the status, stdout and stderr of each build. {} in the command is the build's name."""

    def run_one(name, command):
        done = subprocess.run([*programs[name], *command.format(name).split()], cwd=folder, stdin=subprocess.DEVNULL,
                              capture_output=True, encoding="latin-1", timeout=120)
        assert done.returncode >= 0 and "--help'" not in done.stderr, done.stderr
        return done.returncode, CLOCK.sub("", done.stdout), done.stderr

    with ThreadPoolExecutor() as pool:
        yield lambda command: list(pool.map(run_one, programs, [command] * len(programs)))


@pytest.fixture(scope="module")
def snapshots(run):
    native, arm64 = run("snapshot --via sim --cables {}.ibx")
    assert native[0] == arm64[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_the_same(run, command):
    native, arm64 = run(command)
    assert arm64 == native


@pytest.mark.parametrize("command", COMMANDS_WITH_COUNTERS)
def test_a_command_with_counters_prints_the_same_around_them(run, command):
    number = re.compile(r"(?<=[ :\[,])\d[\d.e+-]*(?=[,\]}\n])")
    native, arm64 = ((status, number.sub("N", out), err) for status, out, err in run(command))
    assert arm64 == native


@pytest.mark.parametrize("report", REPORTS)
def test_a_snapshot_of_this_machine_gives_the_same_report(run, snapshots, report):
    native, arm64 = run(f"{report} --from native.ibx")
    assert native[1] and arm64 == native


@pytest.mark.parametrize("report", ["check --json", "cables --json"])
def test_a_snapshot_of_arm64_gives_the_same_report(run, snapshots, report):
    native, arm64 = run(f"{report} --from arm64.ibx")
    assert native[1] and arm64 == native


@pytest.mark.parametrize("report", ["iblinkinfo", "dump_fts"])
def test_both_snapshots_hold_the_same_fabric(run, snapshots, report):
    native, arm64 = run(report + " --from {}.ibx")
    assert native[1] and arm64[:2] == native[:2]


def test_what_this_machine_accepted_holds_on_arm64(ibx, run, tmp_path, monkeypatch):
    monkeypatch.setenv("IBX_STATE", str(tmp_path))
    subprocess.run([ibx, "accept", *TREE.split()], check=True)
    for command in "accept --show --json", f"check {TREE} --json":
        native, arm64 = run(command)
        assert native[0] == 0 and arm64 == native


def test_acmd_on_arm64_gives_both_clients_the_same_path(programs, folder, run):
    words = "acmd -P --via sim --run-dir . -O ibacm_opts.cfg -A ibacm_addr.cfg".split()
    with subprocess.Popen([*programs["arm64"], *words], cwd=folder) as daemon:
        try:
            wait_until(lambda: "head" in run("acme -S ./ibacm.sock -e")[0][1], "acmd's endpoint")
            native, arm64 = run("acme -S ./ibacm.sock -s head -d far")
        finally:
            daemon.terminate()
    assert native[0] == 0 and "fe80::2:c903:0:71" in native[1] and arm64 == native
