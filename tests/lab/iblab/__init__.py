"""The lab (docs/dev/lab.md): what starts it, and what the tests and the benchmark use to work inside it."""

from .paths import BUILD, IBX, ROOT
from .process import Process, Result
from .running import Lab, Tally
from .waiting import wait_until

__all__ = ["BUILD", "IBX", "ROOT", "Lab", "Process", "Result", "Tally", "wait_until"]
