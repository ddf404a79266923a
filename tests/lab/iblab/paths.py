"""Where the checkout and the built programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("IBX_BUILD", ROOT / "build")).resolve()
IBX = BUILD / "ibx"
LAB_SOURCE = ROOT / "tests/lab"
LAB_PROGRAMS = BUILD / "tests/lab"

# A folder with another version of the stock tools, which then come before the system's.
STOCK_TOOLS = [Path(folder).resolve(strict=True) for folder in [os.environ.get("IBX_STOCK_TOOLS")] if folder]

# The system's are in sbin, which an ordinary user's PATH lacks.
SEARCH_PATH = os.pathsep.join(
    map(str, [BUILD, *STOCK_TOOLS, os.environ["PATH"], "/usr/sbin", "/sbin", LAB_SOURCE, LAB_PROGRAMS]))
