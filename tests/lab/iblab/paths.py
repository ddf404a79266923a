"""Where the checkout and the built programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("IBX_BUILD", ROOT / "build")).resolve()
IBX = BUILD / "ibx"
LAB_SOURCE = ROOT / "tests/lab"
LAB_PROGRAMS = BUILD / "tests/lab"

# The stock tools are in sbin, which an ordinary user's PATH lacks.
SEARCH_PATH = os.pathsep.join(map(str, [BUILD, os.environ["PATH"], "/usr/sbin", "/sbin", LAB_SOURCE, LAB_PROGRAMS]))
