"""The tarball, the .deb and what is in them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from iblab import BUILD

UNITS = ["ibx-acmd.service", "ibx-acmd.socket", "ibx-exporter.service"]


def output(*command, **how):
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, **how)


def files_in(root):
    return {str(file.relative_to(root)) for file in root.rglob("*") if file.is_symlink() or file.is_file()}


def discovers(binary):
    return "Switch\t" in output(binary, "discover", "--via", "sim", cwd="/", env={})


@pytest.fixture(scope="module")
def applets(ibx):
    return re.findall(r"^  (\S+) +(?! |The same as)", output(ibx, "--help").split("Examples:\n")[0], re.M)


def test_the_tarball_and_cmake_install_hold_what_the_deb_does(packages, unpacked, tmp_path):
    output("tar", "-xf", *packages.glob("*.tar.gz"), "--strip-components=1", "--one-top-level=tar", cwd=tmp_path)
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    assert files_in(tmp_path / "tar") == files_in(tmp_path / "prefix") == files_in(unpacked / "usr")
    assert discovers(tmp_path / "tar/bin/ibx") and discovers(tmp_path / "prefix/bin/ibx")


def test_the_binary_is_static_and_stripped(unpacked, require):
    require("file")
    assert re.search("statically linked.*, stripped", output("file", unpacked / "usr/bin/ibx"))


def test_dpkg_installs_it_beside_the_stock_packages(deb, require, tmp_path):
    """In a root of its own, whose database is a copy of this machine's, and so knows which package owns each path."""
    require("ibnetdiscover", "ibacm")
    database = tmp_path / "var/lib/dpkg"
    (database / "updates").mkdir(parents=True)
    (database / "info").mkdir()
    shutil.copy("/var/lib/dpkg/status", database)
    for file in [Path("/var/lib/dpkg/info/format"), *Path("/var/lib/dpkg/info").glob("*.list")]:
        shutil.copy(file, database / "info")
    dpkg = ["dpkg", f"--root={tmp_path}", f"--log={tmp_path}/log", "--force-not-root"]
    output(*dpkg, "--install", deb)
    assert output(*dpkg, "--status", "ibx", "infiniband-diags", "ibacm").count("install ok installed") == 3
    assert not output("dpkg", "--field", deb, "Depends", "Conflicts", "Replaces", "Breaks")
    assert discovers(tmp_path / "usr/bin/ibx")


def test_licences_of_what_is_linked_in(unpacked):
    licences = " ".join(files_in(unpacked / "usr/share/doc/ibx"))
    for name in ("copyright ibumad ibverbs libnl cli11 fmt expected asio nlohmann boost libc6 libstdc++ zlib "
                 "minizip pugixml LGPL").split():
        assert name in licences


def test_systemd_accepts_the_units(unpacked, require, tmp_path):
    require("systemd-analyze")
    root = shutil.copytree(unpacked, tmp_path / "root", symlinks=True)
    shutil.copytree("/lib/systemd/system", root / "usr/lib/systemd/system", symlinks=True, dirs_exist_ok=True)
    (root / "sbin").mkdir()
    for program in "sbin/modprobe", "usr/bin/kill":
        shutil.copy("/bin/true", root / program)
    assert output("systemd-analyze", "verify", f"--root={root}", "--man=no", "--recursive-errors=no", *UNITS) == ""


@pytest.mark.parametrize("unit", [unit for unit in UNITS if unit.endswith(".service")])
def test_the_services_are_hardened(unpacked, require, unit):
    require("systemd-analyze")
    report = output("systemd-analyze", "security", "--offline=yes", unpacked / "usr/lib/systemd/system" / unit)
    assert float(re.search(r"exposure level for \S+: ([\d.]+)", report)[1]) < 3


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*", text))


def options_in_help(ibx, applet):
    listed = re.findall(r"^ +(-[^\s,]+(?:, -[^\s,]+)*)", output(ibx, applet, "--help"), re.M)
    return long_options(" ".join(listed))


def test_each_applet_has_a_clean_manual_page_with_its_options(ibx, applets, unpacked, require):
    require("man")

    def page(name):
        shown = subprocess.run(["man", "--warnings", "--local-file", unpacked / f"usr/share/man/man1/{name}.1"],
                               capture_output=True, text=True, env={"PATH": "/usr/bin:/bin", "MANWIDTH": "200"})
        assert (shown.returncode, shown.stderr) == (0, "")
        return shown.stdout

    overview = page("ibx")
    for applet in applets:
        assert f"ibx-{applet}(1)" in overview
        assert {"--help"} < options_in_help(ibx, applet) <= long_options(page(f"ibx-{applet}"))


def test_bash_completes_applets_options_and_ports(ibx, applets, unpacked):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(ibx "$@"); COMP_CWORD=$#; _ibx; echo "${COMPREPLY[@]}"'
        return output("bash", "-c", script, unpacked / "usr/share/bash-completion/completions/ibx", *words).split()

    assert set(applets) < set(output(ibx, "--list").split()) < set(complete(""))
    assert complete("disc") == ["discover"]
    assert complete("discover", "--via", "si") == ["sim"]
    assert complete("install", "--ha") == ["--hard"]
    for applet in applets:
        assert options_in_help(ibx, applet) <= set(complete(applet, "--"))
