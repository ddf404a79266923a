"""`ibx host` on composed sysfs trees. Findings are compared by kind and place."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from iblab import IBX
from iblab.sysfs_tree import UNCABLED, SysfsTree, link, pcie, write

DOWN = {"state": "1: DOWN", "phys_state": "2: Polling"}
HDR = {"rate": "200 Gb/sec (4X HDR)"}


class Node(SysfsTree):
    def __init__(self, folder, adapters):
        super().__init__(folder / "sys", adapters)
        self.state = folder / "state"

    def run(self, *options, under=(), **env):
        return subprocess.run([*under, IBX, "host", "--sysfs", self.root, *map(str, options)], capture_output=True,
                              text=True, timeout=60, env=os.environ | {"IBX_STATE": str(self.state)} | env)

    def verdict(self, *options):
        result = self.run("--json", *options)
        [verdict] = json.loads(result.stdout)["fabrics"]
        assert result.returncode == (1 if verdict["findings"] else 3 if verdict["unchecked"] else 0)
        return verdict

    def found(self, *options):
        """["slow_link mlx5_1:1", "unchecked pcie"]"""
        verdict = self.verdict(*options)
        return [" ".join([finding["kind"], *(end["name"] + (f":{end['port']}" if end["port"] else "")
                                             for end in finding["ends"])])
                for finding in verdict["findings"]] + [f"unchecked {gap['what']}" for gap in verdict["unchecked"]]

    def opened(self, *options):
        log = self.root.with_name("strace")
        self.run(*options, under=["strace", "-e", "trace=openat", "-o", log], ASAN_OPTIONS="detect_leaks=0")
        return re.findall(r'/infiniband/([^"]*counters/[^"]*)"', log.read_text())

    @property
    def last_run(self):
        [file] = self.state.glob("host/*.last")
        return file


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path, 3)


def interface(node, **files):
    write(node.function("mlx5_1") / "net/ib1", files)


FAULTS = {
    "missing_link mlx5_1:1": lambda node: write(node.port("mlx5_1"), DOWN),
    "inactive_link mlx5_1:1": lambda node: write(node.port("mlx5_1"), UNCABLED | {"state": "2: INIT"}),
    "slow_link mlx5_1:1": lambda node: write(node.port("mlx5_1"), HDR),
    "narrow_link mlx5_1:1": lambda node: write(node.port("mlx5_1"), {"rate": "200 Gb/sec (2X NDR)", "sm_lid": "0x9"}),
    "missing_driver 0000:17:00.0": lambda node: node.unbind("mlx5_1"),
    "missing_device_file mlx5_1": lambda node: shutil.rmtree(node.root / "class/infiniband_mad/umad1"),
    "missing_device_file mlx5_0 mlx5_1 mlx5_2": lambda node: shutil.rmtree(node.root / "class/infiniband_verbs"),
    "slow_pcie mlx5_1": lambda node: write(node.function("mlx5_1"), pcie("current", 32, 8)),
    "error_counters mlx5_1:1": lambda node: write(node.port("mlx5_1"), {"counters/symbol_error": 11}),
    "mixed_firmware mlx5_1": lambda node: write(node.device("mlx5_1"), {"fw_ver": "28.40.1000"}),
    "mixed_pkeys mlx5_1:1": lambda node: write(node.port("mlx5_1"), {"pkeys/1": "0x8001"}),
    "ipoib_down mlx5_1:1": lambda node: interface(node, operstate="down"),
}


@pytest.mark.parametrize("finding", FAULTS)
def test_a_fault_is_one_finding_that_stays_and_can_be_ignored(node, tmp_path, finding):
    FAULTS[finding](node)
    assert node.found() == node.found() == [finding]
    [line] = node.run("-q").stdout.splitlines()
    assert re.match(r"(mlx5_\d(:1)?|17:00\.0) [\w ]+[:,]", line[:21]), line
    [printed] = re.findall(r"^(?:error|warning|notice): .*", node.run().stdout, re.M)
    (tmp_path / "known").write_text(printed)
    assert node.found("--ignore", tmp_path / "known") == []


def test_an_ordinary_gpu_host_is_healthy(node, require):
    require("strace")
    dirty = {"counters/symbol_error": 999, "rate": "100 Gb/sec (2X HDR)"}
    node.add_adapter("spare", UNCABLED)
    node.add_adapter("ethernet", DOWN | dirty | {"link_layer": "Ethernet"})
    node.add_adapter("virtual", DOWN | dirty)
    link(node.function("virtual") / "physfn", node.function("mlx5_0"))
    node.add_adapter("storage", HDR | {"pkeys/1": "0x8005"}, board_id="MT_0000000223")
    node.add_adapter("other_subnet", HDR | {"pkeys/1": "0x8006", "sm_lid": "0x7"})
    node.add_adapter("by_board", dirty, board_id="MT_0000001121")
    node.add_adapter("by_vpd_0", dirty)
    node.add_adapter("by_vpd_1", dirty, node.function("by_vpd_0").with_suffix(".1"))
    write(node.function("by_vpd_1"), {"vpd": "SMDL=SW_MNG"})
    node.add_function(node.root / "devices/pci0000:00/0000:00:07.0", "0x020700", "vfio-pci")
    node.add_function(node.root / "devices/pci0000:00/0000:00:08.0", "0x020000")
    for operstate in node.root.glob("devices/**/operstate"):
        write(operstate.parent, {"operstate": "down", "flags": "0x1002"})
    assert node.found() == node.found("--ports", 5) == []
    assert {file.split("/")[0] for file in node.opened()} == {"mlx5_0", "mlx5_1", "mlx5_2", "storage", "other_subnet",
                                                              "spare"}


def test_a_gpu_boards_bridge_is_known_where_its_product_data_cannot_be_read(node):
    for function in range(4):
        folder = node.root / f"devices/pci0000:00/0000:05:00.{function}"
        node.add_adapter(f"bridge{function}", {"counters/symbol_error": 999}, folder, board_id="a later one")
        (folder / "vpd").mkdir()
    assert node.found() == [] and len(node.verdict()["adapters"]) == 3


def test_only_counters_that_are_judged_are_read_and_each_once(node, require, tmp_path):
    require("strace")
    opened = node.opened()
    judged = node.verdict()["adapters"][0]["ports"][0]["counters"]
    assert sorted(file.split("/")[-1] for file in opened) == sorted(3 * list(judged))
    for file in [file for file in opened if file.startswith("mlx5_0/")]:
        write(node.root / "class/infiniband", {file: 12345})
        assert file.split("/")[-1] in node.run().stdout
    (tmp_path / "limits").write_text("SymbolErrorCounter=off\n")
    fewer = node.opened("--thresholds", tmp_path / "limits", "--exclude", "mlx5_0,0000:17:*")
    assert set(fewer) == {file for file in opened if file.startswith("mlx5_2/") and "symbol" not in file}


def test_a_device_is_left_alone_after_its_first_failed_counter(node, require):
    require("strace")
    write(node.port("mlx5_1"), {"counters/link_downed": "N/A (no PMA)"})
    assert node.found() == ["unchecked counters"]
    assert sum(file.startswith("mlx5_1/") for file in node.opened()) == 1


@pytest.mark.parametrize("file, what", [
    ("ports/1/state", "states"), ("ports/1/rate", "rates"), ("ports/1/counters/symbol_error", "counters"),
    ("ports/1/pkeys/0", "partitions"), ("fw_ver", "adapters"), ("device/current_link_speed", None),
    ("device/../../../max_link_speed", None), ("device/net/ib1/operstate", "states"), ("device", "pcie"),
    ("ports/1/hw_counters/packet_seq_err", None)])
def test_what_cannot_be_read_is_unchecked_unless_it_could_change_nothing(node, file, what):
    assert node.found() == []
    (node.device("mlx5_1") / file).unlink()
    assert node.found("--ports", 3) == ([f"unchecked {what}"] if what else [])


def test_pcie_is_held_to_the_lesser_end(node):
    function = node.function("mlx5_0")
    write(function, pcie("current", 16, 16))
    write(function.parent, {"max_link_speed": "16 GT/s", "current_link_speed": "16 GT/s"})
    assert node.found() == []
    write(function.parent, {"max_link_speed": "Unknown speed"})
    assert node.found() == ["unchecked pcie"]


def test_a_slow_link_above_a_switch_is_one_finding_for_all_below(node):
    upstream = node.function("mlx5_0").parent.parent
    node.add_adapter("mlx5_3", function=node.add_function(upstream / "0000:12:01.0", "0x060400") / "0000:f0:00.0")
    for end in (upstream, upstream.parent):
        write(end, pcie("current", 2.5, 16))
    assert node.found() == ["slow_pcie mlx5_0 mlx5_3"]


@pytest.mark.parametrize("file, kind", [
    ("counters/link_downed", "link_went_down"), ("counters/symbol_error", "new_errors"),
    ("hw_counters/req_transport_retries_exceeded", "transport_retries"),
    ("hw_counters/rnr_nak_retry_err", "slow_receiver")])
def test_growth_stays_until_the_counter_is_reset(node, file, kind):
    write(node.port("mlx5_2"), {file: 1})
    assert node.found() == []
    write(node.port("mlx5_2"), {file: 9})
    assert node.found() == node.found() == [f"{kind} mlx5_2:1"]
    assert node.run("--fail-on", "warning").returncode == (0 if file.startswith("hw_") else 1)
    write(node.port("mlx5_2"), {file: 2})
    assert node.found() == []


def test_a_reboot_is_no_growth_but_does_not_excuse_a_loss(node):
    node.found()
    node.last_run.write_text(re.sub("boot .*", "boot earlier", node.last_run.read_text()))
    write(node.port("mlx5_0"), {"counters/link_downed": 2, "hw_counters/local_ack_timeout_err": 10**6})
    write(node.port("mlx5_1"), UNCABLED)
    node.remove("mlx5_2")
    assert node.found() == node.found("--ports", 3) == ["missing_link mlx5_1:1", "missing_adapter mlx5_2"]
    assert node.found("--exclude", "mlx5_[12]") == []
    assert node.found("--forget") == node.found() == []


def test_an_adapter_that_lost_its_driver_is_one_finding(node):
    node.found()
    node.unbind("mlx5_1")
    assert node.found() == ["missing_adapter mlx5_1"]


def test_a_lone_port_is_held_to_its_past(tmp_path):
    node = Node(tmp_path, 1)
    assert node.found() == []
    write(node.port("mlx5_0"), HDR)
    write(node.function("mlx5_0") / "net/ib0", {"operstate": "down", "flags": "0x1002"})
    assert node.found() == ["slow_link mlx5_0:1", "ipoib_down mlx5_0:1"]
    assert node.found("--expect", "200G") == ["ipoib_down mlx5_0:1"]


def test_ipoib_in_one_partition_only_is_no_fault(node):
    interface(node, operstate="down")
    write(node.function("mlx5_1") / "net/ib1.8001", {"type": 32, "parent": "ib1", "flags": "0x1003", "operstate": "up"})
    assert node.found() == []


def test_the_managers_port_may_be_a_full_member_and_the_order_of_pkeys_is_free(node):
    write(node.port("mlx5_0"), {"lid": "0x1", "pkeys/1": "0x8001"})
    write(node.port("mlx5_1"), {"pkeys/0": "0x7fff", "pkeys/1": "0x8001"})
    write(node.port("mlx5_2"), {"pkeys/1": "0x7fff", "pkeys/0": "0x8001"})
    assert node.found() == []


def test_what_the_host_must_have(node):
    assert node.found("--ports", 3, "--expect", "NDR", "--firmware", "20.1.1,28.39.1002") == []
    assert node.found("--ports", 4) == ["missing_adapter"]
    assert node.found("--firmware", "28.40.1000") == ["wrong_firmware mlx5_0 mlx5_1 mlx5_2"]
    assert node.found("--expect", "800G") == [f"slow_link mlx5_{n}:1" for n in range(3)]
    node.add_adapter("mlx5_3", UNCABLED)
    assert node.found("--ports", 4) == ["missing_link"]


def test_a_host_with_no_active_port_is_never_healthy(tmp_path):
    node = Node(tmp_path, 0)
    assert node.found() == ["unchecked adapters"] and node.found("--ports", 0) == []
    assert node.found("--ports", 1) == ["missing_adapter"]
    node.add_adapter("mlx5_0", UNCABLED)
    assert node.found() == ["missing_link"]


def test_runs_at_the_same_time_lose_nothing(node):
    node.found()
    write(node.port("mlx5_0"), {"counters/symbol_error": 500})
    with ThreadPoolExecutor(8) as pool:
        verdicts = [*pool.map(lambda _: node.verdict(), range(24)), node.verdict()]
    assert {one["findings"][0]["counters"][0]["gained"] for one in verdicts} == {500}
    assert sorted(file.suffix for file in node.state.glob("host/*")) == [".last", ".lock"]


def test_first_runs_at_the_same_time_agree_on_a_folder(node):
    with ThreadPoolExecutor(8) as pool:
        assert {(result.returncode, result.stderr) for result in pool.map(lambda _: node.run(), range(8))} == {(0, "")}


def test_a_damaged_last_run_is_named_and_replaced(node):
    node.found()
    node.last_run.write_text("ibx-host 1\nport 1\n")
    result = node.run()
    assert result.returncode == 0 and f"{node.last_run}:2" in result.stderr
    assert node.run().stderr == ""


def test_a_user_who_cannot_write_the_state_folder_has_one_of_their_own(node, tmp_path):
    node.state.touch()
    own = {"XDG_STATE_HOME": str(tmp_path / "own")}
    assert node.run(**own).stderr == "" and list(tmp_path.glob("own/ibx/host/*.last"))
    node.remove("mlx5_0")
    assert node.run(**own).returncode == 1
    homeless = node.run(XDG_STATE_HOME=str(node.state))
    assert homeless.returncode == 0 and "without the last run" in homeless.stderr


def test_another_tree_has_another_last_run(node, tmp_path):
    other = Node(tmp_path / "other", 1)
    other.state = node.state
    assert node.found() == other.found() == []


def test_nagios_and_usage(node):
    assert node.run("--nagios").stdout.startswith("IB OK - ")
    write(node.port("mlx5_1"), DOWN)
    assert node.run("--nagios").returncode == 2
    assert [node.run(*words.split()).returncode for words in ("-q --json", "--json --metrics", "--ports x")] == [2] * 3
    assert node.run("--sysfs", node.root / "class").returncode == 3
    unwritable = node.run("-q", "--metrics", node.root / "absent/ibx.prom")
    assert unwritable.returncode == 1 and "absent/ibx.prom" in unwritable.stderr
