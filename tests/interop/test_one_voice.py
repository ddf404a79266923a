"""What all applets say alike: help, intervals, rates, a broken name map, equal names and hostile descriptions."""

import csv
import gzip
import io
import json
import re
import shlex
import subprocess

import pytest

# Clears the screen, starts a line of its own, ends quotes and fields, runs a command, and is not UTF-8.
HOSTILE = b"\x1b[2J\xc2\x9b\r\nFORGED\"'\\,$(id)`id`\xff"

# With their operands, the applets that take --node-name-map.
NAMING = ["cables", "check", "discover", "dump_fts", "dump_lfts", "dump_mfts", "exporter --once", "ibaddr leaf0-0",
          "ibhosts", "iblinkinfo", "ibnodes", "ibping -fc1 -t1 -r0 leaf0-0", "ibportstate leaf0-0 1", "ibqueryerrors",
          "ibroute leaf0-0", "ibrouters", "ibswitches", "ibtracert leaf0-0 leaf1-0", "impact",
          "accept", "history --only node00000", "report /dev/null", "audit", "nodes",
          "partitions", "perfquery leaf0-0 1",
          "perfquery --fabric", "portstate leaf0-0 1", "routes", "saquery", "sminfo node00000", "smpquery nd leaf0-0",
          "snapshot /dev/null", "top -n1 -i0.01", "trace node00000 node00001"]


@pytest.fixture(scope="module")
def run(ibx):
    def run(line, *more):
        command = [ibx, *shlex.split(line), *more]
        result = subprocess.run(command, capture_output=True, timeout=60)
        # A byte that is not UTF-8 becomes a surrogate.
        result.stdout = result.stdout.decode(errors="surrogateescape")
        result.stderr = result.stderr.decode(errors="surrogateescape")
        return result

    return run


@pytest.fixture(scope="module")
def helps(run):
    """By applet, without the second names."""
    overview = run("").stdout
    names = [name for name in run("--list").stdout.split() if not re.search(f"^  {name} +The same as", overview, re.M)]
    return {name: run(name, "--help").stdout for name in names}


def options_of(help_text):
    """The help of each option, by its names and value."""
    section = help_text.split("Options:\n")[1].split("\n\n")[0]
    return dict(re.findall(r"^  (-[^\s,]+(?:, -[^\s,]+)*(?: [^ \n]+)?)\s+(.*)", section, re.M))


def test_the_overview_has_each_name_once_and_the_stock_names_last(run):
    own, stock = run("").stdout.split("\nExamples:")[0].split("In place of the stock tools:\n")
    own_names, stock_names = (re.findall(r"^  (\S+)", text, re.M) for text in (own, stock))
    assert sorted(own_names + stock_names) == run("--list").stdout.split()
    assert all(group.split("\n")[0].endswith("?") for group in own.strip().split("\n\n")[2:])
    assert all(re.match(r"ib|dump_|perfquery|saquery|sminfo|smpquery", name) for name in stock_names)


def test_help_has_one_style(helps):
    for name, text in helps.items():
        assert f"\n\nUsage: ibx {name} [OPTIONS]" in text
        examples = text.split("\nExamples:\n")[1].splitlines()
        assert len(examples) >= 4 and all(line.startswith(f"  ibx {name}") for line in examples[::2]), name
        for phrase in [text.split("\n")[0], *options_of(text).values(), *map(str.strip, examples[1::2])]:
            assert re.fullmatch(r"[A-Z0-9].*[^.]", phrase) and not re.search(r"\(default \w", phrase), (name, phrase)


def test_the_examples_use_options_that_exist(run, helps):
    for name, text in helps.items():
        for example in text.split("\nExamples:\n")[1].splitlines()[::2]:
            words = shlex.split(re.split(r" [|>]", example)[0])[2:]
            assert run(name, *words, "--help").stdout == text, example


@pytest.mark.parametrize("line", ["check -v", "top --verb", "ibstat -v", "ibqueryerrors --skip-sl",
                                  "ibtracert -f", "dump_mfts -M"])
def test_an_option_that_does_nothing_is_accepted_but_not_listed(run, helps, line):
    name, option = line.split()[:2]
    assert run(line, "--help").returncode == 0
    assert not [names for names in options_of(helps[name]) if re.search(f"(^| ){option}", names)]


def test_commands_that_judge_share_their_options(helps):
    for name in "check", "routes", "trace", "audit", "host", "report":
        assert all(f"  {option} " in helps[name] for option in ("--fail-on", "--ignore", "--nagios", "--json")), name


def test_a_trace_ignores_known_faults(run, tmp_path):
    (tmp_path / "known").write_text("narrow_link gpu07\n")
    trace = "trace --via sim gpu06 gpu07"
    assert [run(trace, *more).returncode for more in ([], ["--ignore", tmp_path / "known"])] == [1, 0]


@pytest.mark.parametrize("typed, offered", [("--basline", "--baseline"), ("--force", None), ("--all", None)])
def test_only_a_close_option_is_suggested(run, typed, offered):
    assert re.findall(r"did you mean (\S+)\?", run("check", typed).stderr) == [offered] * bool(offered)


def test_intervals_are_seconds_everywhere(run, helps):
    timed = [(name, option) for name, text in helps.items() for option in re.findall(r"(--[\w-]+) \[?SECONDS", text)]
    assert len(timed) >= 10
    assert all("--interval SECONDS" in text for text in helps.values() if "--interval " in text)
    for name, option in timed:
        result = run(name, option, "5m")
        assert result.returncode == 2 and "'5m' is not a number of seconds" in result.stderr, (name, option)


@pytest.mark.parametrize("rate, status", [("4xEDR", 0), ("edr", 0), ("100G", 0), ("4xHDR", 1), ("200G", 1), ("x", 2)])
def test_rates_are_read_alike(run, rate, status):
    for name in "check", "ports":
        assert run(f"{name} --via sim:fattree:2 --expect {rate}").returncode == status, name


@pytest.fixture
def broken_map(tmp_path):
    (tmp_path / "names").write_text("nonsense\n")
    return tmp_path / "names"


def test_a_broken_name_map_is_told_once_and_passed_over(run, helps, broken_map, tmp_path, monkeypatch):
    monkeypatch.setenv("IBX_STATE", str(tmp_path / "state"))
    run("exporter --via=sim:fattree:2 --textfile", tmp_path / "metrics")  # so that there is a history
    assert {line.split()[0] for line in NAMING} == {name for name in helps if "--node-name-map" in helps[name]}
    for line in NAMING:
        via = [] if line.startswith("history") else ["--via=sim:fattree:2"]
        plain = run(line, *via)
        broken = run(line, *via, "--node-name-map", broken_map)
        assert plain.returncode == (1 if line == "audit" else 0), (line, plain.stderr)  # that fabric is open
        assert broken.stderr.count(f"going on without the node name map: {broken_map}:1:") == 1, line
        assert bool(broken.stdout) == bool(plain.stdout), line
        assert broken.returncode == plain.returncode, line


@pytest.mark.parametrize("line", ["portstate {} 2 reset", "ibportstate {} 2 reset", "perfquery -R {} 2"])
def test_with_a_broken_name_map_nothing_is_changed_by_name(run, broken_map, line):
    by_name, by_lid = (run(line.format(node), "--via=sim", "--node-name-map", broken_map) for node in ("leaf2", 8))
    assert by_name.returncode != 0 and "nothing was changed" in by_name.stderr
    assert by_lid.returncode == 0


@pytest.fixture(scope="module")
def renamed(run, tmp_path_factory):
    """A snapshot of the demonstration fabric, with each description changed by a function."""
    path = tmp_path_factory.mktemp("voice") / "demo.ibx"
    run("snapshot --via sim --cables", path)
    saved = gzip.decompress(path.read_bytes())

    def rename(change, vendor=b"Simulated"):
        data, count = re.subn(rb"(?=leaf\d|spine\d|gpu\d\d|login0|storage0)[\w ]+\0[\0]*?(?<=[\w \0]{64})",
                              lambda found: change(found[0].rstrip(b"\0")).ljust(len(found[0]), b"\0"), saved)
        assert count >= 29
        path.write_bytes(gzip.compress(data.replace(b"Simulated", vendor)))
        return path

    return rename


@pytest.mark.parametrize("line", ["check", "cables", "nodes", "routes", "trace 4 9", "discover -l"])
def test_nodes_that_share_a_name_get_their_guid(run, renamed, line):
    result = run(line, "--from", renamed(lambda name: b"twin" if name.startswith((b"leaf", b"spine")) else name))
    text = result.stderr if line == "discover -l" else result.stdout + result.stderr
    assert '"twin" (0x' in text and not re.search(r'"twin"(?! \(0x)', text)


def assert_stays_text(line, result):
    assert result.returncode in ((2,) if "--nagios" in line else (0, 1, 3)), (line, result.stderr)
    both = result.stdout + result.stderr
    assert "FORGED" in both, line
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|^FORGED", both, re.M), line
    assert not [command for command in re.findall(r"'ibx [^'\n]*", both) if re.search(r"FORGED|\$\(|`", command)], line
    if "--json" in line:
        json.loads(result.stdout.encode())
    if "--csv" in line:
        rows = list(csv.reader(io.StringIO(result.stdout.encode().decode()), strict=True))
        assert len({len(row) for row in rows}) == 1
        assert not [cell for row in rows for cell in row if cell.startswith("=")]
    if "exporter" in line:
        sample = r'\w+(\{(\w+="([^"\\]|\\["\\n])*",?)*\})? \S+'
        assert all(re.fullmatch(f"#.*|{sample}", row) for row in result.stdout.encode().decode().splitlines())


def test_hostile_text_in_a_snapshot_stays_text(run, renamed):
    path = renamed(lambda name: b"=" + name + HOSTILE, vendor=b'=\x1b[2J\n",\xff')
    with_json = ["check --routes --cables", "trace --cables 4 9", "trace 4 9 16 23", "routes", "cables", "cables 8 9",
                 "nodes", "iblinkinfo", "ibqueryerrors -r", "ibhosts", "ibswitches", "ibnodes", "discover",
                 "perfquery --fabric", "impact", "impact *leaf*"]
    others = ["check --nagios", "cables --csv", "exporter --once --cables --sensors", "iblinkinfo -l", "dump_fts",
              "dump_mfts", "discover -p", "discover --format dot", "snapshot /dev/null"]
    for line in with_json + [f"{line} --json" for line in with_json] + others:
        assert_stays_text(line, run(line, "--from", path))


def test_hostile_descriptions_in_a_live_fabric_stay_text(run, tmp_path):
    """A topology file cannot hold a line break."""
    text = run("discover --via sim").stdout.encode()
    hostile = HOSTILE.replace(b"\r\n", b"")
    (tmp_path / "topology").write_bytes(re.sub(rb'(# "\w+)', lambda found: found[1] + hostile, text))
    for line in ["ibtracert 4 9", "ibroute 8", "portstate 8 3", "portstate 8 3 --json", "smpquery nd 8", "saquery",
                 "top -n1 -i0.01", "trace 4 9 --interval 0.01"]:
        assert_stays_text(line, run(line, f"--via=sim:{tmp_path}/topology"))


def test_a_long_list_of_places_joins_the_rails_and_can_still_be_ignored(ibx, tmp_path):
    def audit(*options):
        return subprocess.run([ibx, "audit", "--via", "sim:pod", *options], capture_output=True, text=True)

    headings = [line for line in audit().stdout.splitlines() if line.startswith(("error: ", "warning: "))]
    assert '"gpu[01-16] mlx5_[0-3]" port 1' in headings[0] and '"spine[1-4]"' in headings[0]
    (tmp_path / "known").write_text("\n".join(headings))
    assert audit("--ignore", tmp_path / "known").returncode == 0
