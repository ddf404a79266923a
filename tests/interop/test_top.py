"""ibx top: the live view in tmux, and plain lines in the lab."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from iblab.waiting import wait_until


class Pane:
    """A shell in a tmux server of its own."""

    def __init__(self, folder, ibx):
        self.socket = Path(folder) / "tmux"
        self.ibx = ibx
        self.tmux("new-session", "-d", "-x", 120, "-y", 30, "-c", folder, "env PS1='$ ' dash -i")
        self.tmux("set", "status", "off")
        self.wait_for(r"^\$")
        self.settings_at_first = self.settings()

    def tmux(self, *words):
        command = ["tmux", "-S", self.socket, "-f", "/dev/null", *map(str, words)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def value(self, name):
        return self.tmux("display", "-p", "#{" + name + "}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def lines(self):
        return self.tmux("capture-pane", "-p").splitlines()

    def wait_for(self, pattern):
        """The screen's lines, once they hold `pattern`."""
        def matching():
            lines = self.lines()
            return re.search(pattern, "\n".join(lines), re.M) and lines

        try:
            return wait_until(matching, pattern, timeout=20)
        except TimeoutError:
            pytest.fail(f"{pattern!r} is not on the screen:\n" + "\n".join(self.lines()))

    def start_top(self, options=""):
        self.press(f"{shlex.quote(str(self.ibx))} top --via sim -t 100 -i 0.2 {options}", "Enter")
        return self.wait_for(r"^FROM[\s\S]*\d+/\d+$")

    def top_pid(self):
        return int(subprocess.run(["pgrep", "-P", self.value("pane_pid")], capture_output=True, check=True).stdout)

    def settings(self):
        """The line discipline, the screen's modes, and the file flags that a child shares with the shell."""
        stty = subprocess.run(["stty", "-g", "-F", self.value("pane_tty")], capture_output=True, check=True).stdout
        flags = re.search(r"flags:.*", Path(f"/proc/{self.value('pane_pid')}/fdinfo/0").read_text())[0]
        return stty, flags, [self.value(name) for name in ("alternate_on", "cursor_flag", "wrap_flag")]

    def wait_until_restored(self):
        wait_until(lambda: self.settings() == self.settings_at_first, "the terminal to be restored", timeout=20)
        assert "FROM" not in "".join(self.lines())


@pytest.fixture
def pane(require, ibx):
    require("tmux")
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's path
        pane = Pane(folder, ibx)
        yield pane
        pane.tmux("kill-server")


def first_row(ends):
    return rf"^FROM.*\n{ends}"


def test_one_screen_names_the_busiest_the_congested_and_the_faulty_link(pane):
    pane.start_top()
    pane.wait_for(r"^Most waiting +1\.\d% +leaf4\[3\] -> storage01 mlx5_0\[1\]")
    pane.wait_for(r"^Most errors .* spine1\[2\] -> leaf1\[10\]")
    pane.wait_for(first_row(r"leaf4\[3\] +storage01 mlx5_0\[1\] .*GB/s \[\|{8,} *\] +(9\d|100)%"))
    pane.press("p")
    pane.wait_for(r"^- .*leaf3")


def test_sorts_and_filters(pane):
    pane.start_top()
    pane.press("e")
    pane.wait_for(first_row(r"spine1\[2\] +leaf1\[10\] .*symbol errors"))
    pane.press("n", "/", "GPU07", "Enter")
    lines = pane.wait_for(r"^/GPU07 .* 1-2/2$")
    assert [line.split()[0] for line in lines if "1xHDR" in line] == ["gpu07", "leaf2[3]"]
    pane.press("Escape")
    pane.wait_for(r"1-24/80$")
    pane.press("End")
    pane.wait_for(r"57-80/80$")


def test_follows_a_resize_at_once(pane):
    pane.start_top("-i 600")
    for columns, rows, place in (60, 10, "1-7/80"), (150, 40, "1-34/80"):
        pane.tmux("resize-window", "-x", columns, "-y", rows)
        lines = pane.wait_for(place + "$")
        assert len(lines) == rows and len(lines[-1]) == columns
        assert ("NOTE" in "".join(lines)) == (columns == 150)


@pytest.mark.parametrize("how", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_restores_the_terminal(pane, how):
    pane.start_top()
    assert pane.settings() != pane.settings_at_first
    pane.press(how) if isinstance(how, str) else os.kill(pane.top_pid(), how)
    pane.wait_until_restored()
    pane.press("echo status $?", "Enter")
    pane.wait_for("status 0$")


def test_gives_the_terminal_back_while_suspended(pane):
    pane.start_top()
    pane.press("C-z")
    pane.wait_until_restored()
    pane.wait_for("Stopped")
    pane.press("fg", "Enter")
    pane.wait_for("^FROM")
    pane.press("q")
    pane.wait_until_restored()


def test_ends_when_its_terminal_is_closed_though_no_signal_comes(ibx):
    keyboard, terminal = os.openpty()
    command = [ibx, "top", "--via", "sim", "-i", "600"]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, env={"TERM": "xterm"}) as top:
        os.close(terminal)
        assert os.read(keyboard, 1) == b"\x1b"
        os.close(keyboard)
        try:
            assert top.wait(20) >= 0
        finally:
            top.kill()


def test_prints_plain_lines_into_a_pipe_and_ends_with_its_reader(pane):
    pane.press(f"{shlex.quote(str(pane.ibx))} top --via sim -t 100 -i 0.1 | cat -v | head -6; echo end$?", "Enter")
    lines = pane.wait_for("^end0")
    assert any(line.startswith("leaf4[3] ") for line in lines) and "^[" not in "".join(lines)
    assert pane.settings() == pane.settings_at_first


def test_sees_errors_rise_in_the_lab(fresh_lab, ibx, tmp_path):
    guid = re.search(r"^Guid:\.*(.*)", fresh_lab.output("smpquery", "-D", "ni", "0,1"), re.M)[1]
    (tmp_path / "names").write_text(f'{guid} "rack-7"\n')
    options = "--interval", 0.1, "--sort", "errors", "--lines", 1, "--node-name-map", tmp_path / "names"
    with fresh_lab.start(ibx, "top", *options) as top:
        top.wait_for_output("96 of 96 ports read")
        fresh_lab.console('PerformanceSet "leaf0-0"[3] PortCounters.SymbolErrorCounter=77')
        top.wait_for_output("77 symbol errors")
        result = top.stop()
    assert result.status == 0
    assert re.search(r"^agg0-0\[1\] +rack-7\[3\] +4xEDR .* 77 +77 symbol errors$", result.stdout, re.M)


def test_reports_on_each_fabric(two_fabrics):
    text = two_fabrics.ibx("top", "--via", "all", "-i", 0.1, "-n", 2, "--lines", 0).checked().stdout
    reports = re.findall(r"^# \S+ (\S+): (\d+) of .*\n(?:#.*\n){3}FROM.*\n((?:[^#].*\n)*)", text, re.M)
    assert sorted((via, int(ports), rows.count("\n")) for via, ports, rows in reports) == (
        [("mlx5_0:1", 96, 96)] * 2 + [("mlx5_0:2", 324, 324)] * 2)


def test_a_silent_host_is_told_once_and_keeps_its_rows(lab):
    with lab.silenced("node00007"):
        result = lab.ibx("top", "-t", 100, "-i", 0.1, "-n", 2, "-f", "leaf1-1[2]").checked()
    assert result.stderr.count("leaf1-1") == 1
    assert len(re.findall(r"^(\? +leaf1-1\[2\]|leaf1-1\[2\] +\?) .*B/s", result.stdout, re.M)) == 4


def test_fails_with_no_sm(make_lab):
    result = make_lab("--no-sm").ibx("top")
    assert (result.status, result.stdout) == (1, "") and "subnet manager" in result.stderr


@pytest.mark.parametrize("arguments", ["--sort size", "--interval 0", "--count 0", "leaf1"])
def test_usage_errors(ibx, arguments):
    assert subprocess.run([ibx, "top", "--via", "sim", *arguments.split()], capture_output=True).returncode == 2
