"""Labs for the interop tests. tests/lab/iblab/running.py has what a `Lab` can do, and ../conftest.py more fixtures.

    def test_lists_the_same_hosts(lab):
        assert lab.ibx("discover", "-H").stdout == lab.output("ibnetdiscover", "-H")

`lab` and `two_fabrics` are shared by all tests, so leave their fabrics as they were. A test that changes cables,
counters, sysfs or the subnet manager takes `fresh_lab` or `make_lab`. Commands inside see `tmp_path` and `lab.scratch`.
"""

import contextlib
from collections.abc import Callable, Iterator

import pytest

from iblab import Lab
from iblab.launcher import UMADD

LabFactory = Callable[..., Lab]


@pytest.fixture(scope="session")
def lab_programs(require: Callable[..., None]) -> None:
    require("ibsim", "opensm", "ibnetdiscover", UMADD)


def _labs(lab_programs: None) -> Iterator[LabFactory]:
    """make_lab("--no-sm", "-p", "mlx5_0:1=fattree:6") starts a lab, which ends with the fixture's scope."""
    with contextlib.ExitStack() as labs:
        yield lambda *options: labs.enter_context(Lab(*options))


make_lab = pytest.fixture(_labs, name="make_lab")
make_module_lab = pytest.fixture(_labs, name="make_module_lab", scope="module")
make_session_lab = pytest.fixture(_labs, name="make_session_lab", scope="session")


@pytest.fixture(scope="session")
def lab(make_session_lab: LabFactory) -> Lab:
    """fattree:4 on mlx5_0:1, with OpenSM."""
    return make_session_lab()


@pytest.fixture(scope="session")
def two_fabrics(make_session_lab: LabFactory) -> Lab:
    """One adapter: fattree:4 on mlx5_0:1 and fattree:6 on mlx5_0:2, each with its OpenSM."""
    return make_session_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_0:2=fattree:6")


@pytest.fixture
def fresh_lab(make_lab: LabFactory) -> Lab:
    """As `lab`, but the test's own."""
    return make_lab()
