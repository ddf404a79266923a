"""ibstat and ibstatus beside the stock ones, with odd devices added to the lab's sysfs."""

import shutil

import pytest


def add_device(lab, name, ports=(1,), changes={}):
    """A copy of the lab's adapter. `changes` has globs below the device; None removes a file."""
    model, device = lab.sysfs / "infiniband/mlx5_0", lab.sysfs / "infiniband" / name
    shutil.copytree(model, device, ignore=shutil.ignore_patterns("ports"))
    for port in ports:
        shutil.copytree(model / "ports/1", device / f"ports/{port}")
    for pattern, text in changes.items():
        for file in device.glob(pattern):
            file.unlink() if text is None else file.write_text(text + "\n")
    return device


@pytest.fixture(scope="module")
def host(make_module_lab):
    lab = make_module_lab()
    add_device(lab, "mlx5_10", (1, 2), {"ports/1/rate": "40 Gb/sec (4X FDR10)", "ports/2/rate": "2.5 Gb/sec (1X SDR)",
                                        "ports/2/state": "2: INIT",
                                        "ports/2/phys_state": "4: PortConfigurationTraining"})
    add_device(lab, "mlx5_2", changes={"ports/1/link_layer": "Ethernet", "ports/1/state": "1: DOWN", "hw_rev": None,
                                       "ports/1/gids/0": ":".join(["0000"] * 8), "ports/1/lid": "0x0"})
    add_device(lab, "switch0", (0,), {"node_type": "2: switch", "ports/0/link_layer": None})
    add_device(lab, "iwarp0", changes={"node_type": "4: RNIC", "hca_type": None})
    add_device(lab, "router0", changes={"node_type": "3: router", "ports/1/state": "5: ACTIVE_DEFER", "hca_type": None,
                                        "ports/1/phys_state": "9: <unknown>"})
    add_device(lab, "usnic0", changes={"node_type": "6: usNIC UDP"})
    add_device(lab, "typeless0", changes={"node_type": "0: <unknown>"})
    (lab.sysfs / "infiniband/mlx5_0/board_id").write_text("MT_0000000223\n")
    return lab


@pytest.mark.parametrize("command", [
    "ibstat", "ibstat -l", "ibstat -s", "ibstat -p", "ibstat -l -p", "ibstat -v --short mlx5_10 2", "ibstat mlx5_10",
    "ibstat mlx5_10 2", "ibstat -p mlx5_10 2", "ibstat -l mlx5_2", "ibstat switch0 0",
    "ibstatus", "ibstatus mlx5_10", "ibstatus mlx5_10:2 mlx5_0 switch0:0"])
def test_prints_what_the_stock_tool_does(host, command):
    ours = host.ibx(*command.split())
    assert ours.stdout and (ours.status, ours.stdout, ours.stderr) == (0, host.output(*command.split()), "")


@pytest.mark.parametrize("command, cause", [("ibstat mlx9", "no device 'mlx9'"), ("ibstat mlx5_0 2", "no port 2"),
                                            ("ibstat -l mlx9", "mlx5_10"), ("ibstatus mlx9", "no device 'mlx9'"),
                                            ("ibstat iwarp0", "neither")])
def test_fails_where_the_stock_tool_does(host, command, cause):
    ours = host.ibx(*command.split())
    stock = host.run(*command.split())
    assert (ours.status, ours.stdout) == (255, "") and cause in ours.stderr
    assert stock.status == 255 or (cause, stock.stdout) == ("no port 2", "")  # version 65 says nothing of that


def test_ibstatus_says_that_a_port_does_not_exist(host):
    ours = host.ibx("ibstatus", "mlx5_0:7")
    assert (ours.status, ours.stdout) == (0, host.output("ibstatus", "mlx5_0:7")) and "no port 7" in ours.stderr


def test_via_chooses_devices_and_ports(host):
    assert host.ibx("ibstat", "--via", "mlx5_10").stdout == host.output("ibstat", "mlx5_10")
    assert host.ibx("ibstat", "--via", "mlx5_10:2").stdout == host.output("ibstat", "mlx5_10", 2)
    two = host.ibx("ibstatus", "--via", "mlx5_2", "--via", "mlx5_0:1")
    assert two.stdout == host.output("ibstatus", "mlx5_2", "mlx5_0")
    assert "\t\tState: Active\n\t\tPhysical state: LinkUp\n\t\tRate: 200\n" in host.ibx("ibstat", "--via", "sim").stdout
    assert "200 Gb/sec (4X HDR)" in host.ibx("ibstatus", "--via", "sim").stdout


def test_ports_shows_the_model(host):
    [port] = host.ibx("ports", "--via", "mlx5_0", "--json").json()["ports"]
    assert (port["firmware"], port["model"], port["board_id"]) == ("1.0.0", "ibsim", "MT_0000000223")
    assert host.ibx("ports", "--via", "mlx5_0", "-v").stdout.split()[-3:] == ["1.0.0", "ibsim", "MT_0000000223"]
    assert host.ibx("ports", "--via", "iwarp0", "--json").json()["ports"][0]["model"] is None


def test_goes_on_past_broken_devices_and_needs_no_umad(make_lab):
    lab = make_lab("--no-sm")
    stock = {tool: lab.output(tool) for tool in ("ibstat", "ibstatus")}
    shutil.rmtree(lab.sysfs / "infiniband_mad")
    add_device(lab, "bad0", ())
    ours = lab.ibx("ibstatus")
    assert (ours.status, ours.stdout) == (0, stock["ibstatus"]) and "bad0 is broken" in ours.stderr
    add_device(lab, "bad1", changes={"ports/1/lid": None})
    ours = lab.ibx("ibstat")
    assert (ours.status, ours.stdout) == (0, stock["ibstat"]) and "bad0" in ours.stderr and "bad1" in ours.stderr
    assert lab.ibx("ibstat", "bad1").status == 255

    shutil.rmtree(lab.sysfs / "infiniband/mlx5_0")
    assert lab.ibx("ibstat").status == 255
    shutil.rmtree(lab.sysfs / "infiniband")
    for tool in "ibstat", "ibstatus":
        ours = lab.ibx(tool)
        assert (ours.status, ours.stdout) == (lab.run(tool).status, "")
