"""`ibx exporter` in the machine, whose loopback cannot be reached from outside."""

from iblab.exporter import Exporter, Page

from .image import BUSYBOX


class MachineExporter(Exporter):
    def scrape(self) -> Page:
        return Page(self._lab.output(BUSYBOX, "wget", "-q", "-O", "-", self.url))
