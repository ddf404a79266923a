"""Locked fabrics. OpenSM and the stock smpquery judge the lab's keys, and the lab counts the violations of ibx."""

import gzip
import json
import re
import shutil

import pytest

from iblab.nvidia import NvidiaAgent

ONE_KEY = "0x1234abcd5678ef90"


def lines_of(file):
    return [line.split() for line in file.read_text().splitlines() if line]


@pytest.fixture(scope="module")
def locked(make_module_lab):
    lab = make_module_lab()
    lab.folder = lab.lock()
    return lab


def test_stock_smpquery_needs_the_ports_own_key(locked):
    keys = dict(lines_of(locked.folder / "guid2mkey"))
    (guid, lid, _), (other, _, _) = lines_of(locked.folder / "guid2lid")[2:4]
    before = len(locked.violations())
    for wrong in ([], ["-y", keys[other]]):
        assert locked.run("smpquery", "-t", "20", *wrong, "nodeinfo", lid).status != 0
    violations = locked.violations()[before:]
    assert set(violations) == {int(guid, 16)}
    info = locked.output("smpquery", "-K", "-y", keys[guid], "portinfo", lid)
    assert keys[guid] in info and re.search(rf"MkeyViolations:\.+{len(violations)}\n", info)


def test_no_command_causes_a_violation_or_shows_a_key(locked, tmp_path):
    host, other, leaf = "node00005", "node00011", "leaf1-0"
    lids = {end["name"].split()[0]: end["lid"] for end in json.loads(locked.ibx(
        "partitions", "--json", "--keys", locked.folder).stdout)["fabrics"][0]["partitions"][0]["full"]}
    commands = [
        "audit --json", "check --routes -d", f"check --only {host}", f"discover --cache {tmp_path}/cache",
        "discover --json", "exporter --once", "partitions", f"partitions {host} {other}", "perfquery --fabric",
        f"perfquery {lids[host]} 1", "routes", f"snapshot {tmp_path}/snapshot", f"trace {host} {other}",
        "impact core0-0", f"report {tmp_path}/report.html", "accept", "top -n1 -i0.01",
        f"smpquery portinfo {lids[host]} --json", "smpquery -D portinfo 0,1 0", f"smpquery pkeys {leaf}",
        f"portstate {leaf} 1", f"portstate {leaf} 1 enable", f"ibportstate {lids[leaf]} 3", "iblinkinfo",
        "ibqueryerrors", "ibnetdiscover", "ibhosts", "ibswitches", "ibrouters", "ibnodes", "sminfo", "dump_fts",
        "dump_lfts", "dump_mfts", f"ibroute {lids[leaf]}", f"ibtracert {lids[host]} {lids[other]}",
        f"ibaddr {lids[host]}", "saquery",
    ]
    before, written = locked.violations(), []
    for command in commands:
        result = locked.ibx(*command.split(), "--keys", locked.folder, env={"IBX_STATE": str(tmp_path / "state")})
        assert result.status == (1 if command.startswith("audit") else 0), (command, result.stdout, result.stderr)
        assert locked.violations() == before, command
        written.append((result.stdout + result.stderr).encode())
    files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert len(files) > 3
    written += [gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data for data in files]
    for _, text in lines_of(locked.folder / "guid2mkey"):
        key = int(text, 16)
        forms = [text[2:].encode(), str(key).encode(), key.to_bytes(8, "big"), key.to_bytes(8, "little")]
        assert not any(form in output for form in forms for output in written)
    saved, live = (locked.ibx("audit", "--json", *source) for source in (["--from", tmp_path / "snapshot"],
                                                                         ["--keys", locked.folder]))
    assert json.loads(saved.stdout)["fabrics"][0]["findings"] == json.loads(live.stdout)["fabrics"][0]["findings"]


def test_a_suggested_command_has_the_keys_too(locked):
    undo = locked.ibx("portstate", "--dry-run", "leaf1-0", 3, "disable", "--keys", locked.folder).checked().stdout
    assert f"--keys {locked.folder}" in undo
    before = locked.violations()
    assert locked.ibx(*re.search(r"undo it with 'ibx (.*)'", undo)[1].split()).status == 0
    assert locked.violations() == before


def test_the_vendor_class_is_read_on_a_locked_fabric(locked):
    before = locked.violations()
    with NvidiaAgent(locked):
        for command in ("cables", "nodes", "check --cables"):
            assert locked.ibx(*command.split(), "--keys", locked.folder).status == 0
    assert locked.violations() == before


def test_a_port_without_a_key_is_unchecked(locked, tmp_path):
    folder = shutil.copytree(locked.folder, tmp_path / "keys")
    guid = re.findall(r'\[1\]\((\w+)\)\s+"S', locked.ibx("discover", "--keys", folder).stdout)[0]
    (folder / "guid2mkey").write_text(re.sub(rf"0x0*{guid} .*", "", (folder / "guid2mkey").read_text()))
    (tmp_path / "ibdiag.conf").write_text(f"keys={folder}\n")
    before = locked.violations()
    result = locked.ibx("check", "--json", "-z", tmp_path / "ibdiag.conf")
    [fabric] = json.loads(result.stdout)["fabrics"]
    assert (result.status, fabric["findings"], [gap["what"] for gap in fabric["unchecked"]]) == (3, [], ["keys"])
    assert locked.violations() == before


def test_with_no_keys_only_the_local_port_is_tried(locked):
    before = len(locked.violations())
    result = locked.ibx("check", "-t", "100")
    assert result.status == 3 and "--keys" in result.stdout
    assert len(set(locked.violations()[before:])) == 1


def test_a_folder_without_keys_is_refused(locked, tmp_path):
    result = locked.ibx("discover", "--keys", tmp_path / "none")
    assert result.status != 0 and "guid2mkey" in result.stderr


def test_opensm_locks_the_fabric_and_its_folder_is_found(make_lab):
    lab = make_lab("--sm-option", f"m_key {ONE_KEY}", "--sm-option", "m_key_protection_level 2")
    assert "node00015" in lab.output("ibnetdiscover", "-y", ONE_KEY)
    own_folder = {"OSM_CACHE_DIR": str(lab.state / "opensm0")}
    before = lab.violations()
    assert lab.ibx("check", env=own_folder).status == 0
    result = lab.ibx("audit", "--json", "--opensm-conf", lab.state / "opensm0/conf", env=own_folder)
    kinds = {finding["kind"] for finding in json.loads(result.stdout)["fabrics"][0]["findings"]}
    assert {"shared_m_key", "default_sm_key", "default_sa_key", "open_sa"} <= kinds
    assert not {"no_m_key", "weak_m_key"} & kinds and ONE_KEY[2:] not in result.stdout
    assert lab.violations() == before
