"""ibx install."""

import os
import shutil
import subprocess

import pytest

REQUIRED = {"ibnetdiscover", "perfquery", "saquery", "smpquery", "ibacm", "ib_acme", "discover", "acme", "acmd"}
GENERAL = {"check", "exporter", "install", "ports", "portstate", "snapshot", "top"}


def run(*command, **how):
    return subprocess.run(command, capture_output=True, text=True, **how)


def identities(folder):
    return {file.name: file.lstat().st_ino for file in folder.iterdir()}


@pytest.fixture
def installed(ibx, tmp_path):
    folder = tmp_path / "image/usr/bin"
    result = run(ibx, "install", folder)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return folder


def test_makes_a_copy_and_links_with_no_general_name(ibx, installed):
    links, applets = set(identities(installed)) - {"ibx"}, set(run(ibx, "--list").stdout.split())
    stock = {name for name in applets if name.startswith(("ib", "dump_")) or name == "sminfo"}
    assert REQUIRED | stock <= links <= applets - GENERAL
    assert (installed / "ibx").read_bytes() == ibx.read_bytes()
    assert {os.readlink(installed / name) for name in links} == {"ibx"}


def test_the_copy_is_stripped(installed, require):
    require("file")
    assert ", stripped" in run("file", installed / "ibx").stdout


def test_links_work_after_the_image_has_moved(installed, tmp_path):
    moved = (tmp_path / "image").rename(tmp_path / "elsewhere") / "usr/bin"
    assert "Switch\t" in run(moved / "ibnetdiscover", "--via", "sim").stdout


def test_a_second_run_changes_nothing_even_from_the_copy(ibx, installed):
    before = identities(installed)
    for program in ibx, installed / "ibx":
        result = run(program, "install", "-v", installed)
        assert result.returncode == 0 and result.stdout.count("kept ") == len(before)
    assert identities(installed) == before


def test_switches_between_hard_and_symbolic_links(ibx, installed):
    for _ in range(2):
        assert run(ibx, "install", "--hard", installed).returncode == 0
        assert set(identities(installed).values()) == {(installed / "ibx").stat().st_ino}
    assert run(ibx, "install", installed).returncode == 0
    assert [file.name for file in installed.iterdir() if not file.is_symlink()] == ["ibx"]


def test_replaces_another_version_and_its_hard_links(ibx, installed):
    assert run(ibx, "install", "--hard", installed).returncode == 0
    with (installed / "ibx").open("ab") as older:
        older.write(b"another version")
    assert run(ibx, "install", "--hard", installed).returncode == 0
    assert (installed / "discover").read_bytes() == ibx.read_bytes()


def test_a_link_to_an_ibx_outside_becomes_a_copy(ibx, tmp_path):
    (tmp_path / "ibx").symlink_to(ibx)
    assert run(tmp_path / "ibx", "install", tmp_path).returncode == 0
    assert not (tmp_path / "ibx").is_symlink()


@pytest.mark.parametrize("name", ["ibx", "discover"])
@pytest.mark.parametrize("kind", ["program", "link", "dangling link"])
def test_what_is_foreign_needs_force(ibx, tmp_path, name, kind):
    folder, outside = tmp_path / "bin", tmp_path / "outside"
    folder.mkdir()
    outside.write_text("precious")
    if kind == "program":
        shutil.copy("/bin/true", folder / name)
    else:
        (folder / name).symlink_to(outside if kind == "link" else tmp_path / "nowhere")
    before = identities(folder)
    refused = run(ibx, "install", folder)
    assert refused.returncode == 1 and str(folder / name) in refused.stderr and "--force" in refused.stderr
    assert identities(folder) == before
    assert run(ibx, "install", "--force", folder).returncode == 0
    assert (folder / name).read_bytes() == ibx.read_bytes()
    assert outside.read_text() == "precious"


def test_a_foreign_file_with_a_newer_name_is_left(ibx, tmp_path):
    (tmp_path / "ibstat").write_text("the site's own")
    (tmp_path / "ibping").mkdir()
    result = run(ibx, "install", tmp_path)
    assert result.returncode == 0 and len(result.stderr.splitlines()) == 2
    assert f"left {tmp_path}/ibstat" in result.stderr and f"left {tmp_path}/ibping" in result.stderr
    assert (tmp_path / "ibstat").read_text() == "the site's own" and os.readlink(tmp_path / "sminfo") == "ibx"
    assert run(ibx, "install", "--force", tmp_path).returncode == 0
    assert os.readlink(tmp_path / "ibstat") == "ibx"


def test_says_what_is_wrong_with_the_folder(ibx, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "discover").mkdir()
    assert "Not a directory" in run(ibx, "install", tmp_path / "file").stderr
    assert "discover is a folder" in run(ibx, "install", "--force", tmp_path).stderr
    assert run(ibx, "install").returncode == run(ibx, "install", "").returncode == 2


def test_needs_no_proc_and_no_true_name(ibx, tmp_path):
    shutil.copy(ibx, tmp_path)
    result = run("unshare", "--map-root-user", "--root", tmp_path, "ibx", "install", "new",
                 env={"PATH": "/:/usr/bin"})
    assert result.returncode == 0, result.stderr
    assert run("ibx", "install", tmp_path / "other", executable=ibx, env={"PATH": ""}).returncode == 0
    assert (tmp_path / "new/discover").read_bytes() == (tmp_path / "other/discover").read_bytes() == ibx.read_bytes()
