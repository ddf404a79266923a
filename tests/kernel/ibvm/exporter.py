"""`ibx exporter` in the machine, whose loopback cannot be reached from outside."""

import time

from iblab.exporter import Exporter, Page

from .image import BUSYBOX

# Scrapes with no gap would take the one emulated CPU from the sweep that they wait for.
GAP_SECONDS = 0.5


class MachineExporter(Exporter):
    def scrape(self) -> Page:
        time.sleep(GAP_SECONDS)
        return Page(self._lab.output(BUSYBOX, "wget", "-q", "-O", "-", self.url))
