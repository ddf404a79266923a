"""packaging/Containerfile. The tests have no container engine, so they copy what it names into an empty root."""

import json
import shutil
import subprocess

import pytest

from iblab import ROOT


@pytest.mark.parametrize("command, sign", [
    ("discover --via sim:fattree:4", "Switch\t"),
    ("check --via sim:fattree:4 --json", '"node_count":36'),
    ("exporter --via sim:fattree:4 --once", "fabric_up"),
])
def test_the_entry_point_needs_no_other_file(ibx, tmp_path, command, sign):
    lines = (ROOT / "packaging/Containerfile").read_text().splitlines()
    recipe = dict(line.split(maxsplit=1) for line in lines if not line.startswith("#"))
    assert list(recipe) == ["FROM", "COPY", "ENTRYPOINT"] and recipe["FROM"] == "scratch"
    source, target = recipe["COPY"].split()
    copy = tmp_path / target.lstrip("/")
    copy.parent.mkdir(parents=True)
    shutil.copy(ibx.parent / source, copy)

    enter = ["unshare", "--map-root-user", "--root", tmp_path]
    assert sign in subprocess.check_output([*enter, *json.loads(recipe["ENTRYPOINT"]), *command.split()], text=True)
