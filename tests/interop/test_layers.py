"""The folders of lib/ include each other only in the order of the table in docs/dev/architecture.md."""

import re

from iblab.paths import ROOT

LIBRARY = ROOT / "lib"


def ranks():
    table = (ROOT / "docs/dev/architecture.md").read_text().split("## Folders")[1].split("##")[0]
    rows = re.findall(r"^\| (`[^|]+) \|", table, re.M)
    return {folder: rank for rank, row in enumerate(rows) for folder in re.findall(r"`(\w+)`", row)}


def includes():
    """(file, its folder, the header that it includes)"""
    found = [(file, file.relative_to(LIBRARY).parts[0], header) for file in LIBRARY.rglob("*.*")
             for header in re.findall(r'^#include "(.+)"', file.read_text(), re.M)]
    assert len(found) > 500
    return found


def test_every_folder_is_in_the_table():
    assert set(ranks()) == {folder.name for folder in LIBRARY.iterdir()} - {"fmt"}


def test_a_folder_includes_only_itself_and_those_above_it():
    rank = ranks()
    assert [f"{file}: {header}" for file, folder, header in includes() for other in [header.split("/")[0]]
            if other != folder and rank.get(other, len(rank)) >= rank[folder]] == []


def test_the_model_knows_neither_the_event_loop_nor_output():
    assert [f"{file}: {header}" for file, folder, header in includes()
            if folder == "model" and header in ("base/event_loop.h", "base/output.h", "base/json_writer.h")] == []


def test_only_via_uses_the_embedded_fabric():
    assert {folder for _, folder, header in includes() if header.startswith("sim/")} == {"sim", "via"}
