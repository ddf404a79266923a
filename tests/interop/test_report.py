"""ibx report: the command, and its page in headless Chromium."""

import base64
import contextlib
import json
import subprocess
import time
import zlib

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from iblab import IBX
from iblab.browser import LAPTOP, PHONE, PROGRAMS, Browser
from iblab.exporter import Exporter
from iblab.pod import Cable, Pod

# What is drawn in each cell, read from the pictures themselves: [row, column, colour's class, has a cross].
DRAWN = """
return [...document.querySelectorAll(`.grid ${arguments[0]} > g`)].flatMap((group) => {
  const labels = [...group.ownerSVGElement.querySelectorAll("text")];
  const along = (isRow, place) => labels.filter((text) => text.hasAttribute("y") && text.getAttribute("text-anchor")
      === "end" ? isRow : !isRow).sort((a, b) => place(a.getBoundingClientRect()) - place(b.getBoundingClientRect()));
  const rows = along(true, (box) => box.y), columns = along(false, (box) => box.x + box.width / 2);
  const signs = group.querySelector(".signs").getAttribute("d");
  return [...group.querySelector(".cells").getAttribute("d").matchAll(/M(\\d+) (\\d+)/g)].map(([start, x, y]) =>
    [rows[y].textContent, columns[x].textContent, group.getAttribute("class"), signs.includes(start + MISSING_SIGN)]);
});"""
# The middle of a cell in the window, by the labels of its row and column.
SPOT = """
const named = (parent, name) => [...parent.querySelectorAll("text")].find((text) => text.textContent === name);
const picture = [...document.querySelectorAll(".grid svg")].find((one) => [...arguments].every((n) => named(one, n)));
named(picture, arguments[0]).scrollIntoView({block: "center"});
const [row, column] = [...arguments].map((name) => named(picture, name).getBoundingClientRect());
return [column.x + column.width / 2, row.y + row.height / 2].map(Math.round);"""


def ibx(*arguments):
    return subprocess.run([IBX, *map(str, arguments)], capture_output=True, text=True, errors="replace", timeout=120)


def report(path, *options):
    result = ibx("report", path, *options)
    assert path.exists(), result.stderr
    return path


class Page:
    def __init__(self, browser):
        self.driver = browser.driver
        self.open = browser.open

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.get_attribute("textContent") for element in self.all(selector)]

    def cells(self, layer=".all"):
        return {(row, column): look + "-missing" * crossed
                for row, column, look, crossed in self.driver.execute_script(DRAWN, layer)}

    def faults(self):
        return {place: look for place, look in self.cells().items() if look != "fine"}

    def click_cell(self, row, column):
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self.driver.execute_script(SPOT, row, column)).click()
        actions.perform()

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def cable(self):
        """The first that the panel shows: {fact: [at one end, at the other]}."""
        assert self.all("#panel")[0].is_displayed()
        return self.driver.execute_script("""return Object.fromEntries([...document.querySelector("#panel .cable table")
            .children].map(({cells: [name, ...ends]}) => [name.textContent, ends.map((end) => end.textContent)]))""")


@pytest.fixture(scope="module")
def browser(require):
    require(*PROGRAMS)
    with contextlib.closing(Browser()) as started:
        yield started


@pytest.fixture
def page(browser):
    """Whatever a test does, the page logs nothing and asks for nothing but itself."""
    browser.requests()
    yield Page(browser)
    assert browser.console() == []
    asked = [url for url in browser.requests() if not url.startswith("data:")]
    assert asked and all(url.startswith("file:") and url.endswith(".html") for url in asked), asked


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return report(tmp_path_factory.mktemp("demo") / "demo.html", "--via", "sim", "--interval", 1, "--cables")


@pytest.fixture
def pod():
    return Pod(2, 6, 4, 4)


@pytest.mark.parametrize("options, status", [
    (["--via", "sim"], 1), (["--via", "sim:fattree:4"], 0), (["--via", "sim:xdr", "--routes"], 0),
    (["--via", "sim", "--only", "gpu07", "--fail-on", "error"], 0), (["--via", "sim", "--nagios"], 2),
    (["--via", "sim", "--only-planned"], 2), (["--from", "/nonexistent"], 3)])
def test_its_status_is_checks(tmp_path, options, status):
    assert ibx("report", tmp_path / "a.html", *options).returncode == ibx("check", *options).returncode == status


def test_it_replaces_only_a_page_of_its_own(tmp_path):
    path = report(tmp_path / "a.html", "--via", "sim")
    assert ibx("report", path, "--via", "sim:fattree:4").returncode == 0 and "fattree" in path.read_text()
    path.write_text("<!DOCTYPE html>\n<p>mine")
    assert ibx("report", path, "--via", "sim:fattree:4").returncode == 3 and path.read_text().endswith("mine")
    assert ibx("report", tmp_path / "no/folder.html", "--via", "sim:fattree:4").returncode == 3


def test_standard_output_gets_only_the_page():
    result = ibx("report", "-", "--via", "sim")
    assert result.returncode == 1 and result.stdout.startswith("<!DOCTYPE") and result.stdout.endswith("</html>\n")
    assert ibx("report", "-", "--via", "sim", "--json").returncode == 2


def test_a_picture_that_is_too_large_points_here():
    assert "ibx report" in ibx("discover", "--via", "sim:fattree:8", "--format", "dot").stderr
    assert "ibx report" not in ibx("discover", "--via", "sim", "--format", "dot").stderr


def test_with_scripts_off_it_has_all_that_check_says(page, tmp_path):
    ibx("snapshot", "--via", "sim", tmp_path / "sim.ibx")
    page.open(report(tmp_path / "a.html", "--from", tmp_path / "sim.ibx"), scripts=False)
    found = json.loads(ibx("check", "--from", tmp_path / "sim.ibx", "--json").stdout)["fabrics"][0]["findings"]
    assert page.all("header.error") and not page.all("svg") and page.all("noscript p")[0].is_displayed()
    assert [card.get_attribute("data-kind") for card in page.all(".finding")] == [one["kind"] for one in found]
    for text, finding in zip(page.texts(".finding"), found):
        assert all(part in text for part in [finding["advice"], *finding["hosts"], *finding["details"]])


def test_only_what_was_all_read_is_called_healthy(page, pod, tmp_path):
    saved = pod.save(tmp_path / "pod.topo")
    page.open(report(tmp_path / "live.html", "--via", f"sim:{saved}"))
    assert page.all("header.fine") and not page.all("#gaps") and page.faults() == {}
    assert len(page.cells()) == len(pod.cables)
    page.open(report(tmp_path / "file.html", "--from", saved))
    gaps = json.loads(ibx("check", "--from", saved, "--json").stdout)["fabrics"][0]["unchecked"]
    assert page.all("header.unchecked") and len(page.all("#gaps li")) == len(gaps) > 0


def test_a_click_on_a_finding_shows_its_cells(page, demo):
    page.open(demo)
    for kind, cells in {"slow_link": {("leaf3", "spine2"): "warning"}, "silent_node": {("gpu14", "mlx5_0"): "error"},
                        "narrow_link": {("gpu07", "mlx5_0"): "warning"}}.items():
        page.all(f"[data-kind={kind}] .problem")[0].click()
        assert page.cells(".marks") == cells


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_a_click_on_a_cell_shows_the_cable(page, demo, size):
    page.open(demo, size)
    assert page.driver.execute_script("return document.documentElement.scrollWidth") == size[0]
    page.click_cell("leaf2", "spine1")
    cable = page.cable()
    assert (cable["Node"], cable["Port"], cable["Serial"]) == (["leaf2", "spine1"], ["9", "3"], ["SIM00001009"] * 2)
    assert "-8.6" in cable["receive power, dBm"][0] and "4xHDR" in page.texts("#panel .cable")[0]
    page.click_cell("leaf1", "spine1")
    assert "SymbolErrorCounter" in page.cable()["Errors"][0] and len(page.all("#panel .cable")) == 2


@pytest.mark.parametrize("typed, cells", [
    ("GPU07", {("gpu07", "mlx5_0")}), ("sim00001009", {("leaf2", "spine1")}),
    ("spine2", {(f"leaf{n}", "spine2") for n in range(1, 5)}),
    ("0002:c903:0000:0040", {(f"leaf{n}", "spine1") for n in range(1, 5)}), ("nobody", set())])
def test_search(page, demo, typed, cells):
    page.open(demo)
    page.type("/", typed, Keys.ENTER)
    assert set(page.cells(".marks")) == cells


def test_the_keyboard_reaches_a_finding_its_cell_and_the_next(page, demo):
    page.open(demo)
    page.type(Keys.TAB * (len(page.all("nav a")) + 1), Keys.ENTER, Keys.ENTER)
    assert page.cable()["Node"] == ["leaf3", "gpu14 mlx5_0"]
    page.type(Keys.ESCAPE)
    assert not page.all("#panel")[0].is_displayed() and page.cells(".marks") == {}
    page.type(Keys.ARROW_UP, Keys.ENTER)
    assert page.cable()["Node"] == ["leaf3", "gpu13 mlx5_0"]


def test_an_interval_adds_load_and_stalls_with_a_legend(page, demo, tmp_path):
    page.open(demo)
    for mode in "load", "stalled":
        page.all(f"[value={mode}]")[0].click()
        looks = set(page.cells().values())
        assert len(looks) > 1 and "fine" not in looks
        assert looks <= {key.get_attribute("class") for key in page.all(".legend g")}
    page.open(report(tmp_path / "once.html", "--via", "sim"))
    assert not page.all("[value=load]")[0].is_displayed()


def test_a_dead_spine_is_a_column_a_dead_leaf_a_row_and_a_swapped_rail_two_spots(page, pod, tmp_path):
    ibx("discover", "--from", pod.save(tmp_path / "good.topo"), "--format", "csv", tmp_path / "plan.csv")
    pod.remove("spine3")
    pod.remove("su2-leaf1")
    pod.swap("gpu002 mlx5_0", "gpu002 mlx5_3")
    leaves = [f"su{unit}-leaf{rail}" for unit in (1, 2) for rail in range(4)]
    gone = [(leaf, "spine3") for leaf in leaves if leaf != "su2-leaf1"]
    gone += [("su2-leaf1", f"spine{n}") for n in (1, 2, 4)] + [(f"gpu{n:03d}", "mlx5_1") for n in range(7, 13)]
    for baseline in "plan.csv", "good.topo":
        page.open(report(tmp_path / "a.html", "--via", f"sim:{pod.save(tmp_path / 'now.topo')}", "--baseline",
                         tmp_path / baseline))
        assert page.faults() == {**dict.fromkeys(gone, "error-missing"),
                                 ("gpu002", "mlx5_0"): "warning", ("gpu002", "mlx5_3"): "warning"}
        assert page.texts(".punch td b").count("move") == 2 and "spine3" in page.texts(".punch tbody th")[0]


def test_a_plan_that_names_hosts_and_not_adapters_marks_their_cells(page, pod, tmp_path):
    (tmp_path / "plan.csv").write_text("Switch,Port,Node,Port\n" + "".join(
        f"{cable.a[0]},{cable.a[1]},{cable.b[0].split()[0]},{cable.b[1]}\n" for cable in pod.cables))
    pod.remove("gpu003 mlx5_1")
    pod.remove("su2-leaf3")
    now = pod.save(tmp_path / "now.topo")
    page.open(report(tmp_path / "a.html", "--from", now, "--baseline", tmp_path / "plan.csv"))
    assert {cell for cell in page.faults() if "gpu" in cell[0]} == {
        ("gpu003", "mlx5_1"), *((f"gpu{n:03d}", "?") for n in range(7, 13))}


def test_with_no_baseline_a_missing_trunk_and_adapter_show(page, pod, tmp_path):
    pod.cables.remove(pod.cable("su1-leaf2", "spine4"))
    pod.remove("gpu008 mlx5_2")
    page.open(report(tmp_path / "a.html", "--from", pod.save(tmp_path / "now.topo")))
    assert page.faults() == dict.fromkeys([("su1-leaf2", "spine4"), ("gpu008", "mlx5_2")], "warning-missing")
    assert not page.all(".punch")


def test_with_no_baseline_a_spine_that_hangs_or_dies_is_a_column(page, make_lab, pod, tmp_path):
    lab = make_lab("-p", f"mlx5_0:1={pod.save(tmp_path / 'pod.topo')}")
    uplinks = [cable.a for cable in pod.cables if cable.b[0] == "spine2"]
    with lab.silenced(pod.ids["spine2"]):
        lab.ibx("report", tmp_path / "error.html")
    lab.console(*(f'PerformanceSet "{pod.ids[leaf]}"[{port}] PortCounters{kind}.PortXmitData=1000000000'
                  for leaf, port in uplinks for kind in ("", "Extended")), f'Unlink "{pod.ids["spine2"]}"')
    lab.ibx("report", tmp_path / "error-missing.html")
    for look in "error", "error-missing":
        page.open(tmp_path / f"{look}.html")
        column = {cell: found for cell, found in page.faults().items() if found == look and "leaf" in cell[0]}
        assert len({name for _, name in column}) == 1 and len(column) == len(uplinks), page.faults()


def test_a_history_gives_a_timeline_and_the_links_that_flap(page, fresh_lab, tmp_path):
    lab = fresh_lab
    lab.ibx("report", tmp_path / "before.html")
    with Exporter(lab, "--interval", 0.2) as exporter:
        for port in ['"leaf2-0"[3]'] * 3 + ['"leaf1-1"[4]']:
            exporter.scrape_after(exporter.scrape().value("exporter_sweeps_total") + 3)
            lab.console(f"Unlink {port}", f"ReLink {port}")
            lab.resweep()
        exporter.scrape_after(exporter.scrape().value("exporter_sweeps_total") + 3)
    lab.ibx("report", tmp_path / "after.html")
    page.open(tmp_path / "before.html")
    assert not page.all(".history")
    page.open(tmp_path / "after.html", scripts=False)
    events = lab.ibx("history", "--json").json()["fabrics"][0]["events"]
    assert {lane.get_attribute("data-kind") for lane in page.all(".lane[data-kind]")} == {
        "unwatched", *(event["kind"] for event in events)}
    assert page.texts(".flaps .bar") == ["3", "1"] and "leaf2-0" in page.texts(".flaps td")[0]


def record_line(*fields):
    text = "\t".join(map(str, fields))
    return f"{zlib.crc32(text.encode()):08x}\t{text}\n"


def test_an_event_is_drawn_at_its_time_and_damage_is_told(page, tmp_path, monkeypatch):
    day, now = 86_400_000, int(time.time() * 1000)
    folder = tmp_path / "history/0x0002c90300000040"  # spine1
    folder.mkdir(parents=True)

    def event(days_ago, days, host):
        began = now - days_ago * day
        return record_line("event", began, 0, began - 1000, began + days * day, 0, "missing_node", "gone", "", 0,
                           1, "host", host, 0, 0, 0, 0, "", "", 0)

    (folder / f"events-{now - 20 * day}").write_text(
        record_line("ibx-history", 1) + event(12, 1, "too old") + "garbage\n" + event(5, 2, "<img src=x>"))
    monkeypatch.setenv("IBX_STATE", str(tmp_path))
    assert "events-" in ibx("report", tmp_path / "a.html", "--via", "sim").stderr
    page.open(tmp_path / "a.html")
    (track,), (bar,) = ([one.rect for one in page.all(f".lane.error {part}")] for part in (".track", "span"))
    assert [7 * (bar["x"] - track["x"]) / track["width"], 7 * bar["width"] / track["width"]] == pytest.approx(
        [2, 2], abs=0.05)
    assert "<img src=x>" in page.texts(".lane.error")[0] and "events-" in page.texts(".history > p")[0]


def test_faults_that_are_ignored_or_out_of_scope_do_not_look_healthy(page, tmp_path):
    (tmp_path / "known").write_text("narrow_link *\n")
    page.open(report(tmp_path / "a.html", "--via", "sim", "--only", "gpu07", "--ignore", tmp_path / "known"))
    faults = page.faults()
    assert (faults["gpu07", "mlx5_0"], faults["gpu14", "mlx5_0"]) == ("ignored", "elsewhere")
    assert "gpu07" in page.texts("#limit")[0] and len(page.all(".finding.ignored")) == 1


def test_a_ring_gets_a_plain_grid_of_switches(page, tmp_path):
    pod = Pod(5, 2, 1, 0)
    pod.cables += [Cable((f"su{n + 1}-leaf0", 10), (f"su{(n + 1) % 5 + 1}-leaf0", 11)) for n in range(5)]
    page.open(report(tmp_path / "a.html", "--from", pod.save(tmp_path / "ring.topo")))
    trunks = {(cable.a[0], cable.b[0]) for cable in pod.cables[-5:]}
    assert {cell for cell in page.cells() if "leaf" in cell[1]} == trunks | {(b, a) for a, b in trunks}


def test_each_of_several_fabrics_has_its_map_and_planes_are_one_cable(page, tmp_path):
    page.open(report(tmp_path / "a.html", "--via", "sim:xdr", "--via", "sim:fattree:4"))
    assert len(page.all(".map")) == 2
    page.type("/", "gpu03 ", Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    assert len(page.all("#panel .cable")) == 1 and "4xXDR" in page.texts("#panel .cable")[0]


def test_hostile_names_stay_text(page, pod, require, tmp_path):
    require("tidy")
    names = ["</script><script>document.title='x'</script>", "<!--<script><img src=//a.invalid onerror=alert(1)>",
             "' onfocus='alert(1)\" autofocus &lt;", "{{script}}<!--each findings--> ${1} \\u003c", "__proto__"]
    leaves = ["su1-leaf0", "su1-leaf1", "su1-leaf2", "su1-leaf3", "su2-leaf0"]
    pod.descriptions = {**dict(zip(leaves, names)), "spine1": "bad \udcff\udcc3 \x1b[2J \u2028"}
    good = pod.save(tmp_path / "<i>good.topo")
    for leaf in leaves:
        pod.cable(leaf, "spine1").rate = "1xHDR"
    pod.cable("su1-leaf0", "spine2").b = ("spine2", 30)
    path = report(tmp_path / "a.html", "--from", pod.save(tmp_path / "<u>\"now.topo"), "--baseline", good)
    assert path.read_bytes().decode("utf-8")
    tidied = subprocess.run(["tidy", "-quiet", "-errors", "--drop-empty-elements", "no", path], capture_output=True)
    assert tidied.stderr == b""
    page.open(path)
    for name in names:
        assert name in "".join(page.texts(".finding"))
        page.all(".search input")[0].clear()
        page.all(".search input")[0].send_keys(name, Keys.ENTER)
        assert page.texts("#panel h2") == [name]
    assert len(page.all("script")) == 2 and not page.all("img, i, u, [onfocus], [autofocus]")
    assert page.driver.title.endswith('<u>"now.topo')


def test_it_prints_with_findings_and_map(page, demo, require):
    require("pdftotext")
    page.open(demo)
    pdf = base64.b64decode(page.driver.print_page())
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert all(card.get_attribute("data-kind") in text for card in page.all(".finding")) and "storage04" in text
