"""The RPM, judged by rpm itself in a root of its own."""

import subprocess
from pathlib import Path

import pytest

# Owned by filesystem, systemd, dracut and bash-completion.
SHARED_FOLDERS = """/usr /usr/bin /usr/lib /usr/lib/dracut /usr/lib/dracut/modules.d /usr/lib/systemd
/usr/lib/systemd/system /usr/share /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/doc
/usr/share/man /usr/share/man/man1""".split()


def output(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def package(packages, require):
    require("rpm", "rpmbuild")
    (file,) = packages.glob("*.rpm")
    return file


@pytest.fixture
def rpm(tmp_path):
    return lambda *words: output("unshare", "--map-root-user", "rpm", "--root", tmp_path, "--dbpath", "/db", *words)


def files_in(root):
    """rpmbuild may compress manual pages."""
    return {str(file.relative_to(root)).removesuffix(".gz")
            for file in root.rglob("*") if file.is_symlink() or file.is_file()}


def test_it_installs_alone_with_the_files_of_the_deb_and_leaves_none(ibx, rpm, package, unpacked, tmp_path):
    rpm("--install", package)
    assert rpm("--query", "--queryformat", "%{NAME} %{VERSION}\n", "ibx") == output(ibx, "--version")
    assert rpm("--verify", "ibx") == ""
    assert files_in(tmp_path / "usr") == files_in(unpacked / "usr")
    assert "Switch\t" in output(tmp_path / "usr/bin/ibx", "discover", "--via", "sim:fattree:2")
    assert (tmp_path / "usr/lib/dracut/modules.d/90ibx/module-setup.sh").is_file()
    rpm("--erase", "ibx")
    assert files_in(tmp_path / "usr") == set()


def test_it_claims_nothing_of_other_packages_and_no_settings(rpm, package):
    paths = rpm("--query", "--package", "--list", package).split()
    assert "/usr/bin/ibx" in paths and not set(paths) & set(SHARED_FOLDERS)
    assert [path for path in paths if not path.startswith("/usr/") or "ibx" not in path] == []
    assert {Path(path).name for path in paths if "bin/" in path} == {"ibx", "ibx-cpio"}
    assert rpm("--query", "--package", "--conflicts", "--obsoletes", package) == ""


def test_its_files_are_roots_and_its_pages_are_documentation(rpm, package):
    owners = rpm("--query", "--package", "--queryformat", "[%{FILEUSERNAME} %{FILEGROUPNAME} ]", package)
    assert set(owners.split()) == {"root"}
    assert "/usr/share/man/man1/ibx.1" in rpm("--query", "--package", "--docfiles", package)
