"""acmd as a process, and each end against a peer that misbehaves. These use the embedded fabric, not the lab."""

import contextlib
import json
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from iblab import IBX, wait_until
from iblab.acm import Client, path_request


@pytest.fixture
def folder():
    """Short enough for the name of a socket."""
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "options").touch()
        (Path(name) / "addresses").write_text("me sim0 1 default\n")
        yield Path(name)


def acmd_command(folder, *arguments):
    return [IBX, "acmd", "--via", "sim:fattree:4", "--run-dir", folder, "-O", folder / "options",
            "-A", folder / "addresses", *arguments]


@contextlib.contextmanager
def acmd(folder, *arguments, before=(), **how):
    log = folder / "log"
    with log.open("w") as stream, subprocess.Popen([*before, *acmd_command(folder, "-P", *arguments)], stderr=stream,
                                                   **how) as process:
        try:
            wait_until(lambda: "listening on" in log.read_text() or process.poll() is not None)
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0, log.read_text()


def acme(*arguments):
    return subprocess.run([IBX, "acme", *map(str, arguments)], capture_output=True, text=True, timeout=60)


def test_split_and_joined_requests_are_answered_in_order(folder):
    with acmd(folder), Client(folder / "ibacm.sock") as slow, Client(folder / "ibacm.sock") as other:
        for byte in path_request(3):
            slow.sendall(bytes([byte]))
            assert other.resolve(4).dlid == 4
        assert slow.reply().dlid == 3
        lids = [5, 4, 6, 3, 7] * 20
        slow.sendall(b"".join(map(path_request, lids)))
        slow.shutdown(socket.SHUT_WR)
        assert [slow.reply().dlid for _ in lids] == lids


@pytest.mark.parametrize("version, opcode, size", [(9, 1, 16), (1, 77, 16), (1, 1, 3), (1, 1, 60000)])
def test_a_stream_that_cannot_be_followed_is_refused_and_harms_nobody(folder, version, opcode, size):
    with acmd(folder), Client(folder / "ibacm.sock") as good, Client(folder / "ibacm.sock") as bad:
        bad.sendall(struct.pack("=BB4xH8x", version, opcode, size))
        assert bad.recv(100)[2] == 2 and bad.recv(100) == b""
        assert good.resolve(3).dlid == 3


def test_a_malformed_request_keeps_its_connection(folder):
    with acmd(folder), Client(folder / "ibacm.sock") as client:
        client.sendall(struct.pack("=BB4xH8x5x", 1, 1, 21))
        assert client.reply().status == 2
        assert client.resolve(3).dlid == 3


def test_a_client_that_never_reads_is_held_back_and_loses_nothing(folder):
    with acmd(folder), Client(folder / "ibacm.sock") as deaf, Client(folder / "ibacm.sock") as other:
        deaf.settimeout(0.2)
        sent = 0
        with pytest.raises(TimeoutError):
            for sent in range(1_000_000):
                deaf.send(path_request(3))
        assert other.resolve(4).dlid == 4
        deaf.settimeout(60)
        assert all(deaf.reply().dlid == 3 for _ in range(sent))


def test_clients_beyond_the_limit_on_files_wait_their_turn(folder):
    with acmd(folder, before=["prlimit", "--nofile=40"]) as process:
        clients = [Client(folder / "ibacm.sock") for _ in range(60)]
        wait_until(lambda: "new clients must wait" in (folder / "log").read_text())
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: "reloaded" in (folder / "log").read_text())
        for client in clients:
            with client:
                assert client.resolve(3).dlid == 3


def test_a_failed_reload_keeps_the_old_settings(folder):
    with acmd(folder) as process:
        (folder / "addresses").unlink()
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: "keeping the old settings" in (folder / "log").read_text())
        assert acme("-S", folder / "ibacm.sock", "-f", "n", "-d", "me").returncode == 0


def test_in_the_background_it_is_ready_on_return_and_alone_and_tidy(folder):
    subprocess.run(acmd_command(folder), check=True, capture_output=True, timeout=60)
    pid = int((folder / "ibacm.pid").read_text())
    try:
        assert acme("-S", folder / "ibacm-unix.sock", "-d", 3).returncode == 0
        second = subprocess.run(acmd_command(folder), capture_output=True, text=True, timeout=60)
        assert second.returncode == 255 and "another daemon is running" in second.stderr
        held = int(re.search(r"CapPrm:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1], 16)
        assert held & ~(1 << 12 | 1 << 13) == 0  # CAP_NET_ADMIN and CAP_NET_RAW
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not list(folder.glob("*.sock")), "the sockets to go")
    assert "stopping" in (folder / "ibacm.log").read_text()


def test_a_full_log_pipe_stops_neither_answers_nor_sigterm(folder):
    (folder / "options").write_text("log_level 2\n")
    with subprocess.Popen(acmd_command(folder, "-P"), stderr=subprocess.PIPE) as process:
        try:
            assert any(b"listening on" in line for line in process.stderr)
            with Client(folder / "ibacm.sock") as client:
                assert all(client.resolve(3).dlid == 3 for _ in range(5000))
                os.read(process.stderr.fileno(), 1 << 20)
                assert client.resolve(3).dlid == 3
                assert re.search(rb"the log was full: \d+ lines lost", os.read(process.stderr.fileno(), 1 << 20))
                assert all(client.resolve(3).dlid == 3 for _ in range(5000))
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_a_hosts_file_that_is_missing_at_a_reload_keeps_its_names(folder):
    hosts = folder / "hosts"
    hosts.touch()
    (folder / "options").write_text(f"addr_preload acm_hosts\naddr_data_file {hosts}\n")
    with acmd(folder) as process, Client(folder / "ibacm.sock") as client:
        def resolves_after_reload():
            reloads = (folder / "log").read_text().count("reloaded")
            process.send_signal(signal.SIGHUP)
            wait_until(lambda: (folder / "log").read_text().count("reloaded") > reloads)
            return acme("-S", folder / "ibacm.sock", "-f", "n", "-d", "peer").returncode == 0

        hosts.write_text(f"peer {client.resolve(3).dgid}\n")
        assert resolves_after_reload()
        hosts.unlink()
        assert resolves_after_reload() and "keeping the addresses" in (folder / "log").read_text()
        hosts.touch()
        assert not resolves_after_reload()


def test_it_takes_a_socket_from_systemd_and_says_when_it_is_ready(folder, require):
    require("bash")
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        listener.bind(str(folder / "ibacm-unix.sock"))
        listener.listen()
        manager.bind(str(folder / "notify"))
        manager.settimeout(60)
        activate = ["bash", "-c", f'LISTEN_PID=$$ LISTEN_FDS=1 NOTIFY_SOCKET={folder}/notify exec "$@" 3<&0', "bash"]
        with Client(folder / "ibacm-unix.sock") as early, acmd(folder, "--systemd", before=activate, stdin=listener):
            assert manager.recv(100) == b"READY=1"
            assert early.resolve(3).dlid == 3
    assert (folder / "ibacm-unix.sock").exists()


def test_it_can_be_hidden_from_librdmacm_and_removes_a_stale_port_file(folder):
    (folder / "options").write_text("acme_plus_kernel_only yes\n")
    (folder / "ibacm.port").write_text("6125\n")
    with acmd(folder):
        assert sorted(file.name for file in folder.glob("ibacm*")) == ["ibacm-unix.sock", "ibacm.pid"]


def test_json_has_every_answer_and_fails_for_any_failure(folder):
    with acmd(folder):
        result = acme("-S", folder / "ibacm.sock", "-f", "l", "-d", "999,3", "-v", "-P", "all", "-e", "--json")
    service, = json.loads(result.stdout)["services"]
    missing, found = service["paths"]
    assert (missing["error"], found["path"]["dlid"], found["verified"]) == ("No data available", 3, True)
    assert (service["counters"][0]["no_data"], service["endpoints"][0]["addresses"]) == (1, ["me"])
    assert result.returncode == 255


@contextlib.contextmanager
def mock_daemon(path, reply):
    """Gives every request the same reply."""
    def serve():
        with listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
            while connection.recv(1000) and reply is not None:
                connection.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield
        thread.join()


@pytest.mark.parametrize("question, reply, why", [
    ("-d[1-1000]", b"", "Connection timed out"),
    ("-d3", None, "Connection reset"),
    ("-d3", struct.pack("=BB4xH8x", 1, 0x81, 60000), "Connection timed out"),
    ("-d3", struct.pack("=BB4xH8x", 1, 0x81, 16), "Protocol error"),
    ("-P", struct.pack(">BBxB2xH8xQ", 1, 0x82, 200, 24, 0), "Protocol error"),
    ("-e", struct.pack(">BB4xH8x14xH64x", 1, 0x83, 96, 5000), "Protocol error")],
    ids=["silent", "closes", "long length", "no path", "many counters", "many addresses"])
def test_acme_gives_up_on_a_daemon_that_is_stuck_or_lies(folder, question, reply, why):
    with mock_daemon(folder / "mock", reply):
        result = acme("-S", folder / "mock", "--timeout", 0.2 if "timed" in why else 30, question)
    assert result.returncode == 255 and why in result.stderr
