"""What was written against a release keeps working, and what it stored still opens. promises.py makes the records."""

import contextlib
import functools
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from promises import RECORDS, first_subject, listed_options, means, outcome_of, run, workplace

RELEASES = sorted(folder.name for folder in RECORDS.iterdir())

# docs/changelog.md has the upgrade step.
REMOVED_OPTIONS = {"ports": {"--timeout", "--retries", "--m_key", "--errors", "--debug"}}
CLONES = """ibnetdiscover perfquery saquery smpquery sminfo ibaddr iblinkinfo ibping ibportstate ibqueryerrors ibroute
    ibtracert dump_fts""".split()


def recorded(release, name):
    return json.loads((RECORDS / release / f"{name}.json").read_text())


def each(name):
    return [pytest.param(release, key, value, id=f"{release} {key}")
            for release in RELEASES for key, value in recorded(release, name).items()]


@pytest.fixture(scope="module")
def folders(ibx):
    with contextlib.ExitStack() as stack:
        yield {release: stack.enter_context(workplace(ibx, RECORDS / release / "files")) for release in RELEASES}


@pytest.fixture
def folder(folders, release):
    return folders[release]


@pytest.mark.parametrize("release, applet, options", each("options"))
def test_options(ibx, ibx_as, release, applet, options):
    assert f"Usage: {applet} " in run(ibx_as(applet), ["--help"]).stdout
    listed, broken = listed_options(ibx, applet), []
    for option, takes in options.items():
        names = re.sub(r"[][]", "", option).split()  # the oldest record marks abbreviations with brackets
        rows = [row for row in listed if set(row) & set(names)]
        assert len(rows) <= 1, f"{names} were one option"
        if not REMOVED_OPTIONS.get(applet, set()) & set(names):
            broken += [name for name in names if not means(ibx, applet, name, takes, sum(rows, names))]
    assert broken == []


@pytest.mark.parametrize("clone", CLONES)
def test_a_clone_keeps_the_abbreviations_of_the_stock_tool(ibx, require, clone):
    require(f"/usr/sbin/{clone}")
    shown = subprocess.run([f"/usr/sbin/{clone}", "--help"], capture_output=True, text=True)
    stock = set(re.findall(r"^ +(--[\w-]+)", shown.stdout + shown.stderr, re.M))
    assert stock
    shortest = [next((name[:length] for length in range(3, len(name))
                      if not any(other.startswith(name[:length]) for other in stock - {name})), name) for name in stock]
    assert [each for each in shortest if "is ambiguous" in run(ibx, [clone, "--help", each]).stderr] == []


@pytest.fixture(scope="module")
def outcomes(ibx, folders):
    """A release's commands run side by side, since many of them wait for the silent host."""
    with ThreadPoolExecutor(8) as pool:
        yield functools.cache(lambda release: {command: pool.submit(outcome_of, ibx, command, folders[release])
                                               for command in recorded(release, "commands")})


@pytest.mark.parametrize("release, command, then", each("commands"))
def test_exit_statuses_json_members_and_metrics(outcomes, release, command, then):
    """New members and metrics may come, and what was unknown may be known. A new label would split a series."""
    now = outcomes(release)[command].result()
    assert now["status"] == then["status"]
    assert sorted(then["shape"].keys() - now["shape"].keys()) == []
    changed = {name: (kinds, now["shape"][name]) for name, kinds in then["shape"].items()
               if kinds != "null" and not set(now["shape"][name].split()) <= set(kinds.split())}
    assert changed == {}


def cut_to(now, then):
    """Without the members that have come since, and the values that were unknown."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: cut_to(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [cut_to(*pair) for pair in zip(now, then)]
    return None if then is None else now


@pytest.mark.parametrize("release, command, then", each("contents"))
def test_stored_files_give_what_they_gave(ibx, folder, command, then):
    assert cut_to(first_subject(ibx, command, folder), then) == then


@pytest.mark.parametrize("release", RELEASES)
class TestRelease:
    def test_install_makes_its_links(self, ibx, release, tmp_path):
        assert run(ibx, ["install", str(tmp_path)]).returncode == 0
        assert set(recorded(release, "links")) <= {link.name for link in tmp_path.iterdir()}

    def test_acmd_skips_no_line_of_its_files(self, folder):
        assert not re.search(r"ibacm_\w+\.\w+(:|,? line )\d", (folder / "acmd.log").read_text())

    @staticmethod
    def kinds(ibx, folder, *options):
        (fabric,) = json.loads(run(ibx, ["check", "--via", "sim", "--json", *options], folder).stdout)["fabrics"]
        assert "baseline" not in [item["what"] for item in fabric["unchecked"]]
        return sorted(finding["kind"] for finding in fabric["findings"])

    def test_a_saved_fabric_is_a_whole_baseline(self, ibx, folder):
        without = self.kinds(ibx, folder)
        for file in "demo.topo", "grouped.topo", "demo.cache":
            assert self.kinds(ibx, folder, "--baseline", file) == without, file

    def test_a_plan_still_shows_swapped_cables(self, ibx, folder):
        assert "moved_link" in self.kinds(ibx, folder, "--baseline", "plan.csv")

    def test_its_thresholds_still_apply(self, ibx, folder):
        reports = [run(ibx, ["check", "--via", "sim", "--json", *options], folder).stdout
                   for options in ([], ["--thresholds", "thresholds"])]
        assert ['"name":"SymbolErrorCounter"' in report for report in reports] == [True, False]


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_stored_ignore_file_covers_what_it_covered(ibx, folder):
    result = run(ibx, "check --via sim --ignore known-faults --json".split(), folder)
    (fabric,) = json.loads(result.stdout)["fabrics"]
    assert [one["kind"] for one in fabric["ignored"]] == ["silent_node", "narrow_link", "slow_link"]
