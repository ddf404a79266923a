"""What a command does with a file that is already there, and with a key on its command line."""

import gzip
import shutil
from pathlib import Path

import pytest

from iblab import IBX

SIM = ["--via", "sim:fattree:4"]
WRITERS = {
    "snapshot": ["snapshot"],
    "topology": ["discover"],
    "cache": ["discover", "--cache"],
    "ports": ["discover", "-p"],
    "nodes": ["discover", "-l"],
    "json": ["discover", "--json"],
    "dot": ["discover", "--format", "dot"],
    "slurm": ["discover", "--format", "slurm"],
    "csv": ["discover", "--format", "csv"],
    "metrics": ["exporter", "--textfile"],
}
RECORDS = [kind for kind in WRITERS if kind != "metrics"]


def write(lab, kind, path, *options):
    return lab.ibx(*WRITERS[kind], path, "-t", 200, *options)


def is_kept(lab, kind, path, *options):
    """Whether the file stayed, with the result beside it and a failure. Else it must have been replaced."""
    before, beside = path.stat().st_ino, Path(f"{path}.ibxnew")
    beside.unlink(missing_ok=True)
    result = write(lab, kind, path, *options)
    if path.stat().st_ino != before:
        assert not beside.exists()
        return False
    assert result.status in (1, 255) and str(beside) in result.stderr and beside.stat().st_size > 0
    return True


@pytest.fixture(scope="module")
def pod(make_module_lab):
    return make_module_lab("-p", "mlx5_0:1=fattree:4")


@pytest.fixture(scope="module")
def good(pod, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    for kind in WRITERS:
        write(pod, kind, folder / kind).checked()
    return folder


def kept_kinds(lab, good, folder, *options):
    return [kind for kind in RECORDS if is_kept(lab, kind, Path(shutil.copy(good / kind, folder)), *options)]


@pytest.mark.parametrize("kind", WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(pod, good, tmp_path, kind):
    others = {"plan": b"Switch,Port,Node,Port\nleaf1,1,n1,1\n", "archive": gzip.compress(b"x"), "text": b"# notes\n"}
    for name, content in ({each: (good / each).read_bytes() for each in WRITERS} | others).items():
        (tmp_path / name).write_bytes(content)
        assert is_kept(pod, kind, tmp_path / name, *SIM) == (name != kind), name
    assert not is_kept(pod, kind, tmp_path / "plan", *SIM, "--force")


def test_an_input_is_not_replaced_under_any_name(pod, good, tmp_path):
    for kind in "snapshot", "topology", "cache":
        path = Path(shutil.copy(good / kind, tmp_path))
        (tmp_path / f"{kind}.link").symlink_to(path)
        assert is_kept(pod, kind, path, "--from", tmp_path / f"{kind}.link")
    assert is_kept(pod, "cache", tmp_path / "cache", "--diff", tmp_path / "cache")
    assert is_kept(pod, "cache", tmp_path / "cache", "--load-cache", tmp_path / "cache")


def test_a_silent_switch_keeps_the_good_file(pod, good, tmp_path):
    with pod.silenced("core0-0"):
        assert kept_kinds(pod, good, tmp_path) == RECORDS
        assert not is_kept(pod, "metrics", Path(shutil.copy(good / "metrics", tmp_path)))
        assert not is_kept(pod, "snapshot", tmp_path / "snapshot", "--force")
        assert not is_kept(pod, "snapshot", tmp_path / "snapshot")  # it has nothing more to lose


def test_a_hung_host_does_not(pod, good, tmp_path):
    with pod.silenced("node00007"):
        assert kept_kinds(pod, good, tmp_path) == []


def test_nor_does_a_switch_that_was_taken_out_while_a_host_hangs(fresh_lab, good, tmp_path):
    fresh_lab.console('Unlink "core0-0"')
    with fresh_lab.silenced("node00007"):
        assert not is_kept(fresh_lab, "topology", Path(shutil.copy(good / "topology", tmp_path)))


@pytest.mark.parametrize("via", [[], ["--via", "all"]])
def test_a_port_that_is_down_keeps_the_file_with_its_fabric(make_lab, tmp_path, via):
    other = tmp_path / "other.topo"
    lab = make_lab("-p", "mlx5_0:1=fattree:2")
    other.write_text(lab.output("ibnetdiscover").replace("0002c903", "0002c905").replace("0x2c903", "0x2c905"))
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", f"mlx5_1:1={other}")
    for kind in "snapshot", "topology", "json":
        write(lab, kind, tmp_path / kind, *via).checked()
    port = lab.state / "class/infiniband/mlx5_0/ports/1"
    (port / "state").write_text("1: DOWN\n")
    assert all(is_kept(lab, kind, tmp_path / kind, *via) for kind in ("snapshot", "topology", "json"))
    for name, value in ("lid", "0xffff"), ("sm_lid", "0x0"):  # as after a reboot with the cable out
        (port / name).write_text(value + "\n")
    assert is_kept(lab, "snapshot", tmp_path / "snapshot", *via)
    assert not is_kept(lab, "snapshot", tmp_path / "snapshot", "--via", "mlx5_1")


def test_a_textfile_does_not_stay_healthy_when_the_port_is_gone(pod, good, tmp_path):
    path = Path(shutil.copy(good / "metrics", tmp_path))
    assert write(pod, "metrics", path, "--via", "mlx5_7").status == 1
    assert 'infiniband_exporter_fabric_up{fabric="mlx5_7"} 0\n' in path.read_text()


def test_acme_keeps_each_file_that_it_replaces(pod, tmp_path):
    for edition in "first", "second":
        for name in "ibacm_addr.cfg", "ibacm_opts.cfg":
            (tmp_path / name).write_text(edition)
        for _ in range(2):
            pod.ibx("acme", "-A", "-O", "-D", tmp_path).checked()
    assert {path.name: path.read_text() for path in tmp_path.glob("*.bak*")} == {
        "ibacm_addr.cfg.bak": "first", "ibacm_addr.cfg.bak.2": "second",
        "ibacm_opts.cfg.bak": "first", "ibacm_opts.cfg.bak.2": "second"}


@pytest.mark.parametrize("words", [["-y", "0x5ec2e7"], ["-ey0x5ec2e7"], ["--m_key=0x5ec2e7"], ["--vs-key", "0x5ec2e7"]])
def test_a_key_leaves_the_command_line(pod, words):
    with pod.start(IBX, "exporter", *SIM, "--listen", "127.0.0.1:0", *words) as exporter:
        exporter.wait_for_output("serving")
        line = pod.output("cat", f"/proc/{exporter.pid}/cmdline")
    assert "exporter" in line and "5ec2e7" not in line
