"""Fixtures for every pytest file: the binary, its links, prerequisites and Slurm."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from iblab import IBX, slurm
from iblab.paths import SEARCH_PATH

os.environ["PATH"] = SEARCH_PATH
os.environ.pop("IBX_VIA", None)
os.environ.pop("IBX_STATE", None)


@pytest.fixture(scope="session")
def require() -> Callable[..., None]:
    """require("ibacm", "/usr/include/rdma/rdma_cma.h") skips the test if one is missing, or fails it with CI=true."""

    def check(*programs_or_files: str | Path) -> None:
        for name in map(str, programs_or_files):
            if not (Path(name).exists() if "/" in name else shutil.which(name)):
                give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
                give_up(f"needs {name}; tests/run installs and builds what the tests need")

    return check


@pytest.fixture(scope="session")
def ibx() -> Path:
    """The binary under test."""
    assert IBX.exists(), f"{IBX} is missing: build it, or set IBX_BUILD"
    return IBX


@pytest.fixture(scope="session")
def ibx_as(ibx: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[[str], Path]:
    """ibx_as("ibnetdiscover") is the path of a link to ibx with that name."""
    folder = tmp_path_factory.mktemp("links")

    def link(name: str) -> Path:
        if not (folder / name).exists():
            (folder / name).symlink_to(ibx)
        return folder / name

    return link


@pytest.fixture
def make_slurm(require: Callable[..., None], tmp_path: Path) -> Iterator[Callable[..., slurm.Slurm]]:
    """make_slurm(["n1", "n2"], "TopologyPlugin=topology/tree") runs a slurmctld in `tmp_path` for this test."""
    require(*slurm.PROGRAMS)
    with contextlib.ExitStack() as started:
        yield lambda nodes, settings="": started.enter_context(slurm.Slurm(tmp_path, nodes, settings))
