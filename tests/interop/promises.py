#!/usr/bin/python3
"""Records what a release offers and writes, in data/released/VERSION. test_promises.py holds later builds to it.

Run it once on each release's binary, after adding that release's commands to COMMANDS. Never edit an older record.
"""

import argparse
import contextlib
import json
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RECORDS = Path(__file__).with_name("data") / "released"
TREE = "--via sim:fattree:4"
DAEMON = "-S run/ibacm.sock"
# Nothing such as IBX_VIA. A sanitizer's report must not pass for the status of a finding.
NO_SETTINGS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}

# What users write themselves, and what the release writes for them.
TYPED_FILES = {
    "plan.csv": "Switch,Port,Node,Port,Rate\nleaf1,1,login01,1\nleaf1,9,spine1,1,4xHDR\n"
                "0x0002c90300000010,3,gpu07 mlx5_0,1,4xHDR\nleaf1,2,gpu01,1\nleaf1,3,login02,1\n",
    "names.map": '# GUID and name\n0x0002c90300000010 "rack2-leaf"\n',
    "thresholds": "# The bad cable stays below this\nSymbolErrorCounter=65535\n",
    "known-faults": 'slow_link "leaf3" port 11\nwarning: "leaf2" port 3 <-> "gpu07 mlx5_0" port 1: at 1xHDR\ngpu14\n',
    "jobs.txt": "JOBID USER NODELIST\n17 alpha gpu[01-08]\n",
    "ibacm_addr.cfg": "# name device port pkey\nhead sim0 1 default\n",
    "ibacm_hosts.data": "far fe80::2:c903:0:71\n10.1.0.32 fe80::2:c903:0:81\n",
    "ibacm_route.data": "Channel Adapter 0x0002c90300000061, base LID 1, LMC 0, port 1\n0x0009 : 3 : 4 : 16\n"
                        "Channel Adapter 0x0002c903000000c1, base LID 9, LMC 0, port 1\n",
}
PRELOADS = ("addr_preload acm_hosts\naddr_data_file ibacm_hosts.data\n"
            "route_preload opensm_full_v1\nroute_data_file ibacm_route.data\n")
WRITERS = ["discover --via sim --cache demo.cache demo.topo", "discover --via sim -g -f grouped.topo", "acme -O -D .",
           f"snapshot {TREE} --cables tree.ibx"]
STATE_WRITERS = [f"IBX_STATE=state accept {TREE}", "IBX_STATE=recorded exporter --via sim --textfile demo.prom"]
ALL_TIME = "--since 2020-01-01 --until 2100-01-01"

# The record holds each one's exit status, and the members of its JSON or the labels of its metrics.
COMMANDS = [
    "--help", "--version", "--list", "no-such-applet", "install", "install links", "install demo.topo",
    "discover --via sim", "discover --via sim --strict", f"discover {TREE} --strict", "discover --via no_such0",
    "discover --via sim --json", "discover --via sim --format dot", "discover --via sim --format slurm",
    "discover --via sim --format none", "discover --load-cache missing", "discover --load-cache demo.cache --json",
    "discover --via sim --diff demo.cache", f"discover {TREE} --diff demo.cache",
    "check --via sim", "check --via sim --json", f"check {TREE}", f"check {TREE} --json", "check --via no_such0",
    "check --via no_such0 --json", f"check {TREE} --expect 4xHDR --json", f"check {TREE} --expect fast",
    "check --via sim --interval 0.01 --json", "check --via sim --baseline plan.csv --json",
    f"check {TREE} --baseline missing", f"check {TREE} --baseline demo.topo --json",
    f"check {TREE} --thresholds missing", f"check --via sim {TREE} --baseline plan.csv --json",
    "check --via sim --via no_such0 --json",
    "perfquery --via sim", "perfquery --via sim 999 1", "perfquery --via sim nobody 1",
    "perfquery --via sim --fabric --json", f"perfquery {TREE} --fabric",
    "perfquery --via sim --fabric --node-name-map names.map --json",
    "perfquery --via sim --fabric --interval 0.01 --count 1 --json",
    "perfquery --via sim --interval 0.01 --count 1 --json leaf1 10",
    *(f"perfquery --via sim --json {option} leaf1 10"
      for option in "-l -x -a -r -R -X -S -D -E -T -c --classportinfo".split()),
    "ports --via sim", "ports --via sim --json", "ports --via sim --wait 0 --expect 4xHDR",
    "ports --via sim --wait 0 --expect 4xNDR --json", "ports --via no_such0 --wait 0",
    "portstate --via sim --json leaf2 3", "portstate --via sim --json leaf2 3 disable",
    "portstate --via sim leaf1 1 disable", "portstate --via sim leaf2 99", "portstate --via sim leaf2 3 explode",
    *(f"saquery --via sim --json {query}"
      for query in ("CPI", "NR", "PIR leaf1/3", "SL2VL leaf1/1/2", "--smkey 1 PKTR leaf1/1", "VLAR leaf1/1", "IIR",
                    "LR", "--src-to-dst gpu01:gpu07", "MCMR", "LFTR leaf1", "MFTR", "GIR leaf1", "SWIR", "SMIR", "SR",
                    "-s")),
    "saquery --via sim --json PKTR leaf1/1",
    "saquery --via sim -L nobody", "saquery --via sim NoSuchRecord", "saquery --via no_such0",
    *(f"smpquery --via sim --json {attribute} leaf2" for attribute in "NI ND SI GI".split()),
    *(f"smpquery --via sim --json {attribute} leaf2 3" for attribute in "PI PIE PKeys SL2VL VLArb MEPI".split()),
    "smpquery --via sim NI 999", "smpquery --via sim SI gpu01", "smpquery --via sim NoSuchAttribute 1",
    "top --via sim -n 1 -i 0.1", "top --via sim --sort nothing", "top --via no_such0 -n 1",
    "exporter --via sim --once", "exporter --via sim --once --error-details --node-name-map names.map",
    f"exporter {TREE} --once", "exporter --via no_such0 --once", "exporter --via sim --textfile missing/ibx.prom",
    "acmd -P --via sim --run-dir . -O missing", "acme -S missing/ibacm.sock -e", "acme -S missing/ibacm.sock -e --json",
    f"acme {DAEMON} -f l -d 3 -v -e -P --json", f"acme {DAEMON} -d nobody --json", f"acme {DAEMON} -d nobody",
    f"acme {DAEMON} -P all --json",
    f"snapshot {TREE} new.ibx", "snapshot --via sim sick.ibx", "snapshot --via no_such0 none.ibx",
    "check --from tree.ibx --cables --routes --json", "check --from missing",
    "check --via sim --nagios", "check --via sim --only gpu07 --json", "check --via sim --only gpu02",
    "check --via sim --ignore known-faults --json", "check --via sim --baseline plan.csv --only-planned --json",
    f"routes {TREE} --json", "routes --via sim --json", "routes --from demo.topo",
    "trace --via sim --json gpu01 gpu07", "trace --via sim --interval 0.01 --cables --json gpu[01-04]",
    "trace --from tree.ibx node00000 node00015", f"trace {TREE} node00000 nobody",
    "cables --via sim --json", f"cables {TREE}", "nodes --via sim --json",
    "exporter --via sim --once --cables --sensors",
    "exporter --from tree.ibx --once", "ibaddr --via sim", "sminfo --via sim", "ibstat --via sim", "ibstatus --via sim",
    f"iblinkinfo {TREE}", "ibqueryerrors --via sim", f"ibqueryerrors {TREE}", f"ibnodes {TREE}", f"dump_fts {TREE}",
    "ibroute --via sim 2", "ibtracert --via sim 1 9", "ibportstate --via sim 2 3",
]
COMMANDS_SINCE_0_3 = [
    "check --via sim --hosts", "check --via sim --csv --baseline plan.csv", "check --via sim:xdr --routes --json",
    f"IBX_STATE=state check {TREE} --json", "IBX_STATE=refused accept --via sim --json",
    "IBX_STATE=state accept --show --json", f"IBX_STATE=recorded history {ALL_TIME} --json",
    "impact --via sim spine1 --json", "impact --via sim leaf1 --jobs jobs.txt --json", "impact --via sim --json",
    "portstate --via sim --dry-run --json leaf2 3 disable", "partitions --via sim --json",
    "partitions --via sim --json gpu01 gpu07", "audit --via sim --json", "report --via sim --cables page.html",
    "IBX_STATE=host host --sysfs missing", "discover --via sim --format csv",
]

# These read the stored files. The record holds the named members of what each prints, with their values.
READERS = {
    "discover --load-cache demo.cache --json": ["origin", "nodes", "links"],
    "discover --via sim:demo.topo --node-name-map names.map --json": ["origin", "nodes", "links"],
    "discover --via sim:grouped.topo --json": ["links"],
    f"acme {DAEMON} -s head -d far,10.1.0.32 -e --json": ["paths", "endpoints"],
    f"acme {DAEMON} -f l -d 9 -c --json": ["paths"],
    "discover --from tree.ibx --json": ["origin", "nodes", "links"],
    "routes --from tree.ibx --json": ["pairs", "lengths", "balance"],
    "nodes --from tree.ibx --json": ["nodes"],
}
READERS_SINCE_0_3 = {
    "IBX_STATE=state accept --show --json": ["accepted", "managers", "links"],
    f"IBX_STATE=recorded history {ALL_TIME} --json": ["events"],
}


def run(binary: Path, words: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """The first word may set IBX_STATE, as in a shell."""
    settings = NO_SETTINGS
    if words and words[0].startswith("IBX_STATE="):
        settings, words = settings | {"IBX_STATE": words[0].partition("=")[2]}, words[1:]
    return subprocess.run([binary, *words], cwd=folder, env=settings, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=60)


def meaning_of(binary: Path, applet: str, spelling: str) -> tuple[str, str | None]:
    """What an option takes, and its full name if the parser tells it. With --help in front, nothing is run."""
    for word, complaint, takes in ((spelling, r"(\S+) needs a value", "value"),
                                   (spelling + "=", r"(\S+) takes no value|no option -=", "nothing")):
        result = run(binary, [applet, "--help", word])
        if found := re.search(complaint, result.stderr):
            return takes, found[1]
        if result.returncode != 0:
            return "refused", None
    return "optional value", None


def listed_options(binary: Path, applet: str) -> list[list[str]]:
    """The names of each option in the help."""
    rows = re.findall(r"^ {2,6}(-[^\s,]+(?:, -[^\s,]+)*)", run(binary, [applet, "--help"]).stdout, re.M)
    return [row.split(", ") for row in rows]


def means(binary: Path, applet: str, spelling: str, takes: str, names: list[str]) -> bool:
    taken, name = meaning_of(binary, applet, spelling)
    return taken == takes and name in (None, *names)


def options_of(binary: Path, applet: str) -> Iterator[tuple[str, str]]:
    """Each option as ("-p --ports", "nothing")."""
    for names in listed_options(binary, applet):
        yield " ".join(names), meaning_of(binary, applet, names[0])[0]


def members_of(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Such as (".fabrics[].via", "str"). A schema's number counts as its type."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from members_of(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from members_of(item, f"{path}[]")
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
    yield path or ".", str(value) if path == ".schema" else kinds.get(type(value), "null")


def shape_of(output: str) -> dict[str, str]:
    """The types of each member of JSON, or the type and the labels of each metric."""
    found: dict[str, set[str]] = {}
    if output.startswith("{"):
        for path, kind in members_of(json.loads(output)):
            found.setdefault(path, set()).add(kind)
    elif output.startswith("# HELP"):
        types = dict(re.findall(r"^# TYPE (\S+) (\S+)", output, re.M))
        for name, labels in re.findall(r"^(\w+)(\{.*\})? ", output, re.M):
            names = sorted(re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels))
            found.setdefault(name, set()).add(f"{types.get(name, 'untyped')}{{{','.join(names)}}}")
    return {name: " ".join(sorted(kinds)) for name, kinds in sorted(found.items())}


def outcome_of(binary: Path, command: str, folder: Path) -> dict[str, Any]:
    result = run(binary, shlex.split(command), folder)
    return {"status": result.returncode, "shape": shape_of(result.stdout)}


def first_subject(binary: Path, command: str, folder: Path) -> Any:
    """The first fabric or service in a command's JSON."""
    result = run(binary, shlex.split(command), folder)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    document = json.loads(result.stdout)
    return (document.get("fabrics") or document["services"])[0]


@contextlib.contextmanager
def workplace(binary: Path, files: Path) -> Iterator[Path]:
    """A copy of the stored files, with acmd running on them. Its log is acmd.log."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(files, scratch, dirs_exist_ok=True))
        (folder / "run").mkdir()
        words = "acmd -P --via sim --run-dir run -O ibacm_opts.cfg -A ibacm_addr.cfg".split()
        with (folder / "acmd.log").open("w") as log, \
                subprocess.Popen([binary, *words], cwd=folder, env=NO_SETTINGS, stderr=log) as daemon:
            try:
                deadline = time.monotonic() + 30
                while "head" not in run(binary, f"acme {DAEMON} -e".split(), folder).stdout:
                    assert daemon.poll() is None and time.monotonic() < deadline, (folder / "acmd.log").read_text()
                    time.sleep(0.05)
                yield folder
            finally:
                daemon.terminate()


def write_files(binary: Path, files: Path) -> None:
    files.mkdir(parents=True)
    for name, text in TYPED_FILES.items():
        (files / name).write_text(text)
    for command in WRITERS:
        run(binary, command.split(), files).check_returncode()
    with (files / "ibacm_opts.cfg").open("a") as options:
        options.write(PRELOADS)


def backdate(state: Path, years: int = 3) -> None:
    """So that what is read from a state folder does not depend on how lately it was written, or on a slow clock."""
    def earlier(text: str) -> str:
        return re.sub(r"\b\d{13}\b", lambda found: str(int(found[0]) - years * 365 * 86_400_000), text)

    for file in [file for file in state.rglob("*") if file.is_file() and file.suffix != ".ibx"]:
        lines = [earlier(line.partition("\t")[2]) for line in file.read_text().splitlines()]
        file.write_text("".join(f"{zlib.crc32(line.encode()):08x}\t{line}\n" for line in lines))
        file.rename(file.with_name(earlier(file.name)))


def record(binary: Path) -> None:
    target = RECORDS / run(binary, ["--version"]).stdout.split()[1]
    write_files(binary, target / "files")
    commands, readers = COMMANDS, READERS
    if target.name != "0.2.0":
        commands, readers = commands + COMMANDS_SINCE_0_3, readers | READERS_SINCE_0_3
        for command in STATE_WRITERS:
            run(binary, command.split(), target / "files")
        (target / "files/demo.prom").unlink()
        for state in "state", "recorded":
            backdate(target / "files" / state)

    def save(name: str, content: object, indent: int | None = 1) -> None:
        (target / f"{name}.json").write_text(json.dumps(content, indent=indent) + "\n")

    applets = run(binary, ["--list"]).stdout.split()
    save("options", {applet: dict(options_of(binary, applet)) for applet in applets})
    with workplace(binary, target / "files") as folder:
        save("contents", {command: {name: first_subject(binary, command, folder)[name] for name in members}
                          for command, members in readers.items()}, indent=None)
        save("commands", {command: outcome_of(binary, command, folder) for command in commands})
        save("links", sorted(link.name for link in (folder / "links").iterdir()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda text: Path(text).resolve(), help="the release's ibx")
    record(parser.parse_args().binary)
