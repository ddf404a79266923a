"""acmd and acme with OpenSM, the stock ibacm and ib_acme, and librdmacm."""

import contextlib
import os
import re
import signal

import pytest

from iblab import IBX, wait_until
from iblab.acm import QUERY_SA, Client

SWITCH_GID = "fe80::2:c903:0:100"
DAEMONS = {"ours": [IBX, "acmd"], "stock": ["with-verbs", "ibacm"]}


@contextlib.contextmanager
def daemon(lab, which="ours", options="", arguments=(), ready=True):
    (lab.scratch / "options").write_text(
        "log_file stderr\nserver_mode unix\nlock_file /run/ibacm.pid\nsupport_ips_in_addr_cfg 1\n"
        f"addr_preload acm_hosts\naddr_data_file {lab.scratch}/hosts\n{options}\n")
    (lab.scratch / "addresses").write_text("me mlx5_0 1 default\n10.0.0.1 mlx5_0 1 default\nme-2 mlx5_0 2 default\n")
    (lab.scratch / "hosts").write_text(f"far {SWITCH_GID}\n10.0.0.5 {SWITCH_GID}\n")
    with lab.start(*DAEMONS[which], "-P", "-O", "options", "-A", "addresses", *arguments) as process:
        if ready:
            wait_until(lambda: lab.run("ib_acme", "-f", "l", "-d", 2).status == 0, "the daemon's first path")
        yield process
        if which == "ours":
            assert process.stop().status == 0


def client_of(lab):
    return Client(lab.run_folder / "ibacm.sock")


def route_queries(lab):
    return lab.ibx("acme", "-P", "--json").json()["services"][0]["counters"][0]["route_queries"]


# The fabric has no LID 900.
ROUTES = """Channel Adapter 0x0002c90300000001, base LID 1, "node00000 mlx5_0", port 1
# LID  : SL : MTU : RATE
0x0384 : 5  : 4   : 7
0x0385 : UNREACHABLE
Switch 0x0000000000000900, base LID 900, "elsewhere", port 0
"""
# Both daemons give the same answers to these.
COMMON_QUESTIONS = [
    "-e", "-e 1", "-e 2", "-f l -d [1-5,9]", "-f l -s 1 -d 3 -v", "-f l -d 999 -v", "-f l -d 999 -C 2",
    "-f l -d 3 -c -C 3", f"-f g -d {SWITCH_GID}", f"-f g -s fe80::2:c903:0:1 -d {SWITCH_GID} -v", "-f n -s me -d far",
    "-f n -s nobody -d far", "-s 10.0.0.1 -d 10.0.0.5",
    "-f i -d nonsense", "-f g -d nonsense", "-f i -s 10.0.0.1 -d ::1", "-P 9", "-P s -f n -s nobody",
    "-S /run/nothing -P", "-f l -d 900", "-f g -d fe80::900"]
OTHER_QUESTIONS = ["-P", "-P col", "-P all", "-P 1", "-P s -f n -s me", "-P s -s 10.0.0.1", "-f n -d far",
                   "-f n -d far -C 2", "-f l -d 3 -P -e", "-f n -s me -d me", "-f i -s 10.0.0.1 -d 10.0.0.1"]


def test_all_four_pairs_of_daemon_and_client_agree(two_fabrics, require):
    require("ibacm", "ib_acme")
    lab, answers = two_fabrics, {}
    (lab.scratch / "routes").write_text(ROUTES)
    for which in DAEMONS:
        with daemon(lab, which, f"route_preload opensm_full_v1\nroute_data_file {lab.scratch}/routes"):
            for question in COMMON_QUESTIONS + OTHER_QUESTIONS:
                stock, ours = (lab.run(*client, *question.split()) for client in (["ib_acme"], [IBX, "acme"]))
                counts_itself = "-d" in question and "-P" in question
                shown = [re.sub(r",\d+", ",N", one.stdout) if counts_itself else one.stdout for one in (stock, ours)]
                assert (shown[1], ours.status) == (shown[0], stock.status), (which, question)
                # ibsim's ports keep a subnet timeout of 31, where the stock daemon's verbs shim says 18.
                answers[which, question] = stock.stdout.replace("lifetime: 31", "lifetime: 18")
    for question in COMMON_QUESTIONS:
        assert answers["ours", question] == answers["stock", question], question
    assert re.findall(r",(\d),0xffff,1,", answers["ours", "-e"]) == ["1", "2"]
    assert answers["ours", "-f l -d [1-5,9]"].count("Path information") == 6
    assert "sl: 5" in answers["ours", "-f g -d fe80::900"]


@pytest.mark.parametrize("mode", ["loop", "open"])
def test_both_clients_reach_both_daemons_over_tcp(two_fabrics, require, mode):
    require("ibacm", "ib_acme", "unshare", "ip")
    lab = two_fabrics
    for which, command in DAEMONS.items():
        (lab.scratch / "tcp").write_text(f"log_file stderr\nserver_mode {mode}\nlock_file /run/ibacm.pid\n")
        (lab.scratch / "one").write_text("me mlx5_0 1 default\n")
        script = f"""ip link set lo up
                     "$@" -P -O tcp -A one & trap 'kill $!; wait' EXIT
                     until ib_acme -S 127.0.0.1 -f l -d 3 >stock; do sleep 0.02; done
                     {IBX} acme -f l -d 3"""
        ours = lab.output("unshare", "--net", "sh", "-c", script, "sh", *command)
        assert "dlid: 3" in ours and ours == (lab.scratch / "stock").read_text(), which
    for leftover in lab.run_folder.glob("ibacm*.port"):
        leftover.unlink()


def test_librdmacm_gets_a_route_and_lives_through_a_reload(lab, require):
    require("ib_acme", "/usr/include/rdma/rdma_cma.h")
    reading, writing = os.pipe()
    with daemon(lab) as acmd, lab.start("with-verbs", "rdma-resolve", streams={0: reading}) as program:
        os.write(writing, b"10.0.0.5\n10.0.0.6\n")
        program.wait_for_output("no route")
        (lab.scratch / "hosts").write_text(f"10.0.0.6 {SWITCH_GID}\n")
        acmd.send_signal(signal.SIGHUP)
        acmd.wait_for_output("reloaded")
        os.write(writing, b"10.0.0.6\n")
        os.close(writing)
        os.close(reading)
        route = f"flags 0x2b dgid {SWITCH_GID} dlid 2 source 10.0.0.1"
        assert program.wait().checked().stdout.splitlines() == [route, "no route", route]


def test_the_address_file_has_the_stock_entries_and_the_stock_daemon_takes_both_files(two_fabrics, require, tmp_path):
    require("ibacm", "ib_acme")
    lab = two_fabrics
    lab.output("with-verbs", "ib_acme", "-A", "stock", "-D", tmp_path)
    lab.output(IBX, "acme", "-A", "-O", "-D", tmp_path)
    stock, ours = (re.findall(r"^\w.*", (tmp_path / name).read_text(), re.M) for name in ("stock", "ibacm_addr.cfg"))
    assert ours == stock and len(ours) == 3
    with (tmp_path / "ibacm_opts.cfg").open("a") as options:
        options.write("log_file stderr\nlock_file /run/ibacm.pid\n")
    with lab.start(*DAEMONS["stock"], "-P", "-O", tmp_path / "ibacm_opts.cfg", "-A", tmp_path / "ibacm_addr.cfg"):
        wait_until(lambda: lab.ibx("acme", "-f", "l", "-d", 3).status == 0)


def test_via_narrows_the_ports_and_the_lock_keeps_the_stock_daemon_out(two_fabrics, require):
    require("ibacm", "ib_acme")
    lab = two_fabrics
    with daemon(lab, arguments=["--via", "mlx5_0:2"]):
        endpoints = lab.ibx("acme", "-e", "--json").json()["services"][0]["endpoints"]
        assert [(one["port"], one["port_count"], one["addresses"]) for one in endpoints] == [(2, 2, ["me-2"])]
        assert lab.run(*DAEMONS["stock"], "-P", "-O", "options", "-A", "addresses").status == 255


def test_the_stock_options_file_is_read_without_a_warning(lab, require, tmp_path):
    require("ib_acme")
    lab.output("ib_acme", "-O", "stock", "-D", tmp_path)
    options = re.sub(r"(?m)^log_file.*", "", (tmp_path / "stock").read_text())
    with daemon(lab, options=options) as acmd:
        assert "sa_depth" in options and "ignored" not in acmd.stderr


def test_a_job_start_takes_one_table_whose_paths_are_those_of_single_queries(make_lab, require):
    require("ib_acme")
    lab = make_lab("-p", "mlx5_0:1=fattree:10")
    with daemon(lab) as acmd, client_of(lab) as client:
        lab.output("acm-load", 16, 24, 2, 375)
        assert "fetched a table of 375 paths" in acmd.stderr and route_queries(lab) < 160
        for lid in range(2, 376):
            assert client.resolve(lid) == client.resolve(lid, flags=QUERY_SA)


@pytest.mark.parametrize("opensm, queries", [("", 1), ("--qos", 3)])
def test_services_share_a_path_unless_opensm_has_qos(make_lab, require, opensm, queries):
    require("ib_acme")
    lab = make_lab("-p", "mlx5_0:1=fattree:2", f"--opensm={opensm}")
    with daemon(lab), client_of(lab) as client:
        before = route_queries(lab)
        assert [client.resolve(3, service_id=service).dlid for service in (1, 2, 3)] == [3, 3, 3]
        assert route_queries(lab) - before == queries


def test_from_boot_through_a_lost_host_to_a_restarted_sm(make_lab):
    lab = make_lab("--no-sm")
    device, hidden = lab.sysfs / "infiniband_mad/abi_version", lab.scratch / "abi_version"
    device.rename(hidden)
    ethernet = lab.sysfs / "infiniband/roce0/ports/1"
    ethernet.mkdir(parents=True)
    (ethernet / "link_layer").write_text("Ethernet\n")
    (ethernet / "state").write_text("4: ACTIVE\n")
    options = "log_level 1\nsm_check_interval 1\ntimeout 300\nnode_descriptions yes"
    with daemon(lab, options=options, ready=False) as acmd:
        acmd.wait_for_output("listening on")
        assert "modprobe ib_umad" in acmd.stderr and "skipping roce0:1" in acmd.stderr
        client = client_of(lab)
        assert client.resolve(2).status == 5
        hidden.rename(device)
        lab.start_sm()
        acmd.wait_for_output("subscribed to SA notices")

        path = lab.ibx("acme", "-f", "n", "-d", "node00015", "--json").json()["services"][0]["paths"][0]["path"]
        assert "node00015" in lab.output("smpquery", "nodedesc", path["dlid"])
        lab.console('Unlink "node00015"[1]')
        lab.resweep()
        acmd.wait_for_output(f"{path['dgid']} is out of service")
        assert client.resolve(dgid=path["dgid"]).status == 3

        assert client.resolve(3).dlid == 3
        lab.kill_sm()
        assert client.resolve(3).dlid == 3
        lab.start_sm()
        acmd.wait_for_output("the SM has been restarted")
        assert wait_until(lambda: client.resolve(4).dlid) == 4
        client.close()
