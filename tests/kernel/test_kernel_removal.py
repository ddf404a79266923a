"""An adapter that is unplugged and plugged in again under the daemons."""

from iblab import IBX, wait_until
from ibvm.exporter import MachineExporter

DEVICE, PORT = "mlx5_2", "mlx5_2:1"
SWITCHES = 80
UP = "exporter_fabric_up"


def test_exporter_and_acmd_outlive_their_adapter(machine):
    source, other, destination = (machine.gid_of(device) for device in (DEVICE, "mlx5_1", "mlx5_0"))

    def resolves(gid):
        return machine.ibx("acme", "-f", "g", "-s", gid, "-d", destination, "-v").status == 0

    def is_whole(page):
        return page.value(UP, fabric=PORT) == 1 and len(page.samples("switch_info")) == SWITCHES

    with (machine.start(IBX, "acmd", "-P") as acmd,
          MachineExporter(machine, "--via", PORT, "--interval", 3) as exporter):
        exporter.scrape_when(is_whole, "the first sweep")
        wait_until(lambda: resolves(source), "a path")
        with machine.unplugged(DEVICE):
            acmd.wait_for_output(f"{PORT} is gone")
            page = exporter.scrape_when(lambda page: page.value(UP) == 0, "the fabric to be down")
            assert not page.samples("switch_info")
            assert not resolves(source) and resolves(other)
        wait_until(lambda: resolves(source), "a path from the adapter that is back")
        exporter.scrape_when(is_whole, "the fabric to be back")
        assert acmd.stop().status == 0 and exporter.process.stop().status == 0
