"""The manual's samples are real, and its links lead somewhere.

A sample is a fenced block that begins with `$ `. It is run if it has `--via sim`, and those under one heading share a
shell and a folder. A page that exports IBX_VIA is followed from top to bottom in one shell. In what samples show:

- `...` stands for any lines or, within a line, for any text;
- stdout and stderr are mixed, as on a terminal, without the note that the fabric is simulated;
- times, the figures that move with time, and the width of blanks may differ;
- `$ cat FILE` shows a file of the reader's, which the test writes.
"""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

from iblab.waiting import wait_until

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^```\w*\n(.*?)^```\n", re.M | re.S)
LIVE_VIEW = "ibx top --via sim"
SIMULATED = re.compile(r"^.* is a simulated fabric; no hardware is used.*\n", re.M)
MOVING = re.compile(r"""
      (\d{4}-\d\d-\d\d\ )?\d\d:\d\d:\d\d
    | \b[\d.]+(?=\ [kMGTP](B|bit)?\b | % | \ effective\ errors | \ symbol\ errors)
    | (?<=SymbolErrorCounter[ =])\d+ | (?<=PortRcvErrors[ =])\d+ | (?<=\(\+)\d+ | (?<=Most\ errors\ )\d+
    | \[[|\ ]+\]
""", re.X)


class Step(NamedTuple):
    command: str
    shown: str


def read_samples():
    """{"top.md: ibx top": [Step, ...], "jobs.md": [Step, ...]}"""
    samples = {}
    for page in PAGES:
        text = page.read_text()
        setup = re.search(r"^export IBX_VIA=sim.*", text, re.M)
        if setup:
            samples[page.name] = [Step(setup[0], "")]
        for block in FENCE.finditer(text):
            if not block[1].startswith("$ ") or not (setup or "--via sim" in block[1]):
                continue
            heading = re.findall(r"^#+ (.*)", FENCE.sub("", text[:block.start()]), re.M)[-1]
            steps = [Step(*part.split("\n", 1)) for part in re.split(r"^\$ ", block[1], flags=re.M)[1:]]
            samples.setdefault(page.name if setup else f"{page.name}: {heading}", []).extend(steps)
    return samples


SAMPLES = read_samples()
IN_A_SHELL = [name for name, steps in SAMPLES.items() if steps[0].command != LIVE_VIEW]


def steady(text):
    lines = (re.sub(r"(?<=\S) +", " ", line.rstrip()) for line in SIMULATED.sub("", text).splitlines())
    return [MOVING.sub("#", re.sub(r"^ +(?=\d)", "", line)) for line in lines]


def fits(shown, printed):
    pattern = "".join(r"(.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
                      for line in steady(shown))
    return re.fullmatch(pattern, "".join(line + "\n" for line in steady(printed))) is not None


def environment(ibx):
    return os.environ | {"PATH": f"{ibx.parent}:{os.environ['PATH']}", "IBX_VIA": "sim", "LC_ALL": "C"}


def run_sample(steps, ibx):
    """What each step printed."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "build").symlink_to(ibx.parent)
        for step in steps:
            if given := re.fullmatch(r"cat ([\w.]+)", step.command):
                Path(folder, given[1]).write_text(step.shown)
        script = "".join(f"{step.command}\nlast=$?; printf '\\0'; (exit $last)\n" for step in steps)
        shell = subprocess.run(["bash", "-c", script], cwd=folder, env=environment(ibx), text=True, timeout=120,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return shell.stdout.split("\0")[:-1]


@pytest.fixture(scope="module")
def runs(ibx):
    """All samples at once, since each spends its time waiting for the fabric's silent host."""
    with ThreadPoolExecutor(len(IN_A_SHELL)) as pool:
        yield {name: pool.submit(run_sample, SAMPLES[name], ibx) for name in IN_A_SHELL}


@pytest.mark.parametrize("name", IN_A_SHELL)
def test_a_sample_shows_what_its_command_prints(runs, name):
    for step, printed in zip(SAMPLES[name], runs[name].result(), strict=True):
        assert fits(step.shown, printed), f"$ {step.command}\n{printed}\nbut the manual has:\n{step.shown}"


def test_the_sample_of_top_is_its_screen(require, ibx):
    require("tmux")
    [step] = SAMPLES["top.md: ibx top"]
    screens = []
    with tempfile.TemporaryDirectory() as folder:
        def tmux(*words):
            return subprocess.run(["tmux", "-S", f"{folder}/tmux", "-f", "/dev/null", *words], env=environment(ibx),
                                  check=True, capture_output=True, text=True).stdout

        def shows_sample():
            screens.append(tmux("capture-pane", "-p"))
            return fits(step.shown, screens[-1])

        tmux("new-session", "-d", "-x", "80", "-y", "24", step.command)
        try:
            wait_until(shows_sample, "the sample", timeout=30)
        except TimeoutError:
            pytest.fail(f"the screen is:\n{screens[-1]}\nbut the manual has:\n{step.shown}")
        finally:
            tmux("kill-server")


def test_only_cuts_and_moving_figures_may_differ():
    printed = "one at 12:00:01\nport 3   at 1xHDR  991 M\n\nthree\n"
    assert fits("one at 20:49:34\nport 3 at 1xHDR 992 M\n...\n", printed)
    assert fits("...\nport 3 at ...\n...\nthree\n", printed)
    for stale in ("...\nport 4 at ...\n...\n", "...\nport 3 at 1xHDR 991 k\n...\n", "one ...\nthree\n", "one ...\n"):
        assert not fits(stale, printed)


def test_every_job_has_a_sample():
    jobs = re.split(r"^## ", (ROOT / "docs/jobs.md").read_text(), flags=re.M)[1:]
    assert "jobs.md" in SAMPLES and jobs and all("```console\n$ " in job for job in jobs)


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """(file, anchor) for each link within the project."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [((page.parent / path).resolve() if path else page.resolve(), anchor)
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    assert [f"{page.name}: {target.name}#{anchor}" for page in PAGES for target, anchor in links(page)
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_readme_reaches_every_page():
    reached = {target for target, _ in links(PAGES[0])}
    assert [page.name for page in PAGES[1:] if page.resolve() not in reached] == []
