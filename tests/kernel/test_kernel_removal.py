"""An adapter that is unplugged and plugged in again while ibx uses it."""

from iblab import IBX, wait_until
from ibvm.exporter import MachineExporter

DEVICE, PORT = "mlx5_2", "mlx5_2:1"
SWITCHES = 80
UP, SWEEPS = "exporter_fabric_up", "exporter_sweeps_total"


def test_exporter_and_acmd_outlive_their_adapter(machine):
    source, other, destination = (machine.gid_of(device) for device in (DEVICE, "mlx5_1", "mlx5_0"))

    def resolves(gid):
        """With -v, the path is checked with the SA, so the cache alone cannot give it."""
        return machine.ibx("acme", "-f", "g", "-s", gid, "-d", destination, "-v").status == 0

    def is_whole(page):
        return page.value(UP, fabric=PORT) == 1 and len(page.samples("switch_info")) == SWITCHES

    def wait_until_both_work():
        wait_until(lambda: resolves(source), "a path")
        # The next sweep to end may have begun earlier.
        sweeps = exporter.scrape().value(SWEEPS) + 2
        exporter.scrape_when(lambda page: page.value(SWEEPS) >= sweeps and is_whole(page), "a whole sweep")

    with (machine.start(IBX, "acmd", "-P") as acmd,
          MachineExporter(machine, "--via", PORT, "--interval", 2) as exporter):
        exporter.scrape_when(is_whole, "the first sweep")
        wait_until(lambda: resolves(source), "a path")
        with machine.unplugged(DEVICE):
            acmd.wait_for_output(f"{PORT} is gone")
            page = exporter.scrape_when(lambda page: page.value(UP) == 0, "the fabric to be down")
            assert not page.samples("switch_info")
            assert not resolves(source) and resolves(other)
        wait_until_both_work()
        # As in a firmware reset, the adapter can be back before either has looked.
        with machine.unplugged(DEVICE):
            pass
        wait_until_both_work()
        assert acmd.stop().status == 0 and exporter.process.stop().status == 0


def test_a_waiting_command_says_that_its_adapter_is_gone(machine):
    with machine.sm_stopped(), machine.start(IBX, "saquery", "-C", DEVICE, "-t", 60000, "NR") as query:
        wait_until(lambda: "/dev/infiniband/umad" in machine.run("ls", "-l", f"/proc/{query.pid}/fd").stdout,
                   "saquery to open the device")
        with machine.unplugged(DEVICE):
            result = query.wait(50)
    assert result.status != 0 and result.stdout == "" and "is gone" in result.stderr, result
