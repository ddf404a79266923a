"""Every command that ibx check suggests, pasted into a shell, in the lab and on the embedded fabric."""

import json
import re

import pytest

from iblab import IBX
from iblab.topology import fat_tree

# Between single quotes; those of the command itself are escaped, or belong to $'...'.
COMMAND = re.compile(r"'ibx ((?:\$'[^']*'|\\.|[^'\\])*)'")
# The local link, the subnet manager's, one that leads away from us, and one that leads back.
NARROW = [("node00000", "leaf0-0"), ("leaf0-0", "agg0-0"), ("agg1-0", "leaf1-0"), ("leaf2-0", "node00008")]


def narrowed(topology, links):
    for link in links:
        for near, far in (link, link[::-1]):
            topology, count = re.subn(rf'(?s)(\d "{near}"\t.*?\t"{far}"\[.*?)4xEDR', r"\g<1>1xEDR", topology, count=1)
            assert count == 1
    return topology


def suggested(lab, *options):
    """The commands by kind of finding, which must be the same in text and in JSON."""
    [fabric] = json.loads(lab.ibx("check", "--json", *options).stdout)["fabrics"]
    commands = [(each["kind"], one) for each in fabric["findings"] for one in COMMAND.findall(each["advice"])]
    commands += [("unchecked", one) for each in fabric["unchecked"] for one in COMMAND.findall(each["message"])]
    assert sorted(COMMAND.findall(lab.ibx("check", *options).stdout)) == sorted(one for _, one in commands)
    return commands


def paste(lab, command):
    ending = " --count 1 --interval 0.1" if command.split()[0] == "top" else ""  # or it would run for ever
    return lab.output("bash", "-c", f'"$0" {command}{ending}', IBX)


@pytest.mark.parametrize("source", ["smp", "sa"])
def test_on_the_embedded_fabric(lab, tmp_path, source):
    hostile = tmp_path / "it's a \"$(echo x)\" `y`; z|\t!*.topo"
    hostile.write_text(narrowed(fat_tree(4, 0x0002c90300000000, 1), NARROW))
    commands = suggested(lab, "--via", "sim", "--source", source)
    assert {"inactive_link", "narrow_link", "slow_link", "error_counters"} <= {kind for kind, _ in commands}
    narrow = suggested(lab, "--via", f"sim:{hostile}", "--source", source)
    assert len(narrow) == len(NARROW)
    for kind, command in commands + narrow:
        paste(lab, command + " --force" * (kind == "narrow_link"))


def test_retraining_names_the_link_on_any_host_and_is_still_guarded(make_lab):
    """Seen from another host than the subnet manager's, whose leaf has only one uplink left."""
    lab = make_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00008", "--sm-option",
                   "sweep_on_trap FALSE")
    lab.console('Unlink "leaf0-0"[4]')
    for end in ('"leaf0-0"[3]', '"agg1-0"[1]', '"leaf2-0"[1]'):
        lab.console(f"Unlink {end}", f"ReLink {end}")
    commands = [command for kind, command in suggested(lab, "--via", "mlx5_1") if kind == "inactive_link"]
    assert len(commands) == 3
    for via in ("mlx5_0:1", "mlx5_1:1"):
        looks = [command.replace("mlx5_1:1", via).removesuffix(" reset") for command in commands]
        links = {frozenset(re.findall(r"(?:leaf|agg)\d-\d|node\d+", paste(lab, look))) for look in looks}
        assert links == set(map(frozenset, NARROW[1:]))
    assert not any("--force" in command for command in commands)
    assert "--force" in lab.ibx(*commands[0].split()).stderr


def test_settings_are_those_of_the_port_that_is_held_back(make_lab, tmp_path):
    (tmp_path / "topo").write_text(narrowed(fat_tree(4, 0x0002c90300000000, 1), NARROW))
    lab = make_lab("-p", f"mlx5_0:1={tmp_path}/topo")
    for source in ("smp", "sa"):
        commands = suggested(lab, "--source", source)
        assert len(commands) == len(NARROW)
        assert all(re.search(r"LinkWidthEnabled:\.+1X\n", paste(lab, command)) for _, command in commands)


def test_clearing_clears(fresh_lab, tmp_path):
    lab = fresh_lab
    counters = ["PortCounters.SymbolErrorCounter", "PortCounters.PortXmitDiscards",
                "PortRcvErrorDetails.PortLoopingErrors", "PortXmitDiscardDetails.PortInactiveDiscards"]
    for port, counter in enumerate(counters, 1):
        lab.console(f'PerformanceSet "agg1-0"[{port}] {counter}=500', f'PerformanceSet "node00009"[1] {counter}=500')
    (tmp_path / "limits").write_text("".join(f"{counter.split('.')[1]}=1\n" for counter in counters))
    options = "--thresholds", tmp_path / "limits"
    commands = [command for _, command in suggested(lab, "--via", "mlx5_0", *options)]
    assert all(any(part in command for command in commands) for part in ("-E -R", "-D -R", "top --via mlx5_0:1"))
    for command in commands:
        paste(lab, command)
    assert lab.ibx("check", *options).status == 0


def test_links_that_are_silent_inactive_or_disabled(make_lab, tmp_path):
    lab = make_lab("--sm-option", "sweep_on_trap FALSE")
    (tmp_path / "topo").write_text(lab.output("ibnetdiscover"))
    lab.console('Unlink "node00009"', 'ReLink "node00009"')
    lab.ibx("portstate", "leaf3-0", 1, "disable").checked()
    with lab.silenced("node00003"):
        commands = suggested(lab, "-t", 300, "--baseline", tmp_path / "topo")
        assert {"silent_node", "inactive_link"} <= {kind for kind, _ in commands}
        for _, command in commands:
            paste(lab, command)
    assert any(command.endswith(" enable") for _, command in commands)
    assert "Disabled" not in lab.ibx("portstate", "leaf3-0", 1).checked().stdout
