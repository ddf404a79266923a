"""Discovery on ibsim while cables go, links flap and nodes leave requests unanswered."""

import json
import random
import threading
import time

NODE_DESCRIPTION, PORT_INFO = 0x10, 0x15


def fabric_of(result):
    [fabric] = json.loads(result.stdout)["fabrics"]
    return fabric


def is_about(finding, name, port):
    return any((end["name"], end["port"]) == (name, port) for end in finding["ends"])


def test_a_cable_pulled_in_mid_walk_is_all_that_is_named(make_lab):
    lab = make_lab("--no-sm", "-w", "timed latency 20000")
    named = 0
    for delay in (0.15, 0.3, 0.45):
        pull = threading.Timer(delay, lab.console, ['Unlink "leaf0-0"[3]'])
        pull.start()
        fabric = fabric_of(lab.ibx("discover", "--json", "-t", "200"))
        pull.join()
        lab.console('ReLink "leaf0-0"[3]')
        assert len(fabric["nodes"]) == 36
        for failure in fabric["failures"]:
            assert failure["kind"] == "link_changed"
            assert (failure["behind"]["name"], failure["behind"]["port"]) in {("leaf0-0", 3), ("agg0-0", 1)}
        named += bool(fabric["failures"])
    assert named > 0


def test_a_flapping_link_gets_no_node_accused(make_lab):
    lab = make_lab("-w", "timed latency 3000")
    stop = threading.Event()

    def flap():
        dice = random.Random(1)
        while not stop.is_set():
            for change in ("Unlink", "ReLink"):
                lab.console(f'{change} "leaf0-0"[4]')
                time.sleep(dice.uniform(0.005, 0.035))

    flapper = threading.Thread(target=flap)
    flapper.start()
    try:
        fabrics = [fabric_of(lab.ibx("check", "--json", "-t", "100")) for _ in range(6)]
    finally:
        stop.set()
        flapper.join()
    assert [fabric["node_count"] for fabric in fabrics] == [36] * 6
    findings = [finding for fabric in fabrics for finding in fabric["findings"]]
    # OpenSM at times trains all links of the switch at the far end again, and then they truly are in Init.
    assert [one for one in findings if not is_about(one, "leaf0-0", 4) and one["kind"] != "inactive_link"] == []
    assert not {finding["kind"] for finding in findings} & {"duplicate_guid", "silent_node"}


def test_a_switch_that_drops_port_info_gets_no_guessed_rate(make_lab):
    lab = make_lab("--no-sm")
    lab.console(f'Error "core0-0" 85 {PORT_INFO}')
    without_port0 = 0
    for _ in range(12):
        fabric = fabric_of(lab.ibx("discover", "--json", "-t", "20", "-r", "0"))
        assert {link["speed"] for link in fabric["links"]} <= {"EDR", None}
        assert "QDR" not in lab.ibx("discover", "-t", "20", "-r", "0").stdout
        without_port0 += any(node["name"] == "core0-0" and node["ports"][0]["lid"] is None for node in fabric["nodes"])
        if without_port0 == 3:
            break
    assert without_port0 > 0


def test_a_name_that_was_not_read_is_null_and_replaces_no_node(fresh_lab, tmp_path):
    plan = tmp_path / "plan.csv"
    links = fabric_of(fresh_lab.ibx("discover", "--json"))["links"]
    plan.write_text("".join("{a[name]},{a[port]},{b[name]},{b[port]}\n".format(**link) for link in links))
    for node in ("node00005", "leaf1-0"):
        fresh_lab.console(f'Error "{node}" 100 {NODE_DESCRIPTION}')
    nodes = fabric_of(fresh_lab.ibx("discover", "--json", "-t", "100"))["nodes"]
    assert [node["description"] for node in nodes if node["name"] is None] == [None, None]
    findings = fabric_of(fresh_lab.ibx("check", "--json", "-t", "100", "--baseline", plan))["findings"]
    kinds = {kind for finding in findings for kind in (finding["kind"], *finding["also"])}
    assert kinds <= {"silent_node", "error_counters"}
    assert sum(finding["kind"] == "silent_node" for finding in findings) == 2
