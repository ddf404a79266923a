"""ibx exporter in the lab, judged by promtool, Prometheus and the stock tools."""

import contextlib
import gzip
import re
import socket
import subprocess

import pytest

from iblab import IBX, ROOT, wait_until
from iblab.exporter import Exporter, Page, prometheus_watching
from iblab.topology import fat_tree

RULES = ROOT / "packaging/prometheus"
# What dashboards made for treydock's infiniband_exporter ask for.
COUNTERS = """transmit_data_bytes receive_data_bytes transmit_packets receive_packets unicast_transmit_packets
    unicast_receive_packets multicast_transmit_packets multicast_receive_packets symbol_error link_error_recovery
    link_downed receive_errors receive_remote_physical_errors receive_switch_relay_errors transmit_discards
    transmit_constraint_errors receive_constraint_errors local_link_integrity_errors excessive_buffer_overrun_errors
    vl15_dropped transmit_wait local_physical_errors malformed_packet_errors buffer_overrun_errors dli_mapping_errors
    vl_mapping_errors looping_errors inactive_discards neighbor_mtu_discards sw_lifetime_limit_discards
    sw_hoq_lifetime_limit_discards""".split()
UPLINK = "guid port uplink uplink_guid uplink_type uplink_port uplink_lid"
LABELS = {
    **{f"{kind}_port_{counter}_total": "guid port" for kind in ("switch", "hca") for counter in COUNTERS},
    **{f"{kind}_collect_{what}": "guid collector" for kind in ("switch", "hca")
       for what in ("duration_seconds", "error", "timeout")},
    **{f"exporter_{what}": "collector" for what in
       ("collector_duration_seconds", "collect_errors", "collect_timeouts", "last_execution")},
    "switch_port_rate_bytes_per_second": "guid port", "switch_port_raw_rate_bytes_per_second": "guid port",
    "hca_rate_bytes_per_second": "guid", "hca_raw_rate_bytes_per_second": "guid",
    "switch_info": "guid switch lid", "hca_info": "guid hca lid",
    "switch_uplink_info": f"switch {UPLINK}", "hca_uplink_info": f"hca {UPLINK}",
}


@pytest.fixture(scope="module")
def own_lab(make_module_lab):
    lab = make_module_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_0:2=fattree:2")
    lab.console('PerformanceSet "leaf1-0"[3] PortCounters.SymbolErrorCounter=77')
    lab.console('PerformanceSet "leaf1-0"[2] PortXmitDiscardDetails.PortNeighborMTUDiscards=6')
    return lab


@pytest.fixture(scope="module")
def page(own_lab):
    return Page(own_lab.output(IBX, "exporter", "--once", "--via", "all", "--error-details"))


@pytest.fixture
def promtool(require):
    require("promtool")

    def run(*arguments, **how):
        done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **how)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def guid_of(page, switch):
    return page.samples("switch_info", fabric="mlx5_0:1", switch=switch)[0][0]["guid"]


def test_has_the_names_and_labels_that_dashboards_use(page):
    for name, labels in LABELS.items():
        assert {frozenset(found) for found, _ in page.samples(name)} == {frozenset(["fabric", *labels.split()])}, name


@pytest.mark.parametrize("port", [1, 2])
def test_has_the_links_that_the_stock_tool_lists(own_lab, page, port):
    line = r"^\w\w +\d+ +(\d+) (0x\w+) .* - (\w\w) +(\d+) +(\d+) (0x\w+) \( '.*' - '(.*)' \)"
    stock = re.findall(line, own_lab.output("ibnetdiscover", "-p", "-P", port), re.M)
    keys = "port guid uplink_type uplink_lid uplink_port uplink_guid uplink".split()
    links = page.samples("(?:switch|hca)_uplink_info", fabric=f"mlx5_0:{port}")
    assert sorted(tuple(labels[key] for key in keys) for labels, _ in links) == sorted(stock)
    assert len(page.samples("(?:switch|hca)_port_symbol_error_total", fabric=f"mlx5_0:{port}")) == len(stock) > 0


def test_data_is_the_stock_tools_count_in_bytes(own_lab, page):
    guid = guid_of(page, "leaf1-0")

    def stock():
        return 4 * int(re.search(r"PortXmitData:\.+(\d+)", own_lab.output("perfquery", "-x", "-G", guid, 1))[1])

    before, ours, after = stock(), Page(own_lab.output(IBX, "exporter", "--once")), stock()
    assert 0 < before <= ours.value("switch_port_transmit_data_bytes_total", guid=guid, port=1) <= after


def test_a_cause_of_discards_is_the_stock_tools(own_lab, page):
    guid = guid_of(page, "leaf1-0")
    assert re.search(r"PortNeighborMTUDiscards:\.+6\n", own_lab.output("perfquery", "-D", "-G", guid, 2))
    assert page.value("switch_port_neighbor_mtu_discards_total", guid=guid, port=2) == 6


def test_gzip_holds_the_same_page(own_lab):
    with Exporter(own_lab, "--via", "all", "--interval", 600) as exporter:
        plain = exporter.scrape_after(1).text
        with socket.create_connection(("127.0.0.1", exporter.port)) as connection:
            connection.sendall(b"GET /metrics HTTP/1.1\r\nAccept-Encoding: gzip\r\n\r\n")
            head, body = connection.makefile("rb").read().split(b"\r\n\r\n", 1)
    assert b"Content-Encoding: gzip\r\n" in head and f"Content-Length: {len(body)}\r\n".encode() in head
    age = r"sweep_age_seconds{.*"
    assert re.sub(age, "", gzip.decompress(body).decode()) == re.sub(age, "", plain) and 8 * len(body) < len(plain)


def test_promtool_takes_the_metrics_whatever_the_names(own_lab, page, promtool, tmp_path):
    assert promtool("check", "metrics", input=page.text) == ""
    names = tmp_path / "names"
    names.write_bytes(guid_of(page, "leaf1-0").encode() + b' "a\\n} 1\\ \xff"\n')
    odd = own_lab.output(IBX, "exporter", "--once", "--node-name-map", names)
    assert promtool("check", "metrics", input=odd) == "" and r'switch="a\\n} 1\\ ' in odd


def test_the_alert_rules_pass_their_tests(promtool):
    assert "SUCCESS" in promtool("test", "rules", "ibx.rules.test.yml", cwd=RULES)


def test_prometheus_scrapes_both_fabrics_and_runs_the_rules(own_lab, require, tmp_path):
    require("prometheus")
    with Exporter(own_lab, "--via", "all") as exporter, \
            prometheus_watching(own_lab, exporter.port, RULES / "ibx.rules.yml", tmp_path) as query:
        wait_until(lambda: query("count(infiniband:link:info) == 96 + 12"), "Prometheus to see every link")
        (labels, errors), = query("(infiniband_switch_port_symbol_error_total > 0)"
                                  " * on (fabric, guid, port) group_left (node, uplink) infiniband:link:info")
        assert (labels["fabric"], labels["node"], labels["uplink"], errors) == ("mlx5_0:1", "leaf1-0", "agg1-0", "77")


def test_prometheus_alerts_on_what_dies_or_degrades(make_lab, require, tmp_path):
    require("prometheus")
    topology = fat_tree(4, 0x0002c90300000000, 1)
    for near, far in (("leaf1-0", "agg1-1"), ("agg1-1", "leaf1-0")):
        topology = re.sub(rf'(?s)(\d "{near}"\t.*?\t"{far}"\[.*?)4xEDR', r"\g<1>1xEDR", topology, count=1)
    (tmp_path / "topo").write_text(topology)
    lab = make_lab("-p", f"mlx5_0:1={tmp_path}/topo")
    # The shipped rules, without their minutes of waiting.
    (tmp_path / "rules").write_text(re.sub(r"for: \w+", "for: 1s", (RULES / "ibx.rules.yml").read_text()))

    with Exporter(lab, "--interval", 0.2, "--rediscover", 2, "-t", 500) as exporter, \
            prometheus_watching(lab, exporter.port, tmp_path / "rules", tmp_path) as query:
        def firing():
            return {(labels["alertname"].removeprefix("Infiniband"),
                     *sorted(labels[key] for key in ("switch", "node", "uplink") if key in labels))
                    for labels, _ in query('ALERTS{alertstate="firing"}')}

        expected = {("LinkDegraded", "agg1-1", "leaf1-0")}
        wait_until(lambda: firing() == expected, "only the narrow link to alert")
        lab.console('Unlink "agg2-0"[1]', 'Unlink "core1-1"', 'Unlink "node00015"')
        lab.resweep()
        lab.kill_sm()
        expected |= {("LinkDown", "agg2-0", "leaf2-0"), ("SwitchDown", "core1-1"), ("NoMasterSm",),
                     ("HostLinkDown", "leaf3-1", "node00015 mlx5_0")}
        wait_until(lambda: firing() == expected, "one alert for each fault")
        assert len(query("infiniband_switch_port_up == 0")) == 2 + 2 * 4 + 1


@pytest.mark.parametrize("key, states", [("1", ["master", "standby"]), ("0x55", ["master", "master"])])
def test_a_second_manager_shows_long_before_the_next_discovery_is_due(key, states, make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:2", "-p", "mlx5_1:1=fattree:2@node00001")
    folders = {"OSM_CACHE_DIR": str(lab.scratch), "OSM_TMP_DIR": str(lab.scratch)}
    guid = lab.output("ibstat", "-p", "mlx5_1").strip()
    with Exporter(lab, "--via", "mlx5_0", "--interval", 0.2, "--rediscover", 3600) as exporter:
        assert exporter.scrape_after(1).value("exporter_master_sms") == 1
        with lab.start("opensm", "-g", guid, "-k", key, "-f", lab.scratch / "log", env=folders):
            both = exporter.scrape_when(
                lambda one: sorted(labels["state"] for labels, _ in one.samples("exporter_sm_info")) == states)
    assert both.value("exporter_master_sms") == states.count("master") and both.samples("exporter_sm_info", guid=guid)
    assert both.value("exporter_findings", kind="several_master_sms", severity="error") == states.count("master") - 1


def test_scrapes_put_no_load_on_the_fabric(own_lab):
    def mads_for(scrapes):
        with own_lab.counting() as mads, Exporter(own_lab, "--interval", 600) as exporter:
            exporter.scrape_after(1)
            assert all(exporter.scrape().value("exporter_read_ports") == 96 for _ in range(scrapes))
            assert exporter.process.stop().status == 0
        return mads.smp + mads.perf

    assert mads_for(30) < 2 * mads_for(1)


def test_silent_nodes_cost_only_their_own_counters(own_lab, page):
    host = page.samples("hca_info", hca="node00009 mlx5_0")[0][0]["guid"]
    with Exporter(own_lab, "--interval", 0.1, "--rediscover", 0.1, "-t", 300) as exporter:
        links = len(exporter.scrape_after(1).samples(r"\w+_uplink_info"))
        own_lab.console('Error "leaf1-0" 100 0x11')  # with no NodeInfo, no discovery gets past it to its hosts
        with own_lab.silenced("node00009"):
            sick = exporter.scrape_when(
                lambda one: one.value("exporter_collect_timeouts", collector="ibnetdiscover") == 3)
        own_lab.console('Error "leaf1-0" 0')
        assert (sick.value("hca_collect_timeout", guid=host), sick.value("exporter_failed_nodes")) == (1, 2)
        assert sick.value("exporter_read_ports") == 95 and not sick.samples(r"hca_port_\w+_total", guid=host)
        assert len(sick.samples(r"\w+_uplink_info")) == links
        exporter.process.wait_for_output("every port is read again")


def test_idle_and_stalled_clients_hold_up_neither_sweeps_nor_scrapes(own_lab):
    # The page of this fabric is too large for a socket's buffers.
    with Exporter(own_lab, "--via", "sim:fattree:14", "--interval", 0.1) as exporter, contextlib.ExitStack() as stack:
        def client(request):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", exporter.port)))
            connection.sendall(request)
            return connection

        sweeps = exporter.scrape_after(1).value("exporter_sweeps_total")
        stalled = client(b"GET /metrics HTTP/1.1\r\n\r\n")
        assert stalled.recv(12) == b"HTTP/1.1 200"
        client(b"GET /metrics HTTP/1.1\r\n\r\n").close()
        assert client(b"hello\r\n").recv(12) == b"HTTP/1.1 400"
        for _ in range(80):
            client(b"GET /met")
        exporter.scrape_after(sweeps + 2)
        head, body = stalled.makefile("rb").read().split(b"\r\n\r\n")
        assert f"Content-Length: {len(body)}\r\n".encode() in head


def test_a_textfile_is_replaced_whole(own_lab, tmp_path):
    file = tmp_path / "ibx.prom"
    file.write_text("infiniband_old 1\n")
    with file.open() as reader:
        assert own_lab.output(IBX, "exporter", "--textfile", file) == ""
        assert reader.read() == "infiniband_old 1\n"
    assert Page(file.read_text()).value("exporter_read_ports") == 96 and list(tmp_path.iterdir()) == [file]
    result = own_lab.ibx("exporter", "--textfile", tmp_path / "absent/ibx.prom")
    assert result.status == 1 and "absent" in result.stderr


def test_a_port_in_use_is_an_error(own_lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = own_lab.ibx("exporter", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert result.status == 1 and "cannot listen on 127.0.0.1" in result.stderr


def test_reports_a_fabric_without_an_sm_as_down_until_one_starts(make_lab):
    lab = make_lab("--no-sm")
    once = lab.ibx("exporter", "--once")
    assert (once.status, Page(once.stdout).value("exporter_fabric_up")) == (1, 0) and "no subnet manager" in once.stderr
    with Exporter(lab, "--interval", 0.1, "--rediscover", 2) as exporter:
        assert "guid=" not in exporter.scrape_after(1).text
        lab.start_sm()
        exporter.scrape_when(lambda one: one.value("exporter_read_ports") == 96)


def test_waiting_is_a_share_of_time_where_the_tick_is_known(lab):
    with Exporter(lab, "--via", "sim", "--interval", 0.5) as exporter:
        page = exporter.scrape_after(2)
    assert max(share for _, share in page.samples("switch_port_stalled_ratio")) == pytest.approx(0.013, rel=0.5)
    assert page.samples("hca_port_stalled_ratio") == []
