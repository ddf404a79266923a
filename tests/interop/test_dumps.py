"""--from and --baseline on what the stock tools print."""

import json

import pytest

WHOLE = [
    "ibnetdiscover",
    "ibnetdiscover -p",
    "ibnetdiscover -s -p",
    "iblinkinfo",
    "iblinkinfo -l",
    "iblinkinfo -p",
    "iblinkinfo --switches-only",
    "iblinkinfo --switches-only -l",
]


@pytest.fixture(scope="module")
def lab(make_module_lab):
    """Not the shared one, whose nodes count errors while other tests silence them."""
    return make_module_lab()


def saved(lab, tmp_path, command):
    path = tmp_path / "dump"
    path.write_text(lab.output(*command.split()))
    return path


def fabric_of(result):
    [fabric] = json.loads(result.stdout)["fabrics"]
    return fabric


def cables(fabric):
    def ends(link):
        return frozenset((link[end]["name"], link[end]["port"], link[end]["lid"]) for end in "ab")

    return {(ends(link), link["width"], link["speed"]) for link in fabric["links"]}


@pytest.mark.parametrize("command", WHOLE)
def test_a_dump_has_the_live_cables_and_accuses_nobody(lab, tmp_path, command):
    path = saved(lab, tmp_path, command)
    live = fabric_of(lab.ibx("discover", "--format", "json"))
    dumped = fabric_of(lab.ibx("discover", "--format", "json", "--from", path))
    assert cables(dumped) == cables(live)
    assert {(n["name"], n["type"]) for n in dumped["nodes"]} == {(n["name"], n["type"]) for n in live["nodes"]}
    assert {link["state"] for link in dumped["links"]} == {"Active" if "iblinkinfo" in command else None}
    assert lab.ibx("check", "--from", path).status == 3
    assert fabric_of(lab.ibx("check", "--json", "--baseline", path))["findings"] == []
    topology = tmp_path / "topology"
    topology.write_text(lab.output("ibnetdiscover"))
    assert fabric_of(lab.ibx("check", "--json", "--from", path, "--baseline", topology))["findings"] == []


def test_a_topology_gives_back_its_records(lab, tmp_path):
    def records(text):
        return sorted(record.strip() for record in text.split("\n\n")[1:])

    path = saved(lab, tmp_path, "ibnetdiscover")
    assert records(lab.ibx("discover", "--from", path).stdout) == records(path.read_text())


def test_a_filtered_listing_is_incomplete_and_no_baseline(lab, tmp_path):
    path = saved(lab, tmp_path, "iblinkinfo --cas-only")
    assert "only a part" in lab.ibx("check", "--from", path).stdout
    result = lab.ibx("check", "--baseline", path)
    assert result.status == 3 and "only a part" in result.stderr
    whole = tmp_path / "topology"
    whole.write_text(lab.output("ibnetdiscover"))
    assert lab.ibx("check", "--from", path, "--baseline", whole).status == 3
