"""ibping, with the stock one at the other end."""

import re
import signal

import pytest

from iblab import IBX, wait_until

OURS, STOCK = [IBX, "ibping"], ["ibping"]
NEAR, FAR = ["-C", "mlx5_0", "-P", 1], ["-C", "mlx5_1", "-P", 1]


@pytest.fixture(scope="module")
def pair(make_module_lab):
    return make_module_lab("-p", "mlx5_0:1=fattree:4", "-p", "mlx5_1:1=fattree:4@node00005")


@pytest.fixture(scope="module")
def lid(pair):
    return int((pair.sysfs / "infiniband/mlx5_1/ports/1/lid").read_text(), 16)


def without_times(text):
    return re.sub(r"\d+\.\d{3}\b|(?<=time )\d+(?= ms)", "T", text)


def wait_for_server(lab, lid, *options):
    wait_until(lambda: " 1 received" in lab.output(*OURS, *NEAR, *options, "-t", 200, "-c", 1, lid), "the server")


@pytest.mark.parametrize("oui", [[], ["-o", "0x123456"]])
def test_each_client_prints_the_same_of_each_server(pair, lid, oui):
    printed = set()
    for server in OURS, STOCK:
        with pair.start(*server, *FAR, *oui, "-S"):
            wait_for_server(pair, lid, *oui)
            for client in OURS, STOCK:
                results = [pair.run(*client, *NEAR, *oui, *how, lid).checked() for how in (["-c1"], ["-fc20"])]
                assert [result.stderr for result in results] == ["", ""]
                printed.add(without_times("".join(result.stdout for result in results)))
        pair.settle()
    [text] = printed
    assert text.startswith("Pong from ") and "20 packets transmitted, 20 received, 0% packet loss" in text


def test_times_are_true_and_a_signal_gives_the_summary(pair, lid):
    with pair.start(*OURS, *FAR, "-S"):
        wait_for_server(pair, lid)
        pair.wire("timed latency 50000")
        with pair.start(*OURS, *NEAR, "-t", 20000, "node00005") as client:
            client.wait_for_output("Pong from")
            result = client.stop(signal.SIGINT).checked()
        pair.wire("ideal")
    shortest, mean, longest = map(float, re.search(r"= (.*)/(.*)/(.*) ms", result.stdout).groups())
    assert 50 <= shortest <= mean <= longest <= int(re.search(r"loss, time (\d+)", result.stdout)[1])


def test_with_no_server(pair, lid):
    ours, stock = (pair.run(*client, *NEAR, "-t", 50, "-fc2", lid) for client in (OURS, STOCK))
    assert (ours.status, without_times(ours.stdout)) == (stock.status, without_times(stock.stdout))
    assert "100% packet loss" in ours.stdout and ours.stderr.count("ibping -S") == 1


def test_a_second_server_is_refused_and_one_ends_with_its_device(pair, lid):
    with pair.start(*OURS, *FAR, "-S") as server:
        wait_for_server(pair, lid)
        second = pair.run(*OURS, *FAR, "-S", timeout=20)
        assert second.status == 255 and "another program" in second.stderr
        with pair.device_made("mlx5_1", "removed"):
            ended = server.wait(20)
    assert ended.status == 255 and "gone" in ended.stderr
