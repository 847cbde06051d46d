// Draws one page of records at a time, so the document stays small however many there are.
// The table's own text only ever becomes text nodes.
"use strict";
const PAGE_SIZE = 25;
const MOST_RULE_LINKS = 6;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const records = data.records.map(([place, status, rules, findings, cells]) => ({
  place, status, rules, cells,
  findings: findings.map(([column, kind, value, remark]) => ({ column, kind, value, remark })),
}));
const wide = data.shared.length < data.columns.length;
let matching = records;
let first = 0;

function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function cell(record, column, labelled = false) {
  const findings = record.findings.filter((finding) => finding.column === column);
  const written = record.cells[column];
  const name = labelled ? [element("b", [data.columns[column]])] : [];
  if (!findings.length) return element("td", [...name, written ?? ""]);
  const changed = findings[0].kind !== "suspect";
  const others = findings.slice(1).filter((finding) => finding.value !== findings[0].value);
  const values = [findings[0], ...others].map(({ kind, value, remark }) =>
    element("div", [
      element("ins", [kind === "suspect" ? `${value}?` : value]),
      element("small", [remark], { hidden: !remark }),
    ]));
  const before = element(changed && written ? "del" : "span", [written || "blank"]);
  return element("td", [...name, before, ...values], { className: findings[0].kind });
}

// In a wide table each record has columns of its own: first the findings, then their rules' cells.
function ownCells(record) {
  const columns = [...record.findings.map((f) => f.column), ...Object.keys(record.cells).map(Number)];
  const cells = [...new Set(columns)].filter((column) => !data.shared.includes(column))
    .map((column) => cell(record, column, true));
  return element("td", [element("table", [element("tr", cells)])], { className: "own" });
}

function row(record) {
  const links = record.rules.slice(0, MOST_RULE_LINKS)
    .map((rule) => element("a", [rule + 1], { href: `#rule-${rule + 1}` }));
  const guess = record.findings.some((finding) => finding.kind === "guessed");
  return element("tr", [
    element("td", [record.place]),
    element("td", [record.status, guess ? " by a guess" : ""], { className: `status ${record.status}` }),
    element("td", [...links, record.rules.length > links.length ? "…" : ""]),
    ...data.shared.map((column) => cell(record, column)),
    ...(wide ? [ownCells(record)] : []),
  ]);
}

function draw() {
  const shown = matching.slice(first, first + PAGE_SIZE);
  const titles = [data.unit, "Status", "Broke rules", ...data.shared.map((c) => data.columns[c])];
  if (wide) titles.push("Findings, then other cells of those rules");
  byId("records").replaceChildren(
    element("tr", titles.map((title) => element("th", [title])), { className: wide ? "wide" : "" }),
    ...shown.map(row));
  const [from, to, total] = [first + 1, first + shown.length, matching.length]
    .map((count) => count.toLocaleString("en"));
  byId("range").textContent = shown.length ? `${from}–${to} of ${total}` : "No record matches";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matching.length;
}

function filter() {
  const [kind, column, search] = ["kind", "column", "search"].map((id) => byId(id).value);
  const text = search.trim().toLowerCase();
  const wanted = (finding) =>
    (!kind || kind === "failed" || finding.kind === kind) && (!column || finding.column === +column);
  const holdsText = (record) => String(record.place) === text
    || Object.values(record.cells).some((value) => value.toLowerCase().includes(text));
  matching = records.filter((record) =>
    (kind !== "failed" || record.status === kind)
    && (!column && (!kind || kind === "failed") || record.findings.some(wanted))
    && (!text || holdsText(record)));
  turnTo(0);
}

function turnTo(position) {
  first = position;
  draw();
}

function sorted(numbers) {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

for (const column of sorted(records.flatMap((record) => record.findings.map((f) => f.column)))) {
  byId("column").append(new Option(data.columns[column], column));
}
for (const id of ["kind", "column", "search"]) byId(id).addEventListener("input", filter);
byId("previous").addEventListener("click", () => turnTo(first - PAGE_SIZE));
byId("next").addEventListener("click", () => turnTo(first + PAGE_SIZE));
draw();
