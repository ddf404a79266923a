"""A night in the lab, as the exporter records it. OpenSM's log and a real Prometheus are the witnesses."""

import json
import re
import signal
import time
from datetime import datetime, timezone

from iblab import ROOT, wait_until
from iblab.exporter import Exporter, Page, prometheus_watching
from iblab.topology import fat_tree

QUICKLY = ("--via", "mlx5_0", "--interval", 0.2, "-t", 300)  # with the usual five minutes between discoveries


def history(lab, *options):
    fabric, = lab.ibx("history", "--json", *options).checked().json()["fabrics"]
    return fabric


def summary(events):
    return [(one["kind"], one["ends"][-1]["name"] if one["ends"] else None, one["ended"] is None) for one in events]


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat()


def logged_time(lab, text):
    """Of the last line of OpenSM's log that has this text."""
    line = [line for line in (lab.state / "opensm0/log").read_text().splitlines() if text in line][-1]
    return datetime.strptime(f"{datetime.now().year} {line[:22]}", "%Y %b %d %H:%M:%S %f").timestamp()


def after_two_sweeps(exporter):
    """One may be under way, and two more begin after this call."""
    return exporter.scrape_after(exporter.scrape().value("exporter_sweeps_total") + 3)


def flap(lab, port):
    lab.console(f"Unlink {port}", f"ReLink {port}")
    lab.resweep()


def firing(query):
    return {(labels["alertname"].removeprefix("Infiniband"),
             next((labels[key] for key in ("host", "switch", "node", "subject") if key in labels), None))
            for labels, _ in query('ALERTS{alertstate="firing"}')}


def check_dashboard(query):
    dashboard = json.loads((ROOT / "packaging/grafana/ibx.dashboard.json").read_text())
    expressions = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    expressions += re.findall(r"label_values\((\w+),", json.dumps(dashboard["templating"]))
    assert len(expressions) > 15
    for expression in expressions:
        assert query(expression.replace("$fabric", ".*").replace("$__rate_interval", "1m")), expression


def test_a_night(make_lab, require, tmp_path):
    require("prometheus")
    # node00014 has two rails.
    (tmp_path / "topo").write_text(fat_tree(4, 0x0002c90300000000, 1).replace("node00015 mlx5_0", "node00014 mlx5_1"))
    lab = make_lab("-p", f"mlx5_0:1={tmp_path}/topo")
    rules = (ROOT / "packaging/prometheus/ibx.rules.yml").read_text()
    assert "restart" not in rules.lower()
    (tmp_path / "rules").write_text(re.sub(r"for: \w+", "for: 1s", rules))

    with Exporter(lab, *QUICKLY) as first, prometheus_watching(lab, first.port, tmp_path / "rules", tmp_path) as query:
        wait_until(lambda: query("infiniband_exporter_fabric_up == 1"), "Prometheus to scrape")
        lab.console('Unlink "leaf2-0"[3]')
        assert after_two_sweeps(first).samples("switch_port_down_info", switch="leaf2-0", port=3)
        lab.console('ReLink "leaf2-0"[3]')
        lab.resweep()
        assert not after_two_sweeps(first).samples("switch_port_down_info")

        before_leaf = time.time()
        lab.console('Unlink "leaf1-1"')
        lab.resweep()
        after_two_sweeps(first)
        leaf_gone = logged_time(lab, "Removed port with GUID")
        lab.console('ReLink "leaf1-1"')
        lab.resweep()
        after_two_sweeps(first)
        leaf_back = logged_time(lab, "Discovered new port with GUID")

        lab.kill_sm()
        after_two_sweeps(first)
        lab.start_sm()
        first.scrape_when(lambda page: page.value("exporter_master_sms") == 1)
        lab.console('Unlink "node00015"')
        lab.resweep()
        rail = {("HostRailDown", "node00014")}
        wait_until(lambda: firing(query) == rail, "the rail's alert alone")

        first.process.stop(signal.SIGKILL)
        killed = time.time()
        flap(lab, '"leaf2-0"[3]')
        wait_until(lambda: firing(query) == {("ExporterDown", None)}, "the exporter's own alert")
        with Exporter(lab, *QUICKLY, "--listen", f"127.0.0.1:{first.port}") as second:
            wait_until(lambda: firing(query) == rail | {("LinkFlappingSlowly", '"leaf2-0" port 3 <-> "agg2-0" port 1')},
                       "the alerts to be back")
            check_dashboard(query)
            night = history(lab)
            assert "link_went_down" in second.process.stderr

    assert summary(night["events"]) == [
        ("missing_link", "agg2-0", False), ("missing_node", "leaf1-1", False),
        ("no_master_sm", "node00000 mlx5_0", False), ("missing_node", "node00014 mlx5_1", True),
        ("link_went_down", "agg2-0", False)]
    leaf = night["events"][1]
    assert leaf["hosts"] == ["node00006", "node00007"]
    assert before_leaf < leaf["began"] < leaf_back and leaf["began_after"] < leaf_gone < leaf["ended"]
    gap, = [one for one in night["unwatched"] if one["began"] < killed < one["ended"]]
    assert gap["ended"] == night["events"][-1]["began"]

    assert history(lab, "--at", iso(leaf["began"] + 0.01))["events"] == [leaf]
    assert [one["kind"] for one in history(lab, "--only", "node00001,node00008")["events"]] == \
        ["missing_link", "no_master_sm", "link_went_down"]
    assert [one["kind"] for one in history(lab, "--only", "node0000[6-7]")["events"]] == \
        ["missing_node", "no_master_sm"]
    assert [(one["falls"], one["ends"][0]["name"]) for one in history(lab, "--flaps")["flaps"]][0] == (2, "leaf2-0")
    assert history(lab, "--since", iso(time.time() - 0.001))["unwatched"][-1]["ended"] is None
    assert "not watched" in lab.ibx("history", "--at", "yesterday 03:12").checked().stdout
    assert "flapping_link" in [one["kind"] for one in lab.ibx("check", "--json").json()["fabrics"][0]["findings"]]


def test_a_lost_standby_is_remembered_and_a_takeover_is_told(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_1:1=fattree:2@node00001")
    guid = lab.output("ibstat", "-p", "mlx5_1").strip()

    def second_manager(priority):
        return lab.start("opensm", "-g", guid, "-p", priority, "-f", lab.scratch / "log",
                         env={"OSM_CACHE_DIR": str(lab.scratch), "OSM_TMP_DIR": str(lab.scratch)})

    with Exporter(lab, *QUICKLY) as exporter:
        with second_manager(0) as standby:
            exporter.scrape_when(lambda page: page.samples("exporter_sm_info", guid=guid, state="standby"))
            standby.stop(signal.SIGKILL)
        exporter.scrape_when(lambda page: not page.samples("exporter_sm_info", guid=guid))
    with Exporter(lab, *QUICKLY) as exporter:
        assert exporter.scrape_after(1).value("exporter_sm_up", guid=guid) == 0
        assert summary(history(lab)["events"])[-1] == ("missing_sm", "node00001 mlx5_0", True)
        with second_manager(14):
            exporter.scrape_when(lambda page: page.samples("exporter_sm_info", guid=guid, state="master"))
            assert "moved_master_sm" in [one["kind"] for one in history(lab)["events"]]


def test_a_textfile_has_dead_links_and_a_folder_that_cannot_be_written_stops_nothing(fresh_lab):
    lab = fresh_lab
    lab.ibx("exporter", "--textfile", "ibx.prom").checked()
    lab.console('Unlink "agg2-0"[1]')
    lab.resweep()
    lab.ibx("exporter", "--textfile", "ibx.prom").checked()
    assert len(Page((lab.scratch / "ibx.prom").read_text()).samples("switch_port_down_info")) == 1
    assert history(lab)["unwatched"] == []

    result = lab.ibx("exporter", "--once", env={"IBX_STATE": "ibx.prom/state"}).checked()
    assert "ibx.prom/state" in result.stderr and Page(result.stdout).value("exporter_fabric_up") == 1
