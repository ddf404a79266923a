"""Every spelling of an address, looked up at OpenSM, leads where the stock tools' LID does."""

import re

import pytest

from iblab import IBX

NAME = "node00005 mlx5_0"


@pytest.fixture(scope="module")
def prefixed(make_module_lab):
    return make_module_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_0:2=fattree:4", "--sm-option",
                           "subnet_prefix 0xfec0000000000007")


@pytest.fixture(scope="module")
def host(prefixed):
    record = dict(re.findall(r"(\w+)\.+(.*)", prefixed.output("saquery", "-P", 2, "-N", NAME)))
    return record | {"gid": "fec0:0:0:7:" + ":".join(re.findall("....", record["port_guid"][2:]))}


@pytest.mark.parametrize("spelling", ["{lid}", "{port_guid}", "{node_guid}", "{gid}", NAME, "node00005"])
def test_the_manager_and_prefix_of_the_chosen_port_are_used(prefixed, host, spelling):
    address = spelling.format(**host)
    ours = prefixed.output(IBX, "smpquery", "--via", "mlx5_0:2", "nodeinfo", address)
    assert ours == prefixed.output("smpquery", "-P", 2, "nodeinfo", host["lid"])
    assert f"Lid {host['lid']} port 1" in prefixed.output(IBX, "perfquery", "--via", "mlx5_0:2", address, 1)


@pytest.mark.parametrize("spelling, words", [("{port_guid}", "no port or node has the GUID"),
                                             ("node00005", "no node is called")])
def test_a_node_of_the_other_fabric_is_not_found(prefixed, host, spelling, words):
    result = prefixed.ibx("smpquery", "--via", "mlx5_0:1", "nodeinfo", spelling.format(**host))
    assert result.status != 0 and words in result.stderr and "through mlx5_0:1" in result.stderr
