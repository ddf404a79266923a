"""ibping and ibstat on the kernel's own agents and sysfs."""

import pytest

from iblab import IBX, wait_until

OURS, STOCK = [IBX, "ibping"], ["ibping"]


@pytest.mark.parametrize("server, client", [(OURS, STOCK), (STOCK, OURS)], ids=["our server", "our client"])
def test_ibping_works_with_the_stock_one(machine, server, client):
    lid = machine.output("cat", "/sys/class/infiniband/mlx5_2/ports/1/lid").strip()
    with machine.start(*server, "-C", "mlx5_2", "-P", 1, "-S"):
        wait_until(lambda: " 1 received" in machine.output(*client, "-C", "mlx5_1", "-P", 1, "-fc1", lid), "a pong")


@pytest.mark.parametrize("tool", ["ibstat", "ibstatus"])
def test_shows_the_devices_as_the_stock_tool_does(machine, tool):
    assert machine.output(IBX, tool) == machine.output(tool)
