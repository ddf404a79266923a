"""The binary as a whole: how it is linked, how it picks an applet, and what all applets' options share."""

import re
import subprocess

import pytest


def run(*command):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=60)


@pytest.fixture(scope="module")
def applets(ibx):
    return run(ibx, "--list").stdout.split()


def test_it_is_static_and_has_libibumad_without_libibmad(ibx, require):
    require("readelf", "nm")
    assert "INTERP" not in run("readelf", "--program-headers", ibx).stdout
    kept_aside = ibx.with_name("ibx.debug")  # by a release build, which is stripped
    symbols = run("nm", kept_aside if kept_aside.exists() else ibx).stdout
    assert " umad_send\n" in symbols
    assert " mad_rpc" not in symbols


def test_the_overview_names_every_applet(ibx, applets):
    overview = run(ibx)
    assert overview.returncode == 0 and overview.stdout == run(ibx, "--help").stdout
    assert {"discover", "ibnetdiscover", "ports"} <= set(applets)
    assert [name for name in applets if name not in overview.stdout] == []


def test_every_applet_has_help_with_examples(ibx, applets):
    for name in applets:
        result = run(ibx, name, "--help")
        assert result.returncode == 0 and "Examples:" in result.stdout, name


def test_every_applet_tells_the_version(ibx, applets):
    version = run(ibx, "--version").stdout
    assert version.startswith("ibx ")
    assert {run(ibx, name, "--version").stdout for name in applets} == {version}


def test_every_applet_exits_2_for_an_unknown_option(ibx, applets):
    for name in applets:
        result = run(ibx, name, "--no-such-option")
        assert (result.returncode, result.stdout) == (2, "") and "--no-such-option" in result.stderr, name


def test_the_name_that_it_is_called_by_picks_the_applet(ibx, ibx_as):
    hosts = run(ibx, "discover", "--via", "sim:fattree:2", "-H").stdout
    assert hosts.count("Ca\t") == 2
    assert run(ibx_as("ibnetdiscover"), "--via", "sim:fattree:2", "-H").stdout == hosts
    assert run(ibx_as("ibx-1.0"), "discover", "--via", "sim:fattree:2", "-H").stdout == hosts


def test_it_writes_its_manual_into_one_named_folder(ibx, tmp_path):
    assert run(ibx, "--manual", tmp_path / "new/share").returncode == 0
    assert (tmp_path / "new/share/man/man1/ibx-check.1").read_text().startswith(".TH")
    assert "_ibx()" in (tmp_path / "new/share/bash-completion/completions/ibx").read_text()
    assert [run(ibx, "--manual", *words).returncode for words in ([], [""], ["--help"])] == [2, 2, 2]
    assert run(ibx, "--manual", "/dev/null/x").returncode == 1


def test_a_mistyped_applet_gets_a_suggestion(ibx):
    result = run(ibx, "dicsover")
    assert result.returncode == 2 and "discover" in result.stderr


@pytest.mark.parametrize("tool", ["smpdump", "vendstat", "ibccquery", "ibccconfig", "ibsysstat", "ibcacheedit",
                                  "check_lft_balance", "ibfindnodesusing.pl", "ibidsverify"])
def test_a_stock_tool_that_it_lacks_gets_the_nearest_command(ibx, ibx_as, applets, tool):
    for result in run(ibx, tool, "1"), run(ibx_as(tool)), run(ibx_as(tool), "ports"):
        assert (result.returncode, result.stdout) == (2, "") and tool.removesuffix(".pl") in result.stderr
        assert re.search(r"nearest is 'ibx (\w+)", result.stderr)[1] in applets


def test_options_behave_as_with_getopt(ibx):
    plain = run(ibx, "discover", "--via", "sim:fattree:2", "--ports")
    loose = run(ibx, "discover", "-t", "1", "-t900", "--port", "--vi=sim:fattree:2")
    assert plain.stdout and (loose.returncode, loose.stdout) == (0, plain.stdout)
