"""ibx portstate, with the stock smpquery and ibportstate as witnesses."""

import json
import re

import pytest


def port_info(lab, local_port, route, port):
    text = lab.output("smpquery", "-P", local_port, "-D", "pi", route, port)
    return dict(re.findall(r"^(\w+):\.*(.*)$", text, re.M))


@pytest.mark.parametrize("local_port", [1, 2])
def test_disable_changes_only_the_state_and_only_on_its_fabric(make_lab, local_port):
    lab = make_lab("--no-sm", "-p", "mlx5_0:1=fattree:4", "-p", "mlx5_0:2=fattree:6")
    other = 3 - local_port
    before, elsewhere = port_info(lab, local_port, f"0,{local_port}", 2), port_info(lab, other, f"0,{other}", 2)

    result = lab.ibx("portstate", "--via", f"mlx5_0:{local_port}", "leaf0-0", 2, "disable").checked()

    # ibsim keeps the logical state of a disabled port; hardware goes Down.
    change, far_end = result.stdout.splitlines()
    assert change == f'"leaf0-0" port 2 (route 0,{local_port}): Init, LinkUp, 4xEDR -> Init, Disabled'
    assert far_end.startswith('  far end: "node00001')
    after = port_info(lab, local_port, f"0,{local_port}", 2)
    assert after == before | {"PhysLinkState": "Disabled"}
    assert port_info(lab, other, f"0,{other}", 2) == elsewhere


@pytest.mark.parametrize("actions", [["disable", "enable"], ["reset"]])
def test_leaves_a_port_as_ibportstate_does(make_lab, actions):
    lab = make_lab("--no-sm")
    for action in actions:
        lab.output("ibportstate", "-D", "0,1", 3, action)
        lab.ibx("portstate", "--force", "-D", "0,1", 4, action).checked()
        # Where the LIDs are 0, ibportstate makes some up.
        assert port_info(lab, 1, "0,1", 4) == port_info(lab, 1, "0,1", 3) | {"Lid": "0", "SMLid": "0"}


def test_shows_a_port_by_any_address(lab):
    lid = port_info(lab, 1, "0,1", 0)["Lid"]
    for address in "leaf0-0", lid, "0,1":
        shown = lab.ibx("portstate", address, 3).checked().stdout
        assert shown == '"leaf0-0" port 3 (route 0,1): Active, LinkUp, 4xEDR\n  far end: "agg0-0" port 1\n'


def test_uses_the_other_end_of_the_link_that_carries_its_route(make_lab):
    lab = make_lab("--no-sm")
    done = lab.ibx("portstate", "agg0-0", 1, "disable").checked()
    assert done.stdout.startswith('"leaf0-0" port 3') and "other end" in done.stderr
    assert port_info(lab, 1, "0,1", 3)["PhysLinkState"] == "Disabled"
    lab.ibx(*re.findall(r"'ibx (.*)'", done.stderr)[0].split()).checked()
    assert port_info(lab, 1, "0,1", 3)["PhysLinkState"] != "Disabled"


def test_cuts_its_own_route_only_by_force(make_lab):
    lab = make_lab("--no-sm")
    refused = lab.ibx("portstate", "leaf0-0", 1, "disable")
    assert refused.status == 1 and "--force" in refused.stderr
    lab.ibx("portstate", "--force", "-t", 200, "agg0-0", 1, "disable").checked()
    assert port_info(lab, 1, "0,1,4,2,3", 1)["PhysLinkState"] == "Disabled"


def test_keeps_the_last_uplink_of_a_leaf(fresh_lab):
    fresh_lab.ibx("portstate", "leaf0-1", 4, "disable").checked()
    for command in ("portstate", "leaf0-1", 3), ("ibportstate", "-D", "0,1,3", 2):
        refused = fresh_lab.ibx(*command, "disable")
        assert refused.status != 0 and "node00002" in refused.stderr and "node00003" in refused.stderr
    assert port_info(fresh_lab, 1, "0,1,3", 2)["PhysLinkState"] == "LinkUp"


def test_cuts_off_the_only_sm_only_by_force(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00005")
    command = "portstate", "--via", "mlx5_1", "leaf0-0", 1, "disable"
    refused = lab.ibx(*command)
    assert refused.status == 1 and 'subnet manager on "node00000' in refused.stderr and "--force" in refused.stderr
    for fault in "100 21", "100":  # it ignores PortInfo, and then everything
        lab.console(f'Error "node00000" {fault}')
        for applet in "portstate", "ibportstate":
            refused = lab.ibx(applet, "--via", "mlx5_1", "-t", 200, "-D", "0,1,3,3,1,1", 1, "disable")
            assert refused.status != 0 and "subnet manager" in refused.stderr
    lab.console('Error "node00000" 0')
    assert "Active, LinkUp" in lab.ibx(*command[:-1]).stdout
    assert "Disabled" in lab.ibx(*command, "--force").checked().stdout


def undo(lab, done):
    [command] = re.findall(r"'ibx (.*)'", done.stderr)
    return lab.ibx(*command.split()).checked()


def test_ranges_are_changed_and_undone(make_lab):
    lab = make_lab("--no-sm")
    done = lab.ibx("portstate", "leaf0-1", "1-2", "agg0-0", "3", "disable").checked()
    assert "cut off: node[00002-00003]" in done.stderr
    ports = [("0,1,3,2", 1), ("0,1,3,2", 2), ("0,1,3", 3)]
    assert {port_info(lab, 1, *port)["PhysLinkState"] for port in ports} == {"Disabled"}
    undo(lab, done)
    assert "Disabled" not in {port_info(lab, 1, *port)["PhysLinkState"] for port in ports}


def test_all_trunks_take_one_discovery_and_can_be_undone(make_lab):
    lab = make_lab("--no-sm", "-p", "mlx5_0:1=fattree:6")
    with lab.counting() as discovery:
        lab.ibx("discover").checked()
    with lab.counting() as tally:
        done = lab.ibx("portstate", "--json", "agg0-0", "all", "disable").checked()
    assert tally.smp < 1.5 * discovery.smp
    steps = done.json()["fabrics"]
    assert len(steps) == 6 and all(step["far_end"]["name"] == "agg0-0" for step in steps)
    assert {port_info(lab, 1, step["route"], step["port"])["PhysLinkState"] for step in steps} == {"Disabled"}
    undo(lab, done)
    assert "Disabled" not in {port_info(lab, 1, step["route"], step["port"])["PhysLinkState"] for step in steps}


def test_trunks_are_guarded_together(make_lab):
    lab = make_lab("--no-sm")
    for ports in "all", "3-4":
        refused = lab.ibx("portstate", "leaf0-1", ports, "disable")
        assert (refused.status, refused.stdout) == (1, "") and "node00002" in refused.stderr
    assert lab.ibx("portstate", "leaf0-0", "1-2", "disable").status == 1
    assert "Disabled" not in lab.output("iblinkinfo")


def test_a_dry_run_changes_nothing(lab):
    dry = lab.ibx("portstate", "--dry-run", "--force", "leaf0-1", "all", "disable").checked()
    assert "node[00002-00003]" in dry.stdout and dry.stdout.count("would disable") == 2
    first, _ = lab.ibx("portstate", "--dry-run", "--json", "leaf0-1", "1,2", "reset").json()["fabrics"]
    assert (first["changed"], first["impact"]["cut_off"]) == (False, ["node00002", "node00003"])
    assert lab.output("iblinkinfo").count("Active/") == 96


def test_json(lab):
    [fabric] = json.loads(lab.ibx("portstate", "--json", "--via", "sim", "0,1", 2, "disable").stdout)["fabrics"]
    assert fabric.pop("far_end").keys() == {"guid", "name", "port", "lid"}
    assert fabric == {
        "via": "sim", "node": "leaf1", "guid": "0x0002c90300000000", "port": 2, "route": "0,1",
        "action": "disable", "changed": True, "used_other_end": False,
        "before": {"state": "Active", "physical_state": "LinkUp", "rate": "4xHDR"},
        "after": {"state": "Down", "physical_state": "Disabled", "rate": None},
    }


@pytest.mark.parametrize("arguments", ["leaf0-0", "leaf0-0 disable", "leaf0-0 2 off", "leaf0-0 256", "-D 1,1 2",
                                       "leaf0-0 3-1", "--dry-run leaf0-0 2"])
def test_usage_errors(lab, arguments):
    assert lab.ibx("portstate", *arguments.split()).status == 2


def test_refuses_two_fabrics(two_fabrics):
    result = two_fabrics.ibx("portstate", "--via", "all", "leaf0-0", 2, "enable")
    assert result.status != 0 and "one fabric" in result.stderr
