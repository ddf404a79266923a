"""The local host's own troubles: ports that are down, closed or not for the cluster, and files that must survive."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from iblab import IBX
from iblab.waiting import wait_until

TWO_SUBNETS = """
Switch 2 "a"\n[1] "h"[1]\n
Switch 2 "b"\n[1] "h"[2]\n
Hca 2 "h"\n[1] "a"[1]\n[2] "b"[1]
"""


def run(*arguments, **how):
    return subprocess.run([IBX, *map(str, arguments)], capture_output=True, text=True, timeout=30, **how)


def wait_for_link_loss(lab, port):
    wait_until(lambda: "Down" in lab.output(IBX, "ports", "--via", port), "the link to go")


@pytest.fixture(scope="module")
def two_adapters(make_module_lab):
    return make_module_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_1:1=fattree:4")


@pytest.mark.parametrize("line, status", [
    ("discover", 0), ("discover --strict", 1), ("check", 3), ("perfquery --fabric", 1), ("saquery", 255),
    ("top -n 1 -i 0.1", 1), ("exporter --once", 1), ("smpquery -D nodeinfo 0", 255), ("portstate -D 0 1", 1),
])
def test_a_port_that_via_all_cannot_open_makes_the_result_incomplete(two_adapters, line, status):
    with two_adapters.device_made("mlx5_0", "forbidden"):
        result = two_adapters.ibx(*line.split(), "--via", "all")
    assert result.status == status and "passing over mlx5_0:1" in result.stderr
    if "exporter" in line:
        assert dict(re.findall(r'fabric_up\{fabric="(.*)"\} (\d)', result.stdout)) == {"mlx5_0:1": "0", "mlx5_1:1": "1"}


def test_the_exporter_takes_up_a_missed_port_once_it_opens(two_adapters):
    with contextlib.ExitStack() as running:
        with two_adapters.device_made("mlx5_0", "forbidden"):
            exporter = running.enter_context(
                two_adapters.start(IBX, "exporter", "--via", "all", "--listen", "127.0.0.1:0", "--interval", 0.1))
            exporter.wait_for_output("exporter: mlx5_0:1: ")
        exporter.wait_for_output("mlx5_0:1: every port is read again")
        assert exporter.stop(signal.SIGTERM).status == 0


def test_a_broken_device_makes_via_all_incomplete(two_adapters):
    broken = two_adapters.sysfs / "infiniband/mlx5_9"
    broken.mkdir()
    try:
        result = two_adapters.ibx("discover", "--strict", "--via", "all")
    finally:
        broken.rmdir()
    assert result.status == 1 and "passing over mlx5_9, which is broken" in result.stderr


def test_the_pkey_index_can_be_chosen(two_adapters):
    """The lab drops what is sent with any index but the first."""
    pkeys = two_adapters.sysfs / "infiniband/mlx5_1/ports/1/pkeys"
    saved = {name: (pkeys / name).read_text() for name in "01"}
    (pkeys / "0").write_text("0x7fff\n")
    (pkeys / "1").write_text("0xffff\n")
    try:
        assert "no answer" in two_adapters.ibx("saquery", "-C", "mlx5_1", "-t", 40).stderr
        two_adapters.ibx("saquery", "-C", "mlx5_1", "-Y", 0).checked()
        two_adapters.ibx("perfquery", "-C", "mlx5_1", "--pkey-idx", 0, 2, 1).checked()
        assert "mlx5_1:1 has no P_Key at index 900" in two_adapters.ibx("saquery", "-C", "mlx5_1", "-Y", 900).stderr
    finally:
        for name, text in saved.items():
            (pkeys / name).write_text(text)


def test_a_new_option_leaves_old_abbreviations_alone():
    assert run("discover", "--via", "sim", "--p").stdout == run("discover", "--via", "sim", "--ports").stdout != ""


def test_a_gpu_board_does_not_stand_in_for_the_cluster(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_4:1=fattree:4")
    (lab.sysfs / "infiniband/mlx5_0/device").mkdir(exist_ok=True)
    (lab.sysfs / "infiniband/mlx5_0/device/vpd").write_bytes(b"\x82\0V0 SMDL=SW_MNG\0")
    lab.console('Unlink "node00000"[1]', fabric=1)
    wait_for_link_loss(lab, "mlx5_4")
    for line, status in ("ports --wait 0", 1), ("check", 3):
        result = lab.ibx(*line.split())
        assert result.status == status and "mlx5_4:1 is down" in result.stderr
    lab.ibx("discover", "--via", "mlx5_0").checked()


def test_the_local_adapter_answers_while_its_link_is_down(fresh_lab):
    fresh_lab.console('Unlink "node00000"[1]')
    wait_for_link_loss(fresh_lab, "mlx5_0")
    for line in "smpquery -D portinfo 0 1", "perfquery":
        assert fresh_lab.output(IBX, *line.split()) == fresh_lab.output(*line.split(), "-C", "mlx5_0", "-P", 1)
    assert "Down" in fresh_lab.output(IBX, "portstate", "node00000", 1)
    for line in "smpquery -D nodeinfo 0,1", "smpquery nodeinfo 9", "perfquery 9 1", "portstate node00001 1":
        result = fresh_lab.ibx(*line.split())
        assert result.status > 0 and "mlx5_0:1 is down" in result.stderr


def test_the_part_of_a_file_that_cannot_be_reached_is_named(tmp_path):
    (tmp_path / "f").write_text(TWO_SUBNETS)
    note = run("discover", "--via", "sim:f", cwd=tmp_path).stderr
    assert 'f: 1 node and 1 cable of the file cannot be reached from "h"; to see the part with "b"' in note
    other = run("discover", "-S", "--via", "sim:f" + re.findall(r"@\w+", note)[0], cwd=tmp_path)
    assert '"b"' in other.stdout and 'the part with "a"' in other.stderr


@pytest.mark.parametrize("option", [[], ["--cache"]])
def test_a_file_is_not_replaced_by_a_worse_result(option, tmp_path):
    saved = tmp_path / "saved"
    assert run("discover", "--via", "sim:fattree:4", *option, saved).returncode == 0
    old = saved.read_bytes()
    (tmp_path / "alone").write_text('Hca 1 "h"\n')
    # The demonstration fabric has a silent host.
    incomplete = run("discover", "--via", "sim", "-t", 100, "--strict", *option, saved)
    assert incomplete.returncode == 1 and "saved is left as it was" in incomplete.stderr
    no_cable = run("discover", "--via", f"sim:{tmp_path}/alone", *option, saved)
    assert no_cable.returncode == 255 and "no cable was found" in no_cable.stderr
    assert saved.read_bytes() == old
    assert run("discover", "--via", "sim:fattree:2", "--strict", *option, saved).returncode == 0
    assert saved.read_bytes() != old


@pytest.mark.parametrize("umask, mode", [(0o077, 0o600), (0o002, 0o664)])
def test_a_new_file_obeys_the_umask(umask, mode, tmp_path):
    run("discover", "--via", "sim:fattree:2", tmp_path / "new", umask=umask)
    assert (tmp_path / "new").stat().st_mode & 0o777 == mode


def test_acmd_answers_though_started_with_closed_streams(fresh_lab):
    fresh_lab.run("sh", "-c", f"exec {IBX} acmd <&- >&- 2>&-", timeout=20).checked()
    fresh_lab.ibx("acme", "--endpoints", timeout=20).checked()


def test_sighup_has_the_exporter_read_its_names_again():
    command = [IBX, "exporter", "--via", "sim:fattree:2", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            assert any("serving" in line for line in exporter.stderr)
            os.kill(exporter.pid, signal.SIGHUP)
            assert any("node name map again" in line for line in exporter.stderr)
        finally:
            exporter.terminate()
    assert exporter.returncode == 0
