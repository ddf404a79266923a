"""Where later stock tools (see IBX_STOCK_TOOLS) differ from version 44, and docs/differences.md lists it."""

import re


def without_empty_xdr_lines(text: str) -> str:
    return re.sub(r"(?m)^\s*LinkSpeedExt\w+2:\.+(0|No Extended Speed 2)\n", "", text)
