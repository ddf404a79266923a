// Draws the maps from the data that lib/page/map_json.h describes. Text goes into the page only as text nodes.
"use strict";

// In the order of `State`. A sign is a path from the top left corner of a cell, whose side is 1.
const STATES = [
  { name: "fine", label: "no finding", sign: "" },
  { name: "unchecked", label: "not checked", sign: "m.25 .7l.45-.45" },
  { name: "elsewhere", label: "finding outside this report", sign: "m.45 .46h.02" },
  { name: "ignored", label: "known fault", sign: "m.25 .46h.42" },
  { name: "notice", label: "notice", sign: "m.29 .46a.17 .17 0 1 0 0-.01" },
  { name: "warning", label: "warning", sign: "m.46 .24l.24 .42h-.48z" },
  { name: "error", label: "error", sign: "m.46 .2v.3m0 .2v.02" },
];
const [FINE, UNCHECKED] = STATES;
const MISSING_SIGN = "m.26 .26l.4 .4m0-.4l-.4 .4";
// The percentages at which the colours of each mode begin.
const STEPS = { load: [0, 1, 10, 25, 50, 75], stalled: [0, 1, 5, 10, 25, 50] };
const MEANINGS = { load: "Share of the rate in use:", stalled: "Share of the time spent waiting to send:" };
const SMALLEST_CELL = 7;
const LARGEST_CELL = 32;
const CARD_PADDING = 30;
const LONGEST_LABEL = 32;
const MOST_RESULTS = 30;
const MOST_SORTED = 2000;

const panel = document.getElementById("panel");
const collator = new Intl.Collator("en", { numeric: true });
const ruler = document.createElement("canvas").getContext("2d");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) node.append(child);
  return node;
}

function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function link(children, action) {
  const button = html("button", { type: "button", class: "link" }, children);
  button.addEventListener("click", action);
  return button;
}

function countOf(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function say(text) {
  document.getElementById("spoken").textContent = text;
}

// ---- The fabric

function readFabric(data) {
  const text = (fact) => (Array.isArray(fact) ? fact.map(text).join(", ") : data.texts[fact]);
  const factsOf = (names, facts) => new Map(facts.map((fact, i) => [names[i], text(fact)]));
  const nodes = data.nodes.map((entry) => {
    if (!entry) return null;
    const [label, name, guids, state, isSwitch, isThere, facts] = entry;
    return { label, name, guids, state, isSwitch, isThere, facts, cables: [], findings: [] };
  });
  const cables = data.cables.map(([a, portA, b, portB, rate, state, isMissing, factsA, factsB], id) => {
    const [load, stalled] = data.use[id] || [null, null];
    const ends = [{ node: nodes[a], port: portA, facts: factsA }, { node: nodes[b], port: portB, facts: factsB }];
    const cable = { ends, rate: text(rate), state, isMissing, load, stalled, findings: [], cells: [] };
    for (const node of new Set([nodes[a], nodes[b]])) node.cables.push(cable);
    return cable;
  });
  const serialAt = data.endFacts.indexOf("Serial");
  return {
    nodes,
    cables,
    nodeFacts: (node) => factsOf(data.nodeFacts, node.facts),
    endFacts: (end) => factsOf(data.endFacts, end.facts),
    endFactNames: data.endFacts,
    serialOf: (end) => text(end.facts[serialAt] || 0),
  };
}

function endText(end) {
  return end.port ? `${end.node.label} port ${end.port}` : end.node.label;
}

function cableText(cable) {
  return cable.ends.map(endText).join(" ↔ ");
}

function worstOf(cables) {
  return cables.reduce((worst, cable) => Math.max(worst, cable.state), 0);
}

// ---- Grids

// The class and the sign of a cell.
function lookOf(cables, mode) {
  const isMissing = cables.some((cable) => cable.isMissing);
  if (mode === "state") {
    const state = STATES[worstOf(cables)];
    return { name: state.name, sign: isMissing ? MISSING_SIGN : state.sign };
  }
  const shares = cables.map((cable) => cable[mode]).filter((share) => share !== null);
  if (shares.length === 0) return { name: UNCHECKED.name, sign: isMissing ? MISSING_SIGN : UNCHECKED.sign };
  return { name: `share${STEPS[mode].filter((step) => step <= Math.max(...shares)).length - 1}`, sign: "" };
}

function square({ row, column }) {
  return `M${column} ${row}h.92v.92h-.92z`;
}

// One path for each colour, since an element for each cell is too slow for a large fabric.
function pathsOf(cells, lookAt) {
  const paths = new Map();
  for (const cell of cells) {
    const { name, sign } = lookAt(cell);
    if (!paths.has(name)) paths.set(name, { squares: "", signs: "" });
    paths.get(name).squares += square(cell);
    if (sign) paths.get(name).signs += `M${cell.column} ${cell.row}${sign}`;
  }
  return [...paths].map(([name, { squares, signs }]) =>
    svg("g", { class: name }, [
      svg("path", { class: "cells", d: squares }),
      svg("path", { class: "signs", d: signs }),
    ]));
}

function shortened(label) {
  const half = LONGEST_LABEL / 2;
  return label.length > LONGEST_LABEL ? `${label.slice(0, half - 1)}…${label.slice(-half)}` : label;
}

// Sets each line's text. Long names lose the beginning that all share, which it gives.
function abbreviate(lines) {
  let shared = lines.length > 1 && lines.some((line) => line.label.length > 14) ? lines[0].label.slice(0, -2) : "";
  for (const { label } of lines) while (!label.slice(0, -2).startsWith(shared)) shared = shared.slice(0, -1);
  shared = shared.replace(/[^-_/. ]*$/, "");
  if (shared.length < 6) shared = "";
  for (const line of lines) line.text = (shared && "…") + shortened(line.label.slice(shared.length));
  return shared;
}

// In units of the font's size, and enough for bold type.
function widestOf(lines) {
  const longest = lines.map((line) => line.text).sort((a, b) => b.length - a.length).slice(0, 8);
  return Math.max(...longest.map((text) => ruler.measureText(text).width / 10));
}

class Grid {
  constructor(map, data) {
    const lineOf = (line) => {
      const node = typeof line === "number" ? map.fabric.nodes[line] : null;
      return { node, label: node ? node.label : line, cables: [], cells: [], state: node ? node.state : 0 };
    };
    this.map = map;
    this.rows = data.rows.map(lineOf);
    this.columns = data.columns.map(lineOf);
    this.cells = new Map();
    for (let i = 0; i < data.cells.length; i += 3) this.add(data.cells[i], data.cells[i + 1], data.cells[i + 2]);
    this.blameLines();
    const beginnings = [["Rows", abbreviate(this.rows)], ["Columns", abbreviate(this.columns)]];
    this.rowLabelWidth = widestOf(this.rows);
    this.columnLabelWidth = widestOf(this.columns);
    this.cursor = { row: 0, column: 0 };
    this.chosen = [];
    this.picture = svg("svg", {
      tabindex: 0,
      role: "application",
      "aria-label": `${this.rows[0].label} to ${this.rows[this.rows.length - 1].label}. Use the arrow keys and Enter.`,
    });
    this.element = html("div", { class: "grid" }, [
      ...(data.title ? [html("h4", {}, [data.title])] : []),
      ...beginnings.filter(([, text]) => text).map(([lines, text]) => html("p", {}, [`${lines}: ${text}…`])),
      this.picture,
    ]);
    this.picture.addEventListener("click", (event) => this.open(this.placeOf(event)));
    this.picture.addEventListener("mousemove", (event) => {
      this.tip.textContent = this.describe(this.placeOf(event));
    });
    this.picture.addEventListener("keydown", (event) => this.press(event));
  }

  add(row, column, id) {
    const key = row * this.columns.length + column;
    if (!this.cells.has(key)) {
      this.cells.set(key, { grid: this, row, column, cables: [] });
      for (const line of [this.rows[row], this.columns[column]]) line.cells.push(this.cells.get(key));
    }
    const cable = this.map.fabric.cables[id];
    cable.cells.push(this.cells.get(key));
    for (const owner of [this.cells.get(key), this.rows[row], this.columns[column]]) owner.cables.push(cable);
  }

  // A fault colours the labels of its row and its column. But a dead spine is not the fault of every leaf.
  blameLines() {
    const isFaulty = (cell) => worstOf(cell.cables) > STATES.indexOf(UNCHECKED);
    for (const line of [...this.rows, ...this.columns]) {
      line.isMostlyFaulty = line.cells.length > 2 && line.cells.filter(isFaulty).length > 0.75 * line.cells.length;
    }
    for (const cell of [...this.cells.values()].filter(isFaulty)) {
      const lines = [this.rows[cell.row], this.columns[cell.column]];
      const culprits = lines.filter((line) => line.isMostlyFaulty);
      for (const line of culprits.length ? culprits : lines) line.state = Math.max(line.state, worstOf(cell.cables));
    }
  }

  // The size of a cell at which the grid is so wide.
  cellSizeFor(width) {
    return Math.floor((width - 12 - 10 * this.rowLabelWidth) / this.columns.length);
  }

  draw(size) {
    const font = Math.min(12, Math.max(9, size - 2));
    const isUpright = this.columnLabelWidth * font <= size - 1 || this.columns.length === 1;
    const left = Math.ceil(this.rowLabelWidth * font) + 8;
    const top = Math.ceil(isUpright ? font : this.columnLabelWidth * font) + 8;
    const overhang = isUpright ? Math.max(0, (this.columnLabelWidth * font - size) / 2) : 0;
    const width = Math.ceil(left + size * this.columns.length + overhang + 3);
    const height = top + size * this.rows.length + 3;
    const labels = svg("g", { "font-size": font });
    this.label(labels, this.rows, size / font,
      (i) => ({ x: left - 5, y: top + (i + 0.46) * size, "text-anchor": "end" }));
    this.label(labels, this.columns, size / font, (i) => {
      const x = left + (i + 0.46) * size;
      if (isUpright) return { x, y: top - 3 - font / 2, "text-anchor": "middle" };
      return { transform: `translate(${x} ${top - 5})rotate(-90)` };
    });
    this.tip = svg("title");
    this.all = svg("g", { class: "all" });
    this.marks = svg("g", { class: "marks" });
    this.frame = svg("path", { class: "cursor", d: square(this.cursor) });
    const empty = svg("rect", { class: "empty", width: this.columns.length - 0.08, height: this.rows.length - 0.08 });
    this.plot = svg("g", { class: "plot", transform: `translate(${left} ${top})scale(${size})` },
      [empty, this.all, this.marks, this.frame]);
    filled(this.picture, { width, height, viewBox: `0 0 ${width} ${height}` }, []);
    this.picture.replaceChildren(this.tip, labels, this.plot);
    this.paint();
  }

  // Where labels would overlap, those of the worst lines go first. `room` is a line's, in units of the font's size.
  label(parent, lines, room, placeOf) {
    const order = [...lines.keys()].sort((a, b) => lines[b].state - lines[a].state);
    const shown = new Set();
    for (const i of order) {
      if (room < 1 && (shown.has(i - 1) || shown.has(i + 1))) continue;
      shown.add(i);
      const look = STATES[lines[i].state];
      const marking = look === FINE ? {} : { class: `marked ${look.name}` };
      parent.append(svg("text", Object.assign(placeOf(i), marking), [lines[i].text]));
    }
  }

  paint() {
    this.all.replaceChildren(...pathsOf(this.cells.values(), (cell) => lookOf(cell.cables, this.map.mode)));
    this.choose(this.chosen);
  }

  choose(cells) {
    this.chosen = cells;
    if (cells.length === 0) return this.marks.replaceChildren();
    const guideTo = ({ row, column }) => `M0 ${row}h${column}v.92H0zM${column} 0v${row}h.92V0z`;
    this.marks.replaceChildren(
      svg("path", { class: "guide", d: cells.length <= 4 ? cells.map(guideTo).join("") : "" }),
      ...pathsOf(cells, (cell) => lookOf(cell.cables, this.map.mode)),
      svg("path", { class: "outline", d: cells.map(square).join("") }));
  }

  reveal({ row, column }, where) {
    this.cursor = { row, column };
    this.frame.setAttribute("d", square(this.cursor));
    const spot = this.plot.appendChild(svg("path", { d: square(this.cursor), fill: "none" }));
    const { top, bottom } = spot.getBoundingClientRect();
    // The search box covers the top of the window, and on a phone the panel covers its lower half.
    const floor = panel.offsetLeft === 0 && !panel.hidden ? panel.offsetTop : innerHeight - 20;
    const isClear = top > 100 && bottom < floor;
    spot.scrollIntoView({ block: isClear ? "nearest" : "center", inline: where });
    spot.remove();
  }

  // A negative row or column is a label.
  placeOf(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.plot.getScreenCTM().inverse());
    return { row: Math.floor(point.y), column: Math.floor(point.x) };
  }

  // A cell, a row, a column, or nothing.
  at({ row, column }) {
    if (row < 0) return this.columns[column];
    if (column < 0) return this.rows[row];
    return column < this.columns.length ? this.cells.get(row * this.columns.length + column) : undefined;
  }

  describe(place) {
    const found = this.at(place);
    if (!found) return "no cable";
    if (!found.grid) return found.label;
    const { cables } = found;
    const what = cables.length === 1 ? cableText(cables[0])
      : `${this.rows[place.row].label} ↔ ${this.columns[place.column].label}, ${countOf(cables.length, "cable")}`;
    return `${what}: ${STATES[worstOf(cables)].label}${cables.some((cable) => cable.isMissing) ? ", missing" : ""}`;
  }

  open(place) {
    const found = this.at(place);
    if (!found) return this.map.clear();
    if (found.grid) return this.map.showCables(found.cables, found);
    if (found.node) return this.map.showNode(found.node);
    this.map.showGroup(found.label, found.cables);
  }

  press(event) {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      return this.open(this.cursor);
    }
    const moves = {
      ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
      PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
    };
    if (!moves[event.key] || event.altKey) return;
    event.preventDefault();
    const within = (place, lines) => Math.max(0, Math.min(lines.length - 1, place));
    const [down, right] = moves[event.key];
    const { row, column } = this.cursor;
    this.reveal({ row: within(row + down, this.rows), column: within(column + right, this.columns) }, "nearest");
    say(this.describe(this.cursor));
  }
}

// ---- The panel

let panelOpener = null;

function openPanel(title, children) {
  if (!panel.contains(document.activeElement)) panelOpener = document.activeElement;
  document.getElementById("details").replaceChildren(html("h2", {}, [title]), ...children);
  panel.hidden = false;
  panel.scrollTop = 0;
  document.body.classList.add("inspecting");
  panel.focus({ preventScroll: true });
}

function closePanel() {
  if (panel.contains(document.activeElement) && panelOpener) panelOpener.focus({ preventScroll: true });
  panel.hidden = true;
  document.body.classList.remove("inspecting");
}

function badge(state) {
  return html("b", { class: `badge ${STATES[state].name}` }, [STATES[state].label]);
}

// Rows with no value are left out.
function table(rows, attributes = {}) {
  return html("table", attributes, rows.filter(([, ...values]) => values.some(Boolean)).map(([name, ...values]) =>
    html("tr", {}, [html("th", { scope: "row" }, [name]), ...values.map((value) => html("td", {}, [value || "–"]))])));
}

function findingLines(findings) {
  return findings.map(({ card, problem }) => {
    const show = () => {
      closePanel();
      if (card.closest("details")) card.closest("details").open = true;
      card.scrollIntoView({ block: "nearest" });
      card.querySelector("button").focus();
    };
    return html("p", {}, [link([problem], show)]);
  });
}

function statusOf(cable) {
  return cable.isMissing ? "down or not cabled" : cable.rate;
}

function cableSection(map, cable) {
  const { ends } = cable;
  const facts = ends.map(map.fabric.endFacts);
  return html("section", { class: "cable" }, [
    html("p", {}, [badge(cable.state), " ", html("b", {}, [statusOf(cable)])]),
    ...findingLines(cable.findings),
    table([
      ["Node", ...ends.map((end) => link([end.node.label], () => map.showNode(end.node)))],
      ["Port", ...ends.map((end) => end.port && String(end.port))],
      ["GUID", ...ends.map((end) => end.node.guids.split(" ")[0])],
      ...map.fabric.endFactNames.map((name) => [name, ...facts.map((own) => own.get(name))]),
    ]),
  ]);
}

// `node` is the end that they share, if any.
function cableList(map, cables, node) {
  const rows = cables.map((cable) => {
    const [near, far] = cable.ends[1].node === node ? [cable.ends[1], cable.ends[0]] : cable.ends;
    const name = link([node ? endText(far) : cableText(cable)], () => map.showCables([cable]));
    const status = [" ", html("small", {}, [statusOf(cable)]), ...(cable.state ? [" ", badge(cable.state)] : [])];
    return { port: node ? near.port : 0, cell: html("span", {}, [name, ...status]) };
  });
  rows.sort((a, b) => a.port - b.port);
  const lines = rows.map(({ port, cell }) => [port ? `Port ${port}` : "Cable", cell]);
  return html("section", {}, [table(lines, { class: "ports" })]);
}

// ---- Search

function searchEntries(map) {
  const { fabric } = map;
  const entries = [];
  const add = (title, note, words, show) => entries.push({ title, note, words: words.join("\n").toLowerCase(), show });
  for (const row of map.grids.flatMap((grid) => grid.rows).filter((line) => !line.node)) {
    const { label, cables } = row;
    add(label, `host, ${countOf(cables.length, "cable")}`, [label], () => map.showGroup(label, cables));
  }
  for (const node of fabric.nodes.filter(Boolean)) {
    const serial = fabric.nodeFacts(node).get("Node's serial");
    const note = [node.isSwitch ? "switch" : "adapter", node.guids.split(" ")[0], serial].filter(Boolean).join(", ");
    add(node.label, note, [node.label, node.name, node.guids, serial], () => map.showNode(node));
  }
  for (const cable of fabric.cables) {
    for (const serial of new Set(cable.ends.map(fabric.serialOf).filter(Boolean))) {
      add(serial, `module, ${cableText(cable)}`, [serial], () => map.showCables([cable]));
    }
  }
  return entries;
}

// Whole names come first. A GUID may be typed with colons, as ibv_devinfo prints it.
function search(entries, typed) {
  const query = typed.trim().toLowerCase().replace(/^"(.+)"$/, "$1");
  const digits = /^[0-9a-f]{2,4}(:[0-9a-f]{2,4})+$|^0x[0-9a-f]{6,}$/.test(query) ? query.replace(/^0x|:/g, "") : query;
  const found = entries.filter(({ words }) => words.includes(query) || words.includes(digits));
  if (found.length <= MOST_SORTED) found.sort((a, b) => collator.compare(a.title, b.title));
  const isWhole = (entry) => entry.title.toLowerCase() === query;
  return [...found.filter(isWhole), ...found.filter((entry) => !isWhole(entry))];
}

function connectSearch(box, entriesOf) {
  const input = box.querySelector("input");
  const results = box.querySelector(".results");
  const update = () => {
    results.hidden = input.value.trim() === "";
    if (results.hidden) return;
    const found = search(entriesOf(), input.value);
    results.replaceChildren(...found.slice(0, MOST_RESULTS).map(({ title, note, show }) =>
      link([title, " ", html("small", {}, [note])], () => {
        input.focus({ preventScroll: true });
        results.hidden = true;
        show();
      })));
    if (found.length === 0) results.append(html("small", {}, ["Nothing matches."]));
    if (found.length > MOST_RESULTS) results.append(html("small", {}, [`and ${found.length - MOST_RESULTS} more`]));
    say(countOf(found.length, "result"));
  };
  input.addEventListener("input", update);
  box.addEventListener("keydown", (event) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    if (event.key === "Enter" && event.target !== input) return;
    event.preventDefault();
    if (results.hidden) update();
    const stops = [input, ...(results.hidden ? [] : results.querySelectorAll("button"))];
    const next = stops[stops.indexOf(event.target) + (event.key === "ArrowUp" ? -1 : 1)];
    if (next) next[event.key === "Enter" ? "click" : "focus"]();
  });
  document.addEventListener("click", (event) => {
    if (!box.contains(event.target)) results.hidden = true;
  });
}

// ---- A fabric's map

const maps = [];
let allEntries = null;

function clearAll() {
  closePanel();
  for (const map of maps) map.highlight([], []);
}

class FabricMap {
  constructor(section) {
    this.element = section.querySelector(".map");
    const data = JSON.parse(this.element.querySelector("script").textContent);
    this.fabric = readFabric(data);
    this.mode = "state";
    this.clear = clearAll;
    this.findings = [...section.querySelectorAll(".finding")]
      .map((card, i) => this.connectFinding(card, data.marks[i]));
    section.classList.toggle("side-by-side", this.findings.length !== 0);
    this.addTools(data.use.length !== 0);
    const cards = this.element.appendChild(html("div", { class: "sections" }));
    this.sections = data.sections.map(({ title, explanation, grids }) => {
      const own = grids.map((grid) => new Grid(this, grid));
      const holder = html("div", { class: "grids" }, own.map((grid) => grid.element));
      const heading = html("h3", {}, [title, " ", html("small", {}, [explanation])]);
      cards.append(html("section", { class: own.length === 1 ? "card single" : "card" }, [heading, holder]));
      return own;
    });
    this.grids = this.sections.flat();
    this.showMode();
  }

  connectFinding(card, [cableIds, switchIds]) {
    const cables = cableIds.map((id) => this.fabric.cables[id]);
    const switches = switchIds.map((id) => this.fabric.nodes[id]).filter(Boolean);
    const finding = { card, problem: card.querySelector(".problem").textContent };
    for (const place of [...cables, ...switches]) place.findings.push(finding);
    const shown = cables.length !== 0 ? cables : switches.flatMap((node) => node.cables);
    if (shown.length === 0) return finding;
    card.classList.add("placed");
    card.querySelector(".tags").append(html("button", { type: "button", class: "link" }, ["Show on map"]));
    card.addEventListener("click", (event) => {
      const isButton = event.target.matches("button");
      if (!isButton && !getSelection().isCollapsed) return; // someone is copying the advice
      const wasChosen = card.classList.contains("chosen") && !isButton;
      clearAll();
      if (wasChosen) return;
      const cell = this.highlight(shown, [finding]);
      if (isButton) cell.grid.picture.focus({ preventScroll: true });
      say(`${countOf(shown.length, "cable")} marked on the map`);
    });
    return finding;
  }

  addTools(hasUse) {
    this.tools = document.getElementById("tools").content.firstElementChild.cloneNode(true);
    this.element.append(this.tools);
    this.tools.querySelector(".modes").hidden = !hasUse;
    for (const button of this.tools.querySelectorAll(".modes button")) {
      button.addEventListener("click", () => {
        this.mode = button.value;
        this.showMode();
        for (const grid of this.grids) grid.paint();
      });
    }
    connectSearch(this.tools.querySelector(".search"), () => (allEntries = allEntries || maps.flatMap(searchEntries)));
  }

  showMode() {
    for (const button of this.tools.querySelectorAll(".modes button")) {
      button.setAttribute("aria-pressed", button.value === this.mode);
    }
    this.element.dataset.mode = this.mode;
    const { cables } = this.fabric;
    const used = new Set(cables.map((cable) => STATES[cable.state]));
    const steps = STEPS[this.mode];
    const looks = steps
      ? [...steps.map((step, i) => ({ name: `share${i}`, label: `${step}–${steps[i + 1] || 100}%` })),
        { name: UNCHECKED.name, sign: UNCHECKED.sign, label: "not known" }]
      : STATES.filter((state) => used.has(state) || ["fine", "warning", "error"].includes(state.name)).reverse();
    if (cables.some((cable) => cable.isMissing)) {
      looks.push({ name: UNCHECKED.name, sign: MISSING_SIGN, label: "a cable is missing" });
    }
    const keys = [...looks, { name: "empty", label: "no cable" }].map((look) => html("span", {}, [
      svg("svg", { width: 15, height: 15, viewBox: "0 0 .92 .92", "aria-hidden": true },
        pathsOf([{ row: 0, column: 0 }], () => look)),
      look.label]));
    this.tools.querySelector(".legend").replaceChildren(...(steps ? [MEANINGS[this.mode]] : []), ...keys);
  }

  // Cells shrink with the size of the fabric, and so that the widest grid fits.
  draw() {
    const width = this.element.clientWidth - CARD_PADDING;
    for (const grids of this.sections) {
      const rows = grids.reduce((sum, grid) => sum + grid.rows.length, 0);
      const cells = grids.reduce((sum, grid) => sum + grid.rows.length * grid.columns.length, 0);
      const wanted = Math.min(LARGEST_CELL, Math.floor(9 + Math.min(160 / Math.sqrt(cells), 800 / rows)));
      const size = grids.reduce((least, grid) => Math.min(least, grid.cellSizeFor(width)), wanted);
      // A grid that must scroll anyway may as well have all its labels.
      for (const grid of grids) grid.draw(size < SMALLEST_CELL ? 10 : size);
    }
  }

  // Gives the first cell, which it brings into view unless `clicked` is one.
  highlight(cables, findings, clicked) {
    const cells = new Set(cables.flatMap((cable) => cable.cells));
    const byGrid = new Map(this.grids.map((grid) => [grid, []]));
    for (const cell of cells) byGrid.get(cell.grid).push(cell);
    for (const [grid, own] of byGrid) if (own.length + grid.chosen.length !== 0) grid.choose(own);
    this.element.classList.toggle("narrowed", cells.size !== 0);
    const chosen = new Set(findings);
    for (const finding of this.findings) finding.card.classList.toggle("chosen", chosen.has(finding));
    const first = clicked || [...byGrid.values()].flat()[0];
    if (first) first.grid.reveal(first, clicked ? "nearest" : "center");
    return first;
  }

  show(title, children, cables, clicked) {
    for (const map of maps) if (map !== this) map.highlight([], []);
    openPanel(title, children);
    this.highlight(cables, cables.flatMap((cable) => cable.findings), clicked);
  }

  showCables(cables, clicked) {
    const title = cables[0].ends.map((end) => end.node.label).join(" ↔ ");
    const missing = cables.filter((cable) => cable.isMissing).length;
    const count = `${countOf(cables.length - missing, "cable")}${missing ? `, and ${missing} missing` : ""}`;
    const worstFirst = [...cables].sort((a, b) => b.state - a.state || a.ends[0].port - b.ends[0].port);
    const sections = worstFirst.map((cable) => cableSection(this, cable));
    this.show(title, [html("small", {}, [cables.length > 1 ? count : ""]), ...sections], cables, clicked);
  }

  showNode(node) {
    if (!node.isSwitch && node.cables.length === 1 && node.facts.length === 0) return this.showCables(node.cables);
    this.show(node.label, [
      html("p", {}, [node.isThere ? "" : "It is gone, or does not answer."]),
      ...findingLines(node.findings),
      table([["Full name", node.name], ["GUID", node.guids], ...this.fabric.nodeFacts(node)]),
      cableList(this, node.cables, node),
    ], node.cables);
  }

  showGroup(title, cables) {
    if (cables.length === 1) return this.showCables(cables);
    this.show(title, [cableList(this, cables, null)], cables);
  }
}

function start() {
  ruler.font = `bold 10px ${getComputedStyle(document.body).fontFamily}`;
  for (const section of document.querySelectorAll(".fabric")) {
    if (section.querySelector(".map")) maps.push(new FabricMap(section));
  }
  let drawnWidth = null;
  const draw = () => {
    if (drawnWidth === innerWidth) return;
    drawnWidth = innerWidth;
    for (const map of maps) map.draw();
  };
  draw();
  addEventListener("resize", draw);
  addEventListener("beforeprint", () => {
    for (const details of document.querySelectorAll("details")) details.open = true;
  });
  document.getElementById("close").addEventListener("click", clearAll);
  document.addEventListener("keydown", (event) => {
    const input = document.querySelector(".search input");
    if (event.key === "Escape") {
      clearAll();
      for (const results of document.querySelectorAll(".results")) results.hidden = true;
    } else if (event.key === "/" && input && !event.target.matches("input")) {
      event.preventDefault();
      input.focus();
    }
  });
}

start();
