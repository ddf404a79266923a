"""The lab itself, judged with the stock tools alone."""

import re
import signal

from iblab import wait_until


def state_of(lab):
    return (lab.sysfs / "infiniband/mlx5_0/ports/1/state").read_text()


def hosts(lab, *options):
    return len(lab.output("ibnetdiscover", "-H", *options).splitlines())


def test_stock_discovery_sees_the_fat_tree_and_is_counted(fresh_lab):
    lab = fresh_lab
    lab.wire("latency 2000")  # else, on a busy machine, each answer can come before the next request
    with lab.counting() as mads:
        report = lab.output("ibnetdiscover", "-m")
    assert report.count("\nCa\t") == 16 and report.count("\nSwitch\t") == 20
    assert mads.smp >= int(re.search(r"MADs used: (\d+)", report)[1]) > 200
    assert (mads.peak, mads.timed_out) == (2, 0)


def test_a_table_longer_than_one_mad_arrives_whole(lab):
    assert lab.output("saquery").count("NodeRecord dump") == 36


def test_one_adapter_shows_two_fabrics(two_fabrics):
    assert (hosts(two_fabrics, "-P", 1), hosts(two_fabrics, "-P", 2)) == (16, 54)
    guids = [re.search(r"\nGuid:.*", two_fabrics.output("smpquery", "-P", port, "-D", "ni", 0))[0] for port in (1, 2)]
    assert guids[0] == guids[1]


def test_commands_give_their_streams_and_status(lab):
    result = lab.run("sh", "-c", 'cat; echo "$WORD" >&2; exit 3', stdin="in", env={"WORD": "error"})
    assert (result.stdout, result.stderr, result.status) == ("in", "error\n", 3)
    with lab.start("sh", "-c", "echo ready; exec sleep 100") as daemon:
        daemon.wait_for_output("ready")
        assert lab.memory_of(daemon) > 0
        assert daemon.stop().status == -signal.SIGTERM


def test_a_silenced_host_times_out_and_comes_back(lab):
    with lab.silenced("node00007"), lab.counting() as mads:
        assert hosts(lab, "-t", 100) == 15
    assert mads.timed_out == 1
    assert hosts(lab) == 16


def test_sockets_carry_the_same_mads_as_trapped_calls(fresh_lab):
    runs = []
    for wire in "timed", "timed sockets":
        fresh_lab.wire(wire)
        with fresh_lab.silenced("node00007"), fresh_lab.counting() as mads:
            runs.append((sorted(fresh_lab.output("ibnetdiscover", "-p", "-t", 100).splitlines()), mads))
    (trapped, trapped_mads), (direct, direct_mads) = runs
    assert direct == trapped and (direct_mads.smp, direct_mads.timed_out) == (trapped_mads.smp, 1)


def test_a_flooded_node_drops(fresh_lab):
    fresh_lab.wire("service 20000 smp-backlog 1")
    with fresh_lab.counting() as mads:
        fresh_lab.run("ibnetdiscover", "-o", 16, "-t", 30)
    assert mads.overflowed > 0


def test_sysfs_follows_the_cable_and_the_subnet_manager(make_lab):
    lab = make_lab("--no-sm")
    assert "INIT" in state_of(lab)
    lab.start_sm()
    assert "ACTIVE" in state_of(lab)
    lab.kill_sm()
    assert lab.run("saquery", "-t", 50).status != 0
    lab.console('Unlink "leaf0-0"[1]')
    assert "DOWN" in state_of(lab)
    lab.console('ReLink "leaf0-0"[1]')
    lab.start_sm()
    lab.console('Unlink "leaf3-1"[2]')
    lab.resweep()
    assert lab.output("saquery").count("NodeRecord dump") == 35


def test_the_stock_acm_daemon_serves_a_job_start(fresh_lab, require):
    require("ibacm")
    (fresh_lab.scratch / "options").write_text("log_file stderr\nserver_mode unix\nlock_file /run/ibacm.pid\n")
    (fresh_lab.scratch / "addresses").write_text("node00000 mlx5_0 1 default\n")
    with fresh_lab.start("with-verbs", "ibacm", "-P", "-O", "options", "-A", "addresses"):
        wait_until(lambda: "resolutions/s" in fresh_lab.run("acm-load", 4, 5, 2, 20).stdout)
