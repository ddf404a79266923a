"""What ibx check says of changes since a snapshot, and of hung hosts, on ibsim and OpenSM."""

import json

from iblab.waiting import wait_until


def findings(lab, *options):
    [fabric] = json.loads(lab.ibx("check", "--json", *options).stdout)["fabrics"]
    return fabric["findings"]


def kinds(lab, *options):
    return [each["kind"] for each in findings(lab, *options)]


def set_counter(lab, node, port, name, value):
    lab.console(f'PerformanceSet "{node}"[{port}] PortCounters.{name}={value}')


def test_what_counters_gained_since_a_snapshot(fresh_lab, tmp_path):
    lab, then, now = fresh_lab, tmp_path / "then", tmp_path / "now"
    set_counter(lab, "leaf0-0", 3, "SymbolErrorCounter", 5000)
    set_counter(lab, "leaf1-0", 3, "PortRcvErrors", 900)
    lab.ibx("snapshot", then).checked()
    assert kinds(lab) == ["error_counters"] * 2
    assert lab.ibx("check", "--baseline", then).status == 0

    set_counter(lab, "leaf2-0", 3, "LinkDownedCounter", 1)
    set_counter(lab, "leaf1-0", 3, "PortRcvErrors", 4)
    set_counter(lab, "leaf3-0", 1, "LinkDownedCounter", 2)
    live = findings(lab, "--baseline", then)
    assert [(each["kind"], each["ends"][0]["name"], each["counters"][0]["gained"]) for each in live] == [
        ("link_went_down", "leaf2-0", 1), ("new_errors", "leaf1-0", 4), ("rebooted_hosts", "leaf3-0", 2)]
    lab.ibx("snapshot", now).checked()
    assert [each["message"] for each in findings(lab, "--from", now, "--baseline", then)] == [
        each["message"] for each in live]


def test_opensm_names_a_hung_host_and_a_snapshot_keeps_the_name(make_lab, tmp_path):
    lab = make_lab()
    with lab.silenced("node00007"):
        [live] = findings(lab, "-t", 300)
        lab.ibx("snapshot", "-t", 300, tmp_path / "hung")
    assert (live["kind"], live["ends"][1]["name"]) == ("silent_node", "node00007 mlx5_0")
    assert "subnet manager's" in live["details"][0]
    stored = findings(lab, "--from", tmp_path / "hung")[0]
    assert (stored["message"], stored["details"][0]) == (live["message"], live["details"][0])


def test_a_rogue_opensm_with_partitions_of_its_own(make_lab, tmp_path):
    lab = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_1:1=fattree:2@node00001")
    lab.ibx("snapshot", tmp_path / "then").checked()
    lab.kill_sm()
    (tmp_path / "partitions").write_text("Default=0x7fff : ALL=full ;\nblue=0x0001 : ALL_CAS=full ;\n")
    folders = {"OSM_CACHE_DIR": str(lab.scratch), "OSM_TMP_DIR": str(lab.scratch)}
    guid = lab.output("ibstat", "-p", "mlx5_1").strip()
    with lab.start("opensm", "-g", guid, "-p", 9, "-P", tmp_path / "partitions", "-f", lab.scratch / "log",
                   env=folders):
        wait_until(lambda: all("0x8001" in lab.run("smpquery", "-C", device, "-D", "pkeys", "0").stdout
                               for device in ("mlx5_0", "mlx5_1")), "the second OpenSM to set P_Keys")
        wait_until(lambda: "MASTER" in lab.run("sminfo", "-C", "mlx5_1", "-D", "0").stdout, "it to be master")
        assert 'managers: "node00001 mlx5_0" port 1 (master, priority 9)\n' in lab.ibx("check").stdout
        [manager] = json.loads(lab.ibx("check", "--json").stdout)["fabrics"][0]["managers"]
        assert (manager["name"], manager["priority"], manager["state"]) == ("node00001 mlx5_0", 9, "master")
        moved, pkeys = findings(lab, "--baseline", tmp_path / "then")
    assert (moved["kind"], moved["also"]) == ("moved_master_sm", ["new_sm", "missing_sm"])
    assert 'is on "node00001 mlx5_0" port 1 (priority 9)' in moved["message"]
    assert len(pkeys["ends"]) == 2 and pkeys["message"].endswith("gained 0x8001 (full)")
