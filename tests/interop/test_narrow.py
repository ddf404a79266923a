"""A question about a few nodes costs few MADs, and is answered as from the whole fabric. Hosts have two adapters."""

import contextlib
import os
import pty
import re
import signal

import pytest

from iblab.nvidia import NvidiaAgent
from iblab.topology import fat_tree

QUESTIONS = ["iblinkinfo -S leaf3-1", "iblinkinfo -S gpu20", "iblinkinfo -D 0,1,5",
             "iblinkinfo --only gpu[20-21] agg2-0", "ibqueryerrors -S leaf3-1 -r", "ibqueryerrors -S gpu20"]


@pytest.fixture(scope="module")
def cluster(make_session_lab, tmp_path_factory):
    """fattree:8, in which node00040 and node00041 are the adapters of gpu20."""
    path = tmp_path_factory.mktemp("narrow") / "cluster.topo"
    path.write_text(re.sub(r'# "node(\d+) mlx5_0"', lambda m: f'# "gpu{int(m[1]) // 2} mlx5_{int(m[1]) % 2}"',
                           fat_tree(8, 0x0002C90300000000, 1)))
    lab = make_session_lab("-p", f"mlx5_0:1={path}")
    with NvidiaAgent(lab):
        yield lab


@contextlib.contextmanager
def silent_adapter(lab):
    """Of gpu20. OpenSM may drop it meanwhile, and ibsim counts what it ignores as errors."""
    with lab.silenced("node00041"):
        yield
    lab.resweep()
    lab.ibx("ibqueryerrors", "-k")


def mads_of(lab, *words):
    with lab.counting() as tally:
        result = lab.ibx(*words)
    return result, tally.smp + tally.perf + tally.other


def as_from_a_snapshot(lab, questions):
    lab.ibx("snapshot", "whole.ibx", "-t", 100)
    for question in questions:
        live, saved = (lab.ibx(*question.split(), *more) for more in (["-t", 100], ["--from", "whole.ibx"]))
        assert (live.status, live.stdout) == (saved.status, saved.stdout), question
        assert live.stdout


@pytest.mark.parametrize("question", [*QUESTIONS, "portstate leaf3-1 2", "portstate gpu20 1", "cables leaf3-1 2",
                                      "cables gpu20", "cables --only gpu20", "perfquery --fabric --only gpu20"])
def test_costs_a_fraction_of_a_walk(cluster, question):
    result, mads = mads_of(cluster, *question.split())
    assert result.status == 0 and result.stderr == ""
    assert mads <= 200 < mads_of(cluster, "discover")[1] / 5


@pytest.mark.parametrize("question", ["check --only gpu20", "trace gpu20 gpu41"])
def test_a_verdict_costs_a_fraction_of_a_walk(cluster, question):
    with cluster.counting() as tally:
        cluster.ibx(*question.split()).checked()
    assert tally.other <= 6 and tally.smp + tally.perf < 500  # 208 of them ask who has each LID


def test_answers_as_the_whole_fabric_does(cluster):
    as_from_a_snapshot(cluster, QUESTIONS)


def test_falls_back_to_the_walk_for_a_silent_node(cluster):
    with silent_adapter(cluster):
        as_from_a_snapshot(cluster, ["iblinkinfo -S leaf2-2", "iblinkinfo -S gpu20"])
        result = cluster.ibx("cables", "gpu20", "--json", "-t", 100)
        for question in ["check", "--only", "gpu20"], ["trace", "gpu20", "gpu41"]:
            findings = cluster.ibx(*question, "--json", "-t", 100).json()["fabrics"][0]["findings"]
            assert [finding["kind"] for finding in findings] == ["silent_node"]
    assert result.status == 3 and result.json()["fabrics"][0]["failures"]


def test_falls_back_to_the_walk_without_an_sa(cluster):
    expected = cluster.ibx("iblinkinfo", "-S", "gpu20").stdout
    cluster.signal_sm(signal.SIGSTOP)
    try:
        assert cluster.ibx("iblinkinfo", "-S", "gpu20").checked().stdout == expected
        assert "Active" in cluster.ibx("portstate", "leaf3-1", 2).checked().stdout
    finally:
        cluster.signal_sm(signal.SIGCONT)


@pytest.mark.parametrize("command, mark", [
    ("iblinkinfo -S gpu20", "CA: "), ("portstate gpu20 1", "far end"), ("ibportstate gpu20 1", "CA/RT PortInfo"),
    ("smpquery nodedesc gpu20", "Node Description"), ("ibaddr gpu20", "GID "), ("perfquery gpu20", "# Port counters"),
    ("saquery NR gpu20", "NodeRecord dump"), ("perfquery --interval 0.05 --count 1 gpu20", " LID "),
    ("ibqueryerrors --counters -S gpu20", "Data Counters for"), ("cables gpu20", '"gpu20 mlx5_')])
def test_a_host_means_all_its_adapters(cluster, command, mark):
    assert cluster.ibx(*command.split()).checked().stdout.count(mark) == 2


@pytest.mark.parametrize("command", ["portstate gpu20 1", "smpquery nodeinfo gpu20", "perfquery gpu20"])
def test_the_adapters_of_a_host_share_one_document(cluster, command):
    assert len(cluster.ibx(*command.split(), "--json").checked().json()["fabrics"]) == 2


@pytest.mark.parametrize("command", ["portstate gpu20 1 disable", "ibportstate gpu20 1 reset", "perfquery -R gpu20",
                                     "ibqueryerrors -k -S gpu20"])
def test_a_change_needs_one_adapter(cluster, command):
    result = cluster.ibx(*command.split())
    assert result.status != 0 and "ambiguous" in result.stderr and result.stdout == ""


def test_perfquery_reads_both_ends_of_the_chosen_cables(cluster):
    cluster.ibx("snapshot", "whole.ibx").checked()
    for source in [], ["--from", "whole.ibx"]:
        fabric, = cluster.ibx("perfquery", "--fabric", "--json", *source, "--only", "gpu20").checked().json()["fabrics"]
        names = sorted(port["name"] for port in fabric["ports"])
        assert names == ["gpu20 mlx5_0", "gpu20 mlx5_1", "leaf2-2", "leaf2-2"]
        assert fabric["linked_ports"] == 4


def on_a_terminal(lab, stream, *words):
    screen, terminal = pty.openpty()
    shown = b""
    with lab.start("ibx", *words, streams={stream: terminal}):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a terminal tells that its last writer has gone
            while more := os.read(screen, 65536):
                shown += more
    os.close(screen)
    return shown.decode()


def test_only_long_work_on_a_terminal_shows_progress(cluster):
    assert on_a_terminal(cluster, 2, "iblinkinfo", "-S", "leaf3-1") == ""
    with silent_adapter(cluster):
        shown = on_a_terminal(cluster, 2, "discover", "-t", 1500)
        assert "\r" not in cluster.ibx("discover", "-t", 1500).stderr
    assert re.match(r"(\r[^\r\n]+, \d s *\r)+\r +\r", shown)


@pytest.mark.parametrize("applet, rows", [("cables", 384), ("nodes", 208)])
def test_a_terminal_gets_the_verdict_and_a_few_rows(cluster, applet, rows):
    piped = cluster.ibx(applet).checked().stdout.splitlines()
    few, every = (on_a_terminal(cluster, 1, applet, *more).splitlines() for more in ([], ["--all"]))
    assert f"{rows} {applet} read" in piped[0] and piped[0] in few[0]
    assert len(few) < 40 < rows < len(every) == len(piped) and any("--all" in line for line in few)
