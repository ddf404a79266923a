"""Faults around the process: no hang, no half-written file, and no success for output that was lost."""

import os
import signal
import subprocess

import pytest

from iblab import IBX
from iblab.waiting import wait_until

ONE_SHOT = [
    "--help",
    "ports --via sim",
    "discover --via sim",
    "discover --via sim --json",
    "smpquery --via sim nodeinfo 1",
    "saquery --via sim",
    "perfquery --via sim",
    "perfquery --via sim --fabric",
    "check --via sim",
    "exporter --via sim --once",
]
ENDLESS = [
    "perfquery --via sim --fabric --interval 0.05",
    "perfquery --via sim --interval 0.05 --json",
    "top --via sim --interval 0.1",
]
FILE_WRITERS = ["discover --via sim {}", "discover --via sim --cache {}", "exporter --via sim --textfile {}"]


def run(arguments, **how):
    return subprocess.run([IBX, *arguments.split()], stderr=subprocess.PIPE, text=True, timeout=30, **how)


@pytest.mark.parametrize("arguments", ONE_SHOT + ENDLESS)
def test_a_full_disk_under_stdout_is_a_failure(arguments):
    with open("/dev/full", "w") as full:
        result = run(arguments, stdout=full)
    assert result.returncode > 0 and "No space left on device" in result.stderr


@pytest.mark.parametrize("arguments", ONE_SHOT + ENDLESS)
@pytest.mark.parametrize("sigpipe", [signal.SIG_DFL, signal.SIG_IGN], ids=["default", "ignored"])
def test_a_closed_pipe_ends_it_without_success(arguments, sigpipe):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        result = run(arguments, stdout=pipe, preexec_fn=lambda: signal.signal(signal.SIGPIPE, sigpipe))
    assert result.returncode == -signal.SIGPIPE or (result.returncode > 0 and "Broken pipe" in result.stderr)


@pytest.mark.parametrize("arguments", ONE_SHOT)
def test_a_closed_stdout_is_a_failure(arguments):
    result = run(arguments, preexec_fn=lambda: os.close(1))
    assert result.returncode > 0 and "cannot write the output" in result.stderr


@pytest.mark.parametrize("arguments", FILE_WRITERS)
def test_a_full_disk_leaves_the_old_file_whole(arguments, tmp_path, require):
    require("unshare")
    script = f"""mount -t tmpfs -o size=4k none {tmp_path} && cd {tmp_path} && echo old >saved || exit
                 {IBX} {arguments.format("saved")} >/dev/null || {{ ls -A; cat saved; }}"""
    result = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script], capture_output=True,
                            text=True, timeout=30)
    assert result.stdout == "saved\nold\n" and "No space left on device" in result.stderr


def test_ctrl_c_in_mid_discovery_leaves_the_old_files_whole(lab, tmp_path):
    for name in ("topology", "cache"):
        (tmp_path / name).write_text("old")
    with lab.silenced("node00007"):
        with lab.start(IBX, "discover", "-t", 60_000, "--cache", "cache", "topology", cwd=tmp_path) as process:
            wait_until(lambda: "eventpoll" in lab.run("ls", "-l", f"/proc/{process.pid}/fd").stdout, "ibx to start")
            assert process.stop(signal.SIGINT).status == -signal.SIGINT
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"topology": "old", "cache": "old"}
